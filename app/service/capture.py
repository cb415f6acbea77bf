"""Storing what the user said in a conversation that will matter later."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta

from msgspec.structs import replace

from ..api.replies import Captured
from ..capture import Fact
from ..distill import distill_builtin
from ..domain.curve import AsOf
from ..domain.exchange import Message
from ..domain.filters import Filter
from ..domain.note import CAPTURED, Note, also_said_as, derived_id, repeat_key
from ..domain.times import moment_of
from ..language.messages import USER_ROLES
from ..language.words import terms
from ..store import Reader
from . import OpenMemory
from .classify import classified
from .forgotten import forgotten_notes, is_forgotten_prompt
from .notes import shown
from .remember import Statement, draft, embedded, store

_JUST_NOW = timedelta(minutes=1)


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
    """Store what the user said in a conversation that will matter later."""
    from ..capture.extract import extract

    as_of = memory.as_of()
    at = moment_of(created, as_of.zone) if created else None
    chat = [
        # A forgotten prompt stays as an empty one, so that its reply is not read either.
        Message(role, "" if role in USER_ROLES and is_forgotten_prompt(memory, source, text, at) else text)
        for role, text in messages
    ]
    model = memory.service.model
    embedder = model.get()
    found = extract(chat, embedder, memory.service.llm if distill else None)
    reply = Captured([], [], [], found.distiller, list(found.warnings), found.unsure)
    if not embedder and model.problem:  # the hooks try a prompt again on this warning
        reply.warnings.append(model.problem)
    if not found.facts:
        return reply

    said_at = _in_order_of_arrival(memory, at) if at else memory.now()
    drafts = list(_drafted(memory, found.facts, said_at, source, project, as_of))
    forgotten = forgotten_notes(memory, [note for _, note in drafts], is_dated=at is not None)
    for place, (statement, note) in enumerate(drafts):
        if note.id in forgotten:
            continue
        known = _said_before(memory.notebook, note.id) if source else None
        said_next = {later.id for _, later in drafts[place + 1 :]}
        if known and _returns_to(memory.notebook, known, note, said_next):
            known = None
            note = replace(note, repeated_as=(note.id,))  # it gets another id if the first is taken
        if known:
            reply.repeated.append(shown(known, as_of))
        elif dry_run:
            _report_only(memory, statement, note, as_of, reply)
        else:
            _store(memory, statement, note, as_of, reply)
    return reply


def _report_only(memory: OpenMemory, statement: Statement, note: Note, as_of: AsOf, reply: Captured) -> None:
    if repeat := statement.repeat_in(memory.notebook, as_of):
        reply.repeated.append(shown(repeat, as_of))
    else:
        passages, _ = embedded(memory, note)
        reply.notes.append(shown(classified(memory.service.model, note, passages, as_of), as_of))


def _store(memory: OpenMemory, statement: Statement, note: Note, as_of: AsOf, reply: Captured) -> None:
    if note.source and (repeat := statement.repeat_in(memory.notebook, as_of)):
        statement.given = {"repeated_as": also_said_as(repeat, note.id).repeated_as}
    stored = store(memory, statement, note, None, as_of)
    notes = reply.repeated if stored.outcome == "repeated" else reply.notes
    notes.append(stored.note)
    reply.doubts += stored.doubts
    reply.warnings += stored.warnings


def _in_order_of_arrival(memory: OpenMemory, at: datetime) -> datetime:
    """A given time is in whole seconds. What was said just now comes after the other notes of its second."""
    if abs(memory.now() - at) > _JUST_NOW:
        return at
    taken = [note.stated_ms for note in memory.notebook.scan(Filter(stated_since=at)) if note.last_stated == at]
    return at + timedelta(milliseconds=min(max(taken, default=-1) + 1, 999))


def _said_before(reader: Reader, id: str) -> Note | None:
    """The note that these words from this source last made or repeated, whatever has become of it."""
    notes = [*reader.get([id]).values(), *reader.scan(Filter(archived=None, repeated_as=frozenset([id])))]
    return max(notes, key=lambda note: note.stated_at, default=None)


def _returns_to(reader: Reader, known: Note, said: Note, said_next: set[str]) -> bool:
    """Whether the user goes back to a note after saying otherwise in this conversation, as with tabs, spaces and tabs.

    A conversation that is only sent again has its old time, or goes on to say otherwise again.
    """
    for other in reader.scan(Filter(source=said.source, tags=(CAPTURED,), stated_since=known.last_stated)):
        is_in_between = known.stated_at < other.stated_at < said.stated_at
        is_on_its_subject = other.id == known.doubted_by or not set(terms(other.text)).isdisjoint(terms(known.text))
        says_otherwise = other.id == known.replaced_by if known.archived else is_on_its_subject
        if is_in_between and says_otherwise and said_next.isdisjoint((other.id, *other.repeated_as)):
            return True
    return False


def draft_notes(
    memory: OpenMemory, text: str, *, at: datetime, source: str, project: str | None = None
) -> tuple[list[Note], bool]:
    """For an import: a message's notes, with no LLM and not yet stored, and whether some of it could not be read."""
    from ..capture import builtin

    found = builtin.capture([Message("user", text)], memory.service.model.get(however_long=True), with_unsure=False)
    return [note for _, note in _drafted(memory, found.facts, at, source, project, AsOf(at))], bool(found.warnings)


def _drafted(
    memory: OpenMemory, facts: list[Fact], at: datetime, source: str, project: str | None, as_of: AsOf
) -> Iterator[tuple[Statement, Note]]:
    uses: Counter[str] = Counter()  # an LLM may draw several facts from one sentence
    for place, fact in enumerate(facts):
        in_order = at + timedelta(milliseconds=place)  # what was said later is the newer
        statement = Statement(fact.text, in_order, project=project if fact.is_about_work else None)
        note = draft(memory, statement, distill_builtin(fact.text), as_of)
        # By this id, the same words from the same source are known again, whatever has become of their note.
        words = f"{source} {repeat_key(fact.original or fact.text)}"
        id = derived_id(words + "+" * uses[words]) if source else note.id
        uses[words] += 1
        tags = tuple(dict.fromkeys([CAPTURED, *note.tags]))
        yield statement, replace(note, id=id, original=fact.original, tags=tags, source=source)
