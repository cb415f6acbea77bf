"""The Markdown file to which archived notes are appended, for the user to read."""

import os
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from ...domain.note import Note
from . import disk

_COMPARED = 200  # letters, from the start of a note


def append(archive: Path, notebook: Path, notes: Iterable[Note], now: datetime) -> None:
    from ...formats.markdown_export import archive_block

    disk.make_folder(archive.parent)
    with disk.opened(archive, like=notebook) as descriptor, archive.open("rb") as file:
        end = file.seek(0, os.SEEK_END)
        file.seek(max(end - 1, 0))
        gap = b"" if file.read() in (b"", b"\n") else b"\n"
        for note in notes:
            end, gap = disk.append(descriptor, gap + archive_block(note, now).encode(), end, durable=False), b""
        os.fsync(descriptor)
    disk.sync(archive.parent)


def holds(archive: Path, notes: Sequence[Note]) -> bool:
    # A note that was remembered again may have been archived in earlier words, which we no longer know.
    if any(note.archived and note.last_stated != note.created for note in notes):
        return True
    starts, held = {_letters(note.text)[:_COMPARED] for note in notes}, ""
    with archive.open(encoding="utf-8", errors="replace") as file:
        while lines := file.readlines(2**17):
            held = held[-_COMPARED:] + _letters("".join(lines))
            if any(start in held for start in starts):
                return True
    return False


def _letters(text: str) -> str:
    """What survives any Markdown escaping."""
    return re.sub(r"&lt;|[\W_]", "", text)
