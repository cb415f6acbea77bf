"""The notes that can still be read in a notebook that is no longer JSON."""

import re
from collections.abc import Iterator

from ..domain.lines import read_head
from .batch import Batch, Collector
from .fields import field_name
from .json_scanner import parse
from .notebooks import SIGNS, add_record, refuse_newer

_VERSION = re.compile(rb'\s*+\{\s*+"format"\s*+:\s*+(\d{1,9})')
_END = re.compile(rb'[}\[]\s*+,?+\s*+\]\s*+(?:\}|,\s*+"next_id")')
_STRING = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
# What is left of a broken record: its id and text, or only the name of either.
_REMAINS = re.compile(
    rb'(?:"id"\s*+:\s*+(%s|\d++)[\s,]*+)?"(?:text|content)"\s*+:\s*+(%s(?=\s*+(?:[,}]|\Z)))?|"id"\s*+:'
    % (_STRING, _STRING),
    re.IGNORECASE,
)


def _brackets(depth: int) -> bytes:
    """A pattern for a list or an object. Unlike a parser, it can be tried at every brace of a large file."""
    inner = b"|" + _brackets(depth - 1) if depth > 1 else b""
    return rb'[\[{](?:[^"\\\[\]{}]++|' + _STRING + inner + rb")*+[\]}]"


_OBJECT = re.compile(rb"(?=\{)" + _brackets(24))


def read(data: bytes, notes: Collector) -> Batch:
    if version := _VERSION.match(data):
        refuse_newer("Line 1", int(version[1]))
    notes.batch.is_export = True
    notes.batch.settings = read_head(data[: data.find(b"\n") + 1])
    line, counted = 1, 0
    for start, record, is_whole in _records(data):
        line, counted = line + data.count(b"\n", counted, start), start
        notes.place = f"line {line}"
        if record is None:
            notes.skip("the record's text is damaged")
            continue
        if not is_whole:
            notes.warn("remains", "the record is damaged. Its text was saved, without its dates and other fields.")
        add_record(notes, record)
    if not _END.search(data):
        notes.announce(
            "The list of notes has no end. If the file was cut short, only a backup has the notes after that."
        )
    return notes.finish("ebbnote")


def _records(data: bytes) -> Iterator[tuple[int, object, bool]]:
    """Where each record starts, what can be read of it, and whether that is all of it."""
    read_to = at = 0
    while match := _OBJECT.search(data, at):
        record = _parsed(match[0])
        if isinstance(record, dict) and any(field_name(name) in SIGNS for name in record):
            yield from _remains(data, read_to, match.start())
            yield match.start(), record, True
            read_to = at = match.end()
        else:
            at = match.start() + 1
    yield from _remains(data, read_to, len(data))


def _remains(data: bytes, start: int, end: int) -> Iterator[tuple[int, object, bool]]:
    for match in _REMAINS.finditer(data, start, end):
        id, text = (_parsed(raw or b"") for raw in match.groups())
        yield match.start(), {"id": id, "text": text} if text else None, False


def _parsed(raw: bytes) -> object:
    try:
        return parse(raw)
    except ValueError:
        return None
