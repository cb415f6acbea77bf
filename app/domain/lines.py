"""The notebook file's own format: one JSON document, a note a line. JSON exports are the same."""

from collections.abc import Iterable, Iterator

import msgspec

from .note import Note, is_valid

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
    """Whether a decoded line is a valid note, with no NUL in any field."""
    return is_valid(note) and (b"\\u0000" not in line or b"\\u0000" not in line.replace(b"\\\\", b""))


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
