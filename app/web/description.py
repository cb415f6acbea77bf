"""The OpenAPI description, made from the table of operations."""

from datetime import datetime
from functools import cache
from typing import Any

import msgspec
from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from msgspec.structs import fields

from .. import __version__, operations
from ..api import replies
from ..config import NOTEBOOK_NAME
from ..domain.curve import NotebookSettings
from ..domain.exchange import ConversationPart, Forgetting
from ..domain.note import Note
from ..operations import Operation

_ABOUT = (
    "A memory for AI agents. Bodies may also be form fields. An unknown field in a request is refused; "
    "replies may gain fields."
)
_FAILURES = {
    400: "Bad input. Nothing was stored.",
    401: "The token is missing or unknown.",
    403: "The token, the caller's address or the calling web page is not allowed.",
    404: "There is no such note, exchange or conversation.",
    409: "The note cannot be replaced.",
    413: "The body is too large.",
    429: "Over the rate limit; see Retry-After.",
    503: "The store cannot be used now; see Retry-After.",
    507: "The disk is full.",
}
_NOTEBOOK_PLACES = {"notebook": "query", "X-Notebook": "header"}
_NOTEBOOK = {
    "description": "The notebook. If none is named, it is the token's own, or `default`.",
    "schema": {"type": "string", "pattern": f"^{NOTEBOOK_NAME.pattern}$"},
}
_BEARER = {"type": "http", "scheme": "bearer", "description": "Needed when the server has a token set."}
_TEXT = {"schema": {"type": "string"}}
_FILE = {"schema": {"type": "string", "format": "binary"}, "example": '{"notes": [{"text": "Tea is at four"}]}'}

# An export is written a line at a time, so it has no reply type of its own. It holds every field of a note.
_STORED = [(field.name, replies.UtcTime if field.type is datetime else field.type) for field in fields(Note)]
_ExportedNote: Any = msgspec.defstruct("ExportedNote", _STORED)


class Exported(msgspec.Struct):
    format: int
    settings: NotebookSettings
    notes: list[_ExportedNote]
    forgotten: list[Forgetting] = []
    conversations: list[ConversationPart] = []


@cache
def describe() -> dict[str, Any]:
    options: dict[str, Any] = {"info": {"description": _ABOUT}, "security": [{"bearer": []}, {}]}
    spec = APISpec("Ebbnote", __version__, "3.1.0", [MarshmallowPlugin()], **options)
    spec.components.security_scheme("bearer", _BEARER)
    for name, place in _NOTEBOOK_PLACES.items():
        spec.components.parameter(name, place, _NOTEBOOK)
    for status, cause in _FAILURES.items():
        spec.components.response(f"Error{status}", _response(cause, "Failure"))
    types: list[Any] = [replies.Failure, replies.Health]
    for group, members in operations.GROUPS.items():
        for operation in members:
            reply = Exported if operation is operations.EXPORT else operation.gives
            types.append(reply)
            variable = {"in": "path", "name": operation.variable, "schema": {"type": "string", "minLength": 1}}
            route = _request(operation) | {"responses": _responses(operation, reply.__name__), "tags": [group]}
            spec.path(
                operation.path.replace("<", "{").replace(">", "}"),
                operations={operation.method.lower(): route},
                parameters=[variable] if operation.variable else None,
            )
    _add_health_and_mcp(spec)

    described: dict[str, Any] = spec.to_dict()
    models = described["components"]["schemas"]
    # apispec gives no type to a field that can only be null.
    models["Edit"]["properties"]["original"]["type"] = "null"
    _, reply_models = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    for model in reply_models.values():
        for field in model["properties"].values():
            _give_type(field)
    models.update(reply_models)
    return described


def _give_type(field: dict[str, Any]) -> None:
    """msgspec gives only `anyOf` to a field that may be null, and only `enum` to a choice. Clients go by `type`."""
    for choice in field.get("anyOf", ()):
        if choice.get("type", "null") != "null":
            del field["anyOf"]
            field |= choice | {"type": [choice["type"], "null"]}
    if "enum" in field:
        field["type"] = "string"


def _request(operation: Operation[Any]) -> dict[str, Any]:
    takes = operation.takes()
    parameters = list[Any](_NOTEBOOK_PLACES)
    described: dict[str, Any] = {"operationId": operation.name, "summary": operation.summary, "parameters": parameters}
    if operation is operations.IMPORT:
        described["requestBody"] = {"required": True, "content": {"application/octet-stream": _FILE}}
    if takes.fields and (operation.method == "GET" or operation is operations.IMPORT):
        parameters.insert(0, {"in": "query", "schema": takes})
    elif takes.fields:
        # With no example of a whole body, /docs would fill every other field with "string".
        examples = {name: field.metadata.get("examples") for name, field in takes.fields.items()}
        content = _json(takes, example={name: given[0] for name, given in examples.items() if given})
        if operation is operations.REMEMBER:
            content["text/plain"] = _TEXT
        described["requestBody"] = {"required": any(f.required for f in takes.fields.values()), "content": content}
    return described


def _responses(operation: Operation[Any], reply: str) -> dict[int, Any]:
    done = _response("Done.", reply)
    if "format" in operation.arguments.fields:
        done["content"]["text/markdown" if operation is operations.EXPORT else "text/plain"] = _TEXT
    successes = {200: done}
    if operation is operations.REMEMBER:
        successes = {200: _response("A repeat.", reply), 201: _response("A new note.", reply)}
    replaces = operation in (operations.REMEMBER, operations.REPLACE)
    names_note = replaces or operation.variable or "ids" in operation.arguments.fields
    applies = {404: names_note, 409: replaces, 413: operation.method != "GET", 507: operation.writes}
    return successes | {status: f"Error{status}" for status in _FAILURES if applies.get(status, True)}


def _response(description: str, schema: object) -> dict[str, Any]:
    return {"description": description, "content": _json(schema)}


def _json(schema: object, **more: object) -> dict[str, Any]:
    return {"application/json": {"schema": schema, **more}}


def _add_health_and_mcp(spec: APISpec) -> None:
    health = {
        "operationId": "health",
        "summary": "Say that the server is up. Needs no token.",
        "tags": ["server"],
        "security": [],
        "responses": {200: _response("Up.", "Health")},
    }
    message = {"type": ["object", "array"]}
    call = _json({"type": "object"}, example={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    mcp = {
        "operationId": "mcp",
        "summary": "Speak the Model Context Protocol: one JSON-RPC message in, one out.",
        "tags": ["server"],
        "parameters": list(_NOTEBOOK_PLACES),
        "requestBody": {"required": True, "content": call},
        "responses": {
            200: _response("The JSON-RPC reply.", message),
            202: {"description": "A notification was taken."},
            400: _response("A JSON-RPC error, or a bad notebook name.", message),
            404: _response("A JSON-RPC error: there is no such method.", message),
            **{status: f"Error{status}" for status in (401, 403, 413, 429)},
        },
    }
    spec.path("/health", operations={"get": health})
    spec.path("/mcp", operations={"post": mcp})
