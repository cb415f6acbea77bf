"""Capture with no LLM: the user's own statements where they plainly last, and the sentences that may."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from ..domain.exchange import Message
from ..language.keepable import keepable
from ..language.languages import is_english
from ..language.messages import USER_ROLES
from ..language.references import answered, opens_with_pronoun, with_antecedent
from ..language.rule_signs import is_plain_rule, signs, stands_apart
from ..language.statements import ordered_kept, statements
from ..language.typed import introduces_own_facts, typed_sentences
from . import Extracted, Fact
from .judging import belongs_to_project, is_about_work, is_worth_keeping, unsure_likelihood

if TYPE_CHECKING:
    from ..embedding.embedder import Embedder

_MOST_UNSURE = 3
_UNSURE_FROM = 0.18  # with the notes, this marks about one real prompt in nine
_SEVERAL, _MANY = 3, 5  # sentences in a message
_NOT_ENGLISH = "Without an LLM, capture reads only English. Nothing was kept from text that it could not read."


def capture(messages: Sequence[Message], embedder: "Embedder | None", *, with_unsure: bool = True) -> Extracted:
    facts: list[Fact] = []
    left_over: dict[str, float] = {}  # each sentence that gave no fact, with how likely it is to be worth keeping
    warnings = []
    for _, message, replied in prompts_after_replies(messages):
        typed = typed_sentences(message)
        english = [sentence for sentence in typed if is_english(sentence)]
        if len("".join(english)) < len("".join(typed)) / 2:
            warnings = [_NOT_ENGLISH]
        if english and (answer := _answer(replied, english[0], embedder)):
            facts.append(answer)
            english.pop(0)
        found = _facts(message, english, embedder)
        facts += chain.from_iterable(found.values())
        if with_unsure:
            left_over |= {one: unsure_likelihood(one, len(english)) for one in english if one not in found}
    likeliest = sorted(left_over, key=left_over.__getitem__, reverse=True)[:_MOST_UNSURE]
    unsure = [sentence for sentence in left_over if sentence in likeliest and left_over[sentence] >= _UNSURE_FROM]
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
    if not (found := answered(assistant_said, sentence)):
        return None
    question, restated = found
    if not is_worth_keeping(restated, embedder) or is_about_work(restated, embedder):
        return None
    return Fact(f"{sentence} (asked: {question})", None, False)


def _facts(message: str, typed: list[str], embedder: "Embedder | None") -> dict[str, list[Fact]]:
    """The facts of each sentence that has some. A task's requirements look like facts, so a long message gives less."""
    length = _length(message, typed)
    is_long = length >= _MANY
    is_work = length >= _SEVERAL and is_about_work(" ".join(typed), None)
    kept: dict[str, list[Fact]] = {}
    for before, sentence in pairwise(["", *dict.fromkeys(typed)]):
        # Further into a long message, "Remember that" is more often pasted than typed.
        ordered = [] if is_long and before else ordered_kept(sentence)
        is_in_task = (is_work or is_long) and not stands_apart(sentence)
        only_if_ordered = is_in_task and is_work and is_long
        for statement in ordered if only_if_ordered else statements(sentence):
            text = statement if statement in ordered else _worthy_part(statement, embedder, is_in_task, is_long)
            if text:
                fact = Fact(text, None, belongs_to_project(text, embedder))
                kept.setdefault(sentence, []).append(_standing_alone(fact, before, kept.get(before, [])))
    return kept


def _length(message: str, typed: list[str]) -> int:
    """In sentences. All its code, logs and lists count as one more, and a list of the user's own facts is short."""
    if typed and introduces_own_facts(typed[0].rpartition(":")[0]):
        return 1
    lines = [line for line in message.split("\n") if line.strip()]
    return len(typed) + 1 if len(lines) > len(typed) else len(typed)


def _worthy_part(statement: str, embedder: "Embedder | None", is_in_task: bool, is_long: bool) -> str | None:
    """The statement if it is to be kept, or its start: what follows "so" may be a request that hides the fact."""
    for part in dict.fromkeys([statement, statement.partition(", so ")[0]]):
        is_rule = not (is_in_task and is_long) and is_plain_rule(signs(part))
        if is_rule or is_worth_keeping(part, embedder, is_in_task=is_in_task):
            return part
    return None


def _standing_alone(fact: Fact, before: str, kept_before: list[Fact]) -> Fact:
    """Gives an opening pronoun what it stands for. If that is a fact already, the two become one."""
    if not before or not opens_with_pronoun(fact.text):
        return fact
    if kept_before:
        earlier = kept_before.pop()
        return earlier._replace(text=f"{earlier.text.rstrip('.')}. {fact.text}")
    return fact._replace(text=with_antecedent(fact.text, before))
