"""Replies as plain text, for a prompt or a terminal. A note is always one line, so its text cannot pose as another."""

import re
from collections.abc import Mapping
from typing import Any

# Control characters, and the marks that make a terminal reorder text.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_HEARTBEAT_WIDTH = 200


def counted(count: float, noun: str = "note") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def one_line(text: str, width: int | None = None) -> str:
    line = _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def note_line(note: Mapping[str, Any], width: int | None = None) -> str:
    archived = ", archived" if note.get("archived") else ""
    passage = f' (from: "{one_line(note["passage"])}")' if note.get("passage") else ""
    day = note.get("last_stated", note["created"])[:10]
    return f"[{note['id']}] ({day}{archived}) {one_line(note['text'], width)}{passage}"


def warning_lines(reply: Mapping[str, Any]) -> list[str]:
    return [f"Warning: {one_line(warning)}" for warning in reply.get("warnings", ())]


def ask_text(reply: Mapping[str, Any]) -> str:
    """Empty when there is nothing to say, so that it can go into a prompt as it is."""
    omitted = [f"({reply['omitted']} more left out to fit the budget.)"] if reply["omitted"] else []
    return "\n".join([*map(note_line, reply["notes"]), *omitted, *warning_lines(reply)])


def heartbeat_text(reply: Mapping[str, Any]) -> str:
    band = "fading" if reply["status"] == "alert" else "decaying"
    lines = [
        f"[{note['id']}] {one_line(note['text'], _HEARTBEAT_WIDTH)} (strength: {note['strength']:.2f})"
        for note in reply[band]
    ]
    rest = reply["counts"][band] - len(lines)
    return "\n".join([reply["message"], *lines, *([f"…and {rest} more."] if rest and lines else [])])
