"""Which rows are near a vector.

Memory holds one bit for each dimension of each passage. Those bits choose a pool, and only the pool's exact vectors
are read from the side file.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...embedding.vectors import Floats, Passage, cosines
from .columns import Column, Columns, Mask, Numbers
from .vectors import VectorFile, VectorRecord

_FAR = 2**15  # beyond any distance in bits
_PASSAGES_READ = 5  # of a long note's passages, how many of the nearest by bits are compared exactly


class Nearest(NamedTuple):
    """The passage of a note that is nearest to some vector."""

    cosine: float
    part: int
    data: bytes  # its vector, and then its tokens
    width: int

    @property
    def passage(self) -> Passage:
        return Passage(self.data[: self.width], self.data[self.width :])


class MeaningIndex:
    def __init__(self, file: VectorFile, columns: Columns) -> None:
        self.file, self.columns = file, columns
        # For each row. The key is of the wording that its passages were made from.
        self.keys = columns.named("keys", np.int64)
        self.first_passage = columns.named("first passage", np.int32)
        self.passages = columns.named("passages", np.int32)
        # For each passage. Its owner is its row, or -1 once the note was reworded or is gone.
        self.owners = columns.named("owners", np.int32)
        self.offsets = columns.named("offsets", np.int64)
        self.lengths = columns.named("lengths", np.int32)

    def signs(self, number: int) -> Column:
        """Of 64 dimensions of each passage. With a column for each 64, a scan runs through adjacent memory."""
        return self.columns.named(f"signs {number}", np.uint64)

    def make_room(self, rows: int) -> None:
        for column in (self.keys, self.first_passage, self.passages):
            column.pad(rows, 0)

    def put(self, records: Mapping[int, VectorRecord]) -> None:
        """By row."""
        self.delete(list(records))
        owners: list[int] = []
        offsets, lengths, vectors = [], [], []
        for row, record in records.items():
            self.keys.values[row] = record.key
            self.first_passage.values[row] = len(self.owners) + len(owners)
            self.passages.values[row] = record.count
            for offset, length, vector in record.passages():
                owners.append(row)
                offsets.append(offset)
                lengths.append(length)
                vectors.append(vector)
        self.owners.extend(owners)
        self.offsets.extend(offsets)
        self.lengths.extend(lengths)
        matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)
        for number, signs in enumerate(_signs(matrix)):
            self.signs(number).extend(signs)

    def delete(self, rows: list[int]) -> None:
        for row in rows:
            if count := self.passages.values[row]:
                first = self.first_passage.values[row]
                self.owners.values[first : first + count] = -1
                self.passages.values[row] = 0


class Comparison:
    """Of one vector with all of an index's passages."""

    def __init__(self, index: MeaningIndex, vector: Floats) -> None:
        self._index, self.vector = index, vector
        # Distances in bits.
        self._by_passage = np.zeros(len(index.owners), np.uint16)
        for number, signs in enumerate(_signs(vector[None])):
            self._by_passage += np.bitwise_count(index.signs(number).values ^ signs)
        # numpy partitions int32 several times as fast as narrower numbers. The extra place takes the owner -1.
        self._by_row = np.full(len(index.passages) + 1, _FAR, np.int32)
        np.minimum.at(self._by_row, index.owners.values, self._by_passage.astype(np.int32))

    def near_rows(self, allowed: Mask, count: int) -> list[int]:
        """The nearest by bits. Among equals, later rows win."""
        distances = self._by_row[:-1] + ~allowed * np.int32(_FAR)  # np.where takes up to six times as long
        furthest = int(np.partition(distances, count)[count]) if len(distances) > count else _FAR
        rows = np.flatnonzero(distances <= min(furthest, _FAR - 1))[::-1]
        order = distances[rows].argsort(kind="stable")
        return list(rows[order[:count]].tolist())

    def nearest(self, rows: list[int]) -> dict[int, Nearest]:
        """For each of these rows that has passages."""
        index, width = self._index, len(self.vector)
        firsts, counts = index.first_passage.values[rows].tolist(), index.passages.values[rows].tolist()
        places: list[int] = []
        for first, count in zip(firsts, counts, strict=True):
            if count <= _PASSAGES_READ:
                places += range(first, first + count)
            else:
                places += (first + self._by_passage[first : first + count].argsort()[:_PASSAGES_READ]).tolist()
        chosen = np.array(places, np.intp)
        data = list(map(index.file.read, index.offsets.values[chosen].tolist(), index.lengths.values[chosen].tolist()))
        values = cosines([passage[:width] for passage in data], self.vector).tolist()
        owners = index.owners.values[chosen]
        parts = (chosen - index.first_passage.values[owners]).tolist()
        # Of a row's passages, the nearest is sorted last, and so is the one that stays.
        found = sorted(zip(owners.tolist(), values, parts, data, strict=True))
        return {row: Nearest(cosine, part, passage, width) for row, cosine, part, passage in found}


def _signs(vectors: Numbers) -> NDArray[np.uint64]:
    """A row for each 64 dimensions, a column for each vector."""
    bits = np.packbits(vectors > 0, axis=1)
    padded = np.zeros((len(bits), (bits.shape[1] + 7) // 8 * 8), np.uint8)
    padded[:, : bits.shape[1]] = bits
    return padded.view(np.uint64).T
