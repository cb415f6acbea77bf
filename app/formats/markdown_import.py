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
from . import markdown_facts as facts
from .coerce import add_note
from .dates import Ambiguous, find_date, split_stamp
from .fields import OUTDATED, LooseFields
from .markdown_blocks import END, LISTED, Block, blocks
from .markdown_export import archived_fields
from .markdown_facts import FIELD, TEMPLATE, Item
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
    reader = _MarkdownReader(reading, {"source": reading.name, **shared})
    found = reader.without_comments(blocks(text, reading))
    if reading.name.lower().endswith(".txt") or not text.find(_MARKUP):
        found = facts.split_lines(found)
    for block, following in pairwise(chain(facts.join_verdicts(facts.join_records(found)), [END])):
        reader.take(block, following)
    reader.end_headings(0)


class _MarkdownReader:
    def __init__(self, reading: FileReading, shared: LooseFields) -> None:
        self._reading = reading
        self._shared = shared
        self._headings: list[Item] = []
        self._parents: list[Item] = []  # the open bullets and lead-ins under those
        self._marks: deque[Block] = deque(maxlen=1000)  # comments that wait for their block
        self._commented: set[str] = set()  # the labels that were comments
        self._title = ""
        self._lead_in = lead_ins.in_name(str(shared["source"]))
        reading.place = "the file's name"
        self._day = reading.day = self._dated(PurePath(reading.name).name)[0]

    def without_comments(self, found: Iterable[Block]) -> Iterator[Block]:
        """A comment that prohibits what is below it becomes a label, which lasts until one that opposes it."""
        prohibition = ""
        for block in found:
            if block.kind != "comment":
                yield block
            elif _MARK.search(block.lines[0]):
                self._marks.append(block)
            elif words := lead_ins.in_comment(block.text):
                prohibition = words
                self._commented.add(f"{words}:")
                yield Block("paragraph", block.line, block.depth).add(f"{words}:")
            else:
                self._reading.place = f"line {block.line}"
                self._reading.warn("an HTML comment was left out.")
                if prohibition and lead_ins.opposes(block.text, prohibition):
                    prohibition = ""
                    yield Block("rule", block.line)

    def take(self, block: Block, following: Block) -> None:
        self._reading.place = f"line {block.line}"
        if block.kind == "front matter":
            self._front_matter(block)
        elif block.kind in ("heading", "archived"):
            self._heading(block)
        elif block.kind == "include":
            self._link(block.text, is_alone=True)
        elif block.kind == "rule":
            while any(parent.first_child for parent in self._parents):
                self._add(self._parents.pop())
        elif block.text.strip():
            self._content(block, following)

    def end_headings(self, level: int) -> None:
        """End the open bullets, and the headings of this level and deeper."""
        while self._parents:
            self._add(self._parents.pop())
        while self._headings and self._headings[-1].block.depth >= level:
            heading = self._headings.pop()
            if len(heading.label.split()) > 2 or (heading.label and heading.day):
                self._add(heading)
            elif heading.label and not heading.is_used:
                self._reading.place = f"line {heading.block.line}"
                self._reading.skip("it is a heading with nothing under it", heading.label)

    def _front_matter(self, block: Block) -> None:
        title, description, labels, shared = front_matter.read(block.lines, self._reading)
        self._shared |= shared
        if "created" in shared:
            self._day = None
        self._title = "" if _FILING.fullmatch(self._dated(title)[1]) else title
        # These stand above all other headings, at level 0.
        self._headings += [Item(block, label, is_used=True) for label in labels]
        self._headings.append(Item(block, "" if _is_file_title(title) else self._title))
        if description:
            self._add(item := Item(block, description))
            if lead_ins.heads_prohibitions(description):
                self._headings.append(item)

    def _heading(self, block: Block) -> None:
        # "Never do these:" directly above a lower heading stands over it, and over the headings beside it.
        lead_in = self._parents[-1] if self._parents and not self._parents[-1].first_child else None
        is_lower = not self._headings or block.depth > self._headings[-1].block.depth
        if lead_in and is_lower and lead_in.block.kind == "paragraph" and lead_ins.leads_in(lead_in.label):
            lead_in.block.depth = block.depth - 1
            self._headings.append(self._parents.pop())
        self.end_headings(block.depth)
        above = self._headings[-1] if self._headings else None
        if above and above.block.kind == "paragraph" and lead_ins.opposes(block.text, above.label):
            self._add(self._headings.pop())
        self._reading.place = f"line {block.line}"
        if block.kind == "archived":
            add_note(self._reading, archived_fields(block.lines))
            _mark_used(self._headings)
            return
        day, label = self._dated(block.text)
        label = _CUT_STAMP.sub("", label) if day else label
        is_timetable = _NAMES_A_TIME.search(label) and not day and not self._day
        is_filing = _FILING.fullmatch(label) or label.lower() == self._title.lower()
        if (is_filing and not is_timetable) or (block.depth == 1 and _is_file_title(label)):
            label = ""
        self._push(self._headings, self._marked(Item(block, label, day)))

    def _content(self, block: Block, following: Block) -> None:
        parents = self._parents
        while parents and not facts.holds(parents[-1], block, following):
            self._add(parents.pop())
        for parent in parents:
            parent.first_child = parent.first_child or block
            if block.kind in LISTED and not parent.first_listed:
                parent.first_listed = block
        self._reading.place = f"line {block.line}"
        day, text = self._record(block) if block.kind == "record" else self._unstamped(block)
        if block.kind == "bullet" and (link := _INDEX_ENTRY.match(text)):
            self._link(unquote(link[2]), is_alone=link.end() == len(text))
            if link.end() == len(text):
                return
            text = f"{link[1]}: {text[link.end() :]}"
        item = self._marked(Item(block, text, day))
        if block.kind in ("bullet", "record") or facts.is_label(block):
            self._push(parents, item)
        elif facts.introduces(block, following):
            if lead_ins.ENDS_AS_SENTENCE.search(text) and not lead_ins.ENDS_POINTING.search(text):
                self._add(item)  # it says something by itself too
            item.label = text.removesuffix(".")
            self._push(parents, item)
        else:
            self._add(item)
            # A label ends with its paragraph, unless that only explains a list that is still to come.
            is_labelled = parents and parents[-1].block.kind == block.kind == "paragraph"
            if is_labelled and not lead_ins.announces_list(parents[-1].label):
                parents.pop()

    def _link(self, target: str, *, is_alone: bool) -> None:
        links = self._reading.links
        if len(links) < _MOST_LINKS and target not in links and target.lower().endswith((".md", ".mdc")):
            links.append(target)
        if is_alone:
            self._reading.skip("it is only a link to another file", target)
            _mark_used(self._headings)

    def _marked(self, item: Item) -> Item:
        while self._marks and self._marks[0].line <= item.block.line:
            mark = self._marks.popleft().text
            item.day = self._dated(mark)[0] or item.day
            item.is_archived = bool(_MARKED_OUTDATED.search(mark))
        return item

    def _push(self, stack: list[Item], item: Item) -> None:
        # Too long to repeat before every note under it: it is a note itself, and they get the sentences that matter.
        if len(item.label) > lead_ins.LONGEST_LABEL:
            self._add(item)
            item.label = lead_ins.shortened(item.label, is_lead_in=item.block.kind == "paragraph")
        stack.append(item)

    def _add(self, item: Item) -> None:
        if item.is_used:
            return
        self._reading.place = f"line {item.block.line}"
        is_empty = not item.label or (item.block.kind != "heading" and facts.is_empty_field(item.label))
        if is_empty or TEMPLATE.fullmatch(item.label):
            self._reading.skip("it is a label or a template with nothing filled in", item.label or item.block.text)
            return
        path = [*self._headings, *self._parents, item]
        text = bare = self._labelled(path, self._lead_in)
        if self._lead_in or self._commented:
            bare = self._labelled([*(part for part in path[:-1] if part.label not in self._commented), item], "")
        fields = {**self._shared, "text": text, "archived": any(part.is_archived for part in path)}
        if day := next((part.day for part in reversed(path) if part.day), self._day):
            fields |= {"created": day.isoformat(), "last_stated": None}
        # A file's time of change moves at each save. In the ids, it would bring back the notes that were archived.
        add_note(self._reading, fields, dates_id=bool(fields.get("created")), bare=bare)
        _mark_used(path)

    def _labelled(self, path: list[Item], lead_in: str) -> str:
        *labels, text = (part.label for part in path)
        if verdict := path[-1].block.verdict:  # it stands over the whole list
            labels.insert([part.block.verdict for part in path].index(verdict), verdict)
        if lead_in and not (lead_ins.OPENS_WITH_NEVER.match(text) or any(map(lead_ins.titles_prohibitions, labels))):
            labels.insert(0, lead_in)
        start = " > ".join(filter(None, (" ".join(_BOLD.sub("", label).split()).rstrip(":：") for label in labels)))
        joint = ":\n" if path[-1].block.kind == "code" else ": "
        return start + joint + text if start else text

    def _record(self, block: Block) -> tuple[date | None, str]:
        """A record's date and text. The date is also that of whatever else is under the same heading."""
        day, lines = None, []
        for line in block.lines:
            field = FIELD.fullmatch(line)
            if not day and field and field["name"].lower() in ("date", "decided"):
                day, rest = self._dated(field["value"])
                if day and not rest:
                    continue
            lines.append(line.replace("**", ""))
        if day and (above := self._parents or self._headings):
            above[-1].day = day
        return day, "; ".join(lines).replace(":; ", ": ")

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
        day, start, end = found
        before, after = text[:start].strip(_PUNCTUATION), text[end:].strip(_PUNCTUATION)
        return day, text if before and after else before + after

    def _unstamped(self, block: Block) -> tuple[date | None, str]:
        """The date on which it was written, and the text without that."""
        if block.kind not in ("bullet", "paragraph"):
            return None, block.text
        day, text = split_stamp(block.text, self._reading.day_first)
        head = text[:40].lstrip("*_[(")
        # A date that opens a sentence, as in "2025-05-03 was the launch", dates it and stays in it.
        with suppress(Ambiguous):
            if not day and head[:1].isdigit() and (found := find_date(head, self._reading.day_first)):
                day = found[0] if found[1] == 0 else None
        return day, text


def _is_file_title(label: str) -> bool:
    return len(label) <= _LONGEST_TITLE and bool(_FILE_TITLE.search(label)) and not lead_ins.prohibits(label)


def _mark_used(items: Iterable[Item]) -> None:
    for item in items:
        item.is_used = True
