"""The prompts that a hook has not yet captured: a private file each, with no secret in it."""

import fcntl
import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from .files import folder, write_private

MOST = 500
_FILLERS = {"am", "an", "at", "in", "is", "it", "my", "of", "on", "to", "we"}


def waiting() -> list[Path]:
    """Oldest first."""
    with suppress(OSError):  # a server's user may have no home
        return sorted((folder("STATE") / "prompts").glob("*.json"))
    return []


def add(fields: dict[str, Any], held: ExitStack) -> int:
    """Keep the fields of one capture, for others to take once `held` closes. Return how many had to make room."""
    new = folder("STATE") / "prompts" / f"{time.time_ns():020}-{os.getpid()}.json"
    write_private(new, json.dumps(fields, ensure_ascii=False).encode(errors="replace"))
    with suppress(FileNotFoundError, BlockingIOError):
        fcntl.flock(held.enter_context(new.open("rb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    dropped = waiting()[:-MOST]
    for path in dropped:
        path.unlink(missing_ok=True)
    return len(dropped)


def take() -> Iterator[dict[str, Any]]:
    """Yield each that no other process is capturing. It is deleted when the caller comes back for the next."""
    for path in waiting():
        with suppress(FileNotFoundError, BlockingIOError), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if fields := _read(path):
                yield fields
            path.unlink()


def purge(forgotten: Iterable[str]) -> None:
    """Delete the prompts that hold most of the words of any of these texts, since they would bring it back."""
    prompts = {}
    for path in waiting():
        with suppress(FileNotFoundError):
            prompts[path] = _words(" ".join(message["content"] for message in _read(path).get("messages", ())))
    for words in map(_words, forgotten) if prompts else ():
        for path, held in prompts.items():
            if len(words & held) > 0.6 * len(words):
                path.unlink(missing_ok=True)


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        return {}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{2,}", text.casefold()) or text.casefold().split()) - _FILLERS
