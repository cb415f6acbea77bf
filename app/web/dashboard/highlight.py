"""Showing where a note matched a question. The result is pieces of text, so no note ever passes through HTML."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ...language.words import STOP_WORDS, fold, terms, words

WIDTH = 360
_LEAD = 80  # shown before a match that lies too far in


class Piece(NamedTuple):
    text: str
    is_match: bool


def excerpt(text: str, question: str = "") -> list[Piece]:
    """At most WIDTH characters, which take in the first match."""
    matched = _Matcher(question).places(text) if question else set()
    first = min(matched, default=0)
    start = 0 if len(text) <= WIDTH or first < WIDTH - _LEAD else first - _LEAD
    shown = range(start, min(start + WIDTH, len(text)))
    pieces = [Piece("".join(text[i] for i in run), is_match) for is_match, run in groupby(shown, matched.__contains__)]
    if start > 0:
        pieces.insert(0, Piece("…", False))
    if shown.stop < len(text):
        pieces.append(Piece("…", False))
    return pieces


class _Matcher:
    def __init__(self, question: str) -> None:
        self._terms = set(terms(question))
        asked = words(question)
        self._fragment = asked[0] if len(asked) == 1 and asked[0] not in STOP_WORDS else None
        # With no spaces to go by, pairs of letters are the words. A letter counts alone only where it was asked alone.
        runs = [fold(question[run.start : run.stop]) for kind, run in _runs(question) if kind == "unspaced"]
        self._pairs = {run[i : i + 2] for run in runs for i in range(max(1, len(run) - 1))}

    def places(self, text: str) -> set[int]:
        found: set[int] = set()
        for kind, run in _runs(text):
            if kind == "word":
                found.update(self._in_word(text, run))
            elif kind == "unspaced":
                spans = (range(i, min(i + size, run.stop)) for i in run for size in (1, 2))
                found.update(i for span in spans if fold(text[span.start : span.stop]) in self._pairs for i in span)
            if found and len(text) > WIDTH and run.stop > min(found) + WIDTH:
                break
        return found

    def _in_word(self, text: str, run: range) -> range:
        suffix = next((sign for sign in ("++", "#") if text.startswith(sign, run.stop)), "")  # C++ and C#
        word = text[run.start : run.stop] + suffix
        is_match = not self._terms.isdisjoint(terms(word)) or (self._fragment and self._fragment in fold(word))
        return range(run.start, run.start + len(word)) if is_match else range(0)


def _runs(text: str) -> Iterator[tuple[str, range]]:
    start = 0
    for kind, letters in groupby(text, _kind):
        stop = start + sum(1 for _ in letters)
        yield kind, range(start, stop)
        start = stop


@lru_cache(maxsize=4096)
def _kind(letter: str) -> str:
    if unicodedata.category(letter)[0] not in "LMN":
        return "gap"
    return "unspaced" if len(words(letter * 2)) > 1 else "word"
