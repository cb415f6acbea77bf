"""Keeping passages, and the bits by which the database compares them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ...embedding.vectors import Floats, Passage
from .session import Session, array, bytea

_BITS = 384


def signs(vector: NDArray[np.int8] | Floats) -> str:
    """A bit(384) value. A wider vector is folded onto itself, which keeps angles about as they were."""
    padded = np.zeros(-(-len(vector) // _BITS) * _BITS, np.float32)
    padded[: len(vector)] = vector
    return f"x{np.packbits(padded.reshape(-1, _BITS).sum(axis=0) > 0).tobytes().hex()}"


def insert(session: Session, notebook: int, model: int, by_position: Mapping[int, Sequence[Passage]]) -> None:
    keyed = [
        ({"notebook": notebook, "position": position, "part": part}, passage)
        for position, passages in by_position.items()
        for part, passage in enumerate(passages)
    ]
    session.insert(
        "ebbnote_passages",
        (
            key | {"model": model, "signs": signs(np.frombuffer(one.vector, np.int8)), "vector": bytea(one.vector)}
            for key, one in keyed
        ),
    )
    session.insert("ebbnote_tokens", (key | {"tokens": bytea(one.tokens)} for key, one in keyed))


def delete(session: Session, notebook: int, positions: Sequence[int]) -> None:
    for table in ("ebbnote_passages", "ebbnote_tokens") if positions else ():
        session.later(f"DELETE FROM {table} WHERE {at(table)}", notebook=notebook, positions=array(positions))


def at(table: str) -> str:
    """The rows of %(notebook)s at %(positions)s, looked up one by one however small the planner thinks it is."""
    return f"""ctid = ANY (ARRAY(SELECT found.ctid FROM unnest(%(positions)s::int[]) wanted, LATERAL (
        SELECT ctid FROM {table} WHERE notebook = (SELECT %(notebook)s::int) AND position = wanted OFFSET 0) found))"""
