"""Giving a note the kind and the days that its caller did not."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..domain.curve import AsOf
from ..domain.errors import Invalid
from ..domain.note import Note
from ..embedding.model import Model
from ..infer.kinds import infer
from ..language.plans import plan_days
from ..language.secrets import MASK

if TYPE_CHECKING:
    from ..distill import Distilled
    from ..embedding.vectors import Passage


def classified(
    model: Model, note: Note, passages: Sequence[Passage], as_of: AsOf, llm: Distilled | None = None
) -> Note:
    """While the model is down, the result is provisional, and the backfill does it again."""
    embedder = model.get() if passages and model.is_default else None
    vector = passages[0].vector if embedder and embedder.knows(note.text[:200]) else None
    found = infer(note.text, vector, as_of.day_of(note.last_stated))
    changes: dict[str, Any] = {"core": round(found.core, 3) if passages or not model.name else None}
    if "kind" in note.inferred:
        is_dated = note.about and "about" not in note.inferred
        changes["kind"] = "plan" if is_dated else (llm and llm.kind) or found.kind
    note = with_days(replace(note, **changes), as_of)
    if llm and note.kind == "plan" and note.about is None and "about" in note.inferred:
        return replace(note, about=llm.about, ends=llm.ends)
    return note


def with_days(note: Note, as_of: AsOf) -> Note:
    if "about" not in note.inferred:
        return note
    days = named_days(note, as_of.day_of(note.last_stated)) if note.kind == "plan" else None
    about, ends = days or (None, None)
    return replace(note, about=about, ends=None if ends == about else ends)


def named_days(note: Note, today: date) -> tuple[date, date] | None:
    return next(filter(None, (plan_days(wording, today) for wording in note.wordings)), None)


def with_given(note: Note, given: dict[str, Any], as_of: AsOf) -> Note:
    """Set the caller's fields, which from now on are not inferred."""
    if "tags" in given:
        given = given | {"tags": tuple(tag for tag in given["tags"] if tag != MASK)}
    named = set(given)
    if "ends" in given and (given["ends"] or note.ends):  # `about` is inferred with it, or not at all
        named.add("about")
    if given.get("ends") and note.about is None:
        note = replace(note, about=with_days(replace(note, kind="plan"), as_of).about)
    changed = replace(note, inferred=tuple(name for name in note.inferred if name not in named), **given)
    if changed.ends and (changed.about is None or changed.ends < changed.about):
        if "ends" in given:
            raise Invalid.of_fields({"ends": ["Must be on or after `about`, the plan's first day."]})
        changed = replace(changed, ends=None)
    if (given.get("about") or given.get("ends")) and "kind" in changed.inferred:
        return replace(changed, kind="plan")
    return with_days(changed, as_of) if changed.kind != note.kind else changed
