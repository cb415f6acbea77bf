"""The fitted correction to a match's score: a network of one small layer. benchmarks/training/fit_search.py fits it."""

import math
import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from .. import fitted
from ..embedding.vectors import Floats
from .candidates import Candidate
from .matching import Match
from .question import Question

WEIGHTS = Path(fitted.__file__).with_name("ranking.json")
SHARPNESS = 15  # a score that is higher by 1 / SHARPNESS makes a note e times as likely to be the answer
_RECENT = timedelta(days=4)  # for so long a passing note is news
_READ = 300  # characters of a note

_DIGIT = re.compile("[0-9]")
_RULE = re.compile("lways|ever |refer")  # without their first letters, which may be capitals


class Network(msgspec.Struct):
    hidden: list[list[float]]  # a row an input
    output: list[float]
    direct: list[float]


def correction(inputs: Floats) -> Floats:
    hidden, output, direct = _network()
    values = np.maximum(inputs @ hidden, 0) @ output + inputs @ direct
    # The inputs say how a note differs from the others, which means less where there are few.
    return np.asarray((values - values.sum() / len(values)) * min(1, 0.4 + len(values) / 40), np.float32)


def inputs(question: Question, found: Sequence[Candidate], matched: Match, today: date) -> Floats:
    """A row a candidate: how it differs from the others, and then what all have in common."""
    assert matched.alike is not None
    wording, count, scores = question.wording, len(found), matched.score
    shares = np.exp(SHARPNESS * (scores - scores.max()))
    best_of: dict[str, float] = {}
    for candidate, share in zip(found, shares.tolist(), strict=True):
        best_of[candidate.note.source] = max(share, best_of.get(candidate.note.source, 0))
    times = np.array([candidate.note.last_stated.timestamp() for candidate in found])
    is_later = times[:, None] > times + 3600
    kinship = np.maximum(matched.alike - 0.3, 0) * shares
    of_match = [
        *matched.signals.values(),
        scores,
        matched.alike.sum(axis=1) / count,  # a note that is like all the others is near every question
        (matched.alike @ shares - shares) / (shares.sum() - shares + 0.1),  # it is like the best of the others
        (kinship * is_later).max(axis=1),  # it may update a good match
        (kinship * is_later.T).max(axis=1),
    ]
    of_note = []
    for candidate in found:
        note, text = candidate.note, candidate.note.text[:_READ]
        is_over = note.kind != "lasting" and (note.last_day or note.last_stated.date() + _RECENT) < today
        of_note.append(
            (
                math.log(best_of[note.source] + 1e-3) if note.source else 0,
                "?" in text,
                "I " in text or "my " in text or "I'" in text,
                _DIGIT.search(text) is not None,
                _RULE.search(text) is not None,
                len(note.text) > _READ,
                is_over and note.kind == "plan",
                is_over and note.kind == "passing",
                not is_over and note.kind == "plan",
            )
        )
    own = np.concatenate([np.array(of_match, np.float32).T, np.array(of_note, np.float32)], axis=1)
    most, mean = own.max(axis=0), own.sum(axis=0) / count
    best = dict(zip(matched.signals, most.tolist(), strict=False))
    common = [
        *(best[name] for name in ("words", "tokens", "cosine")),
        math.log(min(len(wording.words), 60) + 1),
        len(best_of) > 1,
        1,
    ]
    return np.concatenate([own - mean, np.array([common], np.float32).repeat(count, axis=0)], axis=1)


@cache
def _network() -> tuple[Floats, ...]:
    network = msgspec.json.decode(WEIGHTS.read_bytes(), type=Network)
    return tuple(np.array(weights, np.float32) for weights in (network.hidden, network.output, network.direct))
