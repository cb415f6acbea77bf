"""What SQLite and PostgreSQL must each supply, so that the rest of this package serves both."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from ...domain.exchange import ExchangeFilter, possible_ids

T = TypeVar("T")
Row = tuple[Any, ...]

AT_ONCE = 500  # the most values in one list, well under either database's limit
NO_LIMIT = 2**31 - 1

_PARAMETER = re.compile(r"(?<!:):([a-z]\w*)")


class Sql(Protocol):
    """One transaction on one notebook's conversations. Statements take `:name` parameters, and `:notebook` is given."""

    def rows(self, statement: str, **values: object) -> list[Row]: ...

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        """The rows leave out `notebook`."""

    def index(self, terms: Mapping[int, set[int]]) -> None:
        """Make the exchanges at these positions findable by these terms."""

    def unindex(self, terms: Mapping[int, set[int]]) -> None:
        """Also drop their signs."""

    def put_signs(self, position: int, signs: bytes) -> None: ...

    def holders(self, term: int) -> str:
        """A query for the `position` of each exchange that holds this term."""

    def nearest(self, signs: bytes, condition: str, limit: int, **values: object) -> list[int]:
        """The positions of the exchanges `e` that meet the condition, and whose signs differ least from these."""

    def request_purge(self) -> None:
        """Record that this transaction erases text, whose traces the next `Conversations.purge` must clear."""

    def change(self, statement: str, **values: object) -> None:
        self.rows(statement, **values)

    def column(self, statement: str, **values: object) -> list[Any]:
        return [value for (value,) in self.rows(statement, **values)]

    def update(self, table: str, key: str, wanted: object, **values: object) -> None:
        """Set columns of the notebook's row that has this value for its key."""
        columns = ", ".join(f"{column} = :{column}" for column in values)
        statement = f"UPDATE {table} SET {columns} WHERE notebook = :notebook AND {key} = :wanted"
        self.change(statement, wanted=wanted, **values)

    def delete(self, table: str, key: str, wanted: Sequence[object]) -> None:
        for batch in in_batches(wanted):
            self.change(f"DELETE FROM {table} WHERE notebook = :notebook AND {key} IN (:batch)", batch=batch)


def in_batches(items: Sequence[T]) -> Iterator[list[T]]:
    return (list(items[start : start + AT_ONCE]) for start in range(0, len(items), AT_ONCE))


def bound(statement: str, values: Mapping[str, object], bind: Callable[[object], str]) -> str:
    """Put a placeholder from `bind` in place of each `:name`. A list gets one for each item."""

    def placeholders(parameter: re.Match[str]) -> str:
        value = values[parameter[1]]
        if not isinstance(value, list):
            return bind(value)
        return ", ".join(map(bind, value)) if value else "NULL"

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
        "since": int(where.since.timestamp()) if where.since else None,
        "until": int(where.until.timestamp()) if where.until else None,
        "exclude": possible_ids(where.exclude) or None,
    }
    wanted = [tests[name] for name, value in values.items() if value is not None]
    return " AND ".join(["e.notebook = :notebook", *wanted]), values
