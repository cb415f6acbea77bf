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
from .reader import ConversationReader, is_news, short_hash
from .sql import AT_ONCE, in_batches


class ConversationWriter(ConversationReader):
    def keep(self, part: ConversationPart, now: datetime) -> tuple[list[str], int]:
        """Return the id that each exchange is kept under, and how many were new or gained their reply."""
        found = self.matching(part)
        taken = {one.exchange.id for one in self.get([said.id for said in part.exchanges if said.id])}
        self._describe(part)
        ids: list[str] = []
        new: list[Said] = []  # since the last exchange that was kept already
        for said, old in zip(part.exchanges, found, strict=True):
            if old is None:
                ids.append(_new_id(said, taken))
                new.append(replace(said, id=ids[-1], created=said.created or now))
                continue
            ids.append(old.exchange.id)
            self._insert(part, new, before=old.exchange.id)
            new = []
            if is_news(said, old):
                self._set_text(old, said.prompt, said.reply or old.exchange.reply)
        self._insert(part, new, before="")
        places = [old.place for old in found if old]
        if places != sorted(places):
            self._put_in_order(ids)
        self._recount([conversation_id(part.source)])
        return ids, sum(map(is_news, part.exchanges, found))

    def await_reply(self, conversation: str, exchange: str | None) -> None:
        self._sql.update("ebbnote_conversations", "id", conversation, awaiting=exchange)

    def retitle(self, source: str, title: str | None) -> None:
        """The next purge clears the traces of the old title."""
        self._sql.update("ebbnote_conversations", "id", conversation_id(source), title=title)
        self._sql.request_purge()

    def rewrite(self, old: StoredExchange, prompt: str, reply: str) -> None:
        """The next purge clears the traces of the old text."""
        self._set_text(old, prompt, reply)
        self._sql.request_purge()

    def put_meanings(self, embedded: Sequence[tuple[Exchange, Meaning]]) -> None:
        """Except for exchanges that were changed or erased in the meantime."""
        stored = self.get([exchange.id for exchange, _ in embedded])
        positions = {one.exchange: one.position for one in stored}
        for exchange, (vectors, signs) in embedded:
            if position := positions.get(exchange):
                self._sql.update("ebbnote_exchange_texts", "position", position, vectors=vectors)
                self._sql.update("ebbnote_exchanges", "position", position, model=self._model)
                self._sql.put_signs(position, signs)

    def erase(self, gone: Sequence[StoredExchange]) -> None:
        """A conversation goes with its last exchange. The next purge clears their traces."""
        for batch in in_batches(gone):
            self._sql.unindex({one.position: distinct_terms(one.terms) for one in batch})
            for table in ("ebbnote_exchanges", "ebbnote_exchange_texts"):
                self._sql.delete(table, "position", [one.position for one in batch])
            self._recount({one.exchange.conversation for one in batch})
            self._sql.request_purge()

    def erase_all(self, where: ExchangeFilter) -> Iterator[Exchange]:
        """Yield each as it is erased."""
        while gone := self.at(self.latest(where, AT_ONCE)):
            self.erase(gone)
            yield from (one.exchange for one in gone)

    def record(self, forgettings: Iterable[Forgetting]) -> None:
        """Of two times for one key, the later holds."""
        times = {one.key: one.at for one in sorted(forgettings, key=lambda one: one.at)}
        earlier = self.forgotten(times)
        self._sql.delete("ebbnote_forgotten", "key", list(earlier))
        times |= {key: max(at, times[key]) for key, at in earlier.items()}
        self._sql.insert("ebbnote_forgotten", [{"key": key, "at": int(at.timestamp())} for key, at in times.items()])

    def _describe(self, part: ConversationPart) -> None:
        """Make the conversation, or give it a new title. It takes a project only while it has none."""
        self._sql.change(
            """INSERT INTO ebbnote_conversations AS c (notebook, id, source, project, title)
            VALUES (:notebook, :id, :source, :project, :title) ON CONFLICT (notebook, id) DO UPDATE
            SET title = coalesce(excluded.title, c.title),
                project = coalesce(nullif(c.project, ''), excluded.project)""",
            id=conversation_id(part.source),
            source=part.source,
            project=part.project or "",
            title=part.title,
        )

    def _insert(self, part: ConversationPart, new: Sequence[Said], before: str) -> None:
        """Before the exchange that has this id, or else at the end."""
        if not new:
            return
        conversation = conversation_id(part.source)
        every = "ebbnote_exchanges WHERE notebook = :notebook"
        ((first_position, first_place, project),) = self._sql.rows(
            f"""SELECT (SELECT coalesce(max(position), 0) + 1 FROM {every}),
                coalesce((SELECT place FROM {every} AND id = :before),
                    (SELECT max(place) + 1 FROM {every} AND conversation = :id), 1),
                (SELECT project FROM ebbnote_conversations WHERE notebook = :notebook AND id = :id)""",
            id=conversation,
            before=before,
        )
        making_room = f"""UPDATE ebbnote_exchanges SET place = place + {len(new)}
            WHERE notebook = :notebook AND conversation = :id AND place >= {first_place}"""
        self._sql.change(making_room, id=conversation)
        rows, texts, terms = [], [], {}
        for number, said in enumerate(new):
            position, packed = first_position + number, packed_terms(said)
            assert said.created
            row = {
                "position": position,
                "id": said.id,
                "conversation": conversation,
                "place": first_place + number,
                "project": part.project or project,
                "created": int(said.created.timestamp()),
                "prompt_key": short_hash(said.prompt),
                "model": 0,
            }
            rows.append(row)
            texts.append({"position": position, "prompt": said.prompt, "reply": said.reply, "terms": packed})
            terms[position] = distinct_terms(packed)
        self._sql.insert("ebbnote_exchanges", rows)
        self._sql.insert("ebbnote_exchange_texts", texts)
        self._sql.index(terms)

    def _set_text(self, old: StoredExchange, prompt: str, reply: str) -> None:
        """It then waits for new vectors."""
        sql, position = self._sql, old.position
        terms = packed_terms(Said(prompt, reply))
        sql.unindex({position: distinct_terms(old.terms)})
        texts = {"prompt": prompt, "reply": reply, "terms": terms, "vectors": None}
        sql.update("ebbnote_exchange_texts", "position", position, **texts)
        sql.update("ebbnote_exchanges", "position", position, prompt_key=short_hash(prompt), model=0)
        sql.index({position: distinct_terms(terms)})

    def _put_in_order(self, ids: Sequence[str]) -> None:
        """An exchange that arrived late was put at the end, until its neighbours were sent with it."""
        for id, place in zip(ids, sorted(one.place for one in self.get(ids)), strict=True):
            self._sql.update("ebbnote_exchanges", "id", id, place=place)

    def _recount(self, ids: Collection[str]) -> None:
        these = "c.notebook = :notebook AND c.id IN (:ids)"
        self._sql.change(
            f"""UPDATE ebbnote_conversations AS c SET (created, last, exchanges) = (
                SELECT min(e.created), max(e.created), count(*) FROM ebbnote_exchanges e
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
