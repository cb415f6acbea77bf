"""A cache of the word index, saved at a clean stop so that the next start need not rebuild it.

It is derived data, and is valid only for the exact lines that it was made from. It is not synced: the archive's own
checksums tell when a crash has broken it.
"""

import hashlib
import unicodedata
from contextlib import suppress
from pathlib import Path

import numpy as np
import Stemmer

from ...search import words
from . import disk
from .columns import Arrays
from .contents import Contents

# Raise it with any change to what `Index.arrays` holds.
_LAYOUT = 1


def load(path: Path, contents: Contents) -> Arrays | None:
    # Damage shows as any of half a dozen errors, and each means that the index is made anew.
    with suppress(Exception), path.open("rb") as file, np.load(file) as cached:
        if cached["made_from"] == _fingerprint(contents):
            return [cached[f"arr_{number}"] for number in range(int(cached["count"]))]
    return None


def save(path: Path, contents: Contents, arrays: Arrays, *, like: Path) -> None:
    """Hold the notebook's lock."""
    path.unlink(missing_ok=True)
    # An index keeps the words of a note that has gone, and those must not reach the disk again.
    if None in contents.lines:
        return
    try:
        with disk.opened(path, like=like) as descriptor, open(descriptor, "wb", closefd=False) as file:
            np.savez(file, *arrays, count=len(arrays), made_from=_fingerprint(contents))
    except OSError:
        path.unlink(missing_ok=True)  # a full disk needs the room for notes


def _fingerprint(contents: Contents) -> str:
    digest = hashlib.sha256(f"{_LAYOUT} {words.VERSION} {Stemmer.version()} {unicodedata.unidata_version}".encode())
    for line in contents.lines:
        digest.update(line or b"\n")
    return digest.hexdigest()
