"""Which rows hold a term."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from .columns import Columns, Rows

Holders = tuple[Rows, NDArray[np.float32]]  # rows, and how often each holds the term
NO_HOLDERS: Holders = np.empty(0, np.intp), np.empty(0, np.float32)

_REMEMBERED = 32
_RUN = 2**16 - 1  # terms. Every version has at least one, so a run's versions fit 16 bits when counted from its first.
# A run knows a term by its top 12 bits, the bucket, and its low 16. Among 50,000 words, one in 5,000 has a false twin.
_BUCKETS, _BUCKET_SHIFT = 2**12, 19


class WordIndex:
    """Each term beside the version of a note that holds it, in sorted runs and an unsorted tail.

    With no vocabulary and no list for each term, it takes about four bytes a word whatever the notes are like.
    """

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        # For each row.
        self.lengths = columns.named("lengths", np.float32)
        self._version_of = columns.named("version of", np.int32)
        # For each version. It is -1 once the note has changed or gone.
        self._row_of = columns.named("row of", np.int32)
        # For each term in the tail.
        self._tail_terms = columns.named("tail terms", np.int32)
        self._tail_versions = columns.named("tail versions", np.int32)
        # For each term in the runs, which lie end to end. A run is sorted by bucket, and then by the low bits.
        self._lows = columns.named("lows", np.uint16)
        self._versions = columns.named("versions", np.uint16)
        # For each run, its first version. For each of its buckets, where that starts.
        self._firsts = columns.named("firsts", np.int32)
        self._starts = columns.named("starts", np.int32)
        self._starts.pad(1, 0)
        self._recent: dict[int, Holders] = {}  # a search asks twice: for statistics, then for candidates

    def __len__(self) -> int:
        return len(self._row_of)

    def make_room(self, rows: int) -> None:
        self.lengths.pad(rows, 0)
        self._version_of.pad(rows, -1)

    def put(self, terms: Mapping[int, Sequence[int]]) -> None:
        """By row."""
        self.delete(list(terms))
        if not (rows := [row for row in terms if terms[row]]):
            return
        lengths = [len(terms[row]) for row in rows]
        versions = np.arange(len(self), len(self) + len(rows), dtype=np.int32)
        self.lengths.values[rows] = lengths
        self._version_of.values[rows] = versions
        self._row_of.extend(rows)
        self._tail_terms.extend(np.concatenate([terms[row] for row in rows]))
        self._tail_versions.extend(versions.repeat(lengths))
        while len(self._tail_terms) >= _RUN:
            self._close_run()

    def delete(self, rows: list[int]) -> None:
        versions = self._version_of.values[rows]
        self._row_of.values[versions[versions >= 0]] = -1
        self.lengths.values[rows] = 0
        self._recent.clear()

    def holders(self, term: int) -> Holders:
        if term not in self._recent:
            if not len(versions := self._occurrences(term)):
                return NO_HOLDERS
            if len(self._recent) >= _REMEMBERED:
                self._recent.clear()
            # As np.unique with counts, but the versions are sorted already.
            is_edge = np.ones(len(versions) + 1, bool)
            is_edge[1:-1] = versions[1:] != versions[:-1]
            edges = is_edge.nonzero()[0]
            counts = edges[1:] - edges[:-1]
            rows = self._row_of.values[versions[edges[:-1]]].astype(np.intp)
            is_current = rows >= 0
            self._recent[term] = rows[is_current], counts[is_current].astype(np.float32)
        return self._recent[term]

    def _occurrences(self, term: int) -> NDArray[np.intp]:
        """The version that each occurrence is in, rising."""
        bucket, low = term >> _BUCKET_SHIFT, term % 2**16
        lows, starts = self._lows.values.data, self._starts.values.data
        found = []
        for run, first in enumerate(self._firsts.values.tolist()):
            place = run * _BUCKETS + bucket
            start = bisect_left(lows, low, starts[place], starts[place + 1])
            end = bisect_right(lows, low, start, starts[place + 1])
            if end > start:
                found.append(np.add(self._versions.values[start:end], first, dtype=np.intp))
        in_tail = self._tail_versions.values[(self._tail_terms.values == term).nonzero()]
        return np.concatenate([*found, in_tail], dtype=np.intp)

    def _close_run(self) -> None:
        terms, versions = self._tail_terms.values[:_RUN], self._tail_versions.values[:_RUN]
        buckets, lows = (terms >> _BUCKET_SHIFT).astype(np.uint16), terms.astype(np.uint16)
        order = np.lexsort([lows, buckets])
        self._starts.extend(len(self._lows) + np.bincount(buckets, minlength=_BUCKETS).cumsum())
        self._firsts.extend(versions[:1])
        self._lows.extend(lows[order])
        self._versions.extend(versions[order] - versions[0])
        self._tail_terms.keep(slice(_RUN, None))
        self._tail_versions.keep(slice(_RUN, None))
