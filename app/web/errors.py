"""Every failure as the one JSON shape."""

from typing import Any

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from ..api.replies import Cause, Failure
from ..domain.errors import EbbnoteError, Invalid, Unauthorized, Unavailable, unexpected
from .access import challenge
from .outputs import as_json

_CODES = {400: "invalid", 404: "not_found", 405: "method_not_allowed", 413: "too_large", 429: "rate_limited"}


def install(app: Flask) -> None:
    app.register_error_handler(EbbnoteError, _ours)
    app.register_error_handler(HTTPException, _flasks)
    app.register_error_handler(Exception, lambda error: _ours(unexpected(error)))


def _response(status: int, code: str, message: str, fields: dict[str, Any] | None = None) -> Response:
    cause = Cause(code, message.encode(errors="replace").decode(), fields or {} if code == "invalid" else None)
    return as_json(Failure(cause), status)


def _ours(error: EbbnoteError) -> Response:
    response = _response(error.status, error.code, str(error), error.fields if isinstance(error, Invalid) else None)
    if isinstance(error, Unavailable):
        response.headers["Retry-After"] = str(error.retry_after)
    if isinstance(error, Unauthorized):
        response.headers["WWW-Authenticate"] = challenge()
    return response


def _flasks(error: HTTPException) -> Response:
    status = error.code or 500
    allowed = ", ".join(sorted(error.valid_methods or ())) if isinstance(error, MethodNotAllowed) else ""
    messages = {
        404: "There is no such route. /docs lists them all.",
        405: f"This route does not take {request.method}. It takes {allowed}.",
        429: f"This token has used up its rate limit of {error.description}. Wait for the time in Retry-After.",
    }
    response = _response(status, _CODES.get(status, "error"), messages.get(status, str(error.description)))
    if allowed:
        response.headers["Allow"] = allowed
    return response
