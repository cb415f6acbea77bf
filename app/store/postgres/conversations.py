"""A notebook's conversations, in PostgreSQL's tables."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ..conversations import Conversations
from ..conversations.reader import ConversationReader
from ..conversations.sql import Row, Sql, bound
from ..conversations.writer import ConversationWriter
from .database import Database
from .pipeline import bind, bytea
from .session import NAME, Session

_TABLES = ("conversations", "exchanges", "exchange_texts", "exchange_terms", "forgotten")


class PostgresConversations(Conversations):
    def __init__(self, database: Database, name: str, model: str | None) -> None:
        self._database, self._name, self._model = database, name, model
        # No notebook can have this name, so a long import holds up no note.
        self._lock = f"{name} conversations"

    @contextmanager
    def reading(self) -> Iterator[ConversationReader]:
        with self._database.reading(self._name) as session:
            yield ConversationReader(PostgresSql(session, self._name, self._database.pgvector), self._model)

    @contextmanager
    def writing(self) -> Iterator[ConversationWriter]:
        with self._database.writing(self._lock) as session:
            yield ConversationWriter(PostgresSql(session, self._name, self._database.pgvector), self._model)

    def purge(self) -> None:
        """The database's own vacuum does that, as it does for notes."""

    def size(self) -> int:
        """The notebook's share of the tables, by its number of exchanges."""
        total = " + ".join(f"pg_total_relation_size('ebbnote_{table}')" for table in _TABLES)
        share = f"sum(exchanges) FILTER (WHERE notebook = {NAME}) / sum(exchanges)::float"
        with self._database.reading(self._name) as session:
            ((size,),) = session.rows(f"SELECT ({total}) * ({share}) FROM ebbnote_conversations")
        return int(size or 0)

    def delete(self) -> None:
        with self._database.writing(self._lock) as session:
            for table in _TABLES:
                session.later(f"DELETE FROM ebbnote_{table} WHERE notebook = {bind(self._name)}")


class PostgresSql(Sql):
    def __init__(self, session: Session, name: str, pgvector: str) -> None:
        self._session, self._name, self._pgvector = session, name, pgvector

    def rows(self, statement: str, **values: object) -> list[Row]:
        return self._session.rows(bound(statement, values | {"notebook": self._name}, bind))

    def change(self, statement: str, **values: object) -> None:
        self._session.later(bound(statement, values | {"notebook": self._name}, bind))

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> None:
        written = ({name: bytea(one) if isinstance(one, bytes) else one for name, one in row.items()} for row in rows)
        self._session.insert(table, (row | {"notebook": self._name} for row in written))

    def index(self, terms: Mapping[int, set[int]]) -> None:
        self.insert("ebbnote_exchange_terms", [{"position": at, "terms": held} for at, held in terms.items()])

    def unindex(self, terms: Mapping[int, set[int]]) -> None:
        self.delete("ebbnote_exchange_terms", "position", list(terms))
        statement = "UPDATE ebbnote_exchanges SET signs = NULL WHERE notebook = :notebook AND position IN (:positions)"
        self.change(statement, positions=list(terms))

    def put_signs(self, position: int, signs: bytes) -> None:
        self.update("ebbnote_exchanges", "position", position, signs=f"x{signs.hex()}")

    def request_purge(self) -> None:
        pass

    def holders(self, term: int) -> str:
        # OFFSET keeps the planner from reading every row of the notebook, which it takes for a small one.
        holding = f"SELECT notebook, position FROM ebbnote_exchange_terms WHERE terms @> ARRAY[{term}] OFFSET 0"
        return f"SELECT position FROM ({holding}) t WHERE notebook = :notebook"

    def nearest(self, signs: bytes, condition: str, limit: int, **values: object) -> list[int]:
        distance = f"{self._pgvector}.hamming_distance(signs, x'{signs.hex()}')"
        statement = f"""SELECT position FROM ebbnote_exchanges e WHERE {condition}
            ORDER BY {distance}, position LIMIT {limit}"""
        return self.column(statement, **values)
