"""The notes that can still be read in a notebook that is no longer JSON."""

import re
from collections.abc import Iterator

from ..domain.lines import read_head
from .batch import Batch, Collector
from .fields import Fields, field_name
from .json_scanner import parse
from .notebooks import SIGNS, add_record, refuse_newer

_VERSION = re.compile(rb'\s*+\{\s*+"format"\s*+:\s*+(\d{1,9})')
_END = re.compile(rb'[}\[]\s*+,?+\s*+\]\s*+(?:\}|,\s*+"next_id")')
_STRING = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
# What is left of a broken record: its id and text, or only the name of either.
_REMAINS = re.compile(
    rb'(?:"id"\s*+:\s*+(?P<id>%s|\d++)[\s,]*+)?"(?:text|content)"\s*+:\s*+(?P<text>%s(?=\s*+(?:[,}]|\Z)))?|"id"\s*+:'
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
    for start, record in _records(data):
        line, counted = line + data.count(b"\n", counted, start), start
        notes.place = f"line {line}"
        if isinstance(record, dict):
            add_record(notes, record)
        elif text := _parsed(record["text"]):
            notes.warn("remains", "the record is damaged. Its text was saved, without its dates and other fields.")
            add_record(notes, {"id": _parsed(record["id"]), "text": text})
        else:
            notes.skip("the record's text is damaged")
    if not _END.search(data):
        notes.announce(
            "The list of notes has no end. If the file was cut short, only a backup has the notes after that."
        )
    return notes.finish("ebbnote")


def _records(data: bytes) -> Iterator[tuple[int, Fields | re.Match[bytes]]]:
    """Where each record starts, with all of it or with its remains."""
    read_to = at = 0
    while match := _OBJECT.search(data, at):
        record = _parsed(match[0])
        if isinstance(record, dict) and any(field_name(name) in SIGNS for name in record):
            yield from ((remains.start(), remains) for remains in _REMAINS.finditer(data, read_to, match.start()))
            yield match.start(), record
            read_to = at = match.end()
        else:
            at = match.start() + 1
    yield from ((remains.start(), remains) for remains in _REMAINS.finditer(data, read_to))


def _parsed(raw: bytes | None) -> object:
    try:
        return parse(raw or b"")
    except ValueError:
        return None
