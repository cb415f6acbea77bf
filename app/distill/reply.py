"""The model's words, read as a note, tags and a score. Broken JSON is never mended: a fragment looks like a fact."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .failure import Unusable

_DECODER = json.JSONDecoder(strict=False)  # models put real line breaks in strings
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_TRIES = 50  # each may read to the end of the reply


@dataclass(frozen=True)
class Draft:
    """What the model proposes. Its types are right; its content is unchecked."""

    text: str
    tags: tuple[str, ...]
    score: float


def read_draft(content: str) -> Draft:
    notes = [found for found in _objects(_answer(content)) if "text" in found]
    if not notes:
        raise Unusable("its reply held no note in JSON")
    note = notes[-1]  # a model that repeats an example, or corrects itself, ends on its answer
    if not isinstance(note["text"], str):
        raise Unusable("its note was not text")
    return Draft(note["text"], _tags(note.get("tags")), _score(note.get("score")))


def _answer(content: str) -> str:
    """What follows the model's thinking, whose opening tag may have been part of the server's template."""
    try:
        _DECODER.decode(content)
    except (ValueError, RecursionError):
        answer = content.rpartition("</think>")[2]
        if "<think>" in answer:
            raise Unusable("it never finished thinking") from None
        return answer
    return content  # all JSON, so any such tag is part of the note


def _objects(answer: str) -> Iterator[dict[str, Any]]:
    """Each JSON object among prose and fences."""
    position = 0
    for _ in range(_MOST_TRIES):
        start = _OBJECT_START.search(answer, position)
        if not start:
            return
        try:
            found, position = _DECODER.raw_decode(answer, start.start())
        except (ValueError, RecursionError):
            position = start.end()
        else:
            yield found
    raise Unusable("its reply held too many pieces of JSON")


def _tags(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        return tuple(value.split(","))
    if isinstance(value, list):
        return tuple(tag for tag in value if isinstance(tag, str))
    raise Unusable("it gave no tags")


def _score(value: object) -> float:
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        try:
            return float(value)
        except (ValueError, OverflowError):
            pass
    raise Unusable("its score was not a number")
