"""The OpenAPI description, made from the table of operations."""

from datetime import datetime
from functools import cache
from typing import Any

import msgspec
from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import Schema

from .. import __version__, operations
from ..api import replies
from ..config import NOTEBOOK_NAME
from ..domain.curve import NotebookSettings
from ..domain.exchange import ConversationPart, Forgetting
from ..domain.note import Note
from ..operations import Operation

Json = dict[str, Any]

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
_NOTEBOOK = {"notebook": "query", "X-Notebook": "header"}  # each way to name one, and its place
_TEXT = {"schema": {"type": "string"}}
_FILE = {"schema": {"type": "string", "format": "binary"}, "example": '{"notes": [{"text": "Tea is at four"}]}'}

# An export is written a line at a time, so it has no reply type of its own. It holds every field of a note.
_ExportedNote: Any = msgspec.defstruct(
    "ExportedNote", [(f.name, replies.Time if f.type is datetime else f.type) for f in msgspec.structs.fields(Note)]
)


class Exported(msgspec.Struct):
    format: int
    settings: NotebookSettings
    notes: list[_ExportedNote]
    forgotten: list[Forgetting] = []
    conversations: list[ConversationPart] = []


@cache
def describe() -> Json:
    security: Json = {"security": [{"bearer": []}, {}]}
    spec = APISpec("Ebbnote", __version__, "3.1.0", [MarshmallowPlugin()], info={"description": _ABOUT}, **security)
    scheme = {"type": "http", "scheme": "bearer", "description": "Needed when the server has a token set."}
    spec.components.security_scheme("bearer", scheme)
    for name, place in _NOTEBOOK.items():
        pattern = {"type": "string", "pattern": f"^{NOTEBOOK_NAME.pattern}$"}
        picks = "The notebook. If none is named, it is the token's own, or `default`."
        spec.components.parameter(name, place, {"description": picks, "schema": pattern})
    for status, cause in _FAILURES.items():
        spec.components.response(f"Error{status}", {"description": cause, "content": _json("Failure")})
    types = [replies.Failure, replies.Health]
    for group, members in operations.GROUPS.items():
        for operation in members:
            types.append(_reply_type(operation))
            variable = {"in": "path", "name": operation.variable, "schema": {"type": "string", "minLength": 1}}
            spec.path(
                operation.path.replace("<", "{").replace(">", "}"),
                operations={operation.method.lower(): _operation(operation) | {"tags": [group]}},
                parameters=[variable] if operation.variable else None,
            )
    _add_others(spec)

    described: Json = spec.to_dict()
    models = described["components"]["schemas"]
    # apispec gives no type to a field that can only be null.
    models["Edit"]["properties"]["original"]["type"] = "null"
    for name, model in msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")[1].items():
        models[name] = model | {"properties": {key: _typed(field) for key, field in model["properties"].items()}}
    return described


def _typed(field: Json) -> Json:
    """With a `type` where msgspec has only `anyOf` or `enum`. Generators of clients go by it."""
    for choice in field.pop("anyOf", ()):
        if "$ref" in choice:
            return field | {"anyOf": [choice, {"type": "null"}]}
        if choice != {"type": "null"}:
            field |= choice | {"type": [choice["type"], "null"]}
    if "enum" in field:
        field["type"] = "string"
    return field


def _reply_type(operation: Operation[Any]) -> Any:
    return Exported if operation is operations.EXPORT else operation.gives


def _operation(operation: Operation[Any]) -> Json:
    takes, parameters = operation.takes(), list[Any](_NOTEBOOK)
    described = {"operationId": operation.name, "summary": operation.summary, "responses": _responses(operation)}
    if operation is operations.IMPORT:
        described["requestBody"] = {"required": True, "content": {"application/octet-stream": _FILE}}
    if takes.fields and (operation.method == "GET" or operation is operations.IMPORT):
        parameters.insert(0, {"in": "query", "schema": takes})
    elif takes.fields:
        content = _json(takes, example=_example(takes))
        if operation is operations.REMEMBER:
            content["text/plain"] = _TEXT
        described["requestBody"] = {"required": any(f.required for f in takes.fields.values()), "content": content}
    return described | {"parameters": parameters}


def _example(takes: Schema) -> Json:
    """A body that works as it is. Left to itself, /docs would fill every other field with "string"."""
    return {name: field.metadata["examples"][0] for name, field in takes.fields.items() if "examples" in field.metadata}


def _responses(operation: Operation[Any]) -> Json:
    content = _json(_reply_type(operation).__name__)
    if "format" in operation.takes().fields:
        content["text/markdown" if operation is operations.EXPORT else "text/plain"] = _TEXT
    is_remember = operation is operations.REMEMBER
    successes = {"200": "A repeat.", "201": "A new note."} if is_remember else {"200": "Done."}
    replaces = is_remember or operation is operations.REPLACE
    names_note = replaces or operation.variable or "ids" in operation.arguments.fields
    applies = {404: names_note, 409: replaces, 413: operation.method != "GET", 507: operation.writes}
    failures = {str(status): f"Error{status}" for status in _FAILURES if applies.get(status, True)}
    return {status: {"description": said, "content": content} for status, said in successes.items()} | failures


def _json(schema: object, **more: object) -> Json:
    return {"application/json": {"schema": schema, **more}}


def _add_others(spec: APISpec) -> None:
    health = {
        "operationId": "health",
        "summary": "Say that the server is up. Needs no token.",
        "tags": ["server"],
        "security": [],
        "responses": {"200": {"description": "Up.", "content": _json("Health")}},
    }
    message = _json({"type": ["object", "array"]})
    call = _json({"type": "object"}, example={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    responses: Json = {
        "200": {"description": "The JSON-RPC reply.", "content": message},
        "202": {"description": "A notification was taken."},
        "400": {"description": "A JSON-RPC error, or a bad notebook name.", "content": message},
        "404": {"description": "A JSON-RPC error: there is no such method.", "content": message},
    }
    mcp = {
        "operationId": "mcp",
        "summary": "Speak the Model Context Protocol: one JSON-RPC message in, one out.",
        "tags": ["server"],
        "parameters": list(_NOTEBOOK),
        "requestBody": {"required": True, "content": call},
        "responses": responses | {str(status): f"Error{status}" for status in (401, 403, 413, 429)},
    }
    spec.path("/health", operations={"get": health})
    spec.path("/mcp", operations={"post": mcp})
