"""The store's interface over one notebook's files, and the locks by which its callers take turns."""

from __future__ import annotations

import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import TYPE_CHECKING

from ... import heap
from ...domain.curve import AsOf, NotebookSettings, Status
from ...domain.errors import EbbnoteError
from ...domain.filters import EVERY_NOTE, Filter
from ...domain.note import Note
from .. import Count, Order, Page, PageEnd, confirmed_repeats
from . import backups, disk, lock_file, markdown_archive
from .contents import Contents, pack, unpack
from .files import Changes, NotebookFiles
from .listing import Listing
from .lock_file import tries
from .state import NotebookState

if TYPE_CHECKING:
    from ...embedding.vectors import Passage
    from ...search.candidates import Candidate, Probe, Statistics
    from .index import Index
    from .table import Table

READ_PATIENCE = 0.5  # seconds that a read waits for another process's lock, before it goes on without
# A notebook up to this size is filtered without a table, unless a search has built one.
SMALL_NOTES, _SMALL_BYTES = 1000, 2**20


class FileTransaction:
    def __init__(self, notebook: FileNotebook) -> None:
        self.changes, self._files = Changes(), notebook.files
        # Nothing changes before the commit, so its reads are the notebook's own.
        self.settings, self.get = notebook.settings, notebook.get
        self.scan, self.repeats = notebook.scan, notebook.repeats

    def put(self, note: Note, passages: Sequence[Passage] = ()) -> None:
        self.changes.puts[note.id] = pack(note)
        self.changes.deletes.discard(note.id)
        if passages:
            self.changes.passages[note.id] = note, passages

    def put_settings(self, settings: NotebookSettings) -> None:
        self.changes.settings = settings

    def delete(self, id: str) -> None:
        self.changes.puts.pop(id, None)
        self.changes.deletes.add(id)

    def record_archived(self, notes: Iterable[Note], now: datetime) -> list[str]:
        archive = self._files.archive
        try:
            with disk.explained(archive):
                markdown_archive.append(archive, self._files.path, notes, now)
        except EbbnoteError as error:
            return [f"Archived in the notebook, but not appended to {archive}. {error}"]
        return []


