"""Fit the rules of app/infer/kinds.py, and print how they do in cross-validation.

python -m benchmarks.training.fit_kinds [--misses]
"""

import sys
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from app.infer import kinds
from app.language.note_signs import note_cues
from app.language.plans import plan_days

from . import examples, logistic
from .logistic import Example, Penalty

PENALTIES = {"plan": Penalty(0.4, 1, 3), "passing": Penalty(1, 0.15, 4), "core": Penalty(2, 0.15, 4)}
FOLDS = 5
BRIEFING = 20  # about as many notes as the default budget holds


class Labelled(NamedTuple):
    text: str
    today: date
    kind: str
    core: bool | None  # None where it was not labelled
    life: str  # empty for a single example
    group: str


def labelled() -> list[Labelled]:
    found = []
    for number, (life, notes) in enumerate(examples.lives().items()):
        core = {note["key"] for note in notes if note.get("core")}
        for note in notes:
            kind, is_core = note["kind"].replace("outdated", "lasting"), bool({note["key"], note.get("same_as")} & core)
            found.append(
                Labelled(note["text"], date.fromisoformat(note["at"][:10]), kind, is_core, life, str(number % FOLDS))
            )
    for number, (heading, text) in enumerate(examples.sections("kinds.txt")):
        label = heading.partition(":")[0]
        today = date(2026, 3, 2) + timedelta(number % 7)
        found.append(Labelled(text, today, label.replace("core", "lasting"), label == "core", "", str(number % FOLDS)))
    for number, (heading, pair) in enumerate(examples.sections("doubts.txt")):
        # Its newer notes report changes, which can sound like news of the day. "Moved to Friday" may be either kind.
        text, today = pair.split(" => ")[1], date(2026, 3, 2)
        if "plan" not in heading and not plan_days(text, today):
            found.append(Labelled(text, today, "lasting", None, "", str(number % FOLDS)))
    return found


def main() -> None:
    notes = labelled()
    vectors = [passage.vector for passage in logistic.passages([note.text for note in notes])]
    is_judged = np.array([kinds.may_be_temporary(note.text) for note in notes])
    signs, days = zip(*(note_cues(note.text, note.today) for note in notes), strict=True)
    truth, has_day = np.array([note.kind for note in notes]), np.array([day is not None for day in days])
    tasks = {  # which notes each rule is fitted on, and their labels
        "plan": (has_day, truth == "plan"),
        "passing": (truth != "plan", truth == "passing"),
        "core": (np.array([note.core is not None for note in notes]), [note.core for note in notes]),
    }
    held_out = {True: {}, False: {}}
    for name, (used, labels) in tasks.items():
        rows = [Example(signs[n], labels[n], notes[n].group, vectors[n]) for n in np.flatnonzero(used)]
        logistic.write(name, *(logistic.fit(rows, PENALTIES[name], use_vector=use) for use in (True, False)))
        for use, likelihoods in held_out.items():
            likelihoods[name] = np.zeros(len(notes))
            likelihoods[name][used] = logistic.cross_validate(rows, PENALTIES[name], use_vector=use)
    for use, likelihoods in held_out.items():
        print("With the model" if use else "Cues alone")
        is_passing = (likelihoods["passing"] >= kinds.PASSING_FROM[use]) & (likelihoods["core"] < 0.5)
        others = np.where(is_passing, "passing", "lasting")
        called = np.where(likelihoods["plan"] >= kinds.PLAN_FROM[use], "plan", others)
        called[~is_judged] = "lasting"
        report(notes, called, likelihoods["core"])
        if use and "--misses" in sys.argv:
            for note, kind in zip(notes, called, strict=True):
                if note.kind != kind:
                    print(f"    {note.kind}, called {kind}: {note.text[:120]}")


def report(notes: list[Labelled], called: np.ndarray, core: np.ndarray) -> None:
    truth, lives = np.array([note.kind for note in notes]), np.array([note.life for note in notes])
    for name, part in (("lives", lives != ""), ("single examples", lives == "")):
        lasting, others = called[part & (truth == "lasting")], called[part & (truth != "lasting")]
        print(
            f"  {name}: kind right {np.mean(called[part] == truth[part]):.1%};"
            f" lasting facts missed {np.sum(lasting != 'lasting')} of {len(lasting)};"
            f" plans and passing notes found {np.mean(others != 'lasting'):.1%}"
        )
    briefed = [n for life in set(lives) - {""} for n in np.argsort(-core * (lives == life))[:BRIEFING]]
    wanted = sum(note.core for note in notes if note.life)
    print(f"  core facts among a life's first {BRIEFING}: {sum(notes[n].core for n in briefed)} of {wanted}")


if __name__ == "__main__":
    main()
