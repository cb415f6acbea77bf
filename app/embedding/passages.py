"""Cutting a note into parts that the model can read whole, and in which one fact is not lost among many."""

import re
from collections.abc import Iterator

from ..domain.note import Note
from ..language.sentences import sentences

# In UTF-8 bytes, which track tokens across scripts better than characters do.
_WHOLE = 480  # a note up to this size is read in one piece
# A longer one is read a sentence or two at a time. With parts of 280 bytes, a quarter fewer buried facts were found.
_PART = 120
_LONGEST_SENTENCE = 280
_UNBROKEN = re.compile(r"\S{1,64}\s*")


def split(text: str) -> list[str]:
    if len(text.encode()) <= _WHOLE:
        return [text]
    return list(_packed(_pieces(text))) or [""]


def note_parts(note: Note) -> list[str]:
    return [part for wording in note.wordings for part in split(wording)]


def _pieces(text: str) -> Iterator[str]:
    for sentence in sentences(text, split_abbreviations=True):
        is_short = len(sentence.encode()) <= _LONGEST_SENTENCE
        yield from [f"{sentence} "] if is_short else _UNBROKEN.findall(f"{sentence} ")


def _packed(pieces: Iterator[str]) -> Iterator[str]:
    part, size = "", 0
    for piece in pieces:
        piece_size = len(piece.encode())
        if part and size + piece_size > _PART:
            yield part.rstrip()
            part, size = "", 0
        part, size = part + piece, size + piece_size
    if part:
        yield part.rstrip()
