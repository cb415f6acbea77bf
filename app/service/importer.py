"""One import: its files are read, gathered into commits, and reported."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from ..api.replies import Imported
from ..api.text import counted
from ..domain.errors import Invalid
from ..domain.exchange import ConversationPart
from ..formats.batch import Batch, fits_one_commit
from ..formats.files import Files
from ..formats.folders import File
from ..formats.limits import MIB, Limits
from ..formats.reading import ImportContext
from ..formats.report import Tallies
from .import_masking import Masker
from .import_record import ImportRecord

_MOST_WARNINGS = 30
_FILES_A_COMMIT = 1000
_MOST_UNDRAWN = 10_000_000  # characters, which wait in memory

# It takes a stage's label, its unit and that unit's name, and gives a function of how much is done, and of how much.
ShowStage = Callable[[str, int, str], AbstractContextManager[Callable[[int, int], None]]]


@dataclass
class Importer(ABC):
    """A subclass stores the batches: in a notebook of this process, or in one on a server."""

    address: str  # of the notebook
    now: datetime  # in its zone
    stability: float
    dry_run: bool = False
    conversations: bool = True  # whether they are kept
    project: str | None = None
    max_notes: int | None = None
    may_start_process: bool = False
    progress: ShowStage = lambda *stage: nullcontext(lambda done, total: None)

    def __post_init__(self) -> None:
        self._tallies = Tallies()
        self._masker = Masker(self._tallies, self.conversations, self.may_start_process)
        self._record = ImportRecord(self.address, self._last_times)
        self._reply = Imported(format="", imported=0, skipped=0, warnings=[])
        self._formats: list[str] = []
        self._waiting: list[Batch] = []  # for the next commit
        self._undrawn_size = 0  # the characters of the prompts that wait for `_draw_notes`

    @abstractmethod
    def _last_times(self) -> dict[str, datetime]:
        """The time of each conversation's last exchange, by its source."""

    @abstractmethod
    def _store(self, batches: list[Batch]) -> None:
        """Store what is new, in one commit, and count it in the reply."""

    def _draw_notes(self) -> None:  # noqa: B027
        """From the prompts that were stored, unless `_store` does that. It is slow, so it comes last."""

    def run(self, sources: Iterable[Path | File]) -> Imported:
        try:
            with self._masker:
                file_warnings = self._read(sources)
        except Invalid as error:
            self._draw_notes()
            notes, exchanges = self._reply.imported, self._reply.exchanges
            stored = f"Stored {counted(notes)} and {counted(exchanges, 'exchange')} before that."
            was_stored = (notes or exchanges) and not self.dry_run
            raise Invalid(f"{error} {stored if was_stored else 'Nothing was imported.'}") from error
        self._finish_files()
        warnings = list(dict.fromkeys([*file_warnings, *self._reply.warnings]))
        if (rest := len(warnings) - _MOST_WARNINGS) > 0:
            more = f"{rest:,} more warnings are not shown. To see a file's own, try it alone in a dry run."
            warnings[_MOST_WARNINGS:] = [more]
        self._reply.warnings = warnings + [tally.as_total() for tally in self._tallies.values()]
        self._reply.format = ", ".join(dict.fromkeys(self._formats))
        self._reply.skipped += self._tallies.skipped
        return self._reply

    def _read(self, sources: Iterable[Path | File]) -> list[str]:
        """Return the files' own warnings."""
        by_file = []
        context = ImportContext(self.now, self.stability, Limits(self.max_notes), self.project, tallies=self._tallies)
        with Files(context) as files, self.progress("Reading", MIB, " MB") as tell:

            def commit_part(batch: Batch) -> None:
                self._add(batch)
                self._commit()
                tell(*files.progress)

            if self.max_notes is None:  # a request is one commit, so nothing is stored of one that is refused
                context.on_full = commit_part
            for file, batch in files.read(sources, self._was_read):
                self._add(batch)
                self._record.add(file, batch)
                by_file.append((file.label, batch.warnings))
                done, total = files.progress
                if done < total:  # at the end, a commit is still to come
                    tell(done, total)
            self._commit()
        if len(by_file) == 1:
            return by_file[0][1]
        return [f"{label}: {warning}" for label, warnings in by_file for warning in warnings]

    def _was_read(self, file: File) -> bool:
        format = self._record.format_if_read(file) if self.conversations else None
        if format:
            self._formats.append(format)
        return bool(format)

    def _add(self, batch: Batch) -> None:
        together = [*self._waiting, batch]
        fits = fits_one_commit(sum(one.count for one in together), sum(one.size for one in together))
        if self.max_notes is None and (not fits or len(together) > _FILES_A_COMMIT):
            self._commit()
        if not self.conversations:  # notes are drawn from prompts alone
            batch.transcripts = list(map(_without_replies, batch.transcripts))
            batch.parts = []
        self._formats.append(batch.format)
        self._reply.skipped += batch.skipped
        self._waiting.append(batch)

    def _commit(self) -> None:
        if self._waiting:
            self._store(self._waiting)
        self._waiting = []
        if self._undrawn_size == 0 or self._undrawn_size >= _MOST_UNDRAWN:
            self._finish_files()

    def _finish_files(self) -> None:
        """A file counts as read only once its notes are drawn, so an import that is stopped loses none."""
        self._draw_notes()
        if self.conversations and not self.dry_run:
            self._record.save()


def _without_replies(part: ConversationPart) -> ConversationPart:
    """A mark stays for each, since a prompt that was not answered is read together with the next."""
    exchanges = [replace(said, reply="…") if said.reply else said for said in part.exchanges]
    return replace(part, exchanges=exchanges)
