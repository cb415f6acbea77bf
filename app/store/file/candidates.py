"""Choosing a question's candidates from the index."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ...domain.filters import Filter
from ...domain.note import Note
from ...embedding.vectors import Floats
from ...search.candidates import (
    EARLIER,
    SUCCESSORS,
    Best,
    Candidate,
    Last,
    Probe,
    Statistics,
    best,
    first_scores,
    saturated,
)
from ...search.words import fold, searched_text
from .index import Index
from .meaning_index import FAR

Rows = NDArray[np.intp]
Distances = NDArray[np.uint16]


def statistics(index: Index, terms: Sequence[int]) -> Statistics:
    notes = len(index.contents.rows)
    mean_length = float(index.length.values.sum()) / max(notes, 1)
    return Statistics(
        notes, mean_length, [len(index.words.holders(term)[0]) for term in terms], len(index.contents.archived)
    )


def candidates(index: Index, probe: Probe) -> list[Candidate]:
    search = _Search(index, probe)
    notes: dict[int, Note] = {}
    for selection in probe.best:
        search.add(notes, search.best_rows(selection), selection.where)
    for last in probe.last:
        search.add(notes, itertools.islice(search.last_rows(last), last.size), last.where)
    successors = {row: list(search.successors(note)) for row, note in notes.items() if probe.successors}
    linked = [index.contents.rows[id] for ids in successors.values() for id in ids]
    if probe.next_after is not None:
        leading = [row for row, note in notes.items() if note.source and probe.next_after in note.text]
        linked += [after for row in leading for after in search.around(row)[1]]
    search.add(notes, linked, probe.linked)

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


class _Search:
    def __init__(self, index: Index, probe: Probe) -> None:
        self._index, self._probe = index, probe
        self.passages: dict[int, tuple[float, int, bytes]] = {}  # by row: the best cosine so far, its part and bytes
        self._holders = [index.words.holders(term) for term in probe.terms]
        self._allowed = cache(index.allowed)
        self._distances: tuple[Floats, Distances, Distances] | None = None
        self._sources: dict[int, Rows] = {}

    def add(self, notes: dict[int, Note], rows: Iterable[int], where: Filter) -> None:
        for row in rows:
            # The index knows tags only by their hashes, so the note itself is checked too.
            if row not in notes and where.matches(note := self._index.contents.at(row)):
                notes[row] = note

    def best_rows(self, selection: Best) -> list[int]:
        allowed, lengths = self._allowed(selection.where), self._index.length.values
        by_words = np.zeros(len(allowed), np.float32)
        for (rows, counts), idf in zip(self._holders, () if selection.idf is None else selection.idf, strict=False):
            if idf and len(rows):
                by_words[rows] += idf * saturated(counts, lengths[rows], self._probe.mean_length)
        matching = np.flatnonzero((by_words > 0) & allowed)
        pool = np.union1d(matching[best(by_words[matching], selection.size)], self._near(selection, allowed))
        scores = first_scores(selection.word_share, by_words[pool], self.cosines(pool, selection.vector))
        return list(pool[best(scores, selection.size)].tolist())

    def _near(self, selection: Best, allowed: NDArray[np.bool_]) -> Rows:
        if selection.vector is None:
            return np.empty(0, np.intp)
        # Bits only approximate the cosine, and the more notes there are, the more of them come near by chance.
        count = int(selection.size * (2 + len(allowed) / 15_000))
        distances = self._distances_to(selection.vector)[1] | ~allowed * np.uint16(FAR)
        furthest = np.partition(distances, count)[count] if len(distances) > count else FAR
        rows = np.flatnonzero(distances <= min(furthest, FAR - 1))
        return rows[best(-distances[rows].astype(np.float32), count)]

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
        table = np.zeros((len(rows) + 1, len(self._holders)), np.int32)
        for column, (holders, counts) in enumerate(self._holders):
            table[place[holders], column] = counts
        return list(table[:-1].tolist())

    def last_rows(self, selection: Last) -> Iterator[int]:
        contents, part = self._index.contents, selection.containing or ""
        needle = part.encode()
        for row in np.flatnonzero(self._allowed(selection.where))[::-1].tolist():
            line = contents.lines[row] or b""
            # Most lines can be ruled out without decoding them.
            if (needle in line.lower() or not line.isascii()) and part in fold(searched_text(contents.at(row))):
                yield row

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
