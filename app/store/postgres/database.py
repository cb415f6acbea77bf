"""Read and write sessions on a database, which is migrated at first use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakValueDictionary

from ...domain.errors import Unavailable
from . import failures, pool, schema
from .session import Session


class Database:
    def __init__(self, url: str) -> None:
        self._pool = pool.Pool(url)
        self.pgvector = ""  # its schema, once we have migrated
        self._write_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._locks_guard = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._pool.connection() as connection:
            session = Session(connection)
            self.pgvector = self.pgvector or schema.migrate(session)
            yield session

    @contextmanager
    def writing(self, notebook: str) -> Iterator[Session]:
        # Threads queue here first. Queueing in the database, one busy notebook's writers would take every connection.
        with self._locks_guard:
            lock = self._write_locks.setdefault(notebook, threading.Lock())
        if not lock.acquire(timeout=pool.ANSWER_WAIT):
            raise Unavailable(failures.BUSY)
        try:
            with self.reading() as session, session.writing(lock=notebook):
                yield session
        finally:
            lock.release()

    def close(self) -> None:
        self._pool.close()
