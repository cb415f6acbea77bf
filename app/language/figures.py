"""Whether a rewording states a number, a weekday or a month that its source does not."""

import re
import unicodedata

from .date_patterns import MONTHS, NUMERALS, WEEKDAYS
from .words import words

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
# As often a pronoun and a verb. They count as figures in the source, but not in the note.
_AMBIGUOUS = {"one", "may"}
_SHORTEST_NAME = 3  # "Wed", "Sep"


def invents_figure(note: str, source: str) -> bool:
    in_note, in_source = set(words(note)) - _AMBIGUOUS, set(words(source))
    numbers = _numbers(source, in_source)
    dates = {name for name in (*WEEKDAYS, *MONTHS) if any(_stands_for(word, name) for word in in_source)}
    dates |= {month for number, month in enumerate(MONTHS, 1) if str(number) in numbers}
    return bool(_numbers(note, in_note) - numbers or in_note.intersection(WEEKDAYS + MONTHS) - dates)


def _stands_for(word: str, name: str) -> bool:
    return len(word) >= _SHORTEST_NAME and name.startswith(word.removesuffix("s"))


def _numbers(text: str, its_words: set[str]) -> set[str]:
    """Each in one spelling, whatever its script, separators or leading zeros."""
    plain = re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), _THOUSANDS.sub("", text))
    spelt = {str(number) for number, numeral in enumerate(NUMERALS) if numeral in its_words}
    return spelt | {number.lstrip("0") or "0" for number in _NUMBER.findall(plain)}
