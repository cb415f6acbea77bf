"""MCP over HTTP."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from flask import Blueprint, Response, request

from ..api import schemas
from ..mcp.protocol import McpSession, encode
from ..operations import Operation
from ..service import OpenMemory
from . import access, bodies, inputs, limits

bp = Blueprint("mcp", __name__)


@bp.post("/mcp")
def mcp() -> Response:
    grant = access.admit()
    headers = {name.lower(): value for name, value in request.headers}
    session = McpSession(partial(_call, access.open_memory(grant)), grant.read_only, headers, grant.sees_conversations)
    schemas.load(schemas.Nothing(), inputs.query_fields())
    body, status = session.answer(bodies.read_body(schemas.MAX_BODY))
    return Response(None if body is None else encode(body), status, mimetype="application/json")


def _call(memory: OpenMemory, operation: Operation[Any], arguments: Mapping[str, Any]) -> Any:
    limits.queue(arguments, is_read=operation.writes is not True)
    return operation.call(memory, arguments)
