"""Which rows hold a term."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .columns import Column

Holders = tuple[NDArray[np.intp], NDArray[np.float32]]  # rows, and how often each holds the term

_REMEMBERED = 32
# Every version of a note has a term, if only its category, so a run's versions fit 16 bits from its first.
_RUN = 2**16


class _Run(NamedTuple):
    terms: NDArray[np.int32]  # sorted
    versions: NDArray[np.uint16]  # beside each term, counted from `first`
    first: int


class WordIndex:
    """Each term beside the version of a note that holds it, in sorted runs and an unsorted tail.

    With no vocabulary and no list for each term, it takes six bytes a word whatever the notes are like.
    """

    def __init__(self) -> None:
        self._runs: list[_Run] = []
        self._terms, self._versions = Column(np.int32), Column(np.int32)
        self._version_row = Column(np.int32)  # -1 once the note has changed or gone
        self._row_version = Column(np.int32)
        self._recent: dict[int, Holders] = {}  # a search asks twice: for statistics, then for candidates

    def __len__(self) -> int:
        return len(self._version_row)

    def put(self, rows: list[int], terms: Sequence[Sequence[int]]) -> None:
        self._row_version.pad(max(rows) + 1, -1)
        self.delete(rows)
        versions = np.arange(len(self), len(self) + len(rows), dtype=np.int32)
        self._row_version.values[rows] = versions
        self._version_row.extend(rows)
        self._terms.extend(np.concatenate(terms))
        self._versions.extend(versions.repeat(list(map(len, terms))))
        if len(self._terms) >= _RUN:
            self._sort_tail()

    def delete(self, rows: list[int]) -> None:
        versions = self._row_version.values[rows]
        self._version_row.values[versions[versions >= 0]] = -1
        self._recent.clear()

    def holders(self, term: int) -> Holders:
        if term not in self._recent:
            if len(self._recent) >= _REMEMBERED:
                self._recent.clear()
            versions = self._occurrences(np.int32(term))
            is_edge = np.ones(len(versions) + 1, bool)
            is_edge[1:-1] = versions[1:] != versions[:-1]
            edges = is_edge.nonzero()[0]
            rows = self._version_row.values[versions[edges[:-1]]].astype(np.intp)
            current = rows >= 0
            self._recent[term] = rows[current], (edges[1:] - edges[:-1])[current].astype(np.float32)
        return self._recent[term]

    def _occurrences(self, term: np.int32) -> NDArray[np.intp]:
        """The version that each occurrence is in, rising."""
        found = [
            np.add(versions[start:end], first, dtype=np.intp)
            for terms, versions, first in self._runs
            if (start := terms.searchsorted(term)) < (end := terms.searchsorted(term, "right"))
        ]
        return np.concatenate([*found, self._versions.values[self._terms.values == term]], dtype=np.intp)

    def _sort_tail(self) -> None:
        terms, versions = self._terms.values, self._versions.values
        while len(terms) >= _RUN:
            first = int(versions[0])
            pairs = np.sort(terms[:_RUN].astype(np.int64) << 16 | versions[:_RUN] - first)
            self._runs.append(_Run((pairs >> 16).astype(np.int32), pairs.astype(np.uint16), first))
            terms, versions = terms[_RUN:], versions[_RUN:]
        self._terms, self._versions = Column(np.int32), Column(np.int32)
        self._terms.extend(terms)
        self._versions.extend(versions)
