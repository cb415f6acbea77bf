"""Compacting notebooks in the background: each one's journal is merged into its notebook file."""

import logging
import threading
from collections.abc import Callable

from ...domain.errors import EbbnoteError

log = logging.getLogger(__name__)

# Seconds from the first write that is not in the file. That leaves the compaction two of the promised five.
DELAY = 3.0


class Compactor:
    def __init__(self, compact: Callable[[str], None]) -> None:
        self._compact = compact
        self._due: set[str] = set()
        self._failing: set[str] = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None  # it runs only while some notebook is due

    def schedule(self, notebook: str) -> None:
        with self._lock:
            self._due.add(notebook)
            if self._thread is None and not self._closed.is_set():
                self._thread = threading.Thread(target=self._run, name="compact", daemon=True)
                self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if thread := self._thread:
            thread.join()
        self._compact_due()

    def _run(self) -> None:
        while not self._closed.wait(DELAY):
            self._compact_due()
            with self._lock:
                if not self._due:
                    self._thread = None
                    return

    def _compact_due(self) -> None:
        for notebook in self._due.copy():
            self._due.discard(notebook)
            try:
                self._compact(notebook)
                self._failing.discard(notebook)
            except Exception as error:  # the thread must outlive a failure in one notebook
                if notebook not in self._failing:
                    cause = error if isinstance(error, EbbnoteError) else type(error).__name__
                    log.warning("The latest writes are safe in the journal, but not in the notebook file. %s", cause)
                self._failing.add(notebook)
                self._due.add(notebook)
