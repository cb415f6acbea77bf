"""Setting up a worker's process: its garbage collector, allocator, limits, log and exit."""

import atexit
import gc
import logging
import os
import resource
import sys
from typing import Any

CONNECTIONS = 1000
_FILES = 4 * CONNECTIONS  # a connection may have two temporary files


def tune_worker(_arbiter: Any, worker: Any) -> None:
    gc.disable()  # importing makes many objects and no garbage, and looking for some would slow the start
    logging.getLogger("gunicorn.error").addFilter(_without_requests)
    # A search gives up the interpreter at each small read. At the default 5 ms, getting it back from a thread that
    # is busy with an import would add up to seconds.
    sys.setswitchinterval(0.0005)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < _FILES else _FILES, hard))
    atexit.register(_exit_at_once, worker)  # the first to be registered, so it runs after the store is closed
    from .. import heap

    heap.tune()


def _exit_at_once(worker: Any) -> None:
    """Python's own shutdown aborts the process if a background thread then returns from the model's native code."""
    if not worker.alive:
        os._exit(0)


def resume_collecting(_worker: Any) -> None:
    gc.freeze()
    gc.enable()


def _without_requests(record: logging.LogRecord) -> bool:
    """gunicorn quotes the requests that it refuses or fails on, and they may hold a question or a token."""
    for opening in ("Invalid request", "Error handling request"):
        if record.getMessage().startswith(opening):
            record.msg, record.args = f"{opening}.", ()
    return True
