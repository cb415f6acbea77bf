"""Reading conversations, and finding the exchanges that a search should rank."""

import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime

from ...domain.exchange import (
    FORGOTTEN,
    Conversation,
    ConversationPart,
    Exchange,
    ExchangeFilter,
    Forgetting,
    Said,
    StoredExchange,
    conversation_id,
    matches,
    possible_ids,
)
from .sql import AT_ONCE, EXCHANGES, OWN_TEXT, TEXTS, Sql, condition

_TITLE_FROM_PROMPT = 80  # characters


class ConversationReader:
    def __init__(self, sql: Sql, model: int) -> None:
        self._sql, self._model = sql, model

    def counts(self) -> tuple[int, int]:
        """Of conversations and of exchanges."""
        found = self._sql.rows("SELECT count(*), sum(exchanges) FROM ebbnote_conversations WHERE notebook = :notebook")
        return (found[0][0], found[0][1] or 0) if found else (0, 0)

    def projects(self) -> dict[str, int]:
        statement = """SELECT project, count(*) FROM ebbnote_conversations WHERE notebook = :notebook AND project <> ''
            GROUP BY project ORDER BY max(last) DESC, project"""
        return dict(self._sql.rows(statement))

    def titles(self) -> dict[str, str]:
        """Those that were given, by source."""
        statement = "SELECT source, title FROM ebbnote_conversations WHERE notebook = :notebook AND title IS NOT NULL"
        return dict(self._sql.rows(statement))

    def sources(self) -> dict[str, str]:
        """By the conversation's id."""
        return dict(self._sql.rows("SELECT id, source FROM ebbnote_conversations WHERE notebook = :notebook"))

    def conversation(self, id: str) -> Conversation | None:
        return next(iter(self._conversations("c.id IN (:ids)", 1, ids=possible_ids([id]))), None)

    def page(
        self, where: ExchangeFilter, limit: int, after: tuple[int, str] | None = None
    ) -> tuple[list[Conversation], int]:
        """Those that have a matching exchange, the latest first, and their total. `after` is a `last` and an id."""
        test, values = condition(where)
        test = f"EXISTS (SELECT 1 FROM {EXCHANGES} WHERE e.conversation = c.id AND {test})"
        counting = f"SELECT count(*) FROM ebbnote_conversations c WHERE c.notebook = :notebook AND {test}"
        total = sum(count for (count,) in self._sql.rows(counting, **values))
        if after:
            test, values = f"{test} AND (c.last, c.id) < (:after)", values | {"after": list(after)}
        return self._conversations(test, limit, **values) if total else [], total

    def get(self, ids: Collection[str]) -> list[StoredExchange]:
        return self._among("e.id", possible_ids(ids))

    def at(self, positions: Iterable[int]) -> list[StoredExchange]:
        return self._among("e.position", list(positions))

    def matching(self, part: ConversationPart) -> list[StoredExchange | None]:
        """For each of its exchanges, the kept one that it repeats or completes."""
        keys = list({prompt_key(said.prompt) for said in part.exchanges})
        alike = self._among("e.prompt_key", keys, " AND e.conversation = :id", id=conversation_id(part.source))
        named = self.get([said.id for said in part.exchanges if said.id])
        own = {one.exchange: one for one in sorted(alike + named, key=lambda one: one.place)}
        found = matches([exchange for exchange in own if exchange.source == part.source], part.exchanges)
        return [own[exchange] if exchange else None for exchange in found]

    def following(self, conversation: str, place: int, limit: int) -> list[StoredExchange]:
        """From this place on, in order."""
        test = "e.conversation = :conversation AND e.place >= :place ORDER BY e.place LIMIT :limit"
        return self._exchanges(test, conversation=conversation, place=place, limit=limit)

    def preceding(self, conversation: str, place: int, limit: int) -> list[StoredExchange]:
        """Before this place, the nearest first."""
        test = "e.conversation = :conversation AND e.place < :place ORDER BY e.place DESC LIMIT :limit"
        return self._exchanges(test, conversation=conversation, place=place, limit=limit)

    def latest(self, where: ExchangeFilter, limit: int) -> list[int]:
        """Positions, the latest first."""
        test, values = condition(where)
        statement = f"SELECT position FROM {EXCHANGES} WHERE {test} ORDER BY created DESC, position DESC LIMIT :limit"
        return [position for (position,) in self._sql.rows(statement, limit=limit, **values)]

    def holder_counts(self, terms: Sequence[int]) -> dict[int, int]:
        counts = ", ".join(f"({self._sql.holder_count(term)})" for term in terms)
        found = self._sql.rows(f"SELECT {counts}") if terms else []
        return dict(zip(terms, found[0] if found else [0] * len(terms), strict=True))

    def holding_all(self, terms: Collection[int]) -> list[int]:
        """With no terms, that is every exchange."""
        every = "SELECT position FROM ebbnote_exchanges WHERE notebook = :notebook"
        return [position for (position,) in self._sql.rows(" INTERSECT ".join(map(self._sql.holders, terms)) or every)]

    def by_words(self, weights: Mapping[int, float], where: ExchangeFilter, limit: int) -> list[int]:
        """The positions of those whose terms weigh most."""
        test, values = condition(where)
        held = " UNION ALL ".join(
            f"SELECT position, {weight:.4f} AS weight FROM ({self._sql.holders(term)}) h"
            for term, weight in weights.items()
        )
        statement = f"""SELECT e.position FROM (SELECT position, sum(weight) AS weight FROM ({held}) w GROUP BY 1) s
            CROSS JOIN {EXCHANGES} WHERE e.position = s.position AND {test}
            ORDER BY s.weight DESC, e.position DESC LIMIT :limit"""
        return [position for (position,) in self._sql.rows(statement, limit=limit, **values)] if weights else []

    def by_meaning(self, signs: bytes, where: ExchangeFilter, limit: int) -> list[int]:
        test, values = condition(where)
        return self._sql.nearest(signs, f"{test} AND e.model = {self._model}", limit, **values)

    def count_pending(self) -> int:
        return sum(count for (count,) in self._sql.rows(f"SELECT count(*) FROM ({self._pending()}) p"))

    def pending(self, limit: int) -> list[StoredExchange]:
        """Those that lack the vectors of the store's model, the last written first."""
        found = self._sql.rows(f"{self._pending()} ORDER BY position DESC LIMIT :limit", limit=limit)
        return self.at([position for (position,) in found])

    def forgotten(self, keys: Collection[str]) -> dict[str, datetime]:
        """When each of these fingerprints was forgotten, if it was."""
        statement, wanted = (
            "SELECT key, at FROM ebbnote_forgotten WHERE notebook = :notebook AND key IN (:keys)",
            [*keys],
        )
        batches = (wanted[start : start + AT_ONCE] for start in range(0, len(wanted), AT_ONCE))
        return {key: _time(at) for batch in batches for key, at in self._sql.rows(statement, keys=batch)}

    def forgettings(self, after: str, limit: int) -> list[Forgetting]:
        statement = "SELECT key, at FROM ebbnote_forgotten WHERE notebook = :notebook AND key > :after ORDER BY key"
        return [Forgetting(key, _time(at)) for key, at in self._sql.rows(f"{statement} LIMIT {limit}", after=after)]

    def awaiting_reply(self, conversation: str) -> str | None:
        """The prompt that a reply which is sent alone belongs to."""
        awaited = "SELECT awaiting FROM ebbnote_conversations WHERE notebook = :notebook AND id = :id"
        return next((one.exchange.prompt for one in self._exchanges(f"e.id = ({awaited})", id=conversation)), None)

    def _pending(self) -> str:
        """As two ranges, which the index can find."""
        own = "SELECT position FROM ebbnote_exchanges WHERE notebook = :notebook AND model"
        return f"{own} < {self._model} UNION ALL {own} > {self._model}"

    def _conversations(self, test: str, limit: int, **values: object) -> list[Conversation]:
        first_prompt = f"""SELECT substr(t.prompt, 1, {4 * _TITLE_FROM_PROMPT}) FROM {EXCHANGES} JOIN {TEXTS}
            ON {OWN_TEXT} WHERE e.notebook = c.notebook AND e.conversation = c.id ORDER BY e.place LIMIT 1"""
        rows = self._sql.rows(
            f"""SELECT id, source, project, title, ({first_prompt}), created, last, exchanges
            FROM ebbnote_conversations c WHERE c.notebook = :notebook AND {test}
            ORDER BY last DESC, id DESC LIMIT {limit}""",
            **values,
        )
        return [
            Conversation(id, source, project or None, title or title_from(prompt), _time(created), _time(last), count)
            for id, source, project, title, prompt, created, last, count in rows
        ]

    def _among(self, column: str, wanted: Sequence[object], test: str = "", **values: object) -> list[StoredExchange]:
        batches = (wanted[start : start + AT_ONCE] for start in range(0, len(wanted), AT_ONCE))
        return [one for batch in batches for one in self._exchanges(f"{column} IN (:all){test}", all=batch, **values)]

    def _exchanges(self, test: str, **values: object) -> list[StoredExchange]:
        rows = self._sql.rows(
            f"""SELECT e.id, c.id, c.source, e.project, e.created, t.prompt, t.reply, e.position, e.place, t.terms,
                CASE e.model WHEN {self._model} THEN t.vectors END
            FROM {EXCHANGES} CROSS JOIN {TEXTS} CROSS JOIN ebbnote_conversations c
            WHERE e.notebook = :notebook AND {OWN_TEXT} AND c.notebook = e.notebook AND c.id = e.conversation AND {test}
            """,
            **values,
        )
        return [
            StoredExchange(
                Exchange(id, conversation, source, project or None, _time(created), prompt, reply),
                position,
                place,
                terms,
                vectors or b"",
            )
            for id, conversation, source, project, created, prompt, reply, position, place, terms, vectors in rows
        ]


def is_news(said: Said, kept: StoredExchange | None) -> bool:
    """Whether it is new, brings its reply, or comes from a backup with words that were forgotten since."""
    if kept is None:
        return True
    old = kept.exchange
    restores = said.id == old.id and FORGOTTEN in old.prompt + old.reply and FORGOTTEN not in said.prompt + said.reply
    return restores or bool(said.reply and not old.reply)


def prompt_key(prompt: str) -> int:
    return zlib.crc32(prompt.encode()) >> 1


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def title_from(prompt: str) -> str:
    line = " ".join(prompt.split())
    return line if len(line) <= _TITLE_FROM_PROMPT else f"{line[: _TITLE_FROM_PROMPT - 1]}…"
