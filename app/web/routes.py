"""The API's routes: /remember, /ask and the rest of `operations`, then /mcp and /health."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from flask import Blueprint, Response, request

from .. import operations
from ..api import replies, schemas
from ..domain.errors import Invalid
from ..mcp.protocol import McpSession, encode
from ..operations import Operation
from ..service import OpenMemory, import_export
from . import access, inputs, limits
from .outputs import as_json

MAX_IMPORT_NOTES = 20_000

server = Blueprint("server", __name__)


def blueprints() -> Iterator[Blueprint]:
    yield server
    for group, members in operations.GROUPS.items():
        blueprint = Blueprint(group, __name__)
        for operation in members:
            bound = {"operation": operation, "schema": operation.takes()}
            blueprint.add_url_rule(operation.path, operation.name, _respond, methods=[operation.method], defaults=bound)
        yield blueprint


def _respond(operation: Operation[Any], schema: schemas.Request, **path: str) -> Response:
    grant = access.admit()
    if operation.owner_only:
        access.require_owner(grant)
    memory = access.open_memory(grant)
    if operation.writes is True:  # refused even if its fields are wrong
        access.require_writer(grant)
    fields = schemas.load(schema, _given(operation))
    if operation.is_writing(fields):
        access.require_writer(grant)
    wants_text = operation.lines and fields.pop("format", None) == "text"
    limits.queue(fields, is_read=not operation.is_writing(fields))
    run = _FILE_VIEWS.get(operation, operation.run)
    reply = operations.with_warnings(memory, run(memory, **path, **fields))
    if isinstance(reply, Response):
        return reply
    if wants_text:
        return Response(operation.text(reply), mimetype="text/plain")
    is_new = isinstance(reply, replies.Remembered) and reply.outcome != "repeated"
    return as_json(reply, 201 if is_new else 200, in_pieces=limits.holds("large"))


def _given(operation: Operation[Any]) -> dict[str, Any]:
    query = inputs.query_fields()
    # Some clients send a body with GET, and a field that was ignored would mislead them.
    if operation is operations.IMPORT or (operation.method == "GET" and not request.content_length):
        return query
    body = inputs.body_fields(takes_plain_text=operation is operations.REMEMBER)
    if twice := sorted(query.keys() & body.keys()):
        raise Invalid.of_fields({name[:64]: ["Given both in the URL and in the body."] for name in twice[:10]})
    return query | body


def export(memory: OpenMemory, format: str, conversations: bool) -> Response:
    mimetype, suffix = ("application/json", "json") if format == "json" else ("text/markdown", "md")
    response = Response(import_export.export(memory, format, conversations), mimetype=mimetype)
    response.headers.set("Content-Disposition", "attachment", filename=f"ebbnote-{memory.name}.{suffix}")
    return response


def import_file(memory: OpenMemory, name: str = "", **options: Any) -> replies.Imported:
    from ..formats.folders import from_stream

    if request.mimetype == "multipart/form-data":
        parts = [part for _, part in inputs.form_parts(schemas.MAX_IMPORT)]
        if len(parts) != 1:
            raise Invalid("Send one file and no other field. `dry_run`, `name` and the other fields go in the URL.")
        file = from_stream(parts[0].stream, name or parts[0].filename or "")
    else:
        file = from_stream(inputs.receive(schemas.MAX_IMPORT), name)
    return import_export.import_files(memory, [file], max_notes=MAX_IMPORT_NOTES, **options)


# These two move a file, which is neither fields nor JSON.
_FILE_VIEWS: dict[Operation[Any], Callable[..., Any]] = {operations.EXPORT: export, operations.IMPORT: import_file}


@server.post("/mcp")
def mcp() -> Response:
    grant = access.admit()
    call = partial(limits.call, access.open_memory(grant))
    headers = {name.lower(): value for name, value in request.headers}
    session = McpSession(call, grant.read_only, headers, grant.sees_conversations)
    schemas.load(schemas.Nothing(), inputs.query_fields())
    body, status = session.answer(inputs.receive(schemas.MAX_BODY).read())
    return Response(None if body is None else encode(body), status, mimetype="application/json")


@server.get("/health")
def health() -> Response:
    """It touches nothing, so a pinger cannot keep a sleeping database awake, or fail with one."""
    return as_json(replies.Health("ok"))
