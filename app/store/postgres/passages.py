"""Keeping passages, and comparing them in the database, so that only the results are sent."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ...embedding.vectors import Floats, Passage
from .pipeline import bind, bytea
from .rows import at
from .session import NOTEBOOK, Session

_BITS = 384
# Of a long note's passages, how many of the nearest by bits are compared exactly.
_COMPARED = 3
# The database compares bits only with bits. So each number in a question's token is rounded to two digits of this
# base, and a digit is written as so many ones. A note's bits, repeated, then differ from it in as many places as the
# digit is far from its extreme. Cosines come out within about 0.005.
_BASE = 6
_SCALE = 10_000  # a match is sent as an int16


def signs(vector: NDArray[np.int8] | Floats) -> str:
    """A bit(384) value. A wider vector's runs of that length are added up, which keeps angles about as they were."""
    padded = np.zeros(-(-len(vector) // _BITS) * _BITS, np.float32)
    padded[: len(vector)] = vector
    return _bits(padded.reshape(-1, _BITS).sum(axis=0) > 0)


def insert(session: Session, model: int, by_position: Mapping[int, Sequence[Passage]]) -> None:
    passages, tokens = [], []
    for position, parts in by_position.items():
        for part, one in enumerate(parts):
            key, its_signs = {"position": position, "part": part}, signs(np.frombuffer(one.vector, np.int8))
            passages.append(key | {"model": model, "signs": its_signs, "vector": bytea(one.vector)})
            tokens.append(key | {"tokens": bytea(one.tokens)})
    session.insert("ebbnote_passages", passages)
    session.insert("ebbnote_tokens", tokens)


def delete(session: Session, positions: Sequence[int]) -> None:
    if positions:
        for table in ("ebbnote_passages", "ebbnote_tokens"):
            session.later(f"DELETE FROM {table} WHERE {at(table, positions)}")


class Towards:
    """SQL that compares the passages of one model with a vector."""

    def __init__(self, pgvector: str, model: int, vector: Floats) -> None:
        self.model = model
        self.distance = f"(signs OPERATOR({pgvector}.<~>) {bind(signs(vector))}::bit({_BITS}))"
        numbers = f"ARRAY(SELECT (get_byte(vector, generate_series(0, {len(vector) - 1})) # 128) - 128)"
        own = f"{bind(str(vector.round(5).tolist()))}::{pgvector}.vector"
        self._cosine = f"1 - {pgvector}.cosine_distance({numbers}::{pgvector}.vector, {own})"

    def nearest(self, position: str) -> str:
        """A query for the part and the cosine of a note's nearest passage."""
        return f"""SELECT part, {self._cosine} AS cosine FROM (
            SELECT part, vector FROM ebbnote_passages WHERE notebook = {NOTEBOOK} AND position = {position}
            AND model = {self.model} ORDER BY {self.distance} LIMIT {_COMPARED}
        ) near ORDER BY cosine DESC LIMIT 1"""


def token_matches(pgvector: str, question: Floats) -> str:
    """An expression that turns a passage's `tokens` into what `to_matches` reads."""
    width, peak, top = question.shape[1], float(np.abs(question).max()), _BASE**2 - 1
    digits = np.divmod(np.round((question / peak + 1) * top / 2), _BASE)
    high, low = (bind([_bits(row > np.arange(_BASE - 1)[:, None]) for row in digit]) for digit in digits)
    most = _SCALE * peak * math.sqrt(width)
    distance = f"{_BASE} * (bits OPERATOR({pgvector}.<~>) high) + (bits OPERATOR({pgvector}.<~>) low)"
    return f"""(WITH own AS MATERIALIZED (
        SELECT ('x' || repeat(encode(substr(tokens, start, {width // 8}), 'hex'), {_BASE - 1}))::varbit AS bits
        FROM (SELECT tokens || '' AS tokens, generate_series(1, length(tokens), {width // 8}) AS start) token
    ) SELECT string_agg(int2send(({most} - {2 * most / top / width} * (SELECT min({distance}) FROM own))::int2), ''
    ORDER BY place) FROM unnest({high}::varbit[], {low}::varbit[]) WITH ORDINALITY token (high, low, place))"""


def to_matches(packed: bytes) -> Floats:
    return np.asarray(np.frombuffer(packed, ">i2") / _SCALE, np.float32)


def _bits(flags: NDArray[np.bool_]) -> str:
    return f"x{np.packbits(flags).tobytes().hex()}"
