"""The files that can be opened in place: our own, the tutorial's memory.json and the skill's memory_db.json.

All three are a list of records whose fields are, but for a name or two, some of a note's.
"""

import msgspec

from ..domain.curve import NotebookSettings
from ..domain.errors import Invalid
from ..domain.exchange import ConversationPart, Forgetting, storable
from ..domain.lines import FORMAT
from ..domain.note import DEFAULT_SCORE, MAX_TEXT, Note
from ..domain.times import read_time
from ..domain.unicode import UNSTORABLE
from .batch import Collector
from .coerce import add_note
from .dates import split_stamp
from .fields import Fields, Record, field_name, keyword, stripped
from .json_records import Document
from .report import quoted

LISTS = ("notes", "items")
SIGNS = ("text", "content", "note", "fact")

CLASSIC = NotebookSettings(curve="classic")  # what the skill's file means, and one of ours that names no curve
BACKUP_LISTS = ("forgotten", "conversations")

_OUTDATED = (
    "archived",
    "deleted",
    "deprecated",
    "inactive",
    "obsolete",
    "outdated",
    "rejected",
    "replaced",
    "superseded",
)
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
_FIELD_NAMED = {spelling: name for name, spellings in NAMES.items() for spelling in spellings}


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


def read(document: Document, notes: Collector, *known: str) -> None:
    """`known` names the members and lists that the caller reads."""
    format = notes.batch.format = _format(document, in_place=notes.context.in_place)
    notes.batch.is_export = format == "ebbnote"
    if "settings" in document.members:
        notes.place = f"line {document.members['settings'].line}"
        read_settings(notes, document.member("settings"))
    elif format == "ebbinghaus" or "format" in document.members:
        notes.batch.settings = CLASSIC
    lists = (*LISTS, *BACKUP_LISTS) if notes.batch.is_export else LISTS
    score = _TUTORIAL_SCORE if format == "tutorial" else DEFAULT_SCORE
    for name, record in document.records(*lists):
        if name in BACKUP_LISTS:
            _add_backup_record(notes, name, record)
        else:
            add_record(notes, record, score, is_raw=format == "json")
    document.leave_out_others(*lists, *known, "format", "settings", "nextid")


def _add_backup_record(notes: Collector, list_name: str, record: object) -> None:
    try:
        if list_name == "forgotten":
            forgetting = msgspec.convert(record, Forgetting)
            notes.add_forgetting(Forgetting(UNSTORABLE.sub("", forgetting.key[:64]), read_time(str(forgetting.at))))
        else:
            notes.add_part(storable(msgspec.convert(record, ConversationPart)))
    except (msgspec.ValidationError, ValueError):
        notes.skip(f"it is not as Ebbnote writes a record of {quoted(list_name)}")


def read_settings(notes: Collector, value: object) -> None:
    settings: Fields = {"curve": CLASSIC.curve}
    for name, given in value.items() if isinstance(value, dict) else [("settings", value)]:
        field = next((own for own in NotebookSettings.__struct_fields__ if field_name(own) == field_name(name)), name)
        setting = {field: str(given).strip().lower() if field == "curve" else given}
        try:
            msgspec.convert(setting, NotebookSettings, strict=False)
            settings |= setting
        except msgspec.ValidationError:
            if given is not None:
                notes.warn(f"setting {name[:60]}", f"{quoted(name)} cannot be {quoted(given)}, so it was left out.")
    notes.batch.settings, notes.batch.names_settings = msgspec.convert(settings, NotebookSettings, strict=False), True


def add_record(notes: Collector, value: object, default_score: float = DEFAULT_SCORE, *, is_raw: bool = False) -> None:
    if not isinstance(value, dict):
        notes.skip('it is not an object such as {"text": "..."}', value)
        return
    record = Record(value)
    given = dict.fromkeys(_FIELD_NAMED[name] for name in record.names if name in _FIELD_NAMED)
    fields: Fields = {name: record.take(*NAMES[name]) for name in given}
    if is_raw:
        _read_status(notes, keyword(stripped(record.take("status"))), fields)
        fields["source"] = fields.get("source") or notes.name
        day, text = split_stamp(stripped(fields.get("text"))[: MAX_TEXT + 1], notes.day_first)
        if day and text and not fields.get("created"):
            fields |= {"text": text, "created": day.isoformat()}
    add_note(notes, fields, default_score=default_score, is_raw=is_raw)
    notes.leave_out(*record.rest("statedon", "doubtedby", "strength", "status"))  # these are derived


def _read_status(notes: Collector, status: str, fields: Fields) -> None:
    if status in _OUTDATED:
        fields["archived"] = True
    elif status not in ("", "active", "current", "decaying", "fading"):
        notes.leave_out("status")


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
