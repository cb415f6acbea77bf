"""A cache of the table and the indexes, saved at a clean stop so that the next start need not rebuild them.

It is derived data. It has a checksum of each note, so it serves for those that have not changed since. It is not
synced: the archive's own checksums tell when a crash has broken it.
"""

import itertools
import unicodedata
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import Stemmer
from numpy.typing import NDArray

from ...language import words
from . import disk
from .columns import Arrays
from .contents import Contents
from .table import COLUMNS

# Raise it with any change to what `Index.arrays` holds, or to what a column of the table means.
_LAYOUT = 6


def load(path: Path, contents: Contents, *parts: str) -> tuple[list[Arrays], Sequence[int]]:
    """The arrays that were saved under each name, if any, and the rows that they do not know as they are."""
    # Damage shows as any of half a dozen errors, and each means that all is made anew.
    with suppress(Exception), path.open("rb") as file, np.load(file) as cached:
        known = len(checksums := cached["checksums"])
        if cached["made_from"] == _fingerprint(contents, known) and len(contents.rows) == len(contents.packed):
            changed = np.flatnonzero(checksums != _checksums(contents)[:known]).tolist()
            arrays = [[cached[name] for name in cached.files if name.startswith(part)] for part in parts]
            return arrays, [*changed, *range(known, len(contents.packed))]
    return [[] for _ in parts], list(contents.rows.values())


def save(path: Path, contents: Contents, parts: dict[str, Arrays], *, like: Path) -> None:
    """Hold the notebook's lock."""
    path.unlink(missing_ok=True)
    # An index keeps the words of a note that has gone, and those must not reach the disk again.
    if len(contents.rows) < len(contents.packed):
        return
    named: dict[str, Any] = {f"{part}{n}": array for part in parts for n, array in enumerate(parts[part])}
    try:
        with disk.opened(path, like=like) as descriptor, open(descriptor, "wb", closefd=False) as file:
            made_from = _fingerprint(contents, len(contents.rows))
            np.savez(file, made_from=made_from, checksums=_checksums(contents), **named)
    except OSError:
        path.unlink(missing_ok=True)  # a full disk needs the room for notes


def _checksums(contents: Contents) -> NDArray[np.uint32]:
    return np.fromiter(map(zlib.crc32, contents.packed), np.uint32)


def _fingerprint(contents: Contents, count: int) -> str:
    ids = zlib.crc32(" ".join(itertools.islice(contents.rows, count)).encode())
    return f"{_LAYOUT} {COLUMNS} {words.VERSION} {Stemmer.version()} {unicodedata.unidata_version} {ids}"
