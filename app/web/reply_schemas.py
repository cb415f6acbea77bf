"""The shapes of replies, for OpenAPI. The tests check real replies against them."""

from typing import Any

from marshmallow import Schema, fields, validate

from ..domain.note import CATEGORIES, STATUSES


def _text(example: str, description: str = "", *, required: bool = True, **options: Any) -> fields.String:
    return fields.String(required=required, metadata=_about(example, description), **options)


def _word(*choices: str) -> fields.String:
    return _text(choices[0], validate=validate.OneOf(choices))


def _time() -> fields.DateTime:
    return fields.DateTime(required=True, metadata=_about("2026-12-25T09:30:00Z"))


def _number(example: float, description: str = "") -> fields.Float:
    return fields.Float(required=True, metadata=_about(example, description))


def _count(description: str = "") -> fields.Integer:
    return fields.Integer(required=True, metadata=_about(0, description))


def _flag() -> fields.Boolean:
    return fields.Boolean(required=True, metadata=_about(False))


def _strings(example: list[str], *, required: bool = True) -> fields.List[str]:
    return fields.List(fields.String(), required=required, metadata=_about(example))


def _one(schema: type[Schema]) -> fields.Nested:
    return fields.Nested(schema, required=True)


def _many(schema: type[Schema]) -> fields.List[Any]:
    return fields.List(fields.Nested(schema), required=True)


def _about(example: object, description: str = "") -> dict[str, Any]:
    return {"examples": [example]} | ({"description": description} if description else {})


class CloseNote(Schema):
    id = _text("k3v9x2ma")
    text = _text("Staging Postgres listens on port 6543")
    created = _time()


class StoredNote(CloseNote):
    original = fields.String(required=True, allow_none=True, metadata=_about(None, "As sent, if an LLM reworded it."))
    tags = _strings(["postgres", "staging", "port"])
    score = _number(0.7, "Importance, 0 to 1.")
    category = _word(*CATEGORIES)
    source = _text("")
    last_stated = _time()
    last_reviewed = _time()
    review_count = _count()
    stability = _number(1.0, "In days.")
    pinned = _flag()
    archived = _flag()
    replaced_by = fields.String(required=True, allow_none=True, metadata=_about(None))


class Note(StoredNote):
    strength = _number(0.93, "e^(-days since last_reviewed / stability)")
    status = _word(*STATUSES)


class FoundNote(Note):
    relevance = _number(0.98, "Only orders the notes of one reply.")
    passage = _text("It moved after the upgrade.", "The part of `original` that matched.", required=False)


class ExportedNote(StoredNote):
    stated_ms = _count("Orders notes that were stated within one second.")


class Warned(Schema):
    warnings = _strings([])


class Remembered(Warned):
    note = _one(Note)
    outcome = _word("added", "replaced", "repeated")
    distiller = _word("builtin", "llm", "none")
    similar = _many(CloseNote)


class Answer(Warned):
    query = _text("Which port does staging use?")
    notes = _many(FoundNote)
    omitted = _count("How many notes `budget` cut.")


class OneNote(Schema):
    note = _one(Note)
    warnings = _strings([], required=False)


class ManyNotes(Schema):
    notes = _many(Note)
    warnings = _strings([], required=False)


class NoteWithHistory(Schema):
    note = _one(Note)
    history = _many(Note)


class NotePage(Schema):
    notes = _many(Note)
    total = _count()
    next = fields.String(required=True, allow_none=True, metadata=_about(None, "The `cursor` of the next page."))


class Forgotten(Warned):
    forgotten = _strings(["k3v9x2ma"])


class Counts(Schema):
    active = _count()
    decaying = _count()
    fading = _count()


class Pulse(Schema):
    status = _word("ok", "log", "alert")
    message = _text("HEARTBEAT_OK")
    counts = _one(Counts)
    fading = _many(Note)
    decaying = _many(Note)


class LlmUsage(Schema):
    calls = _count()
    failures = _count()
    tokens = _count()


class Stats(Schema):
    notes = _count("Live notes.")
    archived = _count()
    pending = _count("Notes still waiting for a vector.")
    store = _word("file", "postgres")
    embeddings = _text("Xenova/all-MiniLM-L6-v2", allow_none=True)
    llm = _one(LlmUsage)
    version = _text("0.1.0")


class Tidied(Schema):
    count = _count("All that match, of which `notes` shows at most 500.")
    notes = _many(Note)
    applied = _flag()


class Exported(Schema):
    format = fields.Integer(required=True, metadata=_about(1))
    notes = _many(ExportedNote)


class Imported(Warned):
    format = _text("ebbnote")
    imported = _count()
    skipped = _count()


class NotebookCount(Schema):
    name = _text("default")
    notes = _count()


class Notebooks(Schema):
    notebooks = _many(NotebookCount)


class Deleted(Schema):
    deleted = _count()


class Health(Schema):
    status = _word("ok")


class Cause(Schema):
    code = _text("invalid")
    message = _text("score: Must be from 0 to 1.")
    causes = fields.Dict(
        fields.String(),
        fields.List(fields.String()),
        data_key="fields",
        metadata=_about({"score": ["Must be from 0 to 1."]}),
    )


class Failure(Schema):
    error = _one(Cause)
