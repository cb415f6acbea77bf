"""Finding the exchanges that answer a question, and the passage of each that answers best."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from ..domain.exchange import PROMPT_SHOWN, Exchange, ExchangeFilter, Said, StoredExchange
from ..embedding.embedder import Embedder
from ..embedding.exchanges import signs
from ..embedding.vectors import cosines, direction
from ..language.earlier_work import (
    ASKS_FOR_CAUSE_OR_CURE,
    ASKS_FOR_LATEST,
    ASKS_WHAT_USER_SAID,
    asks_something,
    error_lines,
    only_acknowledges,
    recalling_sentences,
    says_it_still_fails,
)
from ..language.exchanges import PASSAGE_START, ExchangePassage, passages, searched_terms
from ..language.words import terms, words

_BY_WORDS, _BY_MEANING = 10, 20  # candidates of each kind, beyond the number that is asked for
_MOST_TERMS = 32
_MOST_HOLDERS = 2000  # of all the terms that look for candidates. The commoner terms only rank them.
_USUAL_LENGTH, _SATURATION, _LENGTH_SHARE = 200, 1.2, 0.75  # BM25's average length in terms, k1 and b
_TOGETHER_WEIGHT, _LITERAL_WEIGHT = 0.2, 0.5  # the cosines and BM25 each weigh 1
_PROMPT_WEIGHT, _LATEST_WEIGHT = 1.0, 0.2
_SAME_PROBLEM, _NEARLY_AS_GOOD = 0.9, 0.8  # shares of the best score
_REPEATED_SHARE = 0.7  # of a question's pairs of words, from which a prompt that holds them repeats it
_MOST_TRIES = 12

# The least scores. Nine in ten off-topic questions stay under the first, and nearly all answers pass it.
RELEVANT = 0.75
RELEVANT_UNASKED = 1.0  # for a prompt that asks about earlier work
UNMISTAKABLE = 1.25  # for a prompt that may or may not

# A file name, a flag, an identifier or a code: what must be found as it was typed.
_LITERAL = re.compile(r"--?[a-z][\w-]+|[\w/-]*(?:\w[._/:]\w|[a-z][A-Z]|[A-Za-z]-?\d|[A-Z]{5})[\w./:-]*\w|\d{4,}")
_QUOTED = re.compile(r"(?<!\w)[\"`“']([^\"`”\n]{4,200}?)[\"`”'](?!\w)")


class ExchangeIndex(Protocol):
    def holder_counts(self, terms: Sequence[int]) -> dict[int, int]: ...
    def by_words(self, weights: Mapping[int, float], where: ExchangeFilter, limit: int) -> list[int]: ...
    def by_meaning(self, signs: bytes, where: ExchangeFilter, limit: int) -> list[int]: ...
    def at(self, positions: Iterable[int]) -> list[StoredExchange]: ...
    def following(self, conversation: str, place: int, limit: int) -> list[StoredExchange]: ...


class Match(NamedTuple):
    stored: StoredExchange
    score: float
    worth: list[float]  # of each passage


class ExchangeSearch:
    """One question, weighed against a notebook that has `total` exchanges."""

    def __init__(self, index: ExchangeIndex, total: int, question: str, embedder: Embedder | None) -> None:
        self._index, self._question = index, question
        self._holders = index.holder_counts(list(dict.fromkeys(searched_terms(question)))[:_MOST_TERMS])
        rarity = {term: math.log(1 + (total + 1) / (count + 0.5)) for term, count in self._holders.items()}
        self._weights = {term: value / sum(rarity.values()) for term, value in rarity.items()}
        self._asked, self._shares = np.array([*self._weights], np.int32), np.array([*self._weights.values()])
        self._vector = direction(embedder.passage(question)) if embedder and embedder.knows(question) else None
        literals = [*_QUOTED.findall(question), *_LITERAL.findall(question), *error_lines(question)]
        self._literals = {_phrase(literal) for literal in literals[:_MOST_TERMS]} - {_phrase("")}
        self._of_literals = np.isin(self._asked, terms(" ".join(literals)))

    def best(self, where: ExchangeFilter, limit: int, least: float) -> list[Match]:
        """None unless the first scores `least`."""
        ranked = self.ranked(where, limit)
        if not ranked or ranked[0].score < least:
            return []
        enough = min(least, _NEARLY_AS_GOOD * ranked[0].score)
        return self.with_last_try(self._preferred([match for match in ranked if match.score >= enough]), where, limit)

    def _preferred(self, ranked: list[Match]) -> list[Match]:
        """In a new order, if the question asks for the user's own words or for how things ended."""
        scores = [match.score for match in ranked]
        if ASKS_WHAT_USER_SAID.search(self._question):
            for place, match in enumerate(ranked):
                of_prompt = len(passages(Said(match.stored.exchange.prompt)))
                scores[place] += _PROMPT_WEIGHT * max(match.worth[:of_prompt])
        if ASKS_FOR_LATEST.search(self._question):
            near = [place for place, match in enumerate(ranked) if match.score >= _NEARLY_AS_GOOD * ranked[0].score]
            for earlier, place in enumerate(sorted(near, key=lambda place: ranked[place].stored.order)):
                scores[place] += _LATEST_WEIGHT * earlier / max(len(near) - 1, 1)
        return [ranked[place] for place in sorted(range(len(ranked)), key=lambda place: -scores[place])]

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
        if not self._is_about_problem():
            return ranked[:limit]
        first = ranked[0]
        tries = [one for one in ranked if one.score >= _SAME_PROBLEM * first.score or _reports_again(one, first)]
        last = matched = max(tries, key=lambda match: match.stored.order)
        for stored in self._index.following(last.stored.exchange.conversation, last.stored.place + 1, _MOST_TRIES):
            if not (says_it_still_fails(stored.exchange.prompt) and where.matches(stored.exchange)):
                break
            last = self._match(stored) if stored.exchange.reply else last
        # It leads only when the user said that the others had failed. Otherwise it comes next, ahead of a budget's cut.
        place = 0 if last is not matched or last is first else 1
        others = [match for match in ranked if match.stored != last.stored]
        return [*others[:place], last, *others[place:]][:limit]

    def passage(self, match: Match) -> ExchangePassage:
        wants_reply = self._is_answered_by_reply(match.stored.exchange)
        parts = passages(match.stored.exchange)
        worth = {part: value + self._literal_share(part.text) for part, value in zip(parts, match.worth, strict=True)}
        return max(parts, key=lambda part: (wants_reply and part.said_by == "assistant", worth[part]))

    def _is_about_problem(self) -> bool:
        is_an_error = error_lines(self._question) and not asks_something(self._question)
        return bool(is_an_error or ASKS_FOR_CAUSE_OR_CURE.search(self._question))

    def _is_answered_by_reply(self, exchange: Exchange) -> bool:
        """Whether the prompt only repeats the question, asks something itself, or reports the problem."""
        if self._repeats(exchange.prompt):
            return True
        if ASKS_WHAT_USER_SAID.search(self._question):
            return False
        if len(exchange.prompt) > PROMPT_SHOWN:
            return self._is_about_problem() and bool(error_lines(exchange.prompt))
        return (self._is_about_problem() or asks_something(exchange.prompt)) and not only_acknowledges(exchange.reply)

    def _repeats(self, prompt: str) -> bool:
        pairs, phrase = list(pairwise(words(self._question))), _phrase(prompt)
        repeated = sum(f" {first} {second} " in phrase for first, second in pairs)
        return len(pairs) > 1 and repeated >= _REPEATED_SHARE * len(pairs)

    def _match(self, stored: StoredExchange) -> Match:
        held = np.frombuffer(stored.terms, np.int32)
        # How often each passage holds each of the question's terms.
        counts = np.add.reduceat(held[:, None] == self._asked, np.flatnonzero(held == PASSAGE_START), dtype=np.int32)
        totals, worth = counts.sum(axis=0), (counts > 0) @ self._shares
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * len(held) / _USUAL_LENGTH)
        bm25, share = float(totals / (totals + damping) @ self._shares), float((totals > 0) @ self._shares)
        score = bm25 + _TOGETHER_WEIGHT * float(worth.max())
        if self._vector is not None and stored.vectors:
            nearness = cosines([stored.vectors], self._vector)
            score += float(nearness[0] + nearness[1:].max())
            worth += nearness[1:]
        else:
            score += share  # about what its vectors will give
        if totals[self._of_literals].any():  # spares reading the text of most candidates
            score += _LITERAL_WEIGHT * self._literal_share(f"{stored.exchange.prompt}\n{stored.exchange.reply}")
        if math.isclose(share, 1):  # it holds every word, whatever the model makes of them
            score = max(score, RELEVANT + bm25)
        prompt = stored.exchange.prompt
        if not stored.exchange.reply and self._repeats(prompt) and recalling_sentences(prompt):
            score = min(score, RELEVANT)  # the same question, asked before and interrupted, holds no answer
        return Match(stored, score, worth.tolist())

    def _literal_share(self, text: str) -> float:
        phrase = _phrase(text) if self._literals else ""
        return sum(literal in phrase for literal in self._literals) / max(len(self._literals), 1)


def _reports_again(match: Match, first: Match) -> bool:
    """Whether its prompt says, in another conversation, that the problem of the first match is back."""
    one, other = match.stored.exchange, first.stored.exchange
    shared = set(terms(one.prompt[:PROMPT_SHOWN])) & set(terms(other.prompt[:PROMPT_SHOWN]))
    return one.conversation != other.conversation and says_it_still_fails(one.prompt) and bool(shared)


def _phrase(text: str) -> str:
    return f" {' '.join(words(text))} "
