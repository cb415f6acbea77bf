"""What hooks keep between runs: the notes that each conversation has seen, and the last failure."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress

from ..domain.times import utc_now, whole_second, write_time
from ..user.files import folder, write_private

OVER = " (since over)"
_FAILURE = "last-failure"
_KEPT_FOR = 30 * 86_400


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


def last_failure() -> str:
    """Its time, agent and cause, which end in OVER if a hook has succeeded since."""
    path = folder("STATE") / _FAILURE
    return path.read_text("utf-8", errors="replace") if path.exists() else ""


def note_outcome(agent: str, failure: str | None) -> None:
    if failure:
        said = f"{write_time(whole_second(utc_now()))}, {agent}: {failure}"
        write_private(folder("STATE") / _FAILURE, said.encode(errors="replace"))
    elif (last := last_failure()) and not last.endswith(OVER):
        write_private(folder("STATE") / _FAILURE, (last + OVER).encode())
