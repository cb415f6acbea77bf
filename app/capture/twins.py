"""Whether a captured note and another say the same in other words, as when an agent saves what the user just said."""

import re
from collections.abc import Iterable
from datetime import timedelta

from ..domain.note import CAPTURED, Note
from ..language.negation import ruled_out
from ..language.signs import TOOLS, signs
from ..language.words import roots
from ..search.subjects import are_other_subjects
from .judging import WORD_CLASSES

# One wording of a rule or a fact has these where another does not.
_FRAMING = roots(
    """user users project repo repository codebase use using used always never must prefer preference want like please
    remember forget make sure keep instead rather avoid stop dont im ive said told nope every going forward future"""
)
_KIN = roots(WORD_CLASSES["KIN"]) - roots("manager")  # a package manager is no person
_SPECIFIC = _KIN | roots(" ".join([TOOLS, WORD_CLASSES["DAY"], WORD_CLASSES["MONTH"]]))
_NAME_OR_NUMBER = re.compile(r"(?<=\s)[A-Z]\w+|\w*\d\w*")
_LISTED = re.compile(r"\b(?:and|or) (\w+)")
_NAMED_SUBJECT = re.compile(r"([A-Z][a-z]+)(?:['’]s| is| has| \w+[^s]s) ")
_CHOOSES = re.compile(r"(?i)\b(?:use[sd]?|prefers?)\b")
_ORDER = re.compile(r"(?i)\b(?:before|after)\b")
_MOST_LEFT_OUT = 1 / 4  # of the captured note's key words
_LEAST_SHARED = 1 / 3  # of the other note's key words


def twin_among(note: Note, similar: Iterable[Note]) -> Note | None:
    """The note that this one need not stand beside. At least one of the two was captured."""
    for other in similar:
        captured, kept = (note, other) if CAPTURED in note.tags else (other, note)
        is_comparable = CAPTURED in captured.tags and note.about == other.about and other.kind != "passing"
        if is_comparable and _can_merge(note, other) and says_the_same(captured.text, kept.text):
            return other
    return None


def _can_merge(note: Note, other: Note) -> bool:
    """A project's note may take the place of one for all projects only if both are from the same day's talk."""
    if note.projects and not other.projects and CAPTURED not in note.tags:
        return abs(note.created - other.created) < timedelta(days=1)
    return not (note.projects and other.projects) or not set(note.projects).isdisjoint(other.projects)


def says_the_same(captured: str, other: str) -> bool:
    """Whether `other` can stand for `captured`. In doubt it cannot: a twin costs a line, and a wrong match a fact."""
    own, its = roots(captured) - _FRAMING, roots(other) - _FRAMING
    shared, left_out, added = own & its, own - its, its - own
    # One word in the place of another is another value. A rewording adds more words than it drops.
    is_reworded = len(left_out) < len(added) and len(left_out) <= _MOST_LEFT_OUT * len(own)
    if not shared or (left_out and not is_reworded) or left_out & _specific(captured):
        return False
    if _names_another_subject(other, added) or (left_out and are_other_subjects(captured.lower(), other.lower())):
        return False
    # "Use pnpm" is the point of "Use pnpm, never npm, to install packages", but not of a note on a fault in pnpm.
    is_same_choice = "choice" in signs(captured) and bool(_CHOOSES.search(other))
    return (len(shared) >= _LEAST_SHARED * len(its) or is_same_choice) and _agree(captured, other, shared)


def _specific(text: str) -> set[str]:
    """The words for which no other will do."""
    return _SPECIFIC | roots(" ".join([*_NAME_OR_NUMBER.findall(text), *_LISTED.findall(text)]))


def _names_another_subject(text: str, added: set[str]) -> bool:
    subject = _NAMED_SUBJECT.match(text)
    return bool(added & _KIN or (subject and roots(subject[1]) & added))


def _agree(one: str, other: str, shared: set[str]) -> bool:
    """Whether they rule out the same thing or nothing, and put things in the same order."""
    first, second = (shared & roots(ruled_out(text)) for text in (one, other))
    orders = {order.lower() for order in set(_ORDER.findall(one)) ^ set(_ORDER.findall(other))}
    return bool(first & second or first == second) and len(orders) < 2
