"""Which rows are near a vector.

Memory holds one bit for each dimension of each passage. Those bits choose a pool, and only the pool's exact vectors
are read from the side file.
"""

import numpy as np
from numpy.typing import NDArray

from ...embedding.vectors import Floats, Passage, cosines
from .columns import Arrays, Column
from .vectors import VectorFile, VectorRecord

FAR = 2**15  # beyond any distance in bits
# Of a long note's passages, how many of the nearest by bits are compared exactly.
_PASSAGES_READ = 5


class MeaningIndex:
    def __init__(self, file: VectorFile) -> None:
        self._file = file
        self._width = 0
        self._signs: list[Column] = []  # 64 dimensions a column, so that each scan runs through adjacent memory
        self._owner = Column(np.int32)  # -1 once the note was reworded or is gone
        self._offset = Column(np.int64)
        self._length = Column(np.int32)
        self._row_first = Column(np.int32)
        self._row_parts = Column(np.int32)

    def arrays(self) -> Arrays:
        return [np.array(self._width), *(column.values for column in self._columns())]

    def restore(self, arrays: Arrays) -> None:
        """Fill a new index from the `arrays` of another."""
        self._width = int(arrays[0])
        self._signs = [Column(np.uint64) for _ in range(0, self._width, 64)]
        for column, values in zip(self._columns(), arrays[1:], strict=True):
            column.extend(values)

    def _columns(self) -> tuple[Column, ...]:
        return self._owner, self._offset, self._length, self._row_first, self._row_parts, *self._signs

    def make_room(self, rows: int) -> None:
        self._row_first.pad(rows, 0)
        self._row_parts.pad(rows, 0)

    def embedded(self) -> NDArray[np.bool_]:
        return self._row_parts.values > 0

    def put(self, records: dict[int, VectorRecord]) -> None:
        rows, parts = list(records), np.array([len(record.lengths) for record in records.values()])
        self.delete(rows)
        self._row_first.values[rows] = len(self._owner) + parts.cumsum() - parts
        self._row_parts.values[rows] = parts
        owners: list[int] = []
        offsets, lengths, vectors = [], [], []
        for row, record in records.items():
            self._width, start = record.width, record.start
            for length in record.lengths:
                owners.append(row)
                offsets.append(record.offset + start)
                lengths.append(length)
                vectors.append(record.body[start : start + record.width])
                start += length
        signs = _signs(np.frombuffer(b"".join(vectors), np.int8).reshape(-1, self._width))
        self._signs = self._signs or [Column(np.uint64) for _ in signs]
        for column, values in zip(self._signs, signs, strict=True):
            column.extend(values)
        self._owner.extend(owners)
        self._offset.extend(offsets)
        self._length.extend(lengths)

    def delete(self, rows: list[int]) -> None:
        for row, parts in zip(rows, self._row_parts.values[rows].tolist(), strict=True):
            if parts:
                first = self._row_first.values[row]
                self._owner.values[first : first + parts] = -1
                self._row_parts.values[row] = 0

    def distances(self, vector: Floats) -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
        """The bits by which each passage differs from `vector`, and the least of them for each row."""
        by_passage = np.zeros(len(self._owner), np.uint16)
        for column, sign in zip(self._signs, _signs(vector[None]), strict=False):
            by_passage += np.bitwise_count(column.values ^ sign)
        by_row = np.full(len(self._row_first) + 1, FAR, np.uint16)  # the extra place takes the owner -1
        np.minimum.at(by_row, self._owner.values, by_passage)
        return by_passage, by_row[:-1]

    def nearest(
        self, rows: NDArray[np.intp], vector: Floats, by_passage: NDArray[np.uint16]
    ) -> tuple[Floats, dict[int, tuple[float, int, bytes]]]:
        """Each row's best cosine, NaN where it has no vector; and by row, that cosine, passage number and bytes."""
        chosen: list[tuple[int, int, int]] = []  # the place in `rows`, the passage's number, its place in the columns
        firsts, counts = self._row_first.values[rows].tolist(), self._row_parts.values[rows].tolist()
        for place, (first, count) in enumerate(zip(firsts, counts, strict=True)):
            if count == 1:
                chosen.append((place, 0, first))
            elif count:
                parts = by_passage[first : first + count].argsort()[:_PASSAGES_READ].tolist()
                chosen += [(place, part, first + part) for part in parts]
        best = np.full(len(rows), np.nan, np.float32)
        if not chosen:
            return best, {}
        places, parts, passages = map(list, zip(*chosen, strict=True))
        data = list(
            map(self._file.read, self._offset.values[passages].tolist(), self._length.values[passages].tolist())
        )
        values = cosines([passage[: self._width] for passage in data], vector)
        np.fmax.at(best, places, values)
        owners, nearness = rows[places].tolist(), values.tolist()
        return best, {owners[at]: (nearness[at], parts[at], data[at]) for at in values.argsort().tolist()}

    def passage(self, data: bytes) -> Passage:
        return Passage(data[: self._width], data[self._width :])


def _signs(vectors: NDArray[np.int8] | Floats) -> NDArray[np.uint64]:
    """A row for each 64 dimensions, a column for each vector."""
    bits = np.packbits(vectors > 0, axis=1)
    padded = np.zeros((len(bits), -(-bits.shape[1] // 8) * 8), np.uint8)
    padded[:, : bits.shape[1]] = bits
    return padded.view(np.uint64).T
