"""From candidates to the notes of a reply. Pure, and the same for both stores."""

from collections.abc import Sequence

from ..domain.filters import Filter
from ..language.subjects import are_one_sentence, are_other_aspects, are_other_subjects, asks_about_older
from . import strict
from .candidates import Candidate
from .matching import Matches, match
from .ordering import NUDGE, Hit, in_order, is_hidden, successors, with_successors
from .question import Question
from .scoring import score

# An older note may take the leader's place if their cosine is this high, and its match at most this much lower.
LOOK_ALIKE, NEAR_TIE = 0.4, 0.08
# A question matches two values of one fact about equally. A note that is this far ahead may be about something else.
OTHER_ASPECT, OTHER_SUBJECT = 0.06, 0.1


def rank(question: Question, found: Sequence[Candidate], where: Filter, count: int, *, is_strict: bool) -> list[Hit]:
    found = [one for one in found if one.successors or not is_hidden(one, where)]
    if not found:
        return []
    matches = match(question, found)
    scored = score(matches)
    order = strict.needed(scored) if is_strict else scored.best_first()
    if not order:
        return []
    scores = dict(zip(order, scored.scores[order].tolist(), strict=True))
    first = next((at for at in order[1:4] if _was_taken_for_update(matches, at, order[0])), order[0])
    if first != order[0]:
        scores[first] = scores[order[0]] + NUDGE

    newer = successors(found, where)
    # A note that was replaced has no doubt, and always yields to its successor.
    doubted = [at for at in (first, *order[:count]) if at in newer and found[at].note.doubt]
    look_alikes = {at for at in doubted if _is_about_older(matches, at, newer[at])}
    scores = with_successors(scores, newer, look_alikes)
    for place in list(scores):
        if is_hidden(found[place], where) or (is_strict and not strict.may_show(scored, place)):
            del scores[place]
    outdated = {older: successor for older, successor in newer.items() if older not in look_alikes}
    return in_order(matches, scores, outdated, count)


def _was_taken_for_update(matches: Matches, old: int, new: int) -> bool:
    """The network lifts the newer of two notes that are alike, even where no doubt ties them."""
    _, found, scores, signals, alike = matches
    if found[old].note.stated_at >= found[new].note.stated_at:
        return False
    is_as_good = scores[old] > scores[new] - NEAR_TIE and signals["words"][old] >= signals["words"][new]
    is_alike = alike is None or alike[old, new] > LOOK_ALIKE
    return is_as_good and is_alike and _is_about_older(matches, old, new)


def _is_about_older(matches: Matches, old: int, new: int) -> bool:
    """Whether the newer note is no answer to the question, however much it looks like an update of the older."""
    asked = matches.question.wording.text
    texts = matches.found[old].note.text, matches.found[new].note.text
    lead = matches.score[old] - matches.score[new]
    if lead > OTHER_ASPECT and are_other_aspects(asked, *texts):
        return True
    # A question in other words names neither subject. Then the better match leads, whatever its age.
    words = matches.signals["words"]
    if lead > OTHER_SUBJECT and words[old] <= words[new] and are_one_sentence(*texts):
        return True
    return (lead > 0 and are_other_subjects(*texts)) or asks_about_older(asked, *texts)
