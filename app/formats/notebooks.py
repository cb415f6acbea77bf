"""The files that can be opened in place: our own, the tutorial's memory.json and the skill's memory_db.json.

All three are a list of records whose fields are, but for a name or two, some of a note's.
"""

import msgspec

from ..domain.curve import NotebookSettings
from ..domain.errors import Invalid
from ..domain.lines import FORMAT
from ..domain.note import DEFAULT_SCORE, Note
from .batch import Batch, Collector
from .coerce import add_note
from .fields import Fields, Record, field_name, stripped
from .json_records import Document
from .report import quoted

LISTS = ("notes", "items")
SIGNS = ("text", "content", "note", "fact")

_TUTORIAL_SCORE = 1.0
_TUTORIAL_FIELDS = {"text", "tags", "score", "created"}
_OTHER_NAMES = {
    "text": ("content", "note", "fact", "memory", "body", "message", "notes"),
    "created": ("createdat", "timestamp", "date", "createdon", "createdtime", "datecreated", "datetime", "time", "ts"),
    "last_stated": ("updatedat", "updated", "modified"),
    "tags": ("tag", "labels", "keywords"),
    "score": ("importance",),
}
NAMES = {name: (field_name(name), *_OTHER_NAMES.get(name, ())) for name in Note.__struct_fields__}


class NewerFormat(Invalid):
    """A later release wrote the file. It is not damaged, and must not be rewritten."""


def check_version(document: Document) -> None:
    if "format" not in document.members:
        return
    place = f"Line {document.members['format'].line}"
    version = document.member("format")
    refuse_newer(place, version)
    if stripped(version) not in map(str, range(1, FORMAT + 1)):
        raise Invalid(f'{place}: "format" is {quoted(version)}. An Ebbnote notebook has "format": {FORMAT}.')
    if "notes" not in document.lists:
        raise Invalid(
            f'{place}: the list named "notes" is missing. A notebook is {{"format": {FORMAT}, "notes": [...]}}.'
        )


def refuse_newer(place: str, version: object) -> None:
    try:
        is_newer = float(stripped(version)) > FORMAT
    except ValueError:
        return
    if is_newer:
        raise NewerFormat(
            f"{place}: the file has format {quoted(version)}, which is newer than this Ebbnote's format {FORMAT}. "
            "Upgrade Ebbnote."
        )


def read(document: Document, notes: Collector) -> Batch:
    format = _format(document, in_place=notes.in_place)
    notes.batch.is_export = format == "ebbnote"
    for record in document.records(notes, *LISTS):
        add_record(notes, record, _TUTORIAL_SCORE if format == "tutorial" else DEFAULT_SCORE, is_raw=format == "json")
    document.leave_out_others(notes, *LISTS, "format", "settings", "nextid")
    if "settings" in document.members:
        notes.place = f"line {document.members['settings'].line}"
        read_settings(notes, document.member("settings"))
    return notes.finish(format)


def read_settings(notes: Collector, value: object) -> None:
    settings: Fields = {}
    for name, given in value.items() if isinstance(value, dict) else [("settings", value)]:
        setting = {field_name(name): str(given).strip().lower() if field_name(name) == "curve" else given}
        try:
            msgspec.convert(setting, NotebookSettings)
            settings |= setting
        except msgspec.ValidationError:
            if given is not None:
                notes.warn(f"setting {name[:60]}", f"{quoted(name)} cannot be {quoted(given)}, so it was left out.")
    notes.batch.settings = msgspec.convert(settings, NotebookSettings)


def add_record(notes: Collector, value: object, default_score: float = DEFAULT_SCORE, *, is_raw: bool = False) -> None:
    if not isinstance(value, dict):
        notes.skip('it is not an object such as {"text": "..."}', value)
        return
    record = Record(value)
    fields: Fields = {name: record.take(*names) for name, names in NAMES.items()}
    if is_raw:
        fields["source"] = fields["source"] or notes.name
    add_note(notes, fields, default_score=default_score, is_raw=is_raw)
    notes.leave_out(*record.rest("statedon", "doubtedby", "strength", "status"))  # these are derived


def _format(document: Document, *, in_place: bool) -> str:
    if "format" in document.members:
        return "ebbnote"
    names = set().union(*document.sample("notes"))
    if "laststated" in names:
        return "ebbnote"
    has_content = "content" in names and "text" not in names
    if "items" in document.lists or (has_content and (in_place or "stability" in names)):
        return "ebbinghaus"
    # The tutorial's file, even with fields added by hand.
    is_tutorial = "notes" in document.lists and (names <= _TUTORIAL_FIELDS or names >= _TUTORIAL_FIELDS)
    return "tutorial" if is_tutorial or in_place else "json"
