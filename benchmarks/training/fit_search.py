"""Fit the ranking's network and the strict ask's rule, and print how each does on data that it was not fitted on.

The examples are the training lives, the unrelated prompts beside this file, and the public sets in the given folder.
"""

import argparse
import dataclasses
import json
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from app.bootstrap import build_service
from app.config import read_settings
from app.domain.curve import AsOf
from app.domain.filters import Filter
from app.search import network, scoring, strict
from app.search.matching import Matches, match
from app.search.question import weigh
from app.search.selections import CANDIDATES, probe_for
from app.search.wording import Wording
from app.service import Service
from app.service.remember import remember

from ..datasets import Asked, Case, Told, recall, recall_sets
from . import logistic
from .examples import FOLDER, sections

EVENNESS = 0.7
NETWORKS, HIDDEN, STEPS, FOLDS = 3, 12, 100, 3
PENALTY, STRICT_PENALTY = 0.012, logistic.Penalty(1, 2)
TRUST = 0.8  # the share of the fitted correction that is applied, since users' notes are like none of these sets
THINGS = ["order", "ticket", "room", "batch", "locker", "contract", "build", "parcel"]
NAMES = ["Orion", "Kestrel", "Maple", "Juniper", "Delta", "Harbour", "Tundra", "Quartz"]


class Notebook(NamedTuple):
    set: str
    number: int
    case: Case
    now: datetime


class Search(NamedTuple):
    """One question, and what the store brought for it."""

    set: str
    number: int
    asked: Asked
    covers: list[frozenset[str]]  # for each candidate
    matches: Matches


def notebooks(data: Path) -> Iterator[Notebook]:
    chance, sets = random.Random(0), recall_sets(data)
    unrelated = [text.replace("\\n", "\n") for _, text in sections("search/unrelated.txt")]
    others = [text for _, text in sections("capture/tasks.txt")]
    others += [note.fields["text"] for case in sets.get("beam", [])[:2] for note in case.notes]
    for name, cases in sets.items():
        for number, case in enumerate(cases):
            idle = [Asked(text, frozenset()) for text in chance.sample(unrelated, 15 if name != "beam" else 0)]
            yield Notebook(name, number, Case(case.notes, case.questions + idle), datetime.now(UTC))
    for number, path in enumerate(sorted((FOLDER / "lives").glob("*.json"))):
        life = json.loads(path.read_text())
        told = sorted(life["notes"], key=lambda note: note["at"])
        notes = [Told({"text": note["text"], "created": note["at"]}, frozenset([note["key"]])) for note in told]
        asked = [Asked(one["q"], frozenset(one["want"])) for one in life["questions"]]
        idle = [Asked(text, frozenset()) for text in chance.sample(unrelated, 90) + chance.sample(others, 40)]
        now = datetime.fromisoformat(life["now"])
        yield Notebook("lives", number, Case(notes, asked + idle), now)
        # The same questions, each after talk of other things.
        padded = [one._replace(text="\n".join([*chance.sample(unrelated, 3), one.text])) for one in asked]
        yield Notebook("padded", number, Case(notes, chance.sample(padded, 30)), now)
        # A notebook's first days.
        few = [notes[at] for at in sorted(chance.sample(range(50), 3 + 2 * number))]
        known = [one for one in asked if any(one.evidence & note.covers for note in few)]
        yield Notebook("small", number, Case(few, known + chance.sample(idle, 20)), now)
        for size in (0, 6, 40):
            alike, about_them = numbered(random.Random(number * 100 + size))
            yield Notebook("alike", number * 100 + size, Case(notes[:size] + alike, about_them), now)


def numbered(chance: random.Random) -> tuple[list[Told], list[Asked]]:
    """Notes that differ in a number or a name, where only the very word tells the right one."""
    thing, first = chance.choice(THINGS), chance.randrange(10, 9000)
    labels = [str(first + step) for step in range(4)] if chance.random() < 0.6 else chance.sample(NAMES, 4)
    rest = chance.choice(["is paid", "belongs to the Leeds branch", "needs a second look", "was opened by Ravi"])
    notes = [Told({"text": f"{thing.title()} {label} {rest}"}, frozenset([label])) for label in labels[: first % 3 + 2]]
    forms = ["{1}", "{0} {1}", "what about {0} {1}?"]
    return notes, [Asked(form.format(thing, *note.covers), note.covers) for note in notes for form in forms]


