"""Where one block is not one fact: lines are split, a record's fields are joined, and a list finds its lead-in."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain, pairwise

from ..domain.note import MAX_TEXT
from ..language import lead_ins
from ..language.lead_ins import ENDS_WITH_COLON
from .markdown_blocks import END, LISTED, Block, BlockKind

# "**Why:** it is fast", "**Why**: it is fast" or "Why: it is fast".
FIELD = re.compile(r"(?s)[*_]{0,2}(?P<name>\w[\w' -]{0,30}?)[*_]{0,2}[:：][*_]{0,2}(?:\s++|\Z)(?P<value>.*)")
# Fields that mean nothing apart from the others. A profile's "Name" and "City" are a fact each.
_RECORD_NAMES = frozenset({"date", "decided", "why", "reason", "rationale"})
# What OpenClaw's USER.md holds before anyone has filled it in, and the end of a container.
TEMPLATE = re.compile(
    r"(?s)(?:\*\*[^*]++\*\* )?[_*]\(.*\)[_*]|[_*]Learn about the .*|The more you know, the .*|</[\w-]+>|:::"
)
_MOST_FIELDS = 30
_LONGEST_LIST = 200  # that the words after it are looked at for
_LEAST_WIDTH = 35  # nobody wraps prose narrower


@dataclass
class Item:
    """A heading, bullet or paragraph. Alone it is a note; with blocks under it, it is their label."""

    block: Block
    label: str
    day: date | None = None
    is_archived: bool = False
    is_used: bool = False  # whether some note already holds its words
    first_child: Block | None = None
    first_listed: Block | None = None


def split_lines(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make a bullet of each line of a paragraph, unless the paragraph is wrapped prose."""
    for block in blocks:
        runs_on = _runs_on(block.lines) if block.kind == "paragraph" else []
        wrapped, ended = runs_on.count(True), runs_on.count(False)
        if not runs_on or wrapped > ended or (wrapped == ended and _has_stop(block.lines[-1])):
            yield block
            continue
        facts: list[Block] = []
        for number, (line, is_wrapped) in enumerate(zip(block.lines, [False, *runs_on], strict=True), block.line):
            if is_wrapped and len(facts[-1].lines[-1]) > 60 and line[0].islower():
                facts[-1].add(line)
            else:
                kind: BlockKind = "paragraph" if line.endswith(":") or lead_ins.POINTS_DOWN.search(line) else "bullet"
                facts.append(Block(kind, number, block.depth, marker=f"line {block.line}").add(line))
        yield from facts


def _runs_on(lines: list[str]) -> list[bool]:
    """For each line but the last, whether its sentence seems to go on in the next."""
    width = max(0.85 * max(map(len, lines)), _LEAST_WIDTH)
    has_capitals = not lines[0][0].islower()
    has_stops = _has_stop(lines[-1])

    def goes_on(line: str, following: str) -> bool:
        word = following.split()[0]
        is_full = len(line) + len(word) >= width
        return line.endswith((",", "，", "、")) or (has_capitals and word.islower()) or (has_stops and is_full)

    return [not _has_stop(line) and goes_on(line, following) for line, following in pairwise(lines)]


def _has_stop(line: str) -> bool:
    return line.rstrip("\"'”’)*_").endswith(tuple(".!?。！？:…"))


