"""Files that people bring, read as notes and conversations. Nothing here touches a store."""

import re
from datetime import datetime

from ..domain.errors import Invalid
from . import chats, markdown_import, mcp, mem0, notebooks, own_markdown, salvage, tables, transcripts, uploads
from .batch import TRANSCRIPT_FORMATS, Batch
from .json_records import Document
from .notebooks import NewerFormat
from .reading import FileReading, ImportContext
from .text import FileText

__all__ = ["NewerFormat", "NotNotes", "read_damaged", "read_file", "read_notebook"]

# Markdown may open with a bracket too: [a link](...), [ ] a task, [[a page]], [1] a footnote.
_LIST_START = r'\[[\s\[]*+(?:[{"]|\Z|(?:[\s\]\d.-]|null|true|false)++(?:,|\Z))'
_JSON_START = re.compile(rf'\s*+(?:\{{|"[^"\n]*+"\s*+:|{_LIST_START})')
_JSON_LINE = re.compile(r'^[ \t\[]*+\{\s*+"\w++"\s*+:', re.MULTILINE)
_CLAUDE_CODE_LINE = '\n{"parentUuid":'
_FENCE_START = re.compile(r"(?i)\s*+```(?:[ct]sv[ \t]*+\n|(?:json\w*+)?[ \t]*+\n(?=\s*+[\[{]))")
_LONGEST_FENCED = 4_000_000
_NOT_TEXT = re.compile(r"(?i)\s*+(?:<!doctype|<html|<\?xml|%PDF-)")
# The fields that tell each kind of history.
_HISTORIES = {
    "codex": {"payload"},
    "gemini-cli": {"projecthash"},
    "chatgpt": {"mapping"},
    "claude": {"chatmessages", "conversationsmemory", "projectmemories", "memoryfiles", "prompttemplate"},
}
KNOWN = (
    "Markdown, text, CSV, lists of notes or messages in JSON, the exports of Ebbnote, ChatGPT, Claude and mem0, "
    "and the transcripts of Claude Code, Codex and Gemini CLI"
)


class NotNotes(Invalid):
    """The file is readable, but is something else. In a folder, it can be passed over."""


def read_file(reading: FileReading) -> Batch:
    """Read any format, told apart by content."""
    text = reading.text = _without_fence(reading.text)
    if text.is_all_head and not text.head.strip():
        raise NotNotes(f"The file is empty. Send {KNOWN}.")
    if _is_json(text, reading.name):
        _read_json(reading)
    elif _NOT_TEXT.match(text.head) or text.find("\0\0"):
        raise NotNotes(f"This is not a file of notes. Ebbnote reads {KNOWN}.")
    else:
        text.check_encoding()
        if own_markdown.is_export(text):
            own_markdown.read(reading)
        elif header := tables.find_header(text.head, reading.name):
            tables.read(header, reading)
        else:
            reading.batch.format = "markdown"
            markdown_import.read(text, reading)
    return reading.finish()


def read_notebook(data: bytes, *, now: datetime, stability: float) -> Batch:
    """Read a notebook file in place. There is a warning exactly when something in it was changed or left out."""
    reading = FileReading(FileText.of(data), ImportContext(now, stability, in_place=True))
    reading.text.check_encoding()
    document = Document(reading)
    notebooks.check_version(document)
    if not document.lists.keys() & notebooks.LISTS:
        raise Invalid(
            'Line 1: this is JSON, but not a notebook, which has a list named "notes". '
            "To bring in another tool's file, use `ebbnote import` with a notebook of its own."
        )
    notebooks.read(document, reading)
    return reading.finish()


def read_damaged(data: bytes, *, now: datetime, stability: float) -> Batch:
    """Every note that can still be read in a damaged notebook. Raises only NewerFormat, which is not damage."""
    try:
        return read_notebook(data, now=now, stability=stability)
    except NewerFormat:
        raise
    except Invalid:
        # A crash can leave zeros at the start, which would pass for UTF-32.
        text = FileText.of(re.sub(rb"\A\0{4,}", b"", data))
    reading = FileReading(text, ImportContext(now, stability, in_place=True))
    salvage.read(reading)
    return reading.finish()


def _without_fence(text: FileText) -> FileText:
    """JSON or CSV that was copied from a chat comes inside a code fence. Its lines keep their numbers."""
    if start := _FENCE_START.match(text.head):
        text.seek(0)
        inside, fence, after = text.read(_LONGEST_FENCED)[start.end() :].partition("\n```")
        if fence and not after.strip():
            text.check_encoding()
            return FileText.of("\n" * start[0].count("\n") + inside)
    return text


def _is_json(text: FileText, name: str) -> bool:
    """Broken JSON counts too, even with a comment or a log line above it: as Markdown it would import as nonsense."""
    head = text.head[:4096]
    if _JSON_START.match(text.head) or (name.lower().endswith((".json", ".jsonl")) and '":' in head):
        return True
    is_prose = "```" in head or "~~~" in head or head.lstrip().startswith(("#", "- ", "---"))
    may_end_as_json = not text.is_all_head or text.head.rstrip().endswith(("]", "}"))
    return not is_prose and may_end_as_json and bool(_JSON_LINE.search(head))


def _read_json(reading: FileReading) -> None:
    try:
        document = Document(reading, is_known=_history_with)
    except Invalid:
        if _CLAUDE_CODE_LINE not in reading.text.head:
            raise
        transcripts.read("claude-code", None, reading)  # only its first lines are broken
        return
    notebooks.check_version(document)
    history = _history_format(document)
    if history in TRANSCRIPT_FORMATS:  # its encoding is not checked: an agent that is killed may leave half a character
        transcripts.read(history, document, reading)
        return
    reading.text.check_encoding()
    if history:
        chats.read(history, document.chats(), reading)
    elif "upload" in document.members and reading.limits.apply:
        uploads.read(document, reading)
    else:
        _read_notes(document, reading)


def _history_format(document: Document) -> str | None:
    if not document.lists.keys() <= {"", "conversations", "messages"}:
        return None
    sample = [set(document.members)] if "messages" in document.lists else document.sample("conversations")
    for names in sample:
        if format := _history_with(names):
            return format
    return "messages" if chats.is_message(set().union(*sample)) else None


def _history_with(names: set[str]) -> str | None:
    """The kind of history whose records have these fields."""
    # Claude Code's own notices, and its queue of prompts, have a `content` as a note does.
    if "parentuuid" in names or {"operation", "sessionid"} <= names:
        return "claude-code"
    if names.intersection(notebooks.SIGNS):
        return None
    return next((format for format, signs in _HISTORIES.items() if signs & names), None)


def _read_notes(document: Document, reading: FileReading) -> None:
    """The name of a list tells the format. In a bare list, the fields of the records do."""
    readers = [reader for reader in (notebooks, mem0, mcp) if document.lists.keys() & reader.LISTS]
    for names in document.sample():
        readers += [reader for reader in (mcp, mem0, notebooks) if names.intersection(reader.SIGNS)]
    if not readers and document.count:
        raise NotNotes(f"Line 1: this is JSON, but it holds no list of notes. Ebbnote reads {KNOWN}.")
    reader = readers[0] if readers else mem0  # the only tool that writes an empty bare list
    reader.read(document, reading)
