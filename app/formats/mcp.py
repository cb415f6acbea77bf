"""The knowledge graph of the MCP reference memory server: its file, or the reply of its `read_graph`."""

from ..domain.note import CATEGORIES, MAX_TAG, MAX_TEXT
from .coerce import TOO_LONG, add_note
from .fields import Record, as_list, stripped
from .json_records import Document
from .notebooks import NAMES
from .reading import FileReading

LISTS = ("entities", "relations")
SIGNS = ("entitytype", "observations", "relationtype")


def read(document: Document, reading: FileReading) -> None:
    reading.batch.format = "mcp"
    for _, value in document.records(*LISTS):
        record = Record(value if isinstance(value, dict) else {})
        if name := stripped(record.take("name")):
            _entity(reading, name, record)
        elif (start := stripped(record.take("from"))) and (end := stripped(record.take("to"))):
            verb = stripped(record.take("relationtype")).replace("_", " ") or "is related to"
            add_note(reading, {"text": f"{start} {verb} {end}", "tags": _short(start, end), "source": reading.name})
        else:
            reading.skip("it is neither an entity with a name nor a relation with two ends", value)
            continue
        reading.leave_out(*record.rest("type"))  # the other fields tell the type, and `read_graph` gives none
    document.leave_out_others(*LISTS)


def _entity(reading: FileReading, name: str, record: Record) -> None:
    kind = stripped(record.take("entitytype"))
    observations = as_list(record.take("observations"))
    category = kind.lower().removesuffix(".")
    shared = {
        "category": category if category in CATEGORIES else None,
        "tags": _short(name, kind),
        "source": reading.name,
        "created": record.take("createdat"),
    }
    if not observations:
        add_note(reading, {"text": f"{name} ({kind})" if kind else name, **shared})
    for observation in observations:
        parts = Record(observation if isinstance(observation, dict) else {"content": observation})
        text = stripped(parts.take(*NAMES["text"], "observation"))
        if not text:
            reading.skip("the observation has no text", observation)
        elif len(name) > MAX_TEXT:
            reading.skip(TOO_LONG, name)
        else:
            text = text if text.startswith(f"{name} ") else f"{name}: {text}"
            created = parts.take(*NAMES["created"]) or shared["created"]
            add_note(reading, shared | {"text": text, "created": created})
            reading.leave_out(*parts.rest())


def _short(*tags: str) -> list[str]:
    return [tag for tag in tags if len(tag) <= MAX_TAG]
