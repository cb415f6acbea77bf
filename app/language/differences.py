"""How two notes differ in their words. To the embedding model, "north gate" is all but "south gate"."""

import re
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from .changes import CHANGE_WORDS, announces_change, left_behind
from .words import terms, words

_COMPARED = 300  # characters of a note
_NAMES_NOTHING = CHANGE_WORDS | {"new", "current", "latest", "user", "i", "s"}
INNER_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]+")  # a sentence's first word has a capital anyway
_INNER_NAME_OR_NUMBER = re.compile(r"\d+|(?<=[\w,] )[A-Z]\w+")
_CAPITALIZED = re.compile(r"[A-Z][A-Za-z]+\b(?<!day)(?<!days)")  # a weekday is no name

Key = int | str  # a word's term, or the word itself if it is a stop word


class Worded(NamedTuple):
    """The start of a text, as it is compared."""

    text: str
    words: list[str]
    spaced: str  # the words, with a space on either side of each
    keys: list[Key]
    terms: list[int]  # without numbers
    names: set[int]
    announces_change: bool
    left_behind: set[int]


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
        is_the_label_a = self.words == ["a"] and isinstance(self.before, int)
        return is_the_label_a or any(isinstance(key, int) for key in named)

    def is_in_place_of(self, other: "Gap") -> bool:
        """Whether both stand between the same two words, and not at the notes' ends, where values stand."""
        return self.before == other.before and self.after == other.after != ""


def worded(text: str) -> Worded:
    return _worded(text[:_COMPARED])


@lru_cache(maxsize=256)
def _worded(text: str) -> Worded:
    every = words(text)
    keys = list(map(key_of, every))
    spaced = f" {' '.join(every)} "
    is_change = announces_change(text, spaced)
    return Worded(
        text=text.replace("’", "'"),
        words=every,
        spaced=spaced,
        keys=keys,
        terms=[key for key, word in zip(keys, every, strict=True) if isinstance(key, int) and not word.isdigit()],
        names=set(terms(" ".join(_CAPITALIZED.findall(text)))),
        announces_change=is_change,
        left_behind=left_behind(text) if is_change else set(),
    )


@lru_cache(maxsize=4096)
def key_of(word: str) -> Key:
    return next(iter(terms(word)), word)


def differ_in_name_or_number(one: str, other: str) -> bool:
    """Whether each has one that the other lacks, as the items of a list do."""
    ones = set(_INNER_NAME_OR_NUMBER.findall(one[:500]))
    others = set(_INNER_NAME_OR_NUMBER.findall(other[:500]))
    return bool(ones - others and others - ones)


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
