"""When pending notes and exchanges are finished: in the background, before a read that needs them, or by a command.

Each open agent has a process on the notebook. They take turns at a batch, or all of them would embed the same texts.
"""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from ..domain.curve import AsOf
from ..domain.errors import EbbnoteError
from ..domain.filters import UNCLASSIFIED
from ..domain.times import Clock
from ..embedding.model import Model
from ..store import Store

log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]  # takes how many are done, and of how many
Tell = Callable[[int], None]  # takes how many of a batch are done

# In seconds.
_PAUSE = 1.0  # between looks at a model that is down; the model spaces its own tries
_RECHECK = {"file": 2.0, "postgres": 60.0}  # between looks at a notebook that is in use
_TURN_PATIENCE = 2.0  # twice what a batch takes
_REST = 0.03  # after a batch in the background, so that a process that waits for its turn gets it
_CATCH_UP_PATIENCE = 4.0

_MOST_NOTEBOOKS = 10_000
_FEW_NOTES = 300


class Backfill:
    """Its thread looks at a notebook only when asked to, so an idle server sends its database nothing."""

    def __init__(self, store: Store, model: Model, clock: Clock) -> None:
        self._store, self._model, self._clock = store, model, clock
        self._requests: SimpleQueue[str | None] = SimpleQueue()
        self._waiting: set[str] = set()  # the names that are in that queue
        self._next_look: dict[str, float] = {}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="backfill", daemon=True)
        # The thread that classifies a notebook's notes for its reads, and the time until which they wait for it.
        self._for_reads: dict[str, tuple[threading.Thread, float]] = {}
        self._starting = threading.Lock()

    def count(self, name: str) -> int:
        without_vectors = self._store.notebook(name).count_pending() if self._model.name else 0
        return max(without_vectors, self.unclassified(name))

    def unclassified(self, name: str) -> int:
        return self._store.notebook(name).page(UNCLASSIFIED, "newest", AsOf(self._clock()), 0).total

    def pending_exchanges(self, name: str) -> int:
        with self._store.conversations(name).reading() as reader:
            return reader.count_pending() if self._model.name else 0

    def finish(self, name: str, progress: Progress = lambda done, total: None) -> list[str]:
        """Do all of the notes now. Return warnings."""
        total = self.count(name)
        if total and self._model.name and not self._model.get(however_long=True):
            return [self._model.problem or ""]
        self._work_through(lambda tell: self._notes_batch(name, tell), total, progress, math.inf)
        return []

    def finish_exchanges(self, name: str, progress: Progress, seconds: float = math.inf) -> None:
        """Make exchanges' vectors, the latest first, for about this long."""
        self._work_through(lambda tell: self._exchanges_batch(name), self.pending_exchanges(name), progress, seconds)

    def catch_up(self, name: str) -> int:
        """Wait a moment for a few notes to be classified, leave more to the background, and return how many wait."""
        waiting = self.unclassified(name)
        if waiting > _FEW_NOTES:
            self.request(name)
        elif waiting:
            with self._starting:
                self._for_reads = {other: run for other, run in self._for_reads.items() if run[0].is_alive()}
                if name not in self._for_reads:
                    thread = threading.Thread(target=self._classify_few, args=[name, waiting], daemon=True)
                    thread.start()
                    self._for_reads[name] = thread, time.monotonic() + _CATCH_UP_PATIENCE
                thread, deadline = self._for_reads[name]
            thread.join(deadline - time.monotonic())
            return self.unclassified(name)
        return waiting

    def start(self) -> None:
        self._thread.start()

    def request(self, name: str) -> None:
        if name not in self._waiting and len(self._waiting) < _MOST_NOTEBOOKS:
            self._waiting.add(name)
            self._requests.put(name)

    def request_if_due(self, name: str) -> None:
        """Once in a while, as a notebook is used: another process or an edit by hand may have left work undone."""
        now = time.monotonic()
        if now >= self._next_look.get(name, now):
            if len(self._next_look) >= _MOST_NOTEBOOKS:
                self._next_look.clear()
            self._next_look[name] = now + _RECHECK[self._store.kind]
            self.request(name)

    def close(self) -> None:
        self._closed.set()
        self._requests.put(None)
        # The interpreter aborts if it ends while a thread is inside the model.
        with self._starting:
            threads = [self._thread, *(thread for thread, _ in self._for_reads.values())]
        for thread in threads:
            if thread.is_alive():
                thread.join(timeout=20)

    def _work_through(self, batch: Callable[[Tell], int], total: int, progress: Progress, seconds: float) -> None:
        """Someone waits for this, so it goes on without its turn if that does not come."""
        done, deadline = 0, time.monotonic() + seconds

        def tell(in_batch: int) -> None:
            progress(min(done + in_batch, total), total)

        while total and time.monotonic() < deadline:
            with self._store.indexing_turn(_TURN_PATIENCE):
                more = batch(tell)
            if not more:
                return
            tell(more)
            done += more

    def _classify_few(self, name: str, waiting: int) -> None:
        with suppress(EbbnoteError):  # a read works on a disk that is full or read-only
            if self._closed.is_set() or (self._model.name and not self._model.get()):
                return
            while waiting > 0 and not self._closed.is_set() and (done := self._notes_batch(name)):
                waiting -= done

    def _notes_batch(self, name: str, tell: Tell = lambda done: None) -> int:
        from .pending import finish_notes  # loads numpy

        return finish_notes(self._store.notebook(name), self._model, self._clock(), self._closed, tell)

    def _exchanges_batch(self, name: str) -> int:
        from .pending import embed_exchanges

        return embed_exchanges(self._store.conversations(name), self._model)

    def _run(self) -> None:
        for name in iter(self._requests.get, None):
            while self._model.name and not self._model.is_ready and not self._closed.is_set():
                self._model.start()
                self._closed.wait(_PAUSE)
            if self._closed.is_set():
                return
            self._waiting.discard(name)
            try:
                # A batch a turn, so that one notebook's import does not hold up the others.
                with self._store.indexing_turn(_TURN_PATIENCE) as is_ours:
                    may_have_more = not is_ours or self._notes_batch(name) or self._exchanges_batch(name)
                if may_have_more:
                    self.request(name)
                    self._closed.wait(_REST)
            except Exception as error:  # the thread must outlive any one notebook's trouble
                cause = error if isinstance(error, EbbnoteError) else type(error).__name__
                log.warning("Vectors will be made when the notebook is next used. %s", cause)
                self._closed.wait(_PAUSE)
