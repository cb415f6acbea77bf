"""Three months of use: each life's notes go into an adaptive notebook, and the replies are held against its labels."""

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from .server import Server

# A plan or a passing note is not spent at once, so tidy is not expected to take one that ended more lately.
SPENT_AFTER = timedelta(days=7)
ROWS = [
    "Kind right",
    "A plan's day right",
    "Dated questions, right note first",
    "Changed fact first",
    "Updates raised as doubts",
    "Doubts that are real",
    "Lasting facts that tidy takes",
    "Finished plans and passing notes that tidy can take",
    "Core facts in the default briefing",
    "Right note first",
    "Right note in the top 3",
    "Strict: the needed note, for a chatty prompt",
    "Strict: the needed note, for a question",
    "Strict: nothing, for an idle prompt",
]
COUNTS_HARM = {"Lasting facts that tidy takes"}

Trial = tuple[str, bool, str]  # a row, whether this case counts in it, and the case


class Life:
    def __init__(self, server: Server, path: Path) -> None:
        life = json.loads(path.read_text())
        self.server, self.name, self.now, self.questions = server, path.stem, life["now"], life["questions"]
        self.labels = {note["key"]: note for note in sorted(life["notes"], key=lambda note: note["at"])}
        self.keys: dict[str, str] = {}  # by the note's id

    def call(self, method: str, route: str, body: Any = None, **query: object) -> Any:
        pairs = "&".join(f"{name}={value}" for name, value in {"notebook": self.name, **query}.items())
        return self.server.call(method, f"{route}?{pairs}", body)

    def keys_of(self, reply: Any) -> list[str]:
        return [self.keys[note["id"]] for note in reply["notes"]]

    def remember(self) -> Iterator[Trial]:
        self.call("PATCH", "/settings", {"curve": "adaptive"})
        for key, label in self.labels.items():
            note = self.call("POST", "/remember", {"text": label["text"], "created": label["at"]})["note"]
            self.keys[note["id"]] = key
            yield "Kind right", note["kind"] == label["kind"].replace("outdated", "lasting"), label["text"]
            if label["kind"] == "plan":
                yield "A plan's day right", note["about"] == label["about"], label["text"]
        self.server.wait_for_vectors(self.name)

    def doubts(self) -> Iterator[Trial]:
        doubts = self.call("GET", "/heartbeat", limit=500, now=self.now)["doubts"]
        raised = {(self.keys[doubt["old"]["id"]], self.keys[doubt["new"]["id"]]) for doubt in doubts}
        for old, new in raised:
            is_real = old in (self.labels[new].get("outdates"), self.labels[new].get("same_as"))
            yield "Doubts that are real", is_real, f"{self.labels[old]['text']} => {self.labels[new]['text']}"
        for key, label in self.labels.items():
            if "outdates" in label:
                yield "Updates raised as doubts", (label["outdates"], key) in raised, label["text"]

    def tidy(self) -> Iterator[Trial]:
        """The widest tidy, which takes all that the default one does."""
        taken = self.keys_of(self.call("POST", "/tidy", {"days": 0, "max_score": 1, "now": self.now}))
        spent_by = str(date.fromisoformat(self.now[:10]) - SPENT_AFTER)
        for key, label in self.labels.items():
            if label["kind"] == "lasting":
                yield "Lasting facts that tidy takes", key in taken, label["text"]
            elif label["kind"] != "outdated" and label.get("ends", label.get("about", label["at"][:10])) <= spent_by:
                yield "Finished plans and passing notes that tidy can take", key in taken, label["text"]

    def briefing(self) -> Iterator[Trial]:
        shown = self.keys_of(self.call("GET", "/briefing", now=self.now))
        covered = {*shown, *(self.labels[key].get("same_as") for key in shown)}
        for key, label in self.labels.items():
            if label.get("core"):
                yield "Core facts in the default briefing", key in covered, label["text"]

    def ask(self) -> Iterator[Trial]:
        for question in self.questions:
            text, kind, wanted = question["q"], question["kind"], set(question["want"])
            strict = self.keys_of(self.call("POST", "/ask", {"q": text, "now": self.now, "strict": True}))
            if kind == "idle":
                yield "Strict: nothing, for an idle prompt", not strict, text
                continue
            what = "chatty prompt" if kind == "prompt" else "question"
            yield f"Strict: the needed note, for a {what}", not wanted.isdisjoint(strict), text
            found = self.keys_of(self.call("POST", "/ask", {"q": text, "now": self.now}))
            is_first = not wanted.isdisjoint(found[:1])
            yield "Right note first", is_first, text
            yield "Right note in the top 3", not wanted.isdisjoint(found), text
            if kind in ("upcoming", "past"):
                yield "Dated questions, right note first", is_first, text
            elif kind == "changed":
                yield "Changed fact first", is_first, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lives", type=Path, help="a folder of lives, such as benchmarks/training/lives")
    parser.add_argument("--misses", metavar="WORD", help="also list the failed cases of the rows with this word")
    options = parser.parse_args()
    if not (paths := sorted(options.lives.glob("*.json"))):
        raise SystemExit(f"{options.lives} holds no lives.")
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        for life in (Life(server, path) for path in paths):
            for step in (life.remember, life.doubts, life.tidy, life.briefing, life.ask):
                for row, counts, case in step():
                    results[row].append((counts, case))
    for row in ROWS:
        count, total = sum(counts for counts, _ in results[row]), len(results[row])
        print(f"{row:<52} {count:>4} of {total:<4} {count / max(total, 1):>6.1%}")
        for counts, case in results[row] if options.misses and options.misses in row else ():
            if counts == (row in COUNTS_HARM):
                print(f"    {case[:200]}")


if __name__ == "__main__":
    main()
