"""The files that an import is about: those named, and those that may hold notes in a folder or a zip."""

import io
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ..domain.errors import Invalid
from ..domain.unicode import UNSTORABLE
from .limits import MIB, ZIP_ENTRIES, Limits
from .report import Tallies

OTHER_KINDS = "Passed over {file} of other kinds"
_LINKED = "Passed over {file}, since a linked folder is read only if you name it"

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".md", ".mdc", ".markdown", ".txt", ".csv", ".tsv", ".zip")
_IGNORED = re.compile(r"\..*|node_modules|__MACOSX|tool-results|subagents")
_BUFFER = 2**17  # a transcript's lines are long
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OverflowError)
_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_MAX_DEPTH = 3
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # only these stop at the size that a zip declares
_UUID = r"[0-9a-f]{8}-[0-9a-f-]{27}"
# Claude's export comes as a manifest and numbered zips. Only these hold what was said or remembered.
_EXPORT_PART = re.compile(r"(?:conversations|memories|projects)-\d+\.zip")
_BESIDE_EXPORT_PARTS = re.compile(r"[a-z_]+-\d{3}\.zip|.*manifest.*\.json")


class _Layout(NamedTuple):
    """A folder that holds much beside memory."""

    usual: str  # the files by which it is known
    needed: int  # how many of them
    to_read: str


_LAYOUTS = {
    "OpenClaw's workspace": _Layout(
        r"(?:AGENTS|SOUL|IDENTITY|TOOLS|HEARTBEAT|BOOT|BOOTSTRAP|USER)\.md",
        2,
        r"(?i)(?:MEMORY|USER|memory/(?!dreaming/).*)\.md",
    ),
    "an export of ChatGPT or Claude": _Layout(
        r"(?:conversations(?:-0+)?|users?|export_manifest|message_feedback)\.json|chat\.html",
        2,
        r"(?:conversations|memories|projects).*\.(?:json|zip)",
    ),
    "Claude Code's folder": _Layout(rf"projects/-[^/]*/{_UUID}\.jsonl", 1, r"projects/.*|CLAUDE\.md|rules/.*"),
    "a project in it": _Layout(rf"{_UUID}\.jsonl", 1, rf"(?!{_UUID}/).*"),
    "Codex's folder": _Layout(r"sessions/[\d/]+rollout-[^/]*", 1, r"(?:archived_)?sessions/.*|AGENTS\.md"),
    "Gemini CLI's folder": _Layout(r"tmp/[^/]+/chats/session-[^/]*", 1, r"tmp/[^/]+/chats/.*|GEMINI\.md"),
    "its projects": _Layout(r"[\w.-]+/(?:chats/session-[^/]*|\.project_root)", 1, r"[^/]+|[^/]+/chats/.*"),
    "one of them": _Layout(r"chats/session-[^/]*|\.project_root", 1, r"chats/session-[^/]*"),
}


class File(NamedTuple):
    name: str  # from the folder or zip that was named; it becomes the source of the notes
    label: str  # in messages
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    was_named: bool = False
    path: Path | None = None
    depth: int = 0  # the number of zips around it
    version: str = ""  # for a file on disk: it changes whenever the file does


def in_memory(data: bytes, name: str) -> File:
    return from_stream(io.BytesIO(data), name)


def from_stream(stream: IO[bytes], name: str, label: str = "") -> File:
    size = stream.seek(0, os.SEEK_END)
    return File(UNSTORABLE.sub("?", name), label, size, lambda: nullcontext(stream), was_named=True)


def on_disk(path: Path, name: str, *, was_named: bool = False) -> File:
    status = path.stat()
    version = f"{os.path.realpath(path)} {status.st_size} {status.st_mtime_ns}"
    name = UNSTORABLE.sub("?", name)
    return File(name, str(path), status.st_size, lambda: path.open("rb", _BUFFER), was_named, path, version=version)


