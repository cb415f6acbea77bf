"""EBBNOTE_RATE_LIMIT: one allowance for each token, across all routes, counted in this process."""

import hashlib

from flask import Flask, request

from . import access
from .dashboard.auth import known_grant

_EXEMPT_ENDPOINTS = ("server.health", "openapi.", "dashboard.static")


def install(app: Flask, rate: str) -> None:
    from flask_limiter import Limiter  # 4 MB, for those who ask for it

    # Routes hold the limiter only weakly.
    app.extensions["ebbnote.limiter"] = Limiter(
        _caller,
        app=app,
        application_limits=[rate],
        application_limits_exempt_when=lambda: str(request.endpoint).startswith(_EXEMPT_ENDPOINTS),
        storage_uri="memory://",
        headers_enabled=True,
    )


def _caller() -> str:
    """Callers with no good token share one allowance, and so cannot use up anyone else's."""
    if request.path.startswith(("/oauth/", "/.well-known/oauth-")):
        return "sign-in"  # apart, or any scanner would stop a refresh
    grant = known_grant() if "dashboard" in request.blueprints else access.bearer()
    return hashlib.sha256(grant.token.encode()).hexdigest() if grant else "anyone"
