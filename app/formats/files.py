"""Many files read as one import, within one set of limits."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from ..api.text import counted
from ..domain.errors import Invalid, TooLarge
from . import KNOWN, NotNotes, chats, folders, json_stream, read_file, zips
from .batch import Batch, Collector
from .encoding import to_utf8
from .folders import File
from .limits import FILE_SIZE, ZIP_EXPANDED, Limits
from .report import Tally, warnings_of

_HEAD = 2**18
# An object, up to one of its own fields.
_OBJECT = rb'\{(?:"(?:[^"\\]|\\.)*+"|\{[^{}]*+\}|[^"{}])*?'
_STREAMED: dict[str, re.Pattern[bytes]] = {
    "chatgpt": re.compile(rb'\s*+\[\s*+%s"mapping"\s*+:\s*+\{' % _OBJECT),
    "claude": re.compile(rb'\s*+\[\s*+%s"chat_messages"\s*+:' % _OBJECT),
    "claude-code": re.compile(rb'\s*+(?:\{.*+\n\s*+){0,100}?%s"parentUuid"\s*+:' % _OBJECT),
}
_CHAT_LOG = re.compile(rb"\s*# Session: .*\n\s*- \*\*Session (?:Key|ID)")  # OpenClaw keeps these among its memories


class Files(ExitStack):
    """A context manager, which closes the zips."""

    def __init__(
        self, now: datetime, stability: float, max_notes: int | None, report: Callable[[int, int], None]
    ) -> None:
        super().__init__()
        self._now, self._stability, self._limits, self._report = now, stability, Limits(max_notes), report
        self._waiting: deque[File] = deque()
        self._seen: set[str] = set()
        self._to_stream: list[tuple[File, str]] = []
        self._followed = Tally("Also read {} that an index links to")
        self._unreached = Tally("Did not read {} that an index links to, missing or outside its folder")
        self._linked, self._passed_over = Tally(folders.LINKED), Tally(folders.OTHER_KINDS)
        self.count = 0  # of the files with notes
        self._done = self._total = 0  # bytes

    def read(self, sources: Iterable[Path | File]) -> list[Batch]:
        """All but the long histories of the command, which `stream` gives. One broken file fails them all."""
        for source in sources:
            if isinstance(source, File):
                self._add([source])
            elif source.is_dir():
                self._add(folders.in_folder(source, self._passed_over, self._linked))
            else:
                self._add([folders.on_disk(source, source.name, was_named=True)])
        batches: list[Batch] = []
        while self._waiting:
            with _naming(file := self._waiting.popleft()):
                batches += self._read(file)
        self.count = len({batch.label for batch in batches} - {""}) + len(self._to_stream)
        if not batches and not self._to_stream:
            raise NotNotes(f"There is no file of notes there. Ebbnote reads {KNOWN}.")
        _date_undated(batches, self._now)
        if not self._to_stream:
            self.close()  # a request's body is let go before its notes are stored
        return batches

    def stream(self) -> Iterator[Batch]:
        for file, format in self._to_stream:
            with _naming(file), file.open() as stream:
                yield from self._streamed(file, stream, format)

    def warnings(self) -> list[str]:
        return warnings_of("file", self._followed, self._unreached, self._linked, self._passed_over)

    def _add(self, files: Iterable[File]) -> None:
        for file in files:
            real = os.path.realpath(file.path) if file.path else ""
            if not real or real not in self._seen:
                self._seen.add(real)
                self._waiting.append(file)
                self._total += file.size

    def _read(self, file: File) -> list[Batch]:
        with file.open() as stream:
            head = stream.read(_HEAD)
            stream.seek(0)
            if head.startswith(zips.STARTS):
                self._unzip(file, stream)
                return []
            head = to_utf8(head, errors="ignore")
            if format := next((name for name, start in _STREAMED.items() if start.match(head)), None):
                if not self._can_wait(file):
                    return list(self._streamed(file, stream, format))
                self._to_stream.append((file, format))
                return []
            self._limits.check(FILE_SIZE, file.size)
            data = stream.read()
        # Each form of a large file is let go as soon as the next exists.
        data = to_utf8(data)
        self._advance(file.size)
        try:
            batch = read_file(data, now=self._now, stability=self._stability, name=file.name, limits=self._limits)
        except NotNotes:
            if file.was_named:
                raise
            batch = None
        if not batch or (not file.was_named and (batch.is_any_table or _CHAT_LOG.match(head))):
            self._passed_over.add(file.label)
            return []
        batch.label = file.label
        self._follow_links(file, batch)
        return [batch]

    def _unzip(self, file: File, stream: IO[bytes]) -> None:
        kept_open = self.enter_context(file.open() if self._can_wait(file) else zips.held(file, stream, self._limits))
        members = list(folders.with_notes(zips.members(file, kept_open), self._passed_over))
        self._limits.use(ZIP_EXPANDED, sum(member.size for member in members))
        self._total -= file.size
        self._add(members)

    def _streamed(self, file: File, stream: IO[bytes], format: str) -> Iterator[Batch]:
        """Batches of messages, and a last one with the saved memories and the warnings."""
        notes = Collector(b"", self._now, self._stability, self._limits, name=file.name)
        records = json_stream.records(stream, notes, self._advance, is_list=format != "claude-code")
        said = chats.read(records, format, notes)
        while some := list(islice(said, 100)):
            yield Batch(format=format, said=some)
        notes.batch.name, notes.batch.label = "", file.label
        yield notes.finish(format)

    def _follow_links(self, index: File, batch: Batch) -> None:
        if index.path is None:
            if batch.links and index.was_named:
                batch.warnings.append(
                    f"This is an index: it links to {counted(len(batch.links), 'Markdown file')} whose content is "
                    "not in it. Import those too, or give their folder to `ebbnote import`."
                )
            return
        for link in batch.links:
            path = index.path.parent / link.replace("\0", "")
            if (target := os.path.realpath(path)) in self._seen:
                continue
            # An index may come from anyone, so it does not get to choose files outside its own folder.
            if Path(target).is_relative_to(index.path.parent.resolve()) and os.path.isfile(target):
                self._followed.add(str(path))
                self._add([folders.on_disk(path, link)])
            else:
                self._unreached.add(str(path))

    def _can_wait(self, file: File) -> bool:
        """Whether it can be opened again later. A request's files are all read first, so that a refusal is quick."""
        return not self._limits.apply and bool(file.path or file.depth)

    def _advance(self, size: int) -> None:
        self._done += size
        self._report(self._done >> 10, self._total >> 10)


@contextmanager
def _naming(file: File) -> Iterator[None]:
    start = f"{file.label}: " if file.label else ""
    try:
        yield
    except (Invalid, TooLarge) as error:
        raise type(error)(f"{start}{error}") from error
    except zips.DAMAGE as error:
        raise Invalid(f"{start}The zip is damaged or cut short. Download it again.") from error


def _date_undated(batches: list[Batch], now: datetime) -> None:
    """An undated file counts as older than the daily files in and under its folder, so that their corrections lead."""
    dailies = [
        (batch.label, min(note.created for note in batch.notes)) for batch in batches if batch.day and batch.notes
    ]
    for batch in (batch for batch in batches if batch.format == "markdown" and batch.undated and not batch.day):
        folder = batch.label[: batch.label.rfind("/") + 1]
        if first := min((start for label, start in dailies if label.startswith(folder)), default=None):
            before = first - timedelta(seconds=1)
            batch.notes = [
                replace(note, created=before, last_stated=before, stated_ms=0) if note.id in batch.undated else note
                for note in batch.notes
            ]
            day = before.astimezone(now.tzinfo).date()
            batch.warnings.append(f"Notes with no date were dated {day}, before the first daily file.")
