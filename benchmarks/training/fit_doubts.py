"""Fit the rule of app/infer/doubts.py, and print how it does in cross-validation.

python -m benchmarks.training.fit_doubts [--misses]
"""

import sys
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from app.domain.note import new_note
from app.embedding.vectors import cosines, unit
from app.infer import doubts
from app.search.candidates import Candidate

from . import examples, logistic
from .logistic import Example, Penalty

PENALTY = Penalty(2, 1.5)
FOLDS = 5
NEAR = 8


class Pair(NamedTuple):
    example: Example
    source: str
    is_update: bool
    texts: str


def candidates(notes: list[dict]) -> list[Candidate]:
    found = []
    for labels, passage in zip(notes, logistic.passages([note["text"] for note in notes]), strict=True):
        note = new_note(labels["text"], datetime.fromisoformat(labels["at"]), 1)
        if labels.get("kind") in ("plan", "passing"):
            note = replace(note, kind=labels["kind"], about=labels.get("about") and date.fromisoformat(labels["about"]))
        found.append(Candidate(note=note, position=len(found), counts=(), length=0, passage=passage))
    return found


def nearest(new: Candidate, older: list[Candidate]) -> list[Candidate]:
    towards = unit(np.frombuffer(new.passage.vector, np.int8).astype(np.float32))
    return [older[n] for n in np.argsort(-cosines([c.passage.vector for c in older], towards))[:NEAR]]


def is_told_at_once(heading: str) -> bool:
    """Someone who corrects what they have just said does not reword it."""
    return "other words" not in heading and "one detail" not in heading


def pairs(use_model: bool) -> Iterator[Pair]:
    notebooks = []
    for number, notes in enumerate(examples.lives().values()):
        notebooks.append(told := candidates(notes))
        labels = {candidate.note.id: note for candidate, note in zip(told, notes, strict=True)}
        for n, (new, note) in enumerate(zip(told, notes, strict=True)):
            for old, cues, vector in doubts.pairs(new.note, new.passage if use_model else None, nearest(new, told[:n])):
                key = labels[old.id]["key"]
                example = Example(cues, key in (note.get("outdates"), note.get("same_as")), str(number % FOLDS), vector)
                yield Pair(example, "lives", key == note.get("outdates"), f"{old.text} => {new.note.text}")
    # Each written pair is told at once in a new notebook, and a month apart among other notes.
    start = datetime(2027, 1, 1, tzinfo=UTC)
    for number, (heading, line) in enumerate(examples.sections("doubts.txt")):
        for source, days, others in (("at once", 0, number % 8), ("a month apart", 30, 20 + number % 100)):
            if not (days or is_told_at_once(heading)):
                continue
            times = start, start + timedelta(days, 1)
            old, new = candidates([{"text": t, "at": str(at)} for t, at in zip(line.split(" => "), times, strict=True)])
            near = [old, *nearest(new, notebooks[number % len(notebooks)][:others])]
            for other, cues, vector in doubts.pairs(new.note, new.passage if use_model else None, near):
                if other is old.note:
                    is_doubt = heading.startswith("doubt")
                    yield Pair(Example(cues, is_doubt, str(number % FOLDS), vector, 0.4), source, is_doubt, line)


def main() -> None:
    written = [heading for heading, _ in examples.sections("doubts.txt") if heading.startswith("doubt")]
    at_once = sum(map(is_told_at_once, written))
    updates = sum("outdates" in note for notes in examples.lives().values() for note in notes)
    fits = []
    for use_model in (True, False):
        print("With the model" if use_model else "Words alone")
        least = doubts.DOUBT_FROM[use_model]
        found = [pair for pair in pairs(use_model) if bool(pair.example.vector) == use_model]
        fits.append(logistic.fit([pair.example for pair in found], PENALTY))
        likelihoods = logistic.cross_validate([pair.example for pair in found], PENALTY)
        raised = [pair for pair, likely in zip(found, likelihoods, strict=True) if likely >= least]
        for source, wanted in (("lives", updates), ("at once", at_once), ("a month apart", len(written))):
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