def searches(service: Service, notebook: Notebook) -> Iterator[Search]:
    memory, covers = service.open(f"{notebook.set}{notebook.number}"), defaultdict(frozenset)
    for note in notebook.case.notes:
        created = note.fields.get("created")
        dated = {"created": datetime.fromisoformat(created).replace(tzinfo=UTC)} if created else {}
        covers[remember(memory, **note.fields | dated).note.id] |= note.covers
    as_of = AsOf(notebook.now, "adaptive" if notebook.set in ("lives", "padded", "small", "alike") else "classic")
    for asked in notebook.case.questions:
        wording = Wording(asked.text, service.model.get())
        question = weigh(wording, memory.notebook.statistics(wording.terms), as_of, service.model.get())
        found = memory.notebook.candidates(probe_for(question, Filter(), CANDIDATES))
        if found and question.meaning and question.has_topic:
            covered = [covers[one.note.id] for one in found]
            yield Search(notebook.set, notebook.number, asked, covered, match(question, found))


class Table:
    """The candidates of every search that has a right one among them, end to end."""

    def __init__(self, found: list[Search]) -> None:
        self.searches = [one for one in found if one.asked.evidence & frozenset().union(*one.covers)]
        inputs, plain = [], []
        for one in self.searches:
            self.names, values = network.inputs(one.matches)
            inputs.append(values)
            plain.append(scoring.unfitted(one.matches).scores)
        self.inputs, self.plain = np.concatenate(inputs), np.concatenate(plain).astype(np.float32)
        self.owner = np.repeat(np.arange(len(plain)), list(map(len, plain)))
        self.firsts = np.flatnonzero(np.diff(self.owner, prepend=-1))
        right = np.array([bool(covered & one.asked.evidence) for one in self.searches for covered in one.covers])
        self.targets = (right / self._sums(right.astype(int))).astype(np.float32)
        self.sets = np.array([one.set for one in self.searches])
        self.folds = np.array([one.number % FOLDS for one in self.searches])

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.firsts)[self.owner]

    def fit(self, used: np.ndarray) -> list[np.ndarray]:
        """The mean of a few networks, as one."""
        hidden, output, direct = zip(*(self._fit_one(used, seed) for seed in range(NETWORKS)), strict=True)
        return [np.hstack(hidden), TRUST * np.hstack(output) / NETWORKS, TRUST * np.mean(direct, axis=0)]

    def _fit_one(self, used: np.ndarray, seed: int) -> list[np.ndarray]:
        """Adam, on the softmax loss of each search. A larger set counts for more, but far less than its size."""
        sizes = Counter(self.sets[used])
        counts = np.array([sizes[name] ** -EVENNESS if use else 0 for name, use in zip(self.sets, used, strict=True)])
        counts = (counts / counts.sum()).astype(np.float32)[self.owner]
        mean, spread = self.inputs.mean(axis=0), np.maximum(self.inputs.std(axis=0), 0.01)
        mean[-1], spread[-1] = 0, 1  # the constant
        x, chance = (self.inputs - mean) / spread, np.random.default_rng(seed)
        shapes = (x.shape[1], HIDDEN), HIDDEN, x.shape[1]
        weights = [chance.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
        speeds, squares = [0.0] * 3, [0.0] * 3
        for step in range(1, STEPS + 1):
            hidden = np.maximum(x @ weights[0], 0)
            totals = network.SHARPNESS * self.plain + hidden @ weights[1] + x @ weights[2]
            odds = np.exp(totals - np.maximum.reduceat(totals, self.firsts)[self.owner])
            errors = (odds / self._sums(odds) - self.targets) * counts
            slopes = x.T @ (errors[:, None] * weights[1] * (hidden > 0)), errors @ hidden, errors @ x
            for at, slope in enumerate(slopes):
                slope = slope + PENALTY * weights[at]
                speeds[at], squares[at] = 0.9 * speeds[at] + 0.1 * slope, 0.99 * squares[at] + 0.01 * slope**2
                size = np.sqrt(squares[at] / (1 - 0.99**step)) + 1e-8
                weights[at] -= 0.06 * (1.05 - step / STEPS) * speeds[at] / (1 - 0.9**step) / size
        first = weights[0] / spread[:, None]
        first[-1] -= mean @ first
        return [first, weights[1] / network.SHARPNESS, weights[2] / spread / network.SHARPNESS]

    def scores(self, weights: list[np.ndarray]) -> np.ndarray:
        return self.plain + np.maximum(self.inputs @ weights[0], 0) @ weights[1] + self.inputs @ weights[2]

    def held_out(self, groups: np.ndarray) -> np.ndarray:
        scores = np.zeros_like(self.plain)
        for group in set(groups):
            scores = np.where((groups == group)[self.owner], self.scores(self.fit(groups != group)), scores)
        return scores

    def figures(self, scores: np.ndarray, found: list[Search]) -> dict[str, float]:
        """Recall@5 on the public sets, and the share of right first notes on the others."""
        totals, asked = Counter(), Counter(one.set for one in found if one.asked.evidence)
        for one, its in zip(self.searches, np.split(scores, self.firsts[1:]), strict=True):
            covered = [one.covers[place] for place in np.argsort(-its)[:5]]
            is_life = one.matches.question.as_of.is_adaptive
            totals[one.set] += bool(covered[0] & one.asked.evidence) if is_life else recall(one.asked, covered)
        return {name: round(100 * total / asked[name], 1) for name, total in totals.items()}


def fit_ranking(found: list[Search]) -> None:
    table = Table(found)
    origins = {"facts": "turns", "padded": "lives", "small": "lives", "alike": "lives"}
    print("No network:", table.figures(table.plain, found))
    print("Notebooks held out:", table.figures(table.held_out(table.folds), found))
    print(
        "Whole sets held out:", table.figures(table.held_out(np.array([origins.get(s, s) for s in table.sets])), found)
    )
    hidden, output, direct = (np.round(part.astype(float), 5).tolist() for part in table.fit(table.folds >= 0))
    named = [dict(zip(table.names, weights, strict=True)) for weights in (hidden, direct)]
    network.WEIGHTS.write_bytes(msgspec.json.encode(network.Network(named[0], output, named[1])) + b"\n")


def strict_examples(found: list[Search], *, with_model: bool) -> Iterator[tuple[Search, list[logistic.Example]]]:
    for one in found:
        question = one.matches.question
        if one.set in ("facts", "beam", "alike") or (one.set == "turns" and one.asked.evidence and one.number > 0):
            continue
        question = question if with_model else dataclasses.replace(question, meaning=None)
        scored = scoring.score(match(question, one.matches.found))
        order = strict.current(scored)[: strict.JUDGED]
        # Chatty prompts are what a strict ask is for, and there are few of them among the examples.
        weight = 3 if one.set == "lives" and len(one.asked.text.split()) > 15 else 1
        examples = []
        for at, cues in zip(order, strict.cues(scored, order), strict=True):
            is_right, fold = bool(one.covers[at] & one.asked.evidence), str(one.number % FOLDS)
            examples.append(logistic.Example(cues, is_right, fold, strict.vector_of(question), weight**is_right))
        yield one, examples


def fit_strict(found: list[Search]) -> None:
    # A notebook's first note, too: the right one, or else the first that the store brought.
    for one in [one for one in found if one.set == "small"]:
        at = next((at for at, covered in enumerate(one.covers) if covered & one.asked.evidence), 0)
        alone = match(one.matches.question, [one.matches.found[at]])
        found = [*found, one._replace(set="first", covers=[one.covers[at]], matches=alone)]
    fits = []
    for with_model in (True, False):
        judged = list(strict_examples(found, with_model=with_model))
        examples = [example for _, its in judged for example in its]
        likely, marks = iter(logistic.cross_validate(examples, STRICT_PENALTY)), defaultdict(list)
        for one, its in judged:
            values = [next(likely) for _ in its]
            notes = 1 if one.set == "first" else one.matches.question.statistics.notes
            shown = [its[at].label for at in strict.likely_enough(values, notes)][:3]
            marks[one.set, "found" if one.asked.evidence else "silent"] += [
                any(shown) if one.asked.evidence else not shown
            ]
        print(
            "Strict" if with_model else "Strict, no model", {key: round(100 * np.mean(m)) for key, m in marks.items()}
        )
        fits.append(logistic.fit(examples, STRICT_PENALTY))
    logistic.write("strict", *fits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        service = build_service(read_settings({"EBBNOTE_PATH": f"{folder}/memory.json"}))
        found = [search for notebook in notebooks(parser.parse_args().data) for search in searches(service, notebook)]
        service.close()
    fit_ranking(found)
    fit_strict(found)


if __name__ == "__main__":
    main()
