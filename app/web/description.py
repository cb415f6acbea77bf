"""The OpenAPI description, which flask-smorest makes from the routes' own schemas.

It is built on an application of its own, at the first request for it, so that starting costs nothing and the real
routes keep their own forgiving reading of bodies and their 400s.
"""

import inspect
from collections.abc import Iterable
from typing import Any

from flask import Flask
from flask_smorest import Api as Smorest
from flask_smorest import Blueprint
from marshmallow import Schema

from .. import __version__
from ..api import schemas
from ..config import NOTEBOOK_NAME
from . import health, mcp, reply_schemas
from .routes import Api, Route, View

Json = dict[str, Any]

_ABOUT = (
    "A memory for AI agents. Bodies may also be form fields. An unknown field in a request is refused; "
    "replies may gain fields."
)
_FAILURES = {
    400: ("invalid", "Bad input. Nothing was stored."),
    401: ("unauthorized", "The token is missing or unknown."),
    403: ("forbidden", "The token, the caller's address or the calling web page is not allowed."),
    404: ("not_found", "There is no such note."),
    409: ("conflict", "The note cannot be replaced."),
    413: ("too_large", "The body is too large."),
    429: ("rate_limited", "Over the rate limit; see Retry-After."),
    503: ("unavailable", "The store cannot be used now; see Retry-After."),
    507: ("disk_full", "The disk is full."),
}
_NOTEBOOK = {"notebook": "query", "X-Notebook": "header"}  # each way to name one, and its place
_TEXT = {"schema": {"type": "string"}}
_FILE = {"schema": {"type": "string", "format": "binary"}, "example": '{"notes": [{"text": "Tea is at four"}]}'}


class _Description(Smorest):  # type: ignore[misc]
    DEFAULT_ERROR_RESPONSE_NAME = None

    def _register_responses(self) -> None:
        """In place of flask-smorest's own errors, which the real routes never send."""
        for status, (code, cause) in _FAILURES.items():
            fields = {"fields": {"score": ["Must be from 0 to 1."]}} if code == "invalid" else {}
            body = {"schema": reply_schemas.Failure, "example": {"error": {"code": code, "message": cause, **fields}}}
            self.spec.components.response(f"Error{status}", {"description": cause, "content": _json(body)})


def describe(blueprints: Iterable[Api]) -> Json:
    app = Flask(__name__)
    app.config.update(API_TITLE="Ebbnote", API_VERSION=__version__, OPENAPI_VERSION="3.1.0")
    api = _Description(app, spec_kwargs={"info": {"description": _ABOUT}, "security": [{"bearer": []}, {}]})
    scheme = {"type": "http", "scheme": "bearer", "description": "Needed when the server has a token set."}
    api.spec.components.security_scheme("bearer", scheme)
    for name, place in _NOTEBOOK.items():
        pattern = {"type": "string", "pattern": f"^{NOTEBOOK_NAME.pattern}$"}
        picks = "The notebook. If none is named, it is the token's own, or `default`."
        api.spec.components.parameter(name, place, {"description": picks, "schema": pattern})
    for served in blueprints:
        group = Blueprint(served.name, __name__)
        for route, view in served.described:
            _add(group, route.method, route.path, view, _operation(route))
        api.register_blueprint(group)
    api.register_blueprint(_others())

    described: Json = api.spec.to_dict()
    models = described["components"]["schemas"]
    del models["PaginationMetadata"]
    # apispec adds "null" to the type of a field that allows it, even where that is its only type.
    models["Edit"]["properties"]["original"]["type"] = "null"
    for name in models.keys() & vars(reply_schemas).keys():
        del models[name]["additionalProperties"]
    return described


def _add(group: Blueprint, method: str, path: str, view: View, details: Json) -> None:
    def stand_in() -> None: ...

    stand_in.__doc__ = inspect.getdoc(view)
    name = view.__name__ + ("_by_post" if (method, path) == ("POST", "/ask") else "")
    group.route(path, methods=[method], endpoint=name)(group.doc(operationId=name, **details)(stand_in))


def _operation(route: Route) -> Json:
    operation: Json = {"parameters": list(_NOTEBOOK), "responses": _responses(route)}
    if route.takes_file:
        operation["requestBody"] = {"required": True, "content": {"application/octet-stream": _FILE}}
    if route.takes is schemas.Nothing:
        return operation
    takes = route.takes()
    if route.has_fields_in_body:
        content = _json({"schema": takes, "example": _example(takes)})
        content |= {"text/plain": _TEXT} if route.plain_text_as else {}
        operation["requestBody"] = {"required": any(f.required for f in takes.fields.values()), "content": content}
    else:
        operation["parameters"].insert(0, {"in": "query", "schema": takes})
    return operation


def _example(takes: Schema) -> Json:
    """A body that works as it is. Left to itself, /docs would fill every other field with "string"."""
    given = {
        name: field.metadata["examples"][0] for name, field in takes.fields.items() if "examples" in field.metadata
    }
    return given or {name: field.load_default for name, field in takes.fields.items()}


def _responses(route: Route) -> Json:
    def success(description: str) -> Json:
        content = _json({"schema": getattr(reply_schemas, route.gives)})
        return {
            "description": description,
            "content": content | ({route.also_gives: _TEXT} if route.also_gives else {}),
        }

    is_remember = route.takes is schemas.Remember
    done = {"200": success("A repeat."), "201": success("A new note.")} if is_remember else {"200": success("Done.")}
    names_note = is_remember or "<" in route.path or route.takes is schemas.Ids
    applies = {404: names_note, 409: is_remember, 413: route.method != "GET", 507: bool(route.changes)}
    return done | _failures(status for status in _FAILURES if applies.get(status, True))


def _failures(statuses: Iterable[int]) -> Json:
    return {str(status): f"Error{status}" for status in statuses}


def _json(body: Json) -> Json:
    return {"application/json": body}


def _others() -> Blueprint:
    group = Blueprint("server", __name__)
    up = {"description": "Up.", "content": _json({"schema": reply_schemas.Health})}
    _add(group, "GET", "/health", health.health, {"security": [], "responses": {"200": up}})

    message = _json({"schema": {"type": ["object", "array"]}})
    call = _json({"schema": {"type": "object"}, "example": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}})
    responses = {
        "200": {"description": "The JSON-RPC reply.", "content": message},
        "202": {"description": "A notification was taken."},
        "400": {"description": "A JSON-RPC error, or a bad notebook name.", "content": message},
        "404": {"description": "A JSON-RPC error: there is no such method.", "content": message},
    } | _failures((401, 403, 413, 429))
    details = {
        "parameters": list(_NOTEBOOK),
        "requestBody": {"required": True, "content": call},
        "responses": responses,
    }
    _add(group, "POST", "/mcp", mcp.mcp, details)
    return group
