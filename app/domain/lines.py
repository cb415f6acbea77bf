"""The notebook file's own format: one JSON document, a note a line. JSON exports are the same."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec

from .curve import NotebookSettings
from .note import Note, has_nul, is_valid

FORMAT = 3
TAIL = b"]}\n"

_encoder = msgspec.json.Encoder()
_decoder = msgspec.json.Decoder(Note)


class _EmptyDocument(msgspec.Struct, forbid_unknown_fields=True):
    format: Annotated[int, msgspec.Meta(ge=1, le=FORMAT)]
    notes: tuple[()]
    settings: NotebookSettings = NotebookSettings("classic")  # format 1 has none


def to_line(note: Note) -> bytes:
    return _spaced(note)


def _spaced(value: object) -> bytes:
    # Formatting adds the spaces that people expect. Copying sheds the spare half that msgspec allocates.
    return bytes(memoryview(msgspec.json.format(_encoder.encode(value), indent=0)))


def from_line(line: bytes) -> Note:
    return _decoder.decode(line)


def is_sound(note: Note, line: bytes) -> bool:
    """Whether a decoded line is a valid note, with no NUL in any field."""
    return is_valid(note) and not has_nul(line)


def head(settings: NotebookSettings) -> bytes:
    return b'{"format": %d, "settings": %s, "notes": [\n' % (FORMAT, _spaced(settings))


def read_head(line: bytes) -> NotebookSettings | None:
    """The settings in a first line that opens the list of notes, as every release writes it."""
    try:
        return msgspec.json.decode(line + TAIL, type=_EmptyDocument).settings
    except (ValueError, RecursionError):
        return None


def document(lines: Iterable[bytes], settings: NotebookSettings | None = None) -> Iterator[bytes]:
    """The whole document, in pieces large enough to write or send one at a time."""
    piece = bytearray(head(settings or NotebookSettings()))
    separator = b""
    for line in lines:
        piece += separator + line
        separator = b",\n"
        if len(piece) > 65_536:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece + (b"\n" if separator else b"") + TAIL)
