"""Which candidates are relevant, and how much. Pure, and the same for both stores.

The weights are on the scale of a match's score.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from ..domain.curve import AsOf, strength
from ..domain.filters import Filter
from ..domain.note import Note
from ..embedding.vectors import Floats
from ..language.dates import WEEKDAYS
from ..language.words import fold, searched_text, terms
from . import scoring, strict
from .candidates import Candidate
from .documents import is_document
from .matching import Flags, NoteMatches, Scored, answers_among, match
from .ordering import Hit, in_order, successors
from .periods import Period
from .question import Question
from .subjects import asks_about_older

# Enough to lift a fair match from the named period over a good one from outside, but not an unrelated note.
IN_PERIOD = 0.25
# Shares of that. A plan for a day says more about it than what was told on it, or in the days after a calendar date.
FOR_ITS_DAYS, SOON_AFTER, FOR_OTHER_DAYS = 1.3, 0.8, 0.5
# For a one-word question: that word as a tag, or inside another word.
TAG = 0.1
FRAGMENT = 0.5
# These only break near-ties. An unreviewed note is fading after 29 hours, and must still be found.
IMPORTANCE = 0.04
STRENGTH = 0.005
LATEST = 0.01

# There is a reply only if some note holds this share of the question's words, or is nearer than chance would bring
# one. The more notes there are, the nearer that is: the cosine needed rises between these sizes of notebook.
ANSWER_WORDS = 0.45
ANSWER_COSINE = (0.18, 0.29)
NOTEBOOK_SIZE = (10, 1000)
# A new notebook has few notes to be near by chance. It needs so much less, between these sizes. A question about the
# user's own affairs is seldom off its topic, so that gets the best note nearly always.
EASED, EASED_IF_PERSONAL, NEW_NOTEBOOK_SIZE = (0.03, 0), (0.15, 0), (8, 30)
# Then the others need only have something to do with the question.
RELATED_COSINE = 0.1
# A note with no word of the question and under this share of the best score would only pad a prompt.
FILLER = 0.5

# Among a document's many sentences one is near any question, so the user's own fact leads from this far behind.
OWN_FACT = 0.15
LOOK_ALIKE, NEAR_TIE = 0.4, 0.08  # a cosine, and a difference of matches
_NUDGE = 1e-4

_FIRST_PERSON = re.compile(r"\b(?:i|my|we|our|user)\b", re.I)
_LOG_SIZES = np.log(NOTEBOOK_SIZE)


def rank(
    question: Question,
    found: Sequence[Candidate],
    period: Period | None,
    as_of: AsOf,
    where: Filter,
    count: int,
    *,
    is_strict: bool,
) -> list[Hit]:
    # An archived note that was not asked for counts only as the way to its successor.
    found = [one for one in found if one.successors or not one.note.archived or where.archived is not False]
    if not found:
        return []
    scored = score(question, found, period, as_of)
    own = scored.scores.tolist()
    order = sorted(np.flatnonzero(scored.is_relevant).tolist(), key=lambda at: (-own[at], -found[at].position))
    if is_strict:
        kept = strict.needed(question, found, scored, order, period, as_of)
        if order and not kept and (alone := strict.by_one_sentence(question, found, order[0])):
            kept = strict.needed(*alone, score(*alone, period, as_of), order, period, as_of, strict.ALONE_FROM)
        order = kept
    scores = {place: own[place] for place in order}
    if len(order) > 1 and (first := _rightly_first(question, found, scored, order)) != order[0]:
        scores[first] = own[order[0]] + _NUDGE
    newer = successors(found, where)
    look_alikes = {
        older for older in newer if _is_wrongly_doubted(question, found[older].note, found[newer[older]].note)
    }
    # A note brings its successor along: just before it, or just after it if the doubt looks wrong.
    for place in order:
        older, brought = place, scores[place]
        for _ in newer:  # bounded, since a file edited by hand may hold a cycle
            if older not in newer:
                break
            older, brought = newer[older], brought - _NUDGE * (older in look_alikes)
            scores[older] = max(brought, scores.get(older, -math.inf))
    newer = {older: successor for older, successor in newer.items() if older not in look_alikes}
    shown = {
        place: value
        for place, value in scores.items()
        if (where.archived is not False or not found[place].note.archived)
        and (not is_strict or strict.may_show(found[place].note, scored.dated[place], as_of))
    }
    return in_order(found, shown, newer, scored.matched.alike, count)


def score(question: Question, found: Sequence[Candidate], period: Period | None, as_of: AsOf) -> Scored:
    scored, notes = unfitted(question, found, period), [candidate.note for candidate in found]
    if period and not period.has_topic and len(question.wording.sentences) == 1:
        # Nothing else was asked for. The period's own notes lead, the soonest plan first, and then any that names it.
        days = [(note.about - period.first).days if note.about and period.is_ahead else 0 for note in notes]
        scores = scored.dated + (scored.matched.score - np.clip(days, 0, 200)) / 1000
        return scored._replace(scores=scores, is_relevant=(scored.dated > 0) | [_names(note, period) for note in notes])
    scores = scored.scores + _tie_breaks(notes, scored.scores, as_of)
    if question.meaning is None:  # words alone give many equal scores
        scores += LATEST * _is_latest_of_equals(notes, scored.scores.tolist())
    elif 2 * sum(one.passage is not None for one in found) > len(found):  # the network is fitted on notes with vectors
        scores += scoring.correction(scoring.inputs(question, found, scored.matched, as_of.today))
    return scored._replace(scores=scores)


def unfitted(question: Question, found: Sequence[Candidate], period: Period | None) -> Scored:
    notes, matched = [candidate.note for candidate in found], match(question, found)
    scores, is_relevant, dated = matched.score, _is_relevant(question, matched, found), np.zeros_like(matched.score)
    if word := question.wording.sole_word:
        contains = np.array([word in fold(searched_text(note)) for note in notes])
        scores = np.maximum(scores, FRAGMENT * contains) + [TAG * (word in map(fold, note.tags)) for note in notes]
        is_relevant |= contains
    if period:
        dated[:] = [_dated(note, period) for note in notes]
        # The more else is asked, the less the period says.
        scores = scores + IN_PERIOD * min(1, 10 / max(len(question.terms), 1)) * dated
        is_relevant |= dated > 0
    return Scored(matched, dated, scores, is_relevant)


def _is_relevant(question: Question, matched: NoteMatches, found: Sequence[Candidate]) -> Flags:
    words = matched.signals["words"]
    if question.meaning is None:  # any shared word has to do
        return words > 0
    cosine = (matched.signals["best sentence's cosine"] + matched.signals["cosine"]) / 2
    size, eased = question.statistics.notes, EASED_IF_PERSONAL if _FIRST_PERSON.search(question.wording.text) else EASED
    beyond_chance = np.interp(math.log1p(size), _LOG_SIZES, ANSWER_COSINE) - np.interp(size, NEW_NOTEBOOK_SIZE, eased)
    is_pending = any(candidate.passage is None and any(candidate.counts) for candidate in found)
    if cosine.max() < beyond_chance and words.max() < ANSWER_WORDS and not is_pending:
        return np.zeros(len(found), bool)
    is_related = cosine >= min(RELATED_COSINE, cosine.max())
    is_related[[place for place, _ in answers_among(found)]] = True
    return np.asarray((words > 0) | (is_related & (matched.score >= FILLER * matched.score.max())))


def _dated(note: Note, period: Period) -> float:
    if note.kind == "plan" and note.about and note.last_day:
        if note.about <= period.last and note.last_day >= period.first:
            return FOR_ITS_DAYS
        return FOR_OTHER_DAYS * (not period.is_ahead and period.since <= note.created <= period.until)
    if period.is_ahead:  # what was told today may be about today
        return FOR_OTHER_DAYS * (not period.is_open and note.kind != "lasting" and note.created >= period.since)
    if period.since <= note.created <= period.until:
        return 1.0
    return SOON_AFTER if period.since <= note.created <= period.told_until else 0.0


def _names(note: Note, period: Period) -> bool:
    """A calendar date in any note but a plan for other days, or a weekday in a habit such as "Choir on Fridays"."""
    if note.about:
        return False
    is_habit = period.is_ahead and note.kind == "lasting" and period.first == period.last
    return period.is_spoken_of(note.text) or (
        is_habit and terms(WEEKDAYS[period.first.weekday()])[0] in terms(note.text)
    )


def _rightly_first(question: Question, found: Sequence[Candidate], scored: Scored, order: list[int]) -> int:
    """The leader, unless it is a pasted document, or a look-alike that the network took for an update."""
    first, matches, alike = order[0], scored.matched.score, scored.matched.alike
    leader, asked = found[first].note, question.wording.text
    if is_document(leader.text):
        own = next((place for place in order if not is_document(found[place].note.text)), first)
        return own if scored.scores[own] >= scored.scores[first] - OWN_FACT else first
    for place in order[1:4]:
        rival = found[place].note
        is_close = matches[place] > matches[first] - NEAR_TIE and (alike is None or alike[first, place] > LOOK_ALIKE)
        if is_close and rival.stated_at < leader.stated_at and asks_about_older(asked, rival.text, leader.text):
            return first if asks_about_older(asked, leader.text, rival.text) else place
    return first


def _is_wrongly_doubted(question: Question, old: Note, new: Note) -> bool:
    """A note that was replaced has no doubt, and always yields to its successor."""
    return old.doubt is not None and asks_about_older(question.wording.text, old.text, new.text)


def _is_latest_of_equals(notes: Sequence[Note], scores: list[float]) -> Flags:
    latest = {scores[at]: at for at in sorted(range(len(notes)), key=lambda at: notes[at].stated_at)}
    return np.array([latest[score] == at for at, score in enumerate(scores)])


def _tie_breaks(notes: Sequence[Note], scores: Floats, as_of: AsOf) -> Floats:
    # A score near the middle is mostly a distiller's guess, so it counts by the square of its distance from there.
    leans = 2 * np.array([note.score for note in notes], np.float32) - 1
    breaks = IMPORTANCE * leans * np.abs(leans)
    for place in np.argsort(scores)[-8:].tolist():  # further down, the order is not worth the time
        breaks[place] += STRENGTH * strength(notes[place], as_of)
    return np.asarray(breaks, np.float32)
