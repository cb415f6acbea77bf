"""The fitted correction to a match's score: a network of one small layer. benchmarks/training/fit_search.py fits it."""

import math
import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from .. import fitted
from ..domain.note import Note
from ..embedding.vectors import Floats
from ..language.changes import RULE_WORD
from .matching import Matches

WEIGHTS = Path(fitted.__file__).with_name("ranking.json")
SHARPNESS = 15  # a score that is higher by 1 / SHARPNESS makes a note e times as likely to be the answer
_RECENT = timedelta(days=4)  # for so long a passing note is news
_READ = 300  # characters of a note
_DIGIT = re.compile("[0-9]")


class Network(msgspec.Struct):
    hidden: dict[str, list[float]]  # for each input, its weight in each hidden unit
    output: list[float]
    direct: dict[str, float]


def correction(matches: Matches) -> Floats:
    names, table = inputs(matches)
    hidden, output, direct = _network(names)
    values = np.maximum(table @ hidden, 0) @ output + table @ direct
    # The inputs say how a note differs from the others, which means less where there are few.
    trust = min(1, 0.4 + len(values) / 40)
    return np.asarray(trust * (values - values.sum() / len(values)), np.float32)


def inputs(matches: Matches) -> tuple[tuple[str, ...], Floats]:
    """Their names, and a row for each candidate: how it differs from the mean of all, and what all have in common."""
    question, notes = matches.question, matches.notes
    own = {**matches.signals, **_among_others(matches), **_of_notes(notes, question.as_of.today)}
    common = {
        **{f"best {name}": matches.signals[name].max() for name in ("words", "tokens", "cosine")},
        "question's length": math.log(min(len(question.wording.words), 60) + 1),
        "several sources": len({note.source for note in notes}) > 1,
        "constant": 1,
    }
    values = np.array(list(own.values()), np.float32).T
    table = np.empty((len(notes), len(own) + len(common)), np.float32)
    table[:, : len(own)] = values - values.sum(axis=0) / len(notes)
    table[:, len(own) :] = list(common.values())
    return (*own, *common), table


def _among_others(matches: Matches) -> dict[str, ArrayLike]:
    notes, alike = matches.notes, matches.alike
    assert alike is not None
    shares = np.exp(SHARPNESS * (matches.score - matches.score.max()))
    best_of: dict[str, float] = {}
    for note, share in zip(notes, shares.tolist(), strict=True):
        best_of[note.source] = max(share, best_of.get(note.source, 0))
    times = np.array([note.last_stated.timestamp() for note in notes])
    is_later = times[:, None] > times + 3600
    like_a_good_match = np.maximum(alike - 0.3, 0) * shares
    return {
        "score": matches.score,
        "like all others": alike.sum(axis=1) / len(notes),  # such a note is near every question
        "like the best others": (alike @ shares - shares) / (shares.sum() - shares + 0.1),
        "later than a good match": (like_a_good_match * is_later).max(axis=1),
        "earlier than a good match": (like_a_good_match * is_later.T).max(axis=1),
        "best of its source": [math.log(best_of[note.source] + 1e-3) if note.source else 0 for note in notes],
    }


def _of_notes(notes: Sequence[Note], today: date) -> dict[str, ArrayLike]:
    texts = [note.text[:_READ] for note in notes]
    return {
        "asks": ["?" in text for text in texts],
        "first person": ["I " in text or "my " in text or "I'" in text for text in texts],
        "has a digit": [bool(_DIGIT.search(text)) for text in texts],
        "is a rule": [bool(RULE_WORD.search(text)) for text in texts],
        "is long": [len(note.text) > _READ for note in notes],
        "finished plan": [note.kind == "plan" and _is_over(note, today) for note in notes],
        "old passing note": [note.kind == "passing" and _is_over(note, today) for note in notes],
        "plan ahead": [note.kind == "plan" and not _is_over(note, today) for note in notes],
    }


def _is_over(note: Note, today: date) -> bool:
    return (note.last_day or note.last_stated.date() + _RECENT) < today


@cache
def _network(names: tuple[str, ...]) -> list[Floats]:
    network = msgspec.json.decode(WEIGHTS.read_bytes(), type=Network)
    hidden = [network.hidden[name] for name in names]
    direct = [network.direct[name] for name in names]
    return [np.array(weights, np.float32) for weights in (hidden, network.output, direct)]
