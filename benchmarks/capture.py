"""What capture keeps with no LLM: python -m benchmarks.capture DATA [--words-only] [--show]

DATA holds lives/*.json and prefeval/*.json, and may hold prompts.json, a list of prompts typed to a coding agent.
The project's own scoring examples are always run. Nothing here was fitted on.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from app.capture import Message, builtin

from .training.fit_capture import KEPT, SCORING, labelled
from .training.logistic import embedder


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
            notes = [fact.text.lower() for fact in capture(*(Message(**message) for message in chat["messages"]))]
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
    for path in options.data.glob("prompts.json"):
        for prompt in json.loads(path.read_text(encoding="utf-8")):
            found = capture(Message("user", prompt))
            count("Notes from prompts.json", len(found), False, found)
    for message, label in labelled(SCORING):
        found = capture(Message("user", message))
        if label not in KEPT:
            count(f"Own examples: notes from `{label}` messages", len(found), False, found)
            continue
        count(f"Own examples: `{label}` facts kept", bool(found), True, message)
        if found:
            count("Own examples: person or work right", found[0].is_about_work == (label == "work"), True, message)
    for row, values in counts.items():
        print(f"| {row} | {sum(values)} of {len(values)} | {100 * sum(values) / len(values):.1f}% |")


if __name__ == "__main__":
    main()
