"""Keeps this process's copy of a notebook up to date with its files, and hands out the locks."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.errors import EbbnoteError, Unavailable
from ...domain.note import Note
from ...domain.times import Clock
from . import disk, locks
from .contents import Contents, pack
from .group import Group
from .json_file import JsonFile
from .listing import Listing
from .state import State
from .writer import Writer

if TYPE_CHECKING:
    from .index import Index
    from .table import Table

_SMALL, _SMALL_BYTES = 1000, 2**20  # such a notebook is filtered without a table, unless a search has built one
_READ_PATIENCE = 0.5  # seconds that a read waits for another process's lock, before it goes on without


class Replica:
    """Three locks, taken in this order. `_turn` admits one thread of this process to the files and to changing the
    state. The file lock admits one process, and is held for as long as a group is open. The state's keeps readers out
    while the state changes, and is never held while the disk syncs, so reads do not wait for writes.
    """

    def __init__(self, link: Path, model: str, clock: Clock, stability: float, compact_soon: Callable[[], None]):
        """`link` is the notebook's file, or leads to it."""

        def files(known: Contents) -> Writer:
            file = JsonFile(link, clock, stability)
            return Writer(file, State(file.path, model, known), compact_soon)

        self._new_files, self._files, self._compact_soon = files, files(Contents()), compact_soon
        self._turn = threading.Lock()
        self._turn_of: int | None = None
        self._queued: set[int] = set()  # the threads that wait for a turn to write
        self._group: Group | None = None
        self._read_unlocked = False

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
                if group := self._group or self._open_group():
                    return group
            except BaseException:
                self._end_turn(commits=True)
                raise
            self._end_turn(commits=False)
        raise locks.busy(self.path)

    def _open_group(self) -> Group | None:
        self._follow_link()
        if self._files.lock.acquire():
            try:
                self._catch_up(is_locked=True)
            except BaseException:
                self._files.lock.release()
                raise
            self._group = Group()
        return self._group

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
        files = self._files
        if self._group:
            # No other process can commit now, but an editor takes no lock.
            return self._turn_of == threading.get_ident() or not files.file.was_edited()
        # The journal first. A compaction replaces the file and then empties the journal, so in the other order one
        # that ran between the two checks would hide its commits from both.
        return (
            disk.size(files.journal.path) == files.journal.end
            and not files.file.has_changed()
            and not files.state.has_unread_vectors()
        )

    def _follow_link(self) -> None:
        """Through a link, every process must reach the same lock, and a rewrite must not replace the link itself."""
        old = self._files
        if old.file.has_moved():
            files = self._new_files(old.state.contents)
            files.vanished.unsaved, files.lock.earlier_marks = old.vanished.unsaved, old.lock.unread_marks()
            files.file.forget_version()
            self._files = files

    def _catch_up_to_read(self) -> None:
        """A read makes no file for a missing notebook, and works on a read-only disk and past a lock that is held."""
        self._commit_group()
        self._follow_link()
        files, is_locked = self._files, False
        if self.contents.rows or self.path.exists() or files.journal.path.exists():
            with suppress(OSError):
                is_locked = any(files.lock.acquire() for _ in locks.tries(0 if self._read_unlocked else _READ_PATIENCE))
        try:
            self._catch_up(is_locked)
            while not is_locked and disk.signature(self.path) != files.file.signature:
                self._catch_up(is_locked)
        finally:
            files.lock.release()

    def _catch_up(self, is_locked: bool) -> None:
        files = self._files
        file, journal, state = files.file, files.journal, files.state
        read_up_to = journal.end
        # A line that was read without the lock may have been taken back by a writer whose sync failed.
        is_unsure = is_locked and self._read_unlocked
        if is_reloaded := file.has_changed() or disk.size(journal.path) < read_up_to or (is_unsure and read_up_to > 0):
            self._reload()
            read_up_to = 0
            # Its writer may have failed after the rename. A note that we report gone must not return in a power cut.
            with suppress(OSError):
                disk.sync(self.path.parent)
        self._read_unlocked = not is_locked
        journal.replay(state.contents.note, lambda notes: state.apply({note.id: pack(note) for note in notes}))
        state.read_vectors()
        if is_locked:
            if is_reloaded or is_unsure:
                files.lock.skip_forgets()
            if is_reloaded or files.vanished.unsaved:
                files.update_vanished(state.contents.rows)
            # Reads go on when these fail. The next write tries again, and reports the failure.
            with suppress(OSError, Unavailable):
                journal.drop_torn_tail()
                # A file with no notes may be one that another program has only begun to write.
                if file.needs_rewrite and state.contents.rows:
                    files.compact()
            # Whoever wrote those commits may die before it compacts them.
            if journal.end > read_up_to:
                self._compact_soon()

    def _reload(self) -> None:
        files, known = self._files, self.contents
        with files.file.loading(known) as fresh:

            def put(notes: list[Note]) -> None:
                for note in notes:
                    fresh.put(note, pack(note))
                    fresh.unwritten.add(note.id)

            files.journal.end = 0
            files.journal.replay(fresh.note, put)
            # An earlier release leaves no mark of its forgets.
            files.vanished.notice(Contents() if files.file.awaits_upgrade else known, fresh, files.lock.not_forgotten)
            files.state.update_to(fresh)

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
