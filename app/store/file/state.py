"""What this process holds of one notebook: its notes, and the index and vectors that must stay in step with them."""

from __future__ import annotations

import logging
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.lines import from_line
from . import disk
from .contents import Contents
from .vectors import Record, VectorFile, vector_files, wording_key

if TYPE_CHECKING:
    from .index import Index

log = logging.getLogger(__name__)


class State:
    def __init__(self, path: Path, model: str) -> None:
        self._path = path
        self.lock = threading.Lock()
        self.contents = Contents()
        self.index: Index | None = None  # built by the first search
        self.index_cache = disk.beside(path, "words")
        self.vectors = VectorFile(path, model)

    def apply(self, lines: Collection[bytes], deletes: Collection[str] = ()) -> None:
        index = self.index
        entries = [index.entry(from_line(line)) for line in lines] if index else []
        with self.lock:
            put = [self.contents.put(from_line(line), line) for line in lines]
            deleted = [self.contents.delete(id) for id in deletes]
            if index and put:
                index.put(put, entries)
            if index and deleted:
                index.delete(deleted)

    def update_to(self, contents: Contents) -> None:
        """Take on these contents, and keep the index if little has changed."""
        if self.index and (changes := self.contents.changes_to(contents)):
            self.apply(*changes)
            self.contents.settings = contents.settings
        else:
            self.reset(contents)

    def reset(self, contents: Contents) -> None:
        """Take on these contents, and drop the index."""
        with self.lock:
            self.contents, self.index = contents, None
            self.vectors.rewind()

    def has_unread_vectors(self) -> bool:
        return self.index is not None and self.vectors.has_changed()

    def read_vectors(self) -> None:
        if self.index and self.vectors.has_changed():
            with self.lock, suppress(OSError):
                self.index.read_vectors()

    def sweep_vectors(self, forgotten: Collection[str] = ()) -> None:
        def is_current(record: Record) -> bool:
            if record.id in forgotten or record.id not in self.contents.rows:
                return False
            # Forgetting holds up other writers, so it leaves the old wordings of other notes to a later sweep.
            return bool(forgotten) or wording_key(self.contents.at(self.contents.rows[record.id])) == record.key

        try:
            self.vectors.sweep(is_current)
        except OSError as error:
            log.warning("Cannot clean %s (%s), so it will be made again.", self.vectors.path, error.strerror)
            disk.remove(vector_files(self._path), self._path.parent)
