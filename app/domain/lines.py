"""The notebook file's own format: one JSON document, a note a line. JSON exports are the same."""

from collections.abc import Iterable, Iterator
from datetime import UTC
from functools import lru_cache

import msgspec

from .note import ID, MAX_REVIEW_COUNT, MAX_STABILITY, Note, clean_tags

FORMAT = 1
HEAD = b'{"format": %d, "notes": [\n' % FORMAT
TAIL = b"]}\n"

_encoder = msgspec.json.Encoder()
_decoder = msgspec.json.Decoder(Note)


def to_line(note: Note) -> bytes:
    # Formatting adds the spaces that people expect. Copying sheds the spare half that msgspec allocates.
    return bytes(memoryview(msgspec.json.format(_encoder.encode(note), indent=0)))


def from_line(line: bytes) -> Note:
    return _decoder.decode(line)


def is_sound(note: Note, line: bytes) -> bool:
    """Whether a decoded line keeps the rules that its fields' types do not express. A start asks this of every line."""
    return (
        note.created.tzinfo is note.last_stated.tzinfo is note.last_reviewed.tzinfo is UTC
        and note.created.microsecond == note.last_stated.microsecond == note.last_reviewed.microsecond == 0
        and 0 <= note.score <= 1
        and 0 < note.stability <= MAX_STABILITY
        and 0 <= note.review_count <= MAX_REVIEW_COUNT
        and 0 <= note.stated_ms < 1000
        and bool(ID.fullmatch(note.id) and note.text.strip())
        and len(set(filter(_is_clean, note.tags))) == len(note.tags)
        and (b"\\u0000" not in line or b"\\u0000" not in line.replace(b"\\\\", b""))
    )


@lru_cache(maxsize=4096)
def _is_clean(tag: str) -> bool:
    return clean_tags([tag]) == (tag,)


def document(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The whole document, in pieces large enough to write or send one at a time."""
    piece = bytearray(HEAD)
    separator = b""
    for line in lines:
        piece += separator + line
        separator = b",\n"
        if len(piece) > 65_536:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece + (b"\n" if separator else b"") + TAIL)
