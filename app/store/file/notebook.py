"""The store's interface, over one notebook's files."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...domain.curve import AsOf, NotebookSettings, Status
from ...domain.errors import EbbnoteError
from ...domain.filters import Filter
from ...domain.lines import to_line
from ...domain.note import Note
from .. import Count, Order, Page, Place
from . import backups, disk, listing
from .contents import numbered
from .replica import Replica

if TYPE_CHECKING:
    from ...embedding.vectors import Passage
    from ...search.candidates import Candidate, Probe, Statistics

log = logging.getLogger(__name__)


class _Reader:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica

    def settings(self) -> NotebookSettings | None:
        with self.replica.reading() as contents:
            return contents.settings

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        with self.replica.reading() as contents:
            return {note.id: note for note in map(contents.note, ids) if note}

    def scan(self, where: Filter) -> Iterator[Note]:
        lines = self._lines()
        if where.replaced_by is not None:
            # Every forget and every history asks this, and few notes were replaced. In a text, quotes are escaped.
            lines = [
                line for line in lines if line and (b'"replaced_by": null' not in line or b'"metadata": {"' in line)
            ]
        if where.doubted_by is not None:
            lines = [line for line in lines if line and not line.endswith(b'"doubt": null, "confirmed": null}')]
        return (note for _, note in numbered(lines) if where.matches(note))

    def repeats(self, keys: Collection[str]) -> list[Note]:
        with self.replica.reading() as contents:
            return contents.repeats(keys)

    def _lines(self) -> list[bytes | None]:
        """A view that later commits do not change, so that a long scan needs no lock."""
        with self.replica.reading() as contents:
            return contents.lines.copy()


class FileTransaction(_Reader):
    def __init__(self, replica: Replica) -> None:
        super().__init__(replica)
        self.puts: dict[str, bytes] = {}  # as lines, so that an import's notes can go as they are put
        self.passages: dict[str, tuple[Note, Sequence[Passage]]] = {}
        self.deletes: set[str] = set()
        self.new_settings: NotebookSettings | None = None

    def put_settings(self, settings: NotebookSettings) -> None:
        self.new_settings = settings

    def put(self, note: Note, passages: Sequence[Passage] = ()) -> None:
        self.puts[note.id] = to_line(note)
        self.deletes.discard(note.id)
        if passages:
            self.passages[note.id] = note, passages

    def delete(self, id: str) -> None:
        self.puts.pop(id, None)
        if id in self.replica.contents.rows:
            self.deletes.add(id)


class FileNotebook(_Reader):
    def __init__(self, replica: Replica, archive: Path) -> None:
        super().__init__(replica)
        self.archive = archive

    @contextmanager
    def transaction(self, ids: Collection[str] = (), keys: Collection[str] = ()) -> Iterator[FileTransaction]:
        with self.replica.writing() as writer:
            changes = FileTransaction(self.replica)
            yield changes
            if changes.puts or changes.deletes or changes.new_settings:
                writer.commit(changes.puts, changes.deletes, changes.new_settings)
            try:
                writer.save_passages(changes.passages.values())
            except OSError as error:
                log.warning("Cannot save a vector beside %s: %s. It stays pending.", self.replica.path, error.strerror)

    def count(self) -> Count:
        with self.replica.reading() as contents:
            return Count(len(contents.rows) - len(contents.archived), len(contents.archived))

    def page(self, where: Filter, order: Order, as_of: AsOf, limit: int, after: Place | None = None) -> Page:
        with self.replica.reading() as contents:
            lines = contents.lines.copy()
            # Each process numbers its own rows, so the id is the surer guide while that note exists.
            after = after and after._replace(position=contents.rows.get(after.id, after.position))
        return listing.page(lines, where, order, as_of, limit, after)

    def bands(self, where: Filter, as_of: AsOf, limit: int) -> dict[Status, Page]:
        return listing.bands(self._lines(), where, as_of, limit)

    def statistics(self, terms: Sequence[int]) -> Statistics:
        from . import candidates

        with self.replica.searching() as index:
            return replace(candidates.statistics(index, terms), settings=index.contents.settings or NotebookSettings())

    def candidates(self, probe: Probe) -> list[Candidate]:
        from . import candidates

        with self.replica.searching() as index:
            return candidates.candidates(index, probe)

    def count_pending(self) -> int:
        with self.replica.searching() as index:
            return len(index.pending())

    def pending(self, limit: int) -> list[Note]:
        with self.replica.searching() as index:
            return [index.contents.at(row) for row in index.pending()[:limit].tolist()]

    def put_passages(self, embedded: Sequence[tuple[Note, Sequence[Passage]]]) -> None:
        with self.replica.writing() as writer:
            writer.save_passages(embedded)

    def record_archived(self, notes: Sequence[Note], now: datetime) -> list[str]:
        try:
            with self.replica.writing(), disk.explained(self.archive):
                backups.append_to_archive(self.archive, self.replica.path, notes, now)
        except EbbnoteError as error:
            return [f"Archived in the notebook, but not appended to {self.archive}. {error}"]
        return []

    def leftovers(self, notes: Sequence[Note]) -> list[str]:
        try:
            return list(backups.leftovers(self.archive, self.replica.path, notes))
        except OSError as error:
            return [f"Cannot check whether {error.filename} still holds this text: {error.strerror}."]
