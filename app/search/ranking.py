"""Which candidates are relevant, and in what order. Pure, and the same for both stores.

The weights are on the scale of `matching`. docs/search.md says how they were chosen.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domain.curve import AsOf, strength
from ..domain.note import Note
from .candidates import Candidate
from .conflicts import updates_of_leader
from .matching import Match, answers_among, match
from .periods import Period, mentions_time
from .question import Question
from .words import fold, searched_text, terms

# A note that opens with a word of the question is about that thing, where others only mention it.
SUBJECT = 0.06
# A question that asks when is answered by a note that names a time.
WHEN = 0.07
# Enough to lift a fair match from the named period over a good one from outside, but not an unrelated note.
IN_PERIOD = 0.25
# Of that, for a note written in the days after a calendar date, when people tell what happened on it.
SOON_AFTER = 0.8
# For a one-word question: that word as a tag, or inside another word.
TAG = 0.1
FRAGMENT = 0.5
# These only break near-ties. An unreviewed note is fading after 29 hours, and must still be found.
IMPORTANCE = 0.04
STRENGTH = 0.005

# There is a reply only if some note holds this share of the question's words, or is nearer than chance would bring
# one. The more notes there are, the nearer that is: the cosine needed rises between these sizes of notebook.
ANSWER_WORDS = 0.45
ANSWER_COSINE = (0.18, 0.29)
NOTEBOOK_SIZE = (10, 1000)
# Then the others need only have something to do with the question.
RELATED_COSINE = 0.1
# A note with no word of the question and under this share of the leader's score would only pad a prompt.
FILLER = 0.5

_ASKS_WHEN = re.compile(r"\W*(when|how long|(what|which) (day|date|time|month|year))\b", re.I)

Flags = NDArray[np.bool_]


class Hit(NamedTuple):
    candidate: Candidate
    relevance: float


def rank(question: Question, found: Sequence[Candidate], period: Period | None, as_of: AsOf) -> list[Hit]:
    if not found:
        return []
    notes = [candidate.note for candidate in found]
    matched = match(question, found)
    scores, is_relevant = matched.score.copy(), _is_relevant(question, matched, found)
    is_named = np.zeros_like(is_relevant)  # by a fragment or a period, whatever its meaning
    if word := question.wording.sole_word:
        contains = np.array([word in fold(searched_text(note)) for note in notes])
        scores = np.maximum(scores, FRAGMENT * contains) + [TAG * (word in map(fold, note.tags)) for note in notes]
        is_named |= contains
    if period:
        dated = np.array([_dated(note, period) for note in notes])
        scores += IN_PERIOD * dated
        if not period.has_topic:
            # Nothing else was asked for, though a note from another day may speak of that date.
            is_relevant = np.array([period.is_spoken_of(note.text) for note in notes])
        is_named |= dated > 0
    is_relevant |= is_named
    asks_when = bool(_ASKS_WHEN.match(question.wording.text))
    scores += [_form(note, question, asks_when) + _tie_break(note, as_of) for note in notes]

    positions = np.array([candidate.position for candidate in found])
    order = [place for place in np.lexsort((positions, scores))[::-1].tolist() if is_relevant[place]]
    relevances = scores[order].tolist()
    # A question about a time that is over wants what was true then.
    updates = updates_of_leader(question, found, matched, order) if period is None or period.until >= as_of.now else []
    is_filler = (scores < FILLER * max(relevances, default=0)) & (matched.words == 0) & ~is_named
    order = updates + [place for place in order if place not in updates and not is_filler[place]]
    return [Hit(found[place], relevance) for place, relevance in zip(order, relevances, strict=False)]


def _is_relevant(question: Question, matched: Match, found: Sequence[Candidate]) -> Flags:
    # Where meaning has no say, any shared word has to do.
    by_words_alone = np.array([question.meaning is None or candidate.passage is None for candidate in found])
    beyond_chance = np.interp(np.log1p(question.notes), np.log(NOTEBOOK_SIZE), ANSWER_COSINE)
    answers: Flags = (matched.cosine >= beyond_chance) | (matched.words >= ANSWER_WORDS)
    answers |= by_words_alone & (matched.words > 0)
    if not answers.any():
        return answers
    follows = np.zeros_like(answers)
    follows[[place for place, _ in answers_among(found)]] = True
    return np.asarray(answers | follows | (matched.cosine >= RELATED_COSINE) | (matched.words > 0))


def _dated(note: Note, period: Period) -> float:
    if period.since <= note.created <= period.until:
        return 1.0
    return SOON_AFTER if period.since <= note.created <= period.told_until else 0.0


def _tie_break(note: Note, as_of: AsOf) -> float:
    # A score near the middle is mostly a distiller's guess, so it counts by the square of its distance from there.
    lean = 2 * note.score - 1
    return IMPORTANCE * lean * abs(lean) + STRENGTH * strength(note, as_of)


@lru_cache(maxsize=1024)
def _first_term(word: str) -> int | None:
    return next(iter(terms(word)), None)


def _form(note: Note, question: Question, asks_when: bool) -> float:
    is_subject = _first_term(note.text[:40].lstrip().partition(" ")[0]) in question.wording.terms
    return SUBJECT * is_subject + WHEN * (asks_when and mentions_time(note.text))
