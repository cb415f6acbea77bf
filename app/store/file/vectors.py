"""The side file of passages: derived data, one file for each model. Deleting it loses nothing.

It is a run of records, a note each: a frame (length, checksum), a head, the note's id, the length of each passage,
then each passage's vector and token bits. It is not synced, since what a crash breaks is embedded again.
"""

from __future__ import annotations

import hashlib
import os
import struct
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.note import Note
from . import disk

if TYPE_CHECKING:
    from ...embedding.vectors import Passage

_FRAME = struct.Struct("<II")
_HEAD = struct.Struct("<qHHI")  # wording key, length of the id, dimensions, passages
_TAIL = 256  # the last bytes that were read, by which the file is known again
_LONGEST = 2**26
_PIECE = 2**19
_FEW = 4  # notes. For more, one reading of every record is quicker than a search for each.


class VectorRecord:
    """One that was erased holds only zeros, and so has no id and no passages."""

    key: int

    def __init__(self, body: bytes, offset: int) -> None:
        self.body, self.offset = body, offset
        self.key, id_length, self._width, self.count = _HEAD.unpack_from(body)
        self.id = body[_HEAD.size : _HEAD.size + id_length].decode()

    def passages(self) -> Iterator[tuple[int, int, bytes]]:
        """Each one's offset in the file, its length and its vector."""
        after_id = _HEAD.size + len(self.id)
        start = after_id + 4 * self.count
        for length in struct.unpack_from(f"<{self.count}I", self.body, after_id):
            yield self.offset + start, length, self.body[start : start + self._width]
            start += length


