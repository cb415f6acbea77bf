"""Where one block is not one fact: lines are split, and the parts of one fact are joined."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from ..domain.note import MAX_TEXT
from ..language import lead_ins
from .markdown_blocks import END, LISTED, Block, BlockKind
from .markdown_export import ARCHIVE_FIELD, ARCHIVED

# "**Why:** it is fast", "**Why**: it is fast" or "Why: it is fast".
FIELD = re.compile(r"(?s)[*_]{0,2}(?P<name>\w[\w' -]{0,30}?)[*_]{0,2}[:：][*_]{0,2}(?:\s++|\Z)(?P<value>.*)")
# Fields that mean nothing apart from the others. A profile's "Name" and "City" are a fact each.
_RECORD_NAMES = frozenset({"date", "decided", "why", "reason", "rationale"})
_MOST_FIELDS = 30
_LONGEST_LIST = 200  # that the words after it are looked at for
_LEAST_WIDTH = 35  # nobody wraps prose narrower


def split_lines(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make a bullet of each line of a paragraph, unless the paragraph is wrapped prose."""
    for block in blocks:
        if block.kind != "paragraph" or len(block.lines) == 1:
            yield block
            continue
        runs_on = _runs_on(block.lines)
        wrapped, ended = runs_on.count(True), runs_on.count(False)
        if wrapped > ended or (wrapped == ended and _has_stop(block.lines[-1])):
            yield block
            continue
        facts: list[Block] = []
        for number, (line, is_wrapped) in enumerate(zip(block.lines, [False, *runs_on], strict=True), block.line):
            if is_wrapped and len(facts[-1].lines[-1]) > 60 and line[0].islower():
                facts[-1].add(line)
            else:
                kind: BlockKind = "paragraph" if line.endswith(":") or lead_ins.points_down(line) else "bullet"
                facts.append(Block(kind, number, block.depth, marker=f"line {block.line}").add(line))
        yield from facts


def _runs_on(lines: list[str]) -> list[bool]:
    """For each line but the last, whether its sentence seems to go on in the next."""
    width = max(0.85 * max(map(len, lines)), _LEAST_WIDTH)
    has_capitals = not lines[0][0].islower()
    has_stops = _has_stop(lines[-1])

    def goes_on(line: str, following: str) -> bool:
        if _has_stop(line):
            return False
        word = following.split()[0]
        is_full = len(line) + len(word) >= width
        return line.endswith((",", "，", "、")) or (has_capitals and word.islower()) or (has_stops and is_full)

    return [goes_on(*pair) for pair in pairwise(lines)]


def _has_stop(line: str) -> bool:
    return lead_ins.is_sentence(line) or line.rstrip("\"'”’)*_").endswith((":", "…"))


def join_archived(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make one block of an archived note's heading and the two bullets under it."""
    last = None
    for block in blocks:
        is_open = last is not None and last.kind == "archived" and len(last.lines) < 3
        if last and is_open and block.kind == "bullet" and ARCHIVE_FIELD.fullmatch(block.text):
            last.add(block.text)
            continue
        if last:
            yield last
        if block.kind == "heading" and block.text.startswith(ARCHIVED):
            block.kind = "archived"
        last = block
    if last:
        yield last


def join_records(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make one block of bullets such as "Date: …", "Why: …" and "Owner: …", with those nested in them."""
    run: list[Block] = []
    names: set[str] = set()
    for block in chain.from_iterable(map(_field_lines, blocks)):
        name = _field_name(block)
        if run and not _continues(run, names, block, name):
            yield from _joined(run, names)
            run, names = [], set()
        if run or name:
            run.append(block)
            names.add(name)
        else:
            yield block
    yield from _joined(run, names)


def _field_name(block: Block) -> str:
    field = FIELD.fullmatch(block.text) if block.kind in ("bullet", "paragraph") else None
    # A paragraph with no value is a label for what follows.
    if field and (block.kind == "bullet" or field["value"]):
        return field["name"].lower()
    return ""


def _continues(run: list[Block], names: set[str], block: Block, name: str) -> bool:
    if len(run) > _MOST_FIELDS or sum(each.size for each in run) + block.size > MAX_TEXT // 2:
        return False
    if block.depth == run[0].depth:
        return bool(name) and name not in names
    return block.kind == "bullet" and block.depth > run[0].depth and bool(names & _RECORD_NAMES)


def _field_lines(block: Block) -> list[Block]:
    """A record that is written as one paragraph, as a bullet for each field."""
    if block.kind == "paragraph" and 1 < len(block.lines) < _MOST_FIELDS:
        bullets = [Block("bullet", block.line, block.depth).add(line) for line in block.lines]
        names = set(map(_field_name, bullets))
        if all(names) and names & _RECORD_NAMES:
            return bullets
    return [block]


def _joined(run: list[Block], names: set[str]) -> list[Block]:
    if not names & _RECORD_NAMES:
        return run
    record = Block("record", run[0].line, run[0].depth)
    for block, following in pairwise([*run, END]):
        field = FIELD.fullmatch(block.text)
        # A field with no value is left off, unless the value is in bullets under it.
        if not field or field["value"] or following.depth > block.depth:
            record.add(block.text)
    return [record]


def with_verdicts(blocks: Iterable[Block]) -> Iterator[Block]:
    """Give a paragraph such as "Never do any of the above." to the items of the list that it follows."""
    listed: list[Block] = []
    for block, following in pairwise(chain(blocks, [END])):
        if block.kind in LISTED and len(listed) < _LONGEST_LIST:
            listed.append(block)
            continue
        is_after_list = listed and block.kind == "paragraph"
        if is_after_list and lead_ins.prohibits_above(block.text, is_list_below=following.kind in LISTED):
            block.kind = "verdict"
            for item in listed:
                item.verdict = block.text
        yield from (*listed, block)
        listed = []
    yield from listed
