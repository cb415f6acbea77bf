"""The notes that can still be read in a notebook that is no longer JSON."""

import re
from contextlib import suppress
from typing import Any

from ..domain.errors import Invalid
from ..domain.lines import read_head
from .fields import field_name
from .json_reader import JsonReader
from .notebooks import SIGNS, add_record, refuse_newer
from .reading import FileReading

_VERSION = re.compile(r'\s*+\{\s*+"format"\s*+:\s*+(\d{1,9})')
_LIST_END = r'[}\[]\s*+,?+\s*+\]\s*+(?:\}|,\s*+"(?:next_id|forgotten|conversations)")'
# The start of a record, or what may be left of a broken one.
_RECORD_START = re.compile(r'\{|"(?:id|text|content)" ?:', re.IGNORECASE)


def read(reading: FileReading) -> None:
    head = reading.text.head
    if version := _VERSION.match(head):
        refuse_newer(1, int(version[1]))
    reading.batch.format = "ebbnote"
    reading.batch.is_export = True
    reading.batch.settings = read_head(head[: head.find("\n") + 1].encode(errors="ignore"))
    has_end = reading.text.find(_LIST_END)
    reader = JsonReader(reading.text.pieces())
    id = None
    while start := reader.move_to(_RECORD_START):
        reading.place = f"line {reader.line}"
        if start == "{" and _is_whole_note(reader):
            add_record(reading, reader.value())
            continue
        reader.skip(len(start))
        if start.lower().startswith('"id'):
            id = _field_value(reader)
        elif start == "{":
            id = None
        elif text := _field_value(reader):
            reading.warn("the record is damaged. Its text was saved, without its dates and other fields.")
            add_record(reading, {"id": id, "text": text})
        else:
            reading.skip("the record's text is damaged")
    if not has_end:
        reading.announce(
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
