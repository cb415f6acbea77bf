"""The folder of named notebooks. It lies beside the default notebook's file, or beside its target if that is a link."""

import fcntl
import itertools
import logging
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from . import disk

log = logging.getLogger(__name__)


def folder_of(default_notebook: Path) -> Path:
    return default_notebook.with_name(f"{default_notebook.stem}.notebooks")


def file_stem(name: str) -> str:
    """A capital is written as "^a", so that "Ann" stays apart from "ann" on a disk that ignores case."""
    return quote(re.sub("[A-Z]", lambda capital: f"^{capital[0].lower()}", name), safe="@+^")


def names_in(folder: Path) -> list[str]:
    stems = (unquote(path.stem) for path in folder.glob("*.json"))
    return [re.sub(r"\^([a-z])", lambda letter: letter[1].upper(), stem) for stem in stems]


def lead_to(folder: Path, beside_link: Path) -> None:
    """Make `beside_link` a link to the folder, so that its notebooks are still found if a file replaces the link.

    Earlier releases kept some notebooks in `beside_link` itself. Those are moved first. No notebook is used until all
    are moved, so a move that a crash cut short simply goes on.
    """
    if os.path.realpath(beside_link) == os.path.realpath(folder):
        return
    if beside_link.is_dir():
        disk.make_folder(folder)
        lock = disk.OpenFile(folder)
        fcntl.flock(lock, fcntl.LOCK_EX)
        if beside_link.is_dir() and not beside_link.samefile(folder):  # another process may have been first
            _move_notebooks(beside_link, folder)
    with suppress(OSError):
        if beside_link.is_symlink():
            beside_link.unlink()
        else:
            beside_link.rmdir()
    with suppress(OSError):
        beside_link.symlink_to(folder)


def _move_notebooks(source: Path, folder: Path) -> None:
    # The notebook files go first, since they decide which of the folder's notebooks must make way.
    for path in sorted(source.iterdir(), key=lambda path: path.suffix != ".json"):
        moved = folder / path.name
        if path.suffix in (".lock", ".tmp"):
            path.unlink()
        elif path.is_file():
            if path.suffix == ".json" and moved.exists() and moved.read_bytes() != path.read_bytes():
                _make_way(moved)
            shutil.move(path, moved, copy_function=_copy_durably)
            disk.sync(folder)


def _make_way(notebook: Path) -> None:
    """A notebook that one of the same name was hiding gets a number."""
    numbered = (notebook.with_stem(f"{notebook.stem}-{number}") for number in itertools.count(2))
    renamed = next(path for path in numbered if not path.exists())
    for path in [*notebook.parent.glob(f"{notebook.name}.*"), notebook.with_suffix(".md"), notebook]:
        if path.exists() and (path == notebook or path.suffix != ".json"):
            path.replace(path.with_name(path.name.replace(notebook.stem, renamed.stem, 1)))
    log.warning("Two notebooks had the file name %s. One is now %s.", notebook.name, renamed.name)


def _copy_durably(source: str, target: str) -> None:
    with open(source, "rb") as file:
        disk.replace(Path(target), file, like=Path(source))
