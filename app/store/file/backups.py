"""Copies of a notebook that the store writes for the user. Only a forget changes them."""

import itertools
import json
import logging
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...domain.note import Note, repeat_key, repeat_keys
from . import disk

log = logging.getLogger(__name__)

_COMPARED = 200  # letters from the start of a note, by which it is looked for in other files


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
    # The reader's own warnings quote notes, which logs never hold.
    advice = "To see what changed, run `ebbnote import --dry-run` on that."
    log.warning("%s had to be converted or corrected. The original is kept as %s. %s", notebook, copy.name, advice)


def copies(notebook: Path) -> list[Path]:
    """The originals kept at conversions, and what `ebbnote doctor` saved."""
    return disk.side_files(notebook, r"(original|rescued)(-\d+)?")


def erase(notebook: Path, notes: Collection[Note]) -> None:
    """Take these notes' records out of its copies. All else stays, with the fields that Ebbnote does not know."""
    for copy in copies(notebook):
        _erase_from(copy, notes)


def _erase_from(copy: Path, notes: Collection[Note]) -> None:
    ids = {note.id for note in notes}
    keys = {key for note in notes for key in repeat_keys(note)}
    times = {note.created.timestamp() for note in notes}

    def is_forgotten(record: Any) -> bool:
        fields = record if isinstance(record, dict) else {"text": record}
        texts = (value for name, value in fields.items() if name.lower() not in ("id", "category", "kind", "source"))
        if any(isinstance(text, str) and repeat_key(text) in keys for text in texts):
            return True
        # A note that was reworded since is known by its id. The tutorial's notes have none, but have exact times.
        if "id" in fields:
            return str(fields["id"]) in ids
        created = fields.get("created")
        return isinstance(created, int | float) and created // 1 in times

    try:
        document = json.loads(copy.read_bytes(), strict=False)
        lists = {name: records for name, records in document.items() if isinstance(records, list)}
    except (ValueError, AttributeError, RecursionError):
        return  # the user has made something else of it, and `leftovers` warns if it holds the words
    kept = {name: [record for record in records if not is_forgotten(record)] for name, records in lists.items()}
    if kept != lists:
        disk.replace(copy, [_written(document | kept)], like=copy)


def leftovers(notebook: Path, archive: Path, notes: Collection[Note]) -> list[str]:
    """Warnings that name the copies, and the archive, if they still have these notes' words."""
    try:
        holding = [path for path in (archive, *copies(notebook)) if path.is_file() and _holds(path, notes)]
    except OSError as error:
        return [f"Cannot check whether {error.filename} still holds this text: {error.strerror}."]
    return [f"Other text in {path} may have the same words. Edit that file to remove them." for path in holding]


def _holds(path: Path, notes: Collection[Note]) -> bool:
    starts = {_letters(note.text)[:_COMPARED] for note in notes} - {""}
    held = ""
    with path.open(encoding="utf-8", errors="replace") as file:
        while piece := file.read(2**17):
            held = held[-_COMPARED:] + _letters(piece)
            if any(start in held for start in starts):
                return True
    return False


def _letters(text: str) -> str:
    """What survives escaping in Markdown."""
    return re.sub(r"&lt;|[\W_]", "", text)


def _written(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False, indent=1).encode(errors="backslashreplace")
