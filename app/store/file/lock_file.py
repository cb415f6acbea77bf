"""The lock that admits one process to a notebook's files, and the marks of forgotten notes that its file holds."""

import fcntl
import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...domain.errors import Unavailable
from . import disk

TIMEOUT = 20.0  # seconds that a write waits for other writers
_MARK_BYTES = 8
_EVERY_NOTE = bytes(_MARK_BYTES)


def tries(seconds: float) -> Iterator[float]:
    """Yield the time that is left, at once and then after ever longer pauses."""
    start = time.monotonic()
    yield seconds
    while (waited := time.monotonic() - start) < seconds:
        time.sleep(min(0.002 + waited / 50, 0.05))
        yield max(seconds - (time.monotonic() - start), 0)


def busy(path: Path) -> Unavailable:
    return Unavailable(f"Another writer has held {path} for {TIMEOUT:g} seconds. Try again, or stop that writer.")


def try_lock(file: disk.OpenFile) -> bool:
    """Return whether its lock was free. If so, it is now held."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def unlock(file: disk.OpenFile) -> None:
    fcntl.flock(file, fcntl.LOCK_UN)  # closing is not enough while a forked child has the file open


class LockFile:
    """The lock has a file of its own, because the notebook's is replaced. Deleting it would admit a second holder.

    A forget appends a hash of the note's id to the file. That is how other running processes tell a forgotten note
    from one that vanished, which they would save. No process needs these marks after a crash, so they are not synced.
    """

    def __init__(self, notebook: Path, marks: set[bytes]) -> None:
        self._notebook = notebook
        self._path = disk.beside(notebook, "lock")
        self._locked: disk.OpenFile | None = None
        self._file: disk.OpenFile | None = None  # kept open, since the file may be deleted with the notebook
        self._read_up_to = 0
        self._marks = marks

    def acquire(self) -> bool:
        """Return whether the lock was free. If so, it is now held."""
        if not self._path.exists():
            disk.create(self._path, like=self._notebook)
        file = disk.OpenFile(self._path)
        if is_free := try_lock(file):
            self._locked = file
        return is_free

    def release(self) -> None:
        if self._locked:
            unlock(self._locked)
            self._locked = None

    def mark_forgotten(self, ids: Iterable[str] | None) -> None:
        """None stands for every note. Hold the lock."""
        marks = _EVERY_NOTE if ids is None else b"".join(map(_mark, ids))
        with disk.opened(self._path, like=self._notebook) as descriptor:
            size = os.fstat(descriptor).st_size
            disk.append(descriptor, marks, size - size % _MARK_BYTES, durable=False)  # over a mark that was torn

    def not_forgotten(self, ids: Iterable[str]) -> list[str]:
        marks = self.read_marks()
        return [] if _EVERY_NOTE in marks else [id for id in ids if _mark(id) not in marks]

    def read_marks(self) -> set[bytes]:
        """The marks since `pass_marks`."""
        self._read_on()
        with suppress(OSError):
            if not (self._file and os.path.samestat(os.fstat(self._file.fileno()), self._path.stat())):
                self._file, self._read_up_to = disk.OpenFile(self._path), 0
                self._read_on()
        return self._marks

    def pass_marks(self) -> None:
        """Call it with the lock held and memory up to date. A note that was marked may then return, and vanish."""
        self.read_marks().clear()

    def _read_on(self) -> None:
        while self._file and len(data := self._file.read(self._read_up_to, 2**16)) >= _MARK_BYTES:
            starts = range(0, len(data) - _MARK_BYTES + 1, _MARK_BYTES)
            self._marks.update(data[start : start + _MARK_BYTES] for start in starts)
            self._read_up_to += len(starts) * _MARK_BYTES


def _mark(id: str) -> bytes:
    return hashlib.blake2b(id.encode(), digest_size=_MARK_BYTES).digest()
