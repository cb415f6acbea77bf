"""MCP over standard input and output: a JSON message a line."""

import os
import sys
import threading
import time
from contextlib import suppress

from ..api.schemas import MAX_BODY
from ..bootstrap import run_background
from ..embedding.model import Model
from ..service import OpenMemory
from .protocol import McpSession, encode, refusal

_IDLE_SECONDS = 180.0
_IDLE_CPU_SECONDS = 0.005  # less than any call takes


def run(session: McpSession, local: OpenMemory | None = None) -> None:
    """Serve until the client closes either pipe."""
    # Whatever a library or a child process prints must go to standard error, or it would break the protocol.
    with suppress(BrokenPipeError), open(os.dup(1), "wb") as out:
        os.dup2(2, 1)
        if local:
            run_background(local.service, local.name)
            threading.Thread(target=_unload_when_idle, args=[local.service.model], daemon=True).start()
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


def _unload_when_idle(model: Model) -> None:
    """People leave many agents open. Processor time shows work of any kind: tools, hooks and making vectors."""
    while True:
        before = time.process_time()
        time.sleep(_IDLE_SECONDS)
        if model.is_ready and time.process_time() - before < _IDLE_CPU_SECONDS:
            model.unload()
