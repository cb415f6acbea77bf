"""The fitted correction to a match's score: a network of one small layer. benchmarks/training/fit_search.py fits it."""

import math
import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from .. import fitted
from ..domain.note import Note
from ..embedding.vectors import Floats
from .candidates import Candidate
from .matching import NoteMatches
from .question import Question

WEIGHTS = Path(fitted.__file__).with_name("ranking.json")
SHARPNESS = 15  # a score that is higher by 1 / SHARPNESS makes a note e times as likely to be the answer
_RECENT = timedelta(days=4)  # for so long a passing note is news
_READ = 300  # characters of a note

_DIGIT = re.compile("[0-9]")
_RULE = re.compile(r"[Aa]lways|[Nn]ever |[Pp]refer")


class Network(msgspec.Struct):
    hidden: dict[str, list[float]]  # for each input, its weight in each hidden unit
    output: list[float]
    direct: dict[str, float]


class NetworkInputs(NamedTuple):
    names: tuple[str, ...]
    values: Floats  # a row for each candidate, and a column for each name


def correction(inputs: NetworkInputs) -> Floats:
    hidden, output, direct = _network(inputs.names)
    values = np.maximum(inputs.values @ hidden, 0) @ output + inputs.values @ direct
    # The inputs say how a note differs from the others, which means less where there are few.
    return np.asarray((values - values.sum() / len(values)) * min(1, 0.4 + len(values) / 40), np.float32)


def inputs(question: Question, found: Sequence[Candidate], matched: NoteMatches, today: date) -> NetworkInputs:
    """How each candidate differs from the mean of all, and then what they have in common."""
    notes = [candidate.note for candidate in found]
    own = {**matched.signals, **_among_others(notes, matched), **_of_notes(notes, today)}
    common = {
        **{f"best {name}": matched.signals[name].max() for name in ("words", "tokens", "cosine")},
        "question's length": math.log(min(len(question.wording.words), 60) + 1),
        "several sources": len({note.source for note in notes}) > 1,
        "constant": 1,
    }
    values = np.empty((len(own) + len(common), len(notes)), np.float32)
    values[: len(own)] = np.array(list(own.values()), np.float32)
    values[: len(own)] -= values[: len(own)].sum(axis=1, keepdims=True) / len(notes)
    values[len(own) :].T[:] = list(common.values())
    return NetworkInputs((*own, *common), values.T)


def _among_others(notes: Sequence[Note], matched: NoteMatches) -> dict[str, ArrayLike]:
    assert matched.alike is not None
    shares = np.exp(SHARPNESS * (matched.score - matched.score.max()))
    best_of: dict[str, float] = {}
    for note, share in zip(notes, shares.tolist(), strict=True):
        best_of[note.source] = max(share, best_of.get(note.source, 0))
    times = np.array([note.last_stated.timestamp() for note in notes])
    is_later = times[:, None] > times + 3600
    like_a_good_match = np.maximum(matched.alike - 0.3, 0) * shares
    return {
        "score": matched.score,
        "like all others": matched.alike.sum(axis=1) / len(notes),  # such a note is near every question
        "like the best others": (matched.alike @ shares - shares) / (shares.sum() - shares + 0.1),
        "later than a good match": (like_a_good_match * is_later).max(axis=1),
        "earlier than a good match": (like_a_good_match * is_later.T).max(axis=1),
        "best of its source": [math.log(best_of[note.source] + 1e-3) if note.source else 0 for note in notes],
    }


def _of_notes(notes: Sequence[Note], today: date) -> dict[str, ArrayLike]:
    texts = [note.text[:_READ] for note in notes]
    kinds = [
        (note.kind, note.kind != "lasting" and (note.last_day or note.last_stated.date() + _RECENT) < today)
        for note in notes
    ]
    return {
        "asks": ["?" in text for text in texts],
        "first person": ["I " in text or "my " in text or "I'" in text for text in texts],
        "has a digit": [_DIGIT.search(text) is not None for text in texts],
        "is a rule": [_RULE.search(text) is not None for text in texts],
        "is long": [len(note.text) > _READ for note in notes],
        "finished plan": [kind == "plan" and is_over for kind, is_over in kinds],
        "old passing note": [kind == "passing" and is_over for kind, is_over in kinds],
        "plan ahead": [kind == "plan" and not is_over for kind, is_over in kinds],
    }


@cache
def _network(names: tuple[str, ...]) -> list[Floats]:
    network = msgspec.json.decode(WEIGHTS.read_bytes(), type=Network)
    hidden, direct = [network.hidden[name] for name in names], [network.direct[name] for name in names]
    return [np.array(weights, np.float32) for weights in (hidden, network.output, direct)]
