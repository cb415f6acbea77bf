"""Running a hook so that it can neither block nor break the agent, whatever happens inside it."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, NoReturn

from ..api.text import one_line
from ..client.transport import WAKING
from ..domain.errors import EbbnoteError, TooLarge
from ..mcp.agent_text import block
from ..user import prompt_queue
from ..user.place import enter_recorded
from .agents import output
from .answer import Hook, is_ignored
from .event import Event, read_event
from .sending import capture_waiting, connected, keep_waiting
from .state import note_outcome

if TYPE_CHECKING:
    from ..mcp.tools import Call as OpenCall

_DEADLINE = 2.4  # seconds, which leaves the interpreter its start within three
_PATIENCE = 2.0  # for a server
_VECTOR_SECONDS = 5.0
_LATE = "It ran out of time."


class HookRun:
    """One event, in the hook's own process or, with `open_call`, in the MCP server's."""

    def __init__(self, agent: str, env: Mapping[str, str], open_call: "OpenCall | None" = None) -> None:
        self._agent, self._env, self._open_call = agent, env, open_call
        self._event: Event | None = None
        self._hook: Hook | None = None
        self._failure: str | None = _LATE
        self._is_local = self._is_slow = False

    @property
    def leaves_work(self) -> bool:
        """Vectors, an LLM, the network after a reply, or a notebook that took too long to load."""
        return self._is_slow or (self._is_local and self._failure == _LATE)

    def output(self, read: Callable[[], bytes]) -> bytes:
        def work() -> None:
            self._failure = _failure_of(lambda: self._work(read()))

        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(_DEADLINE)
        name, hook, failure = self._event.name if self._event else "", self._hook, self._failure
        context, messages = (list(hook.context), list(hook.messages)) if hook else ([], [])  # the worker may go on
        with suppress(OSError):
            if hook and failure and hook.needs_recall() and not (hook.has_recalled or hook.state.was_told_of_failure):
                hook.state.was_told_of_failure = True
                messages.append(f"Ebbnote's memory is out of reach. {one_line(failure)} See `ebbnote doctor`.")
            if hook:
                hook.state.save()
            if failure or (hook and hook.has_recalled):
                note_outcome(self._agent, failure)
        return output(self._agent, name, block(context), "\n".join(messages)).encode()

    def _work(self, data: bytes) -> None:
        self._event = event = read_event(self._agent, data, self._env)
        place = enter_recorded()
        if is_ignored(self._agent, event, place, self._env):
            return
        self._hook = hook = Hook(self._agent, event, place)
        with ExitStack() as held:
            hook.queue(held)
            dropped = prompt_queue.make_room()
            self._is_local = not place.server
            self._is_slow = bool(prompt_queue.waiting()) and (event.kind == "reply" or place.any_agent("llm"))
            if hook.needs_recall():
                with connected(place, _PATIENCE, self._open_call) as call:
                    hook.recall(call)
                    held.close()
                    try:
                        hook.capture(call)
                    finally:
                        if not self._open_call:  # the MCP server does it once it has answered
                            keep_waiting(call)
            elif (
                event.kind == "reply" and self._is_slow and self._is_local
            ):  # the end of a reply never waits for the network
                held.close()
                with connected(place, _PATIENCE, self._open_call) as call:
                    keep_waiting(call)
        if dropped:
            raise TooLarge(f"More than {prompt_queue.MOST} prompts were waiting, and the oldest was dropped.")


def run(agent: str) -> NoReturn:
    # A child process that kept the agent's pipes open would keep the agent waiting.
    out, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    with suppress(OSError):
        hook = HookRun(agent, {**os.environ, "PWD": os.getcwd()})
        os.write(out, hook.output(sys.stdin.buffer.read))
        if hook.leaves_work:
            command = [sys.executable, "-P", "-m", "ebbnote", "hook", agent, "--waiting"]
            subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    os._exit(0)  # a store loses nothing when its process ends in the middle of a write


def send_waiting(agent: str, open_call: "OpenCall") -> None:
    def work() -> None:
        place = enter_recorded()
        with connected(place, WAKING if place.any_agent("llm") else _PATIENCE, open_call) as call:
            try:
                keep_waiting(call)
            finally:  # notes work without conversations
                list(capture_waiting(call))

    if failure := _failure_of(work):
        note_outcome(agent, failure)


def finish_waiting(agent: str) -> None:
    """In a process of its own, which ends when the work is done."""
    from ..client.callers import Local, open_caller

    with closing(open_caller(enter_recorded())) as caller:
        send_waiting(agent, caller.call)
        if isinstance(caller, Local):
            caller.memory.service.backfill.finish_exchanges(caller.memory.name, lambda *_: None, _VECTOR_SECONDS)


def _failure_of(work: Callable[[], None]) -> str | None:
    try:
        work()
    except Exception as error:  # the message of a bug may quote a prompt
        return str(error) if isinstance(error, EbbnoteError | OSError) else f"Unexpected {type(error).__name__}."
    return None
