"""Which rows hold a term."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .columns import Column

Holders = tuple[NDArray[np.intp], NDArray[np.float32]]  # rows, and how often each holds the term

_REMEMBERED = 32


class WordIndex:
    """All notes' terms, end to end. Comparing them with a term takes 0.05 ms for 10,000 notes, which is little enough
    to do without posting lists, and so without a vocabulary, at four bytes a word whatever the notes are like.
    """

    def __init__(self) -> None:
        self._terms = Column(np.int32)
        self._span_end = Column(np.int64)
        self._span_row = Column(np.int32)  # -1 once the note has changed or gone
        self._row_span = Column(np.int32)
        self._recent: dict[int, Holders] = {}  # a search asks twice: for statistics, then for candidates

    def __len__(self) -> int:
        return len(self._span_row)

    def put(self, rows: list[int], terms: Sequence[Sequence[int]]) -> None:
        self._row_span.pad(max(rows) + 1, -1)
        self.delete(rows)
        self._row_span.values[rows] = np.arange(len(self), len(self) + len(rows))
        self._span_row.extend(rows)
        self._span_end.extend(len(self._terms) + np.cumsum([len(span) for span in terms]))
        self._terms.extend(np.concatenate(terms))

    def delete(self, rows: list[int]) -> None:
        spans = self._row_span.values[rows]
        self._span_row.values[spans[spans >= 0]] = -1
        self._recent.clear()

    def holders(self, term: int) -> Holders:
        if term not in self._recent:
            if len(self._recent) >= _REMEMBERED:
                self._recent.clear()
            spans = self._span_end.values.searchsorted((self._terms.values == term).nonzero()[0], "right")
            is_edge = np.ones(len(spans) + 1, bool)
            is_edge[1:-1] = spans[1:] != spans[:-1]
            edges = is_edge.nonzero()[0]
            rows = self._span_row.values[spans[edges[:-1]]].astype(np.intp)
            current = rows >= 0
            self._recent[term] = rows[current], (edges[1:] - edges[:-1])[current].astype(np.float32)
        return self._recent[term]
