"""Which candidates are relevant, and how much. The weights are on the scale of a match's score."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domain.curve import strength
from ..domain.note import Note
from ..embedding.vectors import Floats
from ..language.periods import Period
from ..language.prose import is_document
from ..language.questions import PERSONAL
from ..language.vocabulary import WEEKDAYS
from ..language.words import fold, searched_text, terms
from . import network
from .matching import Matches, answers_among
from .question import Question

# The lift for a note of the named period. It puts a fair match over a good one from outside, but no unrelated note.
IN_PERIOD = 0.25
# Shares of IN_PERIOD. A plan for a day says more about that day than what was told on it, or soon after it.
FOR_ITS_DAYS, SOON_AFTER, FOR_OTHER_DAYS = 1.3, 0.8, 0.5
# For a one-word question: the lift for a note with that tag, and the least score of one with that inside a word.
TAG, FRAGMENT = 0.1, 0.5
# A note's score, strength and age only break near-ties. Most notes are never reviewed, and must still be found.
IMPORTANCE, STRENGTH, LATEST = 0.04, 0.005, 0.01

# There is a reply only if some note holds this share of the question's words, or is nearer than chance would bring
# one. The more notes there are, the nearer that is: the cosine needed rises between these sizes of notebook.
ANSWER_WORDS = 0.45
ANSWER_COSINE = (0.18, 0.29)
NOTEBOOK_SIZE = (10, 1000)
# A new notebook has few notes to be near by chance, and a question in the first person is seldom off topic. So such a
# question gets the best note from so much less, which falls to nothing between these sizes.
EASED, NEW_NOTEBOOK_SIZE = 0.1, (8, 16)
# Once there is a reply, each other note needs only this cosine.
RELATED_COSINE = 0.1
# A note with no word of the question and under this share of the best score would only pad a prompt.
FILLER = 0.5

# Among a long note's many sentences one is near any question. So a short note leads it from this far behind if the long
# one is a pasted document, and from as far again if the question is in the first person.
SHORT_FACT = 0.15
ON_TOPIC = 0.33  # the cosine that the short note needs for that
LONG, SHORT = 350, 200  # characters
NUDGE = 1e-4  # puts a note just before or after another

Flags = NDArray[np.bool_]


class Scored(NamedTuple):
    matches: Matches
    scores: Floats
    is_relevant: Flags
    dated: Floats  # how much each candidate belongs to the question's period

    def best_first(self) -> list[int]:
        """The places of the relevant candidates. Of equals, the later leads."""
        scores, found = self.scores.tolist(), self.matches.found
        places = np.flatnonzero(self.is_relevant).tolist()
        return sorted(places, key=lambda at: (scores[at], found[at].position), reverse=True)


def score(matches: Matches) -> Scored:
    question, scored = matches.question, unfitted(matches)
    if question.period and not question.has_topic and len(question.wording.sentences) == 1:
        return _by_period_alone(scored, question.period)
    scores = scored.scores + _tie_breaks(scored)
    with_vectors = [one for one in matches.found if one.passage]
    if question.meaning and len(with_vectors) > len(matches.found) / 2:  # the network is fitted on such notes
        scores += network.correction(matches)
    return _with_short_fact_first(scored._replace(scores=scores))


def unfitted(matches: Matches) -> Scored:
    question, notes = matches.question, matches.notes
    scores, is_relevant = matches.score, _is_relevant(matches)
    dated = np.zeros_like(scores)
    if word := question.wording.sole_word:
        contains = np.array([word in fold(searched_text(note)) for note in notes])
        scores = np.maximum(scores, FRAGMENT * contains)
        scores[[word in map(fold, note.tags) for note in notes]] += TAG
        is_relevant |= contains
    if question.period:
        dated[:] = [_dated(note, question.period) for note in notes]
        # The more else is asked, the less the period says.
        scores = scores + IN_PERIOD * min(1, 10 / max(len(question.terms), 1)) * dated
        is_relevant |= dated > 0
    return Scored(matches, scores, is_relevant, dated)


def _is_relevant(matches: Matches) -> Flags:
    question, words = matches.question, matches.signals["words"]
    if question.meaning is None:  # any shared word has to do
        return words > 0
    cosine = (matches.signals["best sentence's cosine"] + matches.signals["cosine"]) / 2
    size = question.statistics.notes
    beyond_chance = np.interp(math.log1p(size), np.log(NOTEBOOK_SIZE), ANSWER_COSINE)
    is_pending = any(one.passage is None and any(one.counts) for one in matches.found)
    if cosine.max() < beyond_chance and words.max() < ANSWER_WORDS and not is_pending:
        eased = EASED if _is_in_first_person(question) else 0
        least = beyond_chance - np.interp(size, NEW_NOTEBOOK_SIZE, (eased, 0))
        return np.asarray(cosine >= max(cosine.max(), least))
    is_related = cosine >= RELATED_COSINE
    is_related[list(answers_among(matches.found))] = True
    is_filler = matches.score < FILLER * matches.score.max()
    return np.asarray((words > 0) | (is_related & ~is_filler))


def _by_period_alone(scored: Scored, period: Period) -> Scored:
    """The period's own notes lead, the soonest plan first, and then any that names it."""
    notes = scored.matches.notes
    days = [(note.about - period.first).days if note.about and period.is_ahead else 0 for note in notes]
    scores = scored.dated + (scored.matches.score - np.clip(days, 0, 200)) / 1000
    is_relevant = (scored.dated > 0) | [_names(note, period) for note in notes]
    return scored._replace(scores=scores, is_relevant=is_relevant)


