"""Choosing a question's candidates from the index."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ...domain.curve import NotebookSettings
from ...domain.note import Note
from ...embedding.vectors import Floats
from ...search.candidates import (
    EARLIER,
    SUCCESSORS,
    Best,
    Candidate,
    Probe,
    Statistics,
    best,
    first_scores,
    saturated,
)
from .index import Index
from .meaning_index import FAR
from .word_index import NO_HOLDERS

Rows = NDArray[np.intp]
Distances = NDArray[np.uint16]


def statistics(index: Index, terms: Sequence[int]) -> Statistics:
    contents, holders = index.contents, [len(index.words.holders(term)[0]) for term in terms]
    mean_length = float(index.length.values.sum()) / max(len(contents.rows), 1)
    settings = contents.settings or NotebookSettings()
    return Statistics(len(contents.rows), mean_length, holders, len(contents.archived), settings)


def candidates(index: Index, probe: Probe) -> list[Candidate]:
    search = _IndexSearch(index, probe)
    rows = [row for selection in probe.best for row in search.best_rows(selection)]
    for last in probe.last:
        rows += itertools.islice(index.last_containing(search.allowed(last.where), last.containing or ""), last.size)
    notes = {row: index.contents.at(row) for row in dict.fromkeys(rows)}
    successors = {
        row: list(search.successors(note))
        for row, note in notes.items()
        if probe.successors and (note.doubt or note.replaced_by)
    }
    linked = [index.contents.rows[id] for ids in successors.values() for id in ids]
    if probe.next_after is not None:
        leading = [row for row, note in notes.items() if note.source and probe.next_after in note.text]
        linked += [after for row in leading for after in search.around(row)[1]]
    notes |= {row: index.contents.at(row) for row in linked if row not in notes and search.allowed(probe.linked)[row]}

    chosen = np.array(list(notes), np.intp)
    if unread := [row for row in notes if row not in search.passages]:
        search.cosines(np.array(unread, np.intp), next((s.vector for s in probe.best if s.vector is not None), None))
    found = []
    for (row, note), counts, length in zip(
        notes.items(), search.counts(chosen), index.length.values[chosen].tolist(), strict=True
    ):
        _, part, data = search.passages.get(row, (0, 0, b""))
        found.append(
            Candidate(
                note=note,
                position=row,
                counts=counts,
                length=int(length),
                passage=index.meanings.passage(data) if data else None,
                part=part,
                earlier=search.around(row)[0] if note.source else (),
                successors=successors.get(row, ()),
            )
        )
    return found


class _IndexSearch:
    def __init__(self, index: Index, probe: Probe) -> None:
        self._index, self._probe = index, probe
        self.passages: dict[int, tuple[float, int, bytes]] = {}  # by row: the best cosine so far, its part and bytes
        # For each holder of each term: its row, the term's place in the probe, its count, and what that is worth.
        holders = [index.words.holders(term) for term in probe.terms]
        self._rows, self._counts = map(np.concatenate, zip(NO_HOLDERS, *holders, strict=True))
        self._columns = np.arange(len(holders), dtype=np.int16).repeat([len(rows) for rows, _ in holders])
        self._worth = saturated(self._counts, index.length.values[self._rows], probe.mean_length)
        self.allowed = cache(index.allowed)
        self._distances: tuple[Floats, Distances, Distances] | None = None
        self._sources: dict[int, Rows] = {}

    def best_rows(self, selection: Best) -> list[int]:
        allowed, pool = self.allowed(selection.where), self._near(selection)
        by_words = np.zeros(len(allowed), np.float32)
        if selection.idf is not None and len(self._rows):
            np.add.at(by_words, self._rows, self._worth * selection.idf[self._columns])
            matching = ((by_words > 0) & allowed).nonzero()[0]
            pool += matching[best(by_words[matching], selection.size)].tolist()
        rows = np.array(sorted(set(pool)), np.intp)
        scores = first_scores(selection.word_share, by_words[rows], self.cosines(rows, selection.vector))
        return list(rows[best(scores, selection.size)].tolist())

    def _near(self, selection: Best) -> list[int]:
        if selection.vector is None:
            return []
        allowed = self.allowed(selection.where)
        # Bits only approximate the cosine, and the more notes there are, the more of them come near by chance.
        count = int(selection.size * (1.5 + len(allowed) / 20_000))
        distances = self._distances_to(selection.vector)[1] | ~allowed * np.uint16(FAR)
        furthest = int(np.partition(distances, count)[count]) if len(distances) > count else FAR
        rows = (distances <= min(furthest, FAR - 1)).nonzero()[0][::-1]
        return list(rows[distances[rows].argsort(kind="stable")[:count]].tolist())

    def _distances_to(self, vector: Floats) -> tuple[Distances, Distances]:
        if self._distances is None or self._distances[0] is not vector:
            self._distances = vector, *self._index.meanings.distances(vector)
        return self._distances[1:]

    def cosines(self, rows: Rows, vector: Floats | None) -> Floats:
        """Also keeps each row's nearest passage."""
        if vector is None:
            return np.full(len(rows), np.nan, np.float32)
        values, passages = self._index.meanings.nearest(rows, vector, self._distances_to(vector)[0])
        self.passages |= {row: one for row, one in passages.items() if one > self.passages.get(row, ())}
        return values

    def counts(self, rows: Rows) -> list[list[int]]:
        place = np.full(len(self._index.length), -1, np.int32)  # all other rows fall into the table's extra line
        place[rows] = np.arange(len(rows))
        table = np.zeros((len(rows) + 1, len(self._probe.terms)), np.int32)
        table[place[self._rows], self._columns] = self._counts
        return list(table[:-1].tolist())

    def around(self, row: int) -> tuple[list[int], list[int]]:
        """Among the rows of its source: those just before it, nearest first, and the next if there is one."""
        sources = self._index.source.values
        source = int(sources[row])
        if source not in self._sources:
            self._sources[source] = np.flatnonzero(sources == source)
        rows = self._sources[source]
        at = int(rows.searchsorted(row))
        return rows[max(at - EARLIER, 0) : at][::-1].tolist(), rows[at + 1 : at + 2].tolist()

    def successors(self, note: Note) -> Iterator[str]:
        for _ in range(SUCCESSORS):
            if not (id := note.replaced_by or note.doubted_by) or not (newer := self._index.contents.note(id)):
                return
            note = newer
            yield note.id
