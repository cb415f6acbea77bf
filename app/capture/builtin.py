"""Capture with no LLM: the user's own statements where they plainly last, and the sentences that may."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from ..language.languages import is_english
from ..language.secrets import without_secrets
from . import USER_ROLES, Extracted, Fact, Message
from .judging import UNSURE_FROM, is_about_work, is_worth_keeping, task_length, unsure_likelihood
from .signs import signs
from .statements import REMEMBER_THAT, REMEMBER_THIS, statements
from .typed import INTRODUCES_OWN_FACTS, typed_sentences

if TYPE_CHECKING:
    from ..embedding.embedder import Embedder

_MOST_UNSURE = 3
_NOT_ENGLISH = "Without an LLM, capture reads only English. Nothing was kept from text that it could not read."

_PRONOUN = re.compile(r"(?i)(?:(?P<person>he|she|his|her)|they|their|its?|that(?=['’]s| is| means| was))\b")
_PERSON = re.compile(r"\b(?:[Mm]y|[Oo]ur) [a-z-]+(?:,? [A-Z][a-z]+)?|(?<=[a-z,] )[A-Z][a-z]+(?<!day)\b")
_QUESTION_TO_USER = re.compile(r"(?i)(?:wh\w+|how)\b[^.!?,\n]{0,30}\b(?P<about>your?\b[^.!?,\n]{1,50})\?\s*$")
_SHORT_ANSWER = re.compile(r"(?i)(?!.*\b(?:i|my|we|no|not|yes|why)\b)(?:\S+ ?){1,6}+")


def capture(messages: Sequence[Message], embedder: "Embedder | None", *, with_unsure: bool = True) -> Extracted:
    facts, doubtful, warnings = list[Fact](), dict[str, float](), []
    for before, message in pairwise([Message("", ""), *messages]):
        if message.role.lower() not in USER_ROLES:
            continue
        typed = typed_sentences(message.content)
        english = [sentence for sentence in typed if is_english(sentence)]
        if 2 * len("".join(english)) < len("".join(typed)):
            warnings = [_NOT_ENGLISH]
        if english and before.role.lower() == "assistant" and (answer := _answer(before.content, english[0], embedder)):
            facts.append(answer)
            english.pop(0)
        found = _facts(message.content, english, embedder)
        facts += [fact for _, fact in found]
        for sentence in english if with_unsure else ():
            if not sentence.endswith(":") and not any(sentence == source for source, _ in found):
                doubtful[sentence] = 1 if REMEMBER_THIS.search(sentence) else unsure_likelihood(sentence, len(english))
    likeliest = sorted(doubtful, key=doubtful.__getitem__, reverse=True)[:_MOST_UNSURE]
    unsure = [sentence for sentence in doubtful if sentence in likeliest and doubtful[sentence] >= UNSURE_FROM]
    return Extracted(last_of_each(facts), "builtin", warnings, unsure)


def last_of_each(facts: list[Fact]) -> list[Fact]:
    """After "tabs", "spaces" and "tabs" again, tabs must be the newest."""
    return list(dict.fromkeys(reversed(facts)))[::-1]


def _answer(assistant_said: str, sentence: str, embedder: "Embedder | None") -> Fact | None:
    """A short answer, with the question that gives it meaning: "Oslo. (asked: Where do you live?)"."""
    question = _SHORT_ANSWER.fullmatch(sentence) and _QUESTION_TO_USER.search(without_secrets(assistant_said[-300:]))
    if not question or not statements(sentence):
        return None
    restated = re.sub(r"^you\b", "I", question["about"].replace("your", "my", 1)) + f" {sentence}"
    if not is_worth_keeping(restated, 0, embedder) or is_about_work(restated, embedder):
        return None
    return Fact(f"{sentence} (asked: {question[0].strip()})", None, False)


def _facts(message: str, typed: list[str], embedder: "Embedder | None") -> list[tuple[str, Fact]]:
    """Each fact, after the sentence that it is from."""
    stated = {sentence: statements(sentence) for sentence in typed}
    length = task_length(message, stated)
    is_own_list = bool(typed and INTRODUCES_OWN_FACTS.search(typed[0].rpartition(":")[0]))
    kept: dict[str, list[Fact]] = {}
    for before, sentence in pairwise(["", *stated]):
        is_marked = is_own_list or (length and signs(sentence) & {"aside", "lasting"})
        # Further into a long message, "Remember that" is more often pasted than typed.
        may_order = length <= 1 or sentence == typed[0]
        for text in stated[sentence]:
            is_asked = may_order and any(
                sentence.startswith(text, ask.end()) for ask in REMEMBER_THAT.finditer(sentence)
            )
            if worthy := text if is_asked else _worthy_part(text, 0 if is_marked else length, embedder):
                fact = Fact(worthy, None, is_about_work(worthy, embedder))
                kept.setdefault(sentence, []).append(_standing_alone(fact, before, kept.get(before, [])))
    return [(sentence, fact) for sentence, facts in kept.items() for fact in facts]


def _worthy_part(statement: str, length: float, embedder: "Embedder | None") -> str | None:
    """What follows "so" may be a request that hides the fact before it."""
    parts = dict.fromkeys([statement, statement.partition(", so ")[0]])
    return next((part for part in parts if is_worth_keeping(part, length, embedder)), None)


def _standing_alone(fact: Fact, before: str, kept_before: list[Fact]) -> Fact:
    """Gives an opening pronoun what it stands for. If that is a fact already, the two become one."""
    pronoun = _PRONOUN.match(fact.text)
    if not pronoun or not before:
        return fact
    if kept_before:
        earlier = kept_before.pop()
        return earlier._replace(text=f"{earlier.text.rstrip('.')}. {fact.text}")
    stated, named = statements(before), _PERSON.findall(before)
    if stated and before.endswith(stated[-1]) and not (pronoun["person"] and named):
        return fact._replace(text=f"{stated[-1]} {fact.text}")
    return fact._replace(text=f"{named[0 if stated else -1]}: {fact.text}") if named else fact