def in_folder(root: Path, tallies: Tallies, on_error: Callable[[OSError], None]) -> list[File]:
    files = []
    for folder, folders, names in os.walk(root, onerror=on_error):
        for name in sorted(folders):
            path = Path(folder, name)
            # A link may lead anywhere, so it is named and not followed.
            if _IGNORED.fullmatch(name) or path.is_symlink():
                folders.remove(name)
                tallies.add(_LINKED if path.is_symlink() else OTHER_KINDS, str(path))
        folders.sort()
        for path in (Path(folder, name) for name in sorted(names)):
            if os.path.isfile(path):
                files.append(on_disk(path, path.relative_to(root).as_posix()))
            else:
                tallies.add(OTHER_KINDS, str(path))
    return list(with_notes(files, tallies))


def is_zip(file: File) -> bool:
    if not (file.was_named or file.name.lower().endswith(".zip")):
        return False
    with file.open() as stream:
        stream.seek(0)
        return stream.read(4) in _ZIP_STARTS


def in_zip(file: File, stream: IO[bytes], limits: Limits) -> list[File]:
    if file.depth == _MAX_DEPTH:
        raise Invalid(f"Zips are nested more than {_MAX_DEPTH} deep. Unpack the outer ones.")
    stream.seek(0)
    while limits.apply and (piece := stream.read(MIB)):
        limits.use(ZIP_ENTRIES, piece.count(b"PK\x01\x02"))  # counted before zipfile makes an object of each
    archive = zipfile.ZipFile(stream)
    files = []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if member.compress_type not in _COMPRESSIONS or member.flag_bits & 1:
            raise Invalid("The zip has a password or an unusual compression. Unpack it, and import the folder.")
        if member.header_offset < 0:
            raise zipfile.BadZipFile
        name = member.filename.replace("\\", "/").removeprefix("./")
        if name and not name.endswith("/"):
            label = f"{file.label}/{name}".lstrip("/")
            version = f"{file.version} {name}" if file.version else ""
            opener = partial(archive.open, member)
            files.append(File(name, label, member.file_size, opener, depth=file.depth + 1, version=version))
    return files


def with_notes(files: Sequence[File], tallies: Tallies) -> Iterator[File]:
    """Those of a folder's or a zip's files that may hold notes or conversations."""
    signs = Counter(
        (folder, layout)
        for file in files
        for folder, rest in _splits(file.name)
        for layout in _LAYOUTS.values()
        if re.fullmatch(layout.usual, rest)
    )
    to_read = {folder: layout.to_read for (folder, layout), count in signs.items() if count >= layout.needed}
    for file in without_other_parts(files, tallies):
        is_wanted = all(re.fullmatch(to_read[folder], rest) for folder, rest in _splits(file.name) if folder in to_read)
        is_ignored = any(map(_IGNORED.fullmatch, file.name.split("/")))
        if is_wanted and not is_ignored and file.name.lower().endswith(_SUFFIXES):
            yield file
        elif not file.name.endswith(".project_root"):  # that is read for its project
            tallies.add(OTHER_KINDS, file.label)


def without_other_parts(files: Sequence[File], tallies: Tallies) -> Iterator[File]:
    """Leave out the rest of a Claude export, such as `frames-000.zip`, even where `*.zip` named it."""
    names = [file.name.rpartition("/")[2] for file in files]
    is_export = any(map(_EXPORT_PART.fullmatch, names))
    for file, name in zip(files, names, strict=True):
        if is_export and _BESIDE_EXPORT_PARTS.fullmatch(name) and not _EXPORT_PART.fullmatch(name):
            tallies.add(OTHER_KINDS, file.label)
        else:
            yield file


def _splits(name: str) -> list[tuple[str, str]]:
    """Each of the first folders that a file lies in, with the file's name from there."""
    parts = name.split("/", 12)
    return [("/".join(parts[:depth]), "/".join(parts[depth:])) for depth in range(len(parts))]
