"""One round trip with a deadline, on psycopg's public libpq interface.

`Connection.execute` has no deadline, and TCP's own take minutes and never notice a pooler whose database is dead.
`Connection.pipeline` ends with a Flush after its Sync, which makes PgBouncer hold a server for an idle client.
"""

import re
import selectors
from collections.abc import Mapping, Sequence
from time import monotonic
from typing import Any, NamedTuple

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import DiagnosticField, ExecStatus, Format
from psycopg.pq.abc import PGconn, PGresult
from psycopg.rows import TupleRow

Rows = list[TupleRow]

_PLACEHOLDER = re.compile(r"%\((\w+)\)s|%%")


class Statement(NamedTuple):
    sql: str
    values: Mapping[str, Any] | None = None


class Refused(Exception):
    """The database rejected a statement. Only its SQLSTATE is kept, because its message may quote a note."""


def run(connection: psycopg.Connection, statements: Sequence[Statement], timeout: float) -> list[Rows]:
    """The rows of each statement. Any failure but Refused closes the connection, whose state is then unknown."""
    try:
        connection.pgconn.enter_pipeline_mode()
        for statement in statements:
            _send(connection, statement)
        connection.pgconn.pipeline_sync()
        results = _receive(connection.pgconn, monotonic() + timeout)
        connection.pgconn.exit_pipeline_mode()
    except BaseException:
        connection.pgconn.finish()
        raise
    return [_rows(connection, result) for result in results]


def _send(connection: psycopg.Connection, statement: Statement) -> None:
    sql, values = statement.sql, []
    if statement.values:
        names = list(dict.fromkeys(filter(None, _PLACEHOLDER.findall(sql))))
        sql = _PLACEHOLDER.sub(lambda found: f"${names.index(found[1]) + 1}" if found[1] else "%", sql)
        values = [statement.values[name] for name in names]
    adapter = Transformer(connection)
    dumped = adapter.dump_sequence(values, [PyFormat.AUTO] * len(values))
    connection.pgconn.send_query_params(sql.encode(), dumped, adapter.types, adapter.formats, Format.BINARY)


def _receive(pgconn: PGconn, deadline: float) -> list[PGresult]:
    results: list[PGresult] = []
    with selectors.DefaultSelector() as selector:
        selector.register(pgconn.socket, selectors.EVENT_READ)
        while True:
            has_unsent = pgconn.flush()
            if pgconn.is_busy():
                selector.modify(pgconn.socket, selectors.EVENT_READ | (selectors.EVENT_WRITE if has_unsent else 0))
                if not selector.select(deadline - monotonic()):
                    raise TimeoutError
                pgconn.consume_input()
            elif result := pgconn.get_result():
                if result.status == ExecStatus.PIPELINE_SYNC:
                    return results
                results.append(result)


def _rows(connection: psycopg.Connection, result: PGresult) -> Rows:
    if result.status == ExecStatus.FATAL_ERROR:
        raise Refused((result.error_field(DiagnosticField.SQLSTATE) or b"").decode())
    adapter = Transformer(connection)
    adapter.set_pgresult(result)
    return adapter.load_rows(0, result.ntuples, tuple)
