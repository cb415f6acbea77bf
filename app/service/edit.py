"""Correcting a note."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from msgspec.structs import replace

from ..api.replies import OneNote
from ..domain.curve import AsOf
from ..domain.lines import to_line
from ..domain.note import CAPTURED, PROJECT, Note, as_given, stated
from ..language.secrets import has_secret, without_secrets
from . import OpenMemory
from .classify import classified, named_days, with_given
from .doubts import raise_doubts, without_doubts_by
from .notes import named, shown
from .remember import embedded, secret_warnings


def edit(memory: OpenMemory, id: str, check: Callable[[Note], None] = lambda note: None, **fields: Any) -> OneNote:
    """Correct or pin a note.

    `check` sees the stored note inside the transaction, and may raise to refuse the edit.
    """
    as_of = memory.as_of()
    model = memory.service.model
    (before,) = named(memory.notebook, [id])
    expected = _edited(before, fields, as_of)
    passages, warnings = embedded(memory, expected) if expected.wordings != before.wordings else ([], [])
    doubts = []
    if expected.text != before.text:
        from .similar import near_notes

        doubts = near_notes(model, memory.notebook, classified(model, expected, passages, as_of), passages, {}).doubts
    warnings += secret_warnings(expected, fields)
    with memory.notebook.transaction(ids=[id, *(other.id for other, _ in doubts)]) as changes:
        (old,) = named(changes, [id])
        check(old)
        notes = {id: _edited(old, fields, as_of)}
        if notes[id].wordings != expected.wordings:  # another writer has reworded it meanwhile
            passages, doubts = [], []
        if notes[id].text != old.text:
            notes[id] = classified(model, notes[id], passages, as_of)
            notes |= changes.get([other.id for other, _ in doubts]) | without_doubts_by(changes, [id])
            raise_doubts(notes, id, doubts, is_told=True, is_new=True)
        # As lines, since Python takes the metadata values 1 and true for equal.
        if to_line(notes[id]) != to_line(old):
            for note in notes.values():
                changes.put(note, passages if note.id == id else ())
    if notes[id].wordings != old.wordings and not passages:
        memory.backfill_later()
    return OneNote(shown(notes[id], as_of), warnings)


def _edited(old: Note, fields: dict[str, Any], as_of: AsOf) -> Note:
    note = with_given(old, fields, as_of)
    if note.text == old.text:
        return note
    tags = note.tags if "tags" in fields else tuple(tag for tag in old.tags if _outlasts(tag, old, note.text))
    if "about" not in fields and "ends" not in fields:
        note = _with_day_of_new_text(note, old, as_of.today)
    return replace(stated(note, as_of.now), tags=tags, doubt=None)


def _with_day_of_new_text(note: Note, old: Note, today: date) -> Note:
    """A plan keeps its day while its text names the same date. A new date takes its place, counted from today."""
    days, later = named_days(note, today), today + timedelta(days=10)
    if days is None or note.kind != "plan":
        return note
    # On one day, "tomorrow" and "on Friday" may agree. Only the same date also agrees ten days later.
    is_same_date = all(named_days(note, day) == named_days(old, day) for day in (today, later))
    # Once a plan is over, its "tomorrow" can only be meant anew.
    is_said_anew = (old.last_day or today) < today <= days[1] and days != named_days(note, later)
    if is_same_date and not is_said_anew:
        return as_given(note, "about")
    first, last = days
    return replace(note, about=first, ends=None if last == first else last)


def _outlasts(tag: str, old: Note, text: str) -> bool:
    """Whether a tag stays when its note's text changes."""
    if tag == CAPTURED or tag.startswith(PROJECT) or re.search(rf"(?<!\w){re.escape(tag)}(?!\w)", text.lower()):
        return True
    is_secret = has_secret(tag) or (tag in old.text.lower() and tag not in without_secrets(old.text).lower())
    return not (is_secret or "tags" in old.inferred)
