"""Which rows are near a vector.

Memory holds one bit for each dimension of each passage. Those bits choose a pool, and only the pool's exact vectors
are read from the side file.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...embedding.vectors import Floats, Passage, cosines
from .columns import Arrays, Column
from .table import Mask
from .vectors import VectorFile, VectorRecord

_FAR = 2**15  # beyond any distance in bits
# Of a long note's passages, how many of the nearest by bits are compared exactly.
_PASSAGES_READ = 5


class Nearest(NamedTuple):
    """The passage of a note that is nearest to some vector."""

    cosine: float
    part: int
    data: bytes


class MeaningIndex:
    def __init__(self, file: VectorFile, cached: Arrays) -> None:
        """`cached` is the `arrays` of an earlier index, or empty."""
        self.file, self.width = file, int(cached[0]) if cached else 0
        # For each passage. Its owner is its row, or -1 once the note was reworded or is gone.
        self.owner, self.offset, self.length = Column(np.int32), Column(np.int64), Column(np.int32)
        self.signs = _sign_columns(self.width)
        # For each row.
        self.first_passage, self.passages = Column(np.int32), Column(np.int32)
        for column, values in zip(self._columns(), cached[1:], strict=False):
            column.extend(values)

    def arrays(self) -> Arrays:
        return [np.array(self.width), *(column.values for column in self._columns())]

    def _columns(self) -> tuple[Column, ...]:
        return self.owner, self.offset, self.length, self.first_passage, self.passages, *self.signs

    def make_room(self, rows: int) -> None:
        self.first_passage.pad(rows, 0)
        self.passages.pad(rows, 0)

    def put(self, records: dict[int, VectorRecord]) -> None:
        self.delete(list(records))
        owners: list[int] = []
        offsets, lengths, vectors = [], [], []
        for row, record in records.items():
            self.first_passage.values[row] = len(self.owner) + len(owners)
            self.passages.values[row] = len(record.lengths)
            self.width, start = record.width, record.start
            for length in record.lengths:
                owners.append(row)
                offsets.append(record.offset + start)
                lengths.append(length)
                vectors.append(record.body[start : start + record.width])
                start += length
        self.signs = self.signs or _sign_columns(self.width)
        signs = _signs(np.frombuffer(b"".join(vectors), np.int8).reshape(-1, self.width))
        for column, values in zip(self.signs, signs, strict=True):
            column.extend(values)
        self.owner.extend(owners)
        self.offset.extend(offsets)
        self.length.extend(lengths)

    def delete(self, rows: list[int]) -> None:
        for row in rows:
            if count := self.passages.values[row]:
                first = self.first_passage.values[row]
                self.owner.values[first : first + count] = -1
                self.passages.values[row] = 0

    def passage(self, nearest: Nearest) -> Passage:
        return Passage(nearest.data[: self.width], nearest.data[self.width :])


class Comparison:
    """Of one vector with all of an index's passages."""

    def __init__(self, index: MeaningIndex, vector: Floats) -> None:
        self._index, self.vector = index, vector
        # In bits. They are int32, since numpy partitions those several times as fast as narrower numbers.
        self._by_row = np.full(len(index.passages) + 1, _FAR, np.int32)  # the extra place takes the owner -1
        self._by_passage = np.zeros(len(index.owner), np.uint16)
        for column, sign in zip(index.signs, _signs(vector[None]), strict=False):
            self._by_passage += np.bitwise_count(column.values ^ sign)
        np.minimum.at(self._by_row, index.owner.values, self._by_passage.astype(np.int32))

    def near_rows(self, allowed: Mask, count: int) -> list[int]:
        """The nearest by bits. Among equals, later rows win."""
        distances = self._by_row[:-1] | ~allowed * np.int32(_FAR)
        furthest = int(np.partition(distances, count)[count]) if len(distances) > count else _FAR
        rows = (distances <= min(furthest, _FAR - 1)).nonzero()[0][::-1]
        return list(rows[distances[rows].argsort(kind="stable")[:count]].tolist())

    def nearest(self, rows: list[int]) -> dict[int, Nearest]:
        """For each of these rows that has passages."""
        index, places = self._index, list[int]()
        firsts, counts = index.first_passage.values[rows].tolist(), index.passages.values[rows].tolist()
        for first, count in zip(firsts, counts, strict=True):
            if count <= _PASSAGES_READ:
                places += range(first, first + count)
            else:
                places += (first + self._by_passage[first : first + count].argsort()[:_PASSAGES_READ]).tolist()
        chosen = np.array(places, np.intp)
        data = list(map(index.file.read, index.offset.values[chosen].tolist(), index.length.values[chosen].tolist()))
        values = cosines([passage[: index.width] for passage in data], self.vector).tolist()
        owners = index.owner.values[chosen]
        parts = (chosen - index.first_passage.values[owners]).tolist()
        # Of a row's passages, the nearest is sorted last, and so is the one that stays.
        return dict(sorted(zip(owners.tolist(), map(Nearest, values, parts, data), strict=True)))


def _sign_columns(width: int) -> list[Column]:
    """64 dimensions a column, so that each scan runs through adjacent memory."""
    return [Column(np.uint64) for _ in range(0, width, 64)]


def _signs(vectors: NDArray[np.int8] | Floats) -> NDArray[np.uint64]:
    """A row for each 64 dimensions, a column for each vector."""
    bits = np.packbits(vectors > 0, axis=1)
    padded = np.zeros((len(bits), -(-bits.shape[1] // 8) * 8), np.uint8)
    padded[:, : bits.shape[1]] = bits
    return padded.view(np.uint64).T
