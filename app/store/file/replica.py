"""This process's copy of a notebook, handed out under the locks that each kind of use needs."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.errors import EbbnoteError
from . import disk, locks
from .contents import Contents
from .follower import Follower
from .group import Group
from .listing import Listing
from .writer import Writer

if TYPE_CHECKING:
    from .index import Index
    from .table import Table

_SMALL, _SMALL_BYTES = 1000, 2**20  # such a notebook is filtered without a table, unless a search has built one


class Replica:
    """Three locks, taken in this order. `_turn` admits one thread of this process to the files and to changing the
    state. The file lock admits one process, and is held for as long as a group is open. The state's keeps readers out
    while the state changes, and is never held while the disk syncs, so reads do not wait for writes.
    """

    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._turn = threading.Lock()
        self._turn_of: int | None = None
        self._queued: set[int] = set()  # the threads that wait for a turn to write
        self._group: Group | None = None

    @property
    def _files(self) -> Writer:
        return self._follower.files

    @property
    def path(self) -> Path:
        return self._files.file.path

    @property
    def contents(self) -> Contents:
        return self._files.state.contents

    def warnings(self) -> list[str]:
        self.refresh()
        with disk.explained(self.path):
            if self._files.vanished.unsaved:  # another thread may be saving them just now, or the disk be well again
                with self._in_turn(unless=lambda: not self._files.vanished.unsaved) as is_held:
                    if is_held and not self._group:
                        self._catch_up_to_read()
            return self._files.vanished.warnings()

    @contextmanager
    def reading(self) -> Iterator[Contents]:
        self.refresh()
        with (state := self._files.state).reading():
            yield state.contents

    @contextmanager
    def listing(self) -> Iterator[tuple[Contents, Listing | Table]]:
        self.refresh()
        while True:
            state = self._files.state
            # Nothing changes during this thread's turn, so a transaction need not queue behind searches.
            with nullcontext() if self._turn_of == threading.get_ident() else state.reading():
                if state.table or (len(state.contents.rows) <= _SMALL and state.contents.size <= _SMALL_BYTES):
                    yield state.contents, state.table or Listing(state.contents)
                    return
            with self._in_turn(unless=lambda: self._files.state.table is not None) as is_held:
                if is_held:
                    self._files.state.build_table()

    @contextmanager
    def searching(self) -> Iterator[Index]:
        self.refresh()
        while True:
            with (state := self._files.state).reading(), disk.explained(self.path):
                if state.index:
                    yield state.index
                    return
            self._build_index()

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """Exclude every other writer, with the state up to date and no change under way."""
        with self.grouping(joins=False):
            yield self._files

    @contextmanager
    def grouping(self, *, joins: bool = True) -> Iterator[Group]:
        """Exclude every other writer, and yield the group to add changes to. It is committed before this returns."""
        with disk.explained(self.path):
            group = self._join(joins)
            try:
                yield group
            finally:
                # Whoever is last in the queue commits for all. A thread joins a group once, so that comes soon.
                self._end_turn(commits=not (joins and self._queued) or group.is_large)
                while not group.ended.wait(0.05):  # the thread that was to come next may have given up
                    if self._take_turn(0):
                        self._end_turn(commits=self._group is group)
                if group.error:
                    raise group.error

    def index_words(self) -> None:
        """After a large commit, so that the next search need not wait. Other requests go on meanwhile."""
        with self.searching() as index:
            rows = sorted(index.behind)
        self._files.state.index_words(index, rows)

    def close(self) -> None:
        """The last chance to save notes that vanished. The cache only speeds up the next start."""
        with suppress(EbbnoteError):
            if self.contents.rows and (self._files.file.has_changed() or self._files.vanished.unsaved):
                self.refresh()
            if self._files.state.is_worth_caching or self._files.vanished.unsaved:
                with self.writing() as writer:
                    writer.state.save_cache()

    def refresh(self) -> None:
        with disk.explained(self.path):
            if not self._is_current():
                # A writer of ours may catch up first. Then there is no need to queue behind the others.
                with self._in_turn(self._is_current, locks.TIMEOUT) as is_held:
                    if is_held:
                        self._catch_up_to_read()

    def _take_turn(self, seconds: float) -> bool:
        if is_taken := self._turn.acquire(timeout=seconds):
            self._turn_of = threading.get_ident()
        return is_taken

    def _end_turn(self, *, commits: bool) -> None:
        try:
            if commits:
                self._commit_group()
        finally:
            self._turn_of = None
            self._turn.release()

    @contextmanager
    def _in_turn(self, unless: Callable[[], bool], seconds: float = math.inf) -> Iterator[bool]:
        """Yield whether this thread has the turn, which it has not if `unless` came true during the wait.

        No turn waits for another process. But one may be building the very index that this thread needs.
        """
        if self._turn_of == threading.get_ident():
            yield True
            return
        for _ in locks.tries(seconds):
            if self._take_turn(0.005):
                try:
                    yield True
                finally:
                    self._end_turn(commits=False)
                return
            if unless():
                yield False
                return
        raise locks.busy(self.path)

    def _join(self, joins: bool) -> Group:
        """Return with the turn and the file lock. Between tries for the lock, the turn is free for readers."""
        for seconds in locks.tries(locks.TIMEOUT):
            self._queued.add(threading.get_ident())
            is_taken = self._take_turn(seconds)
            self._queued.remove(threading.get_ident())
            if not is_taken:
                break
            try:
                if self._group and (not joins or self._files.file.was_edited()):
                    self._commit_group()
                if not self._group and self._follower.lock_and_catch_up():
                    self._group = Group()
                if self._group:
                    return self._group
            except BaseException:
                self._end_turn(commits=True)
                raise
            self._end_turn(commits=False)
        raise locks.busy(self.path)

    def _commit_group(self) -> None:
        if group := self._group:
            try:
                self._files.commit(group)
            except BaseException as error:
                group.error = error
                if not isinstance(error, Exception):
                    raise
            finally:
                self._group = None
                group.ended.set()
                self._files.lock.release()

    def _is_current(self) -> bool:
        if self._group:
            # No other process can commit now, but an editor takes no lock.
            return self._turn_of == threading.get_ident() or not self._files.file.was_edited()
        return self._follower.is_current()

    def _catch_up_to_read(self) -> None:
        self._commit_group()
        self._follower.catch_up_to_read()

    def _build_index(self) -> None:
        from ... import heap  # it imports ctypes

        with self._in_turn(unless=lambda: self._files.state.index is not None) as is_held, disk.explained(self.path):
            if is_held and (state := self._files.state).index is None:
                # Other processes may write meanwhile, and our own readers read: this can take seconds.
                index = state.new_index()
                with suppress(OSError):
                    index.read_vectors()
                state.index = index
                heap.release()
