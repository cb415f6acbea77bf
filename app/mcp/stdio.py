"""MCP over standard input and output: a JSON message a line."""

import os
import sys
import threading
import time
from contextlib import suppress

from ..api.schemas import MAX_BODY
from ..bootstrap import run_background
from ..client.callers import Caller, Local
from .protocol import McpSession, encode, refusal

IDLE_SECONDS = 150.0


def run(session: McpSession, caller: Caller | None = None) -> None:
    """Serve until the client closes either pipe."""
    # Whatever a library or a child process prints must go to standard error, or it would break the protocol.
    with suppress(BrokenPipeError), open(os.dup(1), "wb") as out:
        os.dup2(2, 1)
        if isinstance(caller, Local):
            run_background(caller.memory.service, caller.name)
            threading.Thread(target=unload_when_idle, args=[caller], daemon=True).start()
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


def unload_when_idle(local: Local) -> None:
    """A few minutes after the last call, the model's memory is given back. It never returns."""
    model = local.memory.service.model
    while True:
        time.sleep(IDLE_SECONDS)
        if model.is_ready and time.monotonic() - local.last_call > IDLE_SECONDS:
            model.unload()
