"""Notes by their ids, and as callers see them."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..api import replies
from ..domain.curve import AsOf, status, strength
from ..domain.errors import NotFound
from ..domain.note import Note
from ..store import Reader

_STORED = [name for name in replies.Note.__struct_fields__ if hasattr(Note, name)]


def shown_fields(note: Note, as_of: AsOf) -> dict[str, Any]:
    derived = {"tags": list(note.tags), "strength": round(strength(note, as_of), 4), "status": status(note, as_of)}
    return {name: getattr(note, name) for name in _STORED} | derived | {"stated_on": as_of.day_of(note.last_stated)}


def shown(note: Note, as_of: AsOf) -> replies.Note:
    return replies.Note(**shown_fields(note, as_of))


def all_shown(notes: Iterable[Note], as_of: AsOf) -> list[replies.Note]:
    return [shown(note, as_of) for note in notes]


def briefly(note: Note) -> replies.CloseNote:
    return replies.CloseNote(note.id, note.text, note.created)


def named(reader: Reader, ids: Sequence[str]) -> list[Note]:
    """The notes with these ids, each once. One unknown id fails them all."""
    found = reader.get(ids)
    if missing := [id for id in ids if id not in found]:
        listed = ", ".join(ascii(id[:64]) for id in missing[:5])
        raise NotFound(f"No note in this notebook has the id {listed}. Check the id, and the notebook's name.")
    return [found[id] for id in dict.fromkeys(ids)]
