"""This process's copy of a notebook, which follows what other processes and editors do to its files."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

from ...domain.errors import EbbnoteError, Unavailable
from ...domain.note import Note
from . import disk
from .contents import Contents, pack
from .listing import Listing
from .lock_file import tries
from .state import NotebookState
from .writer import Writer

if TYPE_CHECKING:
    from .index import Index
    from .table import Table

TIMEOUT = 20.0  # seconds that a write waits for other writers
READ_PATIENCE = 0.5  # seconds that a read waits for another process's lock, before it goes on without
# A notebook up to this size is filtered without a table, unless a search has built one.
SMALL_NOTES, _SMALL_BYTES = 1000, 2**20


class Replica:
    """Three locks, taken in this order. `_turn` admits one thread of this process to the files and to changing the
    state. The lock file admits one process. The state's own lock keeps readers out while the state changes. It is
    never held while the disk syncs, so reads do not wait for writes.
    """

    def __init__(self, open_files: Callable[[Contents], Writer]) -> None:
        self._open_files, self.files = open_files, open_files(Contents())
        self._turn = threading.RLock()
        self._writing_thread: int | None = None
        self._read_unlocked = False

    def warnings(self) -> list[str]:
        with disk.explained(self.files.path):
            # The disk may be well again. A write that is under way tries to save these notes itself.
            if self.files.vanished.unsaved and self._writing_thread is None:
                with self._turn:
                    self._catch_up_to_read()
            return self.files.vanished.warnings()

    @contextmanager
    def reading(self) -> Iterator[NotebookState]:
        self._refresh()
        state = self.files.state
        # Nothing changes during this thread's own transaction, so it need not queue behind searches.
        with nullcontext() if self._writing_thread == threading.get_ident() else state.reading():
            yield state

    @contextmanager
    def listing(self) -> Iterator[tuple[Contents, Listing | Table]]:
        while True:
            with self.reading() as state:
                if state.table or (len(state.contents.rows) <= SMALL_NOTES and state.contents.size <= _SMALL_BYTES):
                    yield state.contents, state.table or Listing(state.contents)
                    return
            with self._turn:
                self.files.state.build_table()

    @contextmanager
    def searching(self) -> Iterator[Index]:
        with disk.explained(self.files.path):
            while True:
                with self.reading() as state:
                    if state.index:
                        yield state.index
                        return
                with self._turn:
                    self.files.state.build_index()

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """Exclude every other writer, with the state up to date."""
        with disk.explained(self.files.path):
            self._wait_for_locks()
            try:
                self._catch_up(is_locked=True)
                self._writing_thread = threading.get_ident()
                yield self.files
            finally:
                self._writing_thread = None
                self.files.lock.release()
                self._turn.release()

    def close(self) -> None:
        """The last chance to save notes that vanished. The cache only speeds up the next start."""
        with suppress(EbbnoteError):
            if self.files.state.contents.rows and self.files.file.has_changed():
                self._refresh()
            if self.files.state.is_worth_caching or self.files.vanished.unsaved:
                with self.writing() as writer:
                    writer.state.save_cache()

    def _wait_for_locks(self) -> None:
        """Between tries for the lock file, the turn is free for readers."""
        for seconds in tries(TIMEOUT):
            if self._turn.acquire(timeout=seconds):
                is_locked = False
                try:
                    self._follow_link()
                    if is_locked := self.files.lock.acquire():
                        return
                finally:
                    if not is_locked:
                        self._turn.release()
        raise self._busy()

    def _refresh(self) -> None:
        with disk.explained(self.files.path):
            # A writer of ours may catch up first, and then there is no need to wait for the turn.
            for _ in tries(TIMEOUT):
                if self._is_current():
                    return
                if self._turn.acquire(timeout=0.005):
                    try:
                        self._catch_up_to_read()
                        return
                    finally:
                        self._turn.release()
        raise self._busy()

    def _busy(self) -> Unavailable:
        advice = "Try again, or stop that writer."
        return Unavailable(f"Another writer has held {self.files.path} for {TIMEOUT:g} seconds. {advice}")

    def _is_current(self) -> bool:
        files = self.files
        if self._writing_thread is not None:
            # No other process can commit now, but an editor takes no lock.
            return self._writing_thread == threading.get_ident() or not files.file.was_edited()
        # The journal is checked first. A compaction replaces the file and then empties the journal, so in the other
        # order one that ran between the two checks would hide its commits from both.
        return (
            disk.size(files.journal.path) == files.journal.end
            and not files.file.has_changed()
            and not files.state.has_unread_vectors()
            and not files.file.backup  # its conversations are not in their store yet
        )

    def _follow_link(self) -> None:
        """Through a link, every process must reach the same lock, and a rewrite must not replace the link itself."""
        old = self.files
        if old.file.has_moved():
            files = self._open_files(old.state.contents)
            files.vanished.unsaved, files.lock.marks = old.vanished.unsaved, old.lock.read_marks()
            files.file.mark_unread()
            self.files = files

    def _catch_up_to_read(self) -> None:
        """A read makes no file for a missing notebook, and works on a read-only disk and past a lock that is held."""
        self._follow_link()
        files, is_locked = self.files, False
        if files.state.contents.rows or files.path.exists() or files.journal.path.exists():
            with suppress(OSError):
                is_locked = any(files.lock.acquire() for _ in tries(0 if self._read_unlocked else READ_PATIENCE))
        try:
            self._catch_up(is_locked)
            while not is_locked and disk.signature(files.path) != files.file.signature:
                self._catch_up(is_locked)
        finally:
            files.lock.release()

    def _catch_up(self, is_locked: bool) -> None:
        files = self.files
        file, journal, state = files.file, files.journal, files.state
        read_up_to = journal.end
        # A line that was read without the lock may have been taken back by a writer whose sync failed.
        is_unsure = is_locked and self._read_unlocked
        if is_reloaded := file.has_changed() or disk.size(journal.path) < read_up_to or (is_unsure and read_up_to > 0):
            self._reload()
            read_up_to = 0
        self._read_unlocked = not is_locked
        journal.replay(state.contents.note, lambda notes: state.apply({note.id: pack(note) for note in notes}))
        state.read_vectors()
        if not is_locked:
            return
        if is_reloaded or is_unsure:
            files.lock.pass_marks()
        if is_reloaded or files.vanished.unsaved:
            files.update_vanished(state.contents.rows)
        # Reads go on when these fail. The next write tries again, and reports the failure.
        with suppress(OSError, Unavailable):
            journal.drop_torn_tail()
            # A file with no notes may be one that another program has only begun to write.
            if file.needs_rewrite and (state.contents.rows or file.backup):
                files.compact()
        # Whoever wrote those commits may die before it compacts them.
        if journal.end > read_up_to:
            files.compact_soon()

    def _reload(self) -> None:
        files, known = self.files, self.files.state.contents
        with files.file.loading(known) as fresh:

            def put(notes: list[Note]) -> None:
                for note in notes:
                    fresh.put(note, pack(note))
                    fresh.unwritten.add(note.id)

            files.journal.end = 0
            files.journal.replay(fresh.note, put)
            files.vanished.notice(known, fresh, files.lock.not_forgotten)
            files.state.update_to(fresh)
        # The file's writer may have failed after the rename. A note that we report gone must not return in a power cut.
        with suppress(OSError):
            disk.sync(files.path.parent)
