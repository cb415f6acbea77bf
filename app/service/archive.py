"""Archiving, replacing and restoring notes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from ..api.replies import ManyNotes, OneNote, Replaced
from ..domain.curve import AsOf
from ..domain.errors import Conflict, EbbnoteError
from ..domain.note import Note, archived, restored
from ..store import Reader, Transaction
from . import OpenMemory
from .doubts import without_doubts_by
from .notes import named, shown

_MOST_COMPARED = 10


def archive(memory: OpenMemory, ids: Sequence[str]) -> ManyNotes:
    as_of = memory.as_of()
    with memory.notebook.transaction(ids=ids) as changes:
        notes = named(changes, ids)
        newly = put_archived(changes, (note for note in notes if not note.archived))
    warnings = memory.notebook.record_archived((note for note in notes if note.id in newly), as_of.now) if newly else []
    return ManyNotes(notes.map(lambda note: shown(archived(note), as_of)), warnings)


def put_archived(changes: Transaction, notes: Iterable[Note]) -> set[str]:
    """Return their ids."""
    ids = set()
    for note in notes:
        changes.put(archived(note))
        ids.add(note.id)
    for note in without_doubts_by(changes, ids).values():
        changes.put(note)
    return ids


def replace_note(memory: OpenMemory, *, old: str, new: str) -> Replaced:
    as_of = memory.as_of()
    with memory.notebook.transaction(ids=[old, new]) as changes:
        changed = replaced(changes, *pair_to_replace(changes, old, new))
        for note in changed.values():
            changes.put(note)
    return Replaced(shown(changed[new], as_of), shown(changed[old], as_of))


def pair_to_replace(reader: Reader, old: str, new: str) -> tuple[Note, Note]:
    notes = {note.id: note for note in named(reader, [old, new])}
    if old == new:
        raise Conflict(f"Note {new} cannot replace itself.")
    if notes[new].archived:
        raise Conflict(f"Note {new} is archived, so it replaces nothing. Restore it first.")
    check_replaceable(notes[old], notes[new])
    return notes[old], notes[new]


def check_replaceable(old: Note, new: Note | None) -> None:
    if old.replaced_by and not (new and new.id == old.replaced_by):
        raise Conflict(f"Note {old.id} was already replaced by {old.replaced_by}. Replace that one instead.")


def replaced(reader: Reader, old: Note, new: Note) -> dict[str, Note]:
    """Each note that a replacement changes. The new one takes the old one's place in the briefing."""
    doubted = without_doubts_by(reader, [old.id], new.id)
    if new.doubted_by == old.id:
        new = replace(new, doubt=None)
    if new.core is not None and old.core:
        new = replace(new, core=max(new.core, old.core))
    return doubted | {old.id: replace(archived(old), replaced_by=new.id), new.id: new}


def restore(memory: OpenMemory, id: str) -> OneNote:
    as_of = memory.as_of()
    with memory.notebook.transaction(ids=[id]) as changes:
        (old,) = named(changes, [id])
        note = restored(old, as_of.now)
        if note != old:
            changes.put(note)
    if old.archived:
        compare_restored(memory, [note], as_of)
        note = memory.notebook.get([id]).get(id, note)
    return OneNote(shown(note, as_of))


def compare_restored(memory: OpenMemory, notes: Sequence[Note], as_of: AsOf) -> None:
    """Archiving closed their doubts, and settled none. A failure here leaves them restored."""
    from .pending import classify_and_compare  # loads numpy

    model = memory.service.model
    embedder = model.get()
    embedded = [(note, embedder.passages(note) if embedder else []) for note in notes[:_MOST_COMPARED]]
    with suppress(EbbnoteError):
        classify_and_compare(memory.notebook, model, embedded, as_of)
