"""How well an exchange matches a question, and which of its passages answers best."""

import math
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..domain.exchange import PROMPT_SHOWN, Exchange, StoredExchange
from ..embedding.embedder import Embedder
from ..embedding.vectors import cosines, direction
from ..language import earlier_work
from ..language.exchanges import PASSAGE_START, ExchangePassage, passages
from ..language.words import terms, words

# The least scores. Nine in ten off-topic questions stay under the first, and nearly all answers pass it.
RELEVANT = 0.75
RELEVANT_UNASKED = 1.0  # for a prompt that asks about earlier work
UNMISTAKABLE = 1.25  # for a prompt that may or may not

_USUAL_LENGTH, _SATURATION, _LENGTH_SHARE = 200, 1.2, 0.75  # BM25's average length in terms, k1 and b
_TOGETHER_WEIGHT, _LITERAL_WEIGHT = 0.2, 0.5  # the cosines and BM25 each weigh 1
_REPEATED_SHARE = 0.7  # of a question's pairs of words, from which a prompt that holds them repeats it
_MOST_LITERALS = 32

# A file name, a flag, an identifier or a code: what must be found as it was typed.
_LITERAL = re.compile(r"--?[a-z][\w-]+|[\w/-]*(?:\w[._/:]\w|[a-z][A-Z]|[A-Za-z]-?\d|[A-Z]{5})[\w./:-]*\w|\d{4,}")
_QUOTED = re.compile(r"(?<!\w)[\"`“']([^\"`”\n]{4,200}?)[\"`”'](?!\w)")


class Match(NamedTuple):
    stored: StoredExchange
    score: float
    worth: list[float]  # of each passage


class ExchangeQuestion:
    """A question, weighed by how many of a notebook's `total` exchanges hold each of its terms."""

    def __init__(self, text: str, holders: Mapping[int, int], total: int, embedder: Embedder | None) -> None:
        self.text, self._embedder = text, embedder
        self.vector = direction(embedder.passage(text)) if embedder and embedder.knows(text) else None
        rarity = {term: math.log(1 + (total + 1) / (count + 0.5)) for term, count in holders.items()}
        self.weights = {term: value / sum(rarity.values()) for term, value in rarity.items()}
        self._terms, self._shares = np.array([*self.weights], np.int32), np.array([*self.weights.values()])
        self._pairs = [f" {first} {second} " for first, second in pairwise(words(text))]

        errors = earlier_work.error_lines(text)
        literals = [*_QUOTED.findall(text), *_LITERAL.findall(text), *errors]
        self._literals = {_phrase(literal) for literal in literals[:_MOST_LITERALS]} - {_phrase("")}
        self._is_of_literal = np.isin(self._terms, terms(" ".join(literals)))
        is_an_error = errors and not earlier_work.asks_something(text)
        self.is_about_problem = bool(is_an_error or earlier_work.ASKS_FOR_CAUSE_OR_CURE.search(text))

    def match(self, stored: StoredExchange, *, may_embed: bool = False) -> Match:
        """With `may_embed`, an exchange that still waits for its vectors has its likeliest passage embedded now."""
        held = np.frombuffer(stored.terms, np.int32)
        # How often each passage holds each of the question's terms.
        counts = np.add.reduceat(held[:, None] == self._terms, np.flatnonzero(held == PASSAGE_START), dtype=np.int32)
        totals, worth = counts.sum(axis=0), (counts > 0) @ self._shares
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * len(held) / _USUAL_LENGTH)
        bm25, share = float(totals / (totals + damping) @ self._shares), float((totals > 0) @ self._shares)
        score = bm25 + _TOGETHER_WEIGHT * float(worth.max())
        if self.vector is not None and stored.vectors:
            nearness = cosines([stored.vectors], self.vector)
            score += float(nearness[0] + nearness[1:].max())
            worth += nearness[1:]
        elif self.vector is not None and self._embedder and may_embed:
            likeliest = passages(stored.exchange)[int(worth.argmax())]
            score += max(share, 2 * float(direction(self._embedder.passage(likeliest.text)) @ self.vector))
        else:
            score += share  # about what its vectors will give
        if totals[self._is_of_literal].any():  # spares reading the text of most candidates
            score += _LITERAL_WEIGHT * self._literal_share(f"{stored.exchange.prompt}\n{stored.exchange.reply}")
        if math.isclose(share, 1):  # it holds every word, whatever the model makes of them
            score = max(score, RELEVANT + bm25)
        return Match(stored, score, worth.tolist())

    def passage(self, match: Match) -> ExchangePassage:
        wants_reply = self._is_answered_by_reply(match.stored.exchange)
        parts = passages(match.stored.exchange)
        worth = {part: value + self._literal_share(part.text) for part, value in zip(parts, match.worth, strict=True)}
        return max(parts, key=lambda part: (wants_reply and part.said_by == "assistant", worth[part]))

    def was_asked_in(self, exchange: Exchange) -> bool:
        """Whether its prompt is this same question about earlier work, so that its reply is at best second-hand."""
        prompt = exchange.prompt
        return len(prompt) <= PROMPT_SHOWN and self._repeats(prompt) and bool(earlier_work.recalling_sentences(prompt))

    def _is_answered_by_reply(self, exchange: Exchange) -> bool:
        """Whether the prompt only repeats the question, asks something itself, or reports the problem."""
        if self._repeats(exchange.prompt):
            return True
        if earlier_work.ASKS_WHAT_USER_SAID.search(self.text):
            return False
        if len(exchange.prompt) > PROMPT_SHOWN:
            return self.is_about_problem and bool(earlier_work.error_lines(exchange.prompt))
        awaits_answer = self.is_about_problem or earlier_work.asks_something(exchange.prompt)
        return awaits_answer and not earlier_work.only_acknowledges(exchange.reply)

    def _repeats(self, prompt: str) -> bool:
        phrase = _phrase(prompt)
        repeated = sum(pair in phrase for pair in self._pairs)
        return len(self._pairs) > 1 and repeated >= _REPEATED_SHARE * len(self._pairs)

    def _literal_share(self, text: str) -> float:
        phrase = _phrase(text) if self._literals else ""
        return sum(literal in phrase for literal in self._literals) / max(len(self._literals), 1)


def _phrase(text: str) -> str:
    return f" {' '.join(words(text))} "
