"""Read and write sessions on a database, which is migrated at first use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from weakref import WeakValueDictionary

from ...domain.errors import Unavailable
from . import failures, pool, schema
from .session import Session


class Database:
    def __init__(self, url: str) -> None:
        self.pool = pool.Pool(url)
        self.pgvector = ""  # its schema, once we have migrated
        self._write_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._locks_guard = threading.Lock()

    @contextmanager
    def reading(self, notebook: str) -> Iterator[Session]:
        with self.pool.connection() as connection:
            session = Session(connection, notebook)
            self.pgvector = self.pgvector or schema.migrate(session)
            yield session

    @contextmanager
    def writing(self, notebook: str) -> Iterator[Session]:
        # Threads queue here first. Queueing in the database, one busy notebook's writers would take every connection.
        with self._locks_guard:
            lock, began = self._write_locks.setdefault(notebook, threading.Lock()), monotonic()
        if not lock.acquire(timeout=pool.ANSWER_WAIT):
            raise Unavailable(failures.BUSY)
        try:
            with self.reading(notebook) as session, session.writing(notebook, waited=monotonic() - began):
                yield session
        finally:
            lock.release()
