"""The public data sets, read in their upstream formats and recast as notebooks with questions."""

import json
import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple


class Told(NamedTuple):
    fields: dict[str, Any]  # for /remember
    covers: frozenset[str]  # evidence ids


class Asked(NamedTuple):
    text: str
    evidence: frozenset[str]


class Case(NamedTuple):
    """One notebook."""

    notes: list[Told]
    questions: list[Asked]


def recall(question: Asked, covered: list[frozenset[str]]) -> float:
    return len(question.evidence & frozenset().union(*covered)) / len(question.evidence)


def recall_sets(data: Path) -> dict[str, list[Case]]:
    conversations = [c for path in sorted(data.glob("locomo*.json")) for c in json.loads(path.read_text())]
    if not conversations:
        raise SystemExit(f"{data} holds no locomo*.json. docs/benchmarks.md says where to get the data.")
    return {
        "turns": [Case(list(_turns(c)), _questions(c)) for c in conversations],
        "facts": [Case(list(_facts(c)), _questions(c)) for c in conversations],
        "prefeval": _preferences(data / "prefeval"),
    } | ({"beam": beam} if (beam := _beam(data)) else {})


def changed_facts(path: Path) -> tuple[list[Told], dict[str, list[Asked]]]:
    """One notebook, and its questions by kind. A note's text is its evidence id."""
    kinds, now = json.loads(path.read_text()), datetime.now(UTC)
    notes = [
        Told({"text": pair[age], "created": (now - timedelta(days=days)).isoformat()}, frozenset([pair[age]]))
        for age, days in (("old", 120), ("new", 30))
        for pairs in kinds.values()
        for pair in pairs
    ]
    right = {"changed": "new", "lookalike": "old"}
    return notes, {k: [Asked(pair["question"], frozenset([pair[right[k]]])) for pair in kinds[k]] for k in right}


def _ids(evidence: str | list[str]) -> frozenset[str]:
    return frozenset(re.findall(r"D\d+:\d+", str(evidence)))


def _sittings(conversation: dict[str, Any]) -> Iterator[tuple[str, dict[str, str]]]:
    talk = conversation["conversation"]
    for number in sorted(int(name.split("_")[1]) for name in talk if re.fullmatch(r"session_\d+", name)):
        day = datetime.strptime(talk[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        yield f"session_{number}", {"created": day.isoformat(), "source": str(number)}


def _turns(conversation: dict[str, Any]) -> Iterator[Told]:
    for name, fields in _sittings(conversation):
        for turn in conversation["conversation"][name]:
            yield Told({"text": f"{turn['speaker']}: {turn['text']}", **fields}, _ids(turn["dia_id"]))


def _facts(conversation: dict[str, Any]) -> Iterator[Told]:
    for name, fields in _sittings(conversation):
        for observations in conversation["observation"].get(f"{name}_observation", {}).values():
            for text, evidence in observations:
                yield Told({"text": text, **fields}, _ids(evidence))


def _questions(conversation: dict[str, Any]) -> list[Asked]:
    existing = frozenset().union(*(turn.covers for turn in _turns(conversation)))
    asked = [Asked(qa["question"], _ids(qa["evidence"]) & existing) for qa in conversation["qa"] if qa["category"] < 5]
    return [question for question in asked if question.evidence]


def _beam(data: Path) -> list[Case]:
    """A notebook a chat, of the user's messages."""
    cases = []
    for chat in (chat for path in sorted(data.glob("beam*.json")) for chat in json.loads(path.read_text())):
        notes = [
            Told({name: note[name] for name in ("text", "created", "source")}, frozenset([str(note["id"])]))
            for note in chat["notes"]
        ]
        cases.append(Case(notes, [Asked(q["q"], frozenset(map(str, q["evidence"]))) for q in chat["questions"]]))
    return cases


def _preferences(folder: Path) -> list[Case]:
    pairs = list(enumerate(pair for path in sorted(folder.glob("*.json")) for pair in json.loads(path.read_text())))
    count = round(len(pairs) / 100)
    cases = []
    for hand in (pairs[start::count] for start in range(count)):
        random.Random(0).shuffle(hand)
        notes = [Told({"text": pair["preference"]}, frozenset([str(id)])) for id, pair in hand]
        cases.append(Case(notes, [Asked(pair["question"], frozenset([str(id)])) for id, pair in hand]))
    return cases
