"""Files that people bring, read as notes and conversations. Nothing here touches a store."""

import re
from datetime import datetime
from pathlib import Path

from ..domain.errors import Invalid
from . import chats, markdown_import, mcp, mem0, notebooks, own_markdown, salvage, tables, transcripts, uploads
from .batch import Batch, Collector, ImportContext
from .json_records import Document
from .notebooks import NewerFormat
from .text import FileText

__all__ = ["Batch", "NewerFormat", "NotNotes", "read_damaged", "read_file", "read_notebook"]

# Markdown may open with a bracket too: [a link](...), [ ] a task, [[a page]], [1] a footnote.
_JSON_START = re.compile(
    r"""\s*+(?: \{ | "[^"\n]*+"\s*+: | \[[\s\[]*+ (?: [{"] | \Z | (?:[\s\]\d.-]|null|true|false)++ (?:,|\Z) ) )""",
    re.VERBOSE,
)
_JSON_LINE = re.compile(r'^[ \t\[]*+\{\s*+"\w++"\s*+:', re.MULTILINE)
_CLAUDE_CODE_LINE = re.compile(r'\n\{"parentUuid":')
_FENCE_START = re.compile(r"\s*+```(?:[ct]sv[ \t]*+\n|(?:json\w*+)?[ \t]*+\n(?=\s*+[\[{]))", re.IGNORECASE)
_LONGEST_FENCED = 4_000_000
_NOT_TEXT = re.compile(r"\s*+(?:<!doctype|<html|<\?xml|%PDF-)", re.IGNORECASE)
# The fields that tell each kind of history.
_HISTORIES = {
    "codex": {"payload"},
    "gemini-cli": {"projecthash"},
    "chatgpt": {"mapping"},
    "claude": {"chatmessages", "conversationsmemory", "projectmemories", "memoryfiles", "prompttemplate"},
}
_TRANSCRIPTS = ("claude-code", "codex", "gemini-cli")
KNOWN = (
    "Markdown, text, CSV, lists of notes or messages in JSON, the exports of Ebbnote, ChatGPT, Claude and mem0, "
    "and the transcripts of Claude Code, Codex and Gemini CLI"
)


class NotNotes(Invalid):
    """The file is readable, but is something else. In a folder, it can be passed over."""


def read_file(notes: Collector, path: Path | None = None) -> Batch:
    """Read any format, told apart by content. `path` is where the file lies, if it is on this machine."""
    text = notes.text = _without_fence(notes.text)
    if text.is_all_head and not text.head.strip():
        raise NotNotes(f"The file is empty. Send {KNOWN}.")
    if _is_json(text, notes.name):
        try:
            document = Document(notes, is_known=_history_format)
        except Invalid:
            if not _CLAUDE_CODE_LINE.search(text.head):
                raise
            notes.batch.format, notes.batch.name, notes.batch.is_history = "claude-code", "", True
            transcripts.read(None, notes, path)
        else:
            _read_json(document, notes, path)
        return notes.finish()
    if _NOT_TEXT.match(text.head) or text.find("\0\0"):
        raise NotNotes(f"This is not a file of notes. Ebbnote reads {KNOWN}.")
    text.check_encoding()
    if own_markdown.is_export(text):
        own_markdown.read(notes)
    elif header := tables.find_header(text.head, notes.name):
        tables.read(header, notes)
    else:
        notes.batch.format = "markdown"
        markdown_import.read(text, notes)
    return notes.finish()


def read_notebook(data: bytes, *, now: datetime, stability: float) -> Batch:
    """Read a notebook file in place. There is a warning exactly when something in it was changed or left out."""
    notes = Collector(FileText.of(data), ImportContext(now, stability, in_place=True))
    notes.text.check_encoding()
    document = Document(notes)
    notebooks.check_version(document)
    if document.lists.keys().isdisjoint(notebooks.LISTS):
        raise Invalid(
            'Line 1: this is JSON, but not a notebook, which has a list named "notes". '
            "To bring in another tool's file, use `ebbnote import` with a notebook of its own."
        )
    notebooks.read(document, notes)
    return notes.finish()


def read_damaged(data: bytes, *, now: datetime, stability: float) -> Batch:
    """Every note that can still be read in a damaged notebook. Raises only NewerFormat, which is not damage."""
    try:
        return read_notebook(data, now=now, stability=stability)
    except NewerFormat:
        raise
    except Invalid:
        # A crash can leave zeros at the start, which would pass for UTF-32.
        notes = Collector(FileText.of(re.sub(rb"\A\0{4,}", b"", data)), ImportContext(now, stability, in_place=True))
    salvage.read(notes)
    return notes.finish()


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


def _history_format(names: set[str]) -> str | None:
    # Claude Code's own notices, and its queue of prompts, have a `content` as a note does.
    if "parentuuid" in names or {"operation", "sessionid"} <= names:
        return "claude-code"
    is_note = not names.isdisjoint(notebooks.SIGNS)
    return next((format for format, signs in _HISTORIES.items() if signs & names and not is_note), None)


def _read_json(document: Document, notes: Collector, path: Path | None) -> None:
    notebooks.check_version(document)
    sample = [set(document.members)] if "messages" in document.lists else document.sample("conversations")
    may_be_history = document.lists.keys() <= {"", "conversations", "messages"}
    format = next(filter(None, map(_history_format, sample)), None)
    format = format or ("messages" if chats.is_message(set().union(*sample)) else None)
    if format not in _TRANSCRIPTS:  # an agent that is killed may leave half a character
        notes.text.check_encoding()
    if "upload" in document.members and notes.limits.apply:
        uploads.read(document, notes)
        return
    if not (format and may_be_history):
        _read_notes(document, notes)
        return
    notes.batch.format, notes.batch.name, notes.batch.is_history = format, "", True
    if format in _TRANSCRIPTS:
        transcripts.read(document, notes, path)
    else:
        chats.read(document.chats(), notes)


def _read_notes(document: Document, notes: Collector) -> None:
    """The name of a list tells the format. In a bare list, the fields of the records do."""
    readers = [reader for reader in (notebooks, mem0, mcp) if not document.lists.keys().isdisjoint(reader.LISTS)]
    for fields in document.sample():
        readers += (reader for reader in (mcp, mem0, notebooks) if not fields.isdisjoint(reader.SIGNS))
    if not readers and document.count:
        raise NotNotes(f"Line 1: this is JSON, but it holds no list of notes. Ebbnote reads {KNOWN}.")
    (readers[0] if readers else mem0).read(document, notes)  # mem0 is the only tool that writes an empty bare list
