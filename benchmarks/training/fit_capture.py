"""Fit app/fitted/capture.json and work.json: python -m benchmarks.training.fit_capture

The examples are the model-written, model-labelled files in capture/. Each has a message a line, with ¶ for a line
break, under a heading that labels every statement in them: `# person` and `# work` are worth keeping, `# task` (typed
to a coding agent) and `# chat` are not. capture/scoring.txt is never fitted on.
The short first-person notes in lives/ and notebooks/ show more of what is worth keeping.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from app.language.rule_cues import rule_cues
from app.language.rule_signs import tidied
from app.language.statements import statements
from app.language.typed import typed_sentences

from .logistic import Example, Penalty, fit, passages, write

FOLDER = Path(__file__).with_name("capture")
SCORING = FOLDER / "scoring.txt"
KEPT = ("person", "work")
# At full weight, tasks would teach that whatever a programmer says of themselves is about the work.
WEIGHTS_FOR_WORK = {"task": 0.07, "chat": 0.3}


def labelled(path: Path) -> Iterator[tuple[str, str]]:
    """Each message with its label."""
    label = ""
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if line.startswith("# "):
            label = line.split()[1]
        else:
            yield line.replace("¶", "\n"), label


def labelled_messages() -> list[tuple[str, str]]:
    return [pair for path in sorted(set(FOLDER.glob("*.txt")) - {SCORING}) for pair in labelled(path)]


def labelled_statements() -> dict[str, str]:
    found = {}
    for message, label in labelled_messages():
        stated = [statement for sentence in typed_sentences(message) for statement in statements(sentence)]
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
        if len(text := note["text"]) < 160
        and re.search(r"(?i)\b(?:i|my|we|our)\b", text)
        and len(typed_sentences(text)) == 1
    }


def main() -> None:
    labels = labelled_statements()
    is_kept = {text: label in KEPT for text, label in labels.items()} | first_person_notes()
    embedded = zip(is_kept.items(), passages(list(map(tidied, is_kept))), strict=True)
    examples = {text: Example(rule_cues(text), label, "", passage.vector) for (text, label), passage in embedded}
    worth = list(examples.values())
    write("capture", fit(worth, Penalty(1.5, 0.25, 4)), fit(worth, Penalty(0.7, least_uses=3), use_vector=False))
    work = [
        examples[text]._replace(label=label in ("work", "task"), weight=WEIGHTS_FOR_WORK.get(label, 1))
        for text, label in labels.items()
    ]
    write("work", fit(work, Penalty(1.0, 0.1, 5)), fit(work, Penalty(0.5, least_uses=4), use_vector=False))
    print(f"Fitted on {len(worth):,} statements, {sum(row.label for row in worth):,} of them worth keeping.")


if __name__ == "__main__":
    main()
