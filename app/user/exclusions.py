"""The folders and the conversations of which hooks and transcript imports keep nothing."""

import hashlib
import json
import os
from pathlib import Path

from ..domain.errors import BadSetting
from . import files
from .projects import project_of
from .repositories import repository_of, resolved


def is_excluded(folder: str | os.PathLike[str]) -> bool:
    return bool(excluded_by(folder))


def excluded_by(folder: str | os.PathLike[str]) -> list[str]:
    """The excluded folders that cover this one: those around it, and its own repository wherever that was."""
    if not (entries := excluded()):
        return []
    path = resolved(folder)
    repository = repository_of(path)
    places = [path, *(one.main_folder for one in repository.lineage)] if repository else [path]
    return [
        entry
        for entry, project in entries.items()
        if any(place.is_relative_to(entry) for place in places) or (project and project == project_of(path))
    ]


def excluded() -> dict[str, str | None]:
    """Each folder, with its project if it is the top of a repository."""
    try:
        return dict(json.loads(_list_path().read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, TypeError):
        raise BadSetting(f"{_list_path()} cannot be read. Remove it, and run `ebbnote exclude` again.") from None


def save_excluded(entries: dict[str, str | None]) -> None:
    files.write_private(_list_path(), json.dumps(entries, indent=2).encode() + b"\n")


def skip_conversation(source: str) -> None:
    """Keep a later import from reading a conversation that was held with the hooks off."""
    if not is_skipped(source):
        files.write_private(_skip_path(source), b"")


def is_skipped(source: str) -> bool:
    return os.path.exists(_skip_path(source))


def _list_path() -> Path:
    return files.folder("CONFIG") / "excluded.json"


def _skip_path(source: str) -> Path:
    return files.folder("DATA") / "skipped" / hashlib.sha256(source.encode(errors="replace")).hexdigest()[:32]
