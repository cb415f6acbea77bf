"""Keeps this process's copy of a notebook up to date with its files, and hands out the locks."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.errors import EbbnoteError, Unavailable
from ...domain.lines import to_line
from ...domain.times import Clock
from . import disk, locks
from .contents import Contents
from .journal import Journal
from .json_file import JsonFile
from .state import State
from .writer import Writer

if TYPE_CHECKING:
    from .index import Index

# Fewer notes than this are indexed in a few hundredths of a second, so their index is not cached.
_INDEX_CACHE_NOTES = 1000


class Replica:
    """Three locks, taken in this order. `_writing` admits one thread of this process to the files, and only that
    thread changes the state. The file lock admits one process. `State.lock` keeps readers out while the state changes,
    and is never held while the disk syncs, so reads do not wait for writes.
    """

    def __init__(self, path: Path, model: str, clock: Clock, stability: float, compact_soon: Callable[[], None]):
        self.path, self._compact_soon = path, compact_soon
        self._file, self._journal, self._state = JsonFile(path, clock, stability), Journal(path), State(path, model)
        self._writer = Writer(self._file, self._journal, self._state, compact_soon)
        self._writing = threading.Lock()
        self._writing_thread: int | None = None  # set while it holds the file lock and has caught up

    @property
    def contents(self) -> Contents:
        return self._state.contents

    @contextmanager
    def reading(self) -> Iterator[Contents]:
        self._refresh()
        with self._state.lock:
            yield self.contents

    @contextmanager
    def searching(self) -> Iterator[Index]:
        self._refresh()
        while True:
            with self._state.lock, disk.explained(self.path):
                if self._state.index:
                    yield self._state.index
                    return
            self._build_index()

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """Exclude every other writer, and bring the state up to date."""
        with locks.thread(self._writing, self.path), disk.explained(self.path), locks.process(self.path):
            self._catch_up()
            self._writing_thread = threading.get_ident()
            try:
                yield self._writer
            finally:
                self._writing_thread = None

    def save_index_cache(self) -> None:
        """At a stop. It only speeds up the next start, so a failure is ignored."""
        state = self._state
        if state.index and not state.index.is_cached and len(state.contents.lines) >= _INDEX_CACHE_NOTES:
            from . import index_cache

            with suppress(EbbnoteError), self.writing():
                if state.index:
                    index_cache.save(state.index_cache, state.contents, state.index.arrays(), like=self.path)

    def _refresh(self) -> None:
        with disk.explained(self.path):
            if self._is_current():
                return
            # A writer of ours may catch up first. Then there is no need to queue behind the others.
            with locks.thread(self._writing, self.path, unless=self._is_current) as is_held:
                if is_held:
                    with locks.process_if_possible(self.path) as may_write:
                        self._catch_up(may_write)

    def _is_current(self) -> bool:
        if thread := self._writing_thread:
            # No other process can commit now, but an editor takes no lock.
            return thread == threading.get_ident() or not self._file.was_edited()
        # The journal first. A compaction replaces the file and then empties the journal, so in the other order one
        # that ran between the two checks would hide its commits from both.
        return (
            disk.size(self._journal.path) == self._journal.end
            and not self._file.has_changed()
            and not self._state.has_unread_vectors()
        )

    def _catch_up(self, may_write: bool = True) -> None:
        read_up_to = self._journal.end
        if self._file.has_changed() or disk.size(self._journal.path) < read_up_to:
            self._reload()
            read_up_to = 0
            # Its writer may have failed after the rename. A note that we report gone must not return in a power cut.
            with suppress(OSError):
                disk.sync_folder(self.path.parent)
        self._journal.replay(self.contents.note, lambda notes: self._state.apply(list(map(to_line, notes))))
        self._state.read_vectors()
        if may_write:
            # Reads go on when these fail. The next write tries again, and reports the failure.
            with suppress(OSError, Unavailable):
                self._journal.drop_torn_tail()
                # A file with no notes may be one that another program has only begun to write.
                if self._file.needs_rewrite and self.contents.rows:
                    self._writer.compact()
            # Whoever wrote those commits may die before it compacts them.
            if self._journal.end > read_up_to:
                self._compact_soon()

    def _reload(self) -> None:
        with self._file.loading(known=self.contents) as fresh:
            self._journal.end = 0
            self._journal.replay(fresh.note, lambda notes: [fresh.put(note) for note in notes])
            self._state.update_to(fresh)

    def _build_index(self) -> None:
        # These import ctypes and numpy, which commands that do not search can do without.
        from ... import heap
        from . import index_cache
        from .index import Index

        state = self._state
        with locks.thread(self._writing, self.path), disk.explained(self.path):
            if state.index is None:
                # Other processes may write meanwhile, and our own readers read: this can take seconds.
                index = Index(state.contents, state.vectors, index_cache.load(state.index_cache, state.contents))
                with locks.process_if_possible(self.path) as may_write:
                    with suppress(OSError):
                        index.read_vectors()
                    state.index = index
                    self._catch_up(may_write)
                heap.release()
