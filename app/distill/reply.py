"""The JSON in a model's reply. Broken JSON is never repaired, since a fragment looks like a fact."""

import json
import re
from contextlib import suppress
from typing import Any

from .failure import Unusable

_DECODER = json.JSONDecoder(strict=False)  # models put real line breaks in strings
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_TRIES = 50  # each may read to the end of the reply


def read_draft(content: str, field: str = "text") -> dict[str, Any]:
    """The last object that has `field`: a model that repeats an example, or corrects itself, ends on its answer."""
    answer, position, draft = _after_thinking(content), 0, None
    for _ in range(_MOST_TRIES):
        if not (start := _OBJECT_START.search(answer, position)):
            if draft is None:
                raise Unusable("its reply held no note in JSON")
            return dict(draft)
        position = start.end()
        with suppress(ValueError, RecursionError):
            found, position = _DECODER.raw_decode(answer, start.start())
            draft = found if field in found else draft
    raise Unusable("its reply held too many pieces of JSON")


def _after_thinking(content: str) -> str:
    """The opening tag may be missing, since it can be part of the server's template."""
    with suppress(ValueError, RecursionError):
        _DECODER.decode(content)
        return content  # all JSON, so any such tag is part of the note
    answer = content.rpartition("</think>")[2]
    if "<think>" in answer:
        raise Unusable("it never finished thinking")
    return answer