def join_records(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make one block of bullets such as "Date: …", "Why: …" and "Owner: …", with those nested in them."""
    run: list[Block] = []
    names: set[str] = set()
    for block in chain.from_iterable(map(_field_lines, blocks)):
        name = _field_name(block)
        if run:
            is_next = block.depth == run[0].depth and name not in ("", *names)
            is_nested = block.kind == "bullet" and block.depth > run[0].depth and names & _RECORD_NAMES
            is_full = len(run) > _MOST_FIELDS or sum(each.size for each in (*run, block)) > MAX_TEXT // 2
            if is_full or not (is_next or is_nested):
                yield from _joined(run, names)
                run, names = [], set()
        if run or name:
            run.append(block)
            names.add(name)
        else:
            yield block
    yield from _joined(run, names)


def _field_name(block: Block) -> str:
    """A paragraph with no value is no field, but a label for what follows."""
    field = FIELD.fullmatch(block.text) if block.kind in ("bullet", "paragraph") else None
    return field["name"].lower() if field and (block.kind == "bullet" or field["value"]) else ""


def _field_lines(block: Block) -> list[Block]:
    """A record that is written as one paragraph, as a bullet for each field."""
    if block.kind == "paragraph" and 1 < len(block.lines) < _MOST_FIELDS:
        bullets = [Block("bullet", block.line, block.depth).add(line) for line in block.lines]
        if all(names := set(map(_field_name, bullets))) and names & _RECORD_NAMES:
            return bullets
    return [block]


def _joined(run: list[Block], names: set[str]) -> list[Block]:
    if not names & _RECORD_NAMES:
        return run
    record = Block("record", run[0].line, run[0].depth)
    for block, following in pairwise([*run, END]):
        # A field with no value is left off, unless the value is in bullets under it.
        if following.depth > block.depth or not is_empty_field(block.text):
            record.add(block.text)
    return [record]


def is_empty_field(text: str) -> bool:
    field = FIELD.fullmatch(text)
    return field is not None and not field["value"]


def join_verdicts(blocks: Iterable[Block]) -> Iterator[Block]:
    """Give a paragraph such as "Never do any of the above." to each item of the list that it follows."""
    listed: list[Block] = []
    for block, following in pairwise(chain(blocks, [END])):
        if block.kind in LISTED and len(listed) < _LONGEST_LIST:
            listed.append(block)
            continue
        is_after_list = listed and block.kind == "paragraph"
        if is_after_list and lead_ins.prohibits_above(block.text, is_list_below=following.kind in LISTED):
            for item in listed:
                item.verdict = block.text
            yield from listed
            if len(block.text) > lead_ins.LONGEST_LABEL:  # it is a note too, as a row, which leads in to nothing
                yield Block("row", block.line, block.depth, block.lines)
        else:
            yield from (*listed, block)
        listed = []
    yield from listed


def is_label(block: Block) -> bool:
    is_bold_line = len(block.lines) == 1 and block.text.startswith("**") and block.text.endswith("**")
    return block.kind == "paragraph" and bool(is_bold_line or ENDS_WITH_COLON.search(block.text))


def introduces(paragraph: Block, block: Block) -> bool:
    """Whether a paragraph that is no label still speaks of what comes next."""
    text = " ".join(paragraph.text.split())
    if paragraph.kind != "paragraph" or TEMPLATE.fullmatch(text):
        return False
    if block.kind == "code":
        return lead_ins.governs(text) or bool(lead_ins.ENDS_POINTING.search(text))
    if block.kind not in LISTED:
        return lead_ins.prohibits_below(text)
    is_adjacent = block.line == paragraph.line + len(paragraph.lines)
    is_title = len(paragraph.lines) == 1 and not lead_ins.ENDS_AS_SENTENCE.search(text)
    return (is_adjacent and (is_title or lead_ins.governs(text))) or lead_ins.governs_list_below(text)


def holds(parent: Item, block: Block, following: Block) -> bool:
    """Whether the block belongs under this bullet or lead-in."""
    above, first, listed = parent.block, parent.first_child, parent.first_listed
    if above.kind != "paragraph":
        # "- Never do these:", over items that were not indented, up to the next bullet of its kind.
        is_next = block.kind == "bullet" and block.depth == (first or above).depth == above.depth
        is_item = is_next and lead_ins.leads_in(parent.label) and not ENDS_WITH_COLON.search(block.text)
        return block.depth > above.depth or (is_item and not lead_ins.leads_in(block.text))
    if listed and listed.kind == block.kind == "bullet" and listed.depth == block.depth:
        return listed.marker == block.marker
    if block.kind != "paragraph":
        return block.depth >= above.depth
    is_between_items = listed is not None and (following.kind, following.marker) == (listed.kind, listed.marker)
    if lead_ins.prohibits(parent.label) and lead_ins.goes_on(block.text, is_between_items=is_between_items):
        return True
    if is_label(block):  # "Never do these:", then "In production:" and "In staging:"
        has_labels = not first or (is_label(first) and not lead_ins.opposes(block.text, parent.label))
        return has_labels and lead_ins.announces_list(parent.label)
    if first:  # where no list has come, the paragraphs are the items
        is_item = not (listed or is_label(first) or TEMPLATE.fullmatch(block.text))
        return is_item and lead_ins.heads_prohibitions(parent.label)
    is_name = ENDS_WITH_COLON.search(parent.label) or len(parent.label.split()) <= 3  # and not a sentence in bold
    return lead_ins.announces_list(parent.label) or bool(is_name and not parent.is_used)
