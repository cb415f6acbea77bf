"""A notebook's conversations, in PostgreSQL's tables."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ..conversations.sql import EXCHANGES, Row, bound
from .database import Database
from .session import Session, bytea

_TABLES = ("conversations", "exchanges", "exchange_texts", "exchange_terms", "forgotten")


class PostgresTables:
    def __init__(self, database: Database, name: str) -> None:
        self._database, self._name = database, name

    @contextmanager
    def reading(self) -> Iterator["PostgresSql"]:
        with self._database.reading(self._name) as session:
            yield PostgresSql(session, self._name, self._database.pgvector)

    @contextmanager
    def writing(self, *, is_erasing: bool = False) -> Iterator["PostgresSql"]:
        # The lock has a name that no notebook can have, so that a long import holds up no note.
        with self._database.writing(f"{self._name} conversations") as session:
            yield PostgresSql(session, self._name, self._database.pgvector)

    def purge(self) -> None:
        """The database's own vacuum does that, as it does for notes."""

    def size(self) -> int:
        """The notebook's share of the tables, by its number of exchanges."""
        total = " + ".join(f"pg_total_relation_size('ebbnote_{table}')" for table in _TABLES)
        share = "sum(exchanges) FILTER (WHERE notebook = :notebook) / sum(exchanges)::float"
        with self.reading() as sql:
            return int(sql.rows(f"SELECT ({total}) * ({share}) FROM ebbnote_conversations")[0][0] or 0)

    def delete(self) -> None:
        with self.writing() as sql:
            for table in _TABLES:
                sql.change(f"DELETE FROM ebbnote_{table} WHERE notebook = :notebook")


class PostgresSql:
    def __init__(self, session: Session, name: str, pgvector: str) -> None:
        self._session, self._name, self._pgvector = session, name, pgvector

    def rows(self, statement: str, **values: object) -> list[Row]:
        return self._session.rows(self._bound(statement, values))

    def change(self, statement: str, **values: object) -> None:
        self._session.later(self._bound(statement, values))

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        written = ({name: bytea(one) if isinstance(one, bytes) else one for name, one in row.items()} for row in rows)
        self._session.insert(table, (row | {"notebook": self._name} for row in written))

    def index(self, terms: Mapping[int, set[int]]) -> None:
        self.insert("ebbnote_exchange_terms", [{"position": at, "terms": held} for at, held in terms.items()])

    def unindex(self, terms: Mapping[int, set[int]]) -> None:
        statement = "DELETE FROM ebbnote_exchange_terms WHERE notebook = :notebook AND position IN (:positions)"
        self.change(statement, positions=list(terms))
        statement = "UPDATE ebbnote_exchanges SET signs = NULL WHERE notebook = :notebook AND position IN (:positions)"
        self.change(statement, positions=list(terms))

    def put_signs(self, position: int, signs: bytes) -> None:
        its_row = f"notebook = :notebook AND position = {position}"
        self.change(f"UPDATE ebbnote_exchanges SET signs = x'{signs.hex()}' WHERE {its_row}")

    def holder_count(self, term: int) -> str:
        return f"SELECT count(*) FROM ({self.holders(term)}) h"

    def holders(self, term: int) -> str:
        # OFFSET keeps the planner from reading every row of the notebook, which it takes for a small one.
        holding = f"SELECT notebook, position FROM ebbnote_exchange_terms WHERE terms @> ARRAY[{term}] OFFSET 0"
        return f"SELECT position FROM ({holding}) t WHERE notebook = :notebook"

    def nearest(self, signs: bytes, condition: str, limit: int, **values: object) -> list[int]:
        distance = f"{self._pgvector}.hamming_distance(signs, x'{signs.hex()}')"
        statement = f"SELECT position FROM {EXCHANGES} WHERE {condition} ORDER BY {distance}, position LIMIT {limit}"
        return [position for (position,) in self.rows(statement, **values)]

    def _bound(self, statement: str, values: dict[str, object]) -> str:
        return bound(statement, values | {"notebook": self._name}, self._session.bind)
