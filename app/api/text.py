"""Replies as plain text, for a prompt or a terminal. A note is always one line, so its text cannot pose as another."""

import re
from collections.abc import Iterable

from .replies import Answer, CloseNote, Forgotten, FoundNote, Note, OneNote, Pulse, Remembered

# Control characters, and the marks that make a terminal reorder text.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
WIDTH = 200  # of a note that is only being pointed to


def counted(count: float, noun: str = "note") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def one_line(text: str, width: int | None = None) -> str:
    line = _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def note_line(note: Note | CloseNote, width: int | None = None) -> str:
    if isinstance(note, CloseNote):
        return f"[{note.id}] ({note.created.date()}) {one_line(note.text, width)}"
    archived = ", archived" if note.archived else ""
    passage = f' (from: "{one_line(note.passage)}")' if isinstance(note, FoundNote) and note.passage else ""
    return f"[{note.id}] ({note.last_stated.date()}{archived}) {one_line(note.text, width)}{passage}"


def warning_lines(warnings: Iterable[str]) -> list[str]:
    return [f"Warning: {one_line(warning)}" for warning in warnings]


def remembered(reply: Remembered) -> list[str]:
    lines = [f"{'Already known' if reply.outcome == 'repeated' else 'Remembered'}: {note_line(reply.note, WIDTH)}"]
    if reply.similar:
        lines.append("Similar notes. If one is now outdated, remember the same text again with its id as `replaces`:")
        lines += [note_line(note, WIDTH) for note in reply.similar]
    return lines


def answer(reply: Answer) -> list[str]:
    """Empty when there is nothing to say, so that it can go into a prompt as it is."""
    omitted = [f"({reply.omitted} more left out to fit the budget.)"] if reply.omitted else []
    return [*map(note_line, reply.notes), *omitted]


def changed(verb: str, reply: OneNote) -> list[str]:
    return [f"{verb}: {note_line(reply.note, WIDTH)}"]


def forgotten(reply: Forgotten) -> list[str]:
    return [f"Forgot [{id}]" for id in reply.forgotten]


def pulse(reply: Pulse) -> list[str]:
    is_alert = reply.status == "alert"
    notes, total = (reply.fading, reply.counts.fading) if is_alert else (reply.decaying, reply.counts.decaying)
    lines = [f"[{note.id}] {one_line(note.text, WIDTH)} (strength: {note.strength:.2f})" for note in notes]
    return [reply.message, *lines, *([f"…and {total - len(lines)} more."] if 0 < len(lines) < total else [])]
