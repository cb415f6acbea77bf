"""Reading the notebook file: quickly when it is as we wrote it, forgivingly when it is not."""

import logging
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from ...domain import lines
from ...domain.curve import NotebookSettings
from ...domain.errors import Damaged, Invalid
from ...domain.times import Clock
from . import disk
from .contents import Contents

log = logging.getLogger(__name__)


class Loaded(NamedTuple):
    contents: Contents
    # It was not as we write it. Until it is rewritten, the ids and dates that we filled in exist only in memory.
    needs_rewrite: bool = False
    needs_copy: bool = False  # the rewrite would lose something


def read(path: Path, known: Contents, clock: Clock, stability: float) -> Loaded:
    """Lines equal to those in `known` are shared with it, so that reading again does not double the memory."""
    with path.open("rb") as file:
        head = file.readline(1000)
        if (settings := lines.read_head(head)) and (contents := _as_written(file, Contents(settings), known)):
            return Loaded(contents, needs_rewrite=head == lines.FORMAT_1_HEAD)
        file.seek(0)
        data = file.read()
    # An empty file is a new notebook, unless we or its journal know that it has been written to.
    if not data.strip() and not known.rows and not disk.beside(path, "journal").exists():
        return Loaded(Contents(NotebookSettings()), needs_rewrite=True)
    return _as_edited(path, data, clock, stability)


def _as_written(file: BinaryIO, contents: Contents, known: Contents) -> Contents | None:
    more = None  # whether the last line promised another
    for raw in file:
        if raw == lines.TAIL:
            return None if more or file.read(1) else contents
        line = raw.removesuffix(b"\n").removesuffix(b",")
        try:
            note = lines.from_line(line)
        except (ValueError, RecursionError, msgspec.DecodeError):
            return None
        known_line = known.line(note.id)
        if more is False or note.id in contents.rows or not (line == known_line or lines.is_sound(note, line)):
            return None
        contents.put(note, known_line if line == known_line else line)
        more = raw.endswith(b",\n")
    return None


def _as_edited(path: Path, data: bytes, clock: Clock, stability: float) -> Loaded:
    from ... import formats  # seldom needed, and every command would pay for its import

    try:
        batch = formats.read_notebook(data, now=clock(), stability=stability)
    except formats.NewerFormat as error:
        raise Damaged(f"{path} was left as it is. {error}") from error
    except Invalid as error:
        advice = "Correct it, restore a backup, or run `ebbnote doctor` to save its readable notes."
        raise Damaged(f"{path} cannot be read and was left as it is. {error} {advice}") from error
    contents = Contents(batch.settings or NotebookSettings())
    for note in batch.notes:
        contents.put(note)
    if batch.warnings:
        # The warnings quote notes, which logs never hold.
        log.warning("Parts of %s had to be corrected. To see which, run `ebbnote import --dry-run` on its copy.", path)
    is_foreign = batch.format != "ebbnote" and bool(batch.notes)
    return Loaded(contents, needs_rewrite=True, needs_copy=is_foreign or bool(batch.warnings))
