"""The files that an import is about: those named, and those that may hold notes in a folder."""

import io
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ..domain.unicode import UNSTORABLE
from .report import Tally

LINKED = "Passed over {}, since a linked folder is read only if you name it"
OTHER_KINDS = "Passed over {} of other kinds"

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".md", ".markdown", ".txt", ".csv", ".tsv", ".zip")
_IGNORED = re.compile(r"\..*|node_modules|__MACOSX|tool-results")
# Folders that hold much beside memory: the usual files, by any two of which each is known, and those to read in it.
_LAYOUTS = (
    (  # an OpenClaw workspace
        re.compile(r"(?:AGENTS|SOUL|IDENTITY|TOOLS|HEARTBEAT|BOOT|BOOTSTRAP|USER)\.md"),
        re.compile(r"(?:MEMORY|USER|memory/(?!dreaming/).*)\.md", re.IGNORECASE),
    ),
    (  # an export of ChatGPT or Claude, with its feedback, accounts and uploads
        re.compile(r"(?:conversations(?:-0+)?|users?|export_manifest|message_feedback)\.json|chat\.html"),
        re.compile(r"(?:conversations|memories|projects).*\.(?:json|zip)"),
    ),
)


class File(NamedTuple):
    name: str  # from the folder or zip that was named; it becomes the source of the notes
    label: str  # in messages
    size: int
    open: Callable[[], IO[bytes]]
    was_named: bool = False
    path: Path | None = None
    depth: int = 0  # the number of zips around it


def in_memory(data: bytes, name: str) -> File:
    """Its bytes are let go when it is closed, so it can be opened only once."""
    stream = io.BytesIO(data)
    return File(UNSTORABLE.sub("?", name), "", len(data), lambda: stream, was_named=True)


def on_disk(path: Path, name: str, *, was_named: bool = False) -> File:
    name = UNSTORABLE.sub("?", name)
    if str(path) != "-" and path.is_file():
        return File(name, str(path), path.stat().st_size, lambda: path.open("rb"), was_named, path)
    data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()  # a pipe can be read only once
    return File("", str(path), len(data), partial(io.BytesIO, data), was_named, path)


def in_folder(root: Path, passed_over: Tally, linked: Tally) -> list[File]:
    files = []
    for folder, folders, names in os.walk(root, onerror=_raise):
        for name in sorted(folders):
            path = Path(folder, name)
            # A link may lead anywhere, so it is named and not followed.
            if _IGNORED.fullmatch(name) or path.is_symlink():
                folders.remove(name)
                (linked if path.is_symlink() else passed_over).add(str(path))
        folders.sort()
        for path in (Path(folder, name) for name in sorted(names)):
            if path.is_file():
                files.append(on_disk(path, path.relative_to(root).as_posix()))
            else:
                passed_over.add(str(path))
    return list(with_notes(files, passed_over))


def with_notes(files: Sequence[File], passed_over: Tally) -> Iterator[File]:
    signs = Counter(
        (folder, to_read)
        for folder, _, name in (file.name.rpartition("/") for file in files)
        for usual, to_read in _LAYOUTS
        if usual.fullmatch(name)
    )
    known = {f"{folder}/".lstrip("/"): to_read for (folder, to_read), count in signs.items() if count > 1}
    for file in files:
        is_other = any(
            file.name.startswith(folder) and not to_read.fullmatch(file.name, len(folder))
            for folder, to_read in known.items()
        )
        if is_other or not file.name.lower().endswith(_SUFFIXES) or any(map(_IGNORED.fullmatch, file.name.split("/"))):
            passed_over.add(file.label)
        else:
            yield file


def _raise(error: OSError) -> None:
    raise error
