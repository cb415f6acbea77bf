"""Notes by their ids, and as callers see them."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..api import replies
from ..domain.curve import AsOf, status, strength
from ..domain.errors import NotFound
from ..domain.lazy import Lazy
from ..domain.lines import from_line, to_line
from ..domain.note import Note
from ..language.secrets import without_secrets
from ..store import Reader

_READ_AT_ONCE = 200
_STORED = [name for name in replies.Note.__struct_fields__ if hasattr(Note, name)]


def shown_fields(note: Note, as_of: AsOf) -> dict[str, Any]:
    derived = {"tags": list(note.tags), "strength": round(strength(note, as_of), 4), "status": status(note, as_of)}
    return {name: getattr(note, name) for name in _STORED} | derived | {"stated_on": as_of.day_of(note.last_stated)}


def shown(note: Note, as_of: AsOf) -> replies.Note:
    return replies.Note(**shown_fields(note, as_of))


def all_shown(notes: Iterable[Note], as_of: AsOf) -> list[replies.Note]:
    return [shown(note, as_of) for note in notes]


def briefly(note: Note) -> replies.CloseNote:
    return replies.CloseNote(note.id, without_secrets(note.text), note.created)


def named(reader: Reader, ids: Sequence[str]) -> Lazy[Note]:
    """The notes with these ids, each once. One unknown id fails them all.

    They stay encoded until they are read. Decoded, the notes of the largest call take 70 MB more.
    """
    distinct = list(dict.fromkeys(ids))
    lines: dict[str, bytes] = {}
    for start in range(0, len(distinct), _READ_AT_ONCE):
        notes = reader.get(distinct[start : start + _READ_AT_ONCE])
        lines |= {id: to_line(note) for id, note in notes.items()}
    if missing := [id for id in distinct if id not in lines]:
        raise not_found("note", missing)
    return Lazy([lines[id] for id in distinct], from_line)


def not_found(what: str, ids: Sequence[str]) -> NotFound:
    listed = ", ".join(ascii(id[:64]) for id in ids[:5])
    return NotFound(f"No {what} in this notebook has the id {listed}. Check the id, and the notebook's name.")
