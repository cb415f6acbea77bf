"""Recording what a use case changed, as steps that a page can carry, and undoing it. The steps hold no note's text."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from ..domain.errors import Invalid
from ..domain.filters import Filter
from ..domain.note import Note, has_nul, is_valid
from . import OpenMemory
from .archive import put_archived

Fields = dict[str, Any]
Steps = dict[str, tuple[Fields, Fields]]  # for a note's id, the fields that changed, before and after

_UNDONE_FIELDS = (
    *("archived", "replaced_by", "pinned", "score", "tags", "inferred", "category", "core"),
    *("last_reviewed", "review_count", "stability", "doubt", "confirmed"),
)
_BROKEN = "This is not a change that can be undone."


def snapshot(memory: OpenMemory, ids: Collection[str]) -> dict[str, Fields]:
    """The state of these notes, and of those that they put in doubt, since archiving a note closes its doubts."""
    doubted = memory.notebook.scan(Filter(doubted_by=frozenset(ids)))
    return {note.id: _fields(note) for note in (*memory.notebook.get(ids).values(), *doubted)}


def steps_since(memory: OpenMemory, before: dict[str, Fields]) -> str:
    steps: Steps = {}
    for id, note in memory.notebook.get(list(before)).items():
        if after := {name: value for name, value in _fields(note).items() if value != before[id][name]}:
            steps[id] = {name: before[id][name] for name in after}, after
    return msgspec.json.encode(steps).decode() if steps else ""


def undo(memory: OpenMemory, steps: str) -> int:
    """Return how many notes were skipped, because they are gone or the same fields have changed again."""
    try:
        wanted = msgspec.json.decode(steps, type=Steps)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise Invalid(_BROKEN) from None
    with memory.notebook.transaction() as changes:
        notes = {}
        for id, note in changes.get(list(wanted)).items():
            before, after = wanted[id]
            if after.items() <= _fields(note).items():
                notes[id] = _with(note, before)
        # A doubt opens again only if its newer note is live.
        known = changes.get([note.doubt.by for note in notes.values() if note.doubt]) | notes
        live = {id for id, note in known.items() if not note.archived}
        put_archived(changes, (note for note in notes.values() if note.archived))
        for note in notes.values():
            if not note.archived:
                changes.put(note if note.doubted_by in live else replace(note, doubt=None))
    return len(wanted) - len(notes)


def _fields(note: Note) -> Fields:
    """The values as they are when read back from JSON, so that they compare equal to those of a step."""
    return dict(msgspec.json.decode(msgspec.json.encode({name: getattr(note, name) for name in _UNDONE_FIELDS})))


def _with(note: Note, fields: Fields) -> Note:
    allowed = {name: fields[name] for name in _UNDONE_FIELDS if name in fields}
    written = msgspec.json.encode(msgspec.to_builtins(note) | allowed)
    with suppress(msgspec.DecodeError):
        if is_valid(reverted := msgspec.json.decode(written, type=Note)) and not has_nul(written):
            return reverted
    raise Invalid(_BROKEN)
