"""Running a hook so that it can neither block nor break the agent, whatever happens inside it."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from ..client.transport import WAKING
from ..domain.errors import EbbnoteError
from ..user import prompt_queue
from ..user.place import enter_recorded
from .agents import output
from .answer import HookOutput, capture_waiting, connected
from .state import note_outcome

_DEADLINE = 2.4  # seconds, which leaves the interpreter its start within three
_LATE = "It ran out of time. Prompts wait to be captured."


def run(agent: str) -> NoReturn:
    # A child process that kept the agent's pipes open would keep the agent waiting.
    out, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    answer = HookOutput(agent)
    failure: str | None = _LATE

    def work() -> None:
        nonlocal failure
        failure = _failure_of(lambda: answer.fill(sys.stdin.buffer.read()))

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(_DEADLINE)
    with suppress(OSError):
        outcome, context, shown = failure, answer.context, answer.shown  # the worker may still be changing them
        os.write(out, output(agent, answer.event_name, context).encode())
        if answer.seen:
            answer.seen.add(shown)
        note_outcome(agent, outcome)
        if (answer.leaves_work or (outcome == _LATE and answer.is_local)) and prompt_queue.waiting():
            command = [sys.executable, "-P", "-m", "ebbnote", "hook", agent, "--waiting"]
            subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    os._exit(0)  # a store loses nothing when its process ends in the middle of a write


def finish_waiting(agent: str) -> None:
    """In a process of its own, which ends when the work is done."""

    def work() -> None:
        with connected(enter_recorded(), WAKING) as call:
            list(capture_waiting(call))

    if failure := _failure_of(work):
        note_outcome(agent, failure)


def _failure_of(work: Callable[[], None]) -> str | None:
    try:
        work()
    except Exception as error:  # the message of a bug may quote a prompt
        return str(error) if isinstance(error, EbbnoteError | OSError) else f"Unexpected {type(error).__name__}."
    return None
