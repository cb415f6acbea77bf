"""Every failure on the dashboard as a page. None of them needs the store, or loses what was typed."""

from contextlib import suppress
from typing import Any

from flask import redirect, request, url_for
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from ...domain.errors import Conflict, EbbnoteError, Invalid, NotFound, Unauthorized, Unavailable, unexpected
from ..inputs import FORM
from . import forms, notices, sign_in, wording
from .auth import here, refuse_outsiders, sent_form, way_back
from .rendering import render

_TITLES = {
    400: "That did not work",
    403: "Not allowed",
    404: "Nothing here",
    409: "That did not work",
    413: "Too large",
    429: "Too many requests",
    503: "Not just now",
    507: "The disk is full",
}


def as_page(error: Exception) -> Response:
    form = _own_form()
    status, message = _cause(error)
    if isinstance(error, Unauthorized):
        if request.method == "POST":
            return sign_in.refusal(message, form)
        back = None if here() == url_for("dashboard.home.page") else here()
        return redirect(url_for("dashboard.sign_in.page", back=back), 303)
    if "back" in form and isinstance(error, Invalid | Conflict):
        return notices.go_back(problem=message, status=status)
    title = _TITLES.get(status, "Something went wrong")
    draft = forms.draft(form)
    if isinstance(error, NotFound) and "editing" in draft:  # its note is gone, so the typing can only be a new one
        draft = forms.draft({name: form[name] for name in forms.FIELDS if name in form and name in (*draft, "text")})
    notice = {"problem": message, "draft": draft}
    response = render("outcome", status, title=title, notice=notice, back=way_back(form.get("back")))
    if isinstance(error, Unavailable):
        response.headers["Retry-After"] = str(error.retry_after)
    return response


def _own_form() -> dict[str, Any]:
    """The form that failed, if it came from our page and can be read. An upload is left unread."""
    with suppress(EbbnoteError):
        refuse_outsiders()
        if request.method == "POST" and request.mimetype == FORM:
            return sent_form()
    return {}


def _cause(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        messages = {
            404: "There is no page at this address.",
            429: f"The rate limit of {error.description} is used up. Wait a little, then load the page again.",
        }
        status = error.code or 500
        return status, messages.get(status, str(error.description))
    if isinstance(error, NotFound):
        return error.status, "That has been forgotten, or is in another notebook."
    known = error if isinstance(error, EbbnoteError) else unexpected(error)
    return known.status, wording.problem(known)
