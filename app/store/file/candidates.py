"""Choosing a question's candidates from the index."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...embedding.vectors import Floats
from ...search.candidates import Candidate, Probe, Statistics, best, first_scores, saturated
from ...search.words import fold, searched_text
from .index import Index
from .meaning_index import FAR

Rows = NDArray[np.intp]


def statistics(index: Index, terms: Sequence[int]) -> Statistics:
    notes = len(index.contents.rows)
    mean_length = float(index.length.values.sum()) / max(notes, 1)
    return Statistics(notes, mean_length, [len(index.words.holders(term)[0]) for term in terms])


def candidates(index: Index, probe: Probe) -> list[Candidate]:
    search = _Search(index, probe)
    rows = search.best_rows()
    if probe.fill and len(rows) < probe.size:
        last = np.flatnonzero(search.allowed)[::-1][: probe.size].tolist()
        rows = list(dict.fromkeys(rows + last))[: probe.size]
    if probe.fragment:
        rows += itertools.islice(search.containing(probe.fragment), probe.size)
    notes = {row: index.contents.at(row) for row in rows}
    follows = {}
    if probe.answers:
        questions = [(row, note) for row, note in notes.items() if note.source and "?" in note.text]
        follows = {after: note.id for row, note in questions if (after := search.next_in_source(row))}
        notes |= {row: index.contents.at(row) for row in follows if row not in notes}

    chosen = np.array(list(notes), np.intp)
    if unread := [row for row in notes if row not in search.passages]:
        search.cosines(np.array(unread, np.intp))
    found = []
    for (row, note), counts, length in zip(
        notes.items(), search.counts(chosen), index.length.values[chosen].tolist(), strict=True
    ):
        part, data = search.passages.get(row, (0, b""))
        passage = index.meanings.passage(data) if data else None
        found.append(
            Candidate(
                note=note,
                position=row,
                counts=counts,
                length=int(length),
                passage=passage,
                part=part,
                follows=follows.get(row),
            )
        )
    # The index knows tags by their hashes, so the note has the last word.
    return [candidate for candidate in found if probe.where.matches(candidate.note)]


class _Search:
    def __init__(self, index: Index, probe: Probe) -> None:
        self._index, self._probe = index, probe
        self.allowed = index.allowed(probe.where)
        self.passages: dict[int, tuple[int, bytes]] = {}
        self._holders = [index.words.holders(term) for term in probe.terms]
        if probe.vector is not None:
            self._by_passage, self._by_row = index.meanings.distances(probe.vector)

    def best_rows(self) -> list[int]:
        probe = self._probe
        by_words = np.zeros(len(self.allowed), np.float32)
        for (rows, counts), idf in zip(self._holders, probe.idf, strict=True):
            by_words[rows] += idf * saturated(counts, self._index.length.values[rows], probe.mean_length)
        matching = np.flatnonzero((by_words > 0) & self.allowed)
        pool = np.array(
            sorted({*matching[best(by_words[matching], probe.size)].tolist(), *self._near().tolist()}), np.intp
        )
        scores = first_scores(probe, by_words[pool], self.cosines(pool))
        return list(pool[best(scores, probe.size)].tolist())

    def _near(self) -> Rows:
        if self._probe.vector is None:
            return np.empty(0, np.intp)
        # Bits only approximate the cosine, and the more notes there are, the more of them come near by chance.
        count = int(self._probe.size * (2 + len(self.allowed) / 15_000))
        distances = self._by_row | ~self.allowed * np.uint16(FAR)
        furthest = np.partition(distances, count)[count] if len(distances) > count else FAR
        rows = np.flatnonzero(distances <= min(furthest, FAR - 1))
        return rows[best(-distances[rows].astype(np.float32), count)]

    def cosines(self, rows: Rows) -> Floats:
        """Also notes each row's nearest passage."""
        if self._probe.vector is None:
            return np.full(len(rows), np.nan, np.float32)
        values, passages = self._index.meanings.nearest(rows, self._probe.vector, self._by_passage)
        self.passages |= passages
        return values

    def counts(self, rows: Rows) -> list[list[int]]:
        place = np.full(len(self.allowed), -1, np.int32)  # all other rows fall into the table's extra line
        place[rows] = np.arange(len(rows))
        table = np.zeros((len(rows) + 1, len(self._holders)), np.int32)
        for column, (holders, counts) in enumerate(self._holders):
            table[place[holders], column] = counts
        return list(table[:-1].tolist())

    def containing(self, fragment: str) -> Iterator[int]:
        contents, needle = self._index.contents, fragment.encode()
        for row in np.flatnonzero(self.allowed)[::-1].tolist():
            line = contents.lines[row] or b""
            # Most lines can be ruled out without decoding them.
            if (needle in line.lower() or not line.isascii()) and fragment in fold(searched_text(contents.at(row))):
                yield row

    def next_in_source(self, row: int) -> int | None:
        sources = self._index.source.values
        after = row + 1
        if after < len(sources) and sources[after] != sources[row]:
            after += int((sources[after:] == sources[row]).argmax())
        return after if after < len(sources) and sources[after] == sources[row] and self.allowed[after] else None
