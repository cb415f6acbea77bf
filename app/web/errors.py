"""Every failure as the one JSON shape."""

from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from ..api.replies import Cause, Failure
from ..domain.errors import EbbnoteError, Invalid, Unauthorized, Unavailable, error_with, unexpected
from .access import challenge
from .outputs import as_json

_CODES = {400: "invalid", 404: "not_found", 405: "method_not_allowed", 413: "too_large", 429: "rate_limited"}


def respond(raised: Exception) -> Response:
    error = as_ours(raised)
    message = str(error).encode(errors="replace").decode()
    fields = error.fields if isinstance(error, Invalid) else None
    response = as_json(Failure(Cause(error.code, message, fields)), error.status)
    response.headers.update(headers(raised))
    return response


def as_ours(raised: Exception) -> EbbnoteError:
    if not isinstance(raised, HTTPException):
        return raised if isinstance(raised, EbbnoteError) else unexpected(raised)
    messages = {
        404: "There is no such route. /docs lists them all.",
        405: f"This route does not take {request.method}. It takes {headers(raised).get('Allow')}.",
        429: f"The rate limit of {raised.description} is used up. Wait a little, then try again.",
    }
    status = raised.code or 500
    error = error_with(_CODES.get(status, "error"), messages.get(status, str(raised.description)), None)
    error.status = status
    return error


def headers(raised: Exception) -> dict[str, str]:
    if isinstance(raised, Unavailable):
        return {"Retry-After": str(raised.retry_after)}
    if isinstance(raised, MethodNotAllowed):
        return {"Allow": ", ".join(sorted(raised.valid_methods or ()))}
    return {"WWW-Authenticate": challenge()} if isinstance(raised, Unauthorized) else {}
