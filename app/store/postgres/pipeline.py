"""One round trip with a deadline, on psycopg's public libpq interface.

`Connection.execute` has no deadline, and TCP's own take minutes and never notice a pooler whose database is dead.
`Connection.pipeline` ends with a Flush after its Sync, which makes PgBouncer hold a server for an idle client.
"""

import selectors
from collections.abc import Mapping, Sequence
from time import monotonic

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import DiagnosticField, ExecStatus, Format
from psycopg.pq.abc import PGconn, PGresult
from psycopg.rows import TupleRow

from . import failures

Rows = list[TupleRow]


def placeholder(key: str) -> str:
    """Stands in a statement for the value with this key. No SQL can hold the character that marks it."""
    return f"\0{key}\0"


def run(
    connection: psycopg.Connection, statements: Sequence[str], values: Mapping[str, object], wait: float
) -> list[Rows]:
    """The rows of each statement. Any failure but the database's refusal closes the connection."""
    try:
        connection.pgconn.enter_pipeline_mode()
        for statement in statements:
            _send(connection, statement, values)
        connection.pgconn.pipeline_sync()
        results, state = _receive(connection, len(statements), monotonic() + wait)
        connection.pgconn.exit_pipeline_mode()
    except BaseException:
        connection.pgconn.finish()
        raise
    if state is not None:
        raise failures.explained(state)  # the database's own message may quote a note
    return results


def _send(connection: psycopg.Connection, statement: str, values: Mapping[str, object]) -> None:
    parts, numbers, adapter = statement.split("\0"), dict[str, int](), Transformer(connection)
    parts[1::2] = [f"${numbers.setdefault(key, len(numbers) + 1)}" for key in parts[1::2]]
    dumped = adapter.dump_sequence([values[key] for key in numbers], [PyFormat.AUTO] * len(numbers))
    connection.pgconn.send_query_params("".join(parts).encode(), dumped, adapter.types, adapter.formats, Format.BINARY)


def _receive(connection: psycopg.Connection, count: int, deadline: float) -> tuple[list[Rows], str | None]:
    """Also the SQLSTATE of a refusal. Rows are taken one by one, so that libpq never holds a long result whole."""
    pgconn, adapter, state = connection.pgconn, Transformer(connection), None
    results: list[Rows] = [[] for _ in range(count)]
    with selectors.DefaultSelector() as selector:
        selector.register(pgconn.socket, selectors.EVENT_READ)
        for rows in results:
            if state is None:
                pgconn.set_single_row_mode()
            while result := _next_result(pgconn, selector, deadline):
                if result.status == ExecStatus.FATAL_ERROR:
                    state = (result.error_field(DiagnosticField.SQLSTATE) or b"").decode()
                elif result.ntuples:
                    adapter.set_pgresult(result, set_loaders=not rows)
                    rows += adapter.load_rows(0, 1, tuple)
        if not (result := _next_result(pgconn, selector, deadline)) or result.status != ExecStatus.PIPELINE_SYNC:
            raise psycopg.OperationalError
    return results, state


def _next_result(pgconn: PGconn, selector: selectors.BaseSelector, deadline: float) -> PGresult | None:
    while pgconn.is_busy():
        selector.modify(pgconn.socket, selectors.EVENT_READ | (selectors.EVENT_WRITE if pgconn.flush() else 0))
        if pgconn.is_busy() and not selector.select(deadline - monotonic()):  # a flush also reads
            raise TimeoutError
        pgconn.consume_input()
    return pgconn.get_result()
