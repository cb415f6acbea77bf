"""Logistic regressions, one JSON file each in this folder. The scripts in benchmarks/training write them."""

import math
from collections.abc import Mapping
from functools import cache
from itertools import repeat
from operator import mul
from pathlib import Path
from typing import Any

import msgspec


class Fit(msgspec.Struct):
    bias: float
    cues: dict[str, float]  # a cue that is not here has no weight
    vector: list[float] = []  # for the default model's vector, scaled to length 1


class FittedRule(msgspec.Struct):
    with_model: Fit
    cues_alone: Fit  # for another embedding model, or none


@cache
def load(name: str) -> FittedRule:
    return msgspec.json.decode(Path(__file__).with_name(f"{name}.json").read_bytes(), type=FittedRule)


def likelihood(name: str, cues: Mapping[str, float], vector: bytes | None = None) -> float:
    """`vector` is a `Passage.vector` from the default model. Without one, numpy is not imported."""
    fit = load(name).cues_alone if vector is None else load(name).with_model
    weights = map(fit.cues.get, cues, repeat(0.0))
    total: float = fit.bias + sum(map(mul, weights, cues.values()))
    if vector is not None and fit.vector:
        import numpy as np

        values = np.frombuffer(vector, np.int8).astype(np.float32)
        total += float(values @ _vector_weights(name)) / max(math.sqrt(values @ values), 1)
    return (1 + math.tanh(total / 2)) / 2  # the logistic function, in a form that cannot overflow


@cache
def _vector_weights(name: str) -> Any:
    import numpy as np

    return np.array(load(name).with_model.vector, np.float32)
