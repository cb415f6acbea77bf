"""Fit the rule of app/infer/doubts.py, and print how it does in cross-validation.

python -m benchmarks.training.fit_doubts [--misses]
"""

import sys
from datetime import datetime

import numpy as np

from app.domain.note import new_note
from app.embedding.vectors import unit
from app.infer import doubts
from app.search.candidates import Candidate

from . import examples, logistic
from .logistic import Example, Penalty

PENALTY = Penalty(1, 1)
NEAR = 8


def rows(life, notes):
    notes = [n for n in notes if n["kind"] in ("lasting", "outdated")]
    passages = logistic.passages([note["text"] for note in notes])
    vectors = unit(np.array([np.frombuffer(passage.vector, np.int8) for passage in passages], np.float32))
    told = [new_note(note["text"], datetime.fromisoformat(note["at"]), 1) for note in notes]
    keys = {note.id: labels["key"] for note, labels in zip(told, notes, strict=True)}
    for n, note in enumerate(notes):
        nearest = np.argsort(-vectors[:n] @ vectors[n])[:NEAR]
        near = [Candidate(note=told[m], position=m, counts=(), length=0, passage=passages[m]) for m in nearest]
        for other, signs, vector in doubts.pairs(told[n], passages[n], near):
            yield Example(signs, keys[other.id] in (note.get("outdates"), note.get("same_as")), life, vector)


def main() -> None:
    found = [row for life, notes in examples.lives().items() for row in rows(life, notes)]
    words = [row._replace(cues={k: v for k, v in row.cues.items() if k not in ("cosine", "lead")}) for row in found]
    logistic.write("doubt", logistic.fit(found, PENALTY), logistic.fit(words, PENALTY, use_vector=False))
    likely, labels = logistic.cross_validate(found, PENALTY), np.array([row.label for row in found])
    for least in (0.2, 0.3, 0.4, 0.5):
        print(least, labels[likely >= least].sum(), labels.sum(), labels[likely >= least].mean(), sys.argv[1:])


if __name__ == "__main__":
    main()
