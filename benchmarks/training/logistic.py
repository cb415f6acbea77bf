"""Fitting and cross-validating the logistic regressions that app/fitted reads."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from app import fitted
from app.config import DEFAULT_MODEL
from app.embedding.model import Model
from app.embedding.passages import split
from app.embedding.vectors import Passage, unit

CACHE = Path(__file__).parents[1] / "results" / "passages.sqlite"


class Example(NamedTuple):
    cues: Mapping[str, float]  # a cue that is left out is 0
    label: bool
    group: str  # cross-validation holds out a whole group at a time
    vector: bytes | None = None  # give every example one, or none
    weight: float = 1.0


class Penalty(NamedTuple):
    """The L2 penalties. A vector's values are small, so its weights need more room than a cue's."""

    cues: float = 1.0
    vector: float = 0.1
    least_uses: int = 1  # a cue that fewer examples have is left out, which matters where words are cues


@cache
def embedder():
    model = Model(DEFAULT_MODEL)
    if not (loaded := model.get(however_long=True)):
        raise SystemExit(model.problem)
    return loaded


def passages(texts: Sequence[str]) -> list[Passage]:
    """Each text's first passage, as the default model gives it for a note. They are cached on disk."""
    CACHE.parent.mkdir(exist_ok=True)
    found = []
    with closing(sqlite3.connect(CACHE, timeout=600)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS passages (key PRIMARY KEY, vector, tokens)")
        for text in texts:
            key = hashlib.sha256(f"{DEFAULT_MODEL} {text}".encode()).digest()
            row = db.execute("SELECT vector, tokens FROM passages WHERE key = ?", [key]).fetchone()
            if row is None:
                passage = embedder().passage(split(text)[0])
                row = passage.vector, passage.tokens
                db.execute("INSERT OR REPLACE INTO passages VALUES (?, ?, ?)", [key, *row])
            found.append(Passage(*row))
    return found


def fit(examples: Sequence[Example], penalty: Penalty = Penalty(), *, use_vector: bool = True) -> fitted.Fit:  # noqa: B008
    names, matrix = _matrix(examples, penalty, use_vector)
    bias, *weights = (round(weight, 3) for weight in _solve(matrix, examples, len(names), penalty).tolist())
    return fitted.Fit(bias, dict(zip(names, weights, strict=False)), weights[len(names) :])


def cross_validate(
    examples: Sequence[Example],
    penalty: Penalty = Penalty(),  # noqa: B008
    *,
    use_vector: bool = True,
) -> np.ndarray:
    """Each example's likelihood, from a fit that saw nothing of its group."""
    names, matrix = _matrix(examples, penalty, use_vector)
    groups = np.array([example.group for example in examples])
    likelihoods = np.zeros(len(examples))
    for group in set(groups):
        held = groups == group
        rest = [example for example in examples if example.group != group]
        likelihoods[held] = _logistic(matrix[held] @ _solve(matrix[~held], rest, len(names), penalty))
    return likelihoods


def write(name: str, with_model: fitted.Fit, cues_alone: fitted.Fit) -> None:
    path = Path(fitted.__file__).with_name(f"{name}.json")
    path.write_bytes(msgspec.json.encode(fitted.FittedRule(with_model, cues_alone)) + b"\n")


def _matrix(examples: Sequence[Example], penalty: Penalty, use_vector: bool) -> tuple[list[str], np.ndarray]:
    """The cues' names, and a row an example: 1 for the bias, then the cues, then the vector."""
    uses = Counter(name for example in examples for name, value in example.cues.items() if value)
    names = sorted(name for name, count in uses.items() if count >= penalty.least_uses)
    matrix = np.array([[1, *(example.cues.get(name, 0) for name in names)] for example in examples], np.float32)
    if use_vector and examples[0].vector is not None:
        vectors = np.array([np.frombuffer(example.vector, np.int8) for example in examples], np.float32)
        matrix = np.hstack([matrix, unit(vectors)])
    return names, matrix


def _solve(matrix: np.ndarray, examples: Sequence[Example], cues: int, penalty: Penalty) -> np.ndarray:
    """Newton's method."""
    labels = np.array([example.label for example in examples], np.float32)
    counts = np.array([example.weight for example in examples], np.float32)
    ridge = np.array([1e-3] + [penalty.cues] * cues + [penalty.vector] * (matrix.shape[1] - cues - 1))
    weights = np.zeros(matrix.shape[1], np.float32)
    for _ in range(50):
        likely = _logistic(matrix @ weights)
        gradient = matrix.T @ (counts * (likely - labels)) + ridge * weights
        scaled = matrix * np.sqrt(counts * likely * (1 - likely))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(ridge), gradient)
        weights -= step
        if np.abs(step).max() < 1e-2:
            return weights
    raise ArithmeticError("The fit did not converge. Raise the penalty, or bring the cues to a scale near 1.")


def _logistic(totals: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(totals / 2)) / 2
