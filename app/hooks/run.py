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
from ..user import exclusions, prompt_queue
from ..user.place import enter_recorded
from .agents import are_hooks_off, output
from .answer import Hook
from .event import read_event
from .sending import capture_waiting, connect, keep_waiting
from .state import note_outcome

if TYPE_CHECKING:
    from ..mcp.tools import Call

_DEADLINE = 2.4  # seconds, which leaves the interpreter its start within three
_PATIENCE = 2.0  # for a server
_VECTOR_SECONDS = 5.0


class HookRun:
    """One event, in the hook's own process or, with `call`, in the MCP server's."""

    def __init__(self, agent: str, env: Mapping[str, str], call: "Call | None" = None) -> None:
        self.leaves_work = False  # vectors, an LLM, the network after a reply, or a notebook that is slow to load
        self._agent, self._env, self._call = agent, env, call
        self._event_name = ""
        self._hook: Hook | None = None
        self._failure: str | None = "It ran out of time."

    def output(self, read: Callable[[], bytes]) -> bytes:
        def work() -> None:
            self._failure = _failure_of(lambda: self._work(read()))

        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(_DEADLINE)
        self.leaves_work |= worker.is_alive() and bool(prompt_queue.waiting())
        hook, failure = self._hook, self._failure
        context, messages = (list(hook.context), list(hook.messages)) if hook else ([], [])  # the worker may go on
        with suppress(OSError):
            if hook and hook.needs_recall and worker.is_alive() and _is_model_loading():
                failure = "The embedding model was still loading."
                if not hook.state.was_told_of_loading:
                    hook.state.was_told_of_loading = True
                    messages.append("Ebbnote is still loading its model, so it recalled nothing this time.")
            elif hook and failure and hook.needs_recall and not hook.state.was_told_of_failure:
                hook.state.was_told_of_failure = True
                messages.append(f"Ebbnote's memory is out of reach. {one_line(failure)} See `ebbnote doctor`.")
            if hook:
                hook.state.save()
            if failure:
                note_outcome(self._agent, failure)
        return output(self._agent, self._event_name, block(context), "\n".join(messages)).encode()

    def _work(self, data: bytes) -> None:
        event = read_event(self._agent, data, self._env)
        self._event_name, place = event.name, enter_recorded()
        if are_hooks_off(self._env):
            exclusions.skip_conversation(event.source)
            return
        if self._agent == "claude" and self._env.get("CURSOR_VERSION") and "cursor" in place.agents:
            return  # Cursor runs Claude Code's hooks beside its own
        self._hook = hook = Hook(self._agent, event, place)
        with ExitStack() as held:
            hook.queue(held)
            dropped = prompt_queue.keep_newest(prompt_queue.MOST)
            self.leaves_work = bool(prompt_queue.waiting()) and (event.kind == "reply" or place.any_agent("llm"))
            if hook.needs_recall:
                hook.recall(request := connect(place, _PATIENCE, self._call))
                note_outcome(self._agent, None)
                held.close()
                try:
                    hook.capture(request)
                finally:
                    if not self._call:  # the MCP server does it once it has answered
                        keep_waiting(request)
            elif event.kind == "reply" and self.leaves_work and not place.server:  # it never waits for the network
                keep_waiting(connect(place, _PATIENCE, self._call))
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


def send_waiting(agent: str, call: "Call") -> None:
    def work() -> None:
        place = enter_recorded()
        request = connect(place, WAKING if place.any_agent("llm") else _PATIENCE, call)
        try:
            keep_waiting(request)
        finally:  # notes work without conversations
            list(capture_waiting(request))

    if failure := _failure_of(work):
        note_outcome(agent, failure)


def finish_waiting(agent: str) -> None:
    """In a process of its own, which ends when the work is done."""
    from ..client.callers import Local, open_caller

    with closing(open_caller(enter_recorded())) as caller:
        send_waiting(agent, caller.call)
        if isinstance(caller, Local):
            caller.memory.service.backfill.finish_exchanges(caller.memory.name, lambda *_: None, _VECTOR_SECONDS)


def _is_model_loading() -> bool:
    """By the name of its thread, since a hook holds no service."""
    return any(thread.name == "model" for thread in threading.enumerate())


def _failure_of(work: Callable[[], None]) -> str | None:
    try:
        work()
    except Exception as error:  # the message of a bug may quote a prompt
        return str(error) if isinstance(error, EbbnoteError | OSError) else f"Unexpected {type(error).__name__}."
    return None
