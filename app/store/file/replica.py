"""One notebook's files, and this process's copy of what they hold."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.errors import Damaged, EbbnoteError, Unavailable
from ...domain.lines import document, from_line, to_line
from ...domain.note import Note
from ...domain.times import Clock
from . import backups, disk, locks
from .contents import Contents
from .journal import Commit, Journal
from .loader import Loaded, read
from .vectors import Record, VectorFile, vector_files, wording_key

if TYPE_CHECKING:
    from ...embedding.vectors import Passage
    from .index import Index

log = logging.getLogger(__name__)

# A commit of more notes than this goes straight into the notebook file.
_JOURNAL_NOTES = 1000
# So does one of more bytes than this. The next search then makes the index anew, once the request's memory is free.
_LONG_COMMIT = 8 * 2**20
# Fewer notes than this are indexed in a few hundredths of a second, so their index is not kept at a stop.
_INDEX_CACHE_NOTES = 1000
# An editor may remove a file, or leave it half written, for a moment while it saves.
_SAVE_PAUSES = (0.02, 0.05, 0.1)
_UNREAD: disk.Signature = (0, 0, 0, 0)


class Replica:
    """Three locks, taken in this order. `_writing` admits one thread of this process to the files, and only that
    thread changes the copy. The file lock admits one process. `_memory` keeps readers out while the copy changes,
    and is never held while the disk syncs, so reads do not wait for writes.
    """

    def __init__(
        self, path: Path, model: str, clock: Clock, stability: float, compact_soon: Callable[[], None]
    ) -> None:
        self.path = path
        self.contents = Contents()
        self._clock, self._stability, self._compact_soon = clock, stability, compact_soon
        self._journal, self._vectors = Journal(path), VectorFile(path, model)
        self._index: Index | None = None
        self._index_cache = disk.beside(path, "words")
        self._writing, self._memory = threading.Lock(), threading.Lock()
        self._signature: disk.Signature | None = None
        self._damage: tuple[disk.Signature | None, str] | None = None
        self._needs_rewrite = self._needs_copy = False
        self._is_sole_writer = False

    @contextmanager
    def reading(self) -> Iterator[Contents]:
        self._refresh()
        with self._memory:
            yield self.contents

    @contextmanager
    def searching(self) -> Iterator[Index]:
        self._refresh()
        while True:
            with self._memory, disk.explained(self.path):
                if self._index:
                    yield self._index
                    return
            self._build_index()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Exclude every other writer, and bring the copy up to date."""
        with locks.thread(self._writing, self.path), disk.explained(self.path), locks.process(self.path):
            self._catch_up()
            self._is_sole_writer = True
            try:
                yield
            finally:
                self._is_sole_writer = False

    def commit(self, puts: Mapping[str, bytes], deletes: Collection[str]) -> None:
        """Inside `writing`: make the change durable, and only then visible. `puts` holds lines, by id."""
        is_long = sum(map(len, puts.values())) > _LONG_COMMIT
        if not (deletes or is_long or len(puts) > _JOURNAL_NOTES or self._needs_rewrite or self._signature is None):
            end = self._journal.append(Commit.of(map(from_line, puts.values()), self.contents.note))
            self._compact_soon()
            self._apply(puts.values(), ())
            self._journal.end = end
            return
        # With the journal empty first, no crash can replay it over the new file and bring a forgotten note back.
        if self._journal.end:
            self.compact()
        elif self._journal.path.exists():
            self._journal.clear()  # it looks empty, but the sync that made it so may have failed
        old = self.contents
        kept = (puts.get(id) or old.lines[row] for id, row in old.rows.items() if id not in deletes)
        signature = self._rewrite(chain(kept, (line for id, line in puts.items() if id not in old.rows)), deletes)
        if is_long:
            self._replace(self.contents)
        self._apply(puts.values(), deletes)
        self._signature = signature
        if deletes:
            self._vectors.accept_sweep()
            self._read_vectors()

    def compact(self) -> None:
        """Inside `writing`: bring the journal's writes into the notebook file."""
        if self._journal.end or self._needs_rewrite:
            self._signature = self._rewrite(self.contents.lines)
        if self._index and self._index.is_wasteful:
            self._replace(self.contents)
            self._sweep_vectors()

    def save_passages(self, embedded: Sequence[tuple[Note, Sequence[Passage]]]) -> None:
        """Inside `writing`."""
        self._vectors.append(embedded)
        self._read_vectors()

    def save_index_cache(self) -> None:
        """At a stop. It only spares the next start some work, so a failure is no one's concern."""
        if self._index and not self._index.is_cached and len(self.contents.lines) >= _INDEX_CACHE_NOTES:
            from . import index_cache

            with suppress(EbbnoteError), self.writing():
                if self._index:
                    index_cache.save(self._index_cache, self.contents, self._index.arrays(), like=self.path)

    def erase(self, others: Iterable[Path]) -> None:
        """Inside `writing`: remove the notebook's files. Its own goes last, so a crash leaves all notes or none."""
        self.compact()
        beside = [
            *others,
            *vector_files(self.path),
            self._index_cache,
            disk.beside(self.path, "tmp"),
            self._journal.path,
        ]
        disk.remove(beside, self.path.parent)
        disk.remove([self.path], self.path.parent)
        self._replace(Contents())
        self._signature = None

    def _refresh(self) -> None:
        with disk.explained(self.path):
            if self._is_current():
                return
            # A writer of ours may bring the copy up to date first. Then there is no need to queue behind the others.
            with locks.thread(self._writing, self.path, unless=self._is_current) as is_held:
                if is_held:
                    with self._reader_lock() as may_write:
                        self._catch_up(may_write)

    def _is_current(self) -> bool:
        return self._is_sole_writer or (
            disk.signature(self.path) == self._signature
            and disk.size(self._journal.path) == self._journal.end
            and not (self._index and self._vectors.has_changed())
        )

    @contextmanager
    def _reader_lock(self) -> Iterator[bool]:
        """Whether we got the file lock. A read makes no file for a missing notebook, and works on a read-only disk."""
        with ExitStack() as stack:
            locked = False
            if self.path.exists() or self._journal.path.exists():
                with suppress(OSError):
                    stack.enter_context(locks.process(self.path))
                    locked = True
            yield locked

    def _catch_up(self, may_write: bool = True) -> None:
        read_up_to = self._journal.end
        if disk.signature(self.path) != self._signature or disk.size(self._journal.path) < read_up_to:
            self._reload()
            read_up_to = 0
            # Its writer may have failed after the rename. A note that we report gone must not return in a power cut.
            with suppress(OSError):
                disk.sync_folder(self.path.parent)
        for notes in self._journal.unread(self.contents.note):
            self._apply(list(map(to_line, notes)), ())
        self._read_vectors()
        if may_write:
            # Reads go on when these fail. The next write tries again, and reports the failure.
            with suppress(OSError, Unavailable):
                self._journal.drop_torn_tail()
                # A file with no notes may be one that another program has only begun to write.
                if self._needs_rewrite and self.contents.rows:
                    self.compact()
            # Whoever wrote those commits may die before it compacts them.
            if self._journal.end > read_up_to:
                self._compact_soon()

    def _reload(self) -> None:
        self._signature = _UNREAD
        signature, (fresh, needs_rewrite, needs_copy) = self._read_with_retries()
        self._journal.end = 0
        for notes in self._journal.unread(fresh.note):
            for note in notes:
                fresh.put(note)
        if self._index and (changes := self.contents.changes_to(fresh)):
            self._apply(*changes)
        else:
            self._replace(fresh)
        self._signature, self._needs_rewrite, self._needs_copy = signature, needs_rewrite, needs_copy

    def _read_with_retries(self) -> tuple[disk.Signature | None, Loaded]:
        pauses = list(_SAVE_PAUSES if self.contents.rows else ())
        while True:
            signature = disk.signature(self.path)
            if self._damage and self._damage[0] == signature:
                raise Damaged(self._damage[1])
            try:
                return signature, read(self.path, self.contents, self._clock, self._stability)
            except FileNotFoundError:
                if not pauses:
                    return None, Loaded(Contents())
            except Damaged as error:
                if not pauses:
                    self._damage = signature, str(error)
                    raise
            time.sleep(pauses.pop(0))

    def _rewrite(self, lines: Iterable[bytes | None], forgotten: Collection[str] = ()) -> disk.Signature | None:
        if self._needs_copy:
            backups.back_up_original(self.path)
        with disk.replacing(self.path, document(filter(None, lines)), like=self.path) as written:
            # Before the notes go: after a crash a vector can be made again, but a second forget would find no note.
            if forgotten:
                disk.remove({self._index_cache, *vector_files(self.path)} - {self._vectors.path}, self.path.parent)
                self._sweep_vectors(forgotten)
            if disk.signature(self.path) != self._signature:
                raise Unavailable(f"{self.path} was edited during a write, and the edit was kept. Try again.")
        found = disk.signature(self.path)
        self._journal.clear()
        self._needs_rewrite = self._needs_copy = False
        # Renaming moves the last of the four. If any other moved, someone has edited the new file already.
        return found if found and written and found[:3] == written[:3] else _UNREAD

    def _apply(self, lines: Collection[bytes], deletes: Collection[str]) -> None:
        index = self._index
        entries = [index.entry(from_line(line)) for line in lines] if index else []
        with self._memory:
            put = [self.contents.put(from_line(line), line) for line in lines]
            deleted = [self.contents.delete(id) for id in deletes]
            if index and put:
                index.put(put, entries)
            if index and deleted:
                index.delete(deleted)

    def _replace(self, contents: Contents) -> None:
        with self._memory:
            self.contents, self._index = contents, None
            self._vectors.rewind()

    def _build_index(self) -> None:
        # These import ctypes and numpy, which commands that do not search can do without.
        from ... import heap
        from . import index_cache
        from .index import Index

        with locks.thread(self._writing, self.path), disk.explained(self.path):
            if self._index is None:
                # Other processes may write meanwhile, and our own readers read: this can take seconds.
                index = Index(self.contents, self._vectors, index_cache.load(self._index_cache, self.contents))
                with self._reader_lock() as may_write:
                    with suppress(OSError):
                        index.read_vectors()
                    self._index = index
                    self._catch_up(may_write)
                heap.release()

    def _read_vectors(self) -> None:
        if self._index and self._vectors.has_changed():
            with self._memory, suppress(OSError):
                self._index.read_vectors()

    def _sweep_vectors(self, forgotten: Collection[str] = ()) -> None:
        def is_current(record: Record) -> bool:
            if record.id in forgotten or record.id not in self.contents.rows:
                return False
            # Forgetting holds up other writers, so it leaves the old wordings of other notes to a later sweep.
            return bool(forgotten) or wording_key(self.contents.at(self.contents.rows[record.id])) == record.key

        try:
            self._vectors.sweep(is_current)
        except OSError as error:
            log.warning("Cannot clean %s (%s), so it will be made again.", self._vectors.path, error.strerror)
            disk.remove(vector_files(self.path), self.path.parent)
