"""Statements, sent many to a round trip.

Every setting and lock ends with its transaction, because a pooler may then lend the connection to someone else.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from psycopg.pq import TransactionStatus

from ...domain.errors import EbbnoteError, Unavailable
from . import failures, pool
from .pipeline import Rows, Statement

__all__ = ["Rows", "Session", "Statement", "array", "bytea"]

# Shares of the time that we wait for an answer: a database that is slow or busy must say so before it seems dead.
_STATEMENT_SHARE = 0.9
_LOCK_SHARE = 0.7
# An insert of this many bytes is done long before that, even into the graph.
_INSERT_BYTES = 2**18


class Session:
    """One transaction. With no BEGIN, each round trip is one."""

    def __init__(self, connection: pool.Connection) -> None:
        self._connection = connection
        self._queue: list[Statement] = []

    def later(self, sql: str, **values: Any) -> None:
        """Send this with the next round trip."""
        self._queue.append(Statement(sql, values or None))

    def rows(self, sql: str, **values: Any) -> Rows:
        return self.run(Statement(sql, values or None))[0]

    def run(self, *statements: Statement) -> list[Rows]:
        """Make one round trip. Return the rows of each of these statements."""
        queued, self._queue = self._queue, []
        if self._is_idle():
            queued.insert(1 if queued and queued[0].sql.startswith("BEGIN") else 0, _limits())
        return self._connection.run([*queued, *statements])[len(queued) :]

    def script(self, sql: str) -> None:
        """Run several statements that take no values. A pipeline accepts them only wrapped as one."""
        self.rows(f"DO $block$ BEGIN EXECUTE $script${sql}$script$; END $block$")

    def insert(self, table: str, rows: Iterable[Mapping[str, Any]], on_conflict: str = "") -> None:
        """As JSON, which is much quicker to write than the driver's arrays. The last piece is left for `later`."""
        sql = f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, %(rows)s::json) {on_conflict}"
        piece = bytearray()
        for row in rows:
            if len(piece) > _INSERT_BYTES:
                self.rows(sql, rows=f"[{piece[1:].decode()}]")
                piece.clear()
            piece += b"," + msgspec.json.encode(row)
        if piece:
            self.later(sql, rows=f"[{piece[1:].decode()}]")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        self.later("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            self._roll_back()

    @contextmanager
    def writing(self, lock: str) -> Iterator[None]:
        """Exclude all others who name this lock, and commit when the block ends."""
        # At a stricter level, the snapshot would date from before the wait for the lock.
        self.later("BEGIN ISOLATION LEVEL READ COMMITTED")
        self.later(
            """SELECT pg_advisory_xact_lock(hashtextextended('ebbnote/' || %(lock)s::text, 0)),
                CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true)
                END""",
            lock=lock,
        )
        try:
            yield
            self._commit()
        finally:
            self._roll_back()

    def _commit(self) -> None:
        try:
            # COMMIT alone would roll a failed transaction back, and report no error.
            self.run(Statement("SELECT"), Statement("COMMIT"))
        except Unavailable:
            if self._connection.closed:
                raise Unavailable(failures.UNKNOWN_OUTCOME) from None
            raise

    def _roll_back(self) -> None:
        self._queue.clear()
        if not self._is_idle():
            with suppress(EbbnoteError):
                self._connection.run([Statement("ROLLBACK")])

    def _is_idle(self) -> bool:
        return self._connection.pgconn.transaction_status == TransactionStatus.IDLE


def _limits() -> Statement:
    # The last two: a machine that vanishes must not keep its lock, and compiling a query takes longer than running it.
    return Statement(
        f"""SELECT set_config('statement_timeout', '{pool.ANSWER_WAIT * _STATEMENT_SHARE * 1000:.0f}', true),
            set_config('lock_timeout', '{pool.ANSWER_WAIT * _LOCK_SHARE * 1000:.0f}', true),
            set_config('idle_in_transaction_session_timeout', '60s', true), set_config('jit', 'off', true)"""
    )


def array(numbers: Iterable[int]) -> str:
    """An integer[] value. The driver takes ten times as long to write one."""
    return f"{{{','.join(map(str, numbers))}}}"


def bytea(data: bytes) -> str:
    """A bytea value for `insert`."""
    return f"\\x{data.hex()}"
