"""From candidates to the notes of a reply. Pure, and the same for both stores."""

from collections.abc import Sequence

from ..domain.filters import Filter
from . import strict
from .candidates import Candidate
from .look_alikes import is_wrongly_doubted, rightly_first
from .matching import match
from .ordering import NUDGE, Hit, in_order, is_hidden, successors, with_successors
from .question import Question
from .scoring import score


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
    first = rightly_first(matches, order)
    if first != order[0]:
        scores[first] = scores[order[0]] + NUDGE

    newer = successors(found, where)
    leaders = {first, *order[:count]}
    look_alikes = {at for at in leaders & newer.keys() if is_wrongly_doubted(matches, at, newer[at])}
    scores = with_successors(scores, newer, look_alikes)
    for place in list(scores):
        if is_hidden(found[place], where) or (is_strict and not strict.may_show(scored, place)):
            del scores[place]
    outdated = {older: successor for older, successor in newer.items() if older not in look_alikes}
    return in_order(matches, scores, outdated, count)
