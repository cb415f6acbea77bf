"""Running under gunicorn, with one set of settings for `ebbnote serve` and for `gunicorn wsgi:app`.

The master process imports this, so it must stay light: no Flask and no numpy.
"""

import os
from typing import Any

from ..config import read_settings
from ..domain.errors import BadSetting
from .tuning import CONNECTIONS, resume_collecting, tune_worker


def serve(host: str | None = None, port: int | None = None) -> None:
    from gunicorn.app.base import BaseApplication

    settings = gunicorn_settings(host, port)

    class Gunicorn(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in settings.items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            from ..web import create_server_app

            return create_server_app()

    Gunicorn().run()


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
