"""An exchange's vectors, as they are stored."""

from collections.abc import Callable

import numpy as np

from ..domain.exchange import SIGN_BYTES, Exchange, Meaning
from ..language.exchanges import passages
from .vectors import Floats, quantized, unit


def meaning(exchange: Exchange, embed: Callable[[str], bytes]) -> Meaning:
    """The whole exchange's vector gives the prompt and the reply the same weight."""
    parts = passages(exchange)
    vectors = b"".join(embed(part.text) for part in parts)
    rows = unit(np.frombuffer(vectors, np.int8).reshape(len(parts), -1).astype(np.float32))
    of_prompt = sum(part.said_by == "user" for part in parts)
    whole = unit(rows[:of_prompt].sum(axis=0)) + unit(rows[of_prompt:].sum(axis=0))
    return Meaning(quantized(whole) + vectors, signs(whole))


def signs(vector: Floats) -> bytes:
    """A bit a dimension, cut or padded to one width for every model."""
    return np.packbits(vector > 0).tobytes()[:SIGN_BYTES].ljust(SIGN_BYTES, b"\0")
