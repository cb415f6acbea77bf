"""Locking a notebook: first among a process's threads, then among processes."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from ...domain.errors import Unavailable
from . import disk

TIMEOUT = 20.0  # seconds
_POLL_INTERVAL = 0.005


def _busy(notebook: Path) -> Unavailable:
    return Unavailable(f"Another writer has held {notebook} for {TIMEOUT:g} seconds. Try again, or stop that writer.")


@contextmanager
def thread(lock: threading.Lock, notebook: Path, unless: Callable[[], bool] | None = None) -> Iterator[bool]:
    """Yield whether the lock is held, which it is not if `unless` came true during the wait.

    Threads queue here, because waiters for the file lock poll, and the unlucky ones would wait for long.
    """
    deadline = time.monotonic() + TIMEOUT
    while not lock.acquire(timeout=_POLL_INTERVAL if unless else TIMEOUT):
        if unless and unless():
            yield False
            return
        if time.monotonic() >= deadline:
            raise _busy(notebook)
    try:
        yield True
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
        lock.acquire(timeout=TIMEOUT, poll_interval=0.002)
    except filelock.Timeout:
        raise _busy(notebook) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def process_if_possible(notebook: Path) -> Iterator[bool]:
    """Yield whether the lock is held. A read makes no file for a missing notebook, and works on a read-only disk."""
    with ExitStack() as stack:
        is_held = False
        if notebook.exists() or disk.beside(notebook, "journal").exists():
            with suppress(OSError):
                stack.enter_context(process(notebook))
                is_held = True
        yield is_held
