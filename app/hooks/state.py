"""What hooks keep between runs: where each conversation stands, and how they last ended. None of it is text."""

import hashlib
import json
import mmap
import os
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ..domain.times import utc_now, whole_second, write_time
from ..language.keepable import Masking
from ..user.files import folder, open_private

_OVER = " They have worked since."
_FAILURE = "last-failure"
_KEPT_FOR = 30 * 86_400
_NEVER_ESCAPED = re.compile(r"[\w ,.'`*()-]{40,}", re.ASCII)  # in JSON, and too long to be there by chance


class ConversationState(msgspec.Struct):
    key: str
    seen: list[str] = []  # the ids of the notes and exchanges in the agent's context
    compacted: datetime | None = None  # since then, all that was said is in the context
    context_start: int = 0  # the same moment, as a place in the transcript
    awaits_briefing: bool = False
    was_told_of_failure: bool = False
    prompt_time: int = 0  # of the last prompt, in nanoseconds
    masking: Masking = msgspec.field(default_factory=Masking)
    forked_from: str = ""  # the source of the conversation whose context this one probably began with

    @classmethod
    def load(cls, name: str) -> "ConversationState":
        key = hashlib.sha256(name.encode()).hexdigest()[:32]
        try:
            return msgspec.json.decode((folder("STATE") / "seen" / key).read_bytes(), type=cls)
        except (FileNotFoundError, msgspec.DecodeError):
            return cls(key)

    def save(self) -> None:
        with open_private(folder("STATE") / "seen" / self.key) as file:
            file.write(msgspec.json.encode(self))

    def clear_context(self, transcript: str) -> None:
        self.seen = []
        self.compacted = utc_now()
        self.awaits_briefing = True
        self.forked_from = ""
        self.context_start = os.path.getsize(transcript) if os.path.isfile(transcript) else 0

    def is_in_transcript(self, transcript: str, id: str, passage: str) -> bool:
        """The agent's context also holds what it got from the tools, and the conversation that it was forked from."""
        if not os.path.isfile(transcript):
            return False
        signs = [f"[{id}]"]
        if passage:
            signs.append(max(_NEVER_ESCAPED.findall(passage), key=len, default=json.dumps(passage, ensure_ascii=False)))
        try:
            with open(transcript, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
                return any(text.find(sign.encode(), self.context_start) >= 0 for sign in signs)
        except (OSError, ValueError):  # an empty file cannot be mapped
            return False


def delete_old_states() -> None:
    for path in (folder("STATE") / "seen").glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _KEPT_FOR:
                path.unlink()


def unmade_mark() -> Path:
    """It exists from a setup that could not make the notebook until a hook finds one."""
    return folder("STATE") / "notebook-not-made"


def last_event(agent: str) -> datetime | None:
    path = _last_event_path(agent)
    return whole_second(datetime.fromtimestamp(path.stat().st_mtime, UTC)) if path.exists() else None


def last_failure() -> str:
    """Its time, agent and cause, and whether a hook has succeeded since."""
    path = folder("STATE") / _FAILURE
    return path.read_text("utf-8", errors="replace") if path.exists() else ""


def is_failing() -> bool:
    return bool(failure := last_failure()) and not failure.endswith(_OVER)


def note_outcome(agent: str, failure: str | None) -> None:
    open_private(_last_event_path(agent)).close()
    if failure:
        said = f"{write_time(whole_second(utc_now()))}, {agent}: {failure}"
    elif is_failing():
        said = last_failure() + _OVER
    else:
        return
    with open_private(folder("STATE") / _FAILURE) as file:
        file.write(said.encode(errors="replace"))


def _last_event_path(agent: str) -> Path:
    return folder("STATE") / f"last-event-{agent}"
