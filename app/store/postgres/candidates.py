"""Choosing a question's candidates, in three round trips: the postings, a pool's vectors, and the chosen notes.

The pool is the best notes by words and the nearest by bits. Each is first sought among the few that look best, with
the filter applied to those. Where too few pass, or are likely to, the search starts from the filter instead.

Each look-up by position is a subquery of its own. Given a join, a planner that underrates a notebook reads all of it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...domain.filters import EVERY_NOTE, Filter
from ...embedding.vectors import Floats, Passage, cosines
from ...search.candidates import EARLIER, SUCCESSORS, Best, Candidate, Probe, best, first_scores
from . import postings
from .passages import signs
from .rows import NOTE, Totals, condition, is_storable, to_note, to_terms
from .session import Rows, Session, Statement, array

# Passages of later notes are in the graph. The same number is in the condition of ebbnote_passages_graph.
GRAPH_AFTER = 2000
# A search of the graph takes as long as comparing this many passages one by one, which is exact.
_GRAPH_COST = 8000
_GRAPH_BYTES_EACH = 350
_FEW = 3000  # notes that pass a filter
# For each note that is wanted, how many are tried against the filter.
_TRIED = 4
# Of a long note's passages, how many of the nearest by bits are compared exactly.
_PASSAGES_READ = 3

_NOTEBOOK = "(SELECT %(notebook)s::int)"
_SAME_SOURCE = "source = n.source AND source <> '' AND notebook = n.notebook"


class _Stretch(NamedTuple):
    """Positions that are searched by meaning in one way."""

    after: int
    last: int
    wanted: int  # bits only approximate the cosine, so this is more than the selection's size
    by_graph: bool


class Search:
    def __init__(self, session: Session, totals: Totals, probe: Probe, model: int, pgvector: str) -> None:
        self._session, self._probe = session, probe
        self._selections = [_Selection(session, totals, selection, model, pgvector) for selection in probe.best]
        # Its vector chooses the passages of the notes that no vector selected.
        self._first = next(
            (selection for selection in self._selections if selection.vector is not None),
            _Selection(session, totals, Best(where=EVERY_NOTE, size=0), model, pgvector),
        )

    def candidates(self, entries: Rows) -> list[Candidate]:
        """`entries` are the postings of the probe's terms."""
        chosen = [one for selection in self._selections for one in selection.chosen(entries, self._probe.mean_length)]
        return self._whole({position: part for _, position, part in sorted(chosen)})

    def _whole(self, parts: dict[int, int]) -> list[Candidate]:
        """The chosen notes, with the part that is nearest in each, and the others that the probe asks for."""
        probe, values = self._probe, dict(self._first.values)
        wanted = "SELECT * FROM unnest(%(positions)s::int[], %(parts)s::int[]) t (position, part)"
        for number, last in enumerate(probe.last):
            if is_storable(last.containing or ""):
                values[f"containing{number}"] = last.containing or ""
                wanted += f""" UNION ALL (SELECT n.position, -1 FROM ebbnote_notes n WHERE n.notebook = {_NOTEBOOK}
                    AND {_passes(last.where, f"last{number}", values)} AND strpos(n.folded, %(containing{number})s) > 0
                    ORDER BY n.position DESC LIMIT {last.size})"""
        passes = _passes(probe.linked, "linked", values)
        rows = self._session.rows(
            f"""WITH RECURSIVE wanted AS ({wanted}), chain (start, step, position, id, next) AS (
                SELECT n.position, 0, n.position, n.id, n.replaced_by FROM wanted t, {_note_at("t.position")}
                WHERE %(successors)s
                UNION SELECT c.start, c.step + 1, n.position, n.id, n.replaced_by FROM chain c, LATERAL (
                    SELECT * FROM ebbnote_notes WHERE id = c.next AND notebook = {_NOTEBOOK} OFFSET 0
                ) n WHERE c.next IS NOT NULL AND c.step < {SUCCESSORS}
            ), linked AS (
                SELECT position FROM chain WHERE step > 0 UNION ALL SELECT (
                    SELECT min(position) FROM ebbnote_notes WHERE {_SAME_SOURCE} AND position > n.position
                ) FROM wanted t, {_note_at("t.position")} WHERE strpos(n.text, %(next_after)s) > 0
            )
            SELECT n.position, p.part, p.vector, (
                SELECT tokens FROM ebbnote_tokens
                WHERE notebook = n.notebook AND position = n.position AND part = p.part
            ), n.terms, ARRAY(
                SELECT position FROM ebbnote_notes WHERE {_SAME_SOURCE} AND position < n.position
                ORDER BY position DESC LIMIT {EARLIER}
            ), ARRAY(SELECT id FROM chain WHERE start = n.position AND step > 0 ORDER BY step), {NOTE} FROM (
                SELECT position, max(part) AS part FROM (
                    SELECT * FROM wanted
                    UNION ALL SELECT n.position, -1 FROM linked t, {_note_at("t.position")} WHERE {passes}
                ) t GROUP BY position
            ) t CROSS JOIN {_note_at("t.position")}
            LEFT JOIN LATERAL ({self._first.passages("t.position", "t.part IN (-1, part)")}) p ON true""",
            positions=array(parts),
            parts=array(parts.values()),
            next_after=probe.next_after,
            successors=probe.successors,
            **values,
        )
        nearest = self._first.nearest(rows)
        found = [self._candidate(row) for row in rows if row[1] in (None, nearest[row[0]][1])]
        # A note may have changed since the round trip that chose it.
        filters = [probe.linked, *(one.where for one in probe.best), *(one.where for one in probe.last)]
        return [one for one in found if any(where.matches(one.note) for where in filters)]

    def _candidate(self, row: Sequence[Any]) -> Candidate:
        position, part, vector, tokens, packed, earlier, successors = row[:7]
        terms = to_terms(packed)
        return Candidate(
            note=to_note(row),
            position=position,
            counts=[terms.count(term) for term in self._probe.terms],
            length=len(terms),
            passage=None if vector is None else Passage(vector, tokens),
            part=part or 0,
            earlier=earlier,
            successors=successors,
        )


