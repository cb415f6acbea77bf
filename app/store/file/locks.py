"""The lock that admits one process to a notebook's files, and the record of forgets that its file holds."""

import hashlib
import os
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...domain.errors import Unavailable
from . import disk

TIMEOUT = 20.0  # seconds
_MARK = 8  # bytes
_EVERY_NOTE = bytes(_MARK)


def busy(notebook: Path) -> Unavailable:
    return Unavailable(f"Another writer has held {notebook} for {TIMEOUT:g} seconds. Try again, or stop that writer.")


def tries(seconds: float) -> Iterator[float]:
    """Yield the time that is left, at once and then after ever longer pauses."""
    start = time.monotonic()
    yield seconds
    while (waited := time.monotonic() - start) < seconds:
        time.sleep(min(0.002 + waited / 50, 0.05))
        yield max(seconds - (time.monotonic() - start), 0)


class FileLock:
    """The lock has its own file since the notebook's is replaced. Deleting it would admit a second holder.

    Each forget appends a hash of the note's id. That is how other processes tell a forgotten note from one that
    vanished. Only running processes read the hashes, so they need no sync.
    """

    def __init__(self, notebook: Path) -> None:
        self._notebook, self._path = notebook, disk.beside(notebook, "lock")
        self._release: Callable[[], object] = lambda: None
        # Kept open, since the file may be deleted together with the notebook.
        self._read: int | None = None
        self._read_up_to = 0
        self._close: Callable[[], object] = lambda: None
        self.earlier_marks = b""  # from where the notebook lay before it was relinked

    def acquire(self) -> bool:
        """Do not wait. Any thread may release it."""
        import filelock  # slow to import, and a command that reads a missing notebook takes no lock

        if not self._path.exists():
            disk.make_folder(self._path.parent)
            with disk.opened(self._path, like=self._notebook):
                pass
        # Made anew each time: a lock object does not survive a fork.
        lock = filelock.FileLock(self._path, thread_local=False, fallback_to_soft=False)
        with suppress(filelock.Timeout):
            lock.acquire(blocking=False)
            self._release = lock.release
        return lock.is_locked

    def release(self) -> None:
        release, self._release = self._release, lambda: None
        release()

    def record_forgets(self, ids: Iterable[str] | None) -> None:
        """None stands for every note. Hold the lock."""
        marks = _EVERY_NOTE if ids is None else b"".join(map(_mark, ids))
        with disk.opened(self._path, like=self._notebook) as descriptor:
            disk.append(descriptor, marks, _whole_marks(descriptor), durable=False)

    def unread_marks(self) -> bytes:
        """Those of the forgets since `skip_forgets`."""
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

    def skip_forgets(self) -> None:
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
