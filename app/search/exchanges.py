"""Finding the exchanges that answer a question, and the passage of each that answers best."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from ..domain.exchange import Exchange, ExchangeFilter, StoredExchange
from ..embedding.embedder import Embedder
from ..embedding.exchanges import ExchangePassage, passages, signs
from ..embedding.vectors import direction, unit
from ..language.words import identifier_terms, terms, words
from .earlier_work import error_lines, says_it_still_fails

_BY_WORDS, _BY_MEANING = 12, 20  # candidates of each kind, beyond the number that is asked for
_MOST_TERMS = 32
_MOST_HOLDERS = 2000  # of all the terms that look for candidates. The commoner terms only rank them.
_USUAL_LENGTH, _SATURATION, _LENGTH_SHARE = 200, 1.2, 0.75  # BM25's average length in terms, k1 and b
_LITERAL_WEIGHT = 0.5
_RELEVANT, _SURELY_RELEVANT = 0.62, 0.75  # scores
_RELEVANT_BY_WORDS, _SURELY_BY_WORDS = 0.45, 0.6  # shares of the question's weight, where there is no vector
_SAME_PROBLEM = 0.9  # of the best score
_MOST_TRIES = 12
_SHORTEST_ERROR = 3  # terms

# A file name, a flag, an identifier or a code: what must be found as it was typed.
_LITERAL = re.compile(r"--?[a-z][\w-]+|[\w/-]*(?:\w[._/:]\w|[a-z][A-Z]|[A-Za-z]-?\d|[A-Z]{5})[\w./:-]*\w|\d{4,}")
_QUOTED = re.compile(r"(?<!\w)[\"`“']([^\"`”\n]{4,200}?)[\"`”'](?!\w)")
_ASKS_FOR_CAUSE_OR_CURE = re.compile(r"\b(?:how|why|fix\w*|caus\w+|solv\w+|reason|wrong)\b(?! did i\b)", re.IGNORECASE)


class ExchangeIndex(Protocol):
    def counts(self) -> tuple[int, int]: ...
    def holder_counts(self, terms: Sequence[int]) -> dict[int, int]: ...
    def by_words(self, weights: Mapping[int, float], where: ExchangeFilter, limit: int) -> list[int]: ...
    def by_meaning(self, signs: bytes, where: ExchangeFilter, limit: int) -> list[int]: ...
    def at(self, positions: Iterable[int]) -> list[StoredExchange]: ...
    def following(self, conversation: str, place: int, limit: int) -> list[StoredExchange]: ...


class Match(NamedTuple):
    stored: StoredExchange
    score: float
    coverage: float  # the share of the question's weight that its words hold
    literal: float  # the share of the question's literal parts that it holds as they were typed
    has_meaning: bool  # whether both it and the question have vectors

    def is_relevant(self, *, is_strict: bool) -> bool:
        if self.literal == 1 and self.coverage > _RELEVANT_BY_WORDS:
            return True
        if self.has_meaning:
            return self.score >= (_SURELY_RELEVANT if is_strict else _RELEVANT) or self.coverage > 0.99
        return self.coverage >= (_SURELY_BY_WORDS if is_strict else _RELEVANT_BY_WORDS)


class ExchangeSearch:
    """One question, weighed against one notebook's exchanges."""

    def __init__(self, index: ExchangeIndex, question: str, embedder: Embedder | None) -> None:
        self._index, self._question = index, question
        asked = list(dict.fromkeys(_terms(question)))[:_MOST_TERMS]
        self._holders, total = index.holder_counts(asked), index.counts()[1]
        weights = {term: math.log(1 + (total + 1) / (count + 0.5)) for term, count in self._holders.items()}
        self._weights = {term: weight / sum(weights.values()) for term, weight in weights.items()}
        self._vector = direction(embedder.passage(question)) if embedder and embedder.knows(question) else None
        literals = [*_QUOTED.findall(question), *_LITERAL.findall(question), *error_lines(question)]
        self._literals = {_phrase(literal) for literal in literals[:_MOST_TERMS]} - {_phrase("")}

    def best(self, where: ExchangeFilter, limit: int, *, is_strict: bool) -> list[Match]:
        ranked = [match for match in self.ranked(where, limit) if match.is_relevant(is_strict=is_strict)]
        return self.with_last_try(ranked, where, limit)

    def ranked(self, where: ExchangeFilter, limit: int) -> list[Match]:
        """Every candidate, best first. Of equals, the latest leads."""
        rarest: dict[int, float] = {}
        holders = 0
        for term, count in sorted(self._holders.items(), key=lambda item: item[1]):
            holders += count
            if count and (not rarest or holders <= _MOST_HOLDERS):
                rarest[term] = self._weights[term]
        positions = self._index.by_words(rarest, where, limit + _BY_WORDS)
        if self._vector is not None:
            positions += self._index.by_meaning(signs(self._vector), where, limit + _BY_MEANING)
        matches = [self._match(stored) for stored in self._index.at(set(positions))]
        return sorted(matches, key=lambda match: (match.score, match.stored.order), reverse=True)

    def with_last_try(self, ranked: list[Match], where: ExchangeFilter, limit: int) -> list[Match]:
        """The best, with the last of several tries at the problem among them: it is usually the one that worked."""
        if not ranked or limit < 2:
            return ranked[:limit]
        tries = [match for match in ranked if match.score >= _SAME_PROBLEM * ranked[0].score]
        last = max(tries, key=lambda match: match.stored.order)
        for stored in self._index.following(last.stored.exchange.conversation, last.stored.place + 1, _MOST_TRIES):
            if not (says_it_still_fails(stored.exchange.prompt) and where.matches(stored.exchange)):
                break
            last = self._match(stored) if stored.exchange.reply else last
        best = ranked[:limit]
        return best if last in best else [*best[: limit - 1], last]

    def passage(self, stored: StoredExchange) -> ExchangePassage:
        parts = passages(stored.exchange)
        nearness = self._cosines(stored)[0].tolist() if self._has_meaning(stored) else [0.0] * len(parts)
        worth = [
            near + self._coverage(set(_terms(part.text))) + self._literal_share(part.text)
            for part, near in zip(parts, nearness, strict=True)
        ]
        wants_reply = self._is_answered_by_reply(stored.exchange)
        best = max(range(len(parts)), key=lambda at: (wants_reply and parts[at].said_by == "assistant", worth[at]))
        return parts[best]

    def _is_answered_by_reply(self, exchange: Exchange) -> bool:
        asked, prompt = words(self._question), _phrase(exchange.prompt)
        repeated = sum(f" {first} {second} " in prompt for first, second in pairwise(asked))
        is_repeat = len(asked) > 2 and repeated >= 0.7 * (len(asked) - 1)
        is_about_problem = bool(error_lines(self._question) or _ASKS_FOR_CAUSE_OR_CURE.search(self._question))
        is_only_request = exchange.prompt.endswith("?") or is_about_problem
        return is_repeat or (is_only_request and len(terms(exchange.reply)) > 2)

    def _match(self, stored: StoredExchange) -> Match:
        text = f"{stored.exchange.prompt}\n{stored.exchange.reply}"
        held = _terms(text)
        counts = Counter(term for term in held if term in self._weights)
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * len(held) / _USUAL_LENGTH)
        by_words = sum(self._weights[term] * count / (count + damping) for term, count in counts.items())
        coverage, literal = self._coverage(counts), self._literal_share(text)
        if has_meaning := self._has_meaning(stored):
            of_passages, of_whole = self._cosines(stored)
            by_meaning = float(of_passages.max()) + of_whole
        else:
            by_meaning = coverage + by_words  # about what its vectors will give, once they are made
        return Match(stored, by_meaning + by_words + _LITERAL_WEIGHT * literal, coverage, literal, has_meaning)

    def _has_meaning(self, stored: StoredExchange) -> bool:
        return self._vector is not None and bool(stored.vectors)

    def _cosines(self, stored: StoredExchange) -> tuple[np.ndarray, float]:
        """Of each passage, and of their mean."""
        assert self._vector is not None
        rows = unit(np.frombuffer(stored.vectors, np.int8).reshape(-1, len(self._vector)).astype(np.float32))
        return rows @ self._vector, float(unit(rows.sum(axis=0)) @ self._vector)

    def _coverage(self, held: Iterable[int]) -> float:
        return sum(self._weights.get(term, 0) for term in held)

    def _literal_share(self, text: str) -> float:
        phrase = _phrase(text) if self._literals else ""
        return sum(literal in phrase for literal in self._literals) / max(len(self._literals), 1)


def repeats_error(errors: Iterable[str], exchange: Exchange) -> bool:
    """Whether it holds one of these lines, but for their numbers, which differ from run to run."""
    held = _without_numbers(f"{exchange.prompt}\n{exchange.reply}")
    return any(len(terms(line)) >= _SHORTEST_ERROR and line in held for line in map(_without_numbers, errors))


def _without_numbers(text: str) -> str:
    return f" {' '.join(word for word in words(text) if word.isalpha())} "


def _phrase(text: str) -> str:
    return f" {' '.join(words(text))} "


def _terms(text: str) -> list[int]:
    return terms(text) + identifier_terms(text)
