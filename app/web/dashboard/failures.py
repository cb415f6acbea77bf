"""Every failure on the dashboard as a page. None of them needs the store, or loses what was typed."""

from collections.abc import Mapping
from contextlib import suppress

from flask import g
from werkzeug import Response

from ...domain.errors import Conflict, EbbnoteError, Invalid, NotFound, Unauthorized
from .. import errors
from ..inputs import sent_form
from . import forms, sign_in, wording
from .auth import refuse_outsiders
from .navigation import go_with_error, way_back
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


def as_page(raised: Exception) -> Response:
    error = errors.as_ours(raised)
    form = _own_form()
    if isinstance(error, Unauthorized):
        return sign_in.refusal(error, form)
    draft, back = forms.draft(form), way_back(form)
    if "back" in form and isinstance(error, Invalid | Conflict):
        return go_with_error(back, error, draft=draft)
    message = wording.problem(error)
    if isinstance(raised, NotFound):
        message = "That has been forgotten, or is in another notebook."
        if "editing" in draft:  # its note is gone, so the typing can only be a new one
            draft = forms.draft({name: form.get(name, "") for name in forms.FIELDS if name in (*draft, "text")})
    elif error.status == 404:
        message = "There is no page at this address."
    g.notice = {"problem": message, "status": error.status, "draft": draft}
    response = render("outcome", title=_TITLES.get(error.status, "Something went wrong"), back=back)
    response.headers.update(errors.headers(error))
    return response


def _own_form() -> Mapping[str, str]:
    """The form that failed, if it came from our page and can be read."""
    with suppress(EbbnoteError):
        refuse_outsiders()
        return sent_form()
    return {}
