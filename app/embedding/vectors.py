"""Vectors as they are stored, and how they are compared."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Passage(Struct, frozen=True, gc=False):
    """The meaning of one part of a note. A short note has one passage."""

    vector: bytes  # an int8 a dimension, at any scale; the number of dimensions is a multiple of 8
    tokens: bytes  # a bit a dimension, for each token in turn


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-18)[..., None], np.float32)


def quantized(vector: Floats) -> bytes:
    """An int8 a dimension, scaled so that the largest is 127."""
    return np.round(vector * (127 / max(float(np.abs(vector).max()), 1e-9))).astype(np.int8).tobytes()


def direction(passage: Passage) -> Floats:
    return unit(np.frombuffer(passage.vector, np.int8).astype(np.float32))


def cosines(vectors: Sequence[bytes], towards: Floats) -> Floats:
    matrix = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, len(towards)).astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return np.asarray(matrix @ towards / np.maximum(lengths, 1), np.float32)
