"""Statements about one notebook, sent many to a round trip.

Every setting and lock ends with its transaction, because a pooler may then lend the connection to someone else.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

import msgspec
from psycopg.pq import TransactionStatus

from ...domain.errors import EbbnoteError, Unavailable
from . import failures, pool
from .pipeline import Result, bind

NAME = "\0name\0"  # a session puts its notebook's name in place of this
# As a subquery, so that the planner expects a notebook of the usual size, even of one that it has never seen.
NOTEBOOK = f"(SELECT id FROM ebbnote_notebooks WHERE name = {NAME})"

# Shares of the time that we wait for an answer: a database that is slow or busy must say so before it seems dead.
_STATEMENT_SHARE, _LOCK_SHARE = 0.9, 0.7
_INSERT_BYTES = 2**18  # so many are inserted long before that, even into the graph


class Session:
    """One transaction. With no BEGIN, each round trip is one."""

    def __init__(self, connection: pool.Connection, name: str) -> None:
        self._connection, self._name = connection, bind(name)
        self._queue: list[str] = []
        self._answer_wait = self._lock_wait = pool.ANSWER_WAIT

    def later(self, statement: str) -> None:
        """Send this with the next round trip."""
        self._queue.append(statement)

    def rows(self, statement: str) -> Result:
        return self.run(statement)[0]

    def run(self, *statements: str) -> list[Result]:
        """Make one round trip. Return the rows of each of these statements."""
        queued, self._queue = self._queue, []
        if self._is_idle():
            queued.insert(1 if queued and queued[0].startswith("BEGIN") else 0, self._limits())
        sent = [statement.replace(NAME, self._name) for statement in (*queued, *statements)]
        return self._connection.run(sent, self._answer_wait)[len(queued) :]

    def insert(self, table: str, rows: Iterable[Mapping[str, object]], on_conflict: str = "") -> None:
        """As JSON, which is much quicker to write than the driver's arrays. The last piece is left for `later`."""
        own = f"json_populate_record(NULL::{table}, json_build_object('notebook', {NOTEBOOK}))"
        for number, piece in enumerate(_pieces(rows)):
            if number:
                self.run()
            self.later(f"INSERT INTO {table} SELECT * FROM json_populate_recordset({own}, {bind(piece)}) {on_conflict}")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        self.later("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            self._roll_back()

    @contextmanager
    def writing(self, lock: str, waited: float = 0, answer_wait: float | None = None) -> Iterator[None]:
        """Exclude all others who name this lock, and commit when the block ends. `waited` shortens the wait."""
        self._answer_wait, self._lock_wait = answer_wait or pool.ANSWER_WAIT, pool.ANSWER_WAIT - waited
        # At a stricter level, the snapshot would date from before the wait for the lock.
        self.later("BEGIN ISOLATION LEVEL READ COMMITTED")
        self.later(
            f"""SELECT pg_advisory_xact_lock(hashtextextended({bind(f"ebbnote/{lock}")}, 0)),
                CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true)
                END"""
        )
        try:
            yield
            self._commit()
        finally:
            self._roll_back()
            self._answer_wait = self._lock_wait = pool.ANSWER_WAIT

    def _commit(self) -> None:
        try:
            self.run("SELECT", "COMMIT")  # COMMIT alone would roll a failed transaction back, and report no error
        except Unavailable:
            if self._connection.closed:
                raise Unavailable(failures.UNKNOWN_OUTCOME) from None
            raise

    def _roll_back(self) -> None:
        self._queue.clear()
        if not self._is_idle():
            with suppress(EbbnoteError):
                self._connection.run(["ROLLBACK"], pool.ANSWER_WAIT)

    def _is_idle(self) -> bool:
        return self._connection.pgconn.transaction_status == TransactionStatus.IDLE

    def _limits(self) -> str:
        # A machine that vanishes must not keep its lock. Compiling or splitting a query costs more than it saves.
        return f"""SELECT set_config('statement_timeout', '{self._answer_wait * _STATEMENT_SHARE * 1000:.0f}', true),
            set_config('lock_timeout', '{max(self._lock_wait * _LOCK_SHARE * 1000, 1):.0f}', true),
            set_config('idle_in_transaction_session_timeout', '60s', true), set_config('jit', 'off', true),
            set_config('max_parallel_workers_per_gather', '0', true)"""


def _pieces(rows: Iterable[Mapping[str, object]]) -> Iterator[str]:
    piece = bytearray()
    for row in rows:
        piece += b"," + msgspec.json.encode(row)
        if len(piece) > _INSERT_BYTES:
            yield f"[{piece[1:].decode()}]"
            piece.clear()
    if piece:
        yield f"[{piece[1:].decode()}]"
