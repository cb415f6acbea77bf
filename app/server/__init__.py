"""Running under gunicorn, with one set of settings for `ebbnote serve` and for `gunicorn wsgi:app`.

The master process imports this, so it must stay light: no Flask and no numpy.
"""

import errno
import os
import socket
import time
from typing import Any

from ..config import read_settings
from ..domain.errors import BadSetting
from .tuning import CONNECTIONS, resume_collecting, tune_worker

_TRIES = 15  # a fifth of a second apart, since a server that was just stopped may hold its port a little longer


def serve(host: str | None = None, port: int | None = None) -> None:
    from gunicorn.app.base import BaseApplication

    settings = gunicorn_settings(host, port)
    if not {"LISTEN_FDS", "GUNICORN_PID"} & os.environ.keys():  # systemd or an earlier master hands the port over
        _wait_until_free(settings["bind"])

    class Gunicorn(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in settings.items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            from ..web import create_server_app

            return create_server_app()

    Gunicorn().run()


def _wait_until_free(address: str) -> None:
    """gunicorn would wait too, but it logs each try, and ends without naming the cause."""
    host, _, port = address.rpartition(":")
    for tries_left in reversed(range(_TRIES)):
        try:
            with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((host.strip("[]"), int(port)))
            return
        except OSError as error:
            if error.errno != errno.EADDRINUSE or not tries_left:
                cure = "Choose another --port or --host."
                raise BadSetting(f"Cannot listen on {address}: {error.strerror}. {cure}") from None
        time.sleep(0.2)


def _address(host: str, port: int | None) -> str:
    text = (os.environ.get("PORT", "").strip() or "8000") if port is None else str(port)
    if not (text.isascii() and text.isdigit() and int(text) <= 65_535):
        raise BadSetting(f"PORT must be a number up to 65535, not {text!r}.")
    return f"[{host.strip('[]')}]:{text}" if ":" in host else f"{host}:{text}"


def gunicorn_settings(host: str | None = None, port: int | None = None) -> dict[str, Any]:
    """Checks Ebbnote's own settings too, so that a bad one stops the master with one line and no worker is started."""
    read_settings(os.environ).check_store()
    return {
        "bind": _address(host or "127.0.0.1", port),
        # One worker unless WEB_CONCURRENCY asks for more: each holds its own model and index.
        "worker_class": f"{__name__}.worker.Worker",
        "worker_connections": CONNECTIONS,
        "timeout": 120,  # a worker's heartbeat, not a limit on requests; a start on a tenth of a core is slow
        "graceful_timeout": 25,  # longer than an LLM call, and shorter than the 30 seconds that hosts allow
        "keepalive": 75,  # longer than a proxy's, so that the proxy closes first
        "limit_request_line": 8190,
        "control_socket_disable": True,
        "worker_tmp_dir": "/dev/shm" if os.access("/dev/shm", os.W_OK) else None,
        "post_fork": tune_worker,
        "post_worker_init": resume_collecting,
    }
