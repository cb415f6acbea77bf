"""Saving what can still be read of a damaged notebook, for `ebbnote doctor`."""

from pathlib import Path
from typing import NamedTuple

from ...domain import lines
from ...domain.times import read_time
from . import backups, disk
from .journal import Journal


class Rescue(NamedTuple):
    path: Path
    saved: int
    warnings: list[str]


def rescue_notebook(path: Path, stability: float) -> Rescue | None:
    """Write the readable notes of the file and its journal to a new file. None if the file is only newer."""
    from ... import formats

    data = path.read_bytes() if path.exists() else b""
    # The file's own time dates what has lost its date, so that a second run saves no second copy.
    time = path.stat().st_mtime if data else 0
    try:
        batch = formats.read_damaged(data, now=read_time(time), stability=stability)
    except formats.NewerFormat:
        return None
    notes = {note.id: note for note in batch.notes}
    warnings = [*batch.warnings, *Journal(path).salvage(notes)]
    saved = b"".join(lines.document(map(lines.to_line, notes.values()), batch.settings))
    copy = backups.path_for_copy(path, "rescued", saved)
    if notes:
        with disk.explained(copy):
            disk.replace(copy, [saved], like=path)
    return Rescue(copy, len(notes), warnings)
