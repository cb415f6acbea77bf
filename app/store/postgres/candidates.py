"""Choosing a probe's candidates in one statement, so that the database sends only the chosen notes.

A selection's pool is the best notes by words and the nearest by bits. The nearest are sought among the few that look
best, with the filter applied to those. Where too few pass, or are likely to, the search starts from the filter instead.
"""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ...domain.filters import EVERY_NOTE, Filter
from ...embedding.vectors import Floats, Passage
from ...search.candidates import EARLIER, SUCCESSORS, Best, Candidate, Last, Probe
from . import passages, postings
from .conditions import condition
from .passages import Towards
from .pipeline import bind
from .reader import matching
from .rows import NOTE, is_storable, note_at, note_with_id, to_note, to_terms
from .session import NAME, NOTEBOOK

# Passages of later notes are in the graph. The same number is in the condition of ebbnote_passages_graph.
GRAPH_AFTER = 2000
# A search of the graph takes as long as comparing this many passages one by one, which is exact.
_GRAPH_COST = 8000
_GRAPH_BYTES_EACH = 350
_FEW = 1000  # notes that pass a filter
_TRIED, _MOST_FACTOR = 14, 4  # passages tried against the filter, and notes in the pool, for each note that is wanted
# A question of more tokens is matched by the caller, since that takes the database long and saves few bytes.
_MOST_TOKENS = 96

# The graph is shared, so a search of it takes longer as this notebook's share of it falls.
_USES_GRAPH = f"""SELECT greatest(written - {GRAPH_AFTER}, 0) ^ 2 >= {_GRAPH_COST}::float8 * greatest(
    written - {GRAPH_AFTER}, pg_relation_size('ebbnote_passages_graph') / {_GRAPH_BYTES_EACH}, 1
) FROM ebbnote_notebooks WHERE name = {NAME}"""
# Bits only approximate the cosine, and the more notes there are, the more of them come near by chance.
_POOL_FACTOR = f"SELECT 1.5 + written / 20000.0 FROM ebbnote_notebooks WHERE name = {NAME}"
_SAME_SOURCE = "source = n.source AND source <> '' AND notebook = n.notebook"


