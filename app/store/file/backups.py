"""Files that the store writes for the user and never changes again: the Markdown archive, and kept originals."""

import itertools
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from ...domain.errors import Invalid
from ...domain.note import Note, repeat_keys
from ...domain.times import utc_now
from . import disk

log = logging.getLogger(__name__)

_COMPARED = 200  # letters, from the start of a note


def path_for_copy(notebook: Path, kind: str, data: bytes) -> Path:
    """The first name that is free or already holds `data`, as it does after a run that was cut short."""
    names = itertools.chain([kind], (f"{kind}-{number}" for number in itertools.count(2)))
    paths = (disk.beside(notebook, name) for name in names)
    return next(path for path in paths if not path.exists() or path.read_bytes() == data)


def back_up_original(notebook: Path) -> None:
    data = notebook.read_bytes()
    copy = path_for_copy(notebook, "original", data)
    disk.replace(copy, [data], like=notebook)
    log.warning("Converting %s. The original is kept as %s.", notebook, copy.name)


def copies(notebook: Path) -> list[Path]:
    """The originals kept at conversions, and what `ebbnote doctor` saved."""
    name = re.compile(re.escape(notebook.name) + r"\.(original|rescued)(-\d+)?")
    return sorted(path for path in notebook.parent.iterdir() if name.fullmatch(path.name))


def append_to_archive(archive: Path, notebook: Path, notes: Iterable[Note], now: datetime) -> None:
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


def leftovers(archive: Path, notebook: Path, notes: Sequence[Note]) -> Iterator[str]:
    if archive.exists() and _archive_holds(archive, notes):
        yield f"The Markdown archive {archive} may still hold this text. Edit that file to remove it."
    wanted = {key for note in notes for key in _fingerprints(note)}
    for copy in copies(notebook):
        held = _fingerprints_in(copy, disk.signature(copy))
        if held is None or not wanted.isdisjoint(held):
            kind = "kept at conversion" if copy.suffix.startswith(".original") else "saved by `ebbnote doctor`"
            yield f"The copy {kind}, {copy}, may still hold this text. Delete it if you no longer need it."


def _archive_holds(archive: Path, notes: Sequence[Note]) -> bool:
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


def _fingerprints(note: Note) -> set[int]:
    """Hashes that identify a note, even after its text was corrected."""
    return {hash(key) for key in (*repeat_keys(note), note.id, note.created)}


@lru_cache(maxsize=4)
def _fingerprints_in(copy: Path, _signature: disk.Signature | None) -> frozenset[int] | None:
    from ... import formats

    try:
        batch = formats.read_notebook(copy.read_bytes(), now=utc_now().replace(year=9000, day=1), stability=1)
    except Invalid:
        return None
    return frozenset(key for note in batch.notes for key in _fingerprints(note))
