"""The side file of passages: derived data, one file for each model. Deleting it loses nothing.

It is a run of records, a note each: a frame (length, checksum), a head, the note's id, the length of each passage,
then each passage's vector and token bits. It is not synced, since what a crash breaks is embedded again.
"""

from __future__ import annotations

import hashlib
import os
import struct
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...domain.note import Note
from . import disk

if TYPE_CHECKING:
    from ...embedding.vectors import Passage

_FRAME = struct.Struct("<II")
_HEAD = struct.Struct("<qHHI")  # wording key, length of the id, dimensions, passages
_PLACE = struct.Struct("<IQ")  # a hash of the id, and where the record starts
_TAIL, _LARGE = 256, 2**20  # bytes


class VectorRecord(NamedTuple):
    id: str
    key: int
    width: int
    lengths: tuple[int, ...]
    body: bytes
    start: int  # of the first passage, in `body`
    offset: int  # of `body`, in the file


def wording_key(note: Note) -> int:
    digest = hashlib.blake2b("\0".join(note.wordings).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def vector_files(notebook: Path) -> list[Path]:
    return disk.side_files(notebook, r"[0-9a-f]{12}\.vectors")


class VectorFile:
    """Hold the notebook's lock for everything but `has_changed` and `read`."""

    def __init__(self, notebook: Path, model: str) -> None:
        self.path = disk.beside(notebook, f"{hashlib.sha256(model.encode()).hexdigest()[:12]}.vectors")
        self._notebook = notebook
        # Held open, so that the offsets that we know stay true when another process replaces the file.
        self._file: disk.OpenFile | None = None
        self._seen: disk.Signature | None = None
        self._end = 0  # of the last sound record
        self._tail = b""  # the bytes just before that end
        self.places = bytearray()  # of the records up to there, so that a forget need not read them all

    def has_changed(self) -> bool:
        return disk.signature(self.path) != self._seen

    def was_replaced(self) -> bool:
        """Whether anything but appending has happened to the file since it was read."""
        now, seen = disk.signature(self.path), self._seen
        if seen is None or now == seen:
            return False
        return now is None or now[0] != seen[0] or now[1] <= seen[1] or self._read_tail() != self._tail

    def accept_sweep(self) -> None:
        """Spare the index a second reading of the file, once it has dropped the erased records by itself."""
        now = disk.signature(self.path)
        if now and self._seen and now[:2] == self._seen[:2]:
            self._seen, self._tail = now, self._read_tail()

    def rewind(self) -> None:
        self._file, self._seen, self._end, self.places = None, None, 0, bytearray()

    def bookmark(self) -> bytes:
        """How far the file has been read, for a later process to `resume`."""
        return self._end.to_bytes(8) + self.path.name[-20:].encode() + self._tail

    def resume(self, bookmark: bytes, places: bytes) -> bool:
        """Skip what an earlier process had read, if the file still holds that."""
        with suppress(OSError):
            self._file = self._file or disk.OpenFile(self.path)
            self._end, self.places = int.from_bytes(bookmark[:8]), bytearray(places)
            self._tail = self._read_tail()
            if 0 < self._end <= disk.size(self.path) and self.bookmark() == bookmark:
                return True
        self.rewind()
        return False

    def unread(self) -> Iterator[VectorRecord]:
        seen = disk.signature(self.path)
        if seen is None or seen == self._seen:
            return
        self._file = self._file or disk.OpenFile(self.path)
        for end, record in self._records(self._end):
            self._end = end
            if record:
                self.places += _PLACE.pack(zlib.crc32(record.id.encode()), record.offset - _FRAME.size)
                yield record
        self._seen, self._tail = seen, self._read_tail()

    def read(self, offset: int, length: int) -> bytes:
        return (self._file.read(offset, length) if self._file else b"").ljust(length, b"\0")

    def append(self, embedded: Sequence[tuple[Note, Sequence[Passage]]]) -> None:
        if self._seen and self._end < self._seen[1]:
            self._rewrite(lambda record: True)
        data = b"".join(_framed(_body(note, passages)) for note, passages in embedded)
        with disk.opened(self.path, like=self._notebook) as descriptor:
            disk.append(descriptor, data, os.fstat(descriptor).st_size, durable=False)

    def sweep(self, wanted: Callable[[VectorRecord], bool], only: Collection[str] = ()) -> None:
        """Erase the records that are not wanted: in place, or by rewriting the file once half of it is waste.

        `only` has the ids of all those records, if they are known.
        """
        size = disk.size(self.path)
        if not size:
            return
        if (unwanted := self._find(only, size)) is None:
            end, kept, unwanted = 0, 0, []
            for end, record in self._records(0):  # noqa: B007
                if record and wanted(record):
                    kept += len(record.body)
                elif record:
                    unwanted.append((record.offset, len(record.body)))
            if end < size or kept < size / 2:
                self._rewrite(wanted)
                return
        with disk.opened(self.path, like=self._notebook) as descriptor:
            for offset, length in unwanted:
                disk.write_at(descriptor, _framed(bytes(length)), offset - _FRAME.size)
            disk.flush(descriptor)

    def _find(self, ids: Collection[str], size: int) -> list[tuple[int, int]] | None:
        """The offset and length of these notes' records, in any wording. None unless all of a large file is known."""
        if not ids or size < _LARGE or self._end != size or self.has_changed():
            return None
        hashes = {zlib.crc32(id.encode()) for id in ids}
        found = []
        for start in (start for hashed, start in _PLACE.iter_unpack(self.places) if hashed in hashes):
            end, record = next(self._records(start), (0, None))
            if not end:  # it is damaged
                return None
            if record and record.id in ids:
                found.append((record.offset, len(record.body)))
        return found

    def _read_tail(self) -> bytes:
        return self.read(max(self._end - _TAIL, 0), min(self._end, _TAIL))

    def _rewrite(self, wanted: Callable[[VectorRecord], bool]) -> None:
        pieces = (_framed(record.body) for _, record in self._records(0) if record and wanted(record))
        disk.replace(self.path, pieces, like=self._notebook)

    def _records(self, offset: int) -> Iterator[tuple[int, VectorRecord | None]]:
        """Where each record ends, and the record unless it was erased. Stops at damage."""
        with self.path.open("rb", buffering=2**18) as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(offset)
            while len(frame := file.read(_FRAME.size)) == _FRAME.size:
                length, checksum = _FRAME.unpack(frame)
                offset += _FRAME.size
                if not _HEAD.size <= length <= min(size - offset, 2**26):
                    return
                body = file.read(length)
                if zlib.crc32(body) != checksum:
                    return
                yield offset + length, _record(body, offset)
                offset += length


def _body(note: Note, passages: Sequence[Passage]) -> bytes:
    parts = [passage.vector + passage.tokens for passage in passages]
    head = _HEAD.pack(wording_key(note), len(note.id), len(passages[0].vector), len(parts))
    return b"".join((head, note.id.encode(), struct.pack(f"<{len(parts)}I", *map(len, parts)), *parts))


def _framed(body: bytes) -> bytes:
    return _FRAME.pack(len(body), zlib.crc32(body)) + body


def _record(body: bytes, offset: int) -> VectorRecord | None:
    key, id_length, width, count = _HEAD.unpack_from(body)
    if not count:
        return None
    after_id = _HEAD.size + id_length
    lengths = struct.unpack_from(f"<{count}I", body, after_id)
    return VectorRecord(body[_HEAD.size : after_id].decode(), key, width, lengths, body, after_id + 4 * count, offset)
