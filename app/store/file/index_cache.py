"""A cache of the table and the indexes, saved at a clean stop so that the next start need not rebuild them.

Each of those can tell which notes have changed since. The file is not synced: its checksums show when a crash broke it.
"""

import itertools
import unicodedata
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import Stemmer

from ...language import words
from . import disk
from .columns import Column, Columns
from .contents import Contents
from .index import Index
from .table import COLUMNS

_LAYOUT = 7  # raise it with any change to what a column means


def load(path: Path, contents: Contents, part: str) -> Columns:
    """The columns that were saved under this name. There are none unless the cache's notes are still in their rows."""
    # Damage shows as any of half a dozen errors, and each means that all is made anew.
    with suppress(Exception), path.open("rb") as file, np.load(file) as cached:
        if not contents.has_gaps and cached["made_from"] == _fingerprint(contents, int(cached["notes"])):
            names = [name.removeprefix(f"{part}:") for name in cached if name.startswith(f"{part}:")]
            return Columns({name: Column(cached[f"{part}:{name}"]) for name in names})
    return Columns()


def save(path: Path, index: Index, *, like: Path) -> None:
    """Hold the notebook's lock."""
    path.unlink(missing_ok=True)
    contents, model = index.contents, index.meanings.file.model_key
    parts = {"table": index.table.columns, "words": index.words.columns, model: index.meanings.columns}
    if contents.has_gaps:
        return  # an index keeps the words of a note that has gone, and those must not reach the disk again
    arrays: dict[str, Any] = {"notes": len(contents.rows), "made_from": _fingerprint(contents, len(contents.rows))}
    for part, columns in parts.items():
        arrays |= {f"{part}:{name}": column.values for name, column in columns.items()}
    try:
        with disk.opened(path, like=like) as descriptor, open(descriptor, "wb", closefd=False) as file:
            np.savez(file, **arrays)
    except OSError:
        path.unlink(missing_ok=True)  # a full disk needs the room for notes


def _fingerprint(contents: Contents, count: int) -> str:
    ids = zlib.crc32(" ".join(itertools.islice(contents.rows, count)).encode())
    return f"{_LAYOUT} {COLUMNS} {words.VERSION} {Stemmer.version()} {unicodedata.unidata_version} {ids}"
