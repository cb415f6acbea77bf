"""Reading the notebook file: quickly when it is as we wrote it, forgivingly when it is not."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from ...domain import lines
from ...domain.curve import NotebookSettings
from ...domain.errors import Damaged, Invalid
from ...domain.times import Clock
from . import disk
from .contents import Contents, pack, pack_line, unpack

log = logging.getLogger(__name__)

_MOST_EDITED = 1000  # lines. With more, reading the whole file at once is quicker.


class Loaded(NamedTuple):
    contents: Contents
    # It was not as we write it. Until it is rewritten, the ids and dates that we filled in exist only in memory.
    needs_rewrite: bool = False
    needs_copy: bool = False  # the rewrite would lose something
    was_corrected: bool = False


def line_start(id: str) -> bytes:
    """A rewrite finds a note's line by this."""
    return b'{"id": "%s",' % id.encode()


def read(path: Path, known: Contents, clock: Clock, stability: float) -> Loaded:
    """Notes equal to those in `known` are shared with it, so that reading again does not double the memory."""

    def as_edited(data: bytes) -> Loaded:
        return _as_edited(path, data, clock, stability)

    with path.open("rb", buffering=2**19) as file:
        loaded = _line_by_line(file, known, as_edited)
        file.seek(0)
        data = b"" if loaded else file.read()
    # An empty file is a new notebook, unless we or its journal know that it has been written to.
    if not (loaded or data.strip() or known.rows or disk.beside(path, "journal").exists()):
        return Loaded(Contents(NotebookSettings()), needs_rewrite=True)
    loaded = loaded or as_edited(data)
    if loaded.was_corrected:
        # The reader's warnings quote notes, which logs never hold.
        log.warning("Parts of %s had to be corrected. To see which, run `ebbnote import --dry-run` on its copy.", path)
    return loaded


def _line_by_line(file: BinaryIO, known: Contents, as_edited: Callable[[bytes], Loaded]) -> Loaded | None:
    """None unless the file still has a note a line. Only the few lines that an edit changed take the slow way."""
    head = file.readline(1000)
    if not (settings := lines.read_head(head)):
        return None
    contents, edited, was_corrected = Contents(settings), 0, False
    more = None  # whether the last line promised another
    for raw in file:
        if raw == lines.TAIL:
            needs_rewrite = head == lines.FORMAT_1_HEAD or edited > 0
            return None if more or file.read(1) else Loaded(contents, needs_rewrite, was_corrected, was_corrected)
        line = raw.removesuffix(b"\n").removesuffix(b",")
        try:
            note, packed = pack_line(line)
            if not line.startswith(line_start(note.id)) or not line.endswith(b"}"):
                raise ValueError
            if known.rows and packed == (shared := known.get(note.id)):
                packed = shared
            elif not lines.is_sound(note, line):
                raise ValueError
        except (ValueError, RecursionError, msgspec.DecodeError):
            try:
                one = as_edited(lines.head(settings) + line + lines.TAIL)
                (packed,) = one.contents.packed
            except (Damaged, ValueError):
                return None
            note, edited, was_corrected = unpack(packed), edited + 1, was_corrected or one.needs_copy
        if more is False or note.id in contents.rows or edited > _MOST_EDITED:
            return None
        contents.put(note, packed)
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
        contents.put(note, pack(note))
    is_foreign = batch.format != "ebbnote" and bool(batch.notes)
    return Loaded(contents, True, needs_copy=is_foreign or bool(batch.warnings), was_corrected=bool(batch.warnings))
