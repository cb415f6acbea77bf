"""One import: its files' notes and messages, merged into the notebook and reported."""

from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec.structs import replace

from ..api.replies import Imported
from ..api.text import counted
from ..distill.builtin import BuiltinDistiller
from ..domain.curve import NotebookSettings
from ..domain.errors import Invalid
from ..domain.filters import EVERY_NOTE
from ..domain.note import Note
from ..formats.batch import Batch
from ..formats.files import Files
from ..formats.folders import File
from ..formats.report import warnings_of
from ..store import Reader
from . import OpenMemory
from .capture import draft_notes
from .merging import Merger, Tallies

_MAX_WARNINGS = 30
_MESSAGES_A_COMMIT = 1000


class Importer:
    def __init__(self, memory: OpenMemory, *, dry_run: bool) -> None:
        self._memory, self._dry_run, self._zone = memory, dry_run, memory.as_of().zone
        self._waiting: list[Batch] = []
        # The rest is for the reply.
        self._formats: dict[str, None] = {}
        self._imported = self._skipped = self._messages = self._unread = self._facts = 0
        self._warnings: list[tuple[str, str]] = []  # each with its file's label
        self._tallies = Tallies()

    def run(
        self, sources: Iterable[Path | File], max_notes: int | None, report: Callable[[int, int], None]
    ) -> Imported:
        now = self._memory.now().astimezone(self._zone)
        with Files(now, self._memory.settings.stability, max_notes, report) as files:
            try:
                for batch in files.read(sources):
                    self._add(batch)
                for batch in files.stream():
                    commits = self._messages // _MESSAGES_A_COMMIT
                    self._add(batch)
                    if self._messages // _MESSAGES_A_COMMIT > commits and not self._dry_run:
                        self._commit()
            except Invalid as error:
                kept = f"Stored {counted(self._imported)} before that." if self._imported else "Nothing was imported."
                raise Invalid(f"{error} {kept}") from error
        if self._dry_run:
            self._imported = len(Merger(self._memory.notebook, self._tallies, self._zone).new_notes(self._waiting))
        else:
            self._commit()
            self._memory.backfill_later()
        return self._reply(files)

    def _add(self, batch: Batch) -> None:
        batch.notes = [_described(note, batch) if note.id in batch.raw else note for note in batch.notes]
        if batch.said:
            self._capture(batch)
        self._formats[batch.format] = None
        self._skipped += batch.skipped
        self._warnings += [(batch.label, warning) for warning in batch.warnings]
        if batch.notes or batch.name or batch.settings:
            self._waiting.append(batch)

    def _capture(self, batch: Batch) -> None:
        for source, text, at in batch.said:
            notes, has_unread = draft_notes(self._memory, text, at=at or self._memory.now(), source=source)
            batch.notes += notes
            batch.derived.update(note.id for note in notes)
            self._facts += len(notes)
            self._unread += has_unread
        self._messages += len(batch.said)
        batch.said, batch.name = [], ""

    def _commit(self) -> None:
        with self._memory.notebook.transaction() as changes:
            merger = Merger(changes, self._tallies, self._zone)
            count = len(notes := merger.new_notes(self._waiting))
            settings = next(filter(None, (batch.settings for batch in self._waiting)), NotebookSettings())
            if settings != NotebookSettings() and _is_new(changes):
                changes.put_settings(settings)
            for note in merger.repeated_notes():
                changes.put(note)
            # Each note is let go as the store takes it: the largest import does not fit in memory twice.
            del merger
            while self._waiting:
                self._waiting.pop().notes.clear()
            while notes:
                changes.put(notes.popleft())
        self._imported += count

    def _reply(self, files: Files) -> Imported:
        warnings = [f"{label}: {warning}" if files.count > 1 else warning for label, warning in self._warnings]
        if (rest := len(warnings) - _MAX_WARNINGS) > 0:
            more = f"{rest:,} more warnings are not shown. To see a file's own, try it alone in a dry run."
            warnings = [*warnings[:_MAX_WARNINGS], more]
        if self._unread or (self._messages and not self._facts):
            found = f"Found {counted(self._facts, 'fact')} in {counted(self._messages, 'message')}."
            if self._unread:
                found += f" Only English is read, so text in {counted(self._unread, 'message')} was passed over."
            warnings.insert(0, found)
        tallies = self._tallies
        return Imported(
            format=", ".join(self._formats),
            imported=self._imported,
            skipped=self._skipped + sum(tally.count for tally in tallies.skips),
            warnings=warnings + warnings_of("note", *tallies.skips, tallies.renamed, tallies.stale) + files.warnings(),
        )


def _is_new(reader: Reader) -> bool:
    return reader.settings() in (None, NotebookSettings()) and not any(reader.scan(EVERY_NOTE))


def _described(note: Note, batch: Batch) -> Note:
    """With the built-in tags and score, where the file gave none."""
    distilled = BuiltinDistiller().distill(note.text)
    if not note.tags:
        note = replace(note, tags=distilled.tags, inferred=tuple(dict.fromkeys([*note.inferred, "tags"])))
    return replace(note, score=distilled.score) if batch.raw[note.id] else note
