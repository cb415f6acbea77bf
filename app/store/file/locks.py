"""The lock that admits one process to a notebook's files."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ...domain.errors import Unavailable
from . import disk

TIMEOUT = 20.0  # seconds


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
    """The lock has its own file since the notebook's is replaced. Deleting it would admit a second holder."""

    def __init__(self, notebook: Path) -> None:
        self._notebook, self._path = notebook, disk.beside(notebook, "lock")
        self._release: Callable[[], object] = lambda: None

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
