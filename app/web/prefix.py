"""Serving under a proxy's path prefix, whether or not the proxy strips it."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask

# It goes into links, where one that began with two slashes would name another host.
_PLAIN_PATH = re.compile(r"(/[\w.~@+-]+)+", re.ASCII)


def install(app: Flask, public_url: str | None) -> None:
    """Call it once the routes are registered."""
    inner = app.wsgi_app
    public = unquote(urlsplit(public_url or "").path, "latin-1")
    first_segments = {rule.rule.split("/")[1] for rule in app.url_map.iter_rules()}

    def is_route(path: str) -> bool:
        return path.startswith("/") and path.split("/")[1] in first_segments

    def with_script_name(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        forwarded = _PLAIN_PATH.fullmatch(environ.get("HTTP_X_FORWARDED_PREFIX", "").rstrip("/"))
        given = environ.get("SCRIPT_NAME", "")
        prefix = public or given.rstrip("/")
        if forwarded and not prefix:
            prefix = forwarded[0]
        if prefix:
            path = given + environ["PATH_INFO"]
            rest = path.removeprefix(prefix) if f"{path}/".startswith(f"{prefix}/") else path
            # The prefix may be named like a route. Under /notes, /notes/ask still has it, and /notes/k3v9x2ma does not.
            was_stripped = is_route(path) and not is_route(rest)
            environ["PATH_INFO"] = path if was_stripped else rest or "/"
            environ["SCRIPT_NAME"] = prefix
        return inner(environ, start_response)

    app.wsgi_app = with_script_name  # type: ignore[method-assign]
