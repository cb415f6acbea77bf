"""Importing and exporting."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..api.replies import Imported
from ..api.text import counted
from ..distill.builtin import BuiltinDistiller
from ..domain import lines
from ..domain.curve import NotebookSettings
from ..domain.errors import Invalid
from ..domain.filters import EVERY_NOTE
from ..domain.note import Note
from ..store import Reader
from . import Memory

if TYPE_CHECKING:  # the readers take a while to import, and only an import needs them
    from pathlib import Path

    from ..formats.batch import Batch
    from ..formats.folders import File

_MAX_WARNINGS = 30
_MESSAGES_A_COMMIT = 1000


def import_file(
    memory: Memory, data: bytes, *, name: str = "", dry_run: bool = False, max_notes: int | None = None
) -> Imported:
    from ..formats.folders import in_memory

    return import_files(memory, [in_memory(data, name)], dry_run=dry_run, max_notes=max_notes)


def import_files(
    memory: Memory,
    sources: Iterable[Path | File],
    *,
    dry_run: bool = False,
    max_notes: int | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Imported:
    """One commit, unless a long history needs several. `report` is told the kilobytes read, and their total."""
    from ..formats.files import Files

    run = _Import(memory, dry_run)
    with Files(memory.now().astimezone(run.zone), memory.settings.stability, max_notes, report) as files:
        try:
            for batch in files.read(sources):
                run.add(batch)
            for batch in files.stream():
                commits = run.messages // _MESSAGES_A_COMMIT
                run.add(batch)
                if run.messages // _MESSAGES_A_COMMIT > commits and not dry_run:
                    run.commit()
        except Invalid as error:
            kept = f"Stored {counted(run.imported)} before that." if run.imported else "Nothing was imported."
            raise Invalid(f"{error} {kept}") from error
    run.commit()
    if not dry_run:
        memory.backfill_later()
    return Imported(
        format=", ".join(run.formats),
        imported=run.imported,
        skipped=run.skipped + run.tallies.skipped,
        warnings=[*run.warnings(labelled=files.count > 1), *files.warnings()],
    )


class _Import:
    def __init__(self, memory: Memory, dry_run: bool) -> None:
        from ..formats.merging import Tallies

        self.formats: dict[str, None] = {}
        self.imported = self.skipped = self.messages = self._facts = self._unread = 0
        self.zone = memory.as_of().zone
        self.tallies = Tallies()
        self._memory, self._dry_run = memory, dry_run
        self._waiting: list[Batch] = []
        self._warnings: list[tuple[str, str]] = []

    def add(self, batch: Batch) -> None:
        batch.notes = [_described(note, batch) if note.id in batch.raw else note for note in batch.notes]
        if batch.said:
            self._capture(batch)
        self.formats[batch.format] = None
        self.skipped += batch.skipped
        self._warnings += [(batch.label, warning) for warning in batch.warnings]
        if batch.notes or batch.name or batch.settings:
            self._waiting.append(batch)

    def commit(self) -> None:
        from ..formats.merging import merge

        if self._dry_run:
            self.imported += len(merge(self._memory.notebook, self._waiting, self.tallies, self.zone))
            return
        with self._memory.notebook.transaction() as changes:
            notes = merge(changes, self._waiting, self.tallies, self.zone)
            count = len(notes)
            settings = next(filter(None, (batch.settings for batch in self._waiting)), NotebookSettings())
            if settings != NotebookSettings() and _is_new(changes):
                changes.put_settings(settings)
            # Each note is let go as the store takes it: the largest import does not fit in memory twice.
            while self._waiting:
                self._waiting.pop().notes.clear()
            while notes:
                changes.put(notes.popleft())
        self.imported += count

    def warnings(self, *, labelled: bool) -> list[str]:
        found = f"Found {counted(self._facts, 'fact')} in {counted(self.messages, 'message')}."
        if self._unread:
            found += f" Only English is read, so text in {counted(self._unread, 'message')} was passed over."
        of_files = [f"{label}: {warning}" if labelled else warning for label, warning in self._warnings]
        return [*([found] if self.messages else []), *_capped(of_files), *self.tallies.warnings()]

    def _capture(self, batch: Batch) -> None:
        from .capture import draft_notes

        for source, text, at in batch.said:
            notes, has_unread = draft_notes(self._memory, text, at=at or self._memory.now(), source=source)
            self._unread += has_unread
            batch.notes += notes
            batch.derived.update(note.id for note in notes)
            self._facts += len(notes)
        self.messages += len(batch.said)
        batch.said, batch.name = [], ""


def _is_new(reader: Reader) -> bool:
    return reader.settings() in (None, NotebookSettings()) and not any(reader.scan(EVERY_NOTE))


def _described(note: Note, batch: Batch) -> Note:
    """With the built-in tags and score, where the file gave none."""
    distilled = BuiltinDistiller().distill(note.text)
    if not note.tags:
        note = replace(note, tags=distilled.tags, inferred=tuple(dict.fromkeys([*note.inferred, "tags"])))
    return replace(note, score=distilled.score) if batch.raw[note.id] else note


def _capped(warnings: Sequence[str]) -> list[str]:
    rest = len(warnings) - _MAX_WARNINGS
    more = f"{rest:,} more warnings are not shown. To see a file's own, try it alone in a dry run."
    return [*warnings[:_MAX_WARNINGS], more] if rest > 0 else list(warnings)


def export(memory: Memory, format: str = "json") -> Iterator[bytes]:
    """The whole notebook, in pieces. A store that cannot be read fails now, before a reply has begun."""
    from ..formats.markdown_export import markdown

    memory.catch_up()
    settings, notes = memory.notebook.settings(), memory.notebook.scan(EVERY_NOTE)
    pieces = markdown(notes, settings) if format == "markdown" else lines.document(map(lines.to_line, notes), settings)
    return chain([next(pieces)], pieces)
