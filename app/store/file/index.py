"""What search needs to know about one notebook: its table, its words and its meanings, kept in step."""

from array import array
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager

import numpy as np

from ...language.words import note_terms
from .columns import Column, Columns, Rows
from .contents import Contents, batches, unpack
from .meaning_index import MeaningIndex
from .table import Table
from .vectors import VectorFile
from .word_index import WordIndex


class Index:
    """Each index keeps a key of the text that it knows for a row. Where the table has another key, it is outdated."""

    def __init__(self, contents: Contents, table: Table, file: VectorFile, words: Columns, meanings: Columns) -> None:
        """The columns are empty, or those of an earlier index."""
        self.contents, self.table = contents, table
        self.words = WordIndex(words)
        self._word_keys = words.named("keys", np.int64)
        is_resumed = file.resume(meanings.named("bookmark", np.uint8).values.tobytes())
        self.meanings = MeaningIndex(file, meanings if is_resumed else Columns())
        self.uncached = 0  # how many notes and vectors the cache lacks
        self.follow(range(len(contents.packed)), [])

    @property
    def is_wasteful(self) -> bool:
        """Whether most of it describes notes as they no longer are."""
        return len(self.words) > 2 * len(self.contents.rows) + 10_000

    def follow(self, put: Collection[int], deleted: list[int]) -> None:
        """Call it once the contents and the table have changed. It is quick, and leaves new words to `index_words`."""
        count = len(self.contents.packed)
        self._word_keys.pad(count, 0)
        self.words.make_room(count)
        self.words.delete(deleted)
        self.meanings.make_room(count)
        self.meanings.delete(deleted + self._outdated(put, self.meanings.keys, "wording_key"))

    def lacking_words(self, rows: Collection[int]) -> list[int]:
        return self._outdated(rows, self._word_keys, "searched_key")

    def index_words(self, rows: Iterable[int], lock: AbstractContextManager[object]) -> None:
        """Any thread may do this. It takes the lock for a batch at a time, so that searches and commits go on."""
        packed = self.contents.packed
        for batch in batches(((row, packed[row]) for row in rows), lambda pair: len(pair[1])):
            found = [(row, note, array("i", note_terms(unpack(note)))) for row, note in batch if note]
            with lock:
                # Whoever changed a note in the meantime indexes it.
                terms = {row: its_terms for row, note, its_terms in found if packed[row] is note}
                self.words.put(terms)
                self._word_keys.values[list(terms)] = self.table["searched_key"][list(terms)]
                self.uncached += len(terms)

    def read_vectors(self) -> None:
        file, rows, keys = self.meanings.file, self.contents.rows, self.table["wording_key"]
        if file.was_replaced():
            file.rewind()
            self.meanings = MeaningIndex(file, Columns())
            self.meanings.make_room(len(self.contents.packed))
        for records in batches(file.unread(), lambda record: len(record.body)):
            if current := {rows[one.id]: one for one in records if one.id in rows and keys[rows[one.id]] == one.key}:
                self.meanings.put(current)
                self.uncached += len(current)
        self.meanings.columns["bookmark"] = Column(np.frombuffer(file.bookmark(), np.uint8))

    def pending(self) -> Rows:
        return np.flatnonzero(self.table["exists"] & (self.meanings.passages.values == 0))

    def _outdated(self, rows: Collection[int], keys: Column, name: str) -> list[int]:
        chosen = np.fromiter(rows, np.intp)
        return list(chosen[keys.values[chosen] != self.table[name][chosen]].tolist())
