"""Reading a note's line of a text reply, which agents send back to be remembered as it was given to them."""

import re
from typing import NamedTuple

from .text import WIDTH, one_line

_LINE = re.compile(
    r"""(?:[-*>]\ )?(?:(?P<label>[\w' ]{1,40}):\ )?
    \[(?P<id>[\w.~-]{1,128})\]\ (?:\(\d{4}-\d\d-\d\d(?:,\ archived)?\)\ )?(?P<text>.+)""",
    re.VERBOSE,
)
_MARKS_AT_THE_END = re.compile(r"(?: \((?:for \w{3} \d{4}-|in doubt|part of a|strength: )[^()]*\)){1,4}$")
# The labels that a reply puts before a note that holds. Any other may say the opposite, as "No longer true" does.
_OWN_LABELS = {"Already known", "Captured", "Due", "Kept", "Newer", "Remembered", "Restored", "Reviewed", "Saved"}


class Echo(NamedTuple):
    id: str
    text: str  # without the date and the marks
    comment: str | None  # what the caller wrote before the id

    def repeats(self, note_text: str) -> bool:
        shown = one_line(note_text)
        is_part = len(shown) > WIDTH and self.text.strip("…") in shown
        return self.comment is None and (is_part or self.text.rstrip(".") == shown.rstrip("."))


def read_echo(line: str) -> Echo | None:
    if not (match := _LINE.fullmatch(line.strip())):
        return None
    text = _MARKS_AT_THE_END.sub("", match["text"])
    if text.endswith('")'):
        text = text.partition(' (from: "')[0]
    return Echo(match["id"], text, None if match["label"] in _OWN_LABELS else match["label"])
