"""An exchange's passages, and their vectors. Stored vectors go by these cuts, so they must not change."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..domain.exchange import Exchange, Meaning
from .embedder import Embedder
from .vectors import Floats, unit

_PASSAGE = 600  # characters
_LEEWAY = 100  # how much sooner a passage may end, so as to end with a line, a sentence or a word


class ExchangePassage(NamedTuple):
    said_by: Literal["user", "assistant"]
    text: str


def passages(exchange: Exchange) -> list[ExchangePassage]:
    """None has both speakers, since a short prompt would be lost in its reply."""
    prompt = [ExchangePassage("user", text) for text in list(_cut(exchange.prompt)) or [""]]
    return prompt + [ExchangePassage("assistant", text) for text in _cut(exchange.reply)]


def _cut(text: str) -> Iterator[str]:
    """Into parts of about equal length."""
    while len(text) > _PASSAGE + _LEEWAY:
        end = len(text) // math.ceil(len(text) / _PASSAGE)
        breaks = (text.rfind(mark, end - _LEEWAY, end) + 1 for mark in ("\n", ". ", "。", " "))
        end = next(filter(None, breaks), end)
        yield text[:end].strip()
        text = text[end:]
    if text:
        yield text.strip()


def meaning(embedder: Embedder, exchange: Exchange) -> Meaning:
    parts = passages(exchange)
    vectors = b"".join(embedder.passage(part.text).vector for part in parts)
    return Meaning(vectors, signs(overall(directions(vectors, len(parts)), parts)))


def overall(rows: Floats, parts: Sequence[ExchangePassage]) -> Floats:
    """The direction of a whole exchange, in which the prompt and the reply weigh the same."""
    of_prompt = sum(part.said_by == "user" for part in parts)
    return unit(unit(rows[:of_prompt].sum(axis=0)) + unit(rows[of_prompt:].sum(axis=0)))


def directions(vectors: bytes, count: int) -> Floats:
    """A row of length 1 for each passage."""
    return unit(np.frombuffer(vectors, np.int8).reshape(count, -1).astype(np.float32))


def signs(vector: Floats) -> bytes:
    """A bit a dimension, padded to whole 64-bit words."""
    packed = np.packbits(vector > 0).tobytes()
    return packed + bytes(-len(packed) % 8)
