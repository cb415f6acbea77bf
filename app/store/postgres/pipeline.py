"""One round trip with a deadline, on psycopg's public libpq interface.

`Connection.execute` has no deadline, and TCP's own take minutes and never notice a pooler whose database is dead.
`Connection.pipeline` ends with a Flush after its Sync, which makes PgBouncer hold a server for an idle client.
"""

import selectors
from collections.abc import Iterable, Sequence
from time import monotonic

import psycopg
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import DiagnosticField, ExecStatus, Format
from psycopg.pq.abc import PGconn, PGresult
from psycopg.rows import TupleRow

from . import failures

Result = list[TupleRow]


def bind(value: object) -> str:
    """Stands for this value in a statement, from which `run` takes it out again to send it as a parameter.

    It is the value's type and text between two NULs, a character that neither SQL nor a value's text can hold.
    """
    if value is None:
        return "NULL"
    value = bytea(value) if isinstance(value, bytes) else value
    dumper = Transformer().get_dumper(value, PyFormat.TEXT)
    return f"\0{dumper.oid} {bytes(dumper.dump(value) or b'').decode()}\0"


def integers(numbers: Iterable[int]) -> str:
    """The same for an array, which the driver takes ten times as long to write."""
    return bind(f"{{{','.join(map(str, numbers))}}}") + "::int[]"


def bytea(data: bytes) -> str:
    return f"\\x{data.hex()}"


def run(connection: psycopg.Connection, statements: Sequence[str], wait: float) -> list[Result]:
    """The rows of each statement. Any failure but the database's refusal closes the connection."""
    try:
        connection.pgconn.enter_pipeline_mode()
        for statement in statements:
            _send(connection.pgconn, statement)
        connection.pgconn.pipeline_sync()
        results, state = _receive(connection, len(statements), monotonic() + wait)
        connection.pgconn.exit_pipeline_mode()
    except BaseException:
        connection.pgconn.finish()
        raise
    if state is not None:
        raise failures.explained(state)  # the database's own message may quote a note
    return results


def _send(pgconn: PGconn, statement: str) -> None:
    parts = statement.encode().split(b"\0")
    bound = [part.partition(b" ") for part in parts[1::2]]
    parts[1::2] = [b"$%d" % number for number in range(1, len(bound) + 1)]
    values, types = [text for _, _, text in bound], [int(oid) for oid, _, _ in bound]
    pgconn.send_query_params(b"".join(parts), values, types, result_format=Format.BINARY)


def _receive(connection: psycopg.Connection, count: int, deadline: float) -> tuple[list[Result], str | None]:
    """Also the SQLSTATE of a refusal. Rows are taken one by one, so that libpq never holds a long result whole."""
    pgconn, adapter, state = connection.pgconn, Transformer(connection), None
    results: list[Result] = [[] for _ in range(count)]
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
