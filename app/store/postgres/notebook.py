"""The store's interface, over one notebook's rows."""

import errno
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from tempfile import SpooledTemporaryFile
from time import monotonic

from ...domain.curve import STATUSES, AsOf, Curve, NotebookSettings, Status
from ...domain.errors import DiskFull, EbbnoteError, Unavailable
from ...domain.filters import Filter
from ...domain.lazy import Lazy
from ...domain.lines import from_line, to_line
from ...domain.note import Note
from ...embedding.vectors import Passage
from ...language import words
from ...search.candidates import Candidate, Probe, Statistics
from .. import Count, Notebook, Order, Page, PageEnd, confirmed_repeats
from . import postings, reader
from .candidates import CandidateQuery, to_candidate
from .conditions import PROJECTS
from .database import Database
from .pipeline import Result
from .rows import NOTE, READ_TOTALS, Totals, to_note
from .session import NAME, NOTEBOOK
from .transaction import PostgresTransaction

_SCAN_IN_MEMORY = 2**20
_REMAKING_SECONDS = 1.0  # that one search may spend on the terms of another version


class PostgresNotebook(Notebook):
    def __init__(self, database: Database, name: str, model: int, new_curve: Curve) -> None:
        self._database, self._name, self._model, self._new_curve = database, name, model, new_curve

    def settings(self) -> NotebookSettings | None:
        found = self._rows(READ_TOTALS)
        return Totals(*found[0]).settings if found else None

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        rows = self._rows(f"SELECT {NOTE} FROM {reader.with_ids(ids)}") if ids else []
        return {note.id: note for note in map(to_note, rows)}

    def scan(self, where: Filter) -> Iterator[Note]:
        with self._database.reading(self._name) as session:
            rows, end = reader.batch(session, where)
        return self._long_scan(where) if end else map(to_note, rows)

    def _long_scan(self, where: Filter) -> Iterator[Note]:
        """By way of a nameless file, so that a slow download holds neither a connection nor a snapshot."""
        with SpooledTemporaryFile(_SCAN_IN_MEMORY) as spool:
            with self._database.reading(self._name) as session, session.snapshot():
                try:
                    for note in reader.scan(session, where):
                        spool.write(to_line(note) + b"\n")
                    spool.seek(0)
                except OSError as error:
                    kind = DiskFull if error.errno == errno.ENOSPC else Unavailable
                    raise kind(f"Cannot write a temporary file: {error.strerror}. Point TMPDIR elsewhere.") from None
            yield from map(from_line, spool)

    def repeats(self, keys: Collection[str]) -> list[Note]:
        return confirmed_repeats(map(to_note, self._rows(f"SELECT {NOTE} FROM {reader.with_keys(keys)}")), keys)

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
        rows = self._rows(reader.page(where, order, as_of, limit + 1 if limit else 0, after))
        total, notes = rows[0][0], Lazy([row for row in rows[:limit] if row[2]], to_note)
        if not notes or len(rows) <= limit:
            return Page(notes, total)
        _, value, position, *_ = rows[limit - 1]
        return Page(notes, total, PageEnd(value, position, notes[-1].id))

    def bands(self, where: Filter, as_of: AsOf, limit: int) -> dict[Status, Page]:
        rows = self._rows(reader.bands(where, as_of, limit))
        return {
            status: Page(Lazy([row for row in rows if row[1] == number], to_note), rows[0][0][number])
            for number, status in enumerate(STATUSES)
        }

    def statistics(self, terms: Sequence[int], *, may_remake: bool = True) -> Statistics:
        backlog = f"EXISTS (SELECT FROM ebbnote_notes WHERE notebook = {NOTEBOOK} AND core IS NULL)"
        if self._model:
            backlog += f" OR EXISTS ({self._pending(1)})"
        conversations = f"EXISTS (SELECT FROM ebbnote_conversations WHERE notebook = {NAME})"
        with self._database.reading(self._name) as session:
            found, ((holders, has_backlog, has_conversations),) = session.run(
                READ_TOTALS, f"SELECT ARRAY({postings.holders(terms)}), {backlog}, {conversations}"
            )
        totals = Totals(*found[0]) if found else Totals()
        if may_remake and found and (totals.words_version != words.VERSION or totals.stale_from):
            self._remake_terms()
            return self.statistics(terms, may_remake=False)
        notes = totals.live + totals.archived
        holders = [min(count, notes) for count in holders]  # a write may have come between the two statements
        mean_length = totals.length / max(notes, 1)
        return Statistics(notes, mean_length, holders, totals.archived, totals.settings, has_backlog, has_conversations)

    def candidates(self, probe: Probe) -> list[Candidate]:
        with self._database.reading(self._name) as session:
            query = CandidateQuery(probe, self._model, self._database.pgvector)
            _, rows = session.run(query.settings(), query.statement())
        return [to_candidate(row, probe) for row in rows]

    def count_pending(self) -> int:
        return int(self._rows(f"SELECT count(*) FROM ({self._pending('ALL')}) n")[0][0])

    def pending(self, limit: int) -> list[Note]:
        rows = self._rows(f"SELECT {NOTE} FROM ({self._pending(limit)}) n ORDER BY position LIMIT {limit}")
        return list(map(to_note, rows))

    def put_passages(self, embedded: Sequence[tuple[Note, Sequence[Passage]]]) -> None:
        with self.transaction([note.id for note, _ in embedded]) as transaction:
            transaction.put_passages(embedded)

    def _pending(self, limit: int | str) -> str:
        """As two ranges, which the index can find. With no model every note is pending, and no row has -1."""
        own = f"SELECT * FROM ebbnote_notes WHERE notebook = {NOTEBOOK} AND model"
        return " UNION ALL ".join(f"({own} {side} {self._model or -1} ORDER BY model LIMIT {limit})" for side in "<>")

    def _rows(self, statement: str) -> Result:
        with self._database.reading(self._name) as session:
            return session.rows(statement)

    def _remake_terms(self) -> None:
        """Terms of another version are made again a part at each search. Meanwhile their notes are found as before."""
        deadline, is_stale = monotonic() + _REMAKING_SECONDS, True
        with suppress(EbbnoteError):  # a database that is full or read-only can still be searched
            while is_stale and monotonic() < deadline:
                with self.transaction() as transaction:
                    is_stale = transaction.remake_terms()
