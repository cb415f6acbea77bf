"""What hooks keep between runs: the notes that each conversation has seen, and the last failure."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..domain.times import utc_now, whole_second, write_time
from ..place import folder, write_private

_KEPT_FOR = 30 * 86_400
_OVER = "over: "


class Seen:
    def __init__(self, conversation: str) -> None:
        self._path = folder("STATE") / "seen" / hashlib.sha256(conversation.encode(errors="replace")).hexdigest()[:32]

    def ids(self) -> list[str]:
        return self._path.read_text(errors="replace").split() if self._path.exists() else []

    def add(self, ids: Iterable[str]) -> None:
        if lines := "".join(f"{id}\n" for id in ids):
            if not self._path.exists():
                write_private(self._path, b"")
            with self._path.open("a") as file:
                file.write(lines)

    def clear(self) -> None:
        """Also those of conversations that ended long ago."""
        self._path.unlink(missing_ok=True)
        for other in self._path.parent.glob("*"):
            with suppress(FileNotFoundError):
                if other.stat().st_mtime < time.time() - _KEPT_FOR:
                    other.unlink()


class Failure(NamedTuple):
    message: str
    is_over: bool  # a hook has succeeded since


def _failure_path() -> Path:
    return folder("STATE") / "last-failure"


def last_failure() -> Failure | None:
    if not _failure_path().exists():
        return None
    said = _failure_path().read_text("utf-8", errors="replace")
    return Failure(said.removeprefix(_OVER), said.startswith(_OVER))


def note_outcome(agent: str, failure: str | None) -> None:
    if failure:
        said = f"{write_time(whole_second(utc_now()))}, {agent}: {failure}"
        write_private(_failure_path(), said.encode(errors="replace"))
    elif (last := last_failure()) and not last.is_over:
        write_private(_failure_path(), (_OVER + last.message).encode())
