"""Choosing the exchanges that answer a question, and their order."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from ..domain.exchange import PROMPT_SHOWN, Exchange, ExchangeFilter, Said, StoredExchange
from ..embedding.embedder import Embedder
from ..embedding.exchanges import signs
from ..language.earlier_work import ASKS_FOR_LATEST, ASKS_WHAT_USER_SAID, says_it_still_fails
from ..language.exchanges import passages, searched_terms
from ..language.words import terms
from .exchange_matching import RELEVANT_UNASKED, ExchangeQuestion, Match

_BY_WORDS, _BY_MEANING = 10, 20  # candidates of each kind, beyond the number that is asked for
_MOST_TERMS = 32
_MOST_HOLDERS = 2000  # of all the terms that look for candidates. The commoner terms only rank them.
_MOST_EMBEDDED = 2  # of the candidates that still wait for their vectors. Each takes a call of the model.
_PROMPT_WEIGHT, _LATEST_WEIGHT = 1.0, 0.2
_SAME_PROBLEM, _NEARLY_AS_GOOD = 0.9, 0.8  # shares of the best score
_MOST_TRIES = 12


class ExchangeIndex(Protocol):
    def holder_counts(self, terms: Sequence[int]) -> dict[int, int]: ...
    def by_words(self, weights: Mapping[int, float], where: ExchangeFilter, limit: int) -> list[int]: ...
    def by_meaning(self, signs: bytes, where: ExchangeFilter, limit: int) -> list[int]: ...
    def at(self, positions: Iterable[int]) -> list[StoredExchange]: ...
    def following(self, conversation: str, place: int, limit: int) -> list[StoredExchange]: ...


class ExchangeSearch:
    """For one question, in a notebook that has `total` exchanges."""

    def __init__(self, index: ExchangeIndex, total: int, question: str, embedder: Embedder | None) -> None:
        self._index = index
        self._holders = index.holder_counts(list(dict.fromkeys(searched_terms(question)))[:_MOST_TERMS])
        self.question = ExchangeQuestion(question, self._holders, total, embedder)

    def best(self, where: ExchangeFilter, limit: int, least: float) -> list[Match]:
        """None unless the first scores `least`."""
        asked_before, ranked, best = list[Match](), list[Match](), list[Match]()
        for match in self.ranked(where, limit):
            (asked_before if self.question.was_asked_in(match.stored.exchange) else ranked).append(match)
        if ranked and ranked[0].score >= least:
            enough = min(least, _NEARLY_AS_GOOD * ranked[0].score)
            best = self.with_last_try(self._preferred([one for one in ranked if one.score >= enough]), where, limit)
        # Each asking of the question is kept, and would bury the answer. So only one is given, after a good answer.
        if answered := [one for one in asked_before if one.stored.exchange.reply and one.score >= least]:
            best.insert(1 if best and ranked[0].score >= RELEVANT_UNASKED else 0, answered[0])
        return best[:limit]

    def ranked(self, where: ExchangeFilter, limit: int) -> list[Match]:
        """Every candidate, best first. Of equals, the latest leads."""
        positions = self._index.by_words(self._rarest_terms(), where, limit + _BY_WORDS)
        if self.question.vector is not None:
            positions += self._index.by_meaning(signs(self.question.vector), where, limit + _BY_MEANING)
        matches = _best_first(map(self.question.match, self._index.at(set(positions))))
        for place in [place for place, match in enumerate(matches) if not match.stored.vectors][:_MOST_EMBEDDED]:
            matches[place] = self.question.match(matches[place].stored, may_embed=True)
        return _best_first(matches)

    def with_last_try(self, ranked: list[Match], where: ExchangeFilter, limit: int) -> list[Match]:
        """The best, with the last of several tries at the problem among them: it is usually the one that worked."""
        if not self.question.is_about_problem:
            return ranked[:limit]
        first = ranked[0]
        tries = [
            one
            for one in ranked
            if one.score >= _SAME_PROBLEM * first.score or _reports_again(one.stored.exchange, first.stored.exchange)
        ]
        last = matched = max(tries, key=lambda match: match.stored.order)
        for stored in self._index.following(last.stored.exchange.conversation, last.stored.place + 1, _MOST_TRIES):
            if not (says_it_still_fails(stored.exchange.prompt) and where.matches(stored.exchange)):
                break
            last = self.question.match(stored) if stored.exchange.reply else last
        # It leads only when the user said that the others had failed. Otherwise it comes next, ahead of a budget's cut.
        place = 0 if last is not matched or last is first else 1
        others = [match for match in ranked if match.stored != last.stored]
        return [*others[:place], last, *others[place:]][:limit]

    def _rarest_terms(self) -> dict[int, float]:
        rarest: dict[int, float] = {}
        holders = 0
        for term, count in sorted(self._holders.items(), key=lambda item: item[1]):
            holders += count
            if count and (not rarest or holders <= _MOST_HOLDERS):
                rarest[term] = self.question.weights[term]
        return rarest

    def _preferred(self, ranked: list[Match]) -> list[Match]:
        """In a new order, if the question asks for the user's own words or for how things ended."""
        scores = [match.score for match in ranked]
        if ASKS_WHAT_USER_SAID.search(self.question.text):
            for place, match in enumerate(ranked):
                of_prompt = len(passages(Said(match.stored.exchange.prompt)))
                scores[place] += _PROMPT_WEIGHT * max(match.worth[:of_prompt])
        if ASKS_FOR_LATEST.search(self.question.text):
            near = [place for place, match in enumerate(ranked) if match.score >= _NEARLY_AS_GOOD * ranked[0].score]
            for earlier, place in enumerate(sorted(near, key=lambda place: ranked[place].stored.order)):
                scores[place] += _LATEST_WEIGHT * earlier / max(len(near) - 1, 1)
        return [ranked[place] for place in sorted(range(len(ranked)), key=lambda place: -scores[place])]


def _best_first(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: (match.score, match.stored.order), reverse=True)


def _reports_again(later: Exchange, first: Exchange) -> bool:
    """Whether its prompt says, in another conversation, that the problem of the first is back."""
    if later.conversation == first.conversation or not says_it_still_fails(later.prompt):
        return False
    return not set(terms(later.prompt[:PROMPT_SHOWN])).isdisjoint(terms(first.prompt[:PROMPT_SHOWN]))
