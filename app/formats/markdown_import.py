"""Free-form Markdown: a note for each bullet, paragraph, table row and code block.

A note has to stand alone, so it starts with the headings and bullets above it: "Alice: Likes tea".
"""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from urllib.parse import unquote

from ..domain.note import CATEGORIES, MAX_TEXT
from .batch import Batch, Collector, quoted
from .coerce import TOO_LONG, add_note, kept_tags, tag_list
from .dates import Ambiguous, find_date
from .fields import Fields
from .markdown_blocks import Block, blocks
from .markdown_export import ARCHIVED

_MAX_LABEL = 100
_MAX_DEPTH = 12
_MAX_LINKS = 10_000
# A heading made of these words alone names the file, not a subject.
_FILING_WORDS = re.compile(
    r"(?:[\W_]|(?:memory|memories|md|notes?|long|term|daily|log|journal|index|my|your|for|of|the|misc|general"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b)*+",
    re.IGNORECASE,
)
_INDEX_ENTRY = re.compile(
    r"\[([^\]\n]*+)\]\((?!\w+:)<?([^)#>\n]{1,300}?\.md)>?(?:#[^)\n]*+)?\)[\s:–—-]*+", re.IGNORECASE
)
_ARCHIVE_FIELD = re.compile(r"Source: (?P<source>.*)|Category: (?P<category>[^|]*+)\| Archived: (?P<created>.*)")
_TAG_MARKS = re.compile(r"""[\[\]#"']""")
_PUNCTUATION = " \t:,–—-()[]|"


@dataclass
class _Parent:
    """A heading, bullet or lead-in. Alone it is a note; with blocks under it, it is their label."""

    block: Block
    label: str
    date: datetime | None
    is_used: bool = False  # whether some note already holds its words


def read(data: bytes, name: str, notes: Collector) -> Batch:
    reader = _Reader(name, notes)
    for block in blocks(data, notes.lines()):
        reader.take(block)
    reader.leave(heading_level=0)
    batch = notes.finish("markdown")
    batch.links = list(reader.links)
    return batch


