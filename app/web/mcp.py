"""MCP over HTTP."""

from typing import Any

from flask import Blueprint, Response, request

from ..api import schemas
from ..mcp.protocol import Session, encode
from ..mcp.tools import Tool
from ..service import Memory
from . import access, inputs, limits

bp = Blueprint("mcp", __name__)


@bp.post("/mcp")
def mcp() -> Response:
    grant = access.admit()
    headers = {name.lower(): value for name, value in request.headers}
    session = Session(access.open_memory(grant), grant.read_only, headers, _run_tool)
    schemas.load(schemas.Nothing(), inputs.query_fields())
    body, status = session.answer(inputs.read_body(schemas.MAX_BODY))
    return Response(None if body is None else encode(body), status, mimetype="application/json")


def _run_tool(tool: Tool, memory: Memory, arguments: dict[str, Any]) -> str:
    limits.queue(arguments, is_read=tool.operation.writes is not True)
    return tool.run(memory, arguments)
