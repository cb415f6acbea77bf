"""Recording a change as steps that a page can carry, and undoing it. The steps hold no note's text."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from ..domain.errors import Invalid
from ..domain.note import Note, has_nul, is_valid
from ..store import Transaction
from . import OpenMemory
from .doubts import without_doubts_by

Fields = dict[str, Any]
Step = tuple[Fields, Fields, str]  # some fields before and after, and the ids of the notes that changed so

_FIELDS = (
    *("archived", "replaced_by", "pinned", "score", "tags", "inferred", "category", "core"),
    *("last_reviewed", "review_count", "stability", "doubt", "confirmed"),
)
_BROKEN = "This is not a change that can be undone."


def put(changes: Transaction, notes: dict[str, Note]) -> str:
    """Store the notes, close the doubts that the archived ones raised, and return the steps."""
    notes = without_doubts_by(changes, {id for id, note in notes.items() if note.archived}) | notes
    ids: dict[bytes, list[str]] = {}
    for id, old in changes.get(list(notes)).items():
        if names := [name for name in _FIELDS if getattr(old, name) != getattr(notes[id], name)]:
            ids.setdefault(msgspec.json.encode([_fields(old, names), _fields(notes[id], names)]), []).append(id)
            changes.put(notes[id])
    steps = [[*msgspec.json.decode(change), " ".join(alike)] for change, alike in ids.items()]
    return msgspec.json.encode(steps).decode() if steps else ""


def undo(memory: OpenMemory, steps: str) -> int:
    """Return how many notes were skipped, as gone or because the same fields have changed again."""
    try:
        read = msgspec.json.decode(steps, type=list[Step])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise Invalid(_BROKEN) from None
    wanted = {id: (before, after) for before, after, ids in read for id in ids.split()}
    with memory.notebook.transaction() as changes:
        notes = {}
        for id, note in changes.get(list(wanted)).items():
            before, after = wanted[id]
            if after.items() <= _fields(note, _FIELDS).items():
                notes[id] = _with(note, before)
        # A doubt opens again only if its newer note is live.
        known = changes.get([note.doubt.by for note in notes.values() if note.doubt]) | notes
        live = {id for id, note in known.items() if not note.archived}
        put(changes, {id: note if note.doubted_by in live else replace(note, doubt=None) for id, note in notes.items()})
    return len(wanted) - len(notes)


def _fields(note: Note, names: Iterable[str]) -> Fields:
    """As they are when read back from JSON."""
    return dict(msgspec.json.decode(msgspec.json.encode({name: getattr(note, name) for name in names})))


def _with(note: Note, fields: Fields) -> Note:
    allowed = {name: fields[name] for name in _FIELDS if name in fields}
    written = msgspec.json.encode(msgspec.to_builtins(note) | allowed)
    with suppress(msgspec.DecodeError):
        if is_valid(reverted := msgspec.json.decode(written, type=Note)) and not has_nul(written):
            return reverted
    raise Invalid(_BROKEN)
