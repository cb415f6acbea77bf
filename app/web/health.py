"""The route for pingers. It touches nothing, so it cannot keep a sleeping database awake or fail with one."""

from flask import Blueprint, Response

from .outputs import as_json

bp = Blueprint("health", __name__)


@bp.get("/health")
def health() -> Response:
    """Say that the server is up. Needs no token."""
    return as_json({"status": "ok"})
