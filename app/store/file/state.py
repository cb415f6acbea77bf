"""What this process holds of one notebook: its notes, and the table, index and vectors that stay in step with them."""

from __future__ import annotations

import logging
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from . import disk
from .contents import Contents, batches, unpack
from .vectors import VectorFile, VectorRecord, vector_files, wording_key

if TYPE_CHECKING:  # these import numpy, which commands that do not search can do without
    from .index import Index
    from .table import Table

log = logging.getLogger(__name__)

# A start can index this many notes in a few hundredths of a second, so fewer are not worth caching.
_WORTH_CACHING = 200


class NotebookState:
    def __init__(self, path: Path, model: str, contents: Contents) -> None:
        self._path, self.contents = path, contents
        self.lock, self._readers = threading.RLock(), threading.Lock()
        self.table: Table | None = None  # built by the first search, or the first filter of a large notebook
        self.index: Index | None = None  # built by the first search
        self.index_cache = disk.beside(path, "words")
        self.vectors = VectorFile(path, model)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Readers queue apart, so that a commit, which all other writers wait for, waits for one of them at most."""
        with self._readers, self.lock:
            yield

    def apply(self, puts: Mapping[str, bytes], deletes: Collection[str] = (), *, with_words: bool = True) -> None:
        """Readers see all of it at once. Deletes come first."""
        contents, table, index = self.contents, self.table, self.index
        entries = list(table.entries(puts.values())) if table else []
        with self.lock:
            self.table = self.index = None  # so that they are built anew if this is interrupted
            contents.unwritten.update(puts)
            deleted = [contents.delete(id) for id in deletes]
            rows = [contents.put(unpack(packed), packed) for packed in puts.values()]
            if table:
                table.delete(deleted)
                table.put(rows, entries)
            if index:
                index.follow(rows, deleted)
            self.table, self.index = table, index
        if index and with_words:
            self.index_words(index, rows)

    def index_words(self, index: Index, rows: Iterable[int]) -> None:
        """Any thread may do this. Searches and commits go on between batches."""
        packed = index.contents.packed
        for batch in batches(((row, packed[row]) for row in rows), lambda pair: len(pair[1])):
            found = [(row, note, index.words_of(row, note)) for row, note in batch if note]
            with self.lock:
                index.put_words({row: words for row, note, words in found if packed[row] is note})

    def update_to(self, contents: Contents) -> None:
        """Take on these contents, and keep the table and the index if little has changed."""
        if self.table and (changes := self.contents.changes_to(contents)):
            self.apply(*changes)
            self.contents.settings, self.contents.unwritten = contents.settings, contents.unwritten
        else:
            self.reset(contents)

    def reset(self, contents: Contents) -> None:
        """Take on these contents, and drop the table and the index."""
        with self.lock:
            self.contents, self.table, self.index = contents, None, None
            self.vectors.rewind()

    def build_table(self) -> Table:
        from . import index_cache
        from .table import Table

        if self.table is None:
            (cached,), stale = index_cache.load(self.index_cache, self.contents, "table")
            self.table = Table(self.contents, cached, stale)
        return self.table

    def build_index(self) -> None:
        """This can take seconds. Meanwhile other processes may write, and reads that do not search go on."""
        from ... import heap
        from . import index_cache
        from .index import Index

        if self.index is None:
            table = self.build_table()
            cached, stale = index_cache.load(self.index_cache, self.contents, "index", "meanings")
            index = Index(self.contents, table, self.vectors, *cached)
            index.follow(stale, [])
            self.index_words(index, stale)
            with suppress(OSError):
                index.read_vectors()
            self.index = index
            heap.release()

    @property
    def is_worth_caching(self) -> bool:
        return self.index is not None and self.index.uncached >= _WORTH_CACHING and not self.index.behind

    def save_cache(self) -> None:
        from . import index_cache

        if self.table and self.index and self.is_worth_caching:
            parts = {"table": self.table.arrays(), **self.index.arrays()}
            index_cache.save(self.index_cache, self.contents, parts, like=self._path)
            self.index.uncached = 0

    def has_unread_vectors(self) -> bool:
        return self.index is not None and self.vectors.has_changed()

    def read_vectors(self) -> None:
        if self.index and self.vectors.has_changed():
            with self.lock, suppress(OSError):
                self.index.read_vectors()

    def sweep_vectors(self, forgotten: Collection[str] = ()) -> None:
        def is_current(record: VectorRecord) -> bool:
            if record.id in forgotten or record.id not in self.contents.rows:
                return False
            # Forgetting holds up other writers, so it leaves the old wordings of other notes to a later sweep.
            return bool(forgotten) or wording_key(self.contents.at(self.contents.rows[record.id])) == record.key

        try:
            self.vectors.sweep(is_current, forgotten)
        except OSError as error:
            log.warning("Cannot clean %s (%s), so it will be made again.", self.vectors.path, error.strerror)
            disk.remove(vector_files(self._path), self._path.parent)
