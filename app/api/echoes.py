"""Reading a note's line of a text reply, which agents send back to be remembered as it was given to them."""

import re
from typing import NamedTuple

from .text import WIDTH, one_line

# What replies put before a live note. Any other words there may say the opposite, as "No longer true" does.
_OWN_LABEL = "Added|Already known|Captured|Due|Kept|Newer|Older|Pinned|Remembered|Restored|Reviewed|Saved|Similar"
_NOTES_LINE = re.compile(
    rf"(?:(?:[-*>]|\d+[.)]) )?(?:(?:{_OWN_LABEL}):? |(?P<comment>[\w' ]{{1,40}}): )?"
    r"\[(?P<id>[\w.~-]{1,128})\] (?:\(\d{4}-\d\d-\d\d(?:, archived)?\) )?(?P<text>.+)"
)
_MARKS_AT_THE_END = re.compile(r"(?: \((?:for \w{3} \d{4}-|in doubt|part of a|strength: )[^()]*\)){1,4}$")


class Echo(NamedTuple):
    id: str
    text: str  # without the date and the marks
    comment: str | None  # what the caller wrote before the id

    def repeats(self, note_text: str) -> bool:
        shown = one_line(note_text)
        is_part = len(shown) > WIDTH and self.text.strip("…") in shown
        return self.comment is None and (is_part or self.text.rstrip(".") == shown.rstrip("."))


def read_echo(line: str) -> Echo | None:
    if not (match := _NOTES_LINE.fullmatch(line.strip())):
        return None
    text = _MARKS_AT_THE_END.sub("", match["text"])
    if text.endswith('")'):
        text = text.partition(' (from: "')[0]
    return Echo(match["id"], text, match["comment"])
