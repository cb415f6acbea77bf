"""Which words govern a list. They must stay with each item, or "Never do these" would become an order to do them."""

import re
from collections.abc import Iterable, Iterator

from ..language.sentences import sentences
from .markdown_blocks import Block

LONGEST_LABEL = 150
LISTED = ("bullet", "row", "code", "record")

_PROHIBITION = re.compile(
    r"\b(?:never|not?|none|nothing|nobody|cannot|avoid\w*|forbid\w*|prohibit\w*|ban(?:ned)?|disallow\w*|refuse|stop"
    r"|off.limits|deprecated|obsolete|outdated|rejected|wrong|bad|mistakes?|anti.?patterns?|donts?"
    r"|nie(?:mals)?|nicht|nunca|jamais|pas|não|никогда|нельзя)\b|n['’]t|[❌🚫⛔]|不要|禁止",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\b(?:only|if|unless|except|when\w*|until|before|after|always|must)\b", re.IGNORECASE)
_POINTS_DOWN = re.compile(r"\b(?:these|following|follows|below|this (?:list|table))\b", re.IGNORECASE)
_NAMES_A_LIST = re.compile(r"\b(?:things|what|list|anti.?patterns|mistakes|don['’]?ts)\b", re.IGNORECASE)
_RECOMMENDS = re.compile(r"\b(?:always|do|use|prefer\w*|instead|allowed|good|ok|fine|should|must|these)\b", re.I)
_POINTS_UP = re.compile(r"\b(?:the above|(?:list|items?|listed) above|(?:of|do|use) (?:these|those)\W*$)", re.I)
_SENTENCE_END = re.compile(r"""[.!?。！？]["'”’)*_]*\Z""")
_LONGEST_LIST = 200  # that the words after it are looked at for


def prohibits(text: str) -> bool:
    return bool(_PROHIBITION.search(text))


def points_down(text: str) -> bool:
    return bool(_POINTS_DOWN.search(text))


def governs(text: str) -> bool:
    """Whether what is listed under these words could mean something else without them."""
    return prohibits(text) or points_down(text) or bool(_CONDITION.search(text))


def heads_prohibitions(text: str) -> bool:
    """Whether it names a list of things not to do, and is not one such thing itself."""
    return prohibits(text) and (points_down(text) or bool(_NAMES_A_LIST.search(text)))


def opposes(label: str, lead_in: str) -> bool:
    """As "Do this instead:" opposes "Never do these:", and "In staging:" does not."""
    return not prohibits(lead_in) if prohibits(label) else prohibits(lead_in) and bool(_RECOMMENDS.search(label))


def ends_with_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text))


def shortened(label: str) -> str:
    """A long label's first and last sentences, and any between them that govern. No sentence is cut."""
    parts = sentences(" ".join(label.split()))
    kept = [part if place in (0, len(parts) - 1) or governs(part) else "…" for place, part in enumerate(parts)]
    return re.sub("(?: …)+", " …", " ".join(kept))


def is_label(block: Block) -> bool:
    is_bold_line = len(block.lines) == 1 and block.text.startswith("**") and block.text.endswith("**")
    return block.kind == "paragraph" and (ends_with_colon(block.text) or is_bold_line)


def introduces(paragraph: Block, block: Block) -> bool:
    """Whether a paragraph that is no label still speaks of the list, table or code that comes next."""
    text = paragraph.text
    if paragraph.kind != "paragraph" or block.kind not in LISTED:
        return paragraph.kind == "paragraph" and prohibits(last := sentences(text)[-1]) and points_down(last)
    is_directly_above = block.line == paragraph.line + len(paragraph.lines)
    if is_sentence(text):
        return points_down(text) or (is_directly_above and prohibits(sentences(text)[-1]))
    return is_directly_above or governs(text)


def closing_words_first(blocks: Iterable[Block]) -> Iterator[Block]:
    """Move a paragraph such as "Never do any of the above." before the list that it follows."""
    listed: list[Block] = []
    for block in blocks:
        if block.kind in LISTED and len(listed) < _LONGEST_LIST:
            listed.append(block)
            continue
        is_closing = listed and block.kind == "paragraph" and not is_label(block) and _POINTS_UP.search(block.text)
        if is_closing and prohibits(block.text) and len(block.text) <= LONGEST_LABEL:
            yield from (Block("closing", block.line, listed[0].depth, block.lines), *listed, Block("end", block.line))
        else:
            yield from (*listed, block)
        listed = []
    yield from listed
