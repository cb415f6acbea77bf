"""The user's own folders for configuration, data and state, and writing a private file in one."""

import os
import tempfile
from pathlib import Path
from typing import Literal

_FOLDERS = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state"}


def folder(kind: Literal["CONFIG", "DATA", "STATE"]) -> Path:
    home = os.environ.get(f"XDG_{kind}_HOME", "")
    return Path(home if os.path.isabs(home) else os.path.expanduser(f"~/{_FOLDERS[kind]}"), "ebbnote")


def write_private(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Whole or not at all. Hooks run at once and hold no lock, so each writer has its own temporary file."""
    for step in (path.parent.parent, path.parent):
        step.mkdir(0o700, parents=True, exist_ok=True)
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
