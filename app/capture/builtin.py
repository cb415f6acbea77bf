"""Capture with no LLM: the user's own statements, where a fitted rule finds that they will matter later."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..fitted import likelihood
from ..language.languages import is_english
from ..language.secrets import without_secrets
from . import USER_ROLES, Extracted, Fact, Message
from .cues import cues, tidied
from .prose import OWN_WORDS, sentences
from .statements import statements

if TYPE_CHECKING:
    from ..embedding.embedder import Embedder

_WORTH_EMBEDDING = 0.04  # of the odds needed; from further off, the model does not make up the difference
# The odds that a statement needs. In a long prompt about a task they multiply with each sentence past the second,
# since its requirements look like facts when read alone. A statement that is marked as lasting is spared that.
_ODDS, _ODDS_IF_TECHNICAL, _PER_SENTENCE = 1.0, 3.0, 4
_SURELY_WORK = 0.6  # a fact that is wrongly about the work is hidden in other projects, which is the worse mistake
_NOT_ENGLISH = "Without an LLM, capture reads only English. Nothing was kept from text that it could not read."

# What follows this is kept whatever its odds. "Remember that bug we had" only recalls something.
_ASKED_TO_KEEP = re.compile(
    r"""(?ix)(?:^|[,;:]\ |\b(?:and|also|please)\ )(?:remember(?:\ that|\ this:|:)|for\ future\ reference[,:]?)
    \ (?!\w+\ (?:i|we|you|that|from|with|when|where)\b)(?=\S+\ \S)"""
)
_MARKED = re.compile(
    r"""(?ix)\b(?:btw|by\ the\ way|now\ on|going\ forward|in\ future|in\ general|i\ (?:always|never)\ use
    |(?<!i\ )(?<!n't\ )remember\ th(?:at|is)|future\ reference)\b"""
)
_RULE = re.compile(r"(?i)(?:(?:you \w+ )?(?:always|never)|don['’]?t|do not|(?:this|our) (?:repo|project) uses) ")
_PRONOUN = re.compile(r"(?i)(?:(he|she|his|her)|they|their|its?|that(?=['’]s| is| means| was))\b")
_PERSON = re.compile(r"\b(?:[Mm]y|[Oo]ur) [a-z-]+(?:,? [A-Z][a-z]+)?|(?<=[a-z,] )[A-Z][a-z]+(?<!day)\b")
_ASKED_OF_USER = re.compile(r"(?i)(?:wh\w+|how)\b[^.!?,\n]{0,30}\b(your?\b[^.!?,\n]{1,50})\?\s*$")
_SHORT_ANSWER = re.compile(r"(?i)(?!.*\b(?:i|my|we|no|not|yes|why)\b)(?:\S+ ?){1,6}+")


def capture(messages: Sequence[Message], embedder: "Embedder | None") -> Extracted:
    found, warnings, question = list[Fact](), [], None
    for role, content in messages:
        if role.lower() in USER_ROLES:
            typed = sentences(content)
            if question and typed and _SHORT_ANSWER.fullmatch(typed[0]) and statements(typed[0]):
                restated = re.sub(r"^you\b", "I", question[1].replace("your", "my", 1))
                _, odds, is_technical = judge(f"{restated} {typed[0]}", embedder)
                if odds >= 3 * _ODDS and not is_technical:
                    found.append(Fact(f"{typed.pop(0)} (asked: {question[0].strip()})", None, False))
            english = [sentence for sentence in typed if is_english(sentence) or _RULE.match(sentence)]
            unread = "".join(sentence for sentence in typed if sentence not in english)
            if len(unread) > max(15, sum(map(len, english))) or sum(map(ord, unread)) > 1000 * len(unread):
                warnings = [_NOT_ENGLISH]
            found += _facts(english, len(re.findall(r"\S.*", content)), embedder)
        question = _ASKED_OF_USER.search(without_secrets(content[-300:])) if role.lower() == "assistant" else None
    return Extracted(list(dict.fromkeys(found)), "builtin", warnings)


def judge(statement: str, embedder: "Embedder | None", strictness: float = 1) -> tuple[Fact, float, bool]:
    """The fact, the odds that it will matter later, and whether it is technical, like most of what does not."""
    odds, vector = _odds(its_cues := cues(statement)), None
    # The rules were fitted for the default model. Without it, the words alone decide.
    if embedder and embedder.is_default and odds >= _WORTH_EMBEDDING * strictness:
        vector = embedder.passage(tidied(statement)).vector
        odds = _odds(its_cues, vector) ** 0.65 * odds**0.35  # the blend is steadier
    head, so, _ = statement.partition(", so ")
    if so and odds < _ODDS:  # what follows may be a request that hides the fact before it
        return judge(head, embedder, strictness)
    fact = Fact(statement, None, likelihood("work", its_cues, vector) > _SURELY_WORK)
    return fact, odds, likelihood("technical", its_cues, vector) > 0.5


def _odds(its_cues: dict[str, float], vector: bytes | None = None) -> float:
    likely = likelihood("capture", its_cues, vector)
    return likely / max(1 - likely, 0.001)


def _facts(typed: list[str], lines: int, embedder: "Embedder | None") -> list[Fact]:
    stated = [(place, text) for place, each in enumerate(typed) for text in statements(each)]
    likely = {place for place, text in stated if _odds(cues(text)) >= _ODDS}
    rest = [sentence for place, sentence in enumerate(typed) if place not in likely]
    length = min(len(typed) - 1, 2 * len(rest)) + min(max(lines - len(typed), 0), 2)  # lists, code and logs count too
    strictness = _PER_SENTENCE ** max(length * likelihood("technical", cues(" ".join(rest))) - 1, 0)
    kept, last_kept = list[Fact](), None
    for place, text in stated:
        is_asked = any(typed[place].startswith(text, ask.end()) for ask in _ASKED_TO_KEEP.finditer(typed[place]))
        is_marked = is_asked or _MARKED.search(typed[place]) or OWN_WORDS.search(typed[0].rpartition(":")[0])
        fact, odds, is_technical = judge(text, embedder, 1 if is_marked else strictness)
        needed = _ODDS_IF_TECHNICAL if is_technical and not _RULE.match(text) else _ODDS
        needed *= 1 if is_marked else strictness
        pronoun = _PRONOUN.match(text)
        if pronoun and last_kept == place - 1 and odds >= needed / 2:
            kept[-1] = kept[-1]._replace(text=f"{kept[-1].text.rstrip('.')}. {fact.text}")
        elif is_asked or odds >= needed:
            subject = _subject(typed[place - 1], is_person=bool(pronoun[1])) if pronoun and place else ""
            kept.append(fact._replace(text=f"{subject} {fact.text}".strip()))
        else:
            continue
        last_kept = place
    return kept


def _subject(before: str, *, is_person: bool) -> str:
    """What a pronoun stands for: whom the sentence before it names, or that sentence if it is a statement."""
    stated, named = statements(before), _PERSON.findall(before)
    if stated and before.endswith(stated[-1]) and not (is_person and named):
        return stated[-1]
    return f"{named[0 if stated else -1]}:" if named else ""
