"""Many files read as one import, within one set of limits."""

import os
import re
import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from ..api.text import counted
from ..domain.errors import Invalid, TooLarge
from ..domain.times import moment_of
from ..user.exclusions import is_excluded
from . import KNOWN, NotNotes, folders, history, read_file
from .batch import Batch
from .dates import Ambiguous, find_date
from .folders import OTHER_KINDS, File
from .limits import ZIP_EXPANDED
from .reading import FileReading, ImportContext
from .text import FileText

_PROSE = (".md", ".markdown", ".txt")
_CHAT_LOG = re.compile(r"\s*# Session: .*\n\s*- \*\*Session (?:Key|ID)")  # OpenClaw keeps these among its memories
_NOT_FOLLOWED = "Did not read {file} that an index links to, missing or outside its folder"


class Files(ExitStack):
    """A context manager, which closes the zips."""

    def __init__(self, context: ImportContext) -> None:
        super().__init__()
        self._context, self._tallies = context, context.tallies
        self._waiting: deque[File] = deque()
        self._versions: set[str] = set()  # of the files that were found
        self._first_days: dict[str, date] = {}  # of the daily files in and under each folder
        self._failures: list[Invalid] = []
        self._stream: IO[bytes] | None = None
        self._done = self._total = 0

    @property
    def progress(self) -> tuple[int, int]:
        """The bytes that have been read, and of how many."""
        return self._done + (self._stream.tell() if self._stream else 0), self._total

    def read(
        self, sources: Iterable[Path | File], was_read: Callable[[File], bool] = lambda file: False
    ) -> Iterator[tuple[File, Batch]]:
        """Each file, with its last batch. A broken one fails them all, except among histories, which are many."""
        self._find(sources)
        unread = [file for file in self._waiting if not was_read(file)]
        has_any = has_history = len(unread) < len(self._waiting)
        # Claude's memories name its projects only by their ids, so the projects are read first.
        self._waiting = deque(sorted(unread, key=lambda file: "memories" in file.name))
        self._total = sum(file.size for file in unread)
        while self._waiting:
            file = self._waiting.popleft()
            batch = None
            with self._naming(file.label):
                batch = self._read(file)
            self._stream = None
            self._done += file.size
            if batch:
                has_any = True
                has_history |= batch.is_history
                yield file, batch
        if self._failures and not has_history:
            raise self._failures[0]
        for failure in self._failures:
            self._tallies.skip("Left out {file} that could not be read", str(failure).rstrip("."))
        if not (has_any or self._tallies.skipped):
            raise NotNotes(f"There is no file of notes there. Ebbnote reads {KNOWN}.")

    def _find(self, sources: Iterable[Path | File]) -> None:
        named = []
        for source in sources:
            if isinstance(source, File):
                named.append(source)
            elif str(source) == "-":
                named.append(folders.from_stream(self._copy(sys.stdin.buffer), "", "-"))
            elif source.is_dir():
                self._add(folders.in_folder(source, self._tallies, self._fail_folder))
            elif source.is_file():
                named.append(folders.on_disk(source, source.name, was_named=True))
            else:  # a pipe can be read only once
                with source.open("rb") as pipe:
                    named.append(folders.from_stream(self._copy(pipe), "", str(source)))
        self._add(folders.without_other_parts(named, self._tallies))

    def _add(self, files: Iterable[File]) -> None:
        for file in files:
            if file.version and file.version in self._versions:
                continue
            self._versions.add(file.version)
            with self._naming(file.label):
                if folders.is_zip(file):
                    self._add(self._members(file))
                else:
                    self._waiting.append(file)
                    self._note_day(Path(file.label))

    def _members(self, file: File) -> list[File]:
        stream = self.enter_context(file.open())
        found = folders.in_zip(file, self._copy(stream) if file.depth else stream, self._context.limits)
        members = list(folders.with_notes(found, self._tallies))
        self._context.limits.use(ZIP_EXPANDED, sum(member.size for member in members))
        return members

    def _copy(self, stream: IO[bytes]) -> IO[bytes]:
        """One that can be read from any place."""
        copy = self.enter_context(TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(stream, copy)
        return copy

    def _note_day(self, path: Path) -> None:
        with suppress(Ambiguous):
            if path.suffix in _PROSE and (found := find_date(path.name, lambda: None)):
                for folder in map(str, path.parents):
                    self._first_days[folder] = min(found[0], self._first_days.get(folder, date.max))

    def _before_daily_files(self, file: File) -> datetime | None:
        """An undated file counts as older than the daily files in and under its folder, so their corrections lead."""
        now = self._context.now
        first = self._first_days.get(str(Path(file.label).parent))
        if not first or first > now.date() or not file.name.endswith(_PROSE):
            return None
        return moment_of(first, now.tzinfo or UTC) - timedelta(seconds=1)

    def _read(self, file: File) -> Batch | None:
        """None if the file is passed over."""
        folder = history.claude_memory_folder(file.path) if file.path else None
        if folder and is_excluded(folder):
            self._tallies.skip("Left out {file} of Claude Code's memory of an excluded folder", file.label)
            return None
        with file.open() as self._stream:
            reading = FileReading(FileText(self._stream), self._context, file.name, file.path)
            if folder and (project := self._context.project_of(folder)):
                reading.batch.project = project
            reading.undated_at = earlier = self._before_daily_files(file)
            try:
                batch = read_file(reading)
            except NotNotes:
                if file.was_named:
                    raise
                reading.may_be_other_data = True
        if not file.was_named and (reading.may_be_other_data or _CHAT_LOG.match(reading.text.head)):
            self._tallies.add(OTHER_KINDS, file.label)
            return None
        if earlier and not reading.day and not all(entry.is_dated for entry in batch.entries):
            day = earlier.astimezone(reading.zone).date()
            batch.warnings.append(f"Notes with no date were dated {day}, before the first daily file.")
        if file.path:
            self._follow(file.path.parent, reading.links)
        elif reading.links and file.was_named:
            batch.warnings.append(
                f"This is an index: it links to {counted(len(reading.links), 'Markdown file')} whose content is "
                "not in it. Import those too, or give their folder to `ebbnote import`."
            )
        return batch

    def _follow(self, folder: Path, links: list[str]) -> None:
        for link in links:
            path = folder / link.replace("\0", "")
            # An index may come from anyone, so it does not get to choose files outside its own folder.
            is_inside = Path(os.path.realpath(path)).is_relative_to(folder.resolve())
            if not (is_inside and os.path.isfile(path)):
                self._tallies.add(_NOT_FOLLOWED, str(path))
            elif (file := folders.on_disk(path, link)).version not in self._versions:
                self._tallies.add("Also read {file} that an index links to", str(path))
                self._add([file])
                self._total += file.size

    def _fail_folder(self, error: OSError) -> None:
        with self._naming(error.filename):
            raise error

    @contextmanager
    def _naming(self, label: str) -> Iterator[None]:
        """Keep a file's failure for the end, with the file's name."""
        start = f"{label}: " if label else ""
        try:
            yield
        except TooLarge as error:
            raise TooLarge(f"{start}{error}") from error
        except Invalid as error:
            self._failures.append(type(error)(f"{start}{error}"))
        except folders.ZIP_DAMAGE:
            self._failures.append(Invalid(f"{start}The zip is damaged or cut short. Download it again."))
        except OSError as error:
            self._failures.append(Invalid(f"Cannot read {label or 'the file'}: {error.strerror}."))
