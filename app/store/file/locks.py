"""Taking turns at a notebook: first among a process's threads, then among processes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from ...errors import Unavailable
from . import disk

PATIENCE = 20.0  # seconds


def _busy(notebook: Path) -> Unavailable:
    return Unavailable(f"Another writer has held {notebook} for {PATIENCE:g} seconds. Try again, or stop that writer.")


@contextmanager
def thread(lock: threading.Lock, notebook: Path) -> Iterator[None]:
    """Threads queue here, because waiters for the file lock poll, and the unlucky ones would wait for long."""
    if not lock.acquire(timeout=PATIENCE):
        raise _busy(notebook)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def process(notebook: Path) -> Iterator[None]:
    # The lock has its own file since the notebook's is replaced. Deleting it would admit a second holder.
    path = disk.beside(notebook, "lock")
    if not path.exists():
        disk.make_folder(path.parent)
        with disk.opened(path, like=notebook):
            pass
    # Made anew each time: a lock object does not survive a fork.
    lock = filelock.FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(timeout=PATIENCE, poll_interval=0.002)
    except filelock.Timeout:
        raise _busy(notebook) from None
    try:
        yield
    finally:
        lock.release()
