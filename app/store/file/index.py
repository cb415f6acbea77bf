"""What search needs to know about one notebook, kept in step with its contents."""

import zlib
from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from ...language.words import fold, note_terms, searched_text
from .columns import Arrays, Column
from .contents import Contents, batches, unpack
from .meaning_index import MeaningIndex
from .table import Mask, Rows, Table
from .vectors import VectorFile, VectorRecord
from .word_index import WordIndex

_BLOCK = 128  # notes
_PLACEHOLDER = array("i", [-1])  # no word has this term, and the word index needs one from every note


class Index:
    """`follow` is quick, and takes in all but the words. Those come later, through `words_of` and `put_words`."""

    def __init__(self, contents: Contents, table: Table, file: VectorFile, cached: Arrays, meanings: Arrays) -> None:
        """`cached` and `meanings` are the `arrays` of an earlier index. Call `follow` with the rows that it lacks."""
        self.contents, self.table, self._file = contents, table, file
        self.length = Column(np.float32)
        self._searched = Column(np.int64)  # a hash of the text whose words are indexed
        self._embedded = Column(np.int64)  # the key of the wording that `meanings` may hold
        for column, values in zip(self._columns(), cached, strict=False):
            column.extend(values)
        file.rewind()
        is_resumed = meanings and file.resume(*map(bytes, meanings[:2]))
        self.words, self.meanings = WordIndex(cached[3:]), MeaningIndex(file, meanings[2:] if is_resumed else [])
        self.behind: set[int] = set()  # the rows whose words may be outdated
        self.uncached = 0  # how many notes and vectors the cache lacks

    def arrays(self) -> dict[str, Arrays]:
        read = [np.frombuffer(data, np.uint8) for data in (self._file.bookmark(), bytes(self._file.places))]
        return {
            "index": [*(column.values for column in self._columns()), *self.words.arrays()],
            "meanings": [*read, *self.meanings.arrays()],
        }

    @property
    def is_wasteful(self) -> bool:
        """Whether most of it describes notes as they no longer are."""
        return len(self.words) > 2 * len(self.contents.rows) + 10_000

    def follow(self, put: Sequence[int], deleted: list[int]) -> None:
        """Call it once the contents and the table have changed."""
        for column in self._columns():
            column.pad(len(self.contents.packed), 0)
        self.meanings.make_room(len(self.contents.packed))
        rows = np.array(put, np.intp)
        keys = self.table["wording_key"][rows]
        self.meanings.delete(deleted + rows[self._embedded.values[rows] != keys].tolist())
        self._embedded.values[rows] = keys
        if indexed := [row for row in deleted if self._searched.values[row]]:
            self.length.values[indexed] = 0
            self.words.delete(indexed)
        self.behind.update(put)
        self.behind.difference_update(deleted)
        self.uncached += len(put)

    def words_of(self, row: int, packed: bytes) -> "tuple[int, array[int]] | None":
        """A note's hash and terms, or None if those are indexed already. This is the slow part, and needs no lock."""
        note = unpack(packed)
        text = searched_text(note).encode()
        searched = zlib.crc32(text) << 31 ^ zlib.adler32(text)
        return None if searched == self._searched.values[row] else (searched, array("i", note_terms(note)))

    def put_words(self, found: "dict[int, tuple[int, array[int]] | None]") -> None:
        if changed := {row: words for row, words in found.items() if words}:
            rows, (hashes, terms) = list(changed), zip(*changed.values(), strict=True)
            self.words.put(rows, [some or _PLACEHOLDER for some in terms])
            self.length.values[rows], self._searched.values[rows] = list(map(len, terms)), hashes
        self.behind.difference_update(found)

    def read_vectors(self) -> None:
        if self._file.was_replaced():
            self._file.rewind()
            self.meanings = MeaningIndex(self._file, [])
            self.follow([], [])
        for batch in batches(self._file.unread(), lambda record: len(record.body)):
            if current := dict(self._current(batch)):
                self.meanings.put(current)
                self.uncached += len(current)

    def pending(self) -> Rows:
        return np.flatnonzero(self.table["exists"] & (self.meanings.passages.values == 0))

    def last_containing(self, allowed: Mask, part: str) -> Iterator[int]:
        """The rows whose folded `searched_text` contains `part`, the last first."""
        needle, packed, is_ascii = part.encode(), self.contents.packed, self.table["is_ascii"]
        for end in range(len(packed), 0, -_BLOCK):
            # Most blocks can be ruled out at once, and most notes without decoding them.
            block = slice(max(end - _BLOCK, 0), end)
            may_hold = (
                allowed[block] if needle in b"".join(packed[block]).lower() else allowed[block] & ~is_ascii[block]
            )
            for row in (np.flatnonzero(may_hold)[::-1] + block.start).tolist():
                is_possible = not is_ascii[row] or needle in packed[row].lower()
                if is_possible and part in fold(searched_text(unpack(packed[row]))):
                    yield row

    def _columns(self) -> tuple[Column, ...]:
        return self.length, self._searched, self._embedded

    def _current(self, records: list[VectorRecord]) -> Iterator[tuple[int, VectorRecord]]:
        for record in records:
            row = self.contents.rows.get(record.id)
            if row is not None and self._embedded.values[row] == record.key:
                yield row, record
