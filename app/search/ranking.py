"""Which candidates are relevant, and how much. Pure, and the same for both stores.

The weights are on the scale of a match's score.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..domain.curve import AsOf, strength
from ..domain.filters import Filter
from ..domain.note import Note
from ..embedding.vectors import Floats
from ..language.dates import WEEKDAYS
from ..language.periods import Period
from ..language.prose import is_document
from ..language.subjects import are_one_sentence, are_other_subjects, asks_about_older
from ..language.words import fold, searched_text, terms
from . import scoring, strict
from .candidates import Candidate
from .matching import Flags, NoteMatches, Scored, answers_among, match
from .ordering import NUDGE, Hit, in_order, successors, with_successors
from .question import Question

# The lift for a note of the named period. It puts a fair match over a good one from outside, but no unrelated note.
IN_PERIOD = 0.25
# Shares of IN_PERIOD. A plan for a day says more about that day than what was told on it, or soon after it.
FOR_ITS_DAYS, SOON_AFTER, FOR_OTHER_DAYS = 1.3, 0.8, 0.5
# For a one-word question: the lift for a note with that tag, and the least score of one with that inside a word.
TAG = 0.1
FRAGMENT = 0.5
# A note's score, strength and age only break near-ties. Most notes are never reviewed, and must still be found.
IMPORTANCE = 0.04
STRENGTH = 0.005
LATEST = 0.01

# There is a reply only if some note holds this share of the question's words, or is nearer than chance would bring
# one. The more notes there are, the nearer that is: the cosine needed rises between these sizes of notebook.
ANSWER_WORDS = 0.45
ANSWER_COSINE = (0.18, 0.29)
NOTEBOOK_SIZE = (10, 1000)
# A new notebook has few notes to be near by chance. There a whole question gets the best note from so much less, which
# falls to nothing between these sizes. One in the first person is seldom off topic, so it nearly always gets a note.
EASED, EASED_IF_PERSONAL, NEW_NOTEBOOK_SIZE = 0.03, 0.15, (8, 16)
# Once there is a reply, each other note needs only this cosine.
RELATED_COSINE = 0.1
# A note with no word of the question and under this share of the best score would only pad a prompt.
FILLER = 0.5

# Among a long note's many sentences one is near any question. So a short note leads it from this far behind if the long
# one is a pasted document, and from as far again if the question is in the first person.
SHORT_FACT = 0.15
ON_TOPIC = 0.33  # the cosine that the short note needs for that
LONG, SHORT = 350, 200  # characters
# An older note may take the leader's place if their cosine is this high, and its match at most this much lower.
LOOK_ALIKE, NEAR_TIE = 0.4, 0.08
# A question matches two values of one fact about equally. A note that is this far ahead by meaning has its own subject.
OTHER_SUBJECT = 0.1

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
    leaders = order[:count]
    scores = {place: own[place] for place in order}
    if len(order) > 1 and (first := _rightly_first(question, found, scored, order)) != order[0]:
        scores[first] = own[order[0]] + NUDGE
        leaders.append(first)
    newer = successors(found, where)
    look_alikes = {
        at for at in leaders if at in newer and _is_wrongly_doubted(question, found, scored.matched, at, newer[at])
    }
    shown = {
        place: value
        for place, value in with_successors(scores, newer, look_alikes).items()
        if (where.archived is not False or not found[place].note.archived)
        and (not is_strict or strict.may_show(found[place].note, scored.dated[place], as_of))
    }
    outdated = {older: successor for older, successor in newer.items() if older not in look_alikes}
    return in_order(found, shown, outdated, scored.matched.alike, count)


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
    return _with_short_fact_first(question, notes, scored._replace(scores=scores))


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
    size = question.statistics.notes
    beyond_chance = np.interp(math.log1p(size), _LOG_SIZES, ANSWER_COSINE)
    is_pending = any(candidate.passage is None and any(candidate.counts) for candidate in found)
    if cosine.max() < beyond_chance and words.max() < ANSWER_WORDS and not is_pending:
        eased = EASED_IF_PERSONAL if _is_in_first_person(question) else EASED * (len(question.wording.words) > 2)
        least = beyond_chance - np.interp(size, NEW_NOTEBOOK_SIZE, (eased, 0))
        return np.asarray((cosine == cosine.max()) & (cosine >= least))
    is_related = cosine >= RELATED_COSINE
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


def _with_short_fact_first(question: Question, notes: Sequence[Note], scored: Scored) -> Scored:
    scores, first = scored.scores, int(scored.scores.argmax())
    if len(leader := notes[first].text) <= LONG:
        return scored
    facts = [at for at, note in enumerate(notes) if len(note.text) <= SHORT and "?" not in note.text]
    cosines = scored.matched.signals.get("cosine")
    is_on_topic = scored.is_relevant if cosines is None else scored.is_relevant & (cosines >= ON_TOPIC)
    fact = max((at for at in facts if is_on_topic[at]), key=lambda at: scores[at], default=first)
    if scores[first] - scores[fact] < SHORT_FACT * (is_document(leader) + _is_in_first_person(question)):
        scores[fact] = scores[first] + NUDGE
    return scored


def _is_in_first_person(question: Question) -> bool:
    return not {"i", "my", "we", "our", "user"}.isdisjoint(question.wording.words)


def _rightly_first(question: Question, found: Sequence[Candidate], scored: Scored, order: list[int]) -> int:
    """The leader, unless it is a look-alike that the network took for an update."""
    first, matches, alike = order[0], scored.matched.score, scored.matched.alike
    leader, asked, words = found[first].note, question.wording.text, scored.matched.signals["words"]
    for place in order[1:4]:
        rival = found[place].note
        is_as_good = matches[place] > matches[first] - NEAR_TIE and words[place] >= words[first]
        is_alike = alike is None or alike[first, place] > LOOK_ALIKE
        if not (is_as_good and is_alike and rival.stated_at < leader.stated_at):
            continue
        if asks_about_older(asked, rival.text, leader.text):
            return first if asks_about_older(asked, leader.text, rival.text) else place
        # A question in other words names neither subject. Then the better match leads, whatever its age.
        if matches[place] > matches[first] and are_other_subjects(rival.text, leader.text):
            return place
    return first


def _is_wrongly_doubted(
    question: Question, found: Sequence[Candidate], matched: NoteMatches, old: int, new: int
) -> bool:
    """A note that was replaced has no doubt, and always yields to its successor."""
    if found[old].note.doubt is None:
        return False
    texts, words = (found[old].note.text, found[new].note.text), matched.signals["words"]
    is_nearer_in_meaning = words[old] <= words[new] and matched.score[old] - matched.score[new] > OTHER_SUBJECT
    if is_nearer_in_meaning and are_one_sentence(*texts):
        return True
    return are_other_subjects(*texts) or asks_about_older(question.wording.text, *texts)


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
