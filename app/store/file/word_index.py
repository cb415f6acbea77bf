"""Which rows hold a term."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .columns import Arrays, Column

Holders = tuple[NDArray[np.intp], NDArray[np.float32]]  # rows, and how often each holds the term
NO_HOLDERS: Holders = np.empty(0, np.intp), np.empty(0, np.float32)

_REMEMBERED = 32
# Every version of a note has a term, if only a placeholder, so a run's versions fit 16 bits from its first.
_RUN = 2**16 - 1
# A run knows a term by its top 13 bits and its low 16. Among 50,000 words, one in 5,000 then has a false twin.
_BUCKETS, _BUCKET_SHIFT = 2**13, 19


class _Run(NamedTuple):
    """Terms, sorted by their top bits and then by their low bits."""

    starts: memoryview  # of each bucket of equal top bits, and the end of the last
    lows: memoryview
    versions: NDArray[np.uint16]  # beside each term, counted from `first`
    first: int

    @classmethod
    def of(cls, terms: NDArray[np.int32], versions: NDArray[np.int32]) -> "_Run":
        buckets, lows = ((terms >> _BUCKET_SHIFT) % _BUCKETS).astype(np.uint16), terms.astype(np.uint16)
        order, first = np.lexsort([lows, buckets]), int(versions[0])
        starts = np.append(0, np.bincount(buckets, minlength=_BUCKETS).cumsum()).astype(np.uint16)
        return cls(starts.data, lows[order].data, (versions[order] - first).astype(np.uint16), first)


class WordIndex:
    """Each term beside the version of a note that holds it, in sorted runs and a plain tail.

    With no vocabulary and no list for each term, it takes about four bytes a word whatever the notes are like.
    """

    def __init__(self, cached: Arrays) -> None:
        """`cached` is the `arrays` of an earlier index, or empty."""
        self._terms, self._versions = Column(np.int32), Column(np.int32)
        self._version_row = Column(np.int32)  # -1 once the note has changed or gone
        self._row_version = Column(np.int32)
        self._recent: dict[int, Holders] = {}  # a search asks twice: for statistics, then for candidates
        rest = iter(cached)
        for column, values in zip(self._columns(), rest, strict=False):
            column.extend(values)
        runs = zip(rest, rest, rest, rest, strict=True)
        self._runs = [_Run(starts.data, lows.data, versions, int(first)) for starts, lows, versions, first in runs]

    def __len__(self) -> int:
        return len(self._version_row)

    def arrays(self) -> Arrays:
        runs = [np.asarray(part) for run in self._runs for part in run]
        return [column.values for column in self._columns()] + runs

    def put(self, rows: list[int], terms: Sequence[Sequence[int]]) -> None:
        self._row_version.pad(max(rows) + 1, -1)
        self.delete(rows)
        versions = np.arange(len(self), len(self) + len(rows), dtype=np.int32)
        self._row_version.values[rows] = versions
        self._version_row.extend(rows)
        self._terms.extend(np.concatenate(terms))
        self._versions.extend(versions.repeat(list(map(len, terms))))
        if len(self._terms) >= _RUN:
            self._close_runs()

    def delete(self, rows: list[int]) -> None:
        versions = self._row_version.values[rows]
        self._version_row.values[versions[versions >= 0]] = -1
        self._recent.clear()

    def holders(self, term: int) -> Holders:
        if term not in self._recent:
            if not len(versions := self._occurrences(term)):
                return NO_HOLDERS
            if len(self._recent) >= _REMEMBERED:
                self._recent.clear()
            is_edge = np.ones(len(versions) + 1, bool)
            is_edge[1:-1] = versions[1:] != versions[:-1]
            edges = is_edge.nonzero()[0]
            rows = self._version_row.values[versions[edges[:-1]]].astype(np.intp)
            current = rows >= 0
            self._recent[term] = rows[current], (edges[1:] - edges[:-1])[current].astype(np.float32)
        return self._recent[term]

    def _columns(self) -> tuple[Column, ...]:
        return self._terms, self._versions, self._version_row, self._row_version

    def _occurrences(self, term: int) -> NDArray[np.intp]:
        """The version that each occurrence is in, rising."""
        bucket, low = (term >> _BUCKET_SHIFT) % _BUCKETS, term % 2**16
        found = []
        for starts, lows, versions, first in self._runs:
            start = bisect_left(lows, low, starts[bucket], starts[bucket + 1])
            if (end := bisect_right(lows, low, start, starts[bucket + 1])) > start:
                found.append(np.add(versions[start:end], first, dtype=np.intp))
        return np.concatenate([*found, self._versions.values[(self._terms.values == term).nonzero()]], dtype=np.intp)

    def _close_runs(self) -> None:
        terms, versions = self._terms.values, self._versions.values
        while len(terms) >= _RUN:
            self._runs.append(_Run.of(terms[:_RUN], versions[:_RUN]))
            terms, versions = terms[_RUN:], versions[_RUN:]
        self._terms, self._versions = Column(np.int32), Column(np.int32)
        self._terms.extend(terms)
        self._versions.extend(versions)
