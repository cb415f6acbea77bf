"""The folder of named notebooks. It lies beside the default notebook's file, or beside its target if that is a link."""

import fcntl
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from ...domain.errors import Damaged
from . import disk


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
    for path in source.glob("*.json"):
        if (other := folder / path.name).exists() and other.read_bytes() != path.read_bytes():
            raise Damaged(f"{path} and {other} are two notebooks of one name. Rename one, with the files beside it.")
    for path in source.iterdir():
        if path.suffix in (".lock", ".tmp"):
            path.unlink()
        elif path.is_file():
            shutil.move(path, folder / path.name, copy_function=_copy_durably)
            disk.sync(folder)


def _copy_durably(source: str, target: str) -> None:
    with open(source, "rb") as file:
        disk.replace(Path(target), file, like=Path(source))
