"""Storing what the user said in a conversation that will matter later."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any

from msgspec.structs import replace

from ..api.replies import Captured
from ..capture import Fact, Message
from ..distill.builtin import BuiltinDistiller
from ..domain.curve import AsOf
from ..domain.filters import Filter
from ..domain.note import CAPTURED, MAX_TAGS, PROJECT, Note, also_said_as, derived_id, repeat_key
from ..domain.times import moment_of
from ..store import Reader
from . import OpenMemory
from .classify import classified
from .notes import shown
from .remember import Statement, draft, embedded, store


def capture(
    memory: OpenMemory,
    *,
    messages: Sequence[tuple[str, str]],
    created: date | None = None,
    source: str = "",
    project: str | None = None,
    dry_run: bool = False,
    distill: bool = True,
) -> Captured:
    from ..capture.extract import extract

    as_of, model = memory.as_of(), memory.service.model
    at = moment_of(created, as_of.zone) if created else None
    llm = memory.service.distiller if distill else None
    embedder = model.get()
    found = extract([Message(*one) for one in messages], embedder, llm)
    reply = Captured([], [], [], found.distiller, list(found.warnings))
    if not embedder and model.problem:  # the hooks try a prompt again on this warning
        reply.warnings.append(model.problem)
    for statement, note in _drafted(memory, found.facts, at, source, project, as_of):
        known = _said_before(memory.notebook, note.id) if source else None
        if known := known or (statement.repeat_in(memory.notebook, as_of) if dry_run else None):
            reply.repeated.append(shown(known, as_of))
        elif dry_run:
            reply.notes.append(shown(classified(model, note, embedded(memory, note)[0], as_of), as_of))
        else:
            if repeat := statement.repeat_in(memory.notebook, as_of) if source or project else None:
                statement.given = _added_to(repeat, note)
            stored = store(memory, statement, note, None, as_of)
            (reply.repeated if stored.outcome == "repeated" else reply.notes).append(stored.note)
            reply.doubts += stored.doubts
            reply.warnings += [warning for warning in stored.warnings if warning not in reply.warnings]
    return reply


def _said_before(reader: Reader, id: str) -> Note | None:
    """The note that these words from this source made or repeated, whatever has become of it."""
    notes = list(reader.get([id]).values() or reader.scan(Filter(archived=None, repeated_as=frozenset([id]))))
    return notes[0] if notes else None


def _added_to(repeat: Note, note: Note) -> dict[str, Any]:
    """What a note gains from being said in another source, or another project, in which it would stay hidden."""
    fields = {"repeated_as": also_said_as(repeat, note.id).repeated_as} if note.source else {}
    added = [tag for tag in note.tags if tag.startswith(PROJECT) and tag not in repeat.tags] if repeat.projects else []
    return fields | ({"tags": (*repeat.tags, *added)[:MAX_TAGS]} if added else {})


def draft_notes(
    memory: OpenMemory, text: str, *, at: datetime, source: str, project: str | None = None
) -> tuple[list[Note], bool]:
    """For an import: a message's notes, with no LLM and not yet stored, and whether some of it could not be read."""
    from ..capture.extract import extract

    found = extract([Message("user", text)], memory.service.model.get(however_long=True))
    return [note for _, note in _drafted(memory, found.facts, at, source, project, AsOf(at))], bool(found.warnings)


def _drafted(
    memory: OpenMemory, facts: list[Fact], at: datetime | None, source: str, project: str | None, as_of: AsOf
) -> Iterator[tuple[Statement, Note]]:
    uses: Counter[str] = Counter()  # an LLM may draw several facts from one sentence
    for fact in facts:
        statement = Statement(fact.text, at or memory.now())
        note = draft(memory, statement, BuiltinDistiller().distill(fact.text), as_of)
        tags = [CAPTURED, *([PROJECT + project] if project and fact.is_about_work else []), *note.tags]
        # By this id, the same words from the same source are known again, whatever has become of their note.
        words = f"{source} {repeat_key(fact.original or fact.text)}"
        id = derived_id(words + "+" * uses[words]) if source else note.id
        uses[words] += 1
        yield statement, replace(note, id=id, original=fact.original, tags=tuple(dict.fromkeys(tags)), source=source)
