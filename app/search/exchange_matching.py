"""How well an exchange matches a question, and which of its passages answers best."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from ..domain.exchange import PROMPT_SHOWN, Exchange, ExchangeFilter, StoredExchange
from ..embedding.embedder import Embedder
from ..embedding.vectors import Floats, cosines, direction
from ..language.earlier_work import only_acknowledges, recalling_sentences
from ..language.errors import error_lines
from ..language.exchanges import PASSAGE_START, ExchangePassage, passages, searched_terms
from ..language.questions import ASKS_FOR_CAUSE_OR_CURE, ASKS_WHAT_USER_SAID, is_question, literals
from ..language.words import terms, words
from .candidates import K1, B

# The least scores. Nine in ten off-topic questions stay under the first, and nearly all answers pass it.
RELEVANT = 0.75
RELEVANT_UNASKED = 1.0  # for a prompt that asks about earlier work
UNMISTAKABLE = 1.25  # for a prompt that may or may not

_USUAL_LENGTH = 200  # terms
_TOGETHER_WEIGHT, _LITERAL_WEIGHT = 0.2, 0.5  # the cosines and BM25 each weigh 1
_REPEATED_SHARE = 0.7  # of a question's pairs of words, from which a prompt that holds them repeats it
_MOST_TERMS = _MOST_LITERALS = 32


class ExchangeIndex(Protocol):
    def holder_counts(self, terms: Sequence[int]) -> dict[int, int]: ...
    def by_words(self, weights: Mapping[int, float], where: ExchangeFilter, limit: int) -> list[int]: ...
    def by_meaning(self, signs: bytes, where: ExchangeFilter, limit: int) -> list[int]: ...
    def latest(self, where: ExchangeFilter, limit: int) -> list[int]: ...
    def at(self, positions: Iterable[int]) -> list[StoredExchange]: ...
    def following(self, conversation: str, place: int, limit: int) -> list[StoredExchange]: ...


class Match(NamedTuple):
    stored: StoredExchange
    score: float
    worth: list[float]  # of each passage


class ExchangeQuestion:
    """A question, weighed by how many of a notebook's `total` exchanges hold each of its terms."""

    def __init__(
        self, text: str, index: ExchangeIndex, total: int, embedder: Embedder | None, vector: Floats | None = None
    ) -> None:
        """`vector` is that of the text, if the model has read it already."""
        self.text, self.vector, self._embedder = text, vector, embedder
        if vector is None and embedder and embedder.knows(text):
            self.vector = direction(embedder.passage(text))
        self.holders = index.holder_counts(list(dict.fromkeys(searched_terms(text)))[:_MOST_TERMS])
        rarity = {term: math.log(1 + (total + 1) / (count + 0.5)) for term, count in self.holders.items()}
        self.weights = {term: value / sum(rarity.values()) for term, value in rarity.items()}
        self._terms = np.array(list(self.weights), np.int32)
        self._shares = np.array(list(self.weights.values()))
        self._pairs = [f" {first} {second} " for first, second in pairwise(words(text))]

        errors = error_lines(text)
        typed = literals(text) + errors
        self._literals = {_spaced(literal) for literal in typed[:_MOST_LITERALS] if words(literal)}
        self._is_of_literal = np.isin(self._terms, terms(" ".join(typed)))
        is_an_error = errors and not is_question(text)
        self.is_about_problem = bool(is_an_error or ASKS_FOR_CAUSE_OR_CURE.search(text))

    def match(self, stored: StoredExchange, *, may_embed: bool = False) -> Match:
        """With `may_embed`, an exchange that still waits for its vectors has its likeliest passage embedded now."""
        held = np.frombuffer(stored.terms, np.int32)
        starts = np.flatnonzero(held == PASSAGE_START)
        counts = np.add.reduceat(held[:, None] == self._terms, starts, dtype=np.int32)  # a row a passage
        totals = counts.sum(axis=0)
        worth = (counts > 0) @ self._shares
        share = float((totals > 0) @ self._shares)
        damping = K1 * (1 - B + B * len(held) / _USUAL_LENGTH)
        bm25 = float(totals / (totals + damping) @ self._shares)
        score = bm25 + _TOGETHER_WEIGHT * float(worth.max())
        if self.vector is not None and stored.vectors:
            nearness = cosines([stored.vectors], self.vector)  # of the whole, and then of each passage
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
        return len(prompt) <= PROMPT_SHOWN and self._repeats(prompt) and bool(recalling_sentences(prompt))

    def _is_answered_by_reply(self, exchange: Exchange) -> bool:
        """Whether the prompt only repeats the question, asks something itself, or reports the problem."""
        if self._repeats(exchange.prompt):
            return True
        if ASKS_WHAT_USER_SAID.search(self.text):
            return False
        if len(exchange.prompt) > PROMPT_SHOWN:
            return self.is_about_problem and bool(error_lines(exchange.prompt))
        awaits_answer = self.is_about_problem or is_question(exchange.prompt)
        return awaits_answer and not only_acknowledges(exchange.reply)

    def _repeats(self, prompt: str) -> bool:
        said = _spaced(prompt)
        repeated = [pair for pair in self._pairs if pair in said]
        return len(self._pairs) > 1 and len(repeated) >= _REPEATED_SHARE * len(self._pairs)

    def _literal_share(self, text: str) -> float:
        if not self._literals:
            return 0
        said = _spaced(text)
        return sum(literal in said for literal in self._literals) / len(self._literals)


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "
