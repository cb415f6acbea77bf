"""Archiving, replacing and restoring notes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from ..api.replies import ManyNotes, Replaced
from ..domain.curve import AsOf
from ..domain.errors import Conflict, EbbnoteError
from ..domain.note import CAPTURED, DEFAULT_SCORE, MAX_TAGS, PROJECT, Note, archived, as_given, in_project, restored
from ..language.secrets import has_secret
from ..store import Reader, Transaction
from . import OpenMemory
from .doubts import without_doubts_by
from .notes import named, shown

_MOST_COMPARED = 10


def archive(memory: OpenMemory, ids: Sequence[str]) -> ManyNotes:
    """Put notes out of sight, and keep them."""
    as_of = memory.as_of()
    with memory.notebook.transaction(ids=ids) as changes:
        notes = named(changes, ids)
        newly = put_archived(changes, (note for note in notes if not note.archived))
        warnings = changes.record_archived((note for note in notes if note.id in newly), as_of.now) if newly else []
    return ManyNotes(notes.map(lambda note: shown(archived(note), as_of)), warnings)


def put_archived(changes: Transaction, notes: Iterable[Note]) -> set[str]:
    """Archive these notes, close the doubts that they raised, and return their ids."""
    ids = set()
    for note in notes:
        changes.put(archived(note))
        ids.add(note.id)
    for note in without_doubts_by(changes, ids).values():
        changes.put(note)
    return ids


def replace_note(memory: OpenMemory, *, old: str, new: str) -> Replaced:
    """Archive an outdated note, in favour of one that is already stored."""
    as_of = memory.as_of()
    with memory.notebook.transaction(ids=[old, new]) as changes:
        notes = {note.id: note for note in named(changes, [old, new])}
        if old == new:
            raise Conflict(f"Note {new} cannot replace itself.")
        if notes[new].archived:
            raise Conflict(f"Note {new} is archived, so it replaces nothing. Restore it first.")
        check_replaceable(notes[old], notes[new])
        changed = replaced(changes, notes[old], notes[new])
        for note in changed.values():
            changes.put(note)
    return Replaced(shown(changed[new], as_of), shown(changed[old], as_of))


def check_replaceable(old: Note, new: Note | None) -> None:
    if old.replaced_by and not (new and new.id == old.replaced_by):
        raise Conflict(f"Note {old.id} was already replaced by {old.replaced_by}. Replace that one instead.")


def replaced(reader: Reader, old: Note, new: Note) -> dict[str, Note]:
    """Each note that a replacement changes."""
    doubted = without_doubts_by(reader, [old.id], new.id)
    if new.doubted_by == old.id:
        new = replace(new, doubt=None)
    if old.replaced_by != new.id:  # a request that is sent again must not undo what was changed since
        new = _inheriting(new, old)
    return doubted | {old.id: replace(archived(old), replaced_by=new.id), new.id: new}


def _inheriting(new: Note, old: Note) -> Note:
    """A successor takes over the pin, the score, the category, the projects and the tags that were given."""
    given_tags = [] if "tags" in old.inferred else [tag for tag in old.tags if tag != CAPTURED and not has_secret(tag)]
    if given_tags and "tags" in new.inferred:
        # Its inferred tags are words of its text. They go, or each later successor would inherit them too.
        kept = tuple(tag for tag in new.tags if tag == CAPTURED or tag.startswith(PROJECT))
        new = replace(as_given(new, "tags"), tags=kept)
    new = replace(
        new,
        pinned=new.pinned or old.pinned,
        score=max({new.score, old.score} - {DEFAULT_SCORE}, default=DEFAULT_SCORE),
        category=old.category if new.category == "general" else new.category,
        tags=tuple(dict.fromkeys([*new.tags, *given_tags]))[:MAX_TAGS],
        core=None if new.core is None else max(new.core, old.core or 0),  # this keeps its place in the briefing
    )
    for project in old.projects:
        new = in_project(new, project)
    return new


def restore(memory: OpenMemory, ids: Sequence[str]) -> ManyNotes:
    """Bring back archived or replaced notes."""
    as_of = memory.as_of()
    with memory.notebook.transaction(ids=ids) as changes:
        away = named(changes, ids).filter(lambda note: note.archived or bool(note.replaced_by))
        back = away.map(lambda note: restored(note, as_of.now))
        for note in back:
            changes.put(note)
    if back:
        _compare_restored(memory, islice(back, _MOST_COMPARED), as_of)
    return ManyNotes(named(memory.notebook, ids).map(lambda note: shown(note, as_of)))


def _compare_restored(memory: OpenMemory, notes: Iterable[Note], as_of: AsOf) -> None:
    """Raise again the doubts that archiving closed. A failure here leaves the notes restored."""
    from .pending import classify_and_compare  # loads numpy

    model = memory.service.model
    embedder = model.get()
    embedded = [(note, embedder.passages(note) if embedder else []) for note in notes]
    with suppress(EbbnoteError):
        classify_and_compare(memory.notebook, model, embedded, as_of)
