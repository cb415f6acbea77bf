"""Fit the rule of app/infer/doubts.py, and print how it does in cross-validation.

python -m benchmarks.training.fit_doubts [--misses]

Under a heading of doubts.txt with "one notebook", each line has its own subject, so notes of two lines both hold.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from app.domain.note import new_note
from app.embedding.vectors import cosines, unit
from app.infer import doubts
from app.infer.doubts import Compared

from . import examples, logistic
from .logistic import Example, Penalty

PENALTY = Penalty(2)
FOLDS = 5
NEAR = 8
START = datetime(2027, 1, 1, tzinfo=UTC)
PACES = [("at once", timedelta(minutes=1)), ("over months", timedelta(days=6))]


class Comparison(NamedTuple):
    """A note as it is told, with its nearest notes and the ids of those that it should put in doubt."""

    new: Compared
    near: list[Compared]
    outdated: str | None
    restated: str | None
    source: str
    group: str
    weight: float
    only: str | None = None  # the one near note that has a label, if the others have none


class Pair(NamedTuple):
    example: Example
    source: str
    is_update: bool
    texts: str


def candidates(notes: list[dict]) -> list[Compared]:
    found = []
    for labels, passage in zip(notes, logistic.passages([note["text"] for note in notes]), strict=True):
        note = new_note(labels["text"], datetime.fromisoformat(labels["at"]) if "at" in labels else START, 1)
        if labels.get("kind") in ("plan", "passing"):
            note = replace(note, kind=labels["kind"], about=labels.get("about") and date.fromisoformat(labels["about"]))
        found.append(Compared(note, passage))
    return found


def nearest(new: Compared, older: list[Compared]) -> list[Compared]:
    towards = unit(np.frombuffer(new.passage.vector, np.int8).astype(np.float32))
    return [older[n] for n in np.argsort(-cosines([c.passage.vector for c in older], towards))[:NEAR]]


def is_told_at_once(heading: str) -> bool:
    """Someone who corrects what they have just said does not reword it."""
    return "other words" not in heading and "one detail" not in heading


def compared(told: list[Compared], labels: list[dict], source: str, group: int, weight: float) -> Iterator[Comparison]:
    """Each note of a notebook, against the nearest of those before it."""
    for n, (new, label) in enumerate(zip(told, labels, strict=True)):
        ids = {other["key"]: old.note.id for old, other in zip(told[:n], labels, strict=False)}
        outdated, restated = ids.get(label.get("outdates")), ids.get(label.get("same_as"))
        yield Comparison(new, nearest(new, told[:n]), outdated, restated, source, str(group % FOLDS), weight)


def retimed(told: list[Compared], pace: timedelta) -> list[Compared]:
    times = [START + n * pace for n in range(len(told))]
    return [c._replace(note=replace(c.note, created=at, last_stated=at)) for c, at in zip(told, times, strict=True)]


def small_notebooks(notes: list[dict], source: str, group: int, count: int) -> Iterator[Comparison]:
    """Random parts of a notebook. In these the nearest note is often unrelated, and an update may lack its old note."""
    random, told = Random(group), candidates(notes)
    places = {note["key"]: n for n, note in enumerate(notes)}
    updates = [(places[note["outdates"]], n) for n, note in enumerate(notes) if "outdates" in note]
    lasting = [n for n, candidate in enumerate(told) if candidate.note.kind == "lasting"]
    for number in range(count if updates else 0):
        size = random.choice([2, 4, 8, 16])
        chosen = random.sample(lasting, size) + [n for pair in random.choices(updates, k=1 + size // 4) for n in pair]
        chosen = sorted({*chosen, random.choice(updates)[1]})
        name, pace = PACES[number % 2]
        part = retimed([told[n] for n in chosen], pace)
        yield from compared(part, [notes[n] for n in chosen], f"{source}, {name}", group, 0.25)


def comparisons() -> Iterator[Comparison]:
    lives = []
    for number, notes in enumerate(examples.lives().values()):
        lives.append(candidates(notes))
        # Whole lives weigh most. The other examples hold far more updates than a real notebook does.
        yield from compared(lives[-1], notes, "lives", number, 2)
        yield from small_notebooks(notes, "parts of lives", number, 16)
    notebooks = defaultdict(list)
    for number, (heading, line) in enumerate(examples.sections("doubts.txt")):
        older, newer = line.split(" => ")
        notes = [{"key": older, "text": older}, {"key": newer, "text": newer, "outdates": older}]
        if "one notebook" in heading:
            notebooks[heading].append(notes)
            continue
        # Each written pair is told at once in a new notebook, and a month apart among other notes.
        for name, days, others in (("at once", 0, number % 8), ("a month apart", 30, number % 120)):
            if days or is_told_at_once(heading):
                old, new = retimed(candidates(notes), timedelta(days, 1))
                near = [old, *nearest(new, lives[number % len(lives)][:others])]
                outdated = old.note.id if heading.startswith("doubt") else None
                yield Comparison(new, near, outdated, None, f"pairs, {name}", str(number % FOLDS), 0.4, old.note.id)
    for number, pair in enumerate(examples.asked_pairs("asked_doubts.txt")):
        old, new = retimed(candidates([{"text": pair.older}, {"text": pair.newer}]), timedelta(30))
        near = [old, *nearest(new, lives[number % len(lives)][: (0, 4, 20, 100)[number % 4]])]
        outdated = old.note.id if pair.is_change else None
        # These weigh little, since they hold far more look-alikes than a real notebook does.
        yield Comparison(new, near, outdated, None, "asked pairs", str(number % FOLDS), 0.12, old.note.id)
    for number, updates in enumerate(notebooks.values()):
        olds, news = zip(*updates, strict=True)
        yield from small_notebooks([*olds, *news], "notebooks", number, 16)


def pairs(told: list[Comparison], use_model: bool) -> Iterator[Pair]:
    for one in told:
        own = one.new if use_model else Compared(one.new.note)
        for old, before, after, cues, vector in doubts.pairs(own, one.near):
            if one.only in (None, old.id) and bool(vector) == use_model and not doubts.both_hold(before, after):
                example = Example(cues, old.id in (one.outdated, one.restated), one.group, weight=one.weight)
                yield Pair(example, one.source, old.id == one.outdated, f"{old.text} => {one.new.note.text}")


def main() -> None:
    told = list(comparisons())
    updates = Counter(one.source for one in told if one.outdated)
    fits = []
    for use_model in (True, False):
        print("With the model" if use_model else "Words alone")
        least = doubts.DOUBT_FROM if use_model else doubts.DOUBT_BY_WORDS_FROM
        found = list(pairs(told, use_model))
        fits.append(logistic.fit([pair.example for pair in found], PENALTY))
        likelihoods = logistic.cross_validate([pair.example for pair in found], PENALTY)
        raised = [pair for pair, likely in zip(found, likelihoods, strict=True) if likely >= least]
        for source, wanted in sorted(updates.items()):
            part = [pair for pair in raised if pair.source == source]
            real = np.mean([pair.example.label for pair in part])
            print(f"  {source}: raised {sum(pair.is_update for pair in part)} of {wanted}; {real:.0%} of doubts real")
        if use_model and "--misses" in sys.argv:
            for pair, likely in zip(found, likelihoods, strict=True):
                if pair.example.label != (likely >= least):
                    print(f"    {likely:.2f} ({pair.source}) {pair.texts[:160]}")
    logistic.write("doubt", *fits)


if __name__ == "__main__":
    main()
