"""The notebook file's own format: one JSON document, a note a line. JSON exports are the same."""

from collections.abc import Iterable, Iterator

import msgspec

from .curve import NotebookSettings
from .note import Note, has_nul, is_valid

FORMAT = 2
FORMAT_1_HEAD = b'{"format": 1, "notes": [\n'
TAIL = b"]}\n"

_encoder = msgspec.json.Encoder()
_decoder = msgspec.json.Decoder(Note)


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
    """The settings in a first line that is exactly as some release writes it."""
    if line == FORMAT_1_HEAD:
        return NotebookSettings()
    try:
        settings = msgspec.convert(msgspec.json.decode(line + TAIL)["settings"], NotebookSettings)
    except (ValueError, KeyError, TypeError, RecursionError, msgspec.DecodeError):
        return None
    return settings if line == head(settings) else None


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
