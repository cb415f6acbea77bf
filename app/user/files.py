"""The user's own folders for configuration, data and state, and writing a private file in one."""

import os
import tempfile
from pathlib import Path
from typing import BinaryIO, Literal

_FOLDERS = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state"}


def folder(kind: Literal["CONFIG", "DATA", "STATE"]) -> Path:
    home = os.environ.get(f"XDG_{kind}_HOME", "")
    return Path(home if os.path.isabs(home) else os.path.expanduser(f"~/{_FOLDERS[kind]}"), "ebbnote")


def make_private_folder(path: Path) -> None:
    for step in (path.parent, path):
        step.mkdir(0o700, parents=True, exist_ok=True)


def open_private(path: Path) -> BinaryIO:
    """An empty file to write in place, for what a prompt must not wait to have synced."""
    make_private_folder(path.parent)
    return open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb")


def write_private(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Whole or not at all. Hooks run at once and hold no lock, so each writer has its own temporary file."""
    make_private_folder(path.parent)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as draft:
        try:
            draft.write(data)
            draft.flush()
            os.fchmod(draft.fileno(), mode)
            os.fsync(draft.fileno())
            os.replace(draft.name, path)
        except OSError:
            os.unlink(draft.name)
            raise
