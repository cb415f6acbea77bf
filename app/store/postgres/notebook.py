"""The store's interface, over one notebook's rows."""

import errno
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from tempfile import SpooledTemporaryFile

from ...domain.curve import AsOf, NotebookSettings, Status
from ...domain.errors import DiskFull, Unavailable
from ...domain.filters import Filter
from ...domain.lines import from_line, to_line
from ...domain.note import Note
from ...embedding.vectors import Passage
from ...search import words
from ...search.candidates import Candidate, Probe, Statistics
from .. import Count, Order, Page, Place
from . import postings
from .candidates import Search
from .database import Database
from .reader import Reader
from .rows import NOTE, NOTEBOOK, Totals, read_totals, to_note
from .session import Rows, Session, Statement
from .transaction import Transaction

_SCAN_IN_MEMORY = 2**20
# As two ranges, which the index can find. It cannot find "<>".
_PENDING = " UNION ALL ".join(
    f"(SELECT * FROM ebbnote_notes WHERE notebook = {NOTEBOOK} AND model {side} %(model)s ORDER BY model {{limit}})"
    for side in "<>"
)


class PostgresNotebook:
    def __init__(self, database: Database, name: str, model: int) -> None:
        self._database, self._name, self._model = database, name, model

    def settings(self) -> NotebookSettings | None:
        with self._reader() as reader:
            return reader.settings()

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        with self._reader() as reader:
            return reader.get(ids)

    def scan(self, where: Filter) -> Iterator[Note]:
        """By way of a nameless file, so that a slow download holds neither a connection nor a snapshot."""
        with SpooledTemporaryFile(_SCAN_IN_MEMORY) as spool:
            with self._database.reading() as session, session.snapshot():
                try:
                    for note in Reader(session, self._name).scan(where):
                        spool.write(to_line(note) + b"\n")
                    spool.seek(0)
                except OSError as error:
                    kind = DiskFull if error.errno == errno.ENOSPC else Unavailable
                    raise kind(f"Cannot write a temporary file: {error.strerror}. Point TMPDIR elsewhere.") from None
            yield from map(from_line, spool)

    def repeats(self, keys: Collection[str]) -> list[Note]:
        with self._reader() as reader:
            return reader.repeats(keys)

    @contextmanager
    def transaction(self, ids: Collection[str] = (), keys: Collection[str] = ()) -> Iterator[Transaction]:
        with self._database.writing(self._name) as session:
            transaction = Transaction(session, self._name, self._model)
            yield transaction
            transaction.write()

    def count(self) -> Count:
        with self._database.reading() as session:
            (found,) = session.run(read_totals(self._name))
        totals = Totals(*found[0]) if found else None
        return Count(totals.live, totals.archived) if totals else Count(0, 0)

    def page(self, where: Filter, order: Order, as_of: AsOf, limit: int, after: Place | None = None) -> Page:
        with self._reader() as reader:
            return reader.page(where, order, as_of, limit, after)

    def bands(self, where: Filter, as_of: AsOf, limit: int) -> dict[Status, Page]:
        with self._reader() as reader:
            return reader.bands(where, as_of, limit)

    def statistics(self, terms: Sequence[int]) -> Statistics:
        with self._searching(postings.count_holders(self._name, terms)) as (_, totals, holders):
            notes = totals.live + totals.archived if totals else 0
            mean_length = totals.length / notes if totals and notes else 0.0
            # A write may have come between the two statements.
            counts = [min(count, notes) for (count,) in holders]
            if totals is None:
                return Statistics(0, 0.0, counts)
            return Statistics(notes, mean_length, counts, totals.archived, totals.settings)

    def candidates(self, probe: Probe) -> list[Candidate]:
        with self._searching(postings.read_entries(self._name, probe.terms)) as (session, totals, entries):
            if totals is None:
                return []
            return Search(session, totals, probe, self._model, self._database.pgvector).candidates(entries)

    def count_pending(self) -> int:
        return int(self._pending(f"SELECT count(*) FROM ({_PENDING.format(limit='')}) n")[0][0])

    def pending(self, limit: int) -> list[Note]:
        sql = f"SELECT {NOTE} FROM ({_PENDING.format(limit='LIMIT %(limit)s')}) n ORDER BY position LIMIT %(limit)s"
        return [to_note(row) for row in self._pending(sql, limit=limit)]

    def put_passages(self, embedded: Sequence[tuple[Note, Sequence[Passage]]]) -> None:
        with self.transaction() as transaction:
            transaction.put_passages(embedded)

    def record_archived(self, notes: Sequence[Note], now: datetime) -> list[str]:
        """There is no Markdown archive: the machine's disk may not last, and archived notes stay in the table."""
        return []

    def leftovers(self, notes: Sequence[Note]) -> list[str]:
        return []

    def warnings(self) -> list[str]:
        return []

    def _pending(self, sql: str, **values: int) -> Rows:
        with self._database.reading() as session:
            # With no model every note is pending, and no row has -1.
            return session.rows(sql, name=self._name, model=self._model or -1, **values)

    @contextmanager
    def _reader(self) -> Iterator[Reader]:
        with self._database.reading() as session:
            yield Reader(session, self._name)

    @contextmanager
    def _searching(self, statement: Statement) -> Iterator[tuple[Session, Totals | None, Rows]]:
        """Run a statement on postings that were made by our version of `words`."""
        while True:
            with self._database.reading() as session:
                found, rows = session.run(read_totals(self._name), statement)
                totals = Totals(*found[0]) if found else None
                if totals is None or totals.words_version == words.VERSION:
                    yield session, totals, rows
                    return
            with self.transaction():
                pass  # opening a transaction rebuilds the postings
