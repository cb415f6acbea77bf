"""The files that can be opened in place: our own, the tutorial's memory.json and the skill's memory_db.json.

All three are a list of records whose fields are, but for a name or two, some of a note's. So is a plain list or table.
"""

import msgspec

from ..domain.curve import NotebookSettings
from ..domain.errors import Invalid
from ..domain.exchange import ConversationPart, Forgetting, storable
from ..domain.lines import FORMAT
from ..domain.note import MAX_TEXT, Note
from ..domain.times import read_time
from ..domain.unicode import without_unstorable
from ..language import lead_ins
from .coerce import add_note
from .dates import split_stamp
from .fields import OUTDATED, LooseFields, Record, field_name, keyword, stripped
from .json_records import Document
from .reading import FileReading
from .report import quoted

LISTS = ("notes", "items")
SIGNS = ("text", "content", "note", "fact")
BACKUP_LISTS = ("forgotten", "conversations")
CLASSIC = NotebookSettings(curve="classic")  # what the skill's file means, and one of ours that names no curve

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
_SETTING_NAMED = {field_name(name): name for name in NotebookSettings.__struct_fields__}


class NewerFormat(Invalid):
    """A later release wrote the file. It is not damaged, and must not be rewritten."""


def check_version(document: Document) -> None:
    if "format" not in document.members:
        return
    line, version = document.members["format"]
    refuse_newer(line, version)
    if stripped(version) not in map(str, range(1, FORMAT + 1)):
        raise Invalid(f'Line {line}: "format" is {quoted(version)}. An Ebbnote notebook has "format": {FORMAT}.')
    if "notes" not in document.lists:
        shape = f'{{"format": {FORMAT}, "notes": [...]}}'
        raise Invalid(f'Line {line}: the list named "notes" is missing. A notebook is {shape}.')


def refuse_newer(line: int, version: object) -> None:
    try:
        is_newer = float(stripped(version)) > FORMAT
    except ValueError:
        return
    if is_newer:
        raise NewerFormat(
            f"Line {line}: the file has format {quoted(version)}, which is newer than this Ebbnote's format {FORMAT}. "
            "Upgrade Ebbnote."
        )


def read(document: Document, reading: FileReading) -> None:
    format = reading.batch.format = _format(document, in_place=reading.context.in_place)
    reading.batch.is_export = format == "ebbnote"
    if "settings" in document.members:
        read_settings(reading, *document.members["settings"])
    elif format == "ebbinghaus" or "format" in document.members:
        reading.batch.settings = CLASSIC
    lists = (*LISTS, *BACKUP_LISTS) if format == "ebbnote" else LISTS
    lead_in = lead_ins.in_name(reading.name)
    for name, record in document.records(*lists):
        if name in BACKUP_LISTS:
            add_backup_record(reading, name, record)
        else:
            add_record(reading, record, lead_in)
    document.leave_out_others(*lists, "format", "settings", "nextid")


def _format(document: Document, *, in_place: bool) -> str:
    names = set().union(*document.sample("notes"))
    if "format" in document.members or "laststated" in names:
        return "ebbnote"
    has_content = "content" in names and "text" not in names
    if "items" in document.lists or (has_content and (in_place or "stability" in names)):
        return "ebbinghaus"
    # The tutorial's file, even with fields added by hand.
    has_tutorial_fields = names <= _TUTORIAL_FIELDS or names >= _TUTORIAL_FIELDS
    return "tutorial" if in_place or ("notes" in document.lists and has_tutorial_fields) else "json"


def add_backup_record(reading: FileReading, list_name: str, record: object) -> None:
    try:
        if list_name == "forgotten":
            given = msgspec.convert(record, Forgetting)
            reading.add_forgetting(Forgetting(without_unstorable(given.key[:64]), read_time(str(given.at))))
        else:
            reading.add_part(storable(msgspec.convert(record, ConversationPart)))
    except (msgspec.ValidationError, ValueError):
        reading.skip(f"it is not as Ebbnote writes a record of {quoted(list_name)}")


def read_settings(reading: FileReading, line: int, value: object) -> None:
    reading.place = f"line {line}"
    settings: LooseFields = {"curve": CLASSIC.curve}
    pairs = value.items() if isinstance(value, dict) else [("settings", value)]
    for name, given in pairs:
        field = _SETTING_NAMED.get(field_name(name), name)
        setting = {field: keyword(str(given)) if field == "curve" else given}
        try:
            msgspec.convert(setting, NotebookSettings, strict=False)
            settings |= setting
        except msgspec.ValidationError:
            if given is not None:
                reading.warn(f"{quoted(name)} cannot be {quoted(given)}, so it was left out.")
    reading.batch.settings = msgspec.convert(settings, NotebookSettings, strict=False)
    reading.batch.names_settings = True


def add_record(reading: FileReading, value: object, lead_in: str = "") -> None:
    """`lead_in` is the words, above a plain list or in its name, that prohibit its items."""
    if not isinstance(value, dict):
        reading.skip('it is not an object such as {"text": "..."}', value)
        return
    record = Record(value)
    given = dict.fromkeys(_FIELD_NAMED[name] for name in record.names if name in _FIELD_NAMED)
    fields: LooseFields = {name: record.take(*NAMES[name]) for name in given}
    others = record.rest("statedon", "doubtedby", "strength", "status")  # these are derived
    bare = ""
    if reading.batch.is_plain:
        status = keyword(stripped(record.take("status")))
        if status in OUTDATED:
            fields["archived"] = True
        elif status not in ("", "active", "current", "decaying", "fading"):
            others["status"] = status
        fields["source"] = fields.get("source") or reading.name
        day, text = split_stamp(stripped(fields.get("text"))[: MAX_TEXT + 1], reading.day_first)
        if day and text and not fields.get("created"):
            fields |= {"text": text, "created": day.isoformat()}
        bare = stripped(fields.get("text"))
        _keep_prohibitions(fields, others, lead_in)
    add_note(reading, fields, bare=bare)
    reading.leave_out(*others)


def _keep_prohibitions(fields: LooseFields, others: LooseFields, lead_in: str) -> None:
    """Start the text with any field that prohibits it. Such a field is taken from `others`, which are left out."""
    if not (text := stripped(fields.get("text"))):
        return
    labels = {name: fields[name] for name in ("category", "kind", "tags") if name in fields}
    for name, value in (others | labels).items():
        words = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        if prohibition := lead_ins.in_field(name, words.strip()):
            text = fields["text"] = f"{prohibition}; {text}"
            others.pop(name, None)
    if lead_in and not lead_ins.OPENS_WITH_NEVER.match(text):
        fields["text"] = f"{lead_in}: {text}"
