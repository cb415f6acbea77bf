"""Score doubts through a real server, on notebooks that nothing is fitted on or tuned to.

python -m benchmarks.training.score_doubts

In held_out_doubts.txt, `older => newer` is an update, `+` marks a later change to something that the notebook does not
hold, and any other line is a fact that stays true.
"""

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


def main() -> None:
    notebooks = defaultdict(list)
    for heading, line in examples.sections("held_out_doubts.txt"):
        notebooks[heading].append(line)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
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
