"""Free-form Markdown and plain text: a note for each bullet, paragraph, table row and code block.

A note has to stand alone, so it starts with the headings and bullets above it: "Alice: Likes tea".
"""

import re
from collections import deque
from dataclasses import dataclass
from datetime import UTC, date
from pathlib import PurePath
from urllib.parse import unquote

from ..domain.note import MAX_TEXT
from ..domain.times import moment_of
from ..domain.unicode import UNSTORABLE
from ..language.dates import WEEKDAYS
from . import front_matter
from .batch import Collector, id_from_content
from .coerce import TOO_LONG, add_note
from .dates import Ambiguous, find_date
from .fields import Fields
from .markdown_blocks import Block, blocks
from .markdown_export import ARCHIVED
from .markdown_facts import FIELD, join_records, split_lines
from .report import quoted

_MAX_LABEL = 100
_MAX_DEPTH = 12
_MAX_LINKS = 2000
# A heading made of these words alone names the file, not a subject. Unless it is only a time: "Monday", "Daily".
_WEEKDAY = "|".join(WEEKDAYS)
_FILING_WORDS = "memory|memories|md|notes?|long|term|log|journal|index|my|your|for|of|the|misc|general|daily"
_FILING = re.compile(rf"(?:[\W_]|(?:{_FILING_WORDS}|{_WEEKDAY})\b)*+", re.IGNORECASE)
_NAMES_A_TIME = re.compile(rf"\b(?:{_WEEKDAY})\b|^\W*daily\W*$", re.IGNORECASE)
_FILE_TITLE = re.compile(
    r"^\W*(?:memory\s*[-–—:(]|\w+\.md\b)"
    r"|\b(?:project|agent|assistant|claude|code|user|team|personal|working|auto|term|persistent|shared|session|\w+['’]s)"
    r"[ -]memor(?:y|ies)(?: (?:index|file|bank|notes))?\W*$|^\W*(?:(?:project|agent) (?:notes|context)|memory bank)$",
    re.IGNORECASE,
)
_MARKUP = re.compile(rb"^(?:#+ |[-*+] |---)", re.MULTILINE)
_INDEX_ENTRY = re.compile(
    r"\[([^\]\n]*+)\]\((?!\w+:)<?([^)#>\n]{1,300}?\.md)>?(?:#[^)\n]*+)?\)[\s:–—-]*+", re.IGNORECASE
)
_ARCHIVE_FIELD = re.compile(r"Source: (?P<source>.*)|Category: (?P<category>[^|]*+)\| Archived: (?P<created>.*)")
# OpenClaw's mark over a bullet: <!-- observed: 2026-01-05 | status: superseded -->
_OBSERVED = re.compile(r"\b(?:observed|status)\s*:", re.IGNORECASE)
_OUTDATED = re.compile(r"\bstatus\s*:\s*(?:superseded|archived|outdated|deprecated|obsolete|replaced)", re.IGNORECASE)
# What its USER.md holds before anyone has filled it in.
_TEMPLATE = re.compile(
    r"(?:\*\*[^*]++\*\* )?[_*]\(.*\)[_*]|[_*]Learn about the .*|The more you know, the .*", re.DOTALL
)
_PUNCTUATION = " \t:,–—-()[]|*_"


@dataclass
class _Item:
    """A heading, bullet or paragraph. Alone it is a note; with blocks under it, it is their label."""

    block: Block
    label: str
    former_label: str  # as format 1's importer read it
    day: date | None = None
    is_archived: bool = False
    is_used: bool = False  # whether some note already holds its words


def read(data: bytes, notes: Collector, **shared: object) -> None:
    """Add the notes in `data`, each with the `shared` fields."""
    reader = _Reader(notes, shared)
    found = blocks(data, notes.lines(data))
    if notes.name.lower().endswith(".txt") or not _MARKUP.search(data):
        found = split_lines(found)
    for block in join_records(found):
        reader.take(block)
    reader.leave(heading_level=0)


