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
from ...search.candidates import Candidate, Probe, best, first_scores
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


class _Stretch(NamedTuple):
    """Positions that are searched by meaning in one way."""

    after: int
    last: int
    wanted: int  # bits only approximate the cosine, so this is more than the probe's size
    by_graph: bool


class Search:
    def __init__(self, session: Session, totals: Totals, probe: Probe, model: int, pgvector: str) -> None:
        self._session, self._totals, self._probe = session, totals, probe
        self._vector = probe.vector if model else None
        self._passes, values = condition(probe.where)
        self._values: dict[str, Any] = values | {"notebook": totals.id, "model": model, "size": probe.size}
        self._distance = "0 * part"
        if self._vector is not None:
            self._distance = f"signs OPERATOR({pgvector.replace('%', '%%')}.<~>) %(signs)s::bit(384)"
            self._values["signs"] = signs(self._vector)

    def candidates(self, entries: Rows) -> list[Candidate]:
        """`entries` are the postings of the probe's terms."""
        matching, scores = postings.scores(self._probe, entries)
        nearest = self._nearest(self._pool(matching, scores))
        pool = np.array(sorted(nearest), np.intp)
        by_words = np.zeros(len(pool), np.float32)
        if len(matching):
            places = matching.searchsorted(pool).clip(max=len(matching) - 1)
            by_words = np.where(matching[places] == pool, scores[places], by_words)
        by_meaning = np.array([nearest[position][0] for position in pool.tolist()], np.float32)
        chosen = pool[best(first_scores(self._probe, by_words, by_meaning), self._probe.size)].tolist()
        return self._whole({position: nearest[position][1] for position in chosen})

    def _pool(self, matching: NDArray[np.intp], scores: Floats) -> Rows:
        """Rows of position, part and vector. A note with no vector has one row, with neither."""
        size, stretches, found = self._probe.size, self._stretches(), []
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
        size, written = self._probe.size, self._totals.written
        if self._vector is None:
            return []
        # The graph is shared, so a search of it takes longer as this notebook's share of it falls.
        own = max(written - GRAPH_AFTER, 0)
        if own < _GRAPH_COST * max(self._totals.graph_bytes / _GRAPH_BYTES_EACH / max(own, 1), 1):
            return [_Stretch(0, written, int(size * (2 + written / 30_000)) + 10, by_graph=False)]
        return [_Stretch(0, GRAPH_AFTER, size + 10, False), _Stretch(GRAPH_AFTER, written, 3 * size + 10, True)]

    def _expected(self, stretch: _Stretch) -> int:
        """Fewer notes than this mean that the filter, or one long note's passages, took up the places."""
        live, archived = self._totals.live, self._totals.archived
        notes = {False: live, True: archived, None: live + archived}[self._probe.where.archived]
        return min(notes, (self._probe.size + stretch.wanted) // 2)

    def _by_words(self, positions: NDArray[np.intp]) -> Statement:
        return self._statement(
            f"""SELECT t.position, p.part, p.vector FROM (
                SELECT position FROM unnest(%(positions)s::int[]) t (position) WHERE {self._is_allowed()} LIMIT %(size)s
            ) t LEFT JOIN LATERAL ({self._passages("t.position")}) p ON true""",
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
            ) t, LATERAL ({self._passages("t.position")}) p""",
            **stretch._asdict(),
        )

    def _few_allowed(self) -> NDArray[np.int32] | None:
        """The positions that pass a narrow filter. Among so few, the quick way would only waste its time."""
        if self._probe.where in (Filter(), EVERY_NOTE):
            return None
        allowed = self._allowed(limit=_FEW + 1)
        return allowed if len(allowed) <= _FEW else None

    def _allowed(self, limit: int | None = None) -> NDArray[np.int32]:
        ((packed,),) = self._session.rows(
            f"""SELECT coalesce(string_agg(int4send(position), ''), '') FROM (
                SELECT n.position FROM ebbnote_notes n WHERE n.notebook = {_NOTEBOOK} AND {self._passes} LIMIT %(limit)s
            ) allowed""",
            limit=limit,
            **self._values,
        )
        return np.frombuffer(packed, ">i4").astype(np.int32)

    def _nearest(self, rows: Sequence[Sequence[Any]]) -> dict[int, tuple[float, int]]:
        """From rows that start with position, part and vector: each note's best cosine, and that part; or NaN, -1."""
        nearest = {row[0]: (np.nan, -1) for row in rows}
        if self._vector is not None and (embedded := [row for row in rows if row[2] is not None]):
            values = cosines([row[2] for row in embedded], self._vector)
            for place in values.argsort().tolist():
                nearest[embedded[place][0]] = values[place], embedded[place][1]
        return nearest

    def _whole(self, parts: dict[int, int]) -> list[Candidate]:
        """The chosen notes, with the part that is nearest in each, and those that the probe's options add."""
        probe = self._probe
        wanted = "SELECT * FROM unnest(%(positions)s::int[], %(parts)s::int[]) t (position, part)"
        if probe.fill and len(parts) < probe.size:
            wanted += f" UNION ALL {self._last('n.position <> ALL (%(positions)s::int[])', probe.size - len(parts))}"
        if probe.fragment and is_storable(probe.fragment):
            wanted += f" UNION ALL {self._last('strpos(n.folded, %(fragment)s) > 0', probe.size)}"
        answers = f"""UNION ALL SELECT (
                SELECT min(position) FROM ebbnote_notes
                WHERE source = n.source AND source <> '' AND notebook = n.notebook AND position > n.position
            ), -1, n.id FROM wanted t, {_note_at("t.position")} WHERE strpos(n.text, '?') > 0 AND {self._passes}"""
        rows = self._session.rows(
            f"""WITH wanted AS ({wanted})
            SELECT n.position, p.part, p.vector, (
                SELECT tokens FROM ebbnote_tokens
                WHERE notebook = n.notebook AND position = n.position AND part = p.part
            ), t.follows, n.terms, {NOTE} FROM (
                SELECT position, max(part) AS part, max(follows) AS follows FROM (
                    SELECT *, NULL::text AS follows FROM wanted {answers if probe.answers else ""}
                ) t GROUP BY position
            ) t CROSS JOIN {_note_at("t.position")}
            LEFT JOIN LATERAL ({self._passages("t.position", "t.part IN (-1, part)")}) p ON true
            WHERE {self._passes}""",
            positions=array(parts),
            parts=array(parts.values()),
            fragment=probe.fragment,
            **self._values,
        )
        nearest = self._nearest(rows)
        return [self._candidate(row) for row in rows if row[1] in (None, nearest[row[0]][1])]

    def _candidate(self, row: Sequence[Any]) -> Candidate:
        position, part, vector, tokens, follows, packed = row[:6]
        terms = to_terms(packed)
        return Candidate(
            note=to_note(row),
            position=position,
            counts=[terms.count(term) for term in self._probe.terms],
            length=len(terms),
            passage=None if vector is None else Passage(vector, tokens),
            part=part or 0,
            follows=follows,
        )

    def _last(self, also: str, count: int) -> str:
        return f"""(SELECT n.position, -1 FROM ebbnote_notes n WHERE n.notebook = {_NOTEBOOK} AND {self._passes}
            AND {also} ORDER BY n.position DESC LIMIT {count})"""

    def _is_allowed(self) -> str:
        if self._probe.where == EVERY_NOTE or (self._probe.where == Filter() and not self._totals.archived):
            return "true"
        return (
            f"(SELECT {self._passes} FROM ebbnote_notes n WHERE n.notebook = {_NOTEBOOK} AND n.position = t.position)"
        )

    def _passages(self, position: str, also: str = "true") -> str:
        return f"""SELECT part, vector FROM ebbnote_passages
            WHERE notebook = {_NOTEBOOK} AND position = {position} AND model = %(model)s
            AND {"false" if self._vector is None else also} ORDER BY {self._distance} LIMIT {_PASSAGES_READ}"""

    def _statement(self, sql: str, **values: Any) -> Statement:
        return Statement(sql, self._values | values)


def _note_at(position: str) -> str:
    return f"LATERAL (SELECT * FROM ebbnote_notes WHERE notebook = {_NOTEBOOK} AND position = {position} OFFSET 0) n"


def _notes_in(rows: Rows) -> int:
    return len({row[0] for row in rows})
