"""Whether a statement will matter later. benchmarks/training/README.md says how these rules are fitted."""

import math
import re
from typing import TYPE_CHECKING

from ..fitted import likelihood
from .cues import cues
from .signs import is_plain_rule, signs, tidied

if TYPE_CHECKING:
    from ..embedding.embedder import Embedder

KEEP_FROM = 0.42  # the highest likelihood at which personal chat loses no fact
UNSURE_FROM = 0.2  # with the notes, this marks about one real prompt in eight
_EMBED_FROM = 0.08  # by words alone. From further off, the model does not make up the difference.
_WORK_FROM = 0.6  # a fact that is wrongly about the work is hidden in other projects, which is the worse mistake
_PLAIN_RULE_WITHIN = 2  # the longest task in which a rule is more often for good than for that task
_MOST_PASTED_LINES, _LONGEST_TASK = 3, 4
# Real prompts have too few of these signs to give each a weight of its own.
_SHARED_WEIGHT = dict.fromkeys(["always or never", "whole project", "aside"], "lasting")
_SHARED_WEIGHT |= {"prohibition": "unwanted", "said before": "reminder", "points at something": "screen"}


def is_worth_keeping(statement: str, task_length: float, embedder: "Embedder | None") -> bool:
    if task_length <= _PLAIN_RULE_WITHIN and is_plain_rule(signs(statement)):
        return True
    likely = likelihood("keep", keep_inputs(statement, task_length, None))
    if likely >= _EMBED_FROM and (vector := _vector(statement, embedder)):
        likely = likelihood("keep", keep_inputs(statement, task_length, vector), vector)
    return likely >= KEEP_FROM


def keep_inputs(statement: str, task_length: float, vector: bytes | None) -> dict[str, float]:
    its_cues = cues(statement)
    technical = likelihood("technical", its_cues)
    return {
        "wording": _log_odds(likelihood("capture", its_cues)),
        "meaning": _log_odds(likelihood("capture", its_cues, vector)) if vector else 0,
        "technical": technical,
        "technical fault": technical * ("<fault>" in its_cues),
        "task length": task_length,
    }


def task_length(message: str, stated: dict[str, list[str]]) -> float:
    """How far a message goes on about a task, whose requirements look like rules when they are read alone.

    `stated` has each typed sentence's statements. The result counts the other sentences past the first, and some lines
    of code or logs. It is near 0 for a chat that is not technical.
    """
    pasted = min(max(len(re.findall(r"\S.*", message)) - len(stated), 0), _MOST_PASTED_LINES)
    if len(stated) + pasted <= 2:
        return 0
    rest = [
        sentence
        for sentence, statements in stated.items()
        if not any(likelihood("capture", cues(text)) >= 0.5 for text in statements)
    ]
    return min(len(stated) + pasted - 2, _LONGEST_TASK) * likelihood("technical", cues(" ".join(rest))) if rest else 0


def unsure_likelihood(sentence: str, sentences: int) -> float:
    return likelihood("unsure", unsure_inputs(sentence, sentences))


def unsure_inputs(sentence: str, sentences: int) -> dict[str, float]:
    """`sentences` is how many the message has."""
    return {_SHARED_WEIGHT.get(sign, sign): 1.0 for sign in signs(sentence)} | {
        "wording": _log_odds(likelihood("capture", cues(sentence))),
        "words": math.log(len(sentence.split()) + 1),
        "sentences": math.log(sentences),
    }


def is_about_work(statement: str, embedder: "Embedder | None") -> bool:
    if "whole project" in signs(statement) and not re.search(r"(?i)\b(?:all|every|any)", statement):
        return True
    return likelihood("work", cues(statement), _vector(statement, embedder)) > _WORK_FROM


def _vector(statement: str, embedder: "Embedder | None") -> bytes | None:
    """The rules were fitted for the default model. Without it, the words alone decide."""
    return embedder.passage(tidied(statement)).vector if embedder and embedder.is_default else None


def _log_odds(likely: float) -> float:
    """Bounded, so that one very sure input cannot outweigh all the others."""
    bounded = min(max(likely, 0.0003), 0.997)
    return math.log(bounded / (1 - bounded))
