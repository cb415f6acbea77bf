"""Free-form Markdown and plain text: a note for each bullet, paragraph, table row and code block.

A note has to stand alone, so it starts with the headings and bullets above it: "Alice: Likes tea".
"""

import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import chain, pairwise
from pathlib import PurePath
from urllib.parse import unquote

from ..language.vocabulary import WEEKDAYS
from . import front_matter
from . import markdown_labels as labels
from .coerce import TOO_LONG, add_note
from .dates import Ambiguous, find_date, split_stamp
from .fields import LooseFields
from .markdown_blocks import LONGEST_LINE, Block, blocks
from .markdown_export import ARCHIVED
from .markdown_facts import FIELD, LISTED, closing_words_first, introduces, is_label, join_records, split_lines
from .reading import FileReading
from .text import FileText

_MAX_TITLE = 100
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
_MARKUP = r"(?m)^(?:#+ |[-*+] |---)"
_INDEX_ENTRY = re.compile(
    r"\[([^\]\n]*+)\]\((?!\w+:)<?([^)#>\n]{1,300}?\.md)>?(?:#[^)\n]*+)?\)[\s:–—-]*+", re.IGNORECASE
)
_ARCHIVE_FIELD = re.compile(r"Source: (?P<source>.*)|Category: (?P<category>[^|]*+)\| Archived: (?P<created>.*)")
# OpenClaw's mark over a bullet: <!-- observed: 2026-01-05 | status: superseded -->
_OBSERVED = re.compile(r"\b(?:observed|status)\s*:", re.IGNORECASE)
_OUTDATED = re.compile(r"\bstatus\s*:\s*(?:superseded|archived|outdated|deprecated|obsolete|replaced)", re.IGNORECASE)
# What its USER.md holds before anyone has filled it in.
_TEMPLATE = re.compile(
    r"(?:\*\*[^*]++\*\* )?[_*]\(.*\)[_*]|[_*]Learn about the .*|The more you know, the .*|</[\w-]+>|:::", re.DOTALL
)
_BOLD = re.compile(r"(?<!/)\*\*(?!/)")  # and not the ** of a path's pattern
_CUT_STAMP = re.compile(r"\s[(\[][\w ]+\Z")  # what is left of "(updated 2025-06-01)" without its date
_PUNCTUATION = " \t:,–—-()[]|*_"


@dataclass
class _Item:
    """A heading, bullet or paragraph. Alone it is a note; with blocks under it, it is their label."""

    block: Block
    label: str
    day: date | None = None
    is_archived: bool = False
    is_used: bool = False  # whether some note already holds its words
    first_child: Block | None = None
    first_listed: Block | None = None


def read(text: FileText, reading: FileReading, **shared: object) -> None:
    """Add the notes in `text`, each with the `shared` fields."""
    reader = _Reader(reading, shared)
    found = blocks(text, reading.lines(text, LONGEST_LINE))
    if reading.name.lower().endswith(".txt") or not text.find(_MARKUP):
        found = split_lines(found)
    for block, following in pairwise(chain(closing_words_first(join_records(found)), [Block("end", 0)])):
        reader.take(block, following)
    reader.leave(heading_level=0)


