"""The store's interface, over one notebook's files."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...domain.curve import AsOf, NotebookSettings, Status
from ...domain.errors import EbbnoteError
from ...domain.filters import EVERY_NOTE, Filter
from ...domain.note import Note
from .. import Count, Order, Page, PageEnd, confirmed_repeats
from . import backups, disk, markdown_archive
from .contents import unpack
from .group import Changes, Group
from .replica import Replica

if TYPE_CHECKING:
    from ...embedding.vectors import Passage
    from ...search.candidates import Candidate, Probe, Statistics


class FileTransaction(Changes):
    def __init__(self, notebook: FileNotebook, group: Group) -> None:
        super().__init__()
        self._notebook, self._group, self._contents = notebook, group, notebook.replica.contents

    def settings(self) -> NotebookSettings | None:
        return self._group.new_settings or self._contents.settings or (NotebookSettings() if self._group.puts else None)

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        puts, deletes = self._group.puts, self._group.deletes
        found = (puts.get(id) or (id not in deletes and self._contents.get(id)) for id in ids)
        return {note.id: note for note in (unpack(packed) for packed in found if packed)}

    def scan(self, where: Filter) -> Iterator[Note]:
        return iter(self._group.over(self._notebook.scan(where), where.matches, self._contents))

    def repeats(self, keys: Collection[str]) -> list[Note]:
        return confirmed_repeats(self._group.over(self._notebook.repeats(keys), lambda _: True, self._contents), keys)


class FileNotebook:
    def __init__(self, replica: Replica, archive: Path) -> None:
        self.replica, self.archive = replica, archive

    @contextmanager
    def transaction(self, ids: Collection[str] = (), keys: Collection[str] = ()) -> Iterator[FileTransaction]:
        with self.replica.grouping() as group:
            changes = FileTransaction(self, group)
            yield changes
            group.add(changes, self.replica.contents)
        if group.is_large:
            with suppress(EbbnoteError):  # the commit stands, and the next search tries again
                self.replica.index_words()

    def warnings(self) -> list[str]:
        return self.replica.warnings()

    def settings(self) -> NotebookSettings | None:
        with self.replica.reading() as contents:
            return contents.settings

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        with self.replica.reading() as contents:
            return {note.id: note for note in map(contents.note, ids) if note}

    def scan(self, where: Filter) -> Iterator[Note]:
        if where == EVERY_NOTE:  # an export need not wait for a table
            with self.replica.reading() as contents:
                return map(unpack, list(filter(None, contents.packed)))
        with self.replica.listing() as (contents, listing):
            return map(unpack, [contents.packed[row] for row in listing.rows(where)])

    def repeats(self, keys: Collection[str]) -> list[Note]:
        with self.replica.listing() as (contents, listing):
            return confirmed_repeats(map(contents.at, listing.repeating(set(keys))), keys)

    def count(self) -> Count:
        with self.replica.reading() as contents:
            return Count(len(contents.rows) - len(contents.archived), len(contents.archived))

    def page(self, where: Filter, order: Order, as_of: AsOf, limit: int, after: PageEnd | None = None) -> Page:
        with self.replica.listing() as (contents, listing):
            # Each process numbers its own rows, so the id is the surer guide while that note exists.
            start = (after.value, contents.rows.get(after.id, after.position)) if after else None
            first, total = listing.page(where, order, as_of, limit and limit + 1, start)
            notes = contents.lazily(row for _, row in first[:limit])
        return Page(notes, total, PageEnd(*first[-2], notes[-1].id) if len(first) > limit else None)

    def bands(self, where: Filter, as_of: AsOf, limit: int) -> dict[Status, Page]:
        with self.replica.listing() as (contents, listing):
            bands = listing.bands(where, as_of, limit).items()
            return {band: Page(contents.lazily(rows), total) for band, (rows, total) in bands}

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

    def record_archived(self, notes: Iterable[Note], now: datetime) -> list[str]:
        try:
            with self.replica.writing(), disk.explained(self.archive):
                markdown_archive.append(self.archive, self.replica.path, notes, now)
        except EbbnoteError as error:
            return [f"Archived in the notebook, but not appended to {self.archive}. {error}"]
        return []

    def leftovers(self, notes: Sequence[Note]) -> list[str]:
        try:
            warnings = list(backups.leftovers(self.replica.path, notes))
            if self.archive.exists() and markdown_archive.holds(self.archive, notes):
                cure = "Edit that file to remove it."
                warnings.insert(0, f"The Markdown archive {self.archive} may still hold this text. {cure}")
            return warnings
        except OSError as error:
            return [f"Cannot check whether {error.filename} still holds this text: {error.strerror}."]
