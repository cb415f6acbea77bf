"""Reading the examples that kinds and doubts are fitted on."""

import json
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent


class AskedPair(NamedTuple):
    older: str
    newer: str
    question: str
    is_change: bool  # the newer note answers the question. Otherwise both hold, and the older answers it.


def lives() -> dict[str, list[dict]]:
    """Each life's notes, in the order in which they were told."""
    paths = [*sorted(FOLDER.glob("lives/*.json")), *sorted(FOLDER.glob("notebooks/*.json"))]
    return {path.stem: sorted(json.loads(path.read_text())["notes"], key=lambda note: note["at"]) for path in paths}


def sections(name: str) -> list[tuple[str, str]]:
    """Each line of a text file, with the `# heading` that it stands under."""
    found, heading = [], ""
    for line in filter(None, (FOLDER / name).read_text().splitlines()):
        if line.startswith("# "):
            heading = line[2:]
        else:
            found.append((heading, line))
    return found


def asked_pairs(name: str) -> list[AskedPair]:
    lines = sections(name)
    return [
        AskedPair(*line.replace(" => ", " | ").split(" | "), heading.startswith("changed")) for heading, line in lines
    ]


def asked_updates() -> list[AskedPair]:
    """The lives' questions whose answer is a note that outdates another."""
    pairs = []
    for path in sorted(FOLDER.glob("lives/*.json")):
        life = json.loads(path.read_text())
        notes = {note["key"]: note for note in life["notes"]}
        for question in life["questions"]:
            newer = notes[question["want"][0]] if question["want"] else {}
            if "outdates" in newer:
                pairs.append(AskedPair(notes[newer["outdates"]]["text"], newer["text"], question["q"], True))
    return pairs
