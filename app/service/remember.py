"""Remembering a note, or strengthening the one that it repeats."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..api.echoes import read_echo
from ..api.replies import Remembered
from ..distill import Distilled, distill_builtin
from ..domain.curve import AsOf
from ..domain.errors import Conflict
from ..domain.note import (
    CAPTURED,
    DEFAULT_SCORE,
    MAX_TAGS,
    PROJECT,
    Note,
    also_said_as,
    in_project,
    new_id,
    new_note,
    repeat_key,
    repeated,
    same_occasion,
)
from ..domain.times import moment_of
from ..domain.warnings import CodedWarning
from ..language.plans import plan_days
from ..language.secrets import MASK, shows_secret
from ..store import Reader
from . import OpenMemory
from .archive import check_replaceable, replaced
from .classify import classified, with_given
from .doubts import raise_doubts, shown_doubts
from .notes import briefly, named, shown

if TYPE_CHECKING:
    from ..embedding.vectors import Passage

_SECRET = CodedWarning(
    "secret", "This looks like a secret. It is stored as you sent it, and shown only when asked for."
)
_SECRET_TAG = "A tag that looks like a secret was left out."
_FUTURE = "`created` lies in the future. It is when the note was said: for the day that a plan falls on, use `about`."
_CLOCKS_MAY_DIFFER_BY = timedelta(days=1)
_SIMILAR = 3


@dataclass
class Statement:
    """Something that a caller said."""

    text: str
    at: datetime
    given: dict[str, Any] = field(default_factory=dict)  # the caller's values for the note's other fields
    replaces: str | None = None
    project: str | None = None
    echoes: str | None = None  # the note whose own line of a text reply this was

    def repeat_in(self, reader: Reader, as_of: AsOf) -> Note | None:
        equal = reader.repeats([repeat_key(self.text)])
        if self.echoes:
            return next((note for note in equal if note.id == self.echoes), None)
        return next((note for note in equal if self._repeats(note, as_of)), None)

    def outdated_in(self, reader: Reader, repeat: Note | None) -> Note | None:
        if self.replaces is None:
            return None
        (old,) = named(reader, [self.replaces])
        if repeat and repeat.id == old.id:
            raise Conflict(f"This text repeats note {old.id}, which cannot replace itself. To reword it, use PATCH.")
        check_replaceable(old, repeat)
        return old

    def _repeats(self, note: Note, as_of: AsOf) -> bool:
        about, today = self.given.get("about"), as_of.day_of(self.at)
        if note.about and not about and today != as_of.day_of(note.created):
            about, _ = plan_days(self.text, today) or (None, None)
        return same_occasion(note, self.given.get("category"), self.at, about, as_of.zone)


def remember(
    memory: OpenMemory,
    *,
    text: str,
    created: date | None = None,
    project: str | None = None,
    replaces: str | None = None,
    distill: bool = True,
    **given: Any,
) -> Remembered:
    """Store a note, or strengthen the one that it repeats."""
    as_of = memory.as_of()
    statement = Statement(text, moment_of(created, as_of.zone) if created else as_of.now, given, replaces, project)
    echoed = _take_off_id_and_date(memory.notebook, statement)
    if echoed and echoed.archived and not replaces:  # as a new note, it would outrank the one that corrected it
        warning = f"This is the line of note {echoed.id}, which is archived. If it holds again, restore it."
        return Remembered(shown(echoed, as_of), "repeated", "none", [], [], [warning])
    distilled = Distilled(statement.text, (), DEFAULT_SCORE, "none")
    # Neither a repeat nor a mistake should cost an LLM call.
    if distill and memory.service.llm and not _is_repeat(memory.notebook, statement, as_of):
        distilled = memory.service.llm.distill(statement.text, as_of.day_of(statement.at))
    elif distill and not memory.service.llm:
        distilled = distill_builtin(statement.text)
    note = draft(memory, statement, distilled, as_of)
    reply = store(memory, statement, note, distilled, as_of)
    reply.warnings += secret_warnings(note, given) + _project_warnings(reply, note)
    if statement.at > as_of.now + _CLOCKS_MAY_DIFFER_BY:
        reply.warnings.append(_FUTURE)
    return reply


def secret_warnings(note: Note, given: dict[str, Any]) -> list[str]:
    warnings: list[str] = [_SECRET] if shows_secret(note) else []
    return [*warnings, _SECRET_TAG] if MASK in given.get("tags", ()) else warnings


def _project_warnings(reply: Remembered, sent: Note) -> list[str]:
    """A repeat neither hides its note from other projects nor shows it to them all."""
    kept = [tag for tag in reply.note.tags if tag.startswith(PROJECT)]
    start = f"This repeats note {reply.note.id}, which was saved for"
    if sent.projects and not kept:
        return [f"{start} every project. To keep it to this one, add the tag {PROJECT}{sent.projects[0]}."]
    if kept and not sent.projects and reply.outcome == "repeated":
        return [f"{start} one project. To show it in all, remove its {PROJECT} tag."]
    return []


def draft(memory: OpenMemory, statement: Statement, distilled: Distilled, as_of: AsOf) -> Note:
    note = replace(
        new_note(distilled.text, statement.at, memory.settings.stability),
        original=statement.text if distilled.text != statement.text else None,
        tags=distilled.tags,
        score=distilled.score,
        inferred=("kind", "about", "tags"),
    )
    return in_project(with_given(note, statement.given, as_of), statement.project)


def store(memory: OpenMemory, statement: Statement, note: Note, distilled: Distilled | None, as_of: AsOf) -> Remembered:
    """Commit the drafted note, or a repeat, with the doubts that it raises. The slow work is done with no lock held."""
    from ..capture.twins import twin_among
    from .similar import near_notes

    model = memory.service.model
    passages, warnings = embedded(memory, note)
    drafted = classified(model, note, passages, as_of, distilled)
    near = near_notes(model, memory.notebook, drafted, passages, {})
    twin = None if statement.replaces or statement.echoes else twin_among(drafted, near.similar)
    wanted = [drafted.id, *(other.id for other, _ in near.doubts)]
    if replaceable := twin.id if twin else statement.replaces:
        wanted.append(replaceable)

    with memory.notebook.transaction(ids=wanted, keys=[repeat_key(statement.text)]) as changes:
        stored = changes.get(wanted)
        repeat = statement.repeat_in(changes, as_of)
        old = statement.outdated_in(changes, repeat)
        if twin and not repeat and _is_unchanged(twin, stored):
            # Captured words only repeat their twin. Words that a caller chose are better, and replace it.
            if CAPTURED in drafted.tags:
                repeat = also_said_as(stored[twin.id], drafted.id)
            else:
                old = stored[twin.id]
        if repeat:
            stored[repeat.id] = repeat
            note, warnings = _told_again(repeat, statement, as_of)
        else:
            note = replace(drafted, id=new_id()) if drafted.id in stored else drafted
            warnings = [*distilled.warnings, *warnings] if distilled else warnings

        notes = stored | {note.id: note}
        if old:
            notes |= replaced(changes, old, note)
            notes[note.id] = _with_own_values(notes[note.id], statement, drafted, is_twin=bool(twin))
        doubts = [(other, likelihood) for other, likelihood in near.doubts if other.id != note.id]
        pairs = [] if statement.echoes else raise_doubts(notes, note.id, doubts, is_told=True, is_new=not repeat)
        for changed in notes.values():
            if changed is not stored.get(changed.id):
                changes.put(changed, passages if changed.id == note.id and not repeat else ())
    if not (repeat or note.is_classified):
        memory.backfill_later()

    others = [other for other in near.similar if other.id not in (note.id, old and old.id)]
    similar = [other for other in others if not other.projects or set(other.projects) & set(drafted.projects)]
    reply = Remembered(
        note=shown(notes[note.id], as_of),
        outcome="replaced" if old else "added",
        distiller=distilled.distiller if distilled else "none",
        similar=[briefly(other) for other in similar[:_SIMILAR]],
        doubts=shown_doubts(pairs),
        warnings=warnings,
    )
    return replace(reply, outcome="repeated", distiller="none") if repeat else reply


def _is_unchanged(note: Note, stored: dict[str, Note]) -> bool:
    now = stored.get(note.id)
    return now is not None and not now.archived and now.text == note.text


def _with_own_values(successor: Note, statement: Statement, drafted: Note, *, is_twin: bool) -> Note:
    """The caller's own values win over those that a successor inherits."""
    own = {name: value for name, value in statement.given.items() if name in ("pinned", "score", "category")}
    if is_twin and not drafted.projects:  # capture only guessed that its note was for one project
        own["tags"] = tuple(tag for tag in successor.tags if not tag.startswith(PROJECT))
    return replace(successor, **own)


