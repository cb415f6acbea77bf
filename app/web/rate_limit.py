"""EBBNOTE_RATE_LIMIT: one allowance for each token, across all routes, counted in this process."""

import hashlib

from flask import Flask, request

from . import access

_EXEMPT = ("health", "openapi")


def install(app: Flask, rate: str) -> None:
    from flask_limiter import Limiter  # 4 MB, for those who ask for it

    # Routes hold the limiter only weakly.
    app.extensions["ebbnote.limiter"] = Limiter(
        _caller,
        app=app,
        application_limits=[rate],
        application_limits_exempt_when=lambda: request.blueprint in _EXEMPT,
        storage_uri="memory://",
        headers_enabled=True,
    )


def _caller() -> str:
    """Callers with no good token share one allowance, and so cannot use up anyone else's."""
    grant = access.bearer()
    return hashlib.sha256(grant.token.encode()).hexdigest() if grant else "anyone"
