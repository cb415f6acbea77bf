"""Choosing the exchanges that answer a question, and their order."""

from collections.abc import Iterable
from itertools import chain, zip_longest

from ..domain.exchange import PROMPT_SHOWN, Exchange, ExchangeFilter, Said
from ..embedding.exchanges import signs
from ..language.earlier_work import says_it_still_fails
from ..language.errors import repeats_error
from ..language.exchanges import ExchangePassage, passages
from ..language.questions import ASKS_FOR_LATEST, ASKS_WHAT_USER_SAID
from ..language.words import terms
from .exchange_matching import RELEVANT_UNASKED, ExchangeIndex, ExchangeQuestion, Match

_BY_WORDS, _BY_MEANING = 10, 20  # candidates of each kind, beyond the number that is asked for
_MOST_HOLDERS = 2000  # of all the terms that look for candidates. The commoner terms only rank them.
_MOST_EMBEDDED = 2  # of the candidates that still wait for their vectors. Each takes a call of the model.
_MOST_OF_PERIOD = 100  # of a period's exchanges, so many of the latest are chosen from
_MOST_TRIES = 12
_PROMPT_WEIGHT, _LATEST_WEIGHT = 1.0, 0.2
_SAME_PROBLEM, _NEARLY_AS_GOOD = 0.9, 0.8  # shares of the best score

Quotation = tuple[Exchange, ExchangePassage]


def latest(index: ExchangeIndex, where: ExchangeFilter, limit: int) -> list[Quotation]:
    """The latest of each conversation first, so that a few exchanges show all that was worked on."""
    by_conversation: dict[str, list[Exchange]] = {}
    for stored in sorted(index.at(index.latest(where, _MOST_OF_PERIOD)), key=lambda one: one.order, reverse=True):
        by_conversation.setdefault(stored.exchange.conversation, []).append(stored.exchange)
    in_turns = [one for one in chain(*zip_longest(*by_conversation.values())) if one]
    return [(one, max(passages(one), key=lambda part: part.said_by == "assistant")) for one in in_turns[:limit]]


class ExchangeSearch:
    def __init__(self, index: ExchangeIndex, question: ExchangeQuestion, where: ExchangeFilter, limit: int) -> None:
        self._index, self._question, self._where, self._limit = index, question, where, limit

    def best(self, least: float) -> list[Quotation]:
        """None unless the first scores `least`."""
        ranked: list[Match] = []
        asked_before: list[Match] = []
        for match in self._ranked():
            if not self._question.was_asked_in(match.stored.exchange):
                ranked.append(match)
            elif match.stored.exchange.reply and match.score >= least:
                asked_before.append(match)
        # Each asking of the question is kept, and would bury the answer. So only one is given, after a good answer.
        if not ranked or ranked[0].score < least:
            return self._quoted(asked_before[:1])
        enough = min(least, _NEARLY_AS_GOOD * ranked[0].score)
        best = self._with_last_try(self._preferred([one for one in ranked if one.score >= enough]))
        place = 1 if ranked[0].score >= RELEVANT_UNASKED else 0
        return self._quoted(best[:place] + asked_before[:1] + best[place:])

    def that_met(self, errors: list[str]) -> list[Quotation]:
        """Those that hold any of these lines."""
        met = [one for one in self._ranked() if _holds_any(one.stored.exchange, errors)]
        return self._quoted(self._with_last_try(met)) if met else []

    def _quoted(self, matches: list[Match]) -> list[Quotation]:
        return [(one.stored.exchange, self._question.passage(one)) for one in matches[: self._limit]]

    def _ranked(self) -> list[Match]:
        """Every candidate, best first. Of equals, the latest leads."""
        index, question = self._index, self._question
        positions = index.by_words(self._rarest_terms(), self._where, self._limit + _BY_WORDS)
        if question.vector is not None:
            positions += index.by_meaning(signs(question.vector), self._where, self._limit + _BY_MEANING)
        matches = _best_first(map(question.match, index.at(set(positions))))
        waiting = [place for place, match in enumerate(matches) if not match.stored.vectors]
        for place in waiting[:_MOST_EMBEDDED]:
            matches[place] = question.match(matches[place].stored, may_embed=True)
        return _best_first(matches)

    def _rarest_terms(self) -> dict[int, float]:
        rarest: dict[int, float] = {}
        holders = 0
        for term, count in sorted(self._question.holders.items(), key=lambda item: item[1]):
            holders += count
            if count and (not rarest or holders <= _MOST_HOLDERS):
                rarest[term] = self._question.weights[term]
        return rarest

    def _preferred(self, ranked: list[Match]) -> list[Match]:
        """In a new order, if the question asks for the user's own words or for how things ended."""
        scores = {match.stored: match.score for match in ranked}
        if ASKS_WHAT_USER_SAID.search(self._question.text):
            for match in ranked:
                of_prompt = len(passages(Said(match.stored.exchange.prompt)))
                scores[match.stored] += _PROMPT_WEIGHT * max(match.worth[:of_prompt])
        if ASKS_FOR_LATEST.search(self._question.text):
            near = [match.stored for match in ranked if match.score >= _NEARLY_AS_GOOD * ranked[0].score]
            for earlier, stored in enumerate(sorted(near, key=lambda stored: stored.order)):
                scores[stored] += _LATEST_WEIGHT * earlier / max(len(near) - 1, 1)
        return sorted(ranked, key=lambda match: -scores[match.stored])

    def _with_last_try(self, ranked: list[Match]) -> list[Match]:
        """With the last of several tries at the problem near the top: it is usually the one that worked."""
        if not self._question.is_about_problem:
            return ranked
        first = ranked[0]
        tries = [one for one in ranked if _is_try_at(one, first)]
        last = matched = max(tries, key=lambda match: match.stored.order)
        for stored in self._index.following(last.stored.exchange.conversation, last.stored.place + 1, _MOST_TRIES):
            if not (says_it_still_fails(stored.exchange.prompt) and self._where.matches(stored.exchange)):
                break
            if stored.exchange.reply:
                last = self._question.match(stored)
        # It leads only when the user said that the others had failed. Otherwise it comes next, ahead of a budget's cut.
        place = 0 if last is not matched or last is first else 1
        others = [match for match in ranked if match.stored != last.stored]
        return [*others[:place], last, *others[place:]]


def _best_first(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: (match.score, match.stored.order), reverse=True)


def _holds_any(exchange: Exchange, errors: list[str]) -> bool:
    return any(repeats_error(line, f"{exchange.prompt}\n{exchange.reply}") for line in errors)


def _is_try_at(match: Match, first: Match) -> bool:
    """Whether it matches about as well as the first, or says in another conversation that its problem is back."""
    if match.score >= _SAME_PROBLEM * first.score:
        return True
    one, other = match.stored.exchange, first.stored.exchange
    if one.conversation == other.conversation or not says_it_still_fails(one.prompt):
        return False
    return not set(terms(one.prompt[:PROMPT_SHOWN])).isdisjoint(terms(other.prompt[:PROMPT_SHOWN]))
