"""The store's interface, over one notebook's rows."""

import errno
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from tempfile import SpooledTemporaryFile
from time import monotonic

from ...domain.curve import AsOf, Curve, NotebookSettings, Status
from ...domain.errors import DiskFull, EbbnoteError, Unavailable
from ...domain.filters import Filter
from ...domain.lines import from_line, to_line
from ...domain.note import Note
from ...embedding.vectors import Passage
from ...language import words
from ...search.candidates import Candidate, Probe, Statistics
from .. import Count, Order, Page, PageEnd, confirmed_repeats
from . import postings, reader
from .candidates import Search, to_candidate
from .conditions import PROJECTS
from .database import Database
from .pipeline import Rows
from .rows import NOTE, READ_TOTALS, Totals, to_note
from .session import NAME, NOTEBOOK, Session
from .transaction import PostgresTransaction

_SCAN_IN_MEMORY = 2**20
_REMAKING_SECONDS = 1.0  # that one search may spend on the terms of another version


class PostgresNotebook:
    def __init__(self, database: Database, name: str, model: int, new_curve: Curve) -> None:
        self._database, self._name, self._model, self._new_curve = database, name, model, new_curve

    def settings(self) -> NotebookSettings | None:
        found = self._rows(READ_TOTALS)
        return Totals(*found[0]).settings if found else None

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        with self._reading() as session:
            rows = session.rows(f"SELECT {NOTE} FROM {reader.with_ids(session, ids)}") if ids else []
        return {note.id: note for note in map(to_note, rows)}

    def scan(self, where: Filter) -> Iterator[Note]:
        with self._reading() as session:
            rows, end = reader.batch(session, where)
        return self._long_scan(where) if end else map(to_note, rows)

    def _long_scan(self, where: Filter) -> Iterator[Note]:
        """By way of a nameless file, so that a slow download holds neither a connection nor a snapshot."""
        with SpooledTemporaryFile(_SCAN_IN_MEMORY) as spool:
            with self._reading() as session, session.snapshot():
                try:
                    for note in reader.scan(session, where):
                        spool.write(to_line(note) + b"\n")
                    spool.seek(0)
                except OSError as error:
                    kind = DiskFull if error.errno == errno.ENOSPC else Unavailable
                    raise kind(f"Cannot write a temporary file: {error.strerror}. Point TMPDIR elsewhere.") from None
            yield from map(from_line, spool)

    def repeats(self, keys: Collection[str]) -> list[Note]:
        with self._reading() as session:
            rows = session.rows(f"SELECT {NOTE} FROM {reader.with_keys(session, keys)}")
        return confirmed_repeats(map(to_note, rows), keys)

    @contextmanager
    def transaction(self, ids: Collection[str] = (), keys: Collection[str] = ()) -> Iterator[PostgresTransaction]:
        with self._database.writing(self._name) as session:
            transaction = PostgresTransaction(session, self._model, self._new_curve, ids, keys)
            yield transaction
            transaction.write()

    def count(self) -> Count:
        totals = Totals(*next(iter(self._rows(READ_TOTALS)), ()))
        return Count(totals.live, totals.archived)

    def projects(self) -> set[str]:
        live = f"ebbnote_notes n, unnest({PROJECTS}) project WHERE notebook = {NOTEBOOK} AND NOT archived"
        return {project for (project,) in self._rows(f"SELECT DISTINCT project FROM {live}")}

    def page(self, where: Filter, order: Order, as_of: AsOf, limit: int, after: PageEnd | None = None) -> Page:
        with self._reading() as session:
            return reader.page(session, where, order, as_of, limit, after)

    def bands(self, where: Filter, as_of: AsOf, limit: int) -> dict[Status, Page]:
        with self._reading() as session:
            return reader.bands(session, where, as_of, limit)

    def statistics(self, terms: Sequence[int]) -> Statistics:
        backlog = f"EXISTS (SELECT FROM ebbnote_notes WHERE notebook = {NOTEBOOK} AND core IS NULL)"
        backlog += f" OR EXISTS ({self._pending(1)})" * bool(self._model)
        conversations = f"EXISTS (SELECT FROM ebbnote_conversations WHERE notebook = {NAME})"
        totals, ((holders, has_backlog, has_conversations),) = self._search(
            lambda session: f"SELECT ARRAY({postings.holders(session, terms)}), {backlog}, {conversations}"
        )
        notes = totals.live + totals.archived
        holders = [min(count, notes) for count in holders]  # a write may have come between the two statements
        mean_length = totals.length / max(notes, 1)
        return Statistics(notes, mean_length, holders, totals.archived, totals.settings, has_backlog, has_conversations)

    def candidates(self, probe: Probe) -> list[Candidate]:
        _, rows = self._search(lambda session: Search(session, probe, self._model, self._database.pgvector).statement())
        return [to_candidate(row, probe) for row in rows]

    def count_pending(self) -> int:
        return int(self._rows(f"SELECT count(*) FROM ({self._pending('ALL')}) n")[0][0])

    def pending(self, limit: int) -> list[Note]:
        rows = self._rows(f"SELECT {NOTE} FROM ({self._pending(limit)}) n ORDER BY position LIMIT {limit}")
        return list(map(to_note, rows))

    def put_passages(self, embedded: Sequence[tuple[Note, Sequence[Passage]]]) -> None:
        with self.transaction([note.id for note, _ in embedded]) as transaction:
            transaction.put_passages(embedded)

    def record_archived(self, notes: Iterable[Note], now: datetime) -> list[str]:
        """There is no Markdown archive: the machine's disk may not last, and archived notes stay in the table."""
        return []

    def leftovers(self, notes: Sequence[Note]) -> list[str]:
        return []

    def warnings(self) -> list[str]:
        return []

    def _pending(self, limit: int | str) -> str:
        """As two ranges, which the index can find. With no model every note is pending, and no row has -1."""
        own = f"SELECT * FROM ebbnote_notes WHERE notebook = {NOTEBOOK} AND model"
        return " UNION ALL ".join(f"({own} {side} {self._model or -1} ORDER BY model LIMIT {limit})" for side in "<>")

    def _reading(self) -> AbstractContextManager[Session]:
        return self._database.reading(self._name)

    def _rows(self, statement: str) -> Rows:
        with self._reading() as session:
            return session.rows(statement)

    def _search(self, statement: Callable[[Session], str], may_remake: bool = True) -> tuple[Totals, Rows]:
        """Terms of another version are made again a part at each search. Meanwhile their notes are found as before."""
        with self._reading() as session:
            found, rows = session.run(READ_TOTALS, statement(session))
        totals = Totals(*next(iter(found), ()))
        if not (may_remake and found and (totals.words_version != words.VERSION or totals.stale_from)):
            return totals, rows
        deadline, is_stale = monotonic() + _REMAKING_SECONDS, True
        with suppress(EbbnoteError):  # a database that is full or read-only can still be searched
            while is_stale and monotonic() < deadline:
                with self.transaction() as transaction:
                    is_stale = transaction.remake_terms()
        return self._search(statement, may_remake=False)
