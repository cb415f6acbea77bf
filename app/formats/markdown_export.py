"""Notes as Markdown: the export, which own_markdown.py reads back, and the archive's blocks."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain

import msgspec

from ..domain.batches import batched
from ..domain.curve import NotebookSettings
from ..domain.note import Note
from ..domain.times import whole_second

TITLE = "# Ebbnote notebook"
FIELDS_OPEN, FIELDS_CLOSE = "<!-- ebbnote ", " -->"
SETTINGS_OPEN = f"{FIELDS_OPEN}settings "
ARCHIVED = "[Archived]"
ARCHIVE_FIELD = re.compile(
    r"[-*+] +(?:Source: (?P<source>.*)|Category: (?P<category>[^|]*+)\| Archived: (?P<created>.*))"
)

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
_STRUCTURE_TAG = re.compile(r"<(?=/?(?:h[1-6]|li|br)\b)", re.IGNORECASE)


def markdown(notes: Iterable[Note], settings: NotebookSettings | None = None) -> Iterator[bytes]:
    """Each note's text as a quotation, and its other fields in a comment, so that importing it loses nothing."""
    head = f"{TITLE}\n"
    if settings:
        head += f"\n{SETTINGS_OPEN}{msgspec.json.encode(settings).decode()}{FIELDS_CLOSE}\n"
    sections = map(str.encode, chain([head], map(_section, notes)))
    return map(b"".join, batched(sections, len, most_items=1000, most_size=65_536))


def archive_block(note: Note, now: datetime) -> str:
    """The memory-ebbinghaus skill's block. Text and source stay on one line each, where they can forge nothing."""
    text, source = (_STRUCTURE_TAG.sub("&lt;", _one_line(part)) for part in (note.text, note.source))
    source_line = f"- Source: {source}\n" if source else ""
    return f"\n### {ARCHIVED} {text}\n{source_line}- Category: {note.category} | Archived: {whole_second(now).date()}\n"


def archived_fields(lines: list[str]) -> dict[str, object]:
    """Of such a block, given its heading's text and its bullets."""
    fields = {"text": lines[0].removeprefix(ARCHIVED).strip().replace("&lt;", "<"), "archived": True}
    for bullet in filter(None, map(ARCHIVE_FIELD.fullmatch, lines[1:])):
        fields |= {name: value.strip() for name, value in bullet.groupdict().items() if value}
    return fields


def quotation_of(text: str) -> list[str]:
    return [f"> {_no_html(_CONTROL.sub(' ', line))}".rstrip() for line in text.splitlines()]


def unquoted(lines: Iterable[str]) -> str:
    return "\n".join(line.rstrip()[1:].removeprefix(" ") for line in lines).replace("&lt;", "<")


def _section(note: Note) -> str:
    quotation = quotation_of(note.text)
    fields = msgspec.to_builtins(note)
    # The comment holds the text only where the quotation cannot.
    if unquoted(quotation) == note.text:
        del fields["text"]
    comment = msgspec.json.encode(fields).decode().replace("<", r"\u003c").replace(">", r"\u003e")
    marks = [mark for mark, is_set in (("pinned", note.pinned), ("archived", note.archived)) if is_set]
    heading = " · ".join([str(note.last_stated.date()), note.id, note.category, *marks])
    details = (("Tags", ", ".join(note.tags)), ("Source", note.source), ("Original", note.original))
    listed = "".join(f"- {name}: {_no_html(_one_line(value))}\n" for name, value in details if value)
    text = "\n".join(quotation)
    return f"\n## {heading}\n\n{text}\n\n{listed}{FIELDS_OPEN}{comment}{FIELDS_CLOSE}\n"


def _one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def _no_html(text: str) -> str:
    return text.replace("<", "&lt;")
