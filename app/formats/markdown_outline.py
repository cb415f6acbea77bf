"""Which headings, bullets and lead-ins stand over each block of a Markdown file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from ..language import lead_ins
from .markdown_blocks import LISTED, Block

# What OpenClaw's USER.md holds before anyone has filled it in, and the end of a container.
TEMPLATE = re.compile(
    r"(?s)(?:\*\*[^*]++\*\* )?[_*]\(.*\)[_*]|[_*]Learn about the .*|The more you know, the .*|</[\w-]+>|:::"
)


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


class Outline:
    """Takes a file's items in order. `add` is given each that may be a note, while `above` has its labels."""

    def __init__(self, add: Callable[[Item], None], add_heading: Callable[[Item], None]) -> None:
        self._add = add
        self._add_heading = add_heading
        self.headings: list[Item] = []
        self._parents: list[Item] = []

    @property
    def above(self) -> list[Item]:
        return self.headings + self._parents

    def end_headings(self, level: int) -> None:
        """End the open bullets, and the headings of this level and deeper."""
        while self._parents:
            self._add(self._parents.pop())
        while self.headings and self.headings[-1].block.depth >= level:
            self._add_heading(self.headings.pop())

    def end_lists(self) -> None:
        """At a line across the page. A lead-in whose list has not begun stays."""
        while any(parent.first_child for parent in self._parents):
            self._add(self._parents.pop())

    def make_way_for_heading(self, heading: Block) -> None:
        # "Never do these:" directly above a lower heading stands over it, and over the headings beside it.
        is_lower = not self.headings or heading.depth > self.headings[-1].block.depth
        if is_lower and self._parents and _awaits_list(self._parents[-1]):
            self.headings.append(self._parents.pop())
            self.headings[-1].block.depth = heading.depth - 1
        self.end_headings(heading.depth)
        last = self.headings[-1] if self.headings else None
        if last and last.block.kind == "paragraph" and lead_ins.opposes(heading.text, last.label):
            self._add(self.headings.pop())

    def make_way_for(self, block: Block, following: Block) -> None:
        while self._parents and not _holds(self._parents[-1], block, following):
            self._add(self._parents.pop())
        if self._parents and not self._parents[-1].first_child:
            self._parents[-1].first_child = block
        if block.kind in LISTED:
            for parent in self._parents:
                parent.first_listed = parent.first_listed or block

    def open(self, item: Item) -> None:
        """What follows may stand under it."""
        # Too long to repeat before every note under it: it is a note itself, and they get the sentences that matter.
        if len(item.label) > lead_ins.LONGEST_LABEL:
            self._add(item)
            item.label = lead_ins.shortened(item.label, is_lead_in=item.block.kind == "paragraph")
        stack = self.headings if item.block.kind == "heading" else self._parents
        stack.append(item)

    def place(self, item: Item, following: Block) -> None:
        block = item.block
        if block.kind in ("bullet", "record") or _is_label(block):
            self.open(item)
        elif block.kind == "paragraph" and _introduces(block, following):
            if lead_ins.is_sentence(item.label) and not lead_ins.ends_pointing(item.label):
                self._add(item)  # it says something by itself too
            item.label = item.label.removesuffix(".")
            self.open(item)
        else:
            self._add(item)
            # A label ends with its paragraph, unless that only explains a list that is still to come.
            is_labelled = self._parents and self._parents[-1].block.kind == block.kind == "paragraph"
            if is_labelled and not lead_ins.announces_list(self._parents[-1].label):
                self._parents.pop()


def _is_label(block: Block) -> bool:
    is_bold_line = len(block.lines) == 1 and block.text.startswith("**") and block.text.endswith("**")
    return block.kind == "paragraph" and (lead_ins.ends_with_colon(block.text) or is_bold_line)


def _awaits_list(item: Item) -> bool:
    return item.block.kind == "paragraph" and not item.first_child and lead_ins.leads_in(item.label)


def _introduces(paragraph: Block, block: Block) -> bool:
    """Whether a paragraph that is no label still speaks of what comes next."""
    text = " ".join(paragraph.text.split())
    if TEMPLATE.fullmatch(text):
        return False
    if block.kind == "code":
        return lead_ins.governs(text) or lead_ins.ends_pointing(text)
    if block.kind not in LISTED:
        return lead_ins.prohibits_below(text)
    is_adjacent = block.line == paragraph.line + len(paragraph.lines)
    is_title = len(paragraph.lines) == 1 and not lead_ins.is_sentence(text)
    if is_adjacent and (is_title or lead_ins.governs(text)):
        return True
    return lead_ins.governs_list_below(text)


def _holds(parent: Item, block: Block, following: Block) -> bool:
    """Whether the block belongs under this bullet or lead-in."""
    if parent.block.kind != "paragraph":
        return block.depth > parent.block.depth or _is_unindented_item(parent, block)
    if block.kind == "paragraph":
        return _holds_paragraph(parent, block, following)
    listed = parent.first_listed
    if listed and listed.kind == block.kind == "bullet" and listed.depth == block.depth:
        return listed.marker == block.marker
    return block.depth >= parent.block.depth


def _is_unindented_item(parent: Item, block: Block) -> bool:
    """As under "- Never do these:", up to the next bullet of that kind."""
    first = parent.first_child or block
    if block.kind != "bullet" or not block.depth == first.depth == parent.block.depth:
        return False
    is_next_lead_in = lead_ins.ends_with_colon(block.text) or lead_ins.leads_in(block.text)
    return not is_next_lead_in and lead_ins.leads_in(parent.label)


def _holds_paragraph(parent: Item, block: Block, following: Block) -> bool:
    first, listed = parent.first_child, parent.first_listed
    is_between_items = listed and (following.kind, following.marker) == (listed.kind, listed.marker)
    goes_on = lead_ins.adds_more(block.text) or (is_between_items and lead_ins.refers_back(block.text))
    if goes_on and lead_ins.prohibits(parent.label):
        return True
    if _is_label(block):  # "Never do these:", then "In production:" and "In staging:"
        has_labels = not first or (_is_label(first) and not lead_ins.opposes(block.text, parent.label))
        return has_labels and lead_ins.announces_list(parent.label)
    if first:  # where no list has come, the paragraphs are the items
        is_item = not (listed or _is_label(first) or TEMPLATE.fullmatch(block.text))
        return is_item and lead_ins.heads_prohibitions(parent.label)
    if lead_ins.announces_list(parent.label):
        return True
    # A sentence in bold is no label.
    return not parent.is_used and (lead_ins.ends_with_colon(parent.label) or len(parent.label.split()) <= 3)
