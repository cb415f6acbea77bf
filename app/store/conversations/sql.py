"""What SQLite and PostgreSQL must each supply, so that the rest of this package serves both."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from ...domain.exchange import ExchangeFilter, possible_ids

Row = tuple[Any, ...]

# Statements name exchanges `e`, and their texts `t`.
EXCHANGES = "ebbnote_exchanges e"
TEXTS = "ebbnote_exchange_texts t"
OWN_TEXT = "t.notebook = e.notebook AND t.position = e.position"
AT_ONCE = 500  # the most values in one list, well under either database's limit
NO_LIMIT = 2**31 - 1

_PARAMETER = re.compile(r"(?<!:):([a-z]\w*)")


class Sql(Protocol):
    """One transaction on one notebook's conversations. Every statement may use `:notebook`."""

    def rows(self, statement: str, **values: object) -> list[Row]: ...

    def change(self, statement: str, **values: object) -> None: ...

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        """The rows leave out `notebook`."""

    def index(self, terms: Mapping[int, set[int]]) -> None:
        """Make the exchanges at these positions findable by these terms."""

    def unindex(self, terms: Mapping[int, set[int]]) -> None:
        """Also drop their signs."""

    def put_signs(self, position: int, signs: bytes) -> None: ...

    def holder_count(self, term: int) -> str:
        """A query for how many exchanges hold this term."""

    def holders(self, term: int) -> str:
        """A query for the `position` of each exchange that holds this term."""

    def nearest(self, signs: bytes, condition: str, limit: int, **values: object) -> list[int]:
        """The positions of the exchanges that meet the condition, and whose signs differ least from these."""


class ConversationTables(Protocol):
    def reading(self) -> AbstractContextManager[Sql]: ...

    def writing(self, *, is_erasing: bool = False) -> AbstractContextManager[Sql]:
        """Exclude other writers, and commit durably when the block ends."""

    def purge(self) -> None:
        """Clear the traces that erasing transactions have left in files. With none to clear, it only reads."""

    def size(self) -> int:
        """In bytes."""

    def delete(self) -> None: ...


def bound(statement: str, values: Mapping[str, object], bind: Callable[[object], str]) -> str:
    """Put a placeholder from `bind` in place of each `:name`. A list gets one for each item."""

    def placeholders(parameter: re.Match[str]) -> str:
        value = values[parameter[1]]
        return ", ".join(map(bind, value)) or "NULL" if isinstance(value, list) else bind(value)

    return _PARAMETER.sub(placeholders, statement)


def condition(where: ExchangeFilter) -> tuple[str, dict[str, object]]:
    """The test of an exchange `e`, with the values that it names."""
    tests = {
        "project": "e.project = :project",
        "conversation": "e.conversation = :conversation",
        "since": "e.created >= :since",
        "until": "e.created <= :until",
        "exclude": "e.id NOT IN (:exclude) AND e.conversation NOT IN (:exclude)",
    }
    values: dict[str, object] = {
        "project": where.project,
        "conversation": where.conversation,
        "since": where.since and int(where.since.timestamp()),
        "until": where.until and int(where.until.timestamp()),
        "exclude": possible_ids(where.exclude) or None,
    }
    wanted = [tests[name] for name, value in values.items() if value is not None]
    return " AND ".join(["e.notebook = :notebook", *wanted]), values
