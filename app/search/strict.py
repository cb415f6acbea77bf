"""Which notes would change the reply to a prompt that did not ask for them. Usually none."""

import dataclasses
import math
import re
from collections.abc import Sequence
from itertools import compress

import numpy as np
from msgspec.structs import replace

from ..domain.curve import AsOf, is_spent
from ..domain.note import Note
from ..fitted import likelihood
from ..language.periods import Period
from ..language.secrets import shows_secret
from ..language.words import terms
from .candidates import Candidate
from .matching import UNRELATED, Scored
from .question import PERSONAL, READ_WHOLE, Question, QuestionMeaning

JUDGED = 6  # the best so many notes
NEEDED_FROM = 0.23  # the likelihood that the likeliest must have for any to be shown
BESIDE_IT = 0.25  # the share of the likeliest's likelihood that each other then needs
# Among a long prompt's many sentences one is near some note by chance, so a sentence on its own needs more.
ALONE_FROM = 0.55

_DEFAULT_WIDTH = 384  # of the default model's vectors
_AROUND = 8  # a note is weighed against at least so many others
_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]+")
_FIRST_PERSON = re.compile(r"\b(?:I|we|me)\b", re.I)


def needed(
    question: Question,
    found: Sequence[Candidate],
    scored: Scored,
    order: list[int],
    period: Period | None,
    as_of: AsOf,
    least: float = NEEDED_FROM,
) -> list[int]:
    """`order` holds places in `found`, best first."""
    order = [place for place in order if scored.dated[place] or not is_spent(found[place].note, as_of)]
    judged, vector = cues(question, found, scored, period, order[:JUDGED]), vector_of(question)
    likely = [likelihood("strict", signs, vector) for signs in judged]
    kept = {order[at] for at in likely_enough(likely, question.statistics.notes, least)}
    asks_for_period = period is not None and not period.has_topic
    return [place for place in order if place in kept or (asks_for_period and scored.dated[place] >= 1)]


def likely_enough(likelihoods: Sequence[float], notes: int, least: float = NEEDED_FROM) -> list[int]:
    best = max(likelihoods, default=0)
    # A new notebook has few notes to be near by chance, and a wrong one costs little, since it is shown only once.
    if best < least * min(1, 0.45 + notes / 50):
        return []
    return [at for at, value in enumerate(likelihoods) if value >= best * BESIDE_IT]


def by_one_sentence(
    question: Question, found: Sequence[Candidate], leader: int
) -> tuple[Question, list[Candidate]] | None:
    """The search as if only the sentence nearest to the leader had been asked, since a long prompt drowns it."""
    meaning, passage = question.meaning, found[leader].passage
    if meaning is None or passage is None or len(question.wording.words) <= READ_WHOLE:
        return None
    at = int((meaning.sentences @ np.frombuffer(passage.vector, np.int8)).argmax())
    its_tokens, vector = meaning.sentence_weights[:, at] > 0, meaning.sentences[at]
    its_terms, weights = meaning.spelling[its_tokens].sum(axis=0) > 0, meaning.sentence_weights[its_tokens, at]
    narrow = QuestionMeaning(
        plain=vector,
        weighted=vector,
        sentences=vector[None],
        tokens=meaning.tokens[its_tokens],
        weights=weights,
        sentence_weights=weights[:, None],
        spelling=meaning.spelling[its_tokens][:, its_terms],
        is_default=meaning.is_default,
    )
    candidates = []
    for one in found:
        matches = None if one.matches is None else one.matches[its_tokens]
        candidates.append(replace(one, counts=list(compress(one.counts, its_terms)), matches=matches))
    asked = tuple(compress(question.terms, its_terms))
    return dataclasses.replace(question, terms=asked, idf=question.idf[its_terms], meaning=narrow), candidates


def may_show(note: Note, dated: float, as_of: AsOf) -> bool:
    return (dated > 0 or not is_spent(note, as_of)) and not shows_secret(note)


def vector_of(question: Question) -> bytes | None:
    """The question's vector, as the fitted rule reads it. That of any model but the default counts as zeros."""
    if (meaning := question.meaning) is None:
        return None
    values = meaning.plain * 127 / np.abs(meaning.plain).max() if meaning.is_default else np.zeros(_DEFAULT_WIDTH)
    return values.round().astype(np.int8).tobytes()


def cues(
    question: Question, found: Sequence[Candidate], scored: Scored, period: Period | None, places: list[int]
) -> list[dict[str, float]]:
    """For the candidates at these places. Cosines are multiplied by 5, to be on the scale of the other cues."""
    text, matched, dated, scores = question.wording.text[:2000], scored.matched, scored.dated, scored.scores
    size, names = math.log(len(question.terms) + 1), set(terms(" ".join(_NAME.findall(text))))
    common = {
        "notes": math.log(question.statistics.notes + 10),
        "terms": size,
        "one term": len(question.terms) <= 1,
        "personal": PERSONAL.search(text) is not None,
        "first person": math.log1p(min(len(_FIRST_PERSON.findall(text)), 6)),
    }
    for name, unrelated in {"cosine": 0.1, "tokens": UNRELATED}.items() if question.meaning else ():
        # A note in a new notebook stands out from the unrelated ones that it would have around it later.
        values = 5 * np.sort(np.append(matched.signals[name], [unrelated] * max(_AROUND - len(found), 0)))
        common |= {f"best {name}": values[-1], f"three best {name}": values[-3:].mean()}
        common[f"middling {name}"] = values[len(values) // 2]
    found_cues = []
    for place in places:
        note = found[place].note
        held = [term for term, count in zip(question.terms, found[place].counts, strict=True) if count]
        own = {name: values[place] * (1 if name == "length" else 5) for name, values in matched.signals.items()} | {
            "score": 5 * scores[place],
            "behind the best": 5 * (scores.max() - scores[place]),
            "first": scores[place] == scores.max(),
            "words held": math.log1p(len(held)),
            "name held": not names.isdisjoint(held),
            "in period": dated[place] / size if size else 0,
            "lasting": note.kind == "lasting",
        }
        if period and dated[place]:  # "it broke last week" names a period, but does not ask what was told in it
            own |= {"dated": 1, "dated ahead": period.is_ahead, "dated and asked": "?" in text}
            own["dated and personal"] = bool(common["personal"] or common["first person"])
        found_cues.append({name: float(value) for name, value in (common | own).items()})
    return found_cues