class CandidateQuery:
    def __init__(self, probe: Probe, model: int, pgvector: str) -> None:
        self._probe, self._model, self._pgvector = probe, model, pgvector
        self._shared: dict[str, str] = {}  # the names of queries that several parts may use, by their SQL

    def settings(self) -> str:
        """To run before the statement, in the same transaction."""
        breadth = min(64 + _MOST_FACTOR * max((one.size for one in self._probe.best), default=0), 1000)
        return f"""SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true),
            set_config('enable_seqscan', 'off', true), set_config('hnsw.ef_search', '{breadth}', true)"""

    def statement(self) -> str:
        probe = self._probe
        chosen = [*map(self._best, probe.best), *map(self._last, probe.last), "SELECT 0, 0, 0 WHERE false"]
        first = self._towards(next((one.vector for one in probe.best if one.vector is not None), None))
        question = _tokens_to_match(probe)
        tokens = "tokens" if question is None else passages.token_matches(self._pgvector, question)
        statement = f"""{"".join(f"{name} AS MATERIALIZED ({sql}), " for sql, name in self._shared.items())}
            chosen (position, part, cosine) AS (({") UNION ALL (".join(chosen)})),
            chain (start, step, position, id, next, is_asking) AS (
                SELECT n.position, 0, n.position, n.id, coalesce(n.replaced_by, n.doubted_by),
                    strpos(n.text, {bind(probe.next_after)}) > 0
                FROM chosen t, {note_at("t.position")}
                UNION SELECT c.start, c.step + 1, n.position, n.id, coalesce(n.replaced_by, n.doubted_by), false
                FROM chain c, {note_with_id("c.next")}
                WHERE c.next IS NOT NULL AND c.step < {SUCCESSORS if probe.successors else 0}
            ), linked (position) AS (
                SELECT position FROM chain WHERE step > 0 UNION ALL
                SELECT (SELECT min(position) FROM ebbnote_notes WHERE {_SAME_SOURCE} AND position > n.position)
                FROM chain t, {note_at("t.position")} WHERE is_asking
            )
            SELECT n.position, p.part, p.vector, (
                SELECT {tokens} FROM ebbnote_tokens
                WHERE notebook = n.notebook AND position = n.position AND part = p.part
            ), n.terms, nullif(ARRAY(
                SELECT position FROM ebbnote_notes WHERE {_SAME_SOURCE} AND position < n.position
                ORDER BY position DESC LIMIT {EARLIER}
            ), '{{}}'), (SELECT array_agg(id ORDER BY step) FROM chain WHERE start = n.position AND step > 0), {NOTE}
            FROM (
                SELECT DISTINCT ON (position) * FROM (
                    TABLE chosen UNION ALL SELECT n.position, NULL, NULL FROM linked t, {note_at("t.position")}
                    WHERE {condition(probe.linked)}
                ) t ORDER BY position, cosine DESC NULLS LAST
            ) t CROSS JOIN {note_at("t.position")} LEFT JOIN LATERAL (
                SELECT part, vector FROM ebbnote_passages WHERE notebook = n.notebook AND position = n.position
                AND part = coalesce(t.part, (SELECT part FROM ({_nearest(first)}) p)) OFFSET 0
            ) p ON true"""
        # Planning each look-up of the notebook would take a fifth of the time.
        return f"WITH RECURSIVE book AS MATERIALIZED {NOTEBOOK}, {statement.replace(NOTEBOOK, '(TABLE book)')}"

    def _best(self, selection: Best) -> str:
        """A query for the position, nearest part and cosine of each of the best notes by `first_scores`."""
        towards, scores, share = self._towards(selection.vector), self._by_words(selection.idf), selection.word_share
        by_words = "score / greatest(max(score) OVER (), 1e-6)"
        by_meaning = "greatest(cosine, 0) / greatest(max(cosine) OVER (), 1e-6)"
        return f"""WITH near (position) AS ({self._near(selection, towards) if towards else "SELECT 0 WHERE false"})
            SELECT position, part, cosine FROM (SELECT position, max(score) AS score FROM (
                (SELECT * FROM {scores} t WHERE {self._is_allowed(selection.where)} LIMIT {selection.size})
                UNION ALL SELECT * FROM {scores} WHERE (position IN (TABLE near)) IS TRUE
                UNION ALL SELECT position, 0 FROM near
            ) pool GROUP BY position) t LEFT JOIN LATERAL ({_nearest(towards)}) p ON true
            ORDER BY CASE WHEN cosine IS NULL THEN {by_words} ELSE {share} * {by_words} + {1 - share} * {by_meaning} END
            DESC, position DESC LIMIT {selection.size}"""

    def _near(self, selection: Best, towards: Towards) -> str:
        where, tried, uses_graph = selection.where, _TRIED * selection.size, f"(TABLE {self._share(_USES_GRAPH)})"
        wanted = f"floor({selection.size} * least((TABLE {self._share(_POOL_FACTOR)}), {_MOST_FACTOR}))"
        compared = f"SELECT position, {towards.distance} AS distance FROM ebbnote_passages"
        # The first CASE leaves the planner only the graph, and adding 0 keeps it from that.
        return f"""WITH tried AS MATERIALIZED (SELECT position FROM ((
                {compared} WHERE {uses_graph} AND position > {GRAPH_AFTER}
                AND CASE WHEN notebook = {NOTEBOOK} AND model = {towards.model} THEN true END
                ORDER BY distance LIMIT {tried}
            ) UNION ALL (
                {compared} WHERE notebook = {NOTEBOOK} AND model = {towards.model}
                AND position <= CASE WHEN {uses_graph} THEN {GRAPH_AFTER} ELSE {2**31 - 1} END
                ORDER BY {towards.distance} + 0, position DESC LIMIT {tried}
            )) t WHERE NOT {self._is_narrow(where)} ORDER BY distance, position DESC LIMIT {tried}),
            passed AS (SELECT * FROM tried t WHERE {self._is_allowed(where)} LIMIT {wanted})
            TABLE passed UNION ALL (
                SELECT n.position FROM ebbnote_notes n
                WHERE (SELECT count(DISTINCT position) FROM passed) < ({selection.size} + {wanted}) / 2
                AND n.notebook = {NOTEBOOK} AND {condition(where)} AND n.model + 0 = {towards.model} ORDER BY (
                    SELECT min({towards.distance}) FROM ebbnote_passages
                    WHERE notebook = n.notebook AND position = n.position
                ), n.position DESC LIMIT {wanted}
            )"""

    def _last(self, selection: Last) -> str:
        part = selection.containing or ""
        contains = f"strpos(n.folded, {bind(part)}) > 0" if is_storable(part) else "false"
        return f"""SELECT n.position, NULL::int, NULL::float8 FROM {matching(selection.where)}
            AND {contains} ORDER BY n.position DESC LIMIT {selection.size}"""

    def _by_words(self, idf: Floats | None) -> str:
        """The name of a query for positions and their scores, best first."""
        if idf is None or not len(idf):
            return self._share("SELECT 0 AS position, 0::float8 AS score WHERE false")
        scores = postings.scores(self._probe.terms, idf, self._probe.mean_length)
        return self._share(f"{scores} ORDER BY score DESC, position DESC")

    def _is_allowed(self, where: Filter) -> str:
        """Whether the note at `t.position` passes."""
        looked_up = f"(SELECT {condition(where)} FROM {note_at('t.position')})"
        if _is_plain(where):
            return looked_up
        return f"CASE WHEN {self._is_narrow(where)} THEN t.position IN (TABLE {self._few(where)}) ELSE {looked_up} END"

    def _is_narrow(self, where: Filter) -> str:
        return "false" if _is_plain(where) else f"(SELECT count(*) < {_FEW} FROM {self._few(where)})"

    def _few(self, where: Filter) -> str:
        return self._share(f"SELECT position FROM {matching(where)} LIMIT {_FEW}")

    def _towards(self, vector: Floats | None) -> Towards | None:
        return Towards(self._pgvector, self._model, vector) if self._model and vector is not None else None

    def _share(self, sql: str) -> str:
        return self._shared.setdefault(sql, f"shared{len(self._shared)}")


def to_candidate(row: Sequence[Any], probe: Probe) -> Candidate:
    position, part, vector, tokens, packed, earlier, successors = row[:7]
    terms, is_matched = to_terms(packed), _tokens_to_match(probe) is not None
    return Candidate(
        note=to_note(row),
        position=position,
        counts=[terms.count(term) for term in probe.terms],
        length=len(terms),
        passage=vector and Passage(vector, b"" if is_matched else tokens),
        matches=passages.to_matches(tokens) if tokens and is_matched else None,
        part=part or 0,
        earlier=earlier or (),
        successors=successors or (),
    )


def _tokens_to_match(probe: Probe) -> Floats | None:
    return probe.tokens if probe.tokens is not None and 0 < len(probe.tokens) <= _MOST_TOKENS else None


def _nearest(towards: Towards | None) -> str:
    return towards.nearest("t.position") if towards else "SELECT NULL::int AS part, NULL::float8 AS cosine"


def _is_plain(where: Filter) -> bool:
    """Whether most notes are likely to pass."""
    return replace(where, project=None, exclude=None) in (Filter(), EVERY_NOTE)
