"""An exchange's passages, and their terms. What is stored goes by these cuts, so they must not change."""

import math
from array import array
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..domain.exchange import Exchange, Said
from .words import identifier_terms, terms

PASSAGE_START = 0  # which no word has as its term
_PASSAGE = 600  # characters
_LEEWAY = 100  # how much sooner a passage may end, so as to end with a line, a sentence or a word


class ExchangePassage(NamedTuple):
    said_by: Literal["user", "assistant"]
    text: str


def passages(exchange: Exchange | Said) -> list[ExchangePassage]:
    """None has both speakers, since a short prompt would be lost in its reply."""
    prompt = [ExchangePassage("user", text) for text in list(_cut(exchange.prompt)) or [""]]
    return prompt + [ExchangePassage("assistant", text) for text in _cut(exchange.reply)]


def _cut(text: str) -> Iterator[str]:
    """Into parts of about equal length."""
    while len(text) > _PASSAGE + _LEEWAY:
        end = len(text) // math.ceil(len(text) / _PASSAGE)
        breaks = (text.rfind(mark, end - _LEEWAY, end) + 1 for mark in ("\n", ". ", "。", " "))
        end = next(filter(None, breaks), None) or _between_words(text, end)
        yield text[:end].strip()
        text = text[end:]
    if text:
        yield text.strip()


def _between_words(text: str, end: int) -> int:
    """As in a long address, each of whose words must be found whole."""
    return next((at for at in range(end, end - _LEEWAY, -1) if not text[at].isalnum()), end)


def searched_terms(text: str) -> list[int]:
    return terms(text) + identifier_terms(text)


def packed_terms(exchange: Exchange | Said) -> bytes:
    """As int32s, with PASSAGE_START before each passage's."""
    packed = array("i")
    for passage in passages(exchange):
        packed.extend([PASSAGE_START, *searched_terms(passage.text)])
    return packed.tobytes()


def distinct_terms(packed: bytes) -> set[int]:
    return set(array("i", packed)) - {PASSAGE_START}