def embedded(memory: OpenMemory, note: Note) -> tuple[list[Passage], list[str]]:
    model = memory.service.model
    if embedder := model.get():
        return embedder.passages(note), []
    return [], [model.problem] if model.problem else []


def _take_off_id_and_date(reader: Reader, statement: Statement) -> Note | None:
    """Return the note whose line this is. Agents post such lines back, and stored whole they would nest ever deeper."""
    if (echo := read_echo(statement.text)) and (note := reader.get([echo.id]).get(echo.id)):
        if echo.repeats(note.text):
            statement.text, statement.echoes = note.text, note.id
            return note
        statement.text = f"{echo.comment}: {echo.text}" if echo.comment else echo.text
    return None


def _is_repeat(reader: Reader, statement: Statement, as_of: AsOf) -> bool:
    repeat = statement.repeat_in(reader, as_of)
    statement.outdated_in(reader, repeat)
    return repeat is not None


def _told_again(note: Note, statement: Statement, as_of: AsOf) -> tuple[Note, list[str]]:
    given, warnings = dict(statement.given), []
    if given.pop("source", "") not in ("", note.source):
        warnings.append(f"This repeats note {note.id}, which keeps its own source. To change that, use PATCH.")
    if added := [tag for tag in given.pop("tags", ()) if tag not in note.tags and tag != MASK]:
        given["tags"] = (*note.tags, *added)[:MAX_TAGS]
        if len(note.tags) + len(added) > MAX_TAGS:
            warnings.append(f"This repeats note {note.id}, which had no room for all these tags: it holds {MAX_TAGS}.")
    again = with_given(repeated(note, statement.at), given, as_of)
    if note.projects:  # a note with no project already shows in all of them, and must not be hidden
        again = in_project(again, statement.project)
    if again.stated_at > note.stated_at and not statement.echoes:
        again = replace(again, doubt=None)  # it may now be the newer of the two
    return again, warnings
