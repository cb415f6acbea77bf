"""Changing conversations. Each change keeps the word index and the conversations' totals in step."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from ...domain.exchange import (
    CONVERSATION_OR_EXCHANGE_ID,
    ID_LENGTH,
    ConversationPart,
    Exchange,
    ExchangeFilter,
    Forgetting,
    Meaning,
    Said,
    StoredExchange,
    conversation_id,
    fingerprint,
)
from ...language.exchanges import distinct_terms, packed_terms
from .reader import ConversationReader, is_news, prompt_key
from .sql import AT_ONCE, EXCHANGES


class ConversationWriter(ConversationReader):
    def keep(self, part: ConversationPart, now: datetime) -> tuple[list[str], int]:
        """Return the id that each exchange is kept under, and how many were new or gained their reply."""
        found = self.matching(part)
        taken = {one.exchange.id for one in self.get([said.id for said in part.exchanges if said.id])}
        ids = [
            old.exchange.id if old else _new_id(said, taken) for said, old in zip(part.exchanges, found, strict=True)
        ]
        self._describe(part)
        waiting: list[Said] = []
        for id, said, old in zip(ids, part.exchanges, found, strict=True):
            if old is None:
                waiting.append(replace(said, id=id, created=said.created or now))
                continue
            if waiting:
                self._insert(part, waiting, before=id)
                waiting = []
            if is_news(said, old):
                self.rewrite(old, said.prompt, said.reply or old.exchange.reply)
        if waiting:
            self._insert(part, waiting, before="")
        if (places := [old.place for old in found if old]) != sorted(places):
            self._put_in_order(ids)
        self._recount([conversation_id(part.source)])
        return ids, sum(map(is_news, part.exchanges, found))

    def await_reply(self, conversation: str, exchange: str | None) -> None:
        statement = "UPDATE ebbnote_conversations SET awaiting = :exchange WHERE notebook = :notebook AND id = :id"
        self._sql.change(statement, exchange=exchange, id=conversation)

    def retitle(self, source: str, title: str | None) -> None:
        statement = "UPDATE ebbnote_conversations SET title = :title WHERE notebook = :notebook AND id = :id"
        self._sql.change(statement, title=title, id=conversation_id(source))

    def rewrite(self, old: StoredExchange, prompt: str, reply: str) -> None:
        """It then waits for new vectors."""
        its_row = f"WHERE notebook = :notebook AND position = {old.position}"
        terms = packed_terms(Said(prompt, reply))
        self._sql.unindex({old.position: distinct_terms(old.terms)})
        self._sql.change(
            f"UPDATE ebbnote_exchange_texts SET prompt = :prompt, reply = :reply, terms = :terms, "
            f"vectors = NULL {its_row}",
            prompt=prompt,
            reply=reply,
            terms=terms,
        )
        self._sql.change(f"UPDATE ebbnote_exchanges SET prompt_key = {prompt_key(prompt)}, model = 0 {its_row}")
        self._sql.index({old.position: distinct_terms(terms)})

    def put_meanings(self, embedded: Sequence[tuple[Exchange, Meaning]]) -> None:
        """Except for exchanges that were changed or erased in the meantime."""
        positions = {one.exchange: one.position for one in self.get([exchange.id for exchange, _ in embedded])}
        for exchange, (vectors, signs) in embedded:
            if exchange in positions:
                its_row = f"WHERE notebook = :notebook AND position = {positions[exchange]}"
                self._sql.change(f"UPDATE ebbnote_exchange_texts SET vectors = :vectors {its_row}", vectors=vectors)
                self._sql.change(f"UPDATE ebbnote_exchanges SET model = {self._model} {its_row}")
                self._sql.put_signs(positions[exchange], signs)

    def erase(self, gone: Sequence[StoredExchange]) -> None:
        """At most AT_ONCE. A conversation goes with its last exchange."""
        self._sql.unindex({one.position: distinct_terms(one.terms) for one in gone})
        for table in ("ebbnote_exchanges", "ebbnote_exchange_texts"):
            statement = f"DELETE FROM {table} WHERE notebook = :notebook AND position IN (:gone)"
            self._sql.change(statement, gone=[one.position for one in gone])
        self._recount({one.exchange.conversation for one in gone})

    def erase_all(self, where: ExchangeFilter) -> Iterator[Exchange]:
        """Yield each as it is erased."""
        while gone := self.at(self.latest(where, AT_ONCE)):
            self.erase(gone)
            yield from (one.exchange for one in gone)

    def record(self, forgettings: Iterable[Forgetting]) -> None:
        """Of two times for one key, the later holds."""
        latest = {one.key: one.at for one in sorted(forgettings, key=lambda one: one.at)}
        keys = list(latest)
        for start in range(0, len(keys), AT_ONCE):
            batch = keys[start : start + AT_ONCE]
            earlier = self.forgotten(batch)
            self._sql.change("DELETE FROM ebbnote_forgotten WHERE notebook = :notebook AND key IN (:keys)", keys=batch)
            times = {key: max(latest[key], earlier.get(key, latest[key])) for key in batch}
            self._sql.insert(
                "ebbnote_forgotten", [{"key": key, "at": int(at.timestamp())} for key, at in times.items()]
            )

    def _describe(self, part: ConversationPart) -> None:
        """Make the conversation, or give it a new title. It takes a project only while it has none."""
        self._sql.change(
            """INSERT INTO ebbnote_conversations AS c (notebook, id, source, project, title)
            VALUES (:notebook, :id, :source, :project, :title) ON CONFLICT (notebook, id) DO UPDATE SET
            title = coalesce(excluded.title, c.title), project = coalesce(nullif(c.project, ''), excluded.project)""",
            id=conversation_id(part.source),
            source=part.source,
            project=part.project or "",
            title=part.title,
        )

    def _insert(self, part: ConversationPart, run: Sequence[Said], before: str) -> None:
        """Before the exchange that has this id, or else at the end."""
        conversation = conversation_id(part.source)
        its_own = "notebook = :notebook AND conversation = :id"
        ((position, place, project),) = self._sql.rows(
            f"""SELECT (SELECT coalesce(max(position), 0) + 1 FROM ebbnote_exchanges WHERE notebook = :notebook),
                coalesce((SELECT place FROM ebbnote_exchanges WHERE notebook = :notebook AND id = :before),
                    (SELECT max(place) + 1 FROM ebbnote_exchanges WHERE {its_own}), 1),
                (SELECT project FROM ebbnote_conversations WHERE notebook = :notebook AND id = :id)""",
            id=conversation,
            before=before,
        )
        moving = f"UPDATE ebbnote_exchanges SET place = place + {len(run)} WHERE {its_own} AND place >= {place}"
        self._sql.change(moving, id=conversation)
        rows = [
            {
                "position": position + number,
                "id": said.id,
                "conversation": conversation,
                "place": place + number,
                "project": part.project or project,
                "created": said.created and int(said.created.timestamp()),
                "prompt_key": prompt_key(said.prompt),
                "model": 0,
            }
            for number, said in enumerate(run)
        ]
        terms = {at: packed_terms(said) for at, said in enumerate(run, position)}
        texts = [
            {"position": at, "prompt": said.prompt, "reply": said.reply, "terms": terms[at]}
            for at, said in enumerate(run, position)
        ]
        self._sql.insert("ebbnote_exchanges", rows)
        self._sql.insert("ebbnote_exchange_texts", texts)
        self._sql.index({at: distinct_terms(packed) for at, packed in terms.items()})

    def _put_in_order(self, ids: Sequence[str]) -> None:
        """An exchange that arrived late was put at the end, until its neighbours were sent with it."""
        for id, place in zip(ids, sorted(one.place for one in self.get(ids)), strict=True):
            self._sql.change(
                f"UPDATE ebbnote_exchanges SET place = {place} WHERE notebook = :notebook AND id = :id", id=id
            )

    def _recount(self, ids: Collection[str]) -> None:
        these = "c.notebook = :notebook AND c.id IN (:ids)"
        self._sql.change(
            f"""UPDATE ebbnote_conversations AS c SET (created, last, exchanges) = (
                SELECT min(e.created), max(e.created), count(*) FROM {EXCHANGES}
                WHERE e.notebook = c.notebook AND e.conversation = c.id) WHERE {these}""",
            ids=list(ids),
        )
        self._sql.change(f"DELETE FROM ebbnote_conversations AS c WHERE {these} AND exchanges = 0", ids=list(ids))


def _new_id(said: Said, taken: set[str]) -> str:
    """An exchange from a backup keeps its id."""
    if said.id and said.id[0] == "x" and CONVERSATION_OR_EXCHANGE_ID.fullmatch(said.id) and said.id not in taken:
        taken.add(said.id)
        return said.id
    return f"x{fingerprint(secrets.token_hex())}"[:ID_LENGTH]
