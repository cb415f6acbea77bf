"""Capture with no LLM: the user's own statements where they plainly last, and the sentences that may."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from ..domain.exchange import Message
from ..fitted import likelihood
from ..language.keepable import keepable
from ..language.languages import is_english
from ..language.messages import USER_ROLES
from ..language.signs import is_plain_rule, signs, stands_apart
from ..language.statements import REMEMBER_THIS, ordered_kept, statements
from ..language.typed import INTRODUCES_OWN_FACTS, typed_sentences
from . import Extracted, Fact
from .judging import UNSURE_FROM, belongs_to_project, is_about_work, is_worth_keeping, unsure_inputs

if TYPE_CHECKING:
    from ..embedding.embedder import Embedder

_MOST_UNSURE = 3
_SEVERAL, _MANY = 3, 5  # sentences in a message. Its code, logs and lists count as one more.
_NOT_ENGLISH = "Without an LLM, capture reads only English. Nothing was kept from text that it could not read."

_LINE = re.compile(r"\S.*")
_PRONOUN = re.compile(r"(?i)(?:(?P<person>he|she|his|her)|they|their|its?|that(?=['’]s| is| means| was))\b")
_PERSON = re.compile(r"\b(?:[Mm]y|[Oo]ur) [a-z-]+(?:,? [A-Z][a-z]+)?|(?<=[a-z,] )[A-Z][a-z]+(?<!day)\b")
_QUESTION_TO_USER = re.compile(r"(?i)(?:wh\w+|how)\b[^.!?,\n]{0,30}\b(?P<about>your?\b[^.!?,\n]{1,50})\?\s*$")
_SHORT_ANSWER = re.compile(r"(?i)(?!.*\b(?:i|my|we|no|not|yes|why)\b)(?:\S+ ?){1,6}+")


def capture(messages: Sequence[Message], embedder: "Embedder | None", *, with_unsure: bool = True) -> Extracted:
    facts, doubtful, warnings = list[Fact](), dict[str, float](), []
    for _, message, replied in prompts_after_replies(messages):
        typed = typed_sentences(message)
        english = [sentence for sentence in typed if is_english(sentence)]
        if 2 * len("".join(english)) < len("".join(typed)):
            warnings = [_NOT_ENGLISH]
        if english and (answer := _answer(replied, english[0], embedder)):
            facts.append(answer)
            english.pop(0)
        found = _facts(message, english, embedder)
        facts += chain.from_iterable(found.values())
        for sentence in english if with_unsure else ():
            if REMEMBER_THIS.search(sentence) and sentence not in found:
                doubtful[sentence] = 1
            elif not sentence.endswith(":") and sentence not in found:
                doubtful[sentence] = likelihood("unsure", unsure_inputs(sentence, len(english)))
    likeliest = sorted(doubtful, key=doubtful.__getitem__, reverse=True)[:_MOST_UNSURE]
    unsure = [sentence for sentence in doubtful if sentence in likeliest and doubtful[sentence] >= UNSURE_FROM]
    return Extracted(last_of_each(facts), "builtin", warnings, unsure)


def prompts_after_replies(messages: Sequence[Message]) -> Iterator[tuple[int, str, str]]:
    """Each prompt's place and text, and what may be kept of the reply before it, which may repeat a private part."""
    prompt, reply = "Hello", ""  # stands in for a prompt if the assistant speaks first
    for place, message in enumerate(messages):
        if message.role.lower() == "assistant":
            reply = message.text
        elif message.role.lower() in USER_ROLES:
            kept = keepable(prompt, reply) if reply else None
            yield place, message.text, kept.reply if kept else ""
            prompt, reply = message.text, ""


def last_of_each(facts: list[Fact]) -> list[Fact]:
    """After "tabs", "spaces" and "tabs" again, tabs must be the newest."""
    return list(dict.fromkeys(reversed(facts)))[::-1]


def _answer(assistant_said: str, sentence: str, embedder: "Embedder | None") -> Fact | None:
    """A short answer, with the question that gives it meaning: "Oslo. (asked: Where do you live?)"."""
    question = _SHORT_ANSWER.fullmatch(sentence) and _QUESTION_TO_USER.search(assistant_said[-300:])
    if not question or not statements(sentence):
        return None
    restated = re.sub(r"^you\b", "I", question["about"].replace("your", "my", 1)) + f" {sentence}"
    if not is_worth_keeping(restated, embedder) or is_about_work(restated, embedder):
        return None
    return Fact(f"{sentence} (asked: {question[0].strip()})", None, False)


def _facts(message: str, typed: list[str], embedder: "Embedder | None") -> dict[str, list[Fact]]:
    """The facts of each sentence that has some. A task's requirements look like facts, so a long message gives less."""
    is_own_list = typed and INTRODUCES_OWN_FACTS.search(typed[0].rpartition(":")[0])
    has_pasted_lines = len(_LINE.findall(message)) > len(typed)
    length = 1 if is_own_list else len(typed) + has_pasted_lines
    is_work = length >= _SEVERAL and is_about_work(" ".join(typed), None)
    kept: dict[str, list[Fact]] = {}
    for before, sentence in pairwise(["", *dict.fromkeys(typed)]):
        # Further into a long message, "Remember that" is more often pasted than typed.
        ordered = ordered_kept(sentence) if length < _MANY or not before else []
        is_in_task = (is_work or length >= _MANY) and not stands_apart(sentence)
        is_in_long_task = is_in_task and length >= _MANY
        for statement in ordered if is_in_long_task and is_work else statements(sentence):
            text = statement if statement in ordered else _worthy_part(statement, embedder, is_in_task, is_in_long_task)
            if text:
                fact = Fact(text, None, belongs_to_project(text, embedder))
                kept.setdefault(sentence, []).append(_standing_alone(fact, before, kept.get(before, [])))
    return kept


def _worthy_part(statement: str, embedder: "Embedder | None", is_in_task: bool, is_in_long_task: bool) -> str | None:
    """The statement if it is to be kept, or its start: what follows "so" may be a request that hides the fact."""
    for part in dict.fromkeys([statement, statement.partition(", so ")[0]]):
        is_rule = not is_in_long_task and is_plain_rule(signs(part))
        if is_rule or is_worth_keeping(part, embedder, is_in_task=is_in_task):
            return part
    return None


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
