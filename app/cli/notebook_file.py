"""What only the command does to a notebook's file, and only with the file store."""

from collections.abc import Iterable
from pathlib import Path

import click

from ..api.text import one_line
from ..config import DEFAULT_NOTEBOOK
from ..domain.errors import NotFound
from ..service import Memory, Service
from ..store.file import FileStore, disk


def path_of(memory: Memory) -> Path | None:
    store = memory.service.store
    return store.paths(memory.name)[0].resolve() if isinstance(store, FileStore) else None


def is_the_stores(service: Service, path: Path) -> bool:
    """Whether writing here would replace a notebook or an archive, or make a new notebook."""
    if not isinstance(service.store, FileStore):
        return False
    default, folders = service.store.paths(DEFAULT_NOTEBOOK), service.store.folders
    return path.resolve() in map(Path.resolve, default) or path.parent.resolve() in map(Path.resolve, folders)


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
    if isinstance(store, FileStore):
        store.create(memory.name)


def save(path: Path, pieces: Iterable[bytes]) -> None:
    """Write a file whole and durably, or leave the old one. It is private, unless it replaces one that was not."""
    with disk.explained(path):
        disk.make_folder(path.parent)
        disk.replace(path, pieces, like=path)