class _Reader:
    def __init__(self, reading: FileReading, shared: LooseFields) -> None:
        self._reading = reading
        self._headings: list[_Item] = []
        self._parents: list[_Item] = []
        self._marks: deque[Block] = deque(maxlen=100)  # comments that wait for their block
        self._archived: tuple[int, LooseFields] | None = None
        self._title = ""
        reading.place = "the file's name"
        self._date = reading.day = self._dated(PurePath(reading.name).name)[0]
        self._shared: LooseFields = {"source": reading.name, **shared}

    def take(self, block: Block, following: Block) -> None:
        self._reading.place = f"line {block.line}"
        if block.kind == "comment" and _OBSERVED.search(block.text):
            self._marks.append(block)
        elif block.kind == "comment":
            self._reading.warn("an HTML comment was left out.")
        elif block.kind == "front matter":
            self._front_matter(block)
        elif self._archived and block.kind == "bullet" and (field := _ARCHIVE_FIELD.fullmatch(block.text)):
            self._archived[1].update({name: value.strip() for name, value in field.groupdict().items() if value})
        elif block.kind == "heading":
            self._heading(block)
        elif block.kind == "too long":
            self._reading.skip(TOO_LONG, block.text)
        elif block.kind == "include":
            self._link(block.text, is_all=True)
        elif block.kind == "rule":
            while any(parent.first_child for parent in self._parents) and self._parents[-1].block.kind != "closing":
                self._close_parent()
        elif block.kind == "end":
            while self._close_parent().kind != "closing":
                pass
        elif block.text.strip():
            self._content(block, following)

    def leave(self, heading_level: int) -> None:
        """End the open bullets, and the headings of this level and deeper."""
        self._end_archived()
        while self._parents:
            self._close_parent()
        while self._headings and self._headings[-1].block.depth >= heading_level:
            heading = self._headings.pop()
            if len(heading.label.split()) > 2 or (heading.label and heading.day and not heading.is_used):
                self._add(heading)
            elif heading.label and not heading.is_used:
                self._reading.place = f"line {heading.block.line}"
                self._reading.skip("it is a heading with nothing under it", heading.label)

    def _close_parent(self) -> Block:
        self._add(parent := self._parents.pop())
        return parent.block

    def _heading(self, block: Block) -> None:
        # "Never do these:" directly above a lower heading stands over it, and over the headings beside it.
        lead_in = self._parents[-1] if self._parents and not self._parents[-1].first_child else None
        is_lower = not self._headings or block.depth > self._headings[-1].block.depth
        if lead_in and is_lower and lead_in.block.kind == "paragraph" and labels.leads_in(lead_in.label):
            lead_in.block.depth = block.depth - 1
            self._headings.append(self._parents.pop())
        self.leave(block.depth)
        above = self._headings[-1] if self._headings else None
        if above and above.block.kind == "paragraph" and labels.opposes(block.text, above.label):
            self._add(self._headings.pop())
        if block.text.startswith(ARCHIVED):
            text = block.text.removeprefix(ARCHIVED).strip().replace("&lt;", "<")
            self._archived = block.line, {"text": text, "archived": True}
            return
        self._reading.place = f"line {block.line}"
        day, label = self._dated(block.text)
        label = _CUT_STAMP.sub("", label) if day else label
        is_timetable = _NAMES_A_TIME.search(label) and not day and not self._date
        is_filing = _FILING.fullmatch(label) or label.lower() == self._title.lower()
        if (is_filing and not is_timetable) or (block.depth == 1 and _is_file_title(label)):
            label = ""
        self._push(self._headings, self._marked(_Item(block, label, day)))

    def _content(self, block: Block, following: Block) -> None:
        self._end_archived()
        while self._parents and not _holds(self._parents[-1], block, following):
            self._close_parent()
        for parent in self._parents[-1:]:
            parent.first_child = parent.first_child or block
        for parent in self._parents if block.kind in LISTED else ():
            parent.first_listed = parent.first_listed or block
        self._reading.place = f"line {block.line}"
        text, day = self._record(block) if block.kind == "record" else self._unstamped(block)
        if block.kind == "bullet" and (entry := _INDEX_ENTRY.match(text)):
            self._link(unquote(entry[2]), is_all=entry.end() == len(text))
            if entry.end() == len(text):
                return
            text = f"{entry[1]}: {text[entry.end() :]}"
        item = self._marked(_Item(block, text, day))
        if block.kind in ("bullet", "record", "closing") or is_label(block):
            self._push(self._parents, item)
        elif introduces(block, following) and not _TEMPLATE.fullmatch(text):
            if labels.is_sentence(text) and not labels.ends_pointing(text):  # it says something by itself too
                self._add(item)
            item.label = text.removesuffix(".")
            self._push(self._parents, item)
        else:
            self._add(item)
            above = self._parents[-1] if self._parents and block.kind == "paragraph" else None
            # A label ends with its paragraph, unless that only explains a list that is still to come.
            if (
                above
                and above.block.kind == "paragraph"
                and not (labels.leads_in(above.label) or labels.heads_prohibitions(above.label))
            ):
                self._parents.pop()

    def _link(self, target: str, *, is_all: bool) -> None:
        links = self._reading.links
        if len(links) < _MAX_LINKS and target not in links and target.lower().endswith((".md", ".mdc")):
            links.append(target)
        if is_all:
            self._reading.skip("it is only a link to another file", target)
            for above in self._headings:
                above.is_used = True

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
        # Too long to repeat before every note under it: it is a note itself, and they get the sentences that matter.
        if len(item.label) > labels.LONGEST_LABEL:
            self._add(item)
            item.label = labels.shortened(item.label, is_lead_in=item.block.kind == "paragraph")
        stack.append(item)

    def _add(self, item: _Item) -> None:
        if item.is_used:
            return
        self._reading.place = f"line {item.block.line}"
        field = FIELD.fullmatch(item.label) if item.block.kind != "heading" else None
        if not item.label or (field and not field["value"]) or _TEMPLATE.fullmatch(item.label):
            self._reading.skip("it is a label or a template with nothing filled in", item.label or item.block.text)
            return
        above = [*self._headings, *self._parents]
        day = next((part.day for part in (item, *reversed(above)) if part.day), self._date)
        fields = {**self._shared, "text": _labelled([part.label for part in above], item.label, item.block)}
        if day:
            fields |= {"created": day.isoformat(), "last_stated": None}
        fields["archived"] = any(part.is_archived for part in (item, *above))
        # A file's time of change moves at each save. In the ids, it would bring back the notes that were archived.
        add_note(self._reading, fields, dates_id=bool(fields.get("created")))
        for part in (item, *above):
            part.is_used = True

    def _end_archived(self) -> None:
        if self._archived:
            self._reading.place = f"line {self._archived[0]}"
            add_note(self._reading, self._archived[1])
            self._archived = None
            for heading in self._headings:
                heading.is_used = True

    def _front_matter(self, block: Block) -> None:
        title, description, scope, shared = front_matter.read(block.lines, self._reading)
        self._shared |= shared
        self._date = None if "created" in shared else self._date
        self._title = "" if _FILING.fullmatch(self._dated(title)[1]) else title
        # Above all other headings, at level 0.
        self._headings += [
            _Item(block, scope, is_used=True),
            _Item(block, "" if _is_file_title(title) else self._title),
        ]
        if description:
            self._add(item := _Item(block, description))
            if labels.heads_prohibitions(description):
                self._headings.append(item)

    def _dated(self, text: str) -> tuple[date | None, str]:
        """The date in a heading, and the heading without it where the date only files what is under it."""
        try:
            found = find_date(text[: 2 * _MAX_TITLE], self._reading.day_first)
        except Ambiguous:
            cause = "the date in {} could have the day or the month first"
            self._reading.warn(f"{cause}, so it dates no note. Write it as YYYY-MM-DD.", text)
            return None, text
        if not found:
            return None, text
        day, start, end = found
        before, after = text[:start].strip(_PUNCTUATION), text[end:].strip(_PUNCTUATION)
        return day, text if before and after else before or after

    def _unstamped(self, block: Block) -> tuple[str, date | None]:
        """The text without the date on which it was written, and that date."""
        if block.kind not in ("bullet", "paragraph"):
            return block.text, None
        day, text = split_stamp(block.text, self._reading.day_first)
        head = text[:40].lstrip("*_[(")
        with suppress(Ambiguous):
            # A date that opens a sentence, as in "2025-05-03 was the launch", dates it and stays in it.
            found = find_date(head, self._reading.day_first) if not day and head[:1].isdigit() else None
            day = found[0] if found and found[1] == 0 else day
        return text, day


