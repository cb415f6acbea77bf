"""Reading the notebook file: quickly when it is as we wrote it, forgivingly when it is not."""

import logging
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from ...domain import lines
from ...domain.curve import Curve, NotebookSettings
from ...domain.errors import Damaged, Invalid
from ...domain.exchange import ConversationPart, Forgetting
from ...domain.times import Clock, utc_now
from . import disk
from .contents import Contents, pack, pack_line, unpack

log = logging.getLogger(__name__)

_MOST_EDITED = 1000  # lines. With more, reading the whole file at once is quicker.

Backup = tuple[list[ConversationPart], list[Forgetting]]


class Defaults(NamedTuple):
    """What fills in for a note's date and stability, and for a new notebook's curve."""

    clock: Clock = utc_now
    stability: float = 1.0
    curve: Curve = "adaptive"


class Loaded(NamedTuple):
    contents: Contents
    # It was not as we write it. Until it is rewritten, the ids and dates that we filled in exist only in memory.
    needs_rewrite: bool = False
    needs_copy: bool = False  # the rewrite would lose something
    was_corrected: bool = False
    # An export that is opened as a notebook file holds these too. They move to the conversations file.
    backup: Backup | None = None


def line_start(id: str) -> bytes:
    """A rewrite finds a note's line by this."""
    return b'{"id": "%s",' % id.encode()


def read(path: Path, known: Contents, defaults: Defaults) -> Loaded:
    """Notes equal to those in `known` are shared with it, so that reading again does not double the memory."""
    with path.open("rb", buffering=2**19) as file:
        loaded = _line_by_line(path, file, known, defaults)
        file.seek(0)
        data = b"" if loaded else file.read()
    # An empty file is a new notebook, unless we or its journal know that it has been written to.
    if not (loaded or data.strip() or known.rows or disk.beside(path, "journal").exists()):
        return Loaded(Contents(NotebookSettings(defaults.curve)), needs_rewrite=True)
    loaded = loaded or _as_edited(path, data, defaults)
    if loaded.was_corrected:
        # The reader's warnings quote notes, which logs never hold.
        log.warning("Parts of %s had to be corrected. To see which, run `ebbnote import --dry-run` on its copy.", path)
    return loaded


def _line_by_line(path: Path, file: BinaryIO, known: Contents, defaults: Defaults) -> Loaded | None:
    """None unless the file still has a note a line. Only the few lines that an edit changed take the slow way."""
    head = file.readline(1000)
    if not (settings := lines.read_head(head)):
        return None
    contents, edited, was_corrected = Contents(settings), 0, False
    had_comma = None  # whether the last line ended with one
    for raw in file:
        if raw == lines.TAIL:
            needs_rewrite = head != lines.head(settings) or edited > 0
            is_whole = not had_comma and not file.read(1)
            return Loaded(contents, needs_rewrite, was_corrected, was_corrected) if is_whole else None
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
                one = _as_edited(path, lines.head(settings) + line + lines.TAIL, defaults)
                (packed,) = one.contents.packed
            except (Damaged, ValueError):
                return None
            note, edited, was_corrected = unpack(packed), edited + 1, was_corrected or one.needs_copy
        if had_comma is False or note.id in contents.rows or edited > _MOST_EDITED:
            return None
        contents.put(note, packed)
        had_comma = raw.endswith(b",\n")
    return None


def _as_edited(path: Path, data: bytes, defaults: Defaults) -> Loaded:
    from ... import formats  # seldom needed, and every command would pay for its import

    try:
        batch = formats.read_notebook(data, now=defaults.clock(), stability=defaults.stability)
    except formats.NewerFormat as error:
        raise Damaged(f"{path} was left as it is. {error}") from error
    except Invalid as error:
        advice = "Correct it, restore a backup, or run `ebbnote doctor` to save its readable notes."
        raise Damaged(f"{path} cannot be read and was left as it is. {error} {advice}") from error
    contents = Contents(batch.settings or NotebookSettings("classic" if batch.format == "ebbnote" else defaults.curve))
    for note in batch.notes:
        contents.put(note, pack(note))
    is_foreign = batch.format != "ebbnote" and bool(batch.notes)
    backup = (batch.parts, batch.forgettings) if batch.parts or batch.forgettings else None
    return Loaded(contents, True, is_foreign or bool(batch.warnings), bool(batch.warnings), backup)
