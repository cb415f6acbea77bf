"""Replies as plain text, for a prompt or a terminal. A note is always one line, so its text cannot pose as another."""

import math
import re
from collections.abc import Iterable

from ..domain.curve import NotebookSettings
from ..domain.unicode import truncated
from . import replies
from .replies import CloseNote, FoundNote, Note

WIDTH = 200  # of a note that is only being pointed to
_BRIEFING_WIDTH = 500

# Control characters, and the marks that make a terminal reorder text.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# A model reads these and a person cannot. One joiner or variation selector is part of an emoji or of some scripts.
_ALWAYS_HIDDEN = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200e\u200f\u2060-\u206f\u2800\u3164\ufe00-\ufe0d"
    "\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_HIDDEN = re.compile(
    f"(?<=[^\0-\x7f])(?:[\ufe0e\ufe0f]\u200d?|[\u200c\u200d])(?![{_ALWAYS_HIDDEN}\u200c\u200d\ufe0e\ufe0f])"
    f"|([{_ALWAYS_HIDDEN}\u200c\u200d\ufe0e\ufe0f]+)"
)
# What could pass for the end of a prompt's block, or for the start of one that has authority.
_MARKUP = re.compile(r"<(?=\s*[/|]|\s*(?:ebbnote|system))", re.IGNORECASE)


def counted(count: float, noun: str = "note") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def tokens(text: str) -> int:
    """About four bytes each: that is four letters of English, or a little over one Chinese character."""
    return math.ceil(len(text.encode()) / 4)


def one_line(text: str, width: int | None = None) -> str:
    # A word has a character at least, so no more words than that can show.
    spaced = " ".join(text.split() if width is None else text.split(maxsplit=width)[:width])
    line = _MARKUP.sub(r"<\\", _UNPRINTABLE.sub("\ufffd", spaced))
    if not line.isascii():
        line = _HIDDEN.sub(lambda match: "\ufffd" if match[1] else match[0], line)
    return line if width is None else truncated(line, width)


def note_line(note: Note | CloseNote, width: int | None = None, text: str | None = None) -> str:
    day = note.created.date() if isinstance(note, CloseNote) else note.stated_on
    archived = ", archived" if isinstance(note, Note) and note.archived else ""
    return f"[{note.id}] ({day}{archived}) {one_line(text or note.text, width)}"


def marks(note: Note) -> str:
    days = " to ".join(f"{day:%a} {day}" for day in dict.fromkeys((note.about, note.ends)) if day)
    day_mark = f" (for {days})" if days else ""
    doubt_mark = f" (in doubt: see [{note.doubted_by}])" if note.doubted_by else ""
    return day_mark + doubt_mark


def briefing_line(note: Note) -> str:
    return note_line(note, _BRIEFING_WIDTH) + marks(note)


def found_line(note: FoundNote) -> str:
    if note.passage and note.passage in note.text:
        return f"{note_line(note, text=note.passage)} (part of a longer note){marks(note)}"
    passage = f' (from: "{one_line(note.passage)}")' if note.passage else ""
    return note_line(note) + passage + marks(note)


def omitted_lines(count: int) -> list[str]:
    return [f"({count} more left out to fit the budget.)"] if count else []


def warning_lines(warnings: Iterable[str]) -> list[str]:
    return [f"Warning: {one_line(warning)}" for warning in warnings]


def doubt_lines(doubts: Iterable[replies.DoubtedPair]) -> list[str]:
    lines = []
    for doubt in doubts:
        lines += [f"Older: {note_line(doubt.old, WIDTH)}", f"Newer: {note_line(doubt.new, WIDTH)}"]
    return ["In doubt. Replace the older if it is outdated, or review it if both hold:", *lines] if lines else []


def remembered(reply: replies.Remembered) -> list[str]:
    verb = "Already known" if reply.outcome == "repeated" else "Remembered"
    doubted = {side.id for doubt in reply.doubts for side in (doubt.old, doubt.new)}
    similar = [note_line(note, WIDTH) for note in reply.similar if note.id not in doubted]
    heading = ["Similar notes. If one is now outdated, replace it:"] if similar else []
    return [*changed(verb, reply), *doubt_lines(reply.doubts), *heading, *similar]


def captured(reply: replies.Captured) -> list[str]:
    lines = [f"Captured: {briefing_line(note)}" for note in reply.notes]
    lines += [f"Already known: {briefing_line(note)}" for note in reply.repeated]
    lines += [f"Not stored, but may be worth a note: {one_line(statement, WIDTH)}" for statement in reply.unsure]
    return [*lines, *doubt_lines(reply.doubts)] or ["Nothing was worth keeping."]


def page(reply: replies.NotePage) -> list[str]:
    lines = [note_line(note, WIDTH) + marks(note) for note in reply.notes]
    rest = f" For more, pass the cursor {reply.next}" if reply.next else ""
    return [*lines, f"{len(lines):,} of {counted(reply.total)}.{rest}"]


def changed(verb: str, reply: replies.OneNote | replies.Remembered) -> list[str]:
    return [f"{verb}: {note_line(reply.note, WIDTH)}{marks(reply.note)}"]


def saved(reply: replies.OneNote) -> list[str]:
    return changed("Saved", reply)


def replaced(reply: replies.Replaced) -> list[str]:
    return [f"Kept: {note_line(reply.note, WIDTH)}", f"Replaced: {note_line(reply.replaced, WIDTH)}"]


def settings(reply: NotebookSettings) -> list[str]:
    return [f"curve: {reply.curve}", f"tz: {reply.tz}", f"conversation_days: {reply.conversation_days or 'forever'}"]


def pulse(reply: replies.Pulse) -> list[str]:
    if reply.status == "ok":
        return [reply.message]
    due = [f"Due: {note_line(note, WIDTH)}{marks(note)}" for note in reply.due]
    notes = reply.fading if reply.status == "alert" else reply.decaying
    weak = [f"[{note.id}] {one_line(note.text, WIDTH)} (strength: {note.strength:.2f}){marks(note)}" for note in notes]
    unlisted = reply.counts.fading - reply.spent - len(reply.fading)
    if weak and unlisted:
        weak.append(f"…and {unlisted} more.")
    return [reply.message, *due, *weak, *doubt_lines(reply.doubts)]
