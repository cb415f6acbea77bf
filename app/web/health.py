"""The route for pingers. It touches nothing, so it cannot keep a sleeping database awake or fail with one."""

from flask import Blueprint, Response

from ..api.replies import Health
from .outputs import as_json

bp = Blueprint("health", __name__)


@bp.get("/health")
def health() -> Response:
    return as_json(Health("ok"))
