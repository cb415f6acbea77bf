"""The API's blueprints: /remember, /ask, /review/<id>, /forget/<id>, /heartbeat and the rest of `operations`."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint, Response, request

from .. import operations
from ..api import replies, schemas
from ..domain.errors import Invalid
from ..operations import Operation
from . import access, import_export, inputs, limits
from .outputs import as_json, as_text

# These two move a file, which is neither fields nor JSON.
_FILE_VIEWS: dict[Operation[Any], Callable[..., Any]] = {
    operations.EXPORT: import_export.export,
    operations.IMPORT: import_export.import_file,
}

# The route for pingers touches nothing, so it cannot keep a sleeping database awake or fail with one.
health = Blueprint("health", __name__)
health.add_url_rule("/health", "health", lambda: as_json(replies.Health("ok")))


def blueprints() -> list[Blueprint]:
    made = [Blueprint(group, __name__) for group in operations.GROUPS]
    for blueprint in made:
        for operation in operations.GROUPS[blueprint.name]:
            blueprint.add_url_rule(operation.path, operation.name, _view(operation), methods=[operation.method])
    return made


def _view(operation: Operation[Any]) -> Callable[..., Response]:
    schema, run = operation.takes(), _FILE_VIEWS.get(operation, operation.run)

    def respond(**path: str) -> Response:
        grant = access.admit()
        if operation.owner_only:
            access.require_owner(grant)
        memory = access.open_memory(grant)
        if operation.writes is True:
            access.require_writer(grant)
        fields = schemas.load(schema, _given(operation))
        if operation.is_writing(fields):
            access.require_writer(grant)
        wants_text = operation.lines and fields.pop("format", None) == "text"
        limits.queue(fields, is_read=not operation.is_writing(fields))
        reply = operations.with_warnings(memory, run(memory, **path, **fields))
        if isinstance(reply, Response):
            return reply
        is_new = isinstance(reply, replies.Remembered) and reply.outcome != "repeated"
        if wants_text:
            return as_text(operation.text(reply))
        return as_json(reply, 201 if is_new else 200, in_pieces=limits.is_large())

    return respond


def _given(operation: Operation[Any]) -> dict[str, Any]:
    query = inputs.query_fields()
    # Some clients send a body with GET, and a field that was ignored would mislead them.
    if operation is operations.IMPORT or (operation.method == "GET" and not request.content_length):
        return query
    body = inputs.body_fields(plain_text_as="text" if operation is operations.REMEMBER else None)
    if twice := sorted(query.keys() & body.keys()):
        raise Invalid.of_fields({name[:64]: ["Given both in the URL and in the body."] for name in twice[:10]})
    return query | body
