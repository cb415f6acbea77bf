"""Masking a secret or a private word where it is said again, with only a fingerprint of it to go by.

A fingerprint is the mask, a length and 20 bits. It cannot give back a key, but it can confirm a guess at a word or a
PIN, so it belongs only in a private file on the user's own machine.
"""

import re
import zlib
from collections.abc import Collection
from itertools import accumulate

from .secrets import MASK, secrets_in
from .words import STOP_WORDS

PRIVATE = "[private]"

_WORD = re.compile(r"[^\W_]+")
# Scripts without spaces have no word boundaries, so a repeat may start at any letter outside ASCII.
_MASK_OR_PIECE = re.compile(r"\[secret\]|\[private\]|(?P<letters>[A-Za-z0-9]+|[^\W_])[!@#$%^&]*")
_SHORTEST_PART = 12  # of a key, which is often repeated without its prefix


def secret_fingerprints(text: str) -> set[str]:
    found = set()
    for secret in secrets_in(text):
        parts = _WORD.findall(secret.lower())
        found.add(_fingerprint(MASK, "".join(parts)))
        found.update(_fingerprint(MASK, part) for part in parts if len(part) >= _SHORTEST_PART)
    return found


def word_fingerprints(text: str) -> set[str]:
    """A reply rewords what it repeats, so each word of a private part has its own."""
    return {_fingerprint(PRIVATE, word) for word in set(_WORD.findall(text.lower())) - STOP_WORDS}


def without_repeats(text: str, fingerprints: Collection[str]) -> str:
    """Only letters and digits are compared, so a repeat is found in another case or with other punctuation."""
    shapes = {(int(length), mask) for mask, length, _ in map(str.split, fingerprints) if int(length) > 1}
    if not shapes:
        return text
    longest_first = sorted(shapes, reverse=True)
    pieces = [piece for piece in _MASK_OR_PIECE.finditer(text) if piece["letters"]]
    lowered = [piece["letters"].lower() for piece in pieces]
    letters = "".join(lowered)
    offsets = list(accumulate(map(len, lowered), initial=0))
    end_in_text = {offset: piece.end() for offset, piece in zip(offsets[1:], pieces, strict=True)}

    kept: list[str] = []
    position = 0
    for piece, start in zip(pieces, offsets, strict=False):
        if piece.start() < position:
            continue
        for length, mask in longest_first:
            end = start + length
            if end in end_in_text and _fingerprint(mask, letters[start:end]) in fingerprints:
                kept += [text[position : piece.start()], mask]
                position = end_in_text[end]
                break
    return "".join(kept) + text[position:]


def _fingerprint(mask: str, letters: str) -> str:
    return f"{mask} {len(letters)} {zlib.crc32(letters.encode()) & 0xFFFFF:05x}"
