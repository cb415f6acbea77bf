"""Marking what matched a question, or what differs between two notes. No stored text ever passes through HTML."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ...language.words import STOP_WORDS, fold, terms, words

WIDTH = 360
_LEAD = 80  # characters that are shown before a match that lies far in
_LONGEST_WORD = 25  # characters that a cut may give up, to fall between two words
_AROUND = 50  # characters that are shown on each side of a difference
_MOST_STRETCHES = 7  # three differences, and the text around them
_WORD_WITH_ITS_SPACE = re.compile(r"\s*[^\s\u3000-\u9fff]+|\s*\S")  # Chinese and Japanese have no spaces
_WORD_IN_KINDS = re.compile(r"w+(?:\+\+|#(?!w))?|u")  # see `_kind`. C++ and C# are words.


class Piece(NamedTuple):
    text: str
    is_marked: bool = False


def excerpt(text: str, question: str = "", width: int = WIDTH) -> list[Piece]:
    """At most `width` characters, which take in the first match."""
    return _around_first(text, _matches(text, question) if question else set(), width)


def mention(text: str, phrase: str) -> list[Piece]:
    """An excerpt that marks the whole phrase or, where it is spelt differently, its words."""
    in_order = r"\W+".join(map(re.escape, re.findall(r"\w+[+#]*", phrase)))
    whole = re.search(rf"(?<!\w){in_order}(?!\w)", text, re.IGNORECASE)
    return _around_first(text, set(range(*whole.span())), WIDTH) if whole else excerpt(text, phrase)


def _around_first(text: str, marked: set[int], width: int) -> list[Piece]:
    first, start = min(marked, default=0), 0
    if len(text) > width and first >= width - _LEAD:
        start = max(first - _LEAD, text.find(" ", first - _LEAD, first - _LEAD + _LONGEST_WORD) + 1)
    stop = min(start + width, len(text))
    space = text.rfind(" ", stop - _LONGEST_WORD, stop + 1)
    if stop < len(text) and space > first:
        stop = space
    runs = groupby(range(start, stop), marked.__contains__)
    pieces = [Piece("".join(text[place] for place in run), is_marked) for is_marked, run in runs]
    if start > 0:
        pieces.insert(0, Piece("…"))
    return [*pieces, Piece("…")] if stop < len(text) else pieces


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
    return [*pieces, Piece("…")] if len(stretches) > _MOST_STRETCHES else pieces


def _matches(text: str, question: str) -> set[int]:
    """The places of the characters that match."""
    asked, asked_terms = words(question), set(terms(question))
    is_fragment = len(asked) == 1 and asked[0] not in STOP_WORDS  # a lone word may be part of a longer one
    pairs = {word for word in asked if len(word) == 2 and _kind(word[0]) == "u"}
    paired = set("".join(pairs))

    def is_match(place: slice) -> bool:
        word = fold(text[place])
        if word in paired:  # a letter that was asked in a pair does not count alone
            return not pairs.isdisjoint(words(text[max(0, place.start - 1) : place.stop + 1]))
        return (is_fragment and asked[0] in word) or not asked_terms.isdisjoint(terms(text[place]))

    places = (slice(*found.span()) for found in _WORD_IN_KINDS.finditer("".join(map(_kind, text))))
    return {at for place in filter(is_match, places) for at in range(place.start, place.stop)}


@lru_cache(maxsize=4096)
def _kind(character: str) -> str:
    """`w` for a letter, a mark or a digit, `u` for one of a script with no spaces, and otherwise itself."""
    if unicodedata.category(character)[0] not in "LMN":
        return character
    return "u" if len(words(character * 2)) > 1 else "w"