def _dated(note: Note, period: Period) -> float:
    is_told_in_it = period.since <= note.created <= period.until
    if note.kind == "plan" and note.about and note.last_day:
        if note.about <= period.last and note.last_day >= period.first:
            return FOR_ITS_DAYS
        return FOR_OTHER_DAYS if is_told_in_it and not period.is_ahead else 0
    if period.is_ahead:  # what was told today may be about today
        may_be_about_it = note.kind != "lasting" and note.created >= period.since
        return FOR_OTHER_DAYS if may_be_about_it and not period.is_open else 0
    if is_told_in_it:
        return 1
    return SOON_AFTER if period.since <= note.created <= period.told_until else 0


def _names(note: Note, period: Period) -> bool:
    """A calendar date in any note but a plan for other days, or a weekday in a habit such as "Choir on Fridays"."""
    if note.about:
        return False
    may_be_habit = note.kind == "lasting" and period.is_ahead and period.first == period.last
    (weekday,) = terms(WEEKDAYS[period.first.weekday()])
    return period.is_spoken_of(note.text) or (may_be_habit and weekday in terms(note.text))


def _tie_breaks(scored: Scored) -> Floats:
    question, notes = scored.matches.question, scored.matches.notes
    # A score near the middle is mostly a distiller's guess, so it counts by the square of its distance from there.
    leans = 2 * np.array([note.score for note in notes], np.float32) - 1
    breaks = IMPORTANCE * leans * np.abs(leans)
    for place in np.argsort(scored.scores)[-8:].tolist():  # further down, the order is not worth the time
        breaks[place] += STRENGTH * strength(notes[place], question.as_of)
    if question.meaning is None:  # words alone give many equal scores
        oldest_first = sorted(range(len(notes)), key=lambda at: notes[at].stated_at)
        latest_of_equals = {scored.scores[at]: at for at in oldest_first}
        breaks[list(latest_of_equals.values())] += LATEST
    return np.asarray(breaks, np.float32)


def _with_short_fact_first(scored: Scored) -> Scored:
    matches, scores, _, _ = scored
    first = int(scores.argmax())
    leader = matches.found[first].note.text
    if len(leader) <= LONG:
        return scored
    is_fact = scored.is_relevant & [len(note.text) <= SHORT and "?" not in note.text for note in matches.notes]
    is_fact &= matches.signals.get("cosine", ON_TOPIC) >= ON_TOPIC
    fact = max(np.flatnonzero(is_fact).tolist(), key=scores.__getitem__, default=first)
    reasons = [is_document(leader), _is_in_first_person(matches.question)]
    if scores[first] - scores[fact] < SHORT_FACT * reasons.count(True):
        scores[fact] = scores[first] + NUDGE
    return scored


def _is_in_first_person(question: Question) -> bool:
    """An agent asks such a question about "the user"."""
    return "user" in question.wording.words or bool(PERSONAL.search(question.wording.text))