def _is_file_title(label: str) -> bool:
    return len(label) <= _MAX_TITLE and bool(_FILE_TITLE.search(label)) and not labels.prohibits(label)


def _holds(parent: _Item, block: Block, following: Block) -> bool:
    """Whether the block belongs under this bullet or lead-in."""
    above, first = parent.block, parent.first_child
    if above.kind == "closing":
        return True
    if above.kind != "paragraph":
        # "- Never do these:", over items that were not indented.
        is_next = block.kind == "bullet" and block.depth == (first or above).depth == above.depth
        is_item = is_next and not (labels.ends_with_colon(block.text) or labels.leads_in(block.text))
        return block.depth > above.depth or (is_item and labels.leads_in(parent.label))
    listed = parent.first_listed
    if listed and listed.kind == block.kind == "bullet" and listed.depth == block.depth:
        return listed.marker == block.marker
    if block.kind != "paragraph":
        return block.depth >= above.depth
    is_between_items = listed and following.marker == listed.marker and following.kind == listed.kind
    goes_on = labels.adds_more(block.text) or (is_between_items and labels.refers_back(block.text))
    if goes_on and labels.prohibits(parent.label):
        return True
    if is_label(block):  # "Never do these:", then "In production:" and "In staging:"
        has_labels = not first or (is_label(first) and not labels.opposes(block.text, parent.label))
        return has_labels and (labels.leads_in(parent.label) or labels.heads_prohibitions(parent.label))
    if first:  # where no list has come, the paragraphs are the items
        is_item = not (parent.first_listed or is_label(first) or labels.is_closing_tag(block.text))
        return is_item and labels.heads_prohibitions(parent.label)
    if labels.leads_in(parent.label) or labels.heads_prohibitions(parent.label):
        return True
    # A sentence in bold is no label.
    return not parent.is_used and (labels.ends_with_colon(parent.label) or len(parent.label.split()) <= 3)


def _record_text(fields: list[str]) -> str:
    return "; ".join(field.replace("**", "") for field in fields).replace(":; ", ": ")


def _labelled(above: list[str], text: str, block: Block) -> str:
    plain = (" ".join(_BOLD.sub("", label).split()).rstrip(":：") for label in above)
    start = " > ".join(filter(None, plain))
    return start + (":\n" if block.kind == "code" else ": ") + text if start else text
