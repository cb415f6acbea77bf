"""The notes that can still be read in a notebook that is no longer JSON."""

import re
from contextlib import suppress
from typing import Any

from ..domain.errors import Invalid
from ..domain.lines import read_head
from .batch import Collector
from .fields import field_name
from .json_reader import JsonReader
from .notebooks import SIGNS, add_record, refuse_newer

_VERSION = re.compile(r'\s*+\{\s*+"format"\s*+:\s*+(\d{1,9})')
_END = r'[}\[]\s*+,?+\s*+\]\s*+(?:\}|,\s*+"(?:next_id|forgotten|conversations)")'
# The start of a record, or what may be left of a broken one.
_START = re.compile(r'\{|"(?:id|text|content)" ?:', re.IGNORECASE)


def read(notes: Collector) -> None:
    head = notes.text.head
    if version := _VERSION.match(head):
        refuse_newer("Line 1", int(version[1]))
    notes.batch.format, notes.batch.is_export = "ebbnote", True
    notes.batch.settings = read_head(head[: head.find("\n") + 1].encode(errors="ignore"))
    has_end = notes.text.find(_END)
    reader, id = JsonReader(notes.text.pieces()), None
    while start := reader.move_to(_START):
        notes.place = f"line {reader.line}"
        if start == "{" and _is_whole_note(reader):
            add_record(notes, reader.value())
            continue
        reader.skip(len(start))
        if start.lower().startswith('"id'):
            id = _field_value(reader)
        elif start == "{":
            id = None
        elif text := _field_value(reader):
            notes.warn("remains", "the record is damaged. Its text was saved, without its dates and other fields.")
            add_record(notes, {"id": id, "text": text})
        else:
            notes.skip("the record's text is damaged")
    if not has_end:
        notes.announce(
            "The list of notes has no end. If the file was cut short, only a backup has the notes after that."
        )


def _is_whole_note(reader: JsonReader) -> bool:
    with suppress(Invalid):
        return any(field_name(name) in SIGNS for name in reader.value(moves=False))
    return False


def _field_value(reader: JsonReader) -> Any:
    """None unless the value is whole, and is followed as a field's should be."""
    with suppress(Invalid):
        value = reader.value()
        return value if reader.peek() in ",}" else None
    return None
