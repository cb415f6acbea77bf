"""One import: its files are read, gathered into commits for a notebook or a server, and reported."""

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Protocol

from ..api.replies import Imported
from ..api.text import counted
from ..domain.errors import Invalid
from ..domain.exchange import Transcript
from ..formats.batch import Batch, Reading, fits_one_commit
from ..formats.files import Files
from ..formats.folders import File
from ..formats.limits import Limits
from ..formats.report import Tallies
from .import_record import ImportRecord

_MAX_WARNINGS = 30
_FILES_A_COMMIT = 1000


class Destination(Protocol):
    """A notebook on this machine, or on a server."""

    address: str
    now: datetime  # in the notebook's zone
    stability: float
    dry_run: bool
    keeps_conversations: bool

    def last_times(self) -> dict[str, datetime]:
        """The time of each conversation's last exchange, by its source."""

    def commit(self, batches: list[Batch], reply: Imported, tallies: Tallies) -> None:
        """Store what is new, and add that to the reply."""


def run_import(
    destination: Destination,
    sources: Iterable[Path | File],
    *,
    project: str | None = None,
    max_notes: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Imported:
    """`progress` is told the bytes that have been read, and their total."""
    reading = Reading(destination.now, destination.stability, Limits(max_notes), project)
    return _Importer(destination, reading, progress).run(sources)


class _Importer:
    def __init__(self, destination: Destination, reading: Reading, progress: Callable[[int, int], None]) -> None:
        self._destination, self._reading, self._progress = destination, reading, progress
        # A request is one commit, so that nothing is stored of one that is refused.
        self._reading.on_full = None if reading.limits.apply else self._add
        self._files = Files(self._reading)
        self._record = ImportRecord(destination.address, destination.last_times)
        self._waiting: list[Batch] = []
        self._count = self._size = 0  # of those
        self._reply = Imported(format="", imported=0, skipped=0, warnings=[])
        self._formats: dict[str, None] = {}

    def run(self, sources: Iterable[Path | File]) -> Imported:
        warnings: list[str] = []
        bare_warnings: list[str] = []  # for a file that is alone, and needs no name
        count = 0
        try:
            with self._files as files:
                for file, batch in files.read(sources, self._was_read):
                    self._add(batch)
                    self._record.add(file, batch)
                    warnings += (f"{file.label}: {warning}" for warning in batch.warnings)
                    bare_warnings, count = batch.warnings, count + 1
            self._commit()
        except Invalid as error:
            stored = f"Stored {counted(self._reply.imported)} and {counted(self._reply.exchanges, 'exchange')} before"
            was_stored = (self._reply.imported or self._reply.exchanges) and not self._destination.dry_run
            raise Invalid(f"{error} {stored + ' that.' if was_stored else 'Nothing was imported.'}") from error
        return self._finished(warnings if count > 1 else bare_warnings)

    def _was_read(self, file: File) -> bool:
        format = self._record.format_if_read(file) if self._destination.keeps_conversations else None
        if format:
            self._formats[format] = None
            self._reading.tallies.add("Passed over {file} that an earlier import read, unchanged since")
        return bool(format)

    def _add(self, batch: Batch) -> None:
        is_full = len(self._waiting) == _FILES_A_COMMIT
        is_full = is_full or not fits_one_commit(self._count + batch.count, self._size + batch.size)
        if is_full and self._reading.on_full:
            self._commit()
        if not self._destination.keeps_conversations:  # notes are drawn from prompts alone
            batch.transcripts, batch.parts = list(map(_without_replies, batch.transcripts)), []
        self._formats[batch.format] = None
        self._reply.skipped += batch.skipped
        self._waiting.append(batch)
        self._count, self._size = self._count + batch.count, self._size + batch.size
        self._progress(*self._files.progress)

    def _commit(self) -> None:
        if self._waiting:
            self._destination.commit(self._waiting, self._reply, self._reading.tallies)
        self._waiting, self._count, self._size = [], 0, 0
        if self._destination.keeps_conversations and not self._destination.dry_run:
            self._record.save()

    def _finished(self, warnings: list[str]) -> Imported:
        reply, tallies = self._reply, self._reading.tallies
        reply.format, reply.skipped = ", ".join(self._formats), reply.skipped + tallies.skipped
        warnings = list(dict.fromkeys([*warnings, *reply.warnings]))
        if (rest := len(warnings) - _MAX_WARNINGS) > 0:
            more = f"{rest:,} more warnings are not shown. To see a file's own, try it alone in a dry run."
            warnings = [*warnings[:_MAX_WARNINGS], more]
        reply.warnings = warnings + tallies.warnings()
        return reply


def _without_replies(transcript: Transcript) -> Transcript:
    return transcript._replace(messages=[message for message in transcript.messages if message.role == "user"])
