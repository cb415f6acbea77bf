"""Putting candidates in order. Pure, and the same for both stores."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from .candidates import Candidate, Probe, bm25, cosines, first_scores
from .periods import Period
from .question import Question

WORD_SHARE = 0.3
WORD_SHARE_UNTRUSTED = 0.9


class Hit(NamedTuple):
    candidate: Candidate
    relevance: float


def rank(
    question: Question, probe: Probe, found: Sequence[Candidate], period: Period | None, now: datetime
) -> list[Hit]:
    if not found:
        return []
    counts = np.array([c.counts for c in found], np.float32).reshape(len(found), -1)
    by_words = bm25(probe, counts, np.array([c.length for c in found], np.float32))
    cos = np.full(len(found), np.nan, np.float32)
    have = [i for i, c in enumerate(found) if c.passage]
    if question.meaning and have:
        cos[have] = cosines([c.passage.vector for c in found if c.passage], question.meaning.weighted)
    scores = first_scores(probe, by_words, cos)
    return [Hit(found[i], float(scores[i])) for i in np.argsort(-scores)]
