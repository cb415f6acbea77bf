"""Fit the rule of app/search/look_alikes.py, and print how it does in cross-validation.

python -m benchmarks.training.fit_look_alikes
"""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from app import operations
from app.bootstrap import build_service
from app.config import read_settings
from app.domain.filters import Filter
from app.search import look_alikes
from app.search.matching import match
from app.search.question import weigh
from app.search.selections import CANDIDATES, probe_for
from app.search.wording import Wording
from app.service import OpenMemory

from . import examples, logistic
from .examples import AskedPair

PAIRS_A_NOTEBOOK = 25
FOLDS = 8


class Asked(NamedTuple):
    example: logistic.Example
    source: str
    is_in_doubt: bool


def tell(memory: OpenMemory, pairs: list[AskedPair]) -> None:
    for pair in pairs:
        operations.REMEMBER.call(memory, {"text": pair.older, "created": "2026-01-05"})
    for pair in pairs:
        operations.REMEMBER.call(memory, {"text": pair.newer, "created": "2026-04-05"})


def ask(memory: OpenMemory, pairs: list[AskedPair], source: str, use_model: bool) -> Iterator[Asked]:
    """The pairs that the plain rules leave to the fitted one."""
    embedder = memory.service.model.get() if use_model else None
    for number, pair in enumerate(pairs):
        wording = Wording(pair.question, embedder)
        question = weigh(wording, memory.notebook.statistics(wording.terms), memory.as_of(), embedder)
        found = memory.notebook.candidates(probe_for(question, Filter(), CANDIDATES, is_strict=False))
        places = {one.note.text: place for place, one in enumerate(found)}
        if pair.older not in places or pair.newer not in places:
            continue
        matches, old, new = match(question, found), places[pair.older], places[pair.newer]
        if look_alikes.by_plain_rules(matches, old, new) is not None:
            continue
        is_in_doubt = found[old].note.doubted_by == found[new].note.id
        # The lives' updates are the most like real ones. A pair in no doubt seldom comes before the rule.
        weight = (2 if source == "lives" else 1) * (1 if is_in_doubt else 0.4)
        cues = look_alikes.cues(matches, old, new)
        yield Asked(logistic.Example(cues, not pair.is_change, str(number % FOLDS), weight=weight), source, is_in_doubt)


def report(asked: list[Asked]) -> None:
    right, total = Counter(), Counter()
    for one, likely in zip(asked, logistic.cross_validate([one.example for one in asked]), strict=True):
        if one.is_in_doubt:
            kind = f"{one.source}, {'both hold' if one.example.label else 'changed'}"
            total[kind] += 1
            right[kind] += (likely >= look_alikes.OLDER_FROM) == one.example.label
    for kind in sorted(total):
        print(f"  {kind}: right note first in {right[kind]} of {total[kind]} doubts")


def main() -> None:
    sources = {name: examples.asked_pairs(name) for name in ("asked_doubts.txt", "aspect_doubts.txt")}
    sources["lives"] = examples.asked_updates()
    with_model, words_alone = [], []
    with tempfile.TemporaryDirectory() as scratch:
        settings = read_settings({"EBBNOTE_PATH": str(Path(scratch, "memory.json"))})
        with closing(build_service(settings)) as service:
            for source, pairs in sources.items():
                count = len(pairs) // PAIRS_A_NOTEBOOK + 1
                for number in range(count):
                    memory, part = service.open(f"{source}-{number}"), pairs[number::count]
                    tell(memory, part)
                    with_model += ask(memory, part, source, use_model=True)
                    words_alone += ask(memory, part, source, use_model=False)
    for heading, asked in (("With the model", with_model), ("Words alone", words_alone)):
        print(heading)
        report(asked)
    logistic.write("look_alike", *(logistic.fit([one.example for one in asked]) for asked in (with_model, words_alone)))


if __name__ == "__main__":
    main()
