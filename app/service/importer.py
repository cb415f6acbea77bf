"""One import: its files are read, gathered into commits for a notebook or a server, and reported."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from pathlib import Path

from ..api.replies import Imported
from ..api.text import counted
from ..domain.errors import Invalid
from ..domain.exchange import ConversationPart, Transcript
from ..formats.batch import Batch, ImportContext, fits_one_commit
from ..formats.files import Files
from ..formats.folders import File
from ..formats.limits import MIB, Limits
from ..formats.report import Tallies
from .import_masking import Masker
from .import_record import ImportRecord

_MAX_WARNINGS = 30
_FILES_A_COMMIT = 1000
_MOST_UNDRAWN = 10_000_000  # characters, which wait in memory

# Given a stage's label, its unit and that unit's name, it gives what is told how much is done, and of how much.
Progress = Callable[[str, int, str], AbstractContextManager[Callable[[int, int], None]]]


class Destination(ABC):
    """A notebook on this machine, or on a server. It keeps the account of what was stored in it."""

    address: str
    now: datetime  # in the notebook's zone
    stability: float
    undrawn_size = 0  # the characters of the prompts that wait for `draw_notes`

    def __init__(self, *, dry_run: bool, keeps_conversations: bool) -> None:
        self.dry_run, self.keeps_conversations = dry_run, keeps_conversations
        self.reply, self.tallies = Imported(format="", imported=0, skipped=0, warnings=[]), Tallies()

    @abstractmethod
    def last_times(self) -> dict[str, datetime]:
        """The time of each conversation's last exchange, by its source."""

    @abstractmethod
    def commit(self, batches: list[Batch], masked: Iterator[ConversationPart]) -> None:
        """Store what is new. `masked` has a part for each of the batches' transcripts."""

    def draw_notes(self, progress: Progress) -> None:  # noqa: B027
        """From the prompts that were committed, unless `commit` does that. It is slow, so it comes last."""


def run_import(
    destination: Destination,
    sources: Iterable[Path | File],
    *,
    project: str | None = None,
    max_notes: int | None = None,
    may_start_process: bool = False,
    progress: Progress = lambda *stage: nullcontext(lambda done, total: None),
) -> Imported:
    context = ImportContext(destination.now, destination.stability, Limits(max_notes), project, destination.tallies)
    try:
        with Masker(destination.tallies, destination.keeps_conversations, may_start_process) as masker:
            return _Importer(destination, context, masker, progress).run(sources)
    except Invalid as error:
        destination.draw_notes(progress)
        reply = destination.reply
        stored = f"Stored {counted(reply.imported)} and {counted(reply.exchanges, 'exchange')} before that."
        was_stored = (reply.imported or reply.exchanges) and not destination.dry_run
        raise Invalid(f"{error} {stored if was_stored else 'Nothing was imported.'}") from error


class _Importer:
    def __init__(self, destination: Destination, context: ImportContext, masker: Masker, progress: Progress) -> None:
        self._destination, self._context, self._masker, self._progress = destination, context, masker, progress
        self._record = ImportRecord(destination.address, destination.last_times)
        self._waiting: list[Batch] = []
        self._count = self._size = 0  # of those
        self._formats: dict[str, None] = {}

    def run(self, sources: Iterable[Path | File]) -> Imported:
        file_warnings: list[tuple[str, list[str]]] = []
        with Files(self._context) as files, self._progress("Reading", MIB, " MB") as tell:

            def commit_part(batch: Batch) -> None:
                self._add(batch)
                self._commit()
                tell(*files.progress)

            # A request is one commit, so that nothing is stored of one that is refused.
            self._context.on_full = None if self._context.limits.apply else commit_part
            for file, batch in files.read(sources, self._was_read):
                self._add(batch)
                self._record.add(file, batch)
                file_warnings.append((file.label, batch.warnings))
                done, total = files.progress
                if done < total:  # at the end, a commit is still to come
                    tell(done, total)
            self._commit()
        self._finish_files()
        is_alone = len(file_warnings) == 1
        return self._report([one if is_alone else f"{label}: {one}" for label, own in file_warnings for one in own])

    def _report(self, file_warnings: list[str]) -> Imported:
        reply, tallies = self._destination.reply, self._destination.tallies
        reply.format, reply.skipped = ", ".join(self._formats), reply.skipped + tallies.skipped
        warnings = list(dict.fromkeys([*file_warnings, *reply.warnings]))
        if (rest := len(warnings) - _MAX_WARNINGS) > 0:
            more = f"{rest:,} more warnings are not shown. To see a file's own, try it alone in a dry run."
            warnings = [*warnings[:_MAX_WARNINGS], more]
        reply.warnings = warnings + tallies.warnings()
        return reply

    def _was_read(self, file: File) -> bool:
        format = self._record.format_if_read(file) if self._destination.keeps_conversations else None
        if format:
            self._formats[format] = None
        return bool(format)

    def _add(self, batch: Batch) -> None:
        is_full = len(self._waiting) == _FILES_A_COMMIT
        is_full = is_full or not fits_one_commit(self._count + batch.count, self._size + batch.size)
        if is_full and self._context.on_full:
            self._commit()
        if not self._destination.keeps_conversations:  # notes are drawn from prompts alone
            batch.transcripts, batch.parts = list(map(_without_replies, batch.transcripts)), []
        self._formats[batch.format] = None
        self._destination.reply.skipped += batch.skipped
        self._waiting.append(batch)
        self._count, self._size = self._count + batch.count, self._size + batch.size

    def _commit(self) -> None:
        if self._waiting:
            masked = self._masker.parts([transcript for batch in self._waiting for transcript in batch.transcripts])
            self._destination.commit(self._waiting, masked)
        self._waiting, self._count, self._size = [], 0, 0
        if not 0 < self._destination.undrawn_size < _MOST_UNDRAWN:
            self._finish_files()

    def _finish_files(self) -> None:
        """A file counts as read only once its notes are drawn, so an import that is stopped loses none."""
        self._destination.draw_notes(self._progress)
        if self._destination.keeps_conversations and not self._destination.dry_run:
            self._record.save()


def _without_replies(transcript: Transcript) -> Transcript:
    """A mark stays for each, since a prompt that was not answered is read together with the next."""
    messages = [one if one.role == "user" else one._replace(text="…") for one in transcript.messages]
    return transcript._replace(messages=messages)
