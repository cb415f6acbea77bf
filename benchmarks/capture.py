"""What capture keeps with no LLM: python -m benchmarks.capture DATA [--words-only] [--show]

DATA holds lives/*.json, prefeval/*.json and real/*.json. The project's own scoring examples are always run.
A few weights were fitted on real/, so benchmarks.training.fit_keep gives the fairer figures for it: it leaves each
person out of the fit that scores them. Nothing else here was fitted on.
"""

import argparse
import json
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from app.capture import builtin
from app.domain.exchange import Message

from .training.fit_capture import KEPT, SCORING, labelled
from .training.logistic import embedder


class Keep(NamedTuple):
    words: list[str]
    rule: tuple | None  # the same for each time that one rule is said. None where a note is only welcome.


class Prompt(NamedTuple):
    person: str
    text: str
    keeps: list[Keep]


def real_prompts(data: Path) -> list[Prompt]:
    prompts = []
    for path in sorted(data.glob("real/*.json")):
        person, keeps = json.loads(path.read_text(encoding="utf-8")), defaultdict(list)
        for keep in person["keeps"]:
            place = keep["conversation"], keep["exchange"]
            rule = (path.stem, *(keep.get("same_as") or place)) if keep["label"] == "keep" else None
            keeps[place].append(Keep([word.lower() for word in keep["words"]], rule))
        prompts += [
            Prompt(path.stem, exchange["prompt"], keeps[conversation["id"], place])
            for conversation in person["conversations"]
            for place, exchange in enumerate(conversation["exchanges"])
        ]
    return prompts


def print_real(prompts: list[Prompt], model, *, show: bool, before_person=lambda person: None) -> None:
    """Each prompt is sent alone."""
    worthy, marked, caught, noticed = [], [], defaultdict(bool), defaultdict(bool)
    for person, own in groupby(prompts, key=lambda prompt: prompt.person):
        before_person(person)
        for prompt in own:
            found = builtin.capture([Message("user", prompt.text)], model)
            notes = [fact.text.lower() for fact in found.facts]
            worthy += [any(word in note for keep in prompt.keeps for word in keep.words) for note in notes]
            marked.append(bool(notes or found.unsure))
            for words, rule in filter(lambda keep: keep.rule, prompt.keeps):
                caught[rule] |= any(all(word in note for word in words) for note in notes)
                noticed[rule] |= marked[-1]
            if show and marked[-1]:
                print("labelled" if prompt.keeps else "unlabelled", found.facts, "unsure:", found.unsure)
    print_row("Real prompts: notes that are worth keeping", worthy)
    print_row("Real prompts: rules captured", caught.values())
    print_row("Real prompts: rules captured or unsure", noticed.values())
    print_row("Real prompts: prompts that give a note or an unsure", marked)


def print_row(row: str, values) -> None:
    if values:
        print(f"| {row} | {sum(values)} of {len(values)} | {100 * sum(values) / len(values):.1f}% |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--words-only", action="store_true", help="as with no model, or another than the default")
    parser.add_argument("--show", action="store_true", help="print each case that went wrong")
    options = parser.parse_args()
    model = None if options.words_only else embedder()
    counts = defaultdict(list)

    def capture(*messages):
        return builtin.capture(messages, model).facts

    def count(row, value, wanted, case):
        counts[row].append(value)
        if options.show and bool(value) != wanted:
            print(f"{row}: {case}")

    for path in sorted(options.data.glob("lives/*.json")):
        for chat in json.loads(path.read_text(encoding="utf-8"))["chats"]:
            notes = [
                fact.text.lower()
                for fact in capture(*(Message(said["role"], said["content"]) for said in chat["messages"]))
            ]
            for label, row in (("keep", "Lives: facts kept"), ("drop", "Lives: `drop` sentences stored")):
                for words in chat[label]:
                    is_held = any(all(word.lower() in note for word in words) for note in notes)
                    count(row, is_held, label == "keep", words)
    for path in sorted(options.data.glob("prefeval/*.json")):
        for pair in json.loads(path.read_text(encoding="utf-8")):
            count(
                "PrefEval: preferences kept",
                bool(capture(Message("user", pair["preference"]))),
                True,
                pair["preference"],
            )
            found = capture(Message("user", pair["question"]))
            count("PrefEval: notes from questions", len(found), False, found)
    for message, label in labelled(SCORING):
        found = capture(Message("user", message))
        if label not in KEPT:
            count(f"Own examples: notes from `{label}` messages", len(found), False, found)
            continue
        count(f"Own examples: `{label}` facts kept", bool(found), True, message)
        if found:
            count("Own examples: person or work right", found[0].is_about_work == (label == "work"), True, message)
    for row, values in counts.items():
        print_row(row, values)
    print_real(real_prompts(options.data), model, show=options.show)


if __name__ == "__main__":
    main()
