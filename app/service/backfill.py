"""Making the vectors that notes lack: after an import, an edit by hand, or a change or outage of the model."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..domain.errors import EbbnoteError
from ..embedding.model import Model
from ..store import Store

if TYPE_CHECKING:
    from ..embedding.embedder import Embedder

log = logging.getLogger(__name__)

_BATCH = 64
_BATCH_SECONDS = 1.0  # long notes make a batch smaller, so that little is lost when the machine is stopped
_PAUSE = 1.0  # between looks at a model that is down; the model spaces its own tries
_RECHECK = 2.0  # between looks at a notebook that is in use
_MOST_WAITING = 10_000


def fill(store: Store, name: str, embedder: Embedder) -> Iterator[int]:
    """Embed and keep a batch at a time, and yield how many notes are done."""
    done = 0
    while pending := store.notebook(name).pending(_BATCH):
        embedded, deadline = [], time.monotonic() + _BATCH_SECONDS
        for note in pending:
            embedded.append((note, embedder.passages(note)))
            if time.monotonic() > deadline:
                break
        store.notebook(name).put_passages(embedded)
        done += len(embedded)
        yield done


class Backfill:
    """It looks at a notebook only when asked to, so an idle server sends its database nothing."""

    def __init__(self, store: Store, model: Model) -> None:
        self._store, self._model = store, model
        self._waiting: dict[str, None] = {}
        self._next_look: dict[str, float] = {}
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        self._thread = threading.Thread(target=self._run, name="fill", daemon=True)
        self._thread.start()

    def request(self, name: str) -> None:
        with self._changed:
            if self._model.name and len(self._waiting) < _MOST_WAITING:
                self._waiting[name] = None
                self._changed.notify()

    def request_if_due(self, name: str) -> None:
        """Once in a while, as a notebook is used: another process or an edit by hand may have left work undone."""
        now = time.monotonic()
        if now >= self._next_look.get(name, now):
            if len(self._next_look) >= _MOST_WAITING:
                self._next_look.clear()
            self._next_look[name] = now + _RECHECK
            self.request(name)

    def close(self) -> None:
        self._closed.set()
        with self._changed:
            self._changed.notify()
        if self._thread:
            self._thread.join(timeout=5)

    def _run(self) -> None:
        while self._wait_for_work():
            embedder = self._model.get() if self._model.is_ready else None
            if embedder is None:
                self._model.start()
                self._closed.wait(_PAUSE)
                continue
            with self._changed:
                name = next(iter(self._waiting))
                del self._waiting[name]
            try:
                # A batch a turn, so that one notebook's import does not hold up the others.
                if next(fill(self._store, name, embedder), 0):
                    self.request(name)
            except Exception as error:  # the thread must outlive any one notebook's trouble
                cause = error if isinstance(error, EbbnoteError) else type(error).__name__
                log.warning("Vectors will be made when the notebook is next used. %s", cause)
                self._closed.wait(_PAUSE)

    def _wait_for_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed.is_set())
        return not self._closed.is_set()
