"""How two notes differ in their words. To the embedding model, "north gate" is all but "south gate"."""

import re
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from .words import terms, words

_COMPARED = 300  # characters of a note
_CHANGE_WORDS = frozenset(
    words(
        """nowadays anymore instead actually correction moved changed replaced renamed relocated migrated upgraded
        downgraded updated rescheduled postponed raised increased decreased reduced retired switched swapped transferred
        shifted pushed extended lowered dropped stopped ditched converted canceled cancelled promoted reverted bumped
        rebooked rewrote rewritten ported quit left sold became"""
    )
)
_CHANGE_PHRASE = re.compile(
    r" (?:now|these days|no longer|no more|any more|from here on|for good|(?:took|taken|takes) over"
    r"|(?:went|gone) (?:up|down)|(?:gave|given) up) "
)
_CORRECTION = re.compile(r"(?:no|nope|wait|sorry),", re.I)
_LEFT_BEHIND = re.compile(
    r" (?:from|off|instead of|no longer|stopped|quit|left|sold|(?:replac|dropp|ditch)ed)(?= (\S+ ?\S*))"
)
_NAMES_NOTHING = _CHANGE_WORDS | {"new", "current", "latest", "user", "i", "s"}

Key = int | str  # a word's term, or the word itself if it is a stop word


class Worded(NamedTuple):
    """The start of a text, as it is compared."""

    text: str
    words: list[str]
    keys: list[Key]
    terms: list[int]  # without numbers
    announces_change: bool

    @property
    def left_behind(self) -> set[int]:
        """What it says has ended: "Yarn", in "We switched from Yarn to Bun"."""
        return set(terms(" ".join(_LEFT_BEHIND.findall(f" {self.text.lower()}")))) if self.announces_change else set()


class Gap(NamedTuple):
    """A run of words that one note has and the other lacks. In "Flat 3 is let", beside "Flat 8 is let", it is "3"."""

    start: int
    words: list[str]
    keys: list[Key]
    before: Key  # the keys on either side, which both notes have. At the note's ends they are "".
    after: Key

    @property
    def names_something(self) -> bool:
        """True of "Greta", "3" and the "A" of "plan A", but not of "is now" or "new"."""
        named = [key for word, key in zip(self.words, self.keys, strict=True) if word not in _NAMES_NOTHING]
        return any(isinstance(key, int) for key in named) or (self.words == ["a"] and isinstance(self.before, int))

    def is_in_place_of(self, other: "Gap") -> bool:
        """Whether both stand between the same two words, and not at the notes' ends, where values stand."""
        return self.before == other.before and self.after == other.after != ""


def worded(text: str) -> Worded:
    return _worded(text[:_COMPARED])


@lru_cache(maxsize=256)
def _worded(text: str) -> Worded:
    every = words(text)
    keys = list(map(_key, every))
    plain = [key for key, word in zip(keys, every, strict=True) if isinstance(key, int) and not word.isdigit()]
    changes = not _CHANGE_WORDS.isdisjoint(every) or bool(_CHANGE_PHRASE.search(f" {' '.join(every)} "))
    return Worded(text.replace("’", "'"), every, keys, plain, changes or bool(_CORRECTION.match(text)))


@lru_cache(maxsize=4096)
def _key(word: str) -> Key:
    return next(iter(terms(word)), word)


def shared_share(one: Worded, other: Worded) -> float:
    """Of their words. From about a half, they are one sentence with other words put in."""
    ones, others = set(one.keys), set(other.keys)
    return 2 * len(ones & others) / max(len(ones) + len(others), 1)


def gaps(one: Worded, other: Worded) -> list[Gap]:
    padded: list[Key] = ["", *one.keys, ""]
    found, start = [], 0
    for is_shared, run in groupby(one.keys, set(other.keys).__contains__):
        end = start + len(list(run))
        if not is_shared:
            found.append(Gap(start, one.words[start:end], one.keys[start:end], padded[start], padded[end + 1]))
        start = end
    return found