class _Reader:
    def __init__(self, name: str, notes: Collector) -> None:
        self.links: dict[str, None] = {}
        self._notes = notes
        self._headings: list[_Parent] = []
        self._parents: list[_Parent] = []
        self._archived: tuple[int, Fields] | None = None
        self._title = ""
        notes.place = "the file's name"
        self._date = self._dated(PurePath(name).name)[0]
        self._shared: Fields = {"source": name}

    def take(self, block: Block) -> None:
        self._notes.place = f"line {block.line}"
        if block.kind == "comment":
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
            if len(heading.label.split()) > 2:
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
        date, label = self._dated(block.text)
        is_generic = _FILING_WORDS.fullmatch(label) or label.lower() == self._title.lower()
        self._push(self._headings, _Parent(block, "" if is_generic else label, date))

    def _content(self, block: Block) -> None:
        self._end_archived()
        while self._parents and not _holds(self._parents[-1].block, block):
            self._add(self._parents.pop())
        self._notes.place = f"line {block.line}"
        text = block.text
        if block.kind == "bullet" and (entry := _INDEX_ENTRY.match(text)):
            if len(self.links) < _MAX_LINKS:
                self.links[unquote(entry[2])] = None
            if entry.end() == len(text):
                self._notes.skip("it is only a link to another file", entry[2])
                for above in self._headings:
                    above.is_used = True
                return
            text = f"{entry[1]}: {text[entry.end() :]}"
        parent = _Parent(block, text, self._opening_date(text))
        if len(self._parents) < _MAX_DEPTH and (block.kind == "bullet" or _is_lead_in(block)):
            self._push(self._parents, parent)
        else:
            self._add(parent)

    def _push(self, stack: list[_Parent], parent: _Parent) -> None:
        # Too long to repeat before every note under it: it is a note itself, and they get its first words.
        if len(parent.label) > _MAX_LABEL:
            self._add(parent)
            parent.label = parent.label[: _MAX_LABEL - 20].rsplit(" ", 1)[0] + "…"
        stack.append(parent)

    def _add(self, item: _Parent) -> None:
        if item.is_used:
            return
        above = [*self._headings, *self._parents]
        labels = [label for parent in above if (label := _plain(parent.label))]
        joint = ":\n" if item.block.kind == "code" else ": "
        text = " > ".join(labels) + joint + item.label if labels else item.label
        dates = (parent.date for parent in (item, *reversed(above)) if parent.date)
        date = next(dates, self._date)
        fields = {**self._shared, "text": text if len(text) <= MAX_TEXT else item.label}
        self._notes.place = f"line {item.block.line}"
        add_note(self._notes, {**fields, "created": date.isoformat()} if date else fields)
        for parent in (item, *above):
            parent.is_used = True

    def _end_archived(self) -> None:
        if self._archived:
            self._notes.place = f"line {self._archived[0]}"
            add_note(self._notes, self._archived[1])
            self._archived = None
            for heading in self._headings:
                heading.is_used = True

    def _front_matter(self, block: Block) -> None:
        description = tags = ""
        for name, value in _settings(block.lines).items():
            if name in ("date", "created"):
                self._shared["created"], self._date = value, None
            elif name in ("title", "name") and not self._title and len(value) <= _MAX_LABEL:
                self._title = "" if _FILING_WORDS.fullmatch(self._dated(value)[1]) else value
            elif name in ("description", "summary") and not description:
                description = value
            elif name in ("category", "type") and value.lower() in CATEGORIES:
                self._shared["category"] = value
            elif name in ("tags", "category", "type"):
                tags += f",{_TAG_MARKS.sub('', value)}"
            elif value:
                self._notes.leave_out(name)
        # Once, here: a long list would cost its length again for every note in the file.
        self._shared["tags"] = list(kept_tags(self._notes, tag_list(self._notes, tags)))
        self._headings.append(_Parent(block, self._title, None))  # above all others, at level 0
        if description:
            self._add(_Parent(block, description, None))

    def _dated(self, text: str) -> tuple[datetime | None, str]:
        """The date in a heading, and the heading without it where the date only files what is under it."""
        try:
            found = find_date(text[: 2 * _MAX_LABEL], self._notes.day_first)
        except Ambiguous:
            cause = f"the date in {quoted(text)} could have the day or the month first"
            self._notes.warn("ambiguous date", f"{cause}, so it dates no note. Write it as YYYY-MM-DD.")
            return None, text
        if not found:
            return None, text
        date, start, end = found
        before, after = text[:start].strip(_PUNCTUATION + "*_"), text[end:].strip(_PUNCTUATION + "*_")
        return date, text if before and after else before or after

    def _opening_date(self, text: str) -> datetime | None:
        """A log's entry: "2025-05-03: moved the database"."""
        head = text[:40].lstrip("*_[(")
        try:
            found = find_date(head, self._notes.day_first) if head[:1].isdigit() else None
        except Ambiguous:
            return None
        return found[0] if found and found[1] == 0 else None


def _is_lead_in(block: Block) -> bool:
    text = block.lines[-1]
    is_bold_line = len(block.lines) == 1 and text.startswith("**") and text.endswith("**")
    return block.kind == "paragraph" and (text.rstrip("*_").endswith((":", "：")) or is_bold_line)


def _holds(parent: Block, block: Block) -> bool:
    if parent.kind == "paragraph":
        return block.kind != "paragraph" and block.depth >= parent.depth
    return block.depth > parent.depth


def _plain(label: str) -> str:
    return " ".join(label.replace("**", "").split()).rstrip(":：")


def _settings(lines: list[str]) -> dict[str, str]:
    """As much YAML as front matter uses: `name: value`, and lists or folded text on the lines below."""
    settings: dict[str, str] = {}
    name = ""
    for line in lines:
        key, colon, value = line.partition(":")
        if colon and key[:1].isalpha():
            name = key.strip().lower()
            if name in settings:
                name += " (again)"  # so that it is reported as left out
            settings[name] = "" if value.strip() in (">", "|", ">-", "|-") else value.strip().strip("\"'")
        elif line.strip():
            joint = "," if line.lstrip().startswith("- ") else " "
            settings[name] = f"{settings.get(name, '')}{joint}{line.strip().removeprefix('- ')}".strip(", ")
    return settings
