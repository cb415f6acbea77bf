"""A connection pool that fails fast during an outage.

Nothing here runs on a timer, so an idle server sends no query and the database can sleep.
"""

import logging
import selectors
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic, time
from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import TupleRow
from psycopg_pool import ConnectionPool, PoolTimeout

from ...domain.errors import BadSetting, Unavailable
from . import failures, pipeline
from .failures import CROWDED, NO_ANSWER, POOLER_FULL
from .pipeline import Result

log = logging.getLogger(__name__)

SIZE = 8
# In seconds. A ping and then one of the two long waits still end within ten.
CONNECT_WAIT = 6.0  # time enough for a sleeping database to wake
ANSWER_WAIT = 7.0
PING_WAIT = 1.5
TRUSTED_FOR = 30.0  # a firewall may have dropped a connection that was idle for longer, so it is pinged
RETRY_WAIT = 0.5  # in an outage, one caller waits this long for the database, and then nobody does for as long
OUTAGE_FORGOTTEN = 30.0  # untested for this long, the database may be merely asleep, and gets its full time again


class Connection(psycopg.Connection[TupleRow]):
    last_used = 0.0  # by the wall clock, which goes on while the machine is suspended
    timed_out = False

    @classmethod
    def connect(cls, conninfo: str = "", *, refused: Callable[[str], None], **options: Any) -> Self:  # type: ignore[override]
        """The pool connects in the background and tells no caller why that failed, so `refused` is told."""
        try:
            connection = super().connect(conninfo, **options)
        except (psycopg.Error, UnicodeError) as error:
            refused(reason := failures.why_refused(error))
            raise psycopg.OperationalError(reason) from None
        connection.last_used = time()
        return connection

    def run(self, statements: Sequence[str], wait: float) -> list[Result]:
        try:
            return pipeline.run(self, statements, wait)
        except (psycopg.Error, TimeoutError) as error:
            self.timed_out |= isinstance(error, TimeoutError)
            raise Unavailable(NO_ANSWER) from None
        finally:
            self.last_used = time()

    def may_be_cut(self) -> bool:
        with selectors.DefaultSelector() as selector:
            selector.register(self.fileno(), selectors.EVENT_READ)
            # A server writes to an idle connection only to close it.
            return time() - self.last_used > TRUSTED_FOR or bool(selector.select(0))

    def ping(self) -> bool:
        with suppress(Unavailable):
            self.run(["SELECT"], PING_WAIT)
        return not self.closed


class Pool:
    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(_without_pgbouncer_flag(url))
        except (psycopg.Error, UnicodeError):
            raise BadSetting("EBBNOTE_DATABASE_URL is not a valid URL. Percent-encode the password.") from None
        defaults = {"connect_timeout": 5, "application_name": "ebbnote"}
        # The pool would warn at every attempt. We log an outage's start and end.
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
        self._options: dict[str, Any] = defaults | given | {"client_encoding": "UTF8", "refused": self._refused}
        self._pool: ConnectionPool[Connection] | None = None
        self._state = threading.Lock()
        self._refusal: str | None = None  # why the last attempt to connect failed
        self._retry_at: float | None = None  # set during an outage

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        pool = self._opened()
        connection = self._take(pool)
        try:
            yield connection
        finally:
            if connection.timed_out:
                self._fail()
            pool.putconn(connection)

    def close(self) -> None:
        with self._state:
            pool, self._pool = self._pool, None
        if pool:
            pool.close(timeout=0.5)

    def _opened(self) -> ConnectionPool[Connection]:
        """At first use, which is after any fork."""
        with self._state:
            if self._pool is None:
                self._pool = ConnectionPool(
                    connection_class=Connection,
                    kwargs=self._options,
                    min_size=0,
                    max_size=SIZE,
                    max_idle=60,
                    reconnect_timeout=0,  # only callers retry, so an idle server makes no attempts
                    name="ebbnote",
                    open=True,
                )
            return self._pool

    def _take(self, pool: ConnectionPool[Connection]) -> Connection:
        retrying = self._may_retry()
        deadline = monotonic() + (RETRY_WAIT if retrying else CONNECT_WAIT)
        while (left := deadline - monotonic()) > 0 and (retrying or self._retry_at is None):
            try:
                connection = pool.getconn(min(left, RETRY_WAIT))  # each call makes the pool try to connect again
            except PoolTimeout:
                if self._refusal in (None, NO_ANSWER, CROWDED, POOLER_FULL):
                    continue
                break  # waiting will not fix a login, and providers ban clients that keep trying one
            # A pooler accepts connections while its database is down.
            if not (retrying or connection.may_be_cut()) or connection.ping():
                self._succeed()
                return connection
            pool.putconn(connection)
            pool.drain()  # whatever cut this one cut the others too
        if self._retry_at is None and self._refusal is None and pool.get_stats()["pool_size"] >= SIZE:
            raise Unavailable("Every connection to the database is busy. Try again.")
        self._fail()
        raise Unavailable(self._refusal or NO_ANSWER)

    def _may_retry(self) -> bool:
        """Whether there is an outage, which this caller is to test. All others fail at once."""
        with self._state:
            if self._retry_at is not None and monotonic() > self._retry_at + OUTAGE_FORGOTTEN:
                self._retry_at = self._refusal = None
            if self._retry_at is None:
                return False
            if monotonic() < self._retry_at:
                raise Unavailable(self._refusal or NO_ANSWER)
            self._retry_at = monotonic() + PING_WAIT + 2 * RETRY_WAIT
            return True

    def _refused(self, reason: str) -> None:
        self._refusal = reason

    def _fail(self) -> None:
        with self._state:
            if self._retry_at is None:
                log.warning("%s", self._refusal or NO_ANSWER)
            self._retry_at = monotonic() + RETRY_WAIT

    def _succeed(self) -> None:
        with self._state:
            if self._retry_at is not None:
                log.warning("The database is back.")
            self._retry_at = self._refusal = None


def _without_pgbouncer_flag(url: str) -> str:
    """Supabase adds this parameter for Prisma, and libpq refuses it."""
    base, mark, query = url.rpartition("?")
    others = [parameter for parameter in query.split("&") if not parameter.startswith("pgbouncer=")]
    return base + mark + "&".join(others)
