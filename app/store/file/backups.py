"""Copies of a notebook that the store writes for the user, and never changes again."""

import itertools
import logging
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from ...domain.errors import Invalid
from ...domain.note import Note, repeat_keys
from ...domain.times import utc_now
from . import disk

log = logging.getLogger(__name__)


def path_for_copy(notebook: Path, kind: str, data: bytes) -> Path:
    """The first name that is free or already holds `data`, as it does after a run that was cut short."""
    names = itertools.chain([kind], (f"{kind}-{number}" for number in itertools.count(2)))
    paths = (disk.beside(notebook, name) for name in names)
    return next(path for path in paths if not path.exists() or path.read_bytes() == data)


def back_up_original(notebook: Path) -> None:
    data = notebook.read_bytes()
    copy = path_for_copy(notebook, "original", data)
    disk.replace(copy, [data], like=notebook)
    log.warning("Converting %s. The original is kept as %s.", notebook, copy.name)


def copies(notebook: Path) -> list[Path]:
    """The originals kept at conversions, and what `ebbnote doctor` saved."""
    name = re.compile(re.escape(notebook.name) + r"\.(original|rescued)(-\d+)?")
    return sorted(path for path in notebook.parent.iterdir() if name.fullmatch(path.name))


def leftovers(notebook: Path, notes: Sequence[Note]) -> Iterator[str]:
    wanted = {key for note in notes for key in _fingerprints(note)}
    for copy in copies(notebook):
        held = _fingerprints_in(copy, disk.signature(copy))
        if held is None or not wanted.isdisjoint(held):
            kind = "kept at conversion" if copy.suffix.startswith(".original") else "saved by `ebbnote doctor`"
            yield f"The copy {kind}, {copy}, may still hold this text. Delete it if you no longer need it."


def _fingerprints(note: Note) -> set[int]:
    """Hashes that identify a note, even after its text was corrected."""
    return {hash(key) for key in (*repeat_keys(note), note.id, note.created)}


@lru_cache(maxsize=4)
def _fingerprints_in(copy: Path, _signature: disk.Signature | None) -> frozenset[int] | None:
    from ... import formats

    try:
        batch = formats.read_notebook(copy.read_bytes(), now=utc_now().replace(year=9000, day=1), stability=1)
    except Invalid:
        return None
    return frozenset(key for note in batch.notes for key in _fingerprints(note))