class _Reader:
    def __init__(self, notes: Collector, shared: Fields) -> None:
        self._notes = notes
        self._headings: list[_Item] = []
        self._parents: list[_Item] = []
        self._marks: deque[Block] = deque(maxlen=100)  # comments that wait for their block
        self._archived: tuple[int, Fields] | None = None
        self._title = ""
        notes.place = "the file's name"
        self._date = notes.batch.day = self._dated(PurePath(notes.name).name)[0]
        self._shared: Fields = {"source": notes.name, **shared}

    def take(self, block: Block) -> None:
        self._notes.place = f"line {block.line}"
        if block.kind == "comment" and _OBSERVED.search(block.text):
            self._marks.append(block)
        elif block.kind == "comment":
            self._notes.warn("comment", "an HTML comment was left out.")
        elif block.kind == "front matter":
            self._front_matter(block)
        elif self._archived and block.kind == "bullet" and (field := _ARCHIVE_FIELD.fullmatch(block.text)):
            self._archived[1].update({name: value.strip() for name, value in field.groupdict().items() if value})
        elif block.kind == "heading":
            self._heading(block)
        elif block.kind == "too long":
            self._notes.skip(TOO_LONG, block.text)
        elif block.text.strip():
            self._content(block)

    def leave(self, heading_level: int) -> None:
        """End the open bullets, and the headings of this level and deeper."""
        self._end_archived()
        while self._parents:
            self._add(self._parents.pop())
        while self._headings and self._headings[-1].block.depth >= heading_level:
            heading = self._headings.pop()
            if len(heading.label.split()) > 2 or (heading.label and heading.day and not heading.is_used):
                self._add(heading)
            elif heading.label and not heading.is_used:
                self._notes.place = f"line {heading.block.line}"
                self._notes.skip("it is a heading with nothing under it", heading.label)

    def _heading(self, block: Block) -> None:
        self.leave(block.depth)
        if block.text.startswith(ARCHIVED):
            text = block.text.removeprefix(ARCHIVED).strip().replace("&lt;", "<")
            self._archived = block.line, {"text": text, "archived": True}
            return
        self._notes.place = f"line {block.line}"
        day, label = self._dated(block.text)
        former = "" if _FILING.fullmatch(label) or label.lower() == self._title.lower() else label
        if block.depth == 1 and len(label) <= _MAX_LABEL and _FILE_TITLE.search(label):
            label = ""
        elif not _NAMES_A_TIME.search(label) or day or self._date:
            label = former
        self._push(self._headings, self._marked(_Item(block, label, former, day)))

    def _content(self, block: Block) -> None:
        self._end_archived()
        while self._parents and not _holds(self._parents[-1], block):
            self._add(self._parents.pop())
        self._notes.place = f"line {block.line}"
        text, day = self._record(block) if block.kind == "record" else (block.text, self._opening_date(block.text))
        if block.kind == "bullet" and (entry := _INDEX_ENTRY.match(text)):
            if len(links := self._notes.batch.links) < _MAX_LINKS and unquote(entry[2]) not in links:
                links.append(unquote(entry[2]))
            if entry.end() == len(text):
                self._notes.skip("it is only a link to another file", entry[2])
                for above in self._headings:
                    above.is_used = True
                return
            text = f"{entry[1]}: {text[entry.end() :]}"
        item = self._marked(_Item(block, text, block.former or text, day))
        if len(self._parents) < _MAX_DEPTH and (block.kind == "bullet" or _is_lead_in(block)):
            self._push(self._parents, item)
        elif text:
            self._add(item)
            if block.kind == "paragraph" and self._parents and self._parents[-1].block.kind == "paragraph":
                self._parents.pop()  # a label ends with its paragraph

    def _record(self, block: Block) -> tuple[str, date | None]:
        """A record's text and date. The date is also that of whatever else is under the same heading."""
        for line in block.lines:
            field = FIELD.fullmatch(line)
            if field and field["name"].lower() in ("date", "decided"):
                day, rest = self._dated(field["value"])
                if day:
                    for above in [*self._headings, *self._parents][-1:]:
                        above.day = day
                    return _record_text([other for other in block.lines if rest or other is not line]), day
        return _record_text(block.lines), None

    def _marked(self, item: _Item) -> _Item:
        while self._marks and self._marks[0].line <= item.block.line:
            mark = self._marks.popleft().text
            item.day, item.is_archived = self._dated(mark)[0] or item.day, bool(_OUTDATED.search(mark))
        return item

    def _push(self, stack: list[_Item], item: _Item) -> None:
        # Too long to repeat before every note under it: it is a note itself, and they get its first words.
        if len(item.label) > _MAX_LABEL:
            self._add(item)
            item.label = item.former_label = item.label[: _MAX_LABEL - 20].rsplit(" ", 1)[0] + "…"
        stack.append(item)

    def _add(self, item: _Item) -> None:
        if item.is_used:
            return
        self._notes.place = f"line {item.block.line}"
        field = FIELD.fullmatch(item.label) if item.block.kind != "heading" else None
        if (field and not field["value"]) or _TEMPLATE.fullmatch(item.label):
            self._notes.skip("it is a label or a template with nothing filled in", item.label)
            return
        above = [*self._headings, *self._parents]
        dates = [*(part.day for part in (item, *reversed(above)) if part.day), self._date]
        fields = {**self._shared, "text": _labelled([part.label for part in above], item.label, item.block)}
        if dates[0]:
            fields |= {"created": dates[0].isoformat(), "last_stated": None}
        fields["archived"] = any(part.is_archived for part in (item, *above))
        # A file's time of change moves at each save. In the ids, it would bring back the notes that were archived.
        if id := add_note(self._notes, fields, dates_id=bool(fields.get("created"))):
            self._notes.batch.former_ids[id] = tuple(_former_ids(item, above, dates) - {id})
        for part in (item, *above):
            part.is_used = True

    def _end_archived(self) -> None:
        if self._archived:
            self._notes.place = f"line {self._archived[0]}"
            add_note(self._notes, self._archived[1])
            self._archived = None
            for heading in self._headings:
                heading.is_used = True

    def _front_matter(self, block: Block) -> None:
        title, description, shared = front_matter.read(block.lines, self._notes)
        self._shared |= shared
        self._date = None if "created" in shared else self._date
        self._title = "" if _FILING.fullmatch(self._dated(title)[1]) else title
        # Above all other headings, at level 0.
        self._headings.append(_Item(block, "" if _FILE_TITLE.search(title) else self._title, self._title))
        if description:
            self._add(_Item(block, description, description))

    def _dated(self, text: str) -> tuple[date | None, str]:
        """The date in a heading, and the heading without it where the date only files what is under it."""
        try:
            found = find_date(text[: 2 * _MAX_LABEL], self._notes.day_first)
        except Ambiguous:
            cause = f"the date in {quoted(text)} could have the day or the month first"
            self._notes.warn("ambiguous date", f"{cause}, so it dates no note. Write it as YYYY-MM-DD.")
            return None, text
        if not found:
            return None, text
        day, start, end = found
        before, after = text[:start].strip(_PUNCTUATION), text[end:].strip(_PUNCTUATION)
        return day, text if before and after else before or after

    def _opening_date(self, text: str) -> date | None:
        """A log's entry: "2025-05-03: moved the database"."""
        head = text[:40].lstrip("*_[(")
        try:
            found = find_date(head, self._notes.day_first) if head[:1].isdigit() else None
        except Ambiguous:
            return None
        return found[0] if found and found[1] == 0 else None


