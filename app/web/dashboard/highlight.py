"""Marking what matched a question, or what differs between two notes. No stored text ever passes through HTML."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from ...language.words import STOP_WORDS, fold, terms, words

WIDTH = 360
_LEAD = 80  # characters that are shown before a match that lies far in
_AROUND = 50  # characters that are shown on each side of a difference
_MOST_STRETCHES = 7  # three differences, and the text around them
_WORD_WITH_ITS_SPACE = re.compile(r"\s*[^\s\u3000-\u9fff]+|\s*\S")  # Chinese and Japanese have no spaces


class Piece(NamedTuple):
    text: str
    is_marked: bool = False


def excerpt(text: str, question: str = "", width: int = WIDTH) -> list[Piece]:
    """At most `width` characters, which take in the first match."""
    return _around_first(text, set(_matches(text, question) if question else ()), width)


def mention(text: str, phrase: str) -> list[Piece]:
    """An excerpt in which only the phrase's own words are marked, as forgetting matches them."""
    wanted = set(words(phrase))
    runs = (range(start, stop) for _, start, stop in _runs(text) if wanted.intersection(words(text[start:stop])))
    return _around_first(text, {place for run in runs for place in run}, WIDTH)


def _around_first(text: str, matched: set[int], width: int) -> list[Piece]:
    first = min(matched, default=0)
    start = 0 if len(text) <= width or first < width - _LEAD else first - _LEAD
    shown = range(start, min(start + width, len(text)))
    pieces = [Piece("".join(text[i] for i in run), is_match) for is_match, run in groupby(shown, matched.__contains__)]
    return [Piece("…")] * (start > 0) + pieces + [Piece("…")] * (shown.stop < len(text))


def difference(text: str, other: str) -> list[Piece]:
    """The text with the words marked that the other lacks. A long one is cut down to its first differences."""
    if len(text) <= WIDTH and len(other) <= WIDTH:
        return [Piece(text)]
    ours, theirs = _WORD_WITH_ITS_SPACE.findall(text), _WORD_WITH_ITS_SPACE.findall(other)
    stretches = SequenceMatcher(None, ours, theirs).get_opcodes()
    pieces = []
    for kind, start, stop, _, _ in stretches[:_MOST_STRETCHES]:
        stretch = "".join(ours[start:stop])
        if len(stretch) > 3 * _AROUND:
            stretch = f"{stretch[:_AROUND]} … {stretch[-_AROUND:]}"
        pieces.append(Piece(stretch, is_marked=kind != "equal" and bool(stretch)))
    return pieces + [Piece("…")] * (len(stretches) > _MOST_STRETCHES)


def _matches(text: str, question: str) -> Iterator[int]:
    """The places of the characters that match, from the start of the text."""
    asked_terms, asked = set(terms(question)), words(question)
    fragment = asked[0] if len(asked) == 1 and asked[0] not in STOP_WORDS else None  # a lone word may be part of one
    # In a script with no spaces, pairs of letters are the words. A letter counts alone only if it was asked alone.
    unspaced = [fold(question[start:stop]) for kind, start, stop in _runs(question) if kind == "unspaced"]
    pairs = {run[i : i + 2] for run in unspaced for i in range(max(1, len(run) - 1))}
    for kind, start, stop in _runs(text):
        if kind == "word":
            suffix = next((sign for sign in ("++", "#") if text.startswith(sign, stop)), "")  # C++ and C#
            word = text[start:stop] + suffix
            if not asked_terms.isdisjoint(terms(word)) or (fragment and fragment in fold(word)):
                yield from range(start, start + len(word))
        elif kind == "unspaced":
            spans = (range(i, min(i + size, stop)) for i in range(start, stop) for size in (1, 2))
            yield from (i for span in spans if fold(text[span.start : span.stop]) in pairs for i in span)


def _runs(text: str) -> Iterator[tuple[str, int, int]]:
    """Each run of characters of one kind, with its start and stop."""
    start, kinds = 0, {letter: _kind(letter) for letter in set(text)}
    for kind, letters in groupby(text, kinds.__getitem__):
        stop = start + len(list(letters))
        yield kind, start, stop
        start = stop


def _kind(letter: str) -> str:
    if unicodedata.category(letter)[0] not in "LMN":
        return "gap"
    return "unspaced" if len(words(letter * 2)) > 1 else "word"
