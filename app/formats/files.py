"""Many files read as one import, within one set of limits."""

import dataclasses
import io
import os
import re
import zipfile
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import IO, Any

from msgspec.structs import replace

from ..api.text import counted
from ..domain.errors import Invalid, TooLarge
from . import KNOWN, NotNotes, chats, folders, json_stream, read_file
from .batch import Batch, Collector, Tally, too_large
from .encoding import to_utf8
from .folders import File

# For the zips in one request.
MAX_ENTRIES = 2000
MAX_EXPANDED = 64 * 2**20
MAX_FILE = 16 * 2**20  # for a file that is not streamed
_MAX_DEPTH = 3
_HEAD = 2**18
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OverflowError)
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
        self._now, self._max_notes, self._report = now, max_notes, report
        self._options: dict[str, Any] = {"now": now, "stability": stability, "max_notes": max_notes, "usage": Counter()}
        self._waiting: deque[tuple[File, int]] = deque()  # each with the number of zips around it
        self._seen: set[str] = set()
        self._to_stream: list[tuple[File, str]] = []
        self._passed_over, self._followed, self._unreached, self._linked = Tally(), Tally(), Tally(), Tally()
        self.count = 0  # of the files with notes
        self._done = self._total = self._entries = self._expanded = 0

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
            file, depth = self._waiting.popleft()
            with _naming(file):
                batches += self._read(file, depth)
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
        tallies = {
            "Also read {} that an index links to": self._followed,
            "Did not read {} that an index links to, missing or outside its folder": self._unreached,
            "Passed over {}, since a linked folder is read only if you name it": self._linked,
            "Passed over {} of other kinds": self._passed_over,
        }
        return [f"{what.format(counted(each.count, 'file'))}: {each}." for what, each in tallies.items() if each.count]

    def _add(self, files: Iterable[File], depth: int = 0) -> None:
        for file in files:
            real = os.path.realpath(file.path) if file.path else ""
            if not real or real not in self._seen:
                self._seen.add(real)
                self._waiting.append((file, depth))
                self._total += file.size

    def _read(self, file: File, depth: int) -> list[Batch]:
        with file.open() as stream:
            head = stream.read(_HEAD)
            stream.seek(0)
            if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                self._unzip(file, stream, depth)
                return []
            head = to_utf8(head, errors="ignore")
            if format := next((name for name, start in _STREAMED.items() if start.match(head)), None):
                if not self._can_wait(file, depth):
                    return list(self._streamed(file, stream, format))
                self._to_stream.append((file, format))
                return []
            self._check(file.size, MAX_FILE, f"The file expands to more than {MAX_FILE >> 20} MiB.")
            data = stream.read()
        # Each form of a large file is let go as soon as the next exists.
        data = to_utf8(data)
        self._advance(file.size)
        try:
            batch = read_file(data, name=file.name, **self._options)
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

    def _unzip(self, file: File, stream: IO[bytes], depth: int) -> None:
        if depth == _MAX_DEPTH:
            raise Invalid(f"Zips are nested more than {_MAX_DEPTH} deep. Unpack the outer ones.")
        if self._can_wait(file, depth):
            stream = self.enter_context(file.open())
        else:
            self._check(file.size, MAX_FILE, f"The zip is larger than {MAX_FILE >> 20} MiB.")
            stream = self.enter_context(io.BytesIO(data := stream.read()))
            self._options["usage"].update(weight=2 * len(data))  # it is held while its notes are read
            self._entries += data.count(b"PK\x01\x02")  # counted before zipfile makes an object of each
            self._check(self._entries, MAX_ENTRIES, f"The zip holds more than {MAX_ENTRIES:,} files.")
        archive = zipfile.ZipFile(stream)
        # Only deflate can be stopped at the size that the zip declares.
        if any(member.compress_type not in _COMPRESSIONS or member.flag_bits & 1 for member in archive.infolist()):
            raise Invalid("The zip has a password or an unusual compression. Unpack it, and import the folder.")
        if any(member.header_offset < 0 for member in archive.infolist()):
            raise zipfile.BadZipFile
        members = folders.in_zip(archive, file.label, self._passed_over)
        self._expanded += sum(member.size for member in members)
        self._check(self._expanded, MAX_EXPANDED, f"The zip expands to more than {MAX_EXPANDED >> 20} MiB.")
        self._total -= file.size
        self._add(members, depth + 1)

    def _streamed(self, file: File, stream: IO[bytes], format: str) -> Iterator[Batch]:
        """Batches of messages, and a last one with the saved memories and the warnings."""
        notes = Collector(b"", name=file.name, **self._options)
        records = json_stream.records(stream, notes, self._advance, is_list=format != "claude-code")
        said = chats.read(records, format, notes)
        while some := list(islice(said, 100)):
            yield Batch(format=format, said=some)
        yield dataclasses.replace(notes.finish(format), name="", label=file.label)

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

    def _can_wait(self, file: File, depth: int) -> bool:
        """Whether it can be opened again later. A request's files are all read first, so that a refusal is quick."""
        return self._max_notes is None and bool(file.path or depth)

    def _advance(self, size: int) -> None:
        self._done += size
        self._report(self._done >> 10, self._total >> 10)

    def _check(self, amount: int, limit: int, cause: str) -> None:
        if self._max_notes is not None and amount > limit:
            raise too_large(cause)


@contextmanager
def _naming(file: File) -> Iterator[None]:
    start = f"{file.label}: " if file.label else ""
    try:
        yield
    except (Invalid, TooLarge) as error:
        raise type(error)(f"{start}{error}") from error
    except _ZIP_ERRORS as error:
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