def _former_ids(item: _Item, above: list[_Item], dates: list[date | None]) -> set[str]:
    """As format 1's importer may have had them. It put no label before a paragraph, and took its lines as one."""
    is_alone = item.block.kind == "paragraph" or (item.block.former and item.block.kind != "record")
    labels = [part.former_label for part in above if not (is_alone and part.block.kind == "paragraph")]
    text = UNSTORABLE.sub("", _labelled(labels, item.former_label, item.block))
    return {id_from_content(text, day and moment_of(day, UTC)) for day in (*dates, None)}


def _is_lead_in(block: Block) -> bool:
    text = block.lines[-1]
    is_bold_line = len(block.lines) == 1 and text.startswith("**") and text.endswith("**")
    return block.kind == "paragraph" and (text.rstrip("*_").endswith((":", "：")) or is_bold_line)


def _holds(parent: _Item, block: Block) -> bool:
    if parent.block.kind != "paragraph":
        return block.depth > parent.block.depth
    if block.kind != "paragraph":
        return block.depth >= parent.block.depth
    # A sentence in bold is no label.
    is_label = parent.label.rstrip("*_").endswith((":", "：")) or len(parent.label.split()) <= 3
    return is_label and not parent.is_used and not _is_lead_in(block)


def _record_text(fields: list[str]) -> str:
    return "; ".join(field.replace("**", "") for field in fields).replace(":; ", ": ")


def _labelled(labels: list[str], text: str, block: Block) -> str:
    plain = (" ".join(label.replace("**", "").split()).rstrip(":：") for label in labels)
    start = " > ".join(filter(None, plain))
    labelled = start + (":\n" if block.kind == "code" else ": ") + text
    return labelled if start and len(labelled) <= MAX_TEXT else text
