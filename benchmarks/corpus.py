"""Large notebooks for measuring speed: each note is two LoCoMo sentences, drawn at random.

Embedding 100,000 notes takes minutes, so each notebook is made once and kept in benchmarks/results/.
"""

import json
import os
import random
import re
import shutil
import sys
import time
from pathlib import Path
from typing import Any

from app.distill import distill_builtin

from .datasets import recall_sets
from .server import EBBNOTE, Server

RESULTS = Path(__file__).parent / "results"


def texts(data: Path, count: int) -> list[str]:
    """A longer list starts with the shorter one."""
    sets = recall_sets(data)
    told = [note.fields["text"] for case in sets["turns"] + sets["facts"] for note in case.notes]
    sentences = sorted({s for text in told for s in re.split(r"(?<=[.!?])\s+", text) if 4 <= len(s.split()) <= 20})
    chance = random.Random(0)
    made: dict[str, None] = {}
    while len(made) < count:
        made[" ".join(chance.sample(sentences, 2))] = None
    return list(made)


def questions(data: Path, count: int) -> list[str]:
    asked = [question.text for case in recall_sets(data)["turns"] for question in case.questions]
    return random.Random(0).choices(asked, k=count)


def records(notes: list[str]) -> list[dict[str, Any]]:
    """With the tags and score that /remember would give, and dates spread over the last two years."""
    chance, now = random.Random(0), int(time.time())
    return [
        {"text": note.text, "tags": note.tags, "score": note.score, "created": now - chance.randrange(730 * 86_400)}
        for note in map(distill_builtin, notes)
    ]


def notebook(data: Path, count: int, program: Path = EBBNOTE) -> Path:
    """A folder that holds memory.json and its vectors. Copy it before writing to it."""
    folder = RESULTS / (f"notes-{count}" if program == EBBNOTE else f"release-notes-{count}")
    if not folder.exists():
        print(f"Making a notebook of {count:,} notes, once.", file=sys.stderr)
        draft = folder.with_suffix(".draft")
        draft.mkdir(parents=True, exist_ok=True)
        if not (draft / "memory.json").exists():
            (draft / "memory.json").write_text(json.dumps({"format": 1, "notes": records(texts(data, count))}))
        with Server(draft, program) as server:
            server.wait_for_vectors()
        draft.rename(folder)
    return folder


def copy_of(data: Path, count: int, scratch: Path, program: Path = EBBNOTE) -> Path:
    copy = shutil.copytree(notebook(data, count, program), scratch / f"notes-{count}", dirs_exist_ok=True)
    os.sync()  # or the disk would be busy with it during the measurement
    return copy
