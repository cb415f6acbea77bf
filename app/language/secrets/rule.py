"""Patterns that are tried only where their label stands, so that they cost almost nothing on other text."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

LONG_RUN = "#long"  # a label for 16 or more letters, digits and _+/- in a row
_REACH = 60  # characters before a label that a rule may look at


class Rule(NamedTuple):
    """Patterns are verbose and ignore case. Each repeat is bounded or cannot fail once entered, so the time is linear.

    `labels` are separated by commas. Each is one of:
    - whole words, with any one character between them: `sort code` also finds SORT_CODE;
    - `*` and a part of a word, or punctuation;
    - `#` and the shape of a word's start, with `a` for a letter and `0` for a digit; or LONG_RUN.

    `pattern` must match right after words or a part, or from the start of a shape. What is found is its group `secret`,
    or else all of the match with the label. `after` must match what comes before the label, and `not_after` must not.
    """

    labels: str
    pattern: str
    check: Callable[[re.Match[str]], object] = bool
    after: str = ""
    not_after: str = ""


class SearchedText:
    """Copies of a text in which labels are quick to find."""

    def __init__(self, text: str) -> None:
        self.text = text = text.replace("\xa0", " ").replace("\u202f", " ")  # the no-break spaces of copied numbers
        self.lowered = text.replace("İ", "I").lower()  # that letter alone grows longer in lower case
        # With a space before the text, a word's start is the place of the space that precedes it.
        plain = f" {self.lowered} ".encode("ascii", "replace")
        self.spaced = plain.translate(_SPACED).decode()
        self.shapes = plain.translate(_SHAPES).decode()
        self.runs = plain.translate(_RUNS).decode()
        self.words = self.spaced.split()

    def starts(self, label: str) -> Iterator[int]:
        if label == LONG_RUN:
            copy, sought = self.runs, " " + "a" * 16
        elif label.startswith("#"):
            copy, sought = self.shapes, f" {label[1:]}"
        elif label.startswith("*"):
            copy, sought = self.lowered, label[1:]
        else:
            copy, sought = self.spaced, f" {label} "
        start = -1
        while (start := copy.find(sought, start + 1)) >= 0:
            yield start


class Rules:
    def __init__(self, *rules: Rule) -> None:
        self._by_label: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            for label in rule.labels.split(","):
                self._by_label[label.strip()].append(rule)
        self._by_first_word: dict[str, list[str]] = defaultdict(list)
        for label in self._by_label:
            self._by_first_word[label.split()[0]].append(label)
        self._parts = [label[1:] for label in self._by_label if label.startswith("*")]
        self._shapes = [label for label in self._by_label if label.startswith("#")]

    def spans(self, text: SearchedText) -> Iterator[tuple[int, int]]:
        labels = [label for word in self._by_first_word.keys() & text.words for label in self._by_first_word[word]]
        labels += (f"*{part}" for part in self._parts if part in text.lowered)
        for label in labels + self._shapes:
            length = 0 if label in self._shapes else len(label.removeprefix("*"))
            starts = list(text.starts(label))
            for rule in self._by_label[label] if starts else ():
                yield from _spans_of(rule, text.text, starts, length)


def _spans_of(rule: Rule, text: str, starts: list[int], label_length: int) -> Iterator[tuple[int, int]]:
    match, done = compiled(rule.pattern).match, 0
    for start in starts:
        found = match(text, start + label_length) if start >= done else None
        if not found or (rule.after and not comes_after(rule.after, text, start)):
            continue
        if rule.check(found) and not (rule.not_after and comes_after(rule.not_after, text, start)):
            span = found.span("secret") if "secret" in found.re.groupindex else (start, found.end())
            done = span[1]
            yield span


def comes_after(pattern: str, text: str, place: int) -> bool:
    return bool(compiled(rf"(?:{pattern})\Z").search(text, max(place - _REACH, 0), place))


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """A hook loads every rule for every prompt, and compiling them all would take longer than the rest of its work."""
    return re.compile(pattern, re.VERBOSE | re.MULTILINE | re.IGNORECASE | re.ASCII)


def _table(kept: str, shown_as: str) -> bytes:
    """For `bytes.translate`. All other characters become spaces."""
    pairs = dict(zip(kept, shown_as, strict=True))
    return "".join(pairs.get(chr(code), " ") for code in range(256)).encode()


_ALPHANUMERIC = string.ascii_lowercase + string.digits
_SPACED = _table(_ALPHANUMERIC, _ALPHANUMERIC)
_SHAPES = _table(_ALPHANUMERIC, "a" * 26 + "0" * 10)
_RUNS = _table(_ALPHANUMERIC + "_+/-", "a" * 40)
