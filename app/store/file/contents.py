"""One notebook's notes in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import msgspec

from ...domain.batches import batched
from ...domain.curve import NotebookSettings
from ...domain.lazy import Lazy
from ...domain.lines import from_line
from ...domain.note import Note

T = TypeVar("T")

_BATCH, _BATCH_BYTES = 500, 2**19


class _Short(Note, frozen=True, omit_defaults=True):
    """A note that is encoded without the fields that have their default."""


_line_decoder = msgspec.json.Decoder(_Short)
_encoder = msgspec.msgpack.Encoder()
_decoder = msgspec.msgpack.Decoder(Note)


def pack_line(line: bytes) -> tuple[Note, bytes]:
    """A line's note, to inspect but not to compare, and that as MessagePack, which takes half the memory."""
    note = _line_decoder.decode(line)
    try:
        return note, bytes(memoryview(_encoder.encode(note)))  # the copy sheds the spare room that msgspec allocates
    except OverflowError:  # metadata may hold an integer of more than 64 bits
        return note, msgspec.json.encode(note)


def pack(note: Note) -> bytes:
    return pack_line(msgspec.json.encode(note))[1]


def unpack(packed: bytes) -> Note:
    return from_line(packed) if packed.startswith(b"{") else _decoder.decode(packed)


def batches(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """Bounded in count and in bytes."""
    return batched(items, size, _BATCH, _BATCH_BYTES)


class Contents:
    """A note keeps its row for as long as it exists, and rows rise with the order of writing."""

    def __init__(self, settings: NotebookSettings | None = None) -> None:
        self.settings = settings  # None while there is no file
        self.packed: list[bytes] = []  # empty where a note was forgotten
        self.rows: dict[str, int] = {}
        self.archived: set[int] = set()
        self.unwritten: set[str] = set()  # the ids whose lines in the notebook file are outdated
        self.size = 0

    @property
    def has_gaps(self) -> bool:
        """Whether any note has been deleted."""
        return len(self.rows) < len(self.packed)

    def get(self, id: str) -> bytes:
        row = self.rows.get(id)
        return b"" if row is None else self.packed[row]

    def note(self, id: str) -> Note | None:
        packed = self.get(id)
        return unpack(packed) if packed else None

    def at(self, row: int) -> Note:
        return unpack(self.packed[row])

    def lazily(self, rows: Iterable[int]) -> Lazy[Note]:
        return Lazy([self.packed[row] for row in rows], unpack)

    def put(self, note: Note, packed: bytes) -> int:
        row = self.rows.setdefault(note.id, len(self.packed))
        if row == len(self.packed):
            self.packed.append(b"")
        self.size += len(packed) - len(self.packed[row])
        self.packed[row] = packed
        if note.archived:
            self.archived.add(row)
        else:
            self.archived.discard(row)
        return row

    def delete(self, id: str) -> int:
        row = self.rows.pop(id)
        self.size -= len(self.packed[row])
        self.packed[row] = b""
        self.archived.discard(row)
        return row

    def changes_to(self, newer: "Contents") -> tuple[dict[str, bytes], list[str]] | None:
        """The notes to put and the ids to delete that lead to `newer`, or None where starting afresh is simpler."""
        rows = [self.rows.get(id, len(self.packed)) for id in newer.rows]
        changed = {id: newer.get(id) for id in newer.rows if newer.get(id) != self.get(id)}
        if rows != sorted(rows) or len(changed) > len(self.rows) / 4:
            return None
        return changed, [id for id in self.rows if id not in newer.rows]
