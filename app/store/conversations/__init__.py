"""One notebook's conversations, and its record of what was forgotten. SQLite and PostgreSQL run the same statements."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from itertools import groupby
from typing import Protocol

from ...domain.exchange import ConversationPart, ExchangeFilter, Forgetting, Said, StoredExchange, storable
from .reader import ConversationReader
from .sql import AT_ONCE, NO_LIMIT, in_batches
from .writer import ConversationWriter


class Conversations(Protocol):
    """Long reads take a batch at a time, each in a transaction of its own, so that a slow reader holds up no writer."""

    def reading(self) -> AbstractContextManager[ConversationReader]: ...

    def writing(self) -> AbstractContextManager[ConversationWriter]:
        """Exclude other writers, and commit durably when the block ends, all or nothing."""

    def purge(self) -> None:
        """Clear the traces that erased text has left in files. With none to clear, it only reads."""

    def size(self) -> int:
        """In bytes."""

    def delete(self) -> None: ...

    def scan(self, positions: Sequence[int] | None = None) -> Iterator[StoredExchange]:
        """The exchanges at these positions, or all of them."""
        if positions is None:
            with self.reading() as reader:
                positions = reader.holding_all([])
        for batch in in_batches(positions):
            with self.reading() as reader:
                found = reader.at(batch)
            yield from found

    def parts(self) -> Iterator[ConversationPart]:
        """Every conversation, the earliest first. A long one comes in several parts."""
        with self.reading() as reader:
            conversations, _ = reader.page(ExchangeFilter(), NO_LIMIT)
            titles = reader.titles()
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

    def forgettings(self) -> list[Forgetting]:
        with self.reading() as reader:
            return reader.forgettings("", NO_LIMIT)

    def restore(self, parts: Iterable[ConversationPart], forgettings: Iterable[Forgetting], now: datetime) -> int:
        """Take back some of a backup, in one commit. Return how many exchanges were not there already."""
        with self.writing() as writer:
            writer.record(forgettings)
            return sum(writer.keep(storable(part), now)[1] for part in parts if part.exchanges)
