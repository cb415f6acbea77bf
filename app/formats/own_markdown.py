"""Our own Markdown export, read back."""

import io
import json
import re

from ..domain.errors import Invalid
from ..domain.note import MAX_TEXT
from .coerce import TOO_LONG
from .fields import keeping_repeats
from .markdown_export import FIELDS_CLOSE, FIELDS_OPEN, SETTINGS_OPEN, TITLE, quotation_of, unquoted
from .notebooks import CLASSIC, add_record, read_settings
from .reading import FileReading
from .text import FileText

# What the export shows for people to read, and the comment says again.
_SHOWN = re.compile(rf"## \d{{4}}-\d\d-\d\d · |- (?:Tags|Source|Original): |{TITLE}\s*\Z")
# No note within the limits takes more, even with every character escaped.
_LONGEST = 16 * MAX_TEXT


def is_export(text: FileText) -> bool:
    if TITLE not in text.head[:200]:
        return False
    has_only_title = len(text.head) < len(TITLE) + 8
    return has_only_title or bool(text.find(f"(?m)^{FIELDS_OPEN}"))


def read(reading: FileReading) -> None:
    reading.batch.format = "markdown"
    reading.batch.is_export = True
    reading.batch.settings = CLASSIC
    quotation = io.StringIO()
    for number, line in reading.lines(reading.text, -1 if reading.keeps_long else _LONGEST + 1):
        if not quotation.tell():  # a note's place is its first line
            reading.place = f"line {number}"
        if line.startswith(">"):
            if reading.keeps_long or quotation.tell() <= _LONGEST:
                quotation.write(line)
        elif line.startswith(SETTINGS_OPEN):
            read_settings(reading, number, _fields(line[len(SETTINGS_OPEN) : 1000], number))
        elif line.startswith(FIELDS_OPEN) or (line.startswith("## ") and quotation.tell()):
            _add(reading, quotation.getvalue(), line if line.startswith(FIELDS_OPEN) else "", number)
            quotation = io.StringIO()
        elif line.strip() and not _SHOWN.match(line[:100].replace("\xa0", " ")):
            reading.place = f"line {number}"
            reading.skip("a note in an export is a quotation, which starts with >", line[:200].strip())
    if quotation.tell():
        _add(reading, quotation.getvalue(), "", 0)


def _add(reading: FileReading, quotation: str, comment: str, number: int) -> None:
    if not reading.keeps_long and max(len(quotation), len(comment)) > _LONGEST:
        reading.skip(TOO_LONG, quotation[2:200])
        return
    text = unquoted(quotation.removesuffix("\n").split("\n"))
    fields = _fields(comment, number) if comment else {}
    exact = fields.get("text")
    # The comment's text is only the quotation's exact spelling. Where they disagree, one of them was edited.
    if text and isinstance(exact, str) and unquoted(quotation_of(exact)) != text:
        reading.warn("the quotation and the text in its comment differ, and the quotation was taken.")
        del fields["text"]
    add_record(reading, {"text": text, **fields})


def _fields(comment: str, number: int) -> dict[str, object]:
    written = comment.rstrip().removeprefix(FIELDS_OPEN).removesuffix(FIELDS_CLOSE)
    try:
        fields = json.loads(written, object_pairs_hook=keeping_repeats)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise Invalid(f"Line {number}: the JSON in this comment is broken. Correct it, or remove the line.")
    return fields
