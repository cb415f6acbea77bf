"""Choosing a question's candidates from the index."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...domain.curve import NotebookSettings
from ...domain.filters import Filter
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
from .meaning_index import Comparison, Nearest
from .table import Mask, Rows
from .word_index import NO_HOLDERS


def statistics(index: Index, terms: Sequence[int], *, has_conversations: bool) -> Statistics:
    contents = index.contents
    return Statistics(
        notes=len(contents.rows),
        mean_length=float(index.length.values.sum()) / max(len(contents.rows), 1),
        holders=[len(index.words.holders(term)[0]) for term in terms],
        archived=len(contents.archived),
        settings=contents.settings or NotebookSettings(),
        has_conversations=has_conversations,
    )


class Search:
    def __init__(self, index: Index, probe: Probe) -> None:
        self._index, self._probe = index, probe
        # For each holder of each term: its row, its count, and the term's place in the probe.
        holders = [index.words.holders(term) for term in probe.terms]
        self._rows, self._counts = map(np.concatenate, zip(NO_HOLDERS, *holders, strict=True))
        self._columns = np.arange(len(holders), dtype=np.int16).repeat([len(rows) for rows, _ in holders])
        self._nearest: dict[int, Nearest] = {}  # by row, its best passage so far
        self._comparison: Comparison | None = None  # the last, which the next selection may share
        self._masks: dict[Filter, Mask] = {}
        self._sources: dict[int, Rows] = {}

    def candidates(self) -> list[Candidate]:
        index, probe, contents = self._index, self._probe, self._index.contents
        rows = [row for selection in probe.best for row in self._best_rows(selection)]
        for last in probe.last:
            rows += itertools.islice(index.last_containing(self._allowed(last.where), last.containing or ""), last.size)
        notes = {row: contents.at(row) for row in dict.fromkeys(rows)}
        successors = {
            row: list(self._successors(note))
            for row, note in notes.items()
            if probe.successors and (note.doubt or note.replaced_by)
        }
        linked = [contents.rows[id] for ids in successors.values() for id in ids]
        if probe.next_after is not None:
            leading = [row for row, note in notes.items() if note.source and probe.next_after in note.text]
            linked += [after for row in leading for after in self._around(row)[1]]
        notes |= {row: contents.at(row) for row in linked if row not in notes and self._allowed(probe.linked)[row]}

        if unread := [row for row in notes if row not in self._nearest]:
            self._cosines(unread, next((one.vector for one in probe.best if one.vector is not None), None))
        chosen = np.array(list(notes), np.intp)
        lengths = index.length.values[chosen].tolist()
        return [
            Candidate(
                note=note,
                position=row,
                counts=counts,
                length=int(length),
                passage=index.meanings.passage(self._nearest[row]) if row in self._nearest else None,
                part=self._nearest[row].part if row in self._nearest else 0,
                earlier=self._around(row)[0] if note.source else (),
                successors=successors.get(row, ()),
            )
            for (row, note), counts, length in zip(notes.items(), self._term_counts(chosen), lengths, strict=True)
        ]

    def _best_rows(self, selection: Best) -> list[int]:
        allowed, pool = self._allowed(selection.where), []
        if selection.vector is not None:
            # Bits only approximate the cosine, and the more notes there are, the more of them come near by chance.
            count = int(selection.size * (1.5 + len(allowed) / 20_000))
            pool = self._compared(selection.vector).near_rows(allowed, count)
        by_words = np.zeros(len(allowed), np.float32)
        if selection.idf is not None and len(self._rows):
            worth = saturated(self._counts, self._index.length.values[self._rows], self._probe.mean_length)
            np.add.at(by_words, self._rows, worth * selection.idf[self._columns])
            matching = ((by_words > 0) & allowed).nonzero()[0]
            pool += matching[best(by_words[matching], selection.size)].tolist()
        rows = sorted(set(pool))
        scores = first_scores(selection.word_share, by_words[rows], self._cosines(rows, selection.vector))
        return [rows[place] for place in best(scores, selection.size).tolist()]

    def _allowed(self, where: Filter) -> Mask:
        if where not in self._masks:
            self._masks[where] = self._index.table.matching(where)
        return self._masks[where]

    def _compared(self, vector: Floats) -> Comparison:
        if self._comparison is None or self._comparison.vector is not vector:
            self._comparison = Comparison(self._index.meanings, vector)
        return self._comparison

    def _cosines(self, rows: list[int], vector: Floats | None) -> Floats:
        """NaN for a row with no vector. Also keeps each row's nearest passage."""
        found = {} if vector is None else self._compared(vector).nearest(rows)
        self._nearest |= {row: one for row, one in found.items() if one > self._nearest.get(row, ())}
        return np.array([found[row].cosine if row in found else math.nan for row in rows], np.float32)

    def _term_counts(self, rows: Rows) -> list[list[int]]:
        place = np.full(len(self._index.length), -1, np.int32)  # all other rows fall into the table's extra line
        place[rows] = np.arange(len(rows))
        table = np.zeros((len(rows) + 1, len(self._probe.terms)), np.int32)
        table[place[self._rows], self._columns] = self._counts
        return list(table[:-1].tolist())

    def _around(self, row: int) -> tuple[list[int], list[int]]:
        """Among the rows of its source: those just before it, nearest first, and the next if there is one."""
        sources = self._index.table["source"]
        source = int(sources[row])
        if source not in self._sources:
            self._sources[source] = np.flatnonzero(sources == source)
        rows = self._sources[source]
        at = int(rows.searchsorted(row))
        return rows[max(at - EARLIER, 0) : at][::-1].tolist(), rows[at + 1 : at + 2].tolist()

    def _successors(self, note: Note) -> Iterator[str]:
        for _ in range(SUCCESSORS):
            if not (id := note.replaced_by or note.doubted_by) or not (newer := self._index.contents.note(id)):
                return
            note = newer
            yield note.id
