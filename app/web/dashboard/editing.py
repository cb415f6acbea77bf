"""The edit form. A browser does not send back what it was given: it rewrites line ends, and drops them from inputs.

So the form carries a digest of each field as shown, and only the fields that differ from theirs are saved. That also
keeps what an agent changed in the other fields while the page was open.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from ...api import replies

FIELDS = ("text", "tags", "score", "category", "source")


def form_of(note: replies.Note) -> dict[str, str]:
    tags = note.tags
    needs_list = any("," in tag or tag.startswith("[") for tag in tags)
    shown = {
        "text": note.text,
        "tags": json.dumps(tags, ensure_ascii=False) if needs_list else ", ".join(tags),
        "score": str(note.score),
        "category": note.category,
        "source": re.sub("[\r\n]+", " ", note.source),
    }
    return shown | {f"was_{name}": _digest(value) for name, value in shown.items()}


def changed(form: Mapping[str, Any]) -> dict[str, Any]:
    edited = [name for name in FIELDS if name in form and _digest(str(form[name])) != form.get(f"was_{name}")]
    return {name: as_typed(form[name]) for name in edited}


def as_typed(value: Any) -> Any:
    return re.sub("\r\n?", "\n", value) if isinstance(value, str) else value


def _digest(value: str) -> str:
    return hashlib.sha256(as_typed(value).encode(errors="replace")).hexdigest()[:16]
