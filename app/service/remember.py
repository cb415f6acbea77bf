"""Remembering, and correcting what was remembered."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..api.replies import CloseNote, OneNote, Remembered
from ..distill import Distilled
from ..domain.errors import Conflict, EbbnoteError
from ..domain.note import DEFAULT_SCORE, Note, new_id, new_note, repeat_key, repeated, same_occasion, stated
from ..store import Reader, Transaction
from . import Memory
from .notes import named, shown

if TYPE_CHECKING:
    from ..embedding.vectors import Passage


def remember(
    memory: Memory,
    *,
    text: str,
    created: datetime | None = None,
    replaces: str | None = None,
    distill: bool = True,
    **given: Any,
) -> Remembered:
    """`given` holds any of the note's tags, score, category, source and pinned."""
    statement = _Statement(memory, text, created, replaces, given)
    # Known before the slow work, so that neither a repeat nor a mistake costs an LLM call.
    repeat = statement.repeat_in(memory.notebook)
    statement.outdated_in(memory.notebook, repeat)
    if repeat and (reply := statement.commit(None)):
        return reply
    distilled = memory.service.distiller.distill(text) if distill else Distilled(text, (), DEFAULT_SCORE, "none")
    reply = statement.commit(distilled)
    assert reply is not None
    return reply


class _Statement:
    def __init__(
        self, memory: Memory, text: str, created: datetime | None, replaces: str | None, given: dict[str, Any]
    ) -> None:
        self._memory, self._text, self._replaces, self._given = memory, text, replaces, given
        self._at = created or memory.now()

    def repeat_in(self, reader: Reader) -> Note | None:
        equal = reader.repeats([repeat_key(self._text)])
        return next((note for note in equal if same_occasion(note, self._given.get("category"), self._at)), None)

    def outdated_in(self, reader: Reader, repeat: Note | None) -> Note | None:
        if self._replaces is None:
            return None
        (old,) = named(reader, [self._replaces])
        if repeat and repeat.id == old.id:
            raise Conflict(f"This text repeats note {old.id}, which cannot replace itself. To reword it, use PATCH.")
        if old.replaced_by and not (repeat and repeat.id == old.replaced_by):
            raise Conflict(f"Note {old.id} was already replaced by {old.replaced_by}. Replace that one instead.")
        return old

    def commit(self, distilled: Distilled | None) -> Remembered | None:
        """With nothing distilled, only a repeat can be committed, and None means that it has gone meanwhile."""
        memory = self._memory
        draft = distilled and self._draft(distilled)
        passages, warnings = _embedded(memory, draft) if draft else ([], [])
        with memory.notebook.transaction() as changes:
            # Looked for again, since another writer may have stored the same words while we distilled them.
            repeat = self.repeat_in(changes)
            old = self.outdated_in(changes, repeat)
            if repeat:
                note, warnings = self._told_again(repeat)
                changes.put(note)
            elif draft:
                note = _with_free_id(changes, draft)
                changes.put(note, passages)
            else:
                return None
            if old:
                changes.put(replace(old, archived=True, replaced_by=note.id))
        used = distilled if repeat is None else None  # a repeat keeps its own wording
        if used and not passages:
            memory.backfill_later()
        similar, troubles = _similar(memory, note, passages)
        return Remembered(
            note=shown(note, memory.now()),
            outcome="repeated" if repeat else "replaced" if old else "added",
            distiller=used.distiller if used else "none",
            similar=similar,
            warnings=[*(used.warnings if used else ()), *warnings, *troubles],
        )

    def _draft(self, distilled: Distilled) -> Note:
        note = new_note(distilled.text, self._at, self._memory.settings.stability)
        original = self._text if distilled.text != self._text else None
        return replace(note, original=original, **{"tags": distilled.tags, "score": distilled.score} | self._given)

    def _told_again(self, note: Note) -> tuple[Note, list[str]]:
        given = dict(self._given)
        differs = given.pop("source", "") not in ("", note.source)
        warnings = [f"This repeats note {note.id}, which keeps its own source. To change that, use PATCH."]
        return replace(repeated(note, self._at), **given), warnings if differs else []


def edit(memory: Memory, id: str, **fields: Any) -> OneNote:
    """`fields` holds any of the note's text, original, tags, score, category, source and pinned."""
    (before,) = named(memory.notebook, [id])
    expected = replace(before, **fields)
    passages, warnings = _embedded(memory, expected) if expected.wordings != before.wordings else ([], [])
    with memory.notebook.transaction() as changes:
        (old,) = named(changes, [id])
        note = replace(old, **fields)
        if note.text != old.text:
            note = stated(note, memory.now())
        if note.wordings != expected.wordings:
            passages = []
        if note != old:
            changes.put(note, passages)
    if note.wordings != old.wordings and not passages:
        memory.backfill_later()
    return OneNote(shown(note, memory.now()), warnings)


def _embedded(memory: Memory, note: Note) -> tuple[list[Passage], list[str]]:
    model = memory.service.model
    if embedder := model.get():
        return embedder.passages(note), []
    return [], [model.problem] if model.problem else []


def _with_free_id(changes: Transaction, note: Note) -> Note:
    while changes.get([note.id]):
        note = replace(note, id=new_id())
    return note


def _similar(memory: Memory, note: Note, passages: list[Passage]) -> tuple[list[CloseNote], list[str]]:
    from .similar import similar_notes

    try:
        notes = similar_notes(memory, note, passages)
    except EbbnoteError:
        # The note is stored, and an error now would tell the caller that it is not.
        return [], ["The note is stored, but the search for similar ones failed."]
    return [CloseNote(close.id, close.text, close.created) for close in notes], []
