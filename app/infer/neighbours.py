"""Finding the notes that share most words, for many notes at once. Importing this loads numpy."""

from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..domain.note import Note
from ..language.words import terms

_TERMS = 16  # the first so many of a note stand for it
_RAREST, _HOLDERS = 4, 12  # a note meets so many holders of each of its rarest terms, whatever the notebook's size
_LEAST_SHARED = 0.3  # of two notes' terms. With fewer, their words alone hardly ever raise a doubt.
_NEAREST = 2


class WordNeighbours:
    """A table of a notebook's terms, with a row for each note in the order of writing."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self.ids: list[str] = []
        flat, is_classified = array("i"), bytearray()
        for note in notes:
            own = [] if note.archived else list(dict.fromkeys(terms(note.text[:300])))[:_TERMS]
            flat.extend(own + [0] * (_TERMS - len(own)))
            self.ids.append(note.id)
            is_classified.append(note.is_classified)
        self._is_classified = np.frombuffer(is_classified, bool)
        self._terms = np.frombuffer(flat, np.int32).reshape(-1, _TERMS)
        self._sizes = np.count_nonzero(self._terms, axis=1)
        self._holders = self._keys(np.arange(len(self.ids))).ravel()
        self._holders.sort()

    def unclassified(self) -> NDArray[np.intp]:
        return np.flatnonzero(~self._is_classified)

    def nearest(self, rows: NDArray[np.intp]) -> list[list[str]]:
        """For each row, the nearest among the notes that were written before it or are classified."""
        own, keys = self._terms[rows], self._keys(rows)
        first, end = (self._holders.searchsorted((own.astype(np.int64) + step) << 32) for step in (0, 1))
        rarest = np.where((own != 0) & (end - first > 1), end - first, len(self._holders)).argsort()[:, :_RAREST]
        first, end, keys = (np.take_along_axis(values, rarest, axis=1) for values in (first, end, keys))
        # The holders just before the note itself, and later ones where those are few.
        start = np.maximum(self._holders.searchsorted(keys) - _HOLDERS, first)
        places = np.minimum(start[..., None] + np.arange(_HOLDERS), end[..., None] - 1)
        met = np.sort(self._holders[places].reshape(len(rows), -1) & 0xFFFFFFFF)
        is_wanted = (np.diff(met, prepend=-1) != 0) & ((met < rows[:, None]) | self._is_classified[met])
        theirs = self._terms[met]
        is_shared = np.zeros(theirs.shape, bool)
        for column in own.T:
            is_shared |= theirs == column[:, None, None]
        shared = (is_shared & (theirs != 0)).sum(axis=2) * is_wanted
        likeness = 2 * shared / np.maximum(self._sizes[rows, None] + self._sizes[met], 1)
        best = likeness.argsort(kind="stable")[:, ::-1][:, :_NEAREST]
        chosen = np.take_along_axis(np.where(likeness >= _LEAST_SHARED, met, -1), best, axis=1)
        return [[self.ids[row] for row in others if row >= 0] for others in chosen.tolist()]

    def _keys(self, rows: NDArray[np.intp]) -> NDArray[np.int64]:
        """Each term with its row in the low half, so that sorting gathers a term's holders in order."""
        return (self._terms[rows].astype(np.int64) << 32) | rows[:, None]
