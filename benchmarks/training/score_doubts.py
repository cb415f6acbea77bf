"""Score doubts through a real server, on notebooks that nothing is fitted on or tuned to.

python -m benchmarks.training.score_doubts [--asked FILE] [--misses]

In held_out_doubts.txt, `older => newer` is an update, `+` marks a later change to something that the notebook does not
hold, and any other line is a fact that stays true. In held_out_asked_doubts.txt, `older => newer | question` is
answered by the newer note under the heading `changed`, and by the older under `both hold`.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ..server import Server
from . import examples

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
PACES = {"in one sitting": timedelta(minutes=1), "over months": timedelta(days=4)}


def score(server: Server, notebook: str, lines: list[str], pace: timedelta) -> Counter[str]:
    updates = dict(line.split(" => ") for line in lines if " => " in line)
    others = [line[2:] for line in lines if line.startswith("+ ")]
    facts = [line.partition(" => ")[0] for line in lines if not line.startswith("+ ")]
    raised = set()
    for number, text in enumerate([*facts, *others, *updates.values()]):
        body = {"text": text, "created": (START + number * pace).isoformat()}
        doubts = server.call("POST", f"/remember?notebook={notebook}", body)["doubts"]
        raised |= {(doubt["old"]["text"], doubt["new"]["text"]) for doubt in doubts}
    real, wrong = raised & updates.items(), {new for _, new in raised}.intersection(others)
    return Counter(real=len(real), updates=len(updates), raised=len(raised), wrong=len(wrong), others=len(others))


def ask_pairs(server: Server, name: str, shows_misses: bool) -> None:
    """Each pair is told three months apart, in a notebook with every fourth pair, and in one of its own."""
    pairs = examples.asked_pairs(name)
    layouts = {"among others": [pairs[start::4] for start in range(4)], "alone": [[pair] for pair in pairs]}
    for layout, notebooks in layouts.items():
        right, doubted = Counter(), Counter()
        for number, part in enumerate(notebooks):
            notebook = f"notebook={layout[:5]}{number}"
            for pair in part:
                server.call("POST", f"/remember?{notebook}", {"text": pair.older, "created": START.isoformat()})
            for pair in part:
                body = {"text": pair.newer, "created": (START + timedelta(days=90)).isoformat()}
                doubts = server.call("POST", f"/remember?{notebook}", body)["doubts"]
                doubted[pair.is_change] += any(doubt["old"]["text"] == pair.older for doubt in doubts)
            for pair in part:
                found = [
                    note["text"] for note in server.call("POST", f"/ask?{notebook}", {"q": pair.question})["notes"]
                ]
                is_right = found[:1] == [pair.newer if pair.is_change else pair.older]
                right[pair.is_change] += is_right
                if shows_misses and not is_right:
                    print(f"    {pair.older} => {pair.newer} | {pair.question} gave {found[:1]}")
        for is_change, label in ((False, "Look-alikes"), (True, "Changes")):
            total = sum(pair.is_change == is_change for pair in pairs)
            print(f"{label}, {layout}: right note first {right[is_change]} of {total}; in doubt {doubted[is_change]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--asked", default="held_out_asked_doubts.txt")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    notebooks = defaultdict(list)
    for heading, line in examples.sections("held_out_doubts.txt"):
        notebooks[heading].append(line)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        ask_pairs(server, options.asked, options.misses)
        for number, (heading, lines) in enumerate(notebooks.items()):
            size = "middling" if "middling" in heading else "small"
            for name, pace in PACES.items():
                totals[f"{size}, {name}"] += score(server, f"n{number}-{pace.days}", lines, pace)
    for name, total in totals.items():
        print(
            f"{name:<25} updates raised {total['real']} of {total['updates']};"
            f" doubts real {total['real']} of {total['raised']};"
            f" unrelated changes that raised one {total['wrong']} of {total['others']}"
        )


if __name__ == "__main__":
    main()