class FileNotebook:
    """Three locks, taken in this order. `_turn` admits one thread of this process to the files and to changing the
    state. The lock file admits one process. The state's own lock keeps readers out while the state changes. It is
    never held while the disk syncs, so reads do not wait for writes.
    """

    def __init__(self, files: NotebookFiles) -> None:
        self.files = files
        self._turn = threading.RLock()
        self._writing_thread: int | None = None

    @contextmanager
    def transaction(self, ids: Collection[str] = (), keys: Collection[str] = ()) -> Iterator[FileTransaction]:
        with self.writing() as files:
            transaction = FileTransaction(self)
            yield transaction
            files.commit(transaction.changes)
        if transaction.changes.is_large:
            heap.release()  # the index's long arrays cannot use the small blocks that the notes have left
            # Other writers need not wait for this, and then the next search need not. If it fails, the commit stands.
            with suppress(EbbnoteError):
                with self._searching() as index:
                    rows = index.lacking_words(index.contents.rows.values())
                index.index_words(rows, files.state.lock)

    def settings(self) -> NotebookSettings | None:
        with self._reading() as state:
            return state.contents.settings

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        with self._reading() as state:
            return {note.id: note for note in map(state.contents.note, ids) if note}

    def scan(self, where: Filter) -> Iterator[Note]:
        if where == EVERY_NOTE:  # an export need not wait for a table
            with self._reading() as state:
                return map(unpack, list(filter(None, state.contents.packed)))
        with self._listing() as (contents, listing):
            return iter(contents.lazily(listing.rows(where)))

    def repeats(self, keys: Collection[str]) -> list[Note]:
        with self._listing() as (contents, listing):
            return confirmed_repeats(map(contents.at, listing.repeating(set(keys))), keys)

    def count(self) -> Count:
        with self._reading() as state:
            archived = len(state.contents.archived)
            return Count(len(state.contents.rows) - archived, archived)

    def projects(self) -> set[str]:
        with self._listing() as (_, listing):
            return listing.projects()

    def page(self, where: Filter, order: Order, as_of: AsOf, limit: int, after: PageEnd | None = None) -> Page:
        with self._listing() as (contents, listing):
            # Each process numbers its own rows, so the id is the surer guide while that note exists.
            start = (after.value, contents.rows.get(after.id, after.position)) if after else None
            first, total = listing.page(where, order, as_of, limit + 1 if limit else 0, start)
            notes = contents.lazily(row for _, row in first[:limit])
        if len(first) <= limit:
            return Page(notes, total)
        return Page(notes, total, PageEnd(*first[limit - 1], notes[-1].id))

    def bands(self, where: Filter, as_of: AsOf, limit: int) -> dict[Status, Page]:
        with self._listing() as (contents, listing):
            bands = listing.bands(where, as_of, limit).items()
            return {band: Page(contents.lazily(rows), total) for band, (rows, total) in bands}

    def statistics(self, terms: Sequence[int]) -> Statistics:
        from .candidates import statistics

        with self._searching() as index:
            has_conversations = disk.beside(self.files.path, "conversations").exists()
            return statistics(index, terms, has_conversations=has_conversations)

    def candidates(self, probe: Probe) -> list[Candidate]:
        from .candidates import IndexSearch

        with self._searching() as index:
            return IndexSearch(index, probe).candidates()

    def count_pending(self) -> int:
        with self._searching() as index:
            return len(index.pending())

    def pending(self, limit: int) -> list[Note]:
        with self._searching() as index:
            return [index.contents.at(row) for row in index.pending()[:limit].tolist()]

    def put_passages(self, embedded: Sequence[tuple[Note, Sequence[Passage]]]) -> None:
        with self.writing() as files:
            files.save_passages(embedded)

    def leftovers(self, notes: Sequence[Note]) -> list[str]:
        return backups.leftovers(self.files.path, self.files.archive, notes)

    def warnings(self) -> list[str]:
        with disk.explained(self.files.path):
            # The disk may be well again. A write that is under way tries to save these notes itself.
            if self.files.vanished.unsaved and self._writing_thread is None:
                with self._turn:
                    self._catch_up_to_read()
            return self.files.vanished.warnings()

    def compact(self) -> None:
        with disk.explained(self.files.path):
            if disk.size(self.files.journal.path):
                with self.writing() as files:
                    files.compact()

    def close(self) -> None:
        """The last chance to save notes that vanished. The cache only speeds up the next start."""
        with suppress(EbbnoteError):
            if self.files.state.contents.rows and self.files.file.has_changed():
                self._refresh()
            if self.files.state.is_worth_caching or self.files.vanished.unsaved:
                with self.writing() as files:
                    files.state.save_cache()

    @contextmanager
    def writing(self) -> Iterator[NotebookFiles]:
        """Exclude every other writer, with the state up to date."""
        with disk.explained(self.files.path):
            if not any(map(self._try_locks, tries(lock_file.TIMEOUT))):
                raise lock_file.busy(self.files.path)
            try:
                self.files.catch_up(is_locked=True)
                self._writing_thread = threading.get_ident()
                yield self.files
            finally:
                self._writing_thread = None
                self.files.lock.release()
                self._turn.release()

    def _try_locks(self, seconds: float) -> bool:
        """Take both the turn and the lock file, or neither. Between tries, the turn is free for readers."""
        is_locked = False
        if self._turn.acquire(timeout=seconds):
            try:
                self.files.follow_link()
                is_locked = self.files.lock.acquire()
            finally:
                if not is_locked:
                    self._turn.release()
        return is_locked

    @contextmanager
    def _reading(self) -> Iterator[NotebookState]:
        # Nothing changes during this thread's own transaction, so it need not queue behind searches.
        if self._writing_thread == threading.get_ident():
            yield self.files.state
            return
        self._refresh()
        state = self.files.state
        with state.reading():
            yield state

    @contextmanager
    def _listing(self) -> Iterator[tuple[Contents, Listing | Table]]:
        while True:
            with self._reading() as state:
                contents = state.contents
                if state.table or (len(contents.rows) <= SMALL_NOTES and contents.size <= _SMALL_BYTES):
                    yield contents, state.table or Listing(contents)
                    return
            with self._turn:
                self.files.state.build_table()

    @contextmanager
    def _searching(self) -> Iterator[Index]:
        with disk.explained(self.files.path):
            while True:
                with self._reading() as state:
                    if state.index:
                        yield state.index
                        return
                with self._turn:
                    self.files.state.build_index()

    def _refresh(self) -> None:
        with disk.explained(self.files.path):
            # A writer of ours may catch up first, and then there is no need to wait for the turn.
            for _ in tries(lock_file.TIMEOUT):
                if self._is_current():
                    return
                if self._turn.acquire(timeout=0.005):
                    try:
                        self._catch_up_to_read()
                        return
                    finally:
                        self._turn.release()
        raise lock_file.busy(self.files.path)

    def _is_current(self) -> bool:
        if self._writing_thread is None:
            return self.files.is_current()
        return not self.files.file.was_edited()  # no other process can commit now, but an editor takes no lock

    def _catch_up_to_read(self) -> None:
        """A read makes no file for a missing notebook, and works on a read-only disk and past a lock that is held."""
        files, is_locked = self.files, False
        files.follow_link()
        if files.state.contents.rows or files.path.exists() or files.journal.path.exists():
            patience = 0 if files.was_read_unlocked else READ_PATIENCE
            with suppress(OSError):
                is_locked = any(files.lock.acquire() for _ in tries(patience))
        try:
            files.catch_up(is_locked=is_locked)
            while not is_locked and disk.signature(files.path) != files.file.signature:
                files.catch_up(is_locked=False)
        finally:
            files.lock.release()