def text_key(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def wording_key(note: Note) -> int:
    return text_key("\0".join(note.wordings))


def vector_files(notebook: Path) -> list[Path]:
    return disk.side_files(notebook, r"[0-9a-f]{12}\.vectors")


class VectorFile:
    """Hold the notebook's lock to change it."""

    def __init__(self, notebook: Path, model: str) -> None:
        self._notebook = notebook
        self.model_key = hashlib.sha256(model.encode()).hexdigest()[:12]
        self.path = disk.beside(notebook, f"{self.model_key}.vectors")
        self.rewind()

    def rewind(self) -> None:
        # Held open, so that the offsets that we know stay true when another process replaces the file.
        self._file: disk.OpenFile | None = None
        self._seen: disk.Signature | None = None
        self._end = 0  # of the last sound record that was read
        self._tail = b""

    def has_changed(self) -> bool:
        return disk.signature(self.path) != self._seen

    def was_replaced(self) -> bool:
        """Whether anything but appending has happened to the file since it was read."""
        now, seen = disk.signature(self.path), self._seen
        if seen is None or now == seen:
            return False
        has_grown = now is not None and now.inode == seen.inode and now.size > seen.size
        return not has_grown or self._read_tail() != self._tail

    def accept_sweep(self) -> None:
        """Spare the index a second reading of the file, once it has dropped the erased records by itself."""
        now, seen = disk.signature(self.path), self._seen
        if now and seen and (now.inode, now.size) == (seen.inode, seen.size):
            self._seen, self._tail = now, self._read_tail()

    def bookmark(self) -> bytes:
        """How far the file has been read, for a later process to `resume`."""
        return self._end.to_bytes(8) + self._tail

    def resume(self, bookmark: bytes) -> bool:
        """Skip what an earlier process had read, if the file still holds that."""
        self.rewind()
        with suppress(OSError):
            self._file = disk.OpenFile(self.path)
            self._end = int.from_bytes(bookmark[:8])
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
        for record in self._records(self._end):
            self._end = record.offset + len(record.body)
            yield record
        self._seen, self._tail = seen, self._read_tail()

    def read(self, offset: int, length: int) -> bytes:
        data = self._file.read(offset, length) if self._file else b""
        return data.ljust(length, b"\0")

    def append(self, embedded: Sequence[tuple[Note, Sequence[Passage]]]) -> None:
        if self._seen and self._end < self._seen.size:  # no reader would get past the damage there
            self._rewrite(lambda record: True)
        data = b"".join(_framed(_body(note, passages)) for note, passages in embedded)
        with disk.opened(self.path, like=self._notebook) as descriptor:
            disk.append(descriptor, data, os.fstat(descriptor).st_size, durable=False)

    def sweep(self, is_wanted: Callable[[VectorRecord], bool]) -> None:
        """Erase the other records: in place, or by rewriting the file if it is damaged or half of it is waste."""
        if not (size := disk.size(self.path)):
            return
        end = kept = 0
        unwanted = []
        for record in self._records(0):
            end = record.offset + len(record.body)
            if is_wanted(record):
                kept += len(record.body)
            elif record.id:
                unwanted.append((record.offset, len(record.body)))
        if end < size or kept < size / 2:
            self._rewrite(is_wanted)
        else:
            self._blank(unwanted)

    def erase_quickly(self, ids: Collection[str]) -> bool:
        """Erase a few notes' records from a large file that is known to be sound. Return whether that was the case."""
        if len(ids) > _FEW or self._end < _PIECE or self._end != disk.size(self.path) or self.has_changed():
            return False
        unwanted = []
        for id in ids:
            for start in self._starts_of(id):
                if (record := next(self._records(start), None)) is None:
                    return False
                unwanted.append((record.offset, len(record.body)))
        self._blank(unwanted)
        return True

    def _starts_of(self, id: str) -> Iterator[int]:
        """Where the note's records start, in any wording. Searching the bytes is far quicker than reading them all."""
        needle = b"\0\0" + id.encode()  # a head ends with the high bytes of its count
        for offset in range(0, self._end, _PIECE):
            piece = self.read(offset, _PIECE + len(needle) - 1)
            found = piece.find(needle)
            while found >= 0:
                head = offset + found + 2 - _HEAD.size
                if head >= _FRAME.size and _HEAD.unpack(self.read(head, _HEAD.size))[1] == len(id):
                    yield head - _FRAME.size
                found = piece.find(needle, found + 1)

    def _blank(self, records: Iterable[tuple[int, int]]) -> None:
        """Each is the offset and the length of a body."""
        with disk.opened(self.path, like=self._notebook) as descriptor:
            for offset, length in records:
                disk.write_at(descriptor, _framed(bytes(length)), offset - _FRAME.size)
            disk.flush(descriptor)

    def _rewrite(self, is_wanted: Callable[[VectorRecord], bool]) -> None:
        kept = (_framed(record.body) for record in self._records(0) if is_wanted(record))
        disk.replace(self.path, kept, like=self._notebook)

    def _read_tail(self) -> bytes:
        return self.read(max(self._end - _TAIL, 0), min(self._end, _TAIL))

    def _records(self, start: int) -> Iterator[VectorRecord]:
        """Up to the end, or to the first damage."""
        with self.path.open("rb", buffering=2**18) as file:
            file.seek(start)
            while len(frame := file.read(_FRAME.size)) == _FRAME.size:
                length, checksum = _FRAME.unpack(frame)
                if not _HEAD.size <= length <= _LONGEST:
                    return
                body = file.read(length)
                if zlib.crc32(body) != checksum:
                    return
                yield VectorRecord(body, start + _FRAME.size)
                start += _FRAME.size + length


def _body(note: Note, passages: Sequence[Passage]) -> bytes:
    parts = [passage.vector + passage.tokens for passage in passages]
    head = _HEAD.pack(wording_key(note), len(note.id), len(passages[0].vector), len(parts))
    lengths = struct.pack(f"<{len(parts)}I", *map(len, parts))
    return b"".join((head, note.id.encode(), lengths, *parts))


def _framed(body: bytes) -> bytes:
    return _FRAME.pack(len(body), zlib.crc32(body)) + body
