"""The files that can be opened in place: our own, the tutorial's memory.json and the skill's memory_db.json.

All three are a list of records whose fields are, but for a name or two, some of a note's.
"""

import msgspec

from ..domain.curve import NotebookSettings
from ..domain.errors import Invalid
from ..domain.lines import FORMAT
from ..domain.note import DEFAULT_SCORE, Note
from .batch import Batch, Collector, quoted
from .coerce import add_note, as_text
from .fields import Fields, Record, field_name
from .json_records import Document

LISTS = ("notes", "items")
SIGNS = ("text", "content")

_TUTORIAL_SCORE = 1.0
_OTHER_NAMES = {"text": ("content",), "created": ("createdat",), "tags": ("tag",)}
_NAMES = {name: (field_name(name), *_OTHER_NAMES.get(name, ())) for name in Note.__struct_fields__}


class NewerFormat(Invalid):
    """A later release wrote the file. It is not damaged, and must not be rewritten."""


def check_version(document: Document) -> None:
    if "format" not in document.members:
        return
    place = f"Line {document.members['format'].line}"
    version = document.member("format")
    refuse_newer(place, version)
    if (as_text(version) or "").strip() not in ("1", str(FORMAT)):
        raise Invalid(f'{place}: "format" is {quoted(version)}. An Ebbnote notebook has "format": {FORMAT}.')
    if "notes" not in document.lists:
        raise Invalid(f'{place}: the list named "notes" is missing. A notebook is {{"format": 1, "notes": [...]}}.')


def refuse_newer(place: str, version: object) -> None:
    try:
        is_newer = float(as_text(version) or 0) > FORMAT
    except ValueError:
        return
    if is_newer:
        raise NewerFormat(
            f"{place}: the file has format {quoted(version)}, which is newer than this Ebbnote's format {FORMAT}. "
            "Upgrade Ebbnote."
        )


def read(document: Document, notes: Collector) -> Batch:
    format = _format(document)
    notes.is_ours = format == "ebbnote"
    for notes.place, record in document.records(*LISTS):
        add_record(notes, record, _TUTORIAL_SCORE if format == "tutorial" else DEFAULT_SCORE)
    for notes.place, name in document.others(*LISTS, "format", "settings", "nextid"):
        notes.leave_out(name)
    batch = notes.finish(format)
    if "settings" in document.members:
        try:
            batch.settings = msgspec.convert(document.member("settings"), NotebookSettings)
        except msgspec.ValidationError as error:
            raise Invalid(f'Line {document.members["settings"].line}: "settings" is not valid. {error}') from None
    return batch


def add_record(notes: Collector, value: object, default_score: float = DEFAULT_SCORE) -> None:
    if not isinstance(value, dict):
        notes.skip('it is not an object such as {"text": "..."}', value)
        return
    record = Record(value)
    fields: Fields = {name: record.take(*names) for name, names in _NAMES.items()}
    record.drop("strength", "status")
    add_note(notes, fields, default_score=default_score)
    for name in record.rest():
        notes.leave_out(name)


def _format(document: Document) -> str:
    if "format" in document.members:
        return "ebbnote"
    names = set().union(*document.sample("notes"))
    if "laststated" in names:
        return "ebbnote"
    return "ebbinghaus" if "items" in document.lists or ("content" in names and "text" not in names) else "tutorial"
