"""Whether a model's draft is true to its source. In doubt it is refused, which only leaves the note longer."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

from ..domain.note import KINDS, MAX_TAG, clean_tags
from ..language.importance import plainly_lasts
from ..language.keywords import TAGS, keywords
from ..language.languages import is_translation
from ..language.negation import flips_negation
from ..language.rewording import breaks_off, invents_figure
from ..language.secrets import MASK
from ..language.vocabulary import WEEKDAYS
from ..language.words import roots, words
from . import Distilled, Unusable
from .prompt import EXAMPLES, INSTRUCTIONS, MAX_WORDS

# Models count words badly, so a note may run over. Characters bound the scripts that have no spaces.
_MOST_WORDS = 2 * MAX_WORDS
_MOST_CHARACTERS = 400
_MOST_NEW_WORDS, _MOST_NEW_SHARE = 4, 0.6  # room for a few synonyms, but not for a clause of the model's own

# Controls, lone surrogates, the mark of a failed decoding, and the overrides that reverse how a line is shown.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffd\u202d\u202e]")
_PLACEHOLDER = re.compile(r"<.*>|\[.*\]|(?:tag|key ?word|string|word|text|none|null|n/a)s?[ _-]?\d*")
_PROMPT_ROOTS = roots(" ".join([INSTRUCTIONS, *(answer["text"] for answer in EXAMPLES.values())]))
_EXAMPLE_TAGS = {tag for answer in EXAMPLES.values() for tag in answer["tags"]}


def checked(draft: dict[str, Any], source: str, today: date | None = None) -> Distilled:
    """Raise Unusable with the first reason to distrust the draft. The reason never quotes it."""
    score = _score(draft.get("score"))
    result = Distilled(checked_note(draft["text"], source), _tags(draft.get("tags"), source), score, "llm")
    try:
        return _with_kind(result, draft, source, today)
    except ValueError:
        return replace(result, warnings=("The LLM's kind or day did not fit the text, and was not used.",))


def _with_kind(result: Distilled, draft: dict[str, Any], source: str, today: date | None) -> Distilled:
    """Raise ValueError if the kind or a day does not fit the source."""
    kind = str(draft.get("kind") or "").strip().lower()
    # A passing note can be tidied away, and a small model has called an allergy passing.
    if kind not in ("", *KINDS) or (kind == "passing" and plainly_lasts(source)):
        raise ValueError
    if kind != "plan":
        return replace(result, kind=kind or None)
    if not (today and draft.get("about")):  # small models call anything a plan
        return result
    about = _day(draft["about"], source, today)
    ends = _day(draft.get("ends") or about, source, today)
    return replace(result, kind=kind, about=about, ends=ends if ends > about else None)


def _day(value: object, source: str, today: date) -> date:
    """Raise ValueError for a day that is far off or on the wrong weekday, unless the text has its number."""
    day = date.fromisoformat(str(value))
    numbers = {int(number) for number in re.findall(r"\d{1,4}", source)}
    weekdays = {WEEKDAYS.index(word) for word in words(source) if word in WEEKDAYS}
    is_near = day.year in numbers or -31 <= (day - today).days <= 2 * 366
    is_on_weekday = not weekdays or day.weekday() in weekdays or day.day in numbers
    if not (is_near and is_on_weekday):
        raise ValueError
    return day


def _score(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool):
            if 0 <= float(value) <= 1:
                return abs(float(value))
            raise Unusable("its score was not between 0 and 1")
    raise Unusable("its score was not a number")


def checked_note(text: object, source: str) -> str:
    if not isinstance(text, str):
        raise Unusable("its note was not text")
    note = " ".join(text.split())
    if not note:
        raise Unusable("its note was empty")
    if len(note) <= 2 * len(source) + 1 and words(note) == words(source):
        return source  # a copy, but for its punctuation: one wording is enough to keep
    if _UNPRINTABLE.search(text):
        raise Unusable("its note held characters that are not text")
    if len(note) > _MOST_CHARACTERS or len(note.split()) > _MOST_WORDS:
        raise Unusable("its note was too long")
    if is_translation(note, source):
        raise Unusable("its note was in another language")
    if _adds_words(note, source):
        raise Unusable("its note had too little in common with the text")
    if invents_figure(note, source):
        raise Unusable("its note held a number or a date that the text does not")
    if flips_negation(note, source):
        raise Unusable("its note added or lost a negation")
    if breaks_off(note) and not breaks_off(source.strip()):
        raise Unusable("its note broke off before the point")
    return note


def _adds_words(note: str, source: str) -> bool:
    own = {root for root in roots(note) if not root[0].isdigit()}  # numbers have a check of their own
    new = own - roots(source)
    # A word of the prompt counts twice, since small models copy it. Very short roots are pieces of unspaced text.
    count = sum(2 if root in _PROMPT_ROOTS else 1 for root in new if len(root) > 2)
    return not own or len(new) > _MOST_NEW_SHARE * len(own) or count > _MOST_NEW_WORDS


def _tags(proposed: object, source: str) -> tuple[str, ...]:
    """The first three real ones. A source with no key words, such as "ok", needs none."""
    proposed = proposed.split(",") if isinstance(proposed, str) else proposed
    if not isinstance(proposed, list):
        raise Unusable("it gave no tags")
    known = roots(source.replace(MASK, ""))
    short = (tag.strip().lstrip("#") for tag in proposed if isinstance(tag, str) and len(tag) <= MAX_TAG)
    tags = [tag for tag in clean_tags(short) if _is_real(tag, known)]
    if not tags and keywords(source):
        raise Unusable("it gave no real tags")
    return tuple(tags[:TAGS])


def _is_real(tag: str, source_roots: set[str]) -> bool:
    own = roots(tag)
    if not own or tag == MASK or len(tag) > MAX_TAG or _UNPRINTABLE.search(tag):
        return False
    return own <= source_roots or not (_PLACEHOLDER.fullmatch(tag) or tag in _EXAMPLE_TAGS or tag.isdigit())
