"""Our own Markdown export, read back."""

import re

from ..domain.errors import Invalid
from ..domain.note import MAX_TEXT
from .batch import Batch, Collector
from .coerce import TOO_LONG
from .json_scanner import parse
from .markdown_export import FIELDS_CLOSE, FIELDS_OPEN, SETTINGS_OPEN, TITLE, quotation_of, unquoted
from .notebooks import add_record, read_settings

_COMMENT = f"\n{FIELDS_OPEN}".encode()
# What the export shows for people to read, and the comment says again.
_SHOWN = re.compile(rb"## \d{4}-\d\d-\d\d \xc2\xb7 |- (?:Tags|Source|Original): |%s\s*\Z" % TITLE.encode())
# No note within the limits takes more, even with every character escaped.
_MAX_BYTES = 16 * MAX_TEXT


def is_export(data: bytes) -> bool:
    return TITLE.encode() in data[:200] and (_COMMENT in data or len(data) < len(TITLE) + 8)


def read(data: bytes, notes: Collector) -> Batch:
    notes.batch.is_export = True
    quotation = bytearray()
    for number, line in notes.lines(data):
        if not quotation:  # a note's place is its first line
            notes.place = f"line {number}"
        if line.startswith(b">"):
            if notes.keeps_long or len(quotation) <= _MAX_BYTES:
                quotation += line
        elif line.startswith(SETTINGS_OPEN.encode()):
            notes.place = f"line {number}"
            read_settings(notes, _fields(line[len(SETTINGS_OPEN) : 1000], number))
        elif line.startswith(FIELDS_OPEN.encode()):
            _add(notes, quotation, line, number)
        elif line.startswith(b"## ") and quotation:
            _add(notes, quotation, b"", number)
        elif not line.isspace() and not _SHOWN.match(line[:100].replace(b"\xc2\xa0", b" ")):
            notes.place = f"line {number}"
            notes.skip(
                "a note in an export is a quotation, which starts with >", line[:200].decode(errors="ignore").strip()
            )
    if quotation:
        _add(notes, quotation, b"", 0)
    return notes.finish("markdown")


def _add(notes: Collector, quotation: bytearray, comment: bytes, number: int) -> None:
    if not notes.keeps_long and max(len(quotation), len(comment)) > _MAX_BYTES:
        notes.skip(TOO_LONG, quotation[2:200].decode(errors="ignore"))
    else:
        text = unquoted(quotation.decode().removesuffix("\n").split("\n"))
        fields = _fields(comment, number) if comment else {}
        exact = fields.get("text")
        # The comment's text is only the quotation's exact spelling. Where they disagree, one of them was edited.
        if text and isinstance(exact, str) and unquoted(quotation_of(exact)) != text:
            notes.warn("two texts", "the quotation and the text in its comment differ, and the quotation was taken.")
            del fields["text"]
        add_record(notes, {"text": text, **fields})
    quotation.clear()


def _fields(comment: bytes, number: int) -> dict[str, object]:
    try:
        fields = parse(comment.rstrip().removeprefix(FIELDS_OPEN.encode()).removesuffix(FIELDS_CLOSE.encode()))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise Invalid(f"Line {number}: the JSON in this comment is broken. Correct it, or remove the line.")
    return fields
