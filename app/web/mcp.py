"""MCP over HTTP."""

from flask import Blueprint, Response, request

from ..api import schemas
from ..mcp.protocol import Session, encode
from . import access, inputs

bp = Blueprint("mcp", __name__)


@bp.post("/mcp")
def mcp() -> Response:
    grant = access.admit()
    headers = {name.lower(): value for name, value in request.headers}
    session = Session(access.open_memory(grant), grant.read_only, headers)
    schemas.load(schemas.Nothing(), inputs.query_fields())
    body, status = session.answer(inputs.read_body(schemas.MAX_BODY))
    return Response(None if body is None else encode(body), status, mimetype="application/json")
