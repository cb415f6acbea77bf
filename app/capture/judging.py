"""Whether a statement will matter later, by three fitted rules. benchmarks/training/README.md says how to refit them.

`capture` and `work` read a statement's cues and its vector. `unsure` reads a sentence's signs and its length.
"""

import math
from typing import TYPE_CHECKING

from ..fitted import likelihood
from ..language.rule_cues import rule_cues
from ..language.rule_signs import signs, stated_scope, tidied
from ..language.statements import REMEMBER_THIS

if TYPE_CHECKING:
    from ..embedding.embedder import Embedder

# The likelihood that a statement needs. Most of what is said about the work, or within a task, is a requirement that
# only looks like a fact when it is read alone.
_KEEP_FROM = {"person": 0.45, "work": 0.65}
_KEEP_IN_TASK_FROM = {"person": 0.85, "work": 0.95}
_EMBED_FROM = 0.08  # by words alone. From further off, the model does not make up the difference.
_WORK_FROM = 0.7
_PROJECT_FROM = 0.45  # by the same rule. A note that is wrongly the person's shows in every other project.


def is_worth_keeping(statement: str, embedder: "Embedder | None", *, is_in_task: bool = False) -> bool:
    cues = rule_cues(statement)
    likely = likelihood("capture", cues)
    if likely >= _EMBED_FROM and (vector := _vector(statement, embedder)):
        likely = (likely + likelihood("capture", cues, vector)) / 2  # the mean is steadier than either fit
    needed = _KEEP_IN_TASK_FROM if is_in_task else _KEEP_FROM
    return likely >= needed["person"] and (likely >= needed["work"] or not is_about_work(statement, embedder))


def is_about_work(statement: str, embedder: "Embedder | None", *, least: float = _WORK_FROM) -> bool:
    return likelihood("work", rule_cues(statement), _vector(statement, embedder)) > least


def belongs_to_project(statement: str, embedder: "Embedder | None") -> bool:
    """What is said in a project is the person's only if it plainly is. A bare order or correction is not."""
    if scope := stated_scope(statement):
        return scope == "this project"
    return is_about_work(statement, embedder, least=_PROJECT_FROM)


def unsure_likelihood(sentence: str, sentences: int) -> float:
    """How likely a sentence that gave no fact is to be worth keeping. `sentences` is how many its message has."""
    if REMEMBER_THIS.search(sentence):
        return 1
    return 0 if sentence.endswith(":") else likelihood("unsure", unsure_inputs(sentence, sentences))


def unsure_inputs(sentence: str, sentences: int) -> dict[str, float]:
    wording = likelihood("capture", rule_cues(sentence))
    wording = min(max(wording, 0.0003), 0.997)  # so that it cannot outweigh all else
    return dict.fromkeys(signs(sentence), 1.0) | {
        "wording": math.log(wording / (1 - wording)),
        "words": math.log(len(sentence.split()) + 1),
        "sentences": math.log(sentences),
    }


def _vector(statement: str, embedder: "Embedder | None") -> bytes | None:
    """The rules were fitted for the default model. Without it, the words alone decide."""
    return embedder.passage(tidied(statement)).vector if embedder and embedder.is_default else None
