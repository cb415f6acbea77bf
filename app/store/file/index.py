"""What search needs to know about one notebook, kept in step with its contents."""

import itertools
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...domain.filters import Filter
from ...domain.note import Note
from ...search.words import note_terms
from .columns import Arrays, Column
from .contents import Contents, numbered
from .meaning_index import MeaningIndex
from .vectors import Record, VectorFile, wording_key
from .word_index import WordIndex

T = TypeVar("T")

GONE, LIVE, ARCHIVED = 0, 1, 2
_BATCH = 250


class Entry(NamedTuple):
    """A note, worked out for the index. This is the slow part, and needs no lock."""

    terms: "array[int]"
    state: int
    length: int
    created: int
    source: int
    key: int


@lru_cache(maxsize=4096)
def _label(kind: str, value: str) -> int:
    """Tags and categories share the word index, under negative numbers, which no word has."""
    return ~(zlib.crc32(f"{kind}:{value}".encode()) >> 1)


class Index:
    def __init__(self, contents: Contents, file: VectorFile, cached: Arrays | None) -> None:
        """`cached` is the `arrays` of an earlier index of the same contents."""
        self.contents = contents
        self.words = WordIndex()
        self.meanings = MeaningIndex(file)
        self._file = file
        self.state, self.length = Column(np.int8), Column(np.float32)
        self.created, self.source, self._key = Column(np.int64), Column(np.int64), Column(np.int64)
        self._columns = (self.state, self.length, self.created, self.source, self._key)
        self.is_cached = cached is not None
        self._make_room()
        if cached:
            for column, values in zip(self._columns, cached, strict=False):
                column.values[:] = values
            self.words.restore(cached[len(self._columns) :])
        else:
            for batch in _batches((row, self.entry(note)) for row, note in numbered(contents.lines)):
                self.put([row for row, _ in batch], [entry for _, entry in batch])
        file.rewind()

    def arrays(self) -> Arrays:
        """All but the meanings, which have their own file."""
        return [column.values for column in self._columns] + self.words.arrays()

    @staticmethod
    def entry(note: Note) -> Entry:
        terms = array("i", note_terms(note))
        length = len(terms)
        terms.append(_label("category", note.category))
        terms.extend([_label("tag", tag) for tag in note.tags])
        state = ARCHIVED if note.archived else LIVE
        source = _label("source", note.source) if note.source else 0
        return Entry(terms, state, length, int(note.created.timestamp()), source, wording_key(note))

    @property
    def is_wasteful(self) -> bool:
        """Whether most of it describes notes as they no longer are."""
        return len(self.words) > 2 * len(self.contents.rows) + 10_000

    def put(self, rows: list[int], entries: Sequence[Entry]) -> None:
        self.is_cached = False
        self._make_room()
        terms, *fields, keys = zip(*entries, strict=True)
        self.meanings.delete(list(itertools.compress(rows, self._key.values[rows] != keys)))
        self._key.values[rows] = keys
        for column, values in zip((self.state, self.length, self.created, self.source), fields, strict=True):
            column.values[rows] = values
        for start in range(0, len(rows), _BATCH):
            self.words.put(rows[start : start + _BATCH], terms[start : start + _BATCH])

    def delete(self, rows: list[int]) -> None:
        self.is_cached = False
        for column in (self.state, self.length, self.source):
            column.values[rows] = GONE
        self.words.delete(rows)
        self.meanings.delete(rows)

    def read_vectors(self) -> None:
        if self._file.was_replaced():
            self._file.rewind()
            self.meanings = MeaningIndex(self._file)
            self._make_room()
        for batch in _batches(self._file.unread()):
            if current := dict(self._current(batch)):
                self.meanings.put(current)

    def pending(self) -> NDArray[np.intp]:
        return np.flatnonzero((self.state.values != GONE) & ~self.meanings.embedded())

    def allowed(self, where: Filter) -> NDArray[np.bool_]:
        state = self.state.values
        allowed: NDArray[np.bool_] = state != GONE if where.archived is None else state == LIVE + where.archived
        if where.since:
            allowed &= self.created.values >= where.since.timestamp()
        if where.until:
            allowed &= self.created.values <= where.until.timestamp()
        labels = [_label("tag", tag) for tag in where.tags]
        for label in labels + ([_label("category", where.category)] if where.category else []):
            labelled = np.zeros_like(allowed)
            labelled[self.words.holders(label)[0]] = True
            allowed &= labelled
        if where.band or {one.attribute for one in where.conditions} - {"archived", "created", "tags", "category"}:
            rows = np.flatnonzero(allowed)
            allowed[rows] = [where.matches(self.contents.at(row)) for row in rows.tolist()]
        return allowed

    def _current(self, records: list[Record]) -> Iterator[tuple[int, Record]]:
        for record in records:
            row = self.contents.rows.get(record.id)
            if row is not None and self._key.values[row] == record.key:
                yield row, record

    def _make_room(self) -> None:
        for column in self._columns:
            column.pad(len(self.contents.lines), GONE)
        self.meanings.make_room(len(self.contents.lines))


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(itertools.islice(rest, _BATCH)), [])
