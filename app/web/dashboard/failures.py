"""Every failure on the dashboard as a page. None of them needs the store."""

from flask import redirect, request, url_for
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from ...domain.errors import EbbnoteError, Unauthorized, Unavailable, unexpected
from .auth import here
from .rendering import render

_TITLES = {
    400: "That did not work",
    401: "Signed out",
    403: "Not allowed",
    404: "Nothing here",
    409: "That did not work",
    413: "Too large",
    429: "Too many requests",
    503: "Not just now",
    507: "The disk is full",
}


def as_page(error: Exception) -> Response:
    if isinstance(error, Unauthorized) and request.method != "POST":
        return redirect(url_for("dashboard.sign_in.page", back=None if here() == "/" else here()), 303)
    status, message = _cause(error)
    title = _TITLES.get(status, "Something went wrong")
    response = render("failure", status, title=title, message=message)
    if isinstance(error, Unavailable):
        response.headers["Retry-After"] = str(error.retry_after)
    return response


def _cause(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        messages = {
            404: "There is no page at this address.",
            429: f"The rate limit of {error.description} is used up. Wait a little, then load the page again.",
        }
        status = error.code or 500
        return status, messages.get(status, str(error.description))
    known = error if isinstance(error, EbbnoteError) else unexpected(error)
    return known.status, str(known)
