"""The store's interface, over one notebook's files."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ...domain.curve import AsOf, NotebookSettings, Status
from ...domain.errors import EbbnoteError
from ...domain.filters import EVERY_NOTE, Filter
from ...domain.note import Note
from .. import Count, Order, Page, PageEnd, confirmed_repeats
from . import backups, disk, markdown_archive
from .contents import unpack
from .replica import Replica
from .writer import NoteChanges

if TYPE_CHECKING:
    from ...embedding.vectors import Passage
    from ...search.candidates import Candidate, Probe, Statistics

_COMPARED = 200  # letters from the start of a note, by which it is looked for in other files


class FileTransaction(NoteChanges):
    def __init__(self, notebook: FileNotebook) -> None:
        super().__init__()
        self.settings, self.get = notebook.settings, notebook.get
        self.scan, self.repeats = notebook.scan, notebook.repeats


class FileNotebook:
    def __init__(self, replica: Replica) -> None:
        self.replica = replica

    @contextmanager
    def transaction(self, ids: Collection[str] = (), keys: Collection[str] = ()) -> Iterator[FileTransaction]:
        with self.replica.writing() as writer:
            changes = FileTransaction(self)
            yield changes
            writer.commit(changes)
        # So that the next search need not wait. If this fails, the commit stands and that search tries again.
        if changes.is_large:
            with suppress(EbbnoteError):
                with self.replica.searching() as index:
                    rows = sorted(index.behind)
                writer.state.index_words(index, rows)

    def warnings(self) -> list[str]:
        return self.replica.warnings()

    def settings(self) -> NotebookSettings | None:
        with self.replica.reading() as state:
            return state.contents.settings

    def get(self, ids: Collection[str]) -> dict[str, Note]:
        with self.replica.reading() as state:
            return {note.id: note for note in map(state.contents.note, ids) if note}

    def scan(self, where: Filter) -> Iterator[Note]:
        if where == EVERY_NOTE:  # an export need not wait for a table
            with self.replica.reading() as state:
                return map(unpack, list(filter(None, state.contents.packed)))
        with self.replica.listing() as (contents, listing):
            return map(unpack, [contents.packed[row] for row in listing.rows(where)])

    def repeats(self, keys: Collection[str]) -> list[Note]:
        with self.replica.listing() as (contents, listing):
            return confirmed_repeats(map(contents.at, listing.repeating(set(keys))), keys)

    def count(self) -> Count:
        with self.replica.reading() as state:
            archived = len(state.contents.archived)
            return Count(len(state.contents.rows) - archived, archived)

    def projects(self) -> dict[str, int]:
        with self.replica.listing() as (_, listing):
            return dict(listing.projects())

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
            return candidates.statistics(index, terms, has_conversations=self.replica.files.conversations.exists())

    def candidates(self, probe: Probe) -> list[Candidate]:
        from . import candidates

        with self.replica.searching() as index:
            return candidates.Search(index, probe).candidates()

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
        archive = self.replica.files.archive
        try:
            with self.replica.writing() as writer, disk.explained(archive):
                # A note may have been reworded or forgotten since it was archived.
                current = filter(None, (writer.state.contents.note(note.id) for note in notes))
                markdown_archive.append(archive, writer.path, current, now)
        except EbbnoteError as error:
            return [f"Archived in the notebook, but not appended to {archive}. {error}"]
        return []

    def leftovers(self, notes: Sequence[Note]) -> list[str]:
        files = self.replica.files
        try:
            holding = [path for path in (files.archive, *backups.copies(files.path)) if _holds(path, notes)]
        except OSError as error:
            return [f"Cannot check whether {error.filename} still holds this text: {error.strerror}."]
        return [f"Other text in {path} may have the same words. Edit that file to remove them." for path in holding]


def _holds(path: Path, notes: Sequence[Note]) -> bool:
    if not path.is_file():
        return False
    starts, held = {_letters(note.text)[:_COMPARED] for note in notes} - {""}, ""
    with path.open(encoding="utf-8", errors="replace") as file:
        while piece := file.read(2**17):
            held = held[-_COMPARED:] + _letters(piece)
            if any(start in held for start in starts):
                return True
    return False


def _letters(text: str) -> str:
    """What survives escaping in Markdown."""
    return re.sub(r"&lt;|[\W_]", "", text)
