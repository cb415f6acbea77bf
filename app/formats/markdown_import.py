"""Free-form Markdown and plain text: a note for each bullet, paragraph, table row and code block.

A note has to stand alone, so it starts with the headings and bullets above it: "Alice: Likes tea".
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import chain, pairwise
from pathlib import PurePath
from urllib.parse import unquote

from ..language import lead_ins
from ..language.vocabulary import WEEKDAYS
from . import front_matter
from .coerce import TOO_LONG, add_note
from .dates import Ambiguous, find_date, split_stamp
from .fields import OUTDATED, LooseFields
from .markdown_blocks import END, LONGEST_LINE, Block, blocks
from .markdown_export import ARCHIVE_FIELD, ARCHIVED
from .markdown_facts import FIELD, join_archived, join_records, split_lines, with_verdicts
from .markdown_outline import TEMPLATE, Item, Outline
from .reading import FileReading
from .text import FileText

_LONGEST_TITLE = 100
_MOST_LINKS = 2000
_MARKUP = r"(?m)^(?:#+ |[-*+] |---)"
# A heading made of these words alone names the file, not a subject. Unless it is only a time: "Monday", "Daily".
_WEEKDAY = "|".join(WEEKDAYS)
_FILING_WORDS = "memory|memories|md|notes?|long|term|log|journal|index|my|your|for|of|the|misc|general|daily"
_FILING = re.compile(rf"(?i)(?:[\W_]|(?:{_FILING_WORDS}|{_WEEKDAY})\b)*+")
_NAMES_A_TIME = re.compile(rf"(?i)\b(?:{_WEEKDAY})\b|^\W*daily\W*$")
_WHOSE = r"project|agent|assistant|claude|code|user|team|personal|working|auto|term|persistent|shared|session|\w+['’]s"
_FILE_TITLE = re.compile(
    r"(?i)^\W*(?:memory\s*[-–—:(]|\w+\.md\b)"
    rf"|\b(?:{_WHOSE})[ -]memor(?:y|ies)(?: (?:index|file|bank|notes))?\W*$"
    r"|^\W*(?:(?:project|agent) (?:notes|context)|memory bank)$"
)
_INDEX_ENTRY = re.compile(r"(?i)\[([^\]\n]*+)\]\((?!\w+:)<?([^)#>\n]{1,300}?\.md)>?(?:#[^)\n]*+)?\)[\s:–—-]*+")
# OpenClaw's mark over a bullet: <!-- observed: 2026-01-05 | status: superseded -->
_MARK = re.compile(r"(?i)\b(?:observed|status)\s*:")
_MARKED_OUTDATED = re.compile(rf"(?i)\bstatus\s*:\s*(?:{'|'.join(OUTDATED)})")
_BOLD = re.compile(r"(?<!/)\*\*(?!/)")  # and not the ** of a path's pattern
_CUT_STAMP = re.compile(r"\s[(\[][\w ]+\Z")  # what is left of "(updated 2025-06-01)" without its date
_PUNCTUATION = " \t:,–—-()[]|*_"


def read(text: FileText, reading: FileReading, **shared: object) -> None:
    """Add the notes in `text`, each with the `shared` fields."""
    _MarkdownReader(reading, {"source": reading.name, **shared}).read(text)


class _MarkdownReader:
    def __init__(self, reading: FileReading, shared: LooseFields) -> None:
        self._reading = reading
        self._shared = shared
        self._outline = Outline(self._add, self._add_heading)
        self._marks: deque[Block] = deque(maxlen=1000)  # comments that wait for their block
        self._title = ""
        self._used_verdict = ""
        self._lead_in = lead_ins.in_name(str(shared["source"]))
        reading.place = "the file's name"
        self._day = reading.day = self._dated(PurePath(reading.name).name)[0]

    def read(self, text: FileText) -> None:
        found = self._without_comments(blocks(text, self._reading.lines(text, LONGEST_LINE)))
        if self._reading.name.lower().endswith(".txt") or not text.find(_MARKUP):
            found = split_lines(found)
        found = with_verdicts(join_records(join_archived(found)))
        for block, following in pairwise(chain(found, [END])):
            self._move_to(block)
            match block.kind:
                case "front matter":
                    self._front_matter(block)
                case "heading":
                    self._heading(block)
                case "archived":
                    self._archived(block)
                case "too long":
                    self._reading.skip(TOO_LONG, block.text)
                case "include":
                    self._link(block.text, is_alone=True)
                case "rule":
                    self._outline.end_lists()
                case "verdict":
                    self._outline.make_way_for(block, following)
                    if block.text != self._used_verdict or block.size > lead_ins.LONGEST_LABEL:
                        self._add(Item(block, block.text))
                case _ if block.text.strip():
                    self._content(block, following)
        self._outline.end_headings(0)

    def _move_to(self, block: Block) -> None:
        self._reading.place = f"line {block.line}"

    def _without_comments(self, found: Iterable[Block]) -> Iterator[Block]:
        """A comment that prohibits what is below it becomes a label, which lasts until one that opposes it."""
        prohibition = ""
        for block in found:
            if block.kind != "comment":
                yield block
            elif _MARK.search(block.lines[0]):
                self._marks.append(block)
            elif words := lead_ins.in_comment(block.text):
                prohibition = words
                yield Block("paragraph", block.line, block.depth).add(f"{words}:")
            else:
                self._move_to(block)
                self._reading.warn("an HTML comment was left out.")
                if prohibition and lead_ins.opposes(block.text, prohibition):
                    prohibition = ""
                    yield Block("rule", block.line)

    def _front_matter(self, block: Block) -> None:
        given = front_matter.read(block.lines, self._reading)
        self._shared |= given.shared
        if "created" in given.shared:
            self._day = None
        if not _FILING.fullmatch(self._dated(given.title)[1]):
            self._title = given.title
        # These stand above all other headings, at level 0.
        headings = self._outline.headings
        headings += [Item(block, label, is_used=True) for label in given.labels]
        headings.append(Item(block, "" if _is_file_title(given.title) else self._title))
        if given.description:
            description = Item(block, given.description)
            self._add(description)
            if lead_ins.heads_prohibitions(given.description):
                headings.append(description)

    def _heading(self, block: Block) -> None:
        self._outline.make_way_for_heading(block)
        self._move_to(block)
        day, label = self._dated(block.text)
        if day:
            label = _CUT_STAMP.sub("", label)
        is_timetable = _NAMES_A_TIME.search(label) and not day and not self._day
        is_filing = _FILING.fullmatch(label) or label.lower() == self._title.lower()
        if (is_filing and not is_timetable) or (block.depth == 1 and _is_file_title(label)):
            label = ""
        self._outline.open(self._item(block, label, day))

    def _archived(self, block: Block) -> None:
        self._outline.make_way_for_heading(block)
        self._move_to(block)
        heading, *lines = block.lines
        fields: LooseFields = {"text": heading.removeprefix(ARCHIVED).strip().replace("&lt;", "<"), "archived": True}
        for field in filter(None, map(ARCHIVE_FIELD.fullmatch, lines)):
            fields |= {name: value.strip() for name, value in field.groupdict().items() if value}
        add_note(self._reading, fields)
        _mark_used(self._outline.headings)

    def _content(self, block: Block, following: Block) -> None:
        self._outline.make_way_for(block, following)
        self._move_to(block)
        day, text = self._record(block) if block.kind == "record" else self._unstamped(block)
        if block.kind == "bullet" and (link := _INDEX_ENTRY.match(text)):
            rest = text[link.end() :]
            self._link(unquote(link[2]), is_alone=not rest)
            if not rest:
                return
            text = f"{link[1]}: {rest}"
        self._outline.place(self._item(block, text, day), following)

    def _link(self, target: str, *, is_alone: bool) -> None:
        links = self._reading.links
        if len(links) < _MOST_LINKS and target not in links and target.lower().endswith((".md", ".mdc")):
            links.append(target)
        if is_alone:
            self._reading.skip("it is only a link to another file", target)
            _mark_used(self._outline.headings)

    def _item(self, block: Block, label: str, day: date | None) -> Item:
        item = Item(block, label, day)
        while self._marks and self._marks[0].line <= block.line:
            mark = self._marks.popleft().text
            item.day = self._dated(mark)[0] or item.day
            item.is_archived = bool(_MARKED_OUTDATED.search(mark))
        return item

    def _add_heading(self, heading: Item) -> None:
        """One that has nothing under it is a note if it is long enough to say something, or is dated."""
        if heading.is_used or not heading.label:
            return
        if len(heading.label.split()) > 2 or heading.day:
            self._add(heading)
        else:
            self._move_to(heading.block)
            self._reading.skip("it is a heading with nothing under it", heading.label)

    def _add(self, item: Item) -> None:
        if item.is_used:
            return
        self._move_to(item.block)
        if _is_unfilled(item):
            self._reading.skip("it is a label or a template with nothing filled in", item.label or item.block.text)
            return
        path = [*self._outline.above, item]
        fields = {**self._shared, "text": self._labelled(path), "archived": any(part.is_archived for part in path)}
        if day := next((part.day for part in reversed(path) if part.day), self._day):
            fields |= {"created": day.isoformat(), "last_stated": None}
        # A file's time of change moves at each save. In the ids, it would bring back the notes that were archived.
        add_note(self._reading, fields, dates_id=bool(fields.get("created")))
        _mark_used(path)

    def _labelled(self, path: list[Item]) -> str:
        labels = []
        for part in path:
            if part.block.verdict and part.block.verdict not in labels:
                labels.append(part.block.verdict)
                self._used_verdict = part.block.verdict
            labels.append(part.label)
        text = labels.pop()
        if self._lead_in and not (lead_ins.opens_with_never(text) or any(map(_forbids, labels))):
            labels.insert(0, self._lead_in)
        plain = (" ".join(_BOLD.sub("", label).split()).rstrip(":：") for label in labels)
        start = " > ".join(filter(None, plain))
        joint = ":\n" if path[-1].block.kind == "code" else ": "
        return start + joint + text if start else text

    def _record(self, block: Block) -> tuple[date | None, str]:
        """A record's date and text. The date is also that of whatever else is under the same heading."""
        for line in block.lines:
            field = FIELD.fullmatch(line)
            if not field or field["name"].lower() not in ("date", "decided"):
                continue
            day, rest = self._dated(field["value"])
            if day:
                if above := self._outline.above:
                    above[-1].day = day
                return day, _record_text([other for other in block.lines if rest or other is not line])
        return None, _record_text(block.lines)

    def _dated(self, text: str) -> tuple[date | None, str]:
        """The date in a heading, and the heading without it where the date only files what is under it."""
        try:
            found = find_date(text[: 2 * _LONGEST_TITLE], self._reading.day_first)
        except Ambiguous:
            cause = "the date in {} could have the day or the month first"
            self._reading.warn(f"{cause}, so it dates no note. Write it as YYYY-MM-DD.", text)
            return None, text
        if not found:
            return None, text
        before = text[: found.start].strip(_PUNCTUATION)
        after = text[found.end :].strip(_PUNCTUATION)
        return found.day, text if before and after else before + after

    def _unstamped(self, block: Block) -> tuple[date | None, str]:
        """The date on which it was written, and the text without that."""
        if block.kind not in ("bullet", "paragraph"):
            return None, block.text
        day, text = split_stamp(block.text, self._reading.day_first)
        head = text[:40].lstrip("*_[(")
        if not day and head[:1].isdigit():
            # A date that opens a sentence, as in "2025-05-03 was the launch", dates it and stays in it.
            with suppress(Ambiguous):
                found = find_date(head, self._reading.day_first)
                day = found.day if found and found.start == 0 else None
        return day, text


def _is_file_title(label: str) -> bool:
    return len(label) <= _LONGEST_TITLE and bool(_FILE_TITLE.search(label)) and not lead_ins.prohibits(label)


def _is_unfilled(item: Item) -> bool:
    if not item.label or TEMPLATE.fullmatch(item.label):
        return True
    field = FIELD.fullmatch(item.label)
    return item.block.kind != "heading" and field is not None and not field["value"]


def _forbids(label: str) -> bool:
    return lead_ins.opens_with_never(label) or lead_ins.is_title_of_prohibitions(label)


def _mark_used(items: Iterable[Item]) -> None:
    for item in items:
        item.is_used = True


def _record_text(fields: list[str]) -> str:
    return "; ".join(field.replace("**", "") for field in fields).replace(":; ", ": ")
