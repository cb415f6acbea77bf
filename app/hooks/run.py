"""Running a hook so that it can neither block nor break the agent, whatever happens inside it."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NoReturn

from .. import prompt_queue
from ..client.transport import WAKING
from ..domain.errors import EbbnoteError
from ..place import enter_recorded
from .agents import output
from .event import Event, caller, capture_waiting
from .state import note_outcome

_DEADLINE = 2.4  # seconds, which leaves the interpreter its start within three


def run(agent: str) -> NoReturn:
    # A child process that kept the agent's pipes open would keep the agent waiting.
    out, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    event, failures = Event(agent), list[str | None]()

    def work() -> None:
        failures.append(_failure_of(lambda: event.answer(sys.stdin.buffer.read())))

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    worker.join(_DEADLINE)
    with suppress(OSError):
        is_late, context, shown = not failures, event.context, event.shown
        os.write(out, output(agent, event.name, context).encode())
        if event.seen:
            event.seen.add(shown)
        note_outcome(agent, "It ran out of time. Prompts wait to be captured." if is_late else failures[0])
        if (event.leaves_work or (is_late and event.is_local)) and prompt_queue.waiting():
            command = [sys.executable, "-P", "-m", "ebbnote", "hook", agent, "--waiting"]
            subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    os._exit(0)  # a store loses nothing when its process ends in the middle of a write


def finish_waiting(agent: str) -> None:
    """In a process of its own, which ends when the work is done."""

    def work() -> None:
        with ExitStack() as stack:
            capture_waiting(caller(enter_recorded(), stack, WAKING))

    if failure := _failure_of(work):
        note_outcome(agent, failure)


def _failure_of(work: Callable[[], None]) -> str | None:
    try:
        work()
    except Exception as error:  # the message of a bug may quote a prompt
        return str(error) if isinstance(error, EbbnoteError | OSError) else f"Unexpected {type(error).__name__}."
    return None
