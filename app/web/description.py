"""The OpenAPI description, which flask-smorest makes from the routes' own schemas.

It is built on an application of its own, at the first request for it, so that starting costs nothing and the real
routes keep their own forgiving reading of bodies and their 400s.
"""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from flask import Flask
from flask_smorest import Api as Smorest
from flask_smorest import Blueprint

from .. import __version__, schemas
from ..config import NOTEBOOK_NAME
from . import health, mcp, reply_schemas
from .routes import Api, Route, View

_NOTEBOOK = {"type": "string", "pattern": f"^{NOTEBOOK_NAME.pattern}$"}
_PICKS = "The notebook; `default` if none is named."
_COMMON = [
    {"name": "notebook", "in": "query", "description": _PICKS, "schema": _NOTEBOOK},
    {"name": "X-Notebook", "in": "header", "description": _PICKS, "schema": _NOTEBOOK},
]
_FAILURES = {
    400: "Bad input. Nothing was stored.",
    401: "The token is missing or unknown.",
    403: "The token, the caller's address or the calling web page is not allowed.",
    404: "There is no such note.",
    409: "The note cannot be replaced.",
    413: "The body is too large.",
    429: "Over the rate limit; see Retry-After.",
    503: "The store cannot be used now; see Retry-After.",
    507: "The disk is full.",
}
_TEXT = {"schema": {"type": "string"}}


def describe(blueprints: Iterable[Api]) -> dict[str, Any]:
    app = Flask(__name__)
    app.config.update(API_TITLE="Ebbnote", API_VERSION=__version__, OPENAPI_VERSION="3.1.0")
    about = {"description": "A memory for AI agents. Bodies may also be form fields; unknown fields are refused."}
    api = _Description(app, spec_kwargs={"info": about, "security": [{"bearer": []}, {}]})
    scheme = {"type": "http", "scheme": "bearer", "description": "Needed when the server has a token set."}
    api.spec.components.security_scheme("bearer", scheme)
    for served in blueprints:
        group = Blueprint(served.name, __name__)
        for route, view in served.described:
            _add_route(group, route, view)
        api.register_blueprint(group)
    api.register_blueprint(_others())
    return dict(api.spec.to_dict())


class _Description(Smorest):  # type: ignore[misc]
    DEFAULT_ERROR_RESPONSE_NAME = None
    ERROR_SCHEMA = reply_schemas.Failure


def _stand_in(view: View) -> Callable[..., None]:
    def operation() -> None: ...

    operation.__name__, operation.__doc__ = view.__name__, inspect.getdoc(view)
    return operation


def _failing(group: Blueprint, operation: Any, statuses: Iterable[int]) -> Any:
    for status in statuses:
        operation = group.alt_response(status, schema=reply_schemas.Failure, description=_FAILURES[status])(operation)
    return operation


def _add_route(group: Blueprint, route: Route, view: View) -> None:
    operation = _stand_in(view)
    name = view.__name__ + ("_by_post" if (route.path, route.method) == ("/ask", "POST") else "")
    extra: dict[str, Any] = {"operationId": name, "parameters": _COMMON}
    if route.takes is not schemas.Nothing:
        operation = group.arguments(route.takes, location="json" if route.has_fields_in_body else "query")(operation)
        del operation._apidoc["arguments"]["responses"]  # webargs' 422, which the real route never sends
    if route.takes_file:
        file = {"schema": {"type": "string", "format": "binary"}, "example": '{"notes": [{"text": "Tea at four"}]}'}
        extra["requestBody"] = {"required": True, "content": {"application/octet-stream": file}}
    elif route.plain_text_as:
        extra["requestBody"] = {"content": {"text/plain": _TEXT}}
    if route.also_gives:
        extra["responses"] = {"200": {"content": {route.also_gives: _TEXT}}}

    reply = getattr(reply_schemas, route.gives)
    is_remember = route.takes is schemas.Remember
    operation = group.response(200, reply, description="A repeat." if is_remember else "Done.")(operation)
    if is_remember:
        operation = group.alt_response(201, schema=reply, description="A new note.", success=True)(operation)
    names_note = is_remember or "<" in route.path or route.takes is schemas.Ids
    applies = {404: names_note, 409: is_remember, 413: route.method != "GET", 507: bool(route.changes)}
    operation = _failing(group, operation, (status for status in _FAILURES if applies.get(status, True)))
    group.route(route.path, methods=[route.method], endpoint=name)(group.doc(**extra)(operation))


def _others() -> Blueprint:
    group = Blueprint("server", __name__)
    operation = group.response(200, reply_schemas.Health, description="Up.")(_stand_in(health.health))
    group.route("/health")(group.doc(operationId="health", security=[])(operation))

    anything: dict[str, Any] = {"application/json": {"schema": {"type": ["object", "array"]}}}
    example = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    details = group.doc(
        operationId="mcp",
        parameters=_COMMON,
        requestBody={
            "required": True,
            "content": {"application/json": {"schema": {"type": "object"}, "example": example}},
        },
        responses={
            "200": {"description": "The JSON-RPC reply.", "content": anything},
            "202": {"description": "A notification was taken."},
            "400": {"description": "A JSON-RPC error, or a bad notebook name.", "content": anything},
            "404": {"description": "A JSON-RPC error: there is no such method.", "content": anything},
        },
    )
    group.route("/mcp", methods=["POST"])(details(_failing(group, _stand_in(mcp.mcp), (401, 403, 413, 429))))
    return group
