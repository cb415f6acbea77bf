"""Copies of a notebook that the store writes for the user. Only a forget changes them."""

import itertools
import json
import logging
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...domain.note import Note, repeat_key, repeat_keys
from . import disk

log = logging.getLogger(__name__)


def path_for_copy(notebook: Path, kind: str, data: bytes) -> Path:
    """The first name that is free or already holds `data`, as it does after a run that was cut short."""
    names = itertools.chain([kind], (f"{kind}-{number}" for number in itertools.count(2)))
    paths = (disk.beside(notebook, name) for name in names)
    return next(path for path in paths if not path.exists() or path.read_bytes() == data)


def back_up_original(notebook: Path, *, has_conversations: bool) -> None:
    data = notebook.read_bytes()
    if has_conversations:  # they are left out, since forgetting one would not reach this copy
        with suppress(ValueError):
            data = _written(json.loads(data, strict=False) | {"conversations": []})
    copy = path_for_copy(notebook, "original", data)
    disk.replace(copy, [data], like=notebook)
    log.warning("Converting %s. The original is kept as %s.", notebook, copy.name)


def copies(notebook: Path) -> list[Path]:
    """The originals kept at conversions, and what `ebbnote doctor` saved."""
    return disk.side_files(notebook, r"(original|rescued)(-\d+)?")


def erase(copy: Path, notes: Collection[Note]) -> None:
    """Take these notes' records out of a copy. All else stays, with the fields that Ebbnote does not know."""
    ids, keys = {note.id for note in notes}, {key for note in notes for key in repeat_keys(note)}
    times = {note.created.timestamp() for note in notes}

    def is_forgotten(record: Any) -> bool:
        fields = record if isinstance(record, dict) else {"text": record}
        texts = (value for name, value in fields.items() if name.lower() not in ("id", "category", "kind", "source"))
        if any(isinstance(text, str) and repeat_key(text) in keys for text in texts):
            return True
        # A note that was reworded since is known by its id. The tutorial's notes have none, but have exact times.
        if "id" in fields:
            return str(fields["id"]) in ids
        return isinstance(created := fields.get("created"), int | float) and created // 1 in times

    try:
        document = json.loads(copy.read_bytes(), strict=False)
        kept = {
            name: list(itertools.filterfalse(is_forgotten, value)) if isinstance(value, list) else value
            for name, value in document.items()
        }
    except (ValueError, AttributeError, RecursionError):
        return  # the user has made something else of it, and `leftovers` warns if it holds the words
    if any(isinstance(value, list) and len(kept[name]) < len(value) for name, value in document.items()):
        disk.replace(copy, [_written(kept)], like=copy)


def _written(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False, indent=1).encode(errors="backslashreplace")
