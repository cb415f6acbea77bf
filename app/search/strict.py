"""Which notes would change the reply to a prompt that did not ask for them. Usually none."""

import math
from collections.abc import Sequence

from ..domain.curve import AsOf, is_spent
from ..domain.note import Note, to_json
from ..domain.secrets import has_secret
from ..fitted import likelihood
from .candidates import Candidate
from .matching import Scored
from .periods import Period
from .question import PERSONAL, Question

# Only the best few are judged. One that is likely enough opens the way for the others, which need less.
JUDGED = 6
NEEDED_FROM, BESIDE_IT_FROM = 0.2, 0.07


def needed(
    question: Question, found: Sequence[Candidate], scored: Scored, order: list[int], period: Period | None, as_of: AsOf
) -> list[int]:
    """`order` holds places in `found`, best first."""
    order = [place for place in order if scored.dated[place] or not is_spent(found[place].note, as_of)]
    vector = b"" if question.meaning else None  # the rule reads no vector, and only needs to know that there is one
    likely = [likelihood("strict", cues(question, found, scored, place), vector) for place in order[:JUDGED]]
    kept = {order[at] for at in likely_enough(likely)}
    asks_for_period = period is not None and not period.has_topic
    return [place for place in order if place in kept or (asks_for_period and scored.dated[place] >= 1)]


def likely_enough(likelihoods: Sequence[float]) -> list[int]:
    least = BESIDE_IT_FROM if max(likelihoods, default=0) >= NEEDED_FROM else math.inf
    return [at for at, value in enumerate(likelihoods) if value >= least]


def may_show(note: Note, dated: float, as_of: AsOf) -> bool:
    shown = (*note.wordings, " ".join(note.tags), note.source, to_json(note.metadata))
    return (dated > 0 or not is_spent(note, as_of)) and not any(map(has_secret, shown))


def cues(question: Question, found: Sequence[Candidate], scored: Scored, place: int) -> dict[str, float]:
    candidate, wording, (matched, dated, scores, _) = found[place], question.wording, scored
    size = math.log(len(question.terms) + 1)
    held = [idf for idf, count in zip(question.idf.tolist(), candidate.counts, strict=True) if count]
    signs = {name: float(values[place]) * (1 if name == "length" else 5) for name, values in matched.signals.items()}
    return signs | {
        "behind the best": 5 * float(scores.max() - scores[place]),
        "words held": math.log1p(len(held)),
        "in period": float(dated[place]) / size if size else 0,
        "lasting": candidate.note.kind == "lasting",
        "core": candidate.note.core or 0,
        "notes": math.log(question.statistics.notes + 10),
        "terms": size,
        "one term": len(question.terms) <= 1,
        "personal": PERSONAL.search(wording.text) is not None,
    }
