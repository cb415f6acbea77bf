"""Which notes would change the reply to a prompt that did not ask for them. Usually none."""

import dataclasses
import math
from collections.abc import Sequence
from itertools import compress

import numpy as np
from msgspec.structs import replace

from ..domain.curve import is_spent
from ..embedding.vectors import quantized
from ..fitted import likelihood
from ..language.differences import INNER_NAME
from ..language.questions import FIRST_PERSON, PERSONAL
from ..language.secrets import shows_secret
from ..language.words import terms
from .matching import UNRELATED, Matches, match
from .question import READ_WHOLE, Question, QuestionMeaning
from .scoring import Scored, score

JUDGED = 6  # the best so many notes
NEEDED_FROM = 0.23  # the likelihood that the likeliest must have for any to be shown
BESIDE_IT = 0.25  # the share of the likeliest's likelihood that each other then needs
# Among a long prompt's many sentences one is near some note by chance, so a sentence on its own needs more.
ALONE_FROM = 0.55

_DEFAULT_WIDTH = 384  # of the default model's vectors
_AROUND = 8  # a note is weighed against at least so many others
_SCALE = 5  # gives a cosine about the range of the other cues


def needed(scored: Scored) -> list[int]:
    """Their places among the candidates, best first."""
    order = current(scored)
    kept = _judged(scored, order, NEEDED_FROM)
    if order and not kept and (alone := _by_one_sentence(scored.matches, order[0])):
        return _judged(score(alone), order, ALONE_FROM)
    return kept


def current(scored: Scored) -> list[int]:
    return [place for place in scored.best_first() if _is_current(scored, place)]


def may_show(scored: Scored, place: int) -> bool:
    return _is_current(scored, place) and not shows_secret(scored.matches.found[place].note)


def likely_enough(likelihoods: Sequence[float], notes: int, least: float = NEEDED_FROM) -> list[int]:
    best = max(likelihoods, default=0)
    # A new notebook has few notes to be near by chance, and a wrong one costs little, since it is shown only once.
    if best < least * min(1, 0.45 + notes / 50):
        return []
    return [at for at, value in enumerate(likelihoods) if value >= best * BESIDE_IT]


def _is_current(scored: Scored, place: int) -> bool:
    """A spent note counts only if the prompt names its period."""
    matches = scored.matches
    return scored.dated[place] > 0 or not is_spent(matches.found[place].note, matches.question.as_of)


def _judged(scored: Scored, order: list[int], least: float) -> list[int]:
    question = scored.matches.question
    vector = vector_of(question)
    likely = [likelihood("strict", its, vector) for its in cues(scored, order[:JUDGED])]
    kept = {order[at] for at in likely_enough(likely, question.statistics.notes, least)}
    if not question.has_topic:
        kept.update(np.flatnonzero(scored.dated >= 1).tolist())
    return [place for place in order if place in kept]


def _by_one_sentence(matches: Matches, leader: int) -> Matches | None:
    """As if only the sentence nearest to the leader had been asked, since a long prompt drowns it."""
    question, passage = matches.question, matches.found[leader].passage
    meaning = question.meaning
    if meaning is None or passage is None or len(question.wording.words) <= READ_WHOLE:
        return None
    at = int((meaning.sentences @ np.frombuffer(passage.vector, np.int8)).argmax())
    its_tokens = meaning.sentence_weights[:, at] > 0
    its_terms = meaning.spelling[its_tokens].sum(axis=0) > 0
    weights = meaning.sentence_weights[its_tokens, at]
    narrow = QuestionMeaning(
        plain=meaning.sentences[at],
        weighted=meaning.sentences[at],
        sentences=meaning.sentences[[at]],
        tokens=meaning.tokens[its_tokens],
        weights=weights,
        sentence_weights=weights[:, None],
        spelling=meaning.spelling[its_tokens][:, its_terms],
        is_default=meaning.is_default,
    )
    found = []
    for one in matches.found:
        nearest = None if one.matches is None else one.matches[its_tokens]
        found.append(replace(one, counts=list(compress(one.counts, its_terms)), matches=nearest))
    asked = tuple(compress(question.terms, its_terms))
    return match(dataclasses.replace(question, terms=asked, idf=question.idf[its_terms], meaning=narrow), found)


def vector_of(question: Question) -> bytes | None:
    """The question's vector, as the fitted rule reads it. That of any model but the default counts as zeros."""
    if question.meaning is None:
        return None
    return quantized(question.meaning.plain) if question.meaning.is_default else bytes(_DEFAULT_WIDTH)


def cues(scored: Scored, places: list[int]) -> list[dict[str, float]]:
    """For the candidates at these places."""
    matches, scores, _, dated = scored
    question, common = matches.question, _common_cues(matches)
    text = question.wording.text[:2000]
    names = set(terms(" ".join(INNER_NAME.findall(text))))
    found = []
    for place in places:
        candidate = matches.found[place]
        held = list(compress(question.terms, candidate.counts))
        own = {name: _SCALE * values[place] for name, values in matches.signals.items()} | {
            "length": matches.signals["length"][place],
            "score": _SCALE * scores[place],
            "behind the best": _SCALE * (scores.max() - scores[place]),
            "first": scores[place] == scores.max(),
            "words held": math.log1p(len(held)),
            "name held": not names.isdisjoint(held),
            "in period": dated[place] / common["terms"] if question.terms else 0,
            "lasting": candidate.note.kind == "lasting",
        }
        # "It broke last week" names a period, but does not ask what was told in it.
        if question.period and dated[place]:
            own |= {"dated": 1, "dated ahead": question.period.is_ahead, "dated and asked": "?" in text}
            own["dated and personal"] = bool(common["personal"] or common["first person"])
        found.append({name: float(value) for name, value in (common | own).items()})
    return found


def _common_cues(matches: Matches) -> dict[str, float]:
    question = matches.question
    text = question.wording.text[:2000]
    common = {
        "notes": math.log(question.statistics.notes + 10),
        "terms": math.log1p(len(question.terms)),
        "one term": len(question.terms) <= 1,
        "personal": bool(PERSONAL.search(text)),
        "first person": math.log1p(min(len(FIRST_PERSON.findall(text)), 6)),
    }
    if question.meaning is None:
        return common
    # A note in a new notebook stands out from the unrelated ones that it would have around it later.
    missing = max(_AROUND - len(matches.found), 0)
    for name, unrelated in {"cosine": 0.1, "tokens": UNRELATED}.items():
        values = _SCALE * np.sort(np.append(matches.signals[name], [unrelated] * missing))
        common[f"best {name}"] = values[-1]
        common[f"three best {name}"] = values[-3:].mean()
        common[f"middling {name}"] = values[len(values) // 2]
    return common
