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
from .agents import AGENTS, are_hooks_off
from .answer import Hook
from .event import read_event
from .sending import AgentsNotebook
from .state import note_outcome

if TYPE_CHECKING:
    from ..client.callers import Caller

_DEADLINE = 2.4  # seconds, which leaves the interpreter its start within three
_PATIENCE = 2.0  # for a server
_VECTOR_SECONDS = 5.0
_TOO_LATE = "It ran out of time, perhaps while it loaded its model."


class HookRun:
    """One event, in the hook's own process or, with `caller`, in the MCP server's."""

    def __init__(self, agent: str, env: Mapping[str, str], caller: "Caller | None" = None) -> None:
        self.leaves_work = False  # vectors, an LLM, the network after a reply, or a notebook that is slow to load
        self._agent, self._env, self._caller = agent, env, caller
        self._event_name = ""
        self._hook: Hook | None = None
        self._failure: str | None = _TOO_LATE

    def output(self, read: Callable[[], bytes]) -> bytes:
        def work() -> None:
            self._failure = _failure_of(lambda: self._work(read()))

        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(_DEADLINE)
        hook, failure = self._hook, self._failure  # as they are now, since the worker may go on
        if failure == _TOO_LATE and prompt_queue.waiting():
            self.leaves_work = True
        if failure and hook and hook.needs_recall and not hook.state.was_told_of_failure:
            hook.state.was_told_of_failure = True
            hook.messages.append(f"Ebbnote's memory is out of reach. {one_line(failure)} See `ebbnote doctor`.")
        context, messages = (hook.context, hook.messages) if hook else ([], [])
        output = AGENTS[self._agent].output(self._event_name, block(context), "\n".join(messages))
        with suppress(OSError):
            if hook:
                hook.state.save()
            if failure:
                note_outcome(self._agent, failure)
        return output.encode()

    def _work(self, data: bytes) -> None:
        event = read_event(self._agent, data, self._env)
        self._event_name = event.name
        place = enter_recorded()
        if are_hooks_off(self._env):
            exclusions.skip_conversation(event.source)
            return
        if self._agent == "claude" and self._env.get("CURSOR_VERSION") and "cursor" in place.agents:
            return  # Cursor runs Claude Code's hooks beside its own
        notebook = AgentsNotebook(place, _PATIENCE, self._caller)
        self._hook = hook = Hook(self._agent, event, notebook)
        with ExitStack() as held:
            hook.queue(held)
            dropped = prompt_queue.keep_newest(prompt_queue.MOST)
            if event.kind == "reply" or place.any_agent("llm"):
                self.leaves_work = bool(prompt_queue.waiting())
            if hook.needs_recall:
                hook.recall()
                note_outcome(self._agent, None)
                held.close()
                try:
                    hook.capture()
                finally:
                    if not self._caller:  # the MCP server does it once it has answered
                        notebook.keep_waiting()
            elif event.kind == "reply" and self.leaves_work and not place.server:  # it never waits for the network
                notebook.keep_waiting()
        if dropped:
            raise TooLarge(f"More than {prompt_queue.MOST} prompts were waiting, and the oldest was dropped.")


def run(agent: str) -> NoReturn:
    # A child process that kept the agent's pipes open would keep the agent waiting.
    out = os.dup(1)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    with suppress(OSError):
        hook = HookRun(agent, {**os.environ, "PWD": os.getcwd()})
        os.write(out, hook.output(sys.stdin.buffer.read))
        if hook.leaves_work:
            command = [sys.executable, "-P", "-m", "ebbnote", "hook", agent, "--waiting"]
            subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    os._exit(0)  # a store loses nothing when its process ends in the middle of a write


def send_waiting(agent: str, caller: "Caller") -> None:
    def work() -> None:
        place = enter_recorded()
        notebook = AgentsNotebook(place, WAKING if place.any_agent("llm") else _PATIENCE, caller)
        try:
            notebook.keep_waiting()
        finally:  # notes work without conversations
            list(notebook.capture_waiting())

    if failure := _failure_of(work):
        note_outcome(agent, failure)


def finish_waiting(agent: str) -> None:
    """In a process of its own, which ends when the work is done."""
    from ..client.callers import open_caller

    with closing(open_caller(enter_recorded())) as caller:
        send_waiting(agent, caller)
        if memory := caller.memory:
            memory.service.backfill.finish_exchanges(memory.name, lambda *_: None, _VECTOR_SECONDS)


def _failure_of(work: Callable[[], None]) -> str | None:
    try:
        work()
    except Exception as error:  # the message of a bug may quote a prompt
        return str(error) if isinstance(error, EbbnoteError | OSError) else f"Unexpected {type(error).__name__}."
    return None
