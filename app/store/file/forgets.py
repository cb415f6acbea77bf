"""The record in the lock file by which other processes tell a forgotten note from one that vanished."""

import hashlib
import os
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from . import disk

_MARK = 8  # bytes
_EVERY_NOTE = bytes(_MARK)


class Forgets:
    """Each forget appends a hash of the note's id. Only running processes read the hashes, so they need no sync."""

    def __init__(self, notebook: Path) -> None:
        self._notebook, self._path = notebook, disk.beside(notebook, "lock")
        # Kept open, since the file may be deleted together with the notebook.
        self._read: int | None = None
        self._read_up_to = 0
        self._close: Callable[[], object] = lambda: None
        self.earlier_marks = b""  # from where the notebook lay before it was relinked

    def record(self, ids: Iterable[str] | None) -> None:
        """None stands for every note. Hold the lock."""
        marks = _EVERY_NOTE if ids is None else b"".join(map(_mark, ids))
        with disk.opened(self._path, like=self._notebook) as descriptor:
            disk.append(descriptor, marks, _whole_marks(descriptor), durable=False)

    def unread_marks(self) -> bytes:
        """Those of the forgets since `skip`."""
        data, read = self.earlier_marks, self._read
        if read is not None:
            data += os.pread(read, _whole_marks(read), 0)[self._read_up_to :]
        with suppress(OSError):
            if read is None or not os.path.samestat(os.fstat(read), self._path.stat()):
                data += self._path.read_bytes()
        return data

    def not_forgotten(self, ids: Iterable[str]) -> list[str]:
        data = self.unread_marks()
        marks = {data[start : start + _MARK] for start in range(0, len(data), _MARK)}
        return [] if _EVERY_NOTE in marks else [id for id in ids if _mark(id) not in marks]

    def skip(self) -> None:
        """Hold the lock, with memory up to date."""
        with suppress(OSError):
            read = os.open(self._path, os.O_RDONLY)
            self._close()
            self._read, self._read_up_to, self.earlier_marks = read, _whole_marks(read), b""
            self._close = closer = weakref.finalize(self, os.close, read)
            closer.atexit = False  # the last compaction runs at exit too


def _mark(id: str) -> bytes:
    return hashlib.blake2b(id.encode(), digest_size=_MARK).digest()


def _whole_marks(descriptor: int) -> int:
    return os.fstat(descriptor).st_size // _MARK * _MARK
