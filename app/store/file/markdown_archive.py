"""The Markdown file to which archived notes are appended. It is the user's too, who may write in it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path

from ...domain.note import Note
from . import disk


def append(archive: Path, notebook: Path, notes: Iterable[Note], now: datetime) -> None:
    from ...formats.markdown_export import archive_block

    disk.make_folder(archive.parent)
    with disk.opened(archive, like=notebook) as descriptor, archive.open("rb") as file:
        end = file.seek(0, os.SEEK_END)
        file.seek(max(end - 1, 0))
        gap = b"" if file.read() in (b"", b"\n") else b"\n"
        for note in notes:
            end = disk.append(descriptor, gap + archive_block(note, now).encode(), end, durable=False)
            gap = b""
        disk.flush(descriptor)
    disk.sync(archive.parent)


def follow(archive: Path, changes: Iterable[tuple[Note, Note | None]]) -> None:
    """Reword each note's blocks as the note after it, or for None erase them.

    A block has no id. It keeps up with its note's text so that a forget can find it by that.
    """
    if not archive.is_file():
        return
    archive = archive.resolve()
    if headings := {_heading(old): _heading(new) if new else None for old, new in changes}:
        with archive.open("rb") as file:
            if any(line.rstrip() in headings for line in file):
                file.seek(0)
                disk.replace(archive, _changed_lines(file, headings), like=archive)
        # The temporary file of a rewrite that crashed may hold any block, and that rewrite may not have been synced.
        disk.remove([disk.beside(archive, "tmp")], archive.parent)


def _heading(note: Note) -> bytes:
    from ...formats.markdown_export import archive_block

    return archive_block(note, note.created).encode().split(b"\n")[1].rstrip()


def _changed_lines(lines: Iterable[bytes], headings: Mapping[bytes, bytes | None]) -> Iterator[bytes]:
    """A block is a blank line, its heading, perhaps a source, and a category."""
    blank = b""  # held back, since it goes if the next line is a heading that is erased
    is_erasing = False
    for line in lines:
        text = line.rstrip()
        if is_erasing and line.startswith((b"- Source: ", b"- Category: ")):
            is_erasing = line.startswith(b"- Source: ")
            continue
        new_text = headings.get(text, text)
        is_erasing = new_text is None
        if new_text is not None:
            yield blank + (line.replace(text, new_text) if text else b"")
        blank = b"" if text else line
    yield blank
