"""Notebooks in PostgreSQL with pgvector. The process holds no notes. docs/postgres.md describes the tables."""

from contextlib import nullcontext
from typing import Literal

from ...domain.curve import Curve
from .. import NEW_CURVE, SPENT_MARGIN
from .conversations import PostgresConversations
from .database import Database
from .notebook import PostgresNotebook
from .pipeline import bind
from .rows import short_hash


class PostgresStore:
    """Connects, and brings the schema up to date, at first use."""

    kind: Literal["file", "postgres"] = "postgres"

    def __init__(self, url: str, model: str | None, curve: Curve = NEW_CURVE) -> None:
        """`curve` is for the notebooks that this store makes."""
        self._database = Database(url)
        self._model, self._new_curve = model, curve

    def notebook(self, name: str) -> PostgresNotebook:
        return PostgresNotebook(self._database, name, short_hash(self._model) if self._model else 0, self._new_curve)

    def conversations(self, name: str) -> PostgresConversations:
        return PostgresConversations(self._database, name, self._model)

    def conversation_counts(self) -> dict[str, int]:
        with self._database.reading("") as session:
            return dict(session.rows("SELECT notebook, count(*) FROM ebbnote_conversations GROUP BY notebook"))

    def notebooks(self) -> dict[str, int]:
        with self._database.reading("") as session:
            return dict(session.rows("SELECT name, live FROM ebbnote_notebooks WHERE live + archived > 0 ORDER BY 1"))

    def delete(self, name: str) -> int:
        with self.notebook(name).transaction() as transaction:
            return transaction.erase()

    def spend(self, id: str, expires: int, now: float) -> bool:
        with self._database.writing("/spent") as session:  # no notebook has this name
            session.later(f"DELETE FROM ebbnote_spent WHERE expires < {now - SPENT_MARGIN}")
            mark = f"{bind(id)}, {bind(expires)}"
            return bool(session.rows(f"INSERT INTO ebbnote_spent VALUES ({mark}) ON CONFLICT DO NOTHING RETURNING id"))

    def indexing_turn(self, patience: float) -> nullcontext[bool]:
        """Servers do not take turns: each has cores of its own, and the lock would hold a connection."""
        return nullcontext(True)

    def close(self) -> None:
        self._database.pool.close()
