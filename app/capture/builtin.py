"""Capture with no LLM: the user's own statements, where a fitted rule finds that they will matter later."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING

from ..domain.note import new_note
from ..fitted import likelihood
from . import USER_ROLES, Captured, Fact, Message
from .cues import cues, is_english
from .prose import sentences
from .statements import statements

if TYPE_CHECKING:
    from ..embedding.embedder import Embedder

MAX_SENTENCES = 60  # of one message
LONGEST_SENTENCE = 500  # characters
_WORTH_EMBEDDING = 0.04
# Prompts to a coding agent are full of statements that hold for one task, so a fact about the work must be surer.
_SURE, _SURE_OF_WORK, _SURE_OF_SEQUEL = 0.45, 0.7, 0.3
_NOT_ENGLISH = "Without an LLM, capture reads only English. Nothing was kept from text that it could not read."

_PRONOUN = re.compile(r"(?i)(?:(?P<person>he|she|his|her)|they|their|it|its|that(?=['’]s| is| means| was)|both)\b")
_PERSON = re.compile(r"\b(?:[Mm]y|[Oo]ur) [a-z-]+(?:,? [A-Z][a-z]+)?|(?<=[a-z,] )[A-Z][a-z]+(?<!day)\b")


def facts(messages: Sequence[Message], embedder: "Embedder | None", *, is_default_model: bool) -> list[Fact]:
    return capture(messages, embedder if is_default_model else None).facts


def capture(messages: Sequence[Message], embedder: "Embedder | None") -> Captured:
    """`embedder` is the default model, for which the rule was fitted. Without it, the words alone decide."""
    found: list[Fact] = []
    warnings = []
    for message in messages:
        if message.role.lower() in USER_ROLES:
            typed = [
                text for text in islice(sentences(message.content), MAX_SENTENCES) if len(text) <= LONGEST_SENTENCE
            ]
            english = list(filter(is_english, typed))
            if 2 * sum(map(len, english)) < sum(map(len, typed)) > 20 or not all(
                map(str.isascii, {*typed} - {*english})
            ):
                warnings = [_NOT_ENGLISH]
            found += _facts(english, embedder)
    return Captured(list(dict.fromkeys(found)), "builtin", warnings)


def _facts(typed: list[str], embedder: "Embedder | None") -> Iterator[Fact]:
    kept: list[Fact] = []
    last_kept = None
    for place, sentence in enumerate(typed):
        for statement in statements(sentence):
            likely, is_work = judge(statement, embedder)
            pronoun = _PRONOUN.match(statement)
            if pronoun and last_kept == place - 1 and likely >= _SURE_OF_SEQUEL:
                kept[-1] = kept[-1]._replace(text=f"{kept[-1].text.rstrip('.')}. {statement}")
            elif likely < (_SURE_OF_WORK if is_work else _SURE):
                continue
            else:
                subject = _subject(typed[place - 1], pronoun) if pronoun and place else ""
                kept.append(Fact(f"{subject} {statement}".strip(), None, is_work))
            last_kept = place
    return iter(kept)


def _subject(before: str, pronoun: re.Match[str]) -> str:
    """What a pronoun stands for: the sentence before it or, if that asks something, whom it names."""
    stated = statements(before)
    if stated and before.endswith(stated[-1]):
        return stated[-1]
    named = _PERSON.findall(before)
    return f"{named[-1]}:" if named else ""


def judge(statement: str, embedder: "Embedder | None") -> tuple[float, bool]:
    """The likelihood that it will matter later, and whether it is about the work."""
    its_cues, vector = cues(statement), None
    if embedder and likelihood("capture", its_cues) >= _WORTH_EMBEDDING:
        vector = embedder.passages(new_note(statement, datetime.now(UTC), 1))[0].vector
    return likelihood("capture", its_cues, vector), likelihood("work", its_cues, vector) > 0.5
