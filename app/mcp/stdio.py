"""MCP over standard input and output: a JSON message a line."""

import os
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..api.schemas import MAX_BODY
from ..bootstrap import run_background
from ..client.callers import Caller, Local
from ..operations import Operation
from ..service import OpenMemory
from .protocol import McpSession, encode, refusal
from .tools import Call

IDLE_SECONDS = 150.0


def run(session: McpSession, local: OpenMemory | None = None) -> None:
    """Serve until the client closes either pipe."""
    # Whatever a library or a child process prints must go to standard error, or it would break the protocol.
    with suppress(BrokenPipeError), open(os.dup(1), "wb") as out:
        os.dup2(2, 1)
        if local:
            run_background(local.service, local.name)
        while line := sys.stdin.buffer.readline(MAX_BODY + 1):
            if len(line) > MAX_BODY:
                while line and not line.endswith(b"\n"):
                    line = sys.stdin.buffer.readline(MAX_BODY)
                body = refusal(f"The message is over the limit of {MAX_BODY // 1024} KiB.").body
            else:
                body = session.answer(line).body if line.strip() else None
            if body is not None:
                out.write(encode(body))
                out.flush()


def unloading_when_idle(caller: Caller) -> Call:
    """The caller's `call`. A few minutes after the last, the model's memory is given back."""
    was_used = threading.Event()

    def call(operation: Operation[Any], fields: Mapping[str, Any]) -> Any:
        was_used.set()
        return caller.call(operation, fields)

    def watch() -> None:
        while isinstance(caller, Local):
            was_used.clear()
            time.sleep(IDLE_SECONDS)
            if not was_used.is_set() and caller.memory.service.model.is_ready:
                caller.memory.service.model.unload()

    threading.Thread(target=watch, daemon=True).start()
    return call
