"""What only the command does to a notebook's file, and only with the file store."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import click
import msgspec

from ..api.text import one_line
from ..config import DEFAULT_NOTEBOOK
from ..domain import lines
from ..domain.errors import NotFound
from ..domain.note import Note
from ..domain.times import read_time
from ..service import Memory, Service
from ..store.file import FileStore, disk
from ..store.file.journal import Commit, Journal


class Rescue(NamedTuple):
    path: Path
    saved: int
    warnings: list[str]


def path_of(memory: Memory) -> Path | None:
    store = memory.service.store
    return store.paths(memory.name)[0] if isinstance(store, FileStore) else None


def is_the_stores(service: Service, path: Path) -> bool:
    """Whether writing here would replace a notebook or an archive, or make a new notebook."""
    if not isinstance(service.store, FileStore):
        return False
    default, others = service.store.paths(DEFAULT_NOTEBOOK), service.store.paths("any")[0].parent
    return path.resolve() in map(Path.resolve, default) or path.parent.resolve() == others


def require(memory: Memory) -> None:
    """A job that was started in the wrong folder must not report on an empty notebook."""
    if missing := _missing(memory):
        raise NotFound(missing)


def warn_if_missing(memory: Memory) -> None:
    """An empty result from the wrong folder looks just like one from the right notebook."""
    if missing := _missing(memory):
        click.echo(f"Warning: {one_line(missing)}", err=True)


def _missing(memory: Memory) -> str | None:
    path = path_of(memory)
    if path is None or path.exists():
        return None
    option = "" if memory.name == DEFAULT_NOTEBOOK else f" --notebook {memory.name}"
    return f"There is no notebook at {path}. Set EBBNOTE_PATH, or create one with `ebbnote status{option}`."


def create(memory: Memory) -> None:
    store = memory.service.store
    if isinstance(store, FileStore) and not (replica := store.notebook(memory.name).replica).path.exists():
        with replica.writing():
            replica.commit({}, ())


def save(path: Path, pieces: Iterable[bytes], *, like: Path | None = None) -> None:
    """Write a file whole and durably, or leave the old one. It is private, unless it replaces one that was not."""
    with disk.explained(path):
        disk.make_folder(path.parent)
        disk.replace(path, pieces, like=like or path)


def rescue(memory: Memory, path: Path) -> Rescue | None:
    """Save what can be read of a damaged notebook and its journal to a new file. None if the file is only newer."""
    from .. import formats

    # The file's own time dates what has lost its date, so that a second run saves no second copy.
    data, time = (path.read_bytes(), path.stat().st_mtime) if path.exists() else (b"", 0)
    try:
        batch = formats.read_damaged(data, now=read_time(time), stability=memory.settings.stability)
    except formats.NewerFormat:
        return None
    with_journal = {note.id: note for note in batch.notes}
    warnings = [*batch.warnings, *_replay(Journal(path).path, with_journal)]
    saved = b"".join(lines.document(map(lines.to_line, with_journal.values())))
    names = itertools.chain(["rescued"], (f"rescued-{number}" for number in itertools.count(2)))
    copies = (disk.beside(path, name) for name in names)
    copy = next(copy for copy in copies if not copy.exists() or copy.read_bytes() == saved)
    if with_journal:
        save(copy, [saved], like=path)
    return Rescue(copy, len(with_journal), warnings)


def _replay(journal: Path, notes: dict[str, Note]) -> list[str]:
    """Apply each commit that can be read. Unlike the store, go on past one that cannot."""
    broken = []
    for number, line in enumerate(journal.read_bytes().splitlines() if journal.exists() else (), 1):
        try:
            notes |= {note.id: note for note in msgspec.json.decode(line, type=Commit).notes(notes.get)}
        except (ValueError, RecursionError, msgspec.DecodeError):
            broken.append(number)
    return [f"{journal.name}: {len(broken)} of its writes cannot be read, from line {broken[0]}."] if broken else []
