"""MCP over standard input and output: a JSON message a line."""

import os
import sys
from contextlib import suppress

from ..api.schemas import MAX_BODY
from ..bootstrap import run_background
from ..service import OpenMemory
from .protocol import McpSession, encode, refusal
from .tools import Call


def run(call: Call, local: OpenMemory | None = None) -> None:
    """Serve until the client closes either pipe."""
    # Whatever a library or a child process prints must go to standard error, or it would break the protocol.
    with suppress(BrokenPipeError), open(os.dup(1), "wb") as out:
        os.dup2(2, 1)
        if local:
            run_background(local.service, local.name)
        session = McpSession(call)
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
