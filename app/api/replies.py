"""What callers get. These types are the JSON replies, the schemas in OpenAPI and the results of the Python class."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ..domain.curve import Curve, Status
from ..domain.note import Category, Kind

Time = Annotated[datetime, Meta(tz=True)]
TextForm = Literal["plain", "marked", "passages"]
DistillerName = Literal["builtin", "llm", "none"]


class CloseNote(Struct):
    id: str
    text: str
    created: Time


class Note(Struct, kw_only=True):
    id: str
    text: str
    original: Annotated[str | None, Meta(description="As sent, if an LLM reworded it.")]
    tags: list[str]
    score: Annotated[float, Meta(description="Importance, 0 to 1.")]
    category: Category
    source: str
    created: Time
    last_stated: Time
    last_reviewed: Time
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


class Remembered(Struct):
    note: Note
    outcome: Literal["added", "replaced", "repeated"]
    distiller: DistillerName
    similar: list[CloseNote]
    doubts: list[DoubtedPair]
    warnings: list[str]


class AskReply(Struct):
    query: str
    notes: list[FoundNote]
    omitted: Annotated[int, Meta(description="How many notes `budget` cut.")]
    warnings: list[str]
    text_form: Annotated[TextForm, Meta(description="How `format=text` shows these notes.")]


class Briefing(Struct):
    notes: list[Note]
    omitted: Annotated[int, Meta(description="How many notes `budget` cut.")]
    warnings: list[str]


class Captured(Struct):
    notes: Annotated[list[Note], Meta(description="The new ones.")]
    repeated: Annotated[list[Note], Meta(description="Those that were known.")]
    doubts: list[DoubtedPair]
    distiller: DistillerName
    warnings: list[str]


class Replaced(Struct):
    note: Note
    replaced: Note


class OneNote(Struct, omit_defaults=True):
    note: Note
    warnings: list[str] = []


class ManyNotes(Struct, omit_defaults=True):
    notes: Sequence[Note]
    warnings: list[str] = []


class NoteWithHistory(Struct):
    note: Note
    history: list[Note]


class NotePage(Struct):
    notes: Sequence[Note]
    total: int
    next: Annotated[str | None, Meta(description="The `cursor` of the next page.")]


class Forgotten(Struct):
    forgotten: list[str]
    warnings: list[str]


class Counts(Struct):
    active: int
    decaying: int
    fading: int


class Pulse(Struct, kw_only=True):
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


class Stats(Struct, kw_only=True):
    notes: Annotated[int, Meta(description="Live notes.")]
    archived: int
    pending: Annotated[int, Meta(description="Notes still waiting for a vector or a kind.")]
    store: Literal["file", "postgres"]
    embeddings: str | None
    llm: LlmUsage
    version: str


class Tidied(Struct):
    count: Annotated[int, Meta(description="All that match, of which `notes` shows at most 500.")]
    notes: list[Note]
    applied: bool


class Imported(Struct):
    format: str
    imported: int
    skipped: int
    warnings: list[str]


class NotebookCount(Struct):
    name: str
    notes: int


class Notebooks(Struct):
    notebooks: list[NotebookCount]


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
