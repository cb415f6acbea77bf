"""Reading the notebook file: quickly when it is as we wrote it, forgivingly when it is not."""

from pathlib import Path
from typing import BinaryIO, NamedTuple

from ...domain import lines
from ...domain.curve import Curve, NotebookSettings
from ...domain.errors import Damaged, Invalid
from ...domain.exchange import ConversationPart, Forgetting
from ...domain.note import Note
from ...domain.times import Clock, utc_now
from . import disk
from .contents import Contents, pack, pack_line, unpack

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
    # An export that is opened as a notebook file holds these too. They move to the conversations file.
    backup: Backup | None = None


def line_start(id: str) -> bytes:
    return b'{"id": "%s",' % id.encode()


def read(path: Path, known: Contents, defaults: Defaults) -> Loaded:
    """Notes equal to those in `known` are shared with it, so that reading again does not double the memory."""
    with path.open("rb", buffering=2**19) as file:
        if loaded := _line_by_line(path, file, known, defaults):
            return loaded
        file.seek(0)
        data = file.read()
    # An empty file is a new notebook, unless we or its journal know that it has been written to.
    if not (data.strip() or known.rows or disk.beside(path, "journal").exists()):
        return Loaded(Contents(NotebookSettings(defaults.curve)), needs_rewrite=True)
    return _as_edited(path, data, defaults)


def _line_by_line(path: Path, file: BinaryIO, known: Contents, defaults: Defaults) -> Loaded | None:
    """None unless the file still has a note a line. Only the few lines that an edit changed take the slow way."""
    head = file.readline(1000)
    if not (settings := lines.read_head(head)):
        return None
    contents = Contents(settings)
    edited, needs_copy = 0, False
    had_comma = None  # whether the last line ended with one
    for raw in file:
        if raw == lines.TAIL:
            if had_comma or file.read(1):
                return None
            return Loaded(contents, head != lines.head(settings) or edited > 0, needs_copy)
        line = raw.removesuffix(b"\n").removesuffix(b",")
        if found := _as_written(line, known):
            note, packed = found
        else:
            try:
                alone = _as_edited(path, lines.head(settings) + line + lines.TAIL, defaults)
                (packed,) = alone.contents.packed
            except (Damaged, ValueError):
                return None
            note = unpack(packed)
            edited += 1
            needs_copy |= alone.needs_copy
        if had_comma is False or note.id in contents.rows or edited > _MOST_EDITED:
            return None
        contents.put(note, packed)
        had_comma = raw.endswith(b",\n")
    return None


def _as_written(line: bytes, known: Contents) -> tuple[Note, bytes] | None:
    """The line's note, and that packed. None unless it is a sound one in our own layout."""
    try:
        note, packed = pack_line(line)
    except (ValueError, RecursionError):
        return None
    if not (line.startswith(line_start(note.id)) and line.endswith(b"}")):
        return None
    if known.rows and packed == (shared := known.get(note.id)):
        return note, shared
    return (note, packed) if lines.is_sound(note, line) else None


def _as_edited(path: Path, data: bytes, defaults: Defaults) -> Loaded:
    from ... import formats  # seldom needed, and every command would pay for its import

    try:
        batch = formats.read_notebook(data, now=defaults.clock(), stability=defaults.stability)
    except formats.NewerFormat as error:
        raise Damaged(f"{path} was left as it is. {error}") from error
    except Invalid as error:
        advice = "Correct it, restore a backup, or run `ebbnote doctor` to save its readable notes."
        raise Damaged(f"{path} cannot be read and was left as it is. {error} {advice}") from error
    is_ours = batch.format == "ebbnote"
    contents = Contents(batch.settings or NotebookSettings("classic" if is_ours else defaults.curve))
    for note in batch.notes:
        contents.put(note, pack(note))
    is_converted = bool(batch.notes) and not is_ours
    backup = (batch.parts, batch.forgettings) if batch.parts or batch.forgettings else None
    return Loaded(contents, needs_rewrite=True, needs_copy=is_converted or bool(batch.warnings), backup=backup)
