"""Files that people bring, read as notes. Nothing here touches a store."""

import re
from datetime import datetime

from ..domain.errors import Invalid
from . import chats, markdown_import, mcp, mem0, notebooks, own_markdown, salvage, tables
from .batch import Batch, Collector
from .encoding import to_utf8
from .json_records import Document
from .limits import NO_LIMITS, Limits
from .notebooks import NewerFormat

__all__ = ["Batch", "NewerFormat", "NotNotes", "read_damaged", "read_file", "read_notebook"]

# Markdown may open with a bracket too: [a link](...), [ ] a task, [[a page]], [1] a footnote.
_JSON_START = re.compile(
    rb"""\s*+(?: \{ | "[^"\n]*+"\s*+: | \[[\s\[]*+ (?: [{"] | \Z | (?:[\s\]\d.-]|null|true|false)++ (?:,|\Z) ) )""",
    re.VERBOSE,
)
_JSON_LINE = re.compile(rb'^[ \t\[]*+\{\s*+"\w++"\s*+:', re.MULTILINE)
_JSON_END = re.compile(rb"[\]}]\s*\Z")
_FENCE_START = re.compile(rb"\s*+(```)(?:[ct]sv[ \t]*+\n|(?:json\w*+)?[ \t]*+\n(?=\s*+[\[{]))", re.IGNORECASE)
_FENCE_END = re.compile(rb"\n[ \t]*+```\s*+\Z")
_WEB_PAGE = re.compile(rb"\s*+(?:<!doctype|<html|<\?xml|%PDF-)", re.IGNORECASE)
KNOWN = "Markdown, text, CSV, lists of notes or messages in JSON, and the exports of Ebbnote, ChatGPT, Claude and mem0"


class NotNotes(Invalid):
    """The file is readable, but is something else. In a folder, it can be passed over."""


def read_file(data: bytes, *, now: datetime, stability: float, name: str = "", limits: Limits = NO_LIMITS) -> Batch:
    """Read any format, told apart by content."""
    data = _without_fence(to_utf8(data))
    if not data or data.isspace():
        raise NotNotes(f"The file is empty. Send {KNOWN}.")
    notes = Collector(data, now, stability, limits, name=name)
    if _is_json(data, name):
        return _read_json(Document(data, limits), notes)
    if b"\0\0" in data or _WEB_PAGE.match(data):
        raise NotNotes(f"This is not a file of notes. Ebbnote reads {KNOWN}.")
    if own_markdown.is_export(data):
        return own_markdown.read(data, notes)
    if header := tables.find_header(data, name):
        return tables.read(data, header, notes)
    markdown_import.read(data, notes)
    return notes.finish("markdown")


def read_notebook(data: bytes, *, now: datetime, stability: float) -> Batch:
    """Read a notebook file in place. There is a warning exactly when something in it was changed or left out."""
    data = to_utf8(data)
    document = Document(data)
    notebooks.check_version(document)
    if document.lists.keys().isdisjoint(notebooks.LISTS):
        raise Invalid(
            'Line 1: this is JSON, but not a notebook, which has a list named "notes". '
            "To bring in another tool's file, use `ebbnote import` with a notebook of its own."
        )
    return notebooks.read(document, Collector(data, now, stability, in_place=True))


def read_damaged(data: bytes, *, now: datetime, stability: float) -> Batch:
    """Every note that can still be read in a damaged notebook. Raises only NewerFormat, which is not damage."""
    try:
        return read_notebook(data, now=now, stability=stability)
    except NewerFormat:
        raise
    except Invalid:
        # A crash can leave zeros at the start, which would pass for UTF-32.
        data = to_utf8(re.sub(rb"\A\0{4,}", b"", data), errors="replace")
    return salvage.read(data, Collector(data, now, stability, in_place=True))


def _without_fence(data: bytes) -> bytes:
    """JSON or CSV that was copied from a chat comes inside a code fence. Its lines keep their numbers."""
    start = _FENCE_START.match(data)
    end = start and _FENCE_END.match(data, data.rfind(b"\n", 0, data.rfind(b"```")))
    if start and end and data.find(b"\n```", start.end(), end.start()) < 0:
        return b"\n" * data.count(b"\n", 0, start.end()) + data[start.end() : end.start()]
    return data


def _is_json(data: bytes, name: str) -> bool:
    """Broken JSON counts too, even with a comment or a log line above it: as Markdown it would import as nonsense."""
    if _JSON_START.match(data):
        return True
    head = data[:4096]
    if name.lower().endswith((".json", ".jsonl")) and b'":' in head:
        return True
    is_prose = b"```" in head or b"~~~" in head or head.lstrip().startswith((b"#", b"- ", b"---"))
    return not is_prose and bool(_JSON_LINE.search(head) and _JSON_END.search(data[-256:]))


def _read_json(document: Document, notes: Collector) -> Batch:
    notebooks.check_version(document)
    may_be_chats = document.lists.keys() <= {"", "conversations"}
    if may_be_chats and (format := chats.format_of(set().union(*document.sample("conversations")))):
        notes.batch.said = list(chats.read(document.records(notes, "conversations"), format, notes))
        return notes.finish(format)
    # The name of a list tells the format. In a bare list, the fields of the records do.
    for lists, read in ((notebooks.LISTS, notebooks.read), (mem0.LISTS, mem0.read), (mcp.LISTS, mcp.read)):
        if not document.lists.keys().isdisjoint(lists):
            return read(document, notes)
    for fields in document.sample():
        for signs, read in ((mcp.SIGNS, mcp.read), (mem0.SIGNS, mem0.read), (notebooks.SIGNS, notebooks.read)):
            if not fields.isdisjoint(signs):
                return read(document, notes)
    if not document.count:
        return mem0.read(document, notes)  # the only tool that writes a bare list
    raise NotNotes(f"Line 1: this is JSON, but it holds no list of notes. Ebbnote reads {KNOWN}.")
