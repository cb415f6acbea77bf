"""What hooks have yet to send to the notebook: a private file for each call, with no secret in it.

`prompts` holds the fields of captures, and `exchanges` those of POST /conversations. A file's name begins with the
time of its prompt, so a prompt's files and its reply's sort together. Whoever writes or sends a file locks it.
A file also holds the `folders` that the agent was in, which are not sent.
"""

import fcntl
import json
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from ..config import DEFAULT_NOTEBOOK
from ..domain.errors import BadSetting
from ..domain.exchange import FORGOTTEN, Exchange, conversation_id
from .files import folder, open_private
from .place import recorded

PROMPTS, EXCHANGES = "prompts", "exchanges"
MOST = 500  # prompts, each with its reply
_TIME_DIGITS = 20


def waiting(kinds: Iterable[str] = (PROMPTS, EXCHANGES)) -> list[Path]:
    """Oldest first."""
    try:
        return sorted(path for kind in kinds for path in (folder("STATE") / kind).glob("*"))
    except OSError:  # a server's user may have no home
        return []


def prompt_times() -> list[str]:
    return sorted({path.name[:_TIME_DIGITS] for path in waiting()})


def add(kind: str, prompt_time: int, fields: dict[str, Any], suffix: str = "") -> BinaryIO:
    """Others may take it once the result is closed. It has no temporary file, which a killed hook would leave."""
    file = open_private(folder("STATE") / kind / f"{prompt_time:0{_TIME_DIGITS}}{suffix}.json")
    fcntl.flock(file, fcntl.LOCK_EX)
    _write(file, fields)
    return file


def keep_newest(count: int) -> int:
    """Delete the other prompts, with their replies. Return how many those were."""
    older = prompt_times()[::-1][count:]
    _delete(older)
    return len(older)


def take(kind: str) -> Iterator[dict[str, Any]]:
    """Each is deleted when the caller comes back for the next.

    A prompt that another process holds is passed over. An exchange is waited for, so that a reply follows its prompt.
    """
    for path in waiting([kind]):
        with suppress(FileNotFoundError, BlockingIOError), path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | (fcntl.LOCK_NB if kind == PROMPTS else 0))
            if fields := _read(path):
                yield {name: value for name, value in fields.items() if name != "folders"}
            is_being_made = not path.stat().st_size and path.stat().st_mtime > time.time() - 60
            if not is_being_made:
                path.unlink()


def redact(sentences: Iterable[re.Pattern[str]]) -> None:
    """For forgetting notes: put [forgotten] in place of their sentences, and leave the rest waiting."""
    paths = waiting()
    if not paths:  # the patterns are made as they are asked for, and may be thousands
        return
    for sentence in sentences:
        holding = [path for path in paths if sentence.search(_text(_read(path)))]
        for path in holding:
            with suppress(FileNotFoundError), path.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX)  # if it is being sent, the caller then finds it in the notebook
                fields = _read(path)
                for message in fields.get("messages", ()):
                    message["content"] = sentence.sub(FORGOTTEN, message["content"])
                _write(file, fields)


def drop(is_forgotten: Callable[[str, str], bool]) -> None:
    """Delete each prompt, with its reply, where the test holds for their conversation's source and either's text."""
    for path in waiting():
        fields = _read(path)
        if fields and is_forgotten(fields.get("source", ""), _text(fields)):
            with suppress(FileNotFoundError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                _delete([path.name[:_TIME_DIGITS]])


def drop_conversations(ids: Collection[str], exchanges: Iterable[Exchange]) -> None:
    """For forgetting conversations by their ids, and exchanges. A long prompt is cut in two ways, which start alike."""
    prompts = {(exchange.source, exchange.prompt[:200]) for exchange in exchanges}
    drop(lambda source, text: conversation_id(source) in ids or (source, text.strip()[:200]) in prompts)


def drop_folders(is_excluded: Callable[[str], bool]) -> None:
    _delete([path.name[:_TIME_DIGITS] for path in waiting() if any(map(is_excluded, _read(path).get("folders", ())))])


def clear(notebook: str) -> None:
    """For deleting a notebook. What waits for one of another name stays."""
    with suppress(BadSetting):
        if (place := recorded()) and (place.notebook or DEFAULT_NOTEBOOK) == notebook:
            keep_newest(0)


def _delete(times: list[str]) -> None:
    for path in waiting():
        if path.name[:_TIME_DIGITS] in times:
            path.unlink(missing_ok=True)


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _write(file: BinaryIO, fields: dict[str, Any]) -> None:
    file.write(json.dumps(fields, ensure_ascii=False).encode(errors="replace"))
    file.truncate()
    file.flush()


def _text(fields: dict[str, Any]) -> str:
    return "\n".join(message["content"] for message in fields.get("messages", ()))
