"""Choosing a question's candidates from the index."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...domain.curve import NotebookSettings
from ...domain.filters import Filter
from ...domain.note import Note
from ...embedding.vectors import Floats
from ...language.words import fold, searched_text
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
from .columns import Mask, Rows
from .index import Index
from .meaning_index import Comparison, Nearest
from .word_index import NO_HOLDERS

_BLOCK = 128  # notes that are searched for a fragment at once


def statistics(index: Index, terms: Sequence[int], *, has_conversations: bool) -> Statistics:
    contents = index.contents
    return Statistics(
        notes=len(contents.rows),
        mean_length=float(index.words.lengths.values.sum()) / max(len(contents.rows), 1),
        holders=[len(index.words.holders(term)[0]) for term in terms],
        archived=len(contents.archived),
        settings=contents.settings or NotebookSettings(),
        has_conversations=has_conversations,
    )


class IndexSearch:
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
        probe, contents = self._probe, self._index.contents
        rows = [row for selection in probe.best for row in self._best_rows(selection)]
        for selection in probe.last:
            rows += itertools.islice(self._last_rows(selection), selection.size)
        notes = {row: contents.at(row) for row in dict.fromkeys(rows)}

        successors = {}
        if probe.successors:
            successors = {row: list(self._successors(note)) for row, note in notes.items() if _successor(note)}
        linked = [contents.rows[id] for ids in successors.values() for id in ids]
        if probe.next_after is not None:
            leading = [row for row, note in notes.items() if note.source and probe.next_after in note.text]
            linked += [after for row in leading for after in self._around(row)[1]]
        notes |= {row: contents.at(row) for row in linked if row not in notes and self._allowed(probe.linked)[row]}

        if unread := [row for row in notes if row not in self._nearest]:
            self._cosines(unread, next((one.vector for one in probe.best if one.vector is not None), None))
        chosen = np.array(list(notes), np.intp)
        lengths = self._index.words.lengths.values[chosen].tolist()
        return [
            Candidate(
                note=note,
                position=row,
                counts=counts,
                length=int(length),
                passage=self._nearest[row].passage if row in self._nearest else None,
                part=self._nearest[row].part if row in self._nearest else 0,
                earlier=self._around(row)[0] if note.source else (),
                successors=successors.get(row, ()),
            )
            for (row, note), counts, length in zip(notes.items(), self._term_counts(chosen), lengths, strict=True)
        ]

    def _best_rows(self, selection: Best) -> list[int]:
        allowed = self._allowed(selection.where)
        pool = []
        if selection.vector is not None:
            # Bits only approximate the cosine, and the more notes there are, the more of them come near by chance.
            count = int(selection.size * (1.5 + len(allowed) / 20_000))
            pool = self._compared(selection.vector).near_rows(allowed, count)
        by_words = np.zeros(len(allowed), np.float32)
        if selection.idf is not None and len(self._rows):
            lengths = self._index.words.lengths.values[self._rows]
            worth = saturated(self._counts, lengths, self._probe.mean_length)
            np.add.at(by_words, self._rows, worth * selection.idf[self._columns])
            matching = ((by_words > 0) & allowed).nonzero()[0]
            pool += matching[best(by_words[matching], selection.size)].tolist()
        rows = sorted(set(pool))
        scores = first_scores(selection.word_share, by_words[rows], self._cosines(rows, selection.vector))
        return [rows[place] for place in best(scores, selection.size).tolist()]

    def _last_rows(self, selection: Last) -> Iterator[int]:
        """Most blocks of notes can be ruled out at once, and most notes without decoding them."""
        contents, is_ascii = self._index.contents, self._index.table["is_ascii"]
        allowed = self._allowed(selection.where)
        fragment = selection.containing or ""
        needle = fragment.encode()
        for end in range(len(contents.packed), 0, -_BLOCK):
            block = slice(max(end - _BLOCK, 0), end)
            may_hold = allowed[block]
            if needle not in b"".join(contents.packed[block]).lower():
                may_hold = may_hold & ~is_ascii[block]
            for row in (np.flatnonzero(may_hold)[::-1] + block.start).tolist():
                is_possible = not is_ascii[row] or needle in contents.packed[row].lower()
                if is_possible and fragment in fold(searched_text(contents.at(row))):
                    yield row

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
        place = np.full(len(self._index.words.lengths), -1, np.int32)  # all other rows fall into the table's extra line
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
            newer = self._index.contents.note(_successor(note) or "")
            if newer is None:
                return
            yield newer.id
            note = newer


def _successor(note: Note) -> str | None:
    return note.replaced_by or note.doubted_by
