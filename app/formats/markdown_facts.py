"""Where one block is not one fact: lines are split, a record's fields are joined, and a list finds its lead-in."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from ..domain.note import MAX_TEXT
from . import markdown_labels as labels
from .markdown_blocks import Block, Kind

# "**Why:** it is fast", "**Why**: it is fast" or "Why: it is fast".
FIELD = re.compile(r"[*_]{0,2}(?P<name>\w[\w' -]{0,30}?)[*_]{0,2}[:：][*_]{0,2}(?:\s++|\Z)(?P<value>.*)", re.DOTALL)
# Fields that mean nothing apart from the others. A profile's "Name" and "City" are a fact each.
_RECORD_NAMES = frozenset({"date", "decided", "why", "reason", "rationale"})
_MAX_FIELDS = 30
LISTED = ("bullet", "row", "code", "record")
_LONGEST_LIST = 200  # that the words after it are looked at for
_LEAST_WIDTH = 35  # nobody wraps prose narrower


def split_lines(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make a bullet of each line of a paragraph, unless the paragraph is wrapped prose."""
    for block in blocks:
        breaks = _breaks_in_sentences(block.lines) if block.kind == "paragraph" else []
        # It is prose if most lines run on. A full stop at the end settles a tie.
        if not breaks or 2 * sum(breaks) + _has_stop(block.lines[-1]) > len(breaks):
            yield block
            continue
        facts: list[Block] = []
        for number, (line, is_wrapped) in enumerate(zip(block.lines, [False, *breaks], strict=True), block.line):
            if is_wrapped and len(facts[-1].lines[-1]) > 60 and line[0].islower():
                facts[-1].add(line)
            else:
                is_label = line.endswith(":") or labels.points_down(line)
                kind: Kind = "paragraph" if is_label else "bullet"
                facts.append(Block(kind, number, block.depth, marker=f"line {block.line}").add(line))
        yield from facts


def _breaks_in_sentences(lines: list[str]) -> list[bool]:
    """For each line but the last, whether its sentence seems to go on in the next."""
    width = max(0.85 * max(map(len, lines)), _LEAST_WIDTH)
    has_capitals, has_stops = not lines[0][0].islower(), _has_stop(lines[-1])

    def goes_on(line: str, following: str) -> bool:
        word = following.split()[0]
        is_full = len(line) + len(word) >= width
        return not _has_stop(line) and (
            line.endswith((",", "，", "、")) or (has_capitals and word.islower()) or (has_stops and is_full)
        )

    return [goes_on(*pair) for pair in pairwise(lines)]


def _has_stop(line: str) -> bool:
    return labels.is_sentence(line) or line.rstrip("\"'”’)*_").endswith((":", "…"))


def join_records(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make one block of bullets such as "Date: …", "Why: …" and "Owner: …", with those nested in them."""
    run: list[Block] = []
    names: set[str] = set()
    for block in chain.from_iterable(map(_field_lines, blocks)):
        field = FIELD.fullmatch(block.text) if block.kind in ("bullet", "paragraph") else None
        if field and block.kind == "paragraph" and not field["value"]:  # a label for what follows
            field = None
        name = field["name"].lower() if field else ""
        is_nested = bool(run) and block.kind == "bullet" and block.depth > run[0].depth
        is_next = bool(run) and block.depth == run[0].depth and name not in ("", *names)
        is_full = len(run) > _MAX_FIELDS or sum(each.size for each in (*run, block)) > MAX_TEXT // 2
        if is_full or not (is_next or (is_nested and names & _RECORD_NAMES)):
            yield from _joined(run) if names & _RECORD_NAMES else run
            run, names = [], set()
        if run or field:
            run.append(block)
            names.add(name)
        else:
            yield block
    yield from _joined(run) if names & _RECORD_NAMES else run


def _field_lines(block: Block) -> list[Block]:
    """A record that is written as one paragraph, as a bullet for each field."""
    fields = [FIELD.fullmatch(line) for line in block.lines] if block.kind == "paragraph" else []
    if 1 < len(fields) < _MAX_FIELDS and all(fields) and any(f and f["name"].lower() in _RECORD_NAMES for f in fields):
        return [Block("bullet", block.line, block.depth).add(line) for line in block.lines]
    return [block]


def _joined(run: list[Block]) -> list[Block]:
    # A field with no value is left off, unless the value is in bullets under it.
    kept = [
        block.text
        for block, following in pairwise([*run, run[0]])
        if following.depth > block.depth or not (field := FIELD.fullmatch(block.text)) or field["value"]
    ]
    return [Block("record", run[0].line, run[0].depth, kept)]


def is_label(block: Block) -> bool:
    is_bold_line = len(block.lines) == 1 and block.text.startswith("**") and block.text.endswith("**")
    return block.kind == "paragraph" and (labels.ends_with_colon(block.text) or is_bold_line)


def introduces(paragraph: Block, block: Block) -> bool:
    """Whether a paragraph that is no label still speaks of what comes next."""
    text = " ".join(paragraph.text.split())
    if paragraph.kind != "paragraph" or labels.is_closing_tag(text):
        return False
    if block.kind == "code":
        return labels.governs(text) or labels.ends_pointing(text)
    if block.kind not in LISTED:
        return labels.prohibits_below(text)
    if block.line == paragraph.line + len(paragraph.lines):  # with no blank line between them
        is_title = len(paragraph.lines) == 1 and not labels.is_sentence(text)
        return is_title or labels.governs(text) or labels.governs_list_below(text)
    return labels.governs_list_below(text)


def closing_words_first(blocks: Iterable[Block]) -> Iterator[Block]:
    """Move a paragraph such as "Never do any of the above." before the list that it follows."""
    listed: list[Block] = []
    for block, following in pairwise(chain(blocks, [Block("end", 0)])):
        if block.kind in LISTED and len(listed) < _LONGEST_LIST:
            listed.append(block)
            continue
        is_after_list = listed and block.kind == "paragraph"
        if is_after_list and labels.prohibits_above(block.text, is_list_below=following.kind in LISTED):
            yield from (Block("closing", block.line, listed[0].depth, block.lines), *listed, Block("end", block.line))
        else:
            yield from (*listed, block)
        listed = []
    yield from listed
