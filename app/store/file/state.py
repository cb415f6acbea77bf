"""What this process holds of one notebook: its notes, and the table, index and vectors that stay in step with them."""

from __future__ import annotations

import logging
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from . import disk
from .contents import Contents, unpack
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
        self.lock = threading.RLock()  # keeps readers out while the state changes
        self._readers = threading.Lock()
        self.table: Table | None = None  # built by the first search, or the first filter of a large notebook
        self.index: Index | None = None  # built by the first search
        self.cache_path = disk.beside(path, "words")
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
            index.index_words(index.lacking_words(rows), self.lock)

    def update_to(self, contents: Contents) -> None:
        """Take on these contents, and keep the table and the index if little has changed."""
        if self.table and (changes := self.contents.changes_to(contents)):
            self.apply(*changes)
            self.contents.settings = contents.settings
            self.contents.unwritten = contents.unwritten
        else:
            self.reset(contents)

    def reset(self, contents: Contents) -> None:
        """Take on these contents, and drop the table and the index."""
        with self.lock:
            self.contents = contents
            self.table = self.index = None
            self.vectors.rewind()

    def build_table(self) -> Table:
        from . import index_cache
        from .table import Table

        if self.table is None:
            self.table = Table(self.contents, index_cache.load(self.cache_path, self.contents, "table"))
        return self.table

    def build_index(self) -> None:
        """This can take seconds. Meanwhile other processes may write, and reads that do not search go on."""
        from ... import heap
        from . import index_cache
        from .index import Index

        if self.index is None:
            words = index_cache.load(self.cache_path, self.contents, "words")
            meanings = index_cache.load(self.cache_path, self.contents, self.vectors.model_key)
            index = Index(self.contents, self.build_table(), self.vectors, words, meanings)
            index.index_words(index.lacking_words(self.contents.rows.values()), self.lock)
            with suppress(OSError):
                index.read_vectors()
            self.index = index
            heap.release()

    @property
    def is_worth_caching(self) -> bool:
        return self.index is not None and self.index.uncached >= _WORTH_CACHING

    def save_cache(self) -> None:
        from . import index_cache

        if (index := self.index) and self.is_worth_caching:
            with self.lock:
                index_cache.save(self.cache_path, index, like=self._path)
            index.uncached = 0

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
            if forgotten:
                return True  # forgetting holds up other writers, so it leaves other notes' old wordings for later
            return wording_key(self.contents.at(self.contents.rows[record.id])) == record.key

        try:
            if not (forgotten and self.vectors.erase_quickly(forgotten)):
                self.vectors.sweep(is_current)
        except OSError as error:
            log.warning("Cannot clean %s (%s), so it will be made again.", self.vectors.path, error.strerror)
            disk.remove(vector_files(self._path), self._path.parent)
