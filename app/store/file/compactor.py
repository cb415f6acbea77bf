"""The thread that compacts notebooks: it merges each journal into its notebook file."""

import logging
import threading
import time
from collections.abc import Callable

from ...domain.errors import EbbnoteError

log = logging.getLogger(__name__)

# Counted from the first write that is not in the file. That leaves the compaction two of the promised five seconds.
DELAY = 3.0


class Compactor:
    def __init__(self, compact: Callable[[str], None]) -> None:
        self._compact = compact
        self._due: dict[str, float] = {}  # by notebook, soonest first
        self._failing: set[str] = set()
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._is_closed = False

    def schedule(self, notebook: str) -> None:
        with self._changed:
            if notebook in self._due:
                return
            self._due[notebook] = time.monotonic() + DELAY
            self._changed.notify()
            if self._thread is None and not self._is_closed:
                self._thread = threading.Thread(target=self._run, name="compact", daemon=True)
                self._thread.start()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        if self._thread:
            self._thread.join()
        for notebook in list(self._due):
            self._try(notebook)
        self._due.clear()

    def _run(self) -> None:
        while notebook := self._next():
            self._try(notebook)

    def _next(self) -> str | None:
        with self._changed:
            while not self._is_closed:
                notebook, due = next(iter(self._due.items()), (None, 0.0))
                if notebook and due <= time.monotonic():
                    del self._due[notebook]
                    return notebook
                self._changed.wait(due - time.monotonic() if notebook else None)
        return None

    def _try(self, notebook: str) -> None:
        try:
            self._compact(notebook)
            self._failing.discard(notebook)
        except Exception as error:  # the thread must outlive a failure in one notebook
            if notebook not in self._failing:
                cause = error if isinstance(error, EbbnoteError) else type(error).__name__
                log.warning("The latest writes are safe in the journal, but not yet in the notebook file. %s", cause)
            self._failing.add(notebook)
            self.schedule(notebook)
