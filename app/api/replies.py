"""What callers get. These types are the JSON replies, the schemas in OpenAPI and the results of the Python class."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Struct

from ..domain.curve import Curve, Status
from ..domain.exchange import Conversation, Exchange
from ..domain.note import Category, Kind
from ..domain.warnings import CodedWarning

R = TypeVar("R")
UtcTime = Annotated[datetime, Meta(tz=True)]
DistillerName = Literal["builtin", "llm", "none"]


class Warned(Struct, kw_only=True):
    """A reply with `warnings`. Its use case fills those, and `with_codes` gives their codes."""

    warning_codes: Annotated[list[str], Meta(description="The codes of those `warnings` that have one.")] = []


def with_codes(reply: R) -> R:
    """The reply as callers get it: each warning once and as a plain string, with the codes apart."""
    if isinstance(reply, Warned) and hasattr(reply, "warnings"):
        codes = [warning.code for warning in reply.warnings if isinstance(warning, CodedWarning)]
        reply.warning_codes = list(dict.fromkeys([*reply.warning_codes, *codes]))
        reply.warnings = list(dict.fromkeys(str(warning) for warning in reply.warnings if warning))
    return reply


class CloseNote(Struct):
    id: str
    text: str
    created: UtcTime


class Note(Struct, kw_only=True):
    id: str
    text: str
    original: Annotated[str | None, Meta(description="As sent, if an LLM reworded it.")]
    tags: list[str]
    score: Annotated[float, Meta(description="Importance, 0 to 1.")]
    category: Category
    source: str
    created: UtcTime
    last_stated: UtcTime
    last_reviewed: UtcTime
    review_count: int
    stability: Annotated[float, Meta(description="In days, before the adaptive curve multiplies it.")]
    pinned: bool
    archived: bool
    replaced_by: str | None
    strength: Annotated[float, Meta(description="e^(-days since last_reviewed / stability)")]
    status: Status
    kind: Kind
    about: Annotated[date | None, Meta(description="The day that a plan falls on.")]
    ends: Annotated[date | None, Meta(description="Its last day, if it spans several.")]
    metadata: dict[str, Any]
    stated_on: Annotated[date, Meta(description="The day of `last_stated` in the notebook's zone.")]
    doubted_by: Annotated[str | None, Meta(description="A newer note that probably makes this one untrue.")]


class FoundNote(Note, kw_only=True, omit_defaults=True):
    relevance: Annotated[float, Meta(description="Only orders the notes of one reply.")]
    passage: Annotated[str | None, Meta(description="The part that matched.")] = None


class DoubtedPair(Struct):
    old: CloseNote
    new: CloseNote


class Remembered(Warned):
    note: Note
    outcome: Literal["added", "replaced", "repeated"]
    distiller: DistillerName
    similar: list[CloseNote]
    doubts: list[DoubtedPair]
    warnings: list[str]


class FoundExchange(Struct):
    id: str
    conversation: str
    source: str
    project: str | None
    created: UtcTime
    prompt: Annotated[str, Meta(description="Its first 200 characters.")]
    passage: Annotated[str, Meta(description="The part of the prompt or the reply that answers best.")]
    said_by: Literal["user", "assistant"]
    said_on: Annotated[date, Meta(description="The day of `created`, in the notebook's zone.")]


class RecentConversation(Conversation):
    ending: Annotated[str, Meta(description="What its last reply reported. Empty if that never came.")]
    said_on: Annotated[date, Meta(description="The day of `last`, in the notebook's zone.")]


class KeptConversation(Warned):
    conversation: Annotated[Conversation | None, Meta(description="Null while nothing of it is kept.")]
    added: Annotated[int, Meta(description="Exchanges that were new, or gained their reply.")]
    skipped: Annotated[int, Meta(description="Those that were there already, forgotten or off the record.")]
    warnings: list[str]


class ConversationPage(Struct):
    conversations: list[Conversation]
    total: int
    next: Annotated[str | None, Meta(description="The `cursor` of the next page.")]


class ExchangePage(Struct):
    conversation: Conversation
    exchanges: list[Exchange]
    next: Annotated[str | None, Meta(description="The `cursor` of the next page.")]
    previous: Annotated[str | None, Meta(description="The `cursor` of the page before.")]


class AskReply(Warned):
    query: str
    notes: list[FoundNote]
    omitted: Annotated[int, Meta(description="How many notes `budget` cut.")]
    warnings: list[str]
    exchanges: list[FoundExchange] = []


class Briefing(Warned):
    notes: list[Note]
    omitted: Annotated[int, Meta(description="How many notes `budget` cut.")]
    warnings: list[str]
    recent: Annotated[list[RecentConversation], Meta(description="With `project`, its last conversations.")] = []


class Captured(Warned):
    notes: Annotated[list[Note], Meta(description="The new ones.")]
    repeated: Annotated[list[Note], Meta(description="Those that were known.")]
    doubts: list[DoubtedPair]
    distiller: DistillerName
    warnings: list[str]
    unsure: Annotated[list[str], Meta(description="Statements that may be worth keeping, and were not stored.")] = []


class Replaced(Struct):
    note: Note
    replaced: Note


class OneNote(Warned, omit_defaults=True):
    note: Note
    warnings: list[str] = []


class ManyNotes(Warned, omit_defaults=True):
    notes: Sequence[Note]
    warnings: list[str] = []


class NoteWithHistory(Struct):
    note: Note
    history: list[Note]


class NotePage(Struct):
    notes: Sequence[Note]
    total: int
    next: Annotated[str | None, Meta(description="The `cursor` of the next page.")]


class Forgotten(Warned, omit_defaults=True):
    """The last four fields are there only for `mentioning`."""

    forgotten: list[str]
    warnings: list[str]
    notes: Annotated[list[Note] | None, Meta(description="The first 500 that mention it.")] = None
    exchanges: Annotated[list[Exchange] | None, Meta(description="The first 500 that mention it.")] = None
    applied: bool | None = None
    counts: Annotated[dict[str, int] | None, Meta(description="Of all `notes`, `exchanges` and `titles`.")] = None


class Counts(Struct):
    active: int
    decaying: int
    fading: int


class Pulse(Warned, kw_only=True):
    status: Literal["ok", "log", "alert"]
    message: str
    counts: Counts
    fading: list[Note]
    decaying: list[Note]
    due: Annotated[list[Note], Meta(description="Plans from today through the next 7 days, soonest first.")]
    doubts: list[DoubtedPair]
    spent: int
    curve: Curve
    warnings: list[str]


class LlmUsage(Struct):
    calls: int
    failures: int
    tokens: int


class Stats(Warned, kw_only=True):
    notes: Annotated[int, Meta(description="Live notes.")]
    archived: int
    pending: Annotated[int, Meta(description="Notes and exchanges still waiting for a vector or a kind.")]
    conversations: int = 0
    exchanges: int = 0
    store: Literal["file", "postgres"]
    embeddings: str | None
    llm: LlmUsage
    version: str
    warnings: list[str] = []


class Tidied(Struct):
    count: Annotated[int, Meta(description="All that match, of which `notes` shows at most 500.")]
    notes: list[Note]
    applied: bool


class Imported(Warned):
    format: str
    imported: int  # notes
    skipped: int
    warnings: list[str]
    conversations: int = 0  # that were added to
    exchanges: int = 0


class NotebookCount(Struct):
    name: str
    notes: Annotated[int | None, Meta(description="Live notes. Null if the notebook cannot be read.")]
    conversations: int = 0


class Notebooks(Warned, omit_defaults=True):
    notebooks: list[NotebookCount]
    warnings: list[str] = []


class Deleted(Struct):
    deleted: int


class Health(Struct):
    status: Literal["ok"]


class Cause(Struct, omit_defaults=True):
    code: str
    message: str
    fields: dict[str, list[str]] | None = None


class Failure(Struct):
    error: Cause
