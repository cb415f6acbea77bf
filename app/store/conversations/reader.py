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
from ...domain.unicode import truncated
from .sql import Sql, condition, in_batches

_TITLE_FROM_PROMPT = 80  # characters
# The notebook's own rows. A statement adds its conditions with AND.
_CONVERSATIONS = "ebbnote_conversations c WHERE c.notebook = :notebook"
_EXCHANGES = "ebbnote_exchanges e WHERE e.notebook = :notebook"
_FORGOTTEN = "ebbnote_forgotten WHERE notebook = :notebook"
_WITH_TEXTS = """ebbnote_exchanges e CROSS JOIN ebbnote_exchange_texts t CROSS JOIN ebbnote_conversations own
    WHERE e.notebook = :notebook AND t.notebook = e.notebook AND t.position = e.position
    AND own.notebook = e.notebook AND own.id = e.conversation"""


class ConversationReader:
    def __init__(self, sql: Sql, model: str | None) -> None:
        self._sql = sql
        self._model = short_hash(model or "") or 1  # 0 marks an exchange that has no vectors

    def counts(self) -> tuple[int, int]:
        """Of conversations and of exchanges."""
        found = self._sql.rows(f"SELECT count(*), coalesce(sum(exchanges), 0) FROM {_CONVERSATIONS}")
        return found[0] if found else (0, 0)

    def projects(self) -> dict[str, int]:
        statement = f"""SELECT project, count(*) FROM {_CONVERSATIONS} AND project <> ''
            GROUP BY project ORDER BY max(last) DESC, project"""
        return dict(self._sql.rows(statement))

    def titles(self) -> dict[str, str]:
        """Those that were given, by source."""
        return dict(self._sql.rows(f"SELECT source, title FROM {_CONVERSATIONS} AND title IS NOT NULL"))

    def sources(self) -> dict[str, str]:
        """By the conversation's id."""
        return dict(self._sql.rows(f"SELECT id, source FROM {_CONVERSATIONS}"))

    def conversation(self, id: str) -> Conversation | None:
        found = self._conversations("c.id IN (:ids)", 1, ids=possible_ids([id]))
        return found[0] if found else None

    def page(
        self, where: ExchangeFilter, limit: int, after: tuple[int, str] | None = None
    ) -> tuple[list[Conversation], int]:
        """Those that have a matching exchange, the latest first, and their total. `after` is a `last` and an id."""
        test, values = condition(where)
        test = f"EXISTS (SELECT 1 FROM ebbnote_exchanges e WHERE e.conversation = c.id AND {test})"
        total = sum(self._sql.column(f"SELECT count(*) FROM {_CONVERSATIONS} AND {test}", **values))
        if not total:
            return [], 0
        if after:
            test += " AND (c.last, c.id) < (:after)"
            values["after"] = list(after)
        return self._conversations(test, limit, **values), total

    def get(self, ids: Collection[str]) -> list[StoredExchange]:
        return self._among("e.id IN (:batch)", possible_ids(ids))

    def at(self, positions: Iterable[int]) -> list[StoredExchange]:
        return self._among("e.position IN (:batch)", list(positions))

    def matching(self, part: ConversationPart) -> list[StoredExchange | None]:
        """For each of its exchanges, the kept one that it repeats or completes."""
        keys = list({short_hash(said.prompt) for said in part.exchanges})
        test = "e.prompt_key IN (:batch) AND e.conversation = :id"
        alike = self._among(test, keys, id=conversation_id(part.source))
        named = self.get([said.id for said in part.exchanges if said.id])
        in_order = sorted(alike + named, key=lambda one: one.place)
        own = {one.exchange: one for one in in_order if one.exchange.source == part.source}
        return [own[exchange] if exchange else None for exchange in matches(list(own), part.exchanges)]

    def following(self, conversation: str, place: int, limit: int) -> list[StoredExchange]:
        """From this place on, in order."""
        test = "e.conversation = :id AND e.place >= :place ORDER BY e.place LIMIT :limit"
        return self._exchanges(test, id=conversation, place=place, limit=limit)

    def preceding(self, conversation: str, place: int, limit: int) -> list[StoredExchange]:
        """Before this place, the nearest first."""
        test = "e.conversation = :id AND e.place < :place ORDER BY e.place DESC LIMIT :limit"
        return self._exchanges(test, id=conversation, place=place, limit=limit)

    def latest(self, where: ExchangeFilter, limit: int) -> list[int]:
        """Positions, the latest first."""
        test, values = condition(where)
        statement = f"""SELECT position FROM ebbnote_exchanges e WHERE {test}
            ORDER BY created DESC, position DESC LIMIT :limit"""
        return self._sql.column(statement, limit=limit, **values)

    def holder_counts(self, terms: Sequence[int]) -> dict[int, int]:
        counts = ", ".join(f"(SELECT count(*) FROM ({self._sql.holders(term)}) h)" for term in terms)
        if terms and (found := self._sql.rows(f"SELECT {counts}")):
            return dict(zip(terms, found[0], strict=True))
        return dict.fromkeys(terms, 0)

    def holding_all(self, terms: Collection[int]) -> list[int]:
        """With no terms, that is every exchange."""
        if not terms:
            return self._sql.column(f"SELECT position FROM {_EXCHANGES}")
        return self._sql.column(" INTERSECT ".join(map(self._sql.holders, terms)))

    def by_words(self, weights: Mapping[int, float], where: ExchangeFilter, limit: int) -> list[int]:
        """The positions of those whose terms weigh most."""
        if not weights:
            return []
        test, values = condition(where)
        held = " UNION ALL ".join(
            f"SELECT position, {weight:.4f} AS weight FROM ({self._sql.holders(term)}) h"
            for term, weight in weights.items()
        )
        statement = f"""SELECT e.position
            FROM (SELECT position, sum(weight) AS weight FROM ({held}) w GROUP BY 1) s
            CROSS JOIN ebbnote_exchanges e WHERE e.position = s.position AND {test}
            ORDER BY s.weight DESC, e.position DESC LIMIT :limit"""
        return self._sql.column(statement, limit=limit, **values)

    def by_meaning(self, signs: bytes, where: ExchangeFilter, limit: int) -> list[int]:
        test, values = condition(where)
        return self._sql.nearest(signs, f"{test} AND e.model = {self._model}", limit, **values)

    def count_pending(self) -> int:
        return sum(self._sql.column(f"SELECT count(*) FROM ({self._pending()}) p"))

    def pending(self, limit: int) -> list[StoredExchange]:
        """Those that lack the vectors of the store's model, the last written first."""
        return self.at(self._sql.column(f"{self._pending()} ORDER BY position DESC LIMIT {limit}"))

    def forgotten(self, keys: Collection[str]) -> dict[str, datetime]:
        """When each of these fingerprints was forgotten, if it was."""
        statement = f"SELECT key, at FROM {_FORGOTTEN} AND key IN (:batch)"
        rows = (row for batch in in_batches(list(keys)) for row in self._sql.rows(statement, batch=batch))
        return {key: _time(at) for key, at in rows}

    def forgettings(self, after: str, limit: int) -> list[Forgetting]:
        statement = f"SELECT key, at FROM {_FORGOTTEN} AND key > :after ORDER BY key LIMIT {limit}"
        return [Forgetting(key, _time(at)) for key, at in self._sql.rows(statement, after=after)]

    def awaiting_reply(self, conversation: str) -> str | None:
        """The prompt that a reply which is sent alone belongs to."""
        awaited = f"SELECT awaiting FROM {_CONVERSATIONS} AND c.id = :id"
        found = self._sql.column(f"SELECT t.prompt FROM {_WITH_TEXTS} AND e.id = ({awaited})", id=conversation)
        return found[0] if found else None

    def _pending(self) -> str:
        """As two ranges, which the index can find."""
        own = f"SELECT position FROM {_EXCHANGES} AND model"
        return f"{own} < {self._model} UNION ALL {own} > {self._model}"

    def _conversations(self, test: str, limit: int, **values: object) -> list[Conversation]:
        first_prompt = f"""SELECT substr(t.prompt, 1, {4 * _TITLE_FROM_PROMPT})
            FROM {_WITH_TEXTS} AND e.conversation = c.id ORDER BY e.place LIMIT 1"""
        statement = f"""SELECT id, source, project, title, ({first_prompt}), created, last, exchanges
            FROM {_CONVERSATIONS} AND {test} ORDER BY last DESC, id DESC LIMIT {limit}"""
        return [
            Conversation(id, source, project or None, title or title_from(prompt), _time(created), _time(last), count)
            for id, source, project, title, prompt, created, last, count in self._sql.rows(statement, **values)
        ]

    def _among(self, test: str, wanted: Sequence[object], **values: object) -> list[StoredExchange]:
        return [one for batch in in_batches(wanted) for one in self._exchanges(test, batch=batch, **values)]

    def _exchanges(self, test: str, **values: object) -> list[StoredExchange]:
        statement = f"""SELECT e.id, own.id, own.source, e.project, e.created, t.prompt, t.reply,
                e.position, e.place, t.terms, CASE e.model WHEN {self._model} THEN t.vectors END
            FROM {_WITH_TEXTS} AND {test}"""
        found = []
        for row in self._sql.rows(statement, **values):
            id, conversation, source, project, created, prompt, reply, position, place, terms, vectors = row
            exchange = Exchange(id, conversation, source, project or None, _time(created), prompt, reply)
            found.append(StoredExchange(exchange, position, place, terms, vectors or b""))
        return found


def is_news(said: Said, kept: StoredExchange | None) -> bool:
    """Whether it is new, brings its reply, or comes from a backup with words that were forgotten since."""
    if kept is None or (said.reply and not kept.exchange.reply):
        return True
    was_redacted = FORGOTTEN in kept.exchange.prompt + kept.exchange.reply
    return was_redacted and said.id == kept.exchange.id and FORGOTTEN not in said.prompt + said.reply


def short_hash(text: str) -> int:
    return zlib.crc32(text.encode()) >> 1


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def title_from(prompt: str) -> str:
    return truncated(" ".join(prompt.split()), _TITLE_FROM_PROMPT)
