"""Fit app/fitted/capture.json, technical.json and work.json: python -m benchmarks.training.fit_capture

The examples are the model-written, model-labelled files in capture/. Each has a message a line, with ¶ for a line
break, under a heading that labels every statement in them: `# person` and `# work` are worth keeping, `# task` (typed
to a coding agent) and `# chat` are not. capture/scoring.txt is never fitted on.
The short first-person notes in lives/ and notebooks/ show more of what is worth keeping.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from app.capture.cues import cues, tidied
from app.capture.prose import sentences
from app.capture.statements import statements

from .logistic import Example, Penalty, fit, passages, write

FOLDER = Path(__file__).with_name("capture")
SCORING = FOLDER / "scoring.txt"
KEPT = ("person", "work")


def labelled(path: Path) -> Iterator[tuple[str, str]]:
    """Each message with its label."""
    label = ""
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if line.startswith("# "):
            label = line.split()[1]
        else:
            yield line.replace("¶", "\n"), label


def labelled_statements() -> dict[str, str]:
    found = {}
    for path in sorted(set(FOLDER.glob("*.txt")) - {SCORING}):
        for message, label in labelled(path):
            stated = [statement for sentence in sentences(message) for statement in statements(sentence)]
            # A request that the rules catch still shows what the misspelt ones that they miss are like.
            found |= dict.fromkeys([message] if not stated and "\n" not in message else stated, label)
    return found


def first_person_notes() -> dict[str, bool]:
    """Whether each is worth keeping."""
    paths = sorted([*FOLDER.parent.glob("lives/*.json"), *FOLDER.parent.glob("notebooks/*.json")])
    return {
        text: note["kind"] != "passing"
        for path in paths
        for note in json.loads(path.read_text(encoding="utf-8"))["notes"]
        if len(text := note["text"]) < 160 and re.search(r"(?i)\b(?:i|my|we|our)\b", text) and len(sentences(text)) == 1
    }


def main() -> None:
    labels = labelled_statements()
    is_kept = {text: label in KEPT for text, label in labels.items()} | first_person_notes()
    vectors = {text: found.vector for text, found in zip(is_kept, passages(list(map(tidied, is_kept))), strict=True)}
    worth = [Example(cues(text), label, "", vectors[text]) for text, label in is_kept.items()]
    write("capture", fit(worth, Penalty(1.5, 0.25, 4)), fit(worth, Penalty(0.7, least_uses=3), use_vector=False))
    technical = [
        Example(cues(text), label in ("work", "task"), "", vectors[text], 1.0 if label in KEPT else 0.3)
        for text, label in labels.items()
    ]
    write(
        "technical", fit(technical, Penalty(1.0, 0.1, 15)), fit(technical, Penalty(0.5, least_uses=6), use_vector=False)
    )
    # Tasks are left out here: they would teach that whatever a programmer says of themselves is about the work.
    work = [Example(cues(text), label == "work", "", vectors[text]) for text, label in labels.items() if label in KEPT]
    write("work", fit(work, Penalty(1.0, 0.1, 5)), fit(work, Penalty(0.5, least_uses=2), use_vector=False))
    print(f"Fitted on {len(worth):,} statements, {sum(example.label for example in worth):,} of them worth keeping.")


if __name__ == "__main__":
    main()