class _Selection:
    def __init__(self, session: Session, totals: Totals, selection: Best, model: int, pgvector: str) -> None:
        self._session, self._totals, self._best = session, totals, selection
        self.vector = selection.vector if model else None
        self._passes, values = condition(selection.where)
        self.values: dict[str, Any] = values | {"notebook": totals.id, "model": model, "size": selection.size}
        self._distance = "0 * part"
        if self.vector is not None:
            self._distance = f"signs OPERATOR({pgvector.replace('%', '%%')}.<~>) %(signs)s::bit(384)"
            self.values["signs"] = signs(self.vector)

    def chosen(self, entries: Rows, mean_length: float) -> list[tuple[float, int, int]]:
        """Each note's cosine, position and nearest part. With no vector, the cosine and the part are -1."""
        matching, scores = postings.scores(self._best.idf, mean_length, entries)
        nearest = self.nearest(self._pool(matching, scores))
        pool = np.array(sorted(nearest), np.intp)
        by_words = np.zeros(len(pool), np.float32)
        if len(matching):
            places = matching.searchsorted(pool).clip(max=len(matching) - 1)
            by_words = np.where(matching[places] == pool, scores[places], by_words)
        by_meaning = np.array([nearest[position][0] for position in pool.tolist()], np.float32)
        chosen = pool[best(first_scores(self._best.word_share, by_words, by_meaning), self._best.size)].tolist()
        return [(np.fmax(nearest[position][0], -1), position, nearest[position][1]) for position in chosen]

    def _pool(self, matching: NDArray[np.intp], scores: Floats) -> Rows:
        """Rows of position, part and vector. A note with no vector has one row, with neither."""
        size, stretches, found = self._best.size, self._stretches(), []
        allowed = self._few_allowed()
        words_are_short = allowed is not None
        if allowed is None:
            tried = matching[best(scores, size * _TRIED)]
            by_words, near = self._quickly(tried, stretches)
            found = [by_words, *near]
            words_are_short = _notes_in(by_words) < size and len(tried) < len(matching)
            stretches = [s for s, rows in zip(stretches, near, strict=True) if _notes_in(rows) < self._expected(s)]
        again = [self._from_filter(stretch) for stretch in stretches]
        if words_are_short:
            passing = np.isin(matching, self._allowed() if allowed is None else allowed)
            again.append(self._by_words(matching[passing][best(scores[passing], size)]))
        if again:
            found += self._session.run(*again)
        return [row for rows in found for row in rows]

    def _quickly(self, tried: NDArray[np.intp], stretches: list[_Stretch]) -> tuple[Rows, list[Rows]]:
        statements = [self._by_words(tried), *(self._by_scan(s) for s in stretches if not s.by_graph)]
        if not (stretches and stretches[-1].by_graph):
            by_words, *near = self._session.run(*statements)
            return by_words, near
        by_words, early, _, late = self._session.run(*statements, *self._by_graph(stretches[-1]))
        return by_words, [early, late]

    def _stretches(self) -> list[_Stretch]:
        size, written = self._best.size, self._totals.written
        if self.vector is None:
            return []
        # The graph is shared, so a search of it takes longer as this notebook's share of it falls.
        own = max(written - GRAPH_AFTER, 0)
        if own < _GRAPH_COST * max(self._totals.graph_bytes / _GRAPH_BYTES_EACH / max(own, 1), 1):
            return [_Stretch(0, written, int(size * (2 + written / 30_000)) + 10, by_graph=False)]
        return [_Stretch(0, GRAPH_AFTER, size + 10, False), _Stretch(GRAPH_AFTER, written, 3 * size + 10, True)]

    def _expected(self, stretch: _Stretch) -> int:
        """Fewer notes than this mean that the filter, or one long note's passages, took up the places."""
        live, archived = self._totals.live, self._totals.archived
        notes = {False: live, True: archived, None: live + archived}[self._best.where.archived]
        return min(notes, (self._best.size + stretch.wanted) // 2)

    def _by_words(self, positions: NDArray[np.intp]) -> Statement:
        return self._statement(
            f"""SELECT t.position, p.part, p.vector FROM (
                SELECT position FROM unnest(%(positions)s::int[]) t (position) WHERE {self._is_allowed()} LIMIT %(size)s
            ) t LEFT JOIN LATERAL ({self.passages("t.position")}) p ON true""",
            positions=array(positions.tolist()),
        )

    def _by_scan(self, stretch: _Stretch) -> Statement:
        # Adding 0 keeps the planner from the graph.
        where = f"notebook = {_NOTEBOOK} AND position > %(after)s AND position <= %(last)s"
        return self._first_allowed(where, f"({self._distance}) + 0, position DESC", stretch)

    def _by_graph(self, stretch: _Stretch) -> tuple[Statement, Statement]:
        # Without a sort, the graph is the only way to order passages. This lasts to the end of the round trip.
        steering = Statement(
            """SELECT set_config('enable_sort', 'off', true), set_config('hnsw.ef_search', %(breadth)s, true),
                set_config('hnsw.iterative_scan', 'relaxed_order', true)""",
            {"breadth": str(min(max(stretch.wanted, 64), 1000))},
        )
        where = f"notebook = {_NOTEBOOK} AND position > {GRAPH_AFTER}"
        return steering, self._first_allowed(where, self._distance, stretch)

    def _first_allowed(self, where: str, order: str, stretch: _Stretch) -> Statement:
        return self._statement(
            f"""SELECT * FROM (
                SELECT position, part, vector FROM ebbnote_passages WHERE {where} AND model = %(model)s
                ORDER BY {order} LIMIT {stretch.wanted * _TRIED}
            ) t WHERE {self._is_allowed()} LIMIT %(wanted)s""",
            **stretch._asdict(),
        )

    def _from_filter(self, stretch: _Stretch) -> Statement:
        return self._statement(
            f"""SELECT t.position, p.part, p.vector FROM (
                SELECT n.position, (
                    SELECT min({self._distance}) FROM ebbnote_passages
                    WHERE notebook = {_NOTEBOOK} AND position = n.position
                ) AS distance
                FROM ebbnote_notes n WHERE n.notebook = {_NOTEBOOK} AND {self._passes}
                    AND n.position > %(after)s AND n.position <= %(last)s AND n.model + 0 = %(model)s
                ORDER BY distance, n.position DESC LIMIT %(wanted)s
            ) t, LATERAL ({self.passages("t.position")}) p""",
            **stretch._asdict(),
        )

    def _few_allowed(self) -> NDArray[np.int32] | None:
        """The positions that pass a narrow filter. Among so few, the quick way would only waste its time."""
        if self._best.where in (Filter(), EVERY_NOTE):
            return None
        allowed = self._allowed(limit=_FEW + 1)
        return allowed if len(allowed) <= _FEW else None

    def _allowed(self, limit: int | None = None) -> NDArray[np.int32]:
        ((packed,),) = self._session.rows(
            f"""SELECT coalesce(string_agg(int4send(position), ''), '') FROM (
                SELECT n.position FROM ebbnote_notes n WHERE n.notebook = {_NOTEBOOK} AND {self._passes} LIMIT %(limit)s
            ) allowed""",
            limit=limit,
            **self.values,
        )
        return np.frombuffer(packed, ">i4").astype(np.int32)

    def nearest(self, rows: Sequence[Sequence[Any]]) -> dict[int, tuple[float, int]]:
        """From rows that start with position, part and vector: each note's best cosine, and that part; or NaN, -1."""
        nearest = {row[0]: (np.nan, -1) for row in rows}
        if self.vector is not None and (embedded := [row for row in rows if row[2] is not None]):
            values = cosines([row[2] for row in embedded], self.vector)
            for place in values.argsort().tolist():
                nearest[embedded[place][0]] = values[place], embedded[place][1]
        return nearest

    def _is_allowed(self) -> str:
        if self._best.where == EVERY_NOTE or (self._best.where == Filter() and not self._totals.archived):
            return "true"
        return (
            f"(SELECT {self._passes} FROM ebbnote_notes n WHERE n.notebook = {_NOTEBOOK} AND n.position = t.position)"
        )

    def passages(self, position: str, also: str = "true") -> str:
        return f"""SELECT part, vector FROM ebbnote_passages
            WHERE notebook = {_NOTEBOOK} AND position = {position} AND model = %(model)s
            AND {"false" if self.vector is None else also} ORDER BY {self._distance} LIMIT {_PASSAGES_READ}"""

    def _statement(self, sql: str, **values: Any) -> Statement:
        return Statement(sql, self.values | values)


def _note_at(position: str) -> str:
    return f"LATERAL (SELECT * FROM ebbnote_notes WHERE notebook = {_NOTEBOOK} AND position = {position} OFFSET 0) n"


def _notes_in(rows: Rows) -> int:
    return len({row[0] for row in rows})


def _passes(where: Filter, prefix: str, values: dict[str, Any]) -> str:
    """A filter's condition. Its values are added under a prefix, so that one statement can hold several filters."""
    sql, own = condition(where)
    values |= {f"{prefix}_{name}": value for name, value in own.items()}
    return sql.replace("%(", f"%({prefix}_")
