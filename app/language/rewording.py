"""Plain ways in which a rewording is untrue to its source. negation.py and languages.py know two more."""

import re
import unicodedata

from .vocabulary import MONTH_NUMBERS, MONTHS, NUMERALS, WEEKDAY_NUMBERS, WEEKDAYS
from .words import words

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
# As often a pronoun and a verb. They count as figures in the source, but not in the note.
_AMBIGUOUS = {"one", "may"}


def invents_figure(note: str, source: str) -> bool:
    """Whether it states a number, a weekday or a month that the source does not."""
    in_note, in_source = set(words(note)) - _AMBIGUOUS, set(words(source))
    numbers = _numbers(source, in_source)
    months = {name for number, name in enumerate(MONTHS, 1) if str(number) in numbers}
    months |= {MONTHS[MONTH_NUMBERS[word] - 1] for word in in_source if word in MONTH_NUMBERS}
    singular = {word.replace("days", "day") for word in in_source}
    weekdays = {WEEKDAYS[WEEKDAY_NUMBERS[word]] for word in singular if word in WEEKDAY_NUMBERS}
    new_names = in_note.intersection(WEEKDAYS + MONTHS) - months - weekdays
    return bool(new_names or _numbers(note, in_note) - numbers)


def breaks_off(text: str) -> bool:
    """Whether it ends inside brackets, before what it announces, or with a question and no answer."""
    unclosed = any(text.count(opening) > text.count(closing) for opening, closing in ("()", "[]", "{}"))
    return unclosed or text.endswith((":", ",", "?", "？", "...", "…"))


def _numbers(text: str, its_words: set[str]) -> set[str]:
    """Each in one spelling, whatever its script, separators or leading zeros."""
    plain = re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), _THOUSANDS.sub("", text))
    spelt = {str(number) for number, numeral in enumerate(NUMERALS) if numeral in its_words}
    return spelt | {number.lstrip("0") or "0" for number in _NUMBER.findall(plain)}
