"""Running under gunicorn, with one set of settings for `ebbnote serve` and for `gunicorn wsgi:app`.

The master process imports this, so it must stay light: no Flask and no numpy.
"""

import atexit
import gc
import logging
import os
import resource
import sys
from typing import Any

from ..config import read_settings
from ..domain.errors import BadSetting

_CONNECTIONS = 1000
_FILES = 4 * _CONNECTIONS  # a connection may have two temporary files


def serve(host: str | None = None, port: int | None = None) -> None:
    from gunicorn.app.base import BaseApplication

    settings = gunicorn_settings(host, port)

    class Server(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in settings.items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            from ..web import create_server_app

            return create_server_app()

    Server().run()


def _address(host: str | None = None, port: int | None = None) -> str:
    text = os.environ.get("PORT", "").strip() or "8000"
    if port is None and not (text.isascii() and text.isdigit() and int(text) <= 65_535):
        raise BadSetting(f"PORT must be a number up to 65535, not {text!r}.")
    host = host or "127.0.0.1"
    bracketed = f"[{host.strip('[]')}]" if ":" in host else host
    return f"{bracketed}:{text if port is None else port}"


def gunicorn_settings(host: str | None = None, port: int | None = None) -> dict[str, Any]:
    """Checks Ebbnote's own settings too, so that a bad one stops the master with one line and no worker is started."""
    read_settings(os.environ).check_store()
    return {
        "bind": _address(host, port),
        # One worker unless WEB_CONCURRENCY asks for more: each holds its own model and index.
        "worker_class": f"{__name__}.worker.Worker",
        "worker_connections": _CONNECTIONS,
        "timeout": 120,  # a worker's heartbeat, not a limit on requests; a start on a tenth of a core is slow
        "graceful_timeout": 25,  # longer than an LLM call, and shorter than the 30 seconds that hosts allow
        "keepalive": 75,  # longer than a proxy's, so that the proxy closes first
        "limit_request_line": 8190,
        "control_socket_disable": True,
        "worker_tmp_dir": "/dev/shm" if os.access("/dev/shm", os.W_OK) else None,
        "post_fork": _tune_worker,
        "post_worker_init": _resume_collecting,
    }


def _tune_worker(_arbiter: Any, worker: Any) -> None:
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


def _resume_collecting(_worker: Any) -> None:
    gc.freeze()
    gc.enable()


def _without_requests(record: logging.LogRecord) -> bool:
    """gunicorn quotes the requests that it refuses or fails on, and they may hold a question or a token."""
    for opening in ("Invalid request", "Error handling request"):
        if record.getMessage().startswith(opening):
            record.msg, record.args = f"{opening}.", ()
    return True
