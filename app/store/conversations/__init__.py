"""One notebook's conversations, and its record of what was forgotten, in SQLite or in PostgreSQL."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import groupby

from ...domain.exchange import ConversationPart, ExchangeFilter, Forgetting, Said, StoredExchange, storable
from .reader import ConversationReader
from .sql import AT_ONCE, NO_LIMIT, ConversationTables
from .writer import ConversationWriter


class Conversations:
    def __init__(self, tables: ConversationTables, model: str | None) -> None:
        self.tables = tables
        self._model = (zlib.crc32((model or "").encode()) >> 1) or 1  # 0 marks an exchange that has no vectors

    @contextmanager
    def reading(self) -> Iterator[ConversationReader]:
        with self.tables.reading() as sql:
            yield ConversationReader(sql, self._model)

    @contextmanager
    def writing(self, *, is_erasing: bool = False) -> Iterator[ConversationWriter]:
        """Commit durably when the block ends, all or nothing."""
        with self.tables.writing(is_erasing=is_erasing) as sql:
            yield ConversationWriter(sql, self._model)

    def scan(self, positions: Sequence[int] | None = None) -> Iterator[StoredExchange]:
        """These or all, a batch at a time, so that a slow reader holds up no writer."""
        if positions is None:
            with self.reading() as reader:
                positions = reader.holding_all([])
        for start in range(0, len(positions), AT_ONCE):
            with self.reading() as reader:
                batch = reader.at(positions[start : start + AT_ONCE])
            yield from batch

    def parts(self) -> Iterator[ConversationPart]:
        """Every conversation, the earliest first. A long one comes in several parts."""
        with self.reading() as reader:
            conversations, titles = reader.page(ExchangeFilter(), NO_LIMIT)[0], reader.titles()
        for conversation in reversed(conversations):
            place = 0
            while True:
                with self.reading() as reader:
                    batch = reader.following(conversation.id, place, AT_ONCE)
                for project, run in groupby((one.exchange for one in batch), lambda exchange: exchange.project):
                    said = [Said(one.prompt, one.reply, one.created, one.id) for one in run]
                    yield ConversationPart(conversation.source, said, project, titles.get(conversation.source))
                if len(batch) < AT_ONCE:
                    break
                place = batch[-1].place + 1

    def forgettings(self) -> Iterator[Forgetting]:
        key = ""
        while True:
            with self.reading() as reader:
                batch = reader.forgettings(key, AT_ONCE)
            if not batch:
                return
            yield from batch
            key = batch[-1].key

    def restore(self, parts: Iterable[ConversationPart], forgettings: Iterable[Forgetting], now: datetime) -> int:
        """Take back some of a backup, in one commit. Return how many exchanges were not there already."""
        with self.writing() as writer:
            writer.record(forgettings)
            return sum(writer.keep(storable(part), now)[1] for part in parts if part.exchanges)
