"""Where a form or a failure leads, and the notice that tells the page there what happened."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from flask import Response, g, make_response, redirect, request, url_for

from ...domain.errors import Conflict, EbbnoteError, Invalid, NotFound, Unauthorized
from .. import errors
from ..inputs import sent_form
from . import cookies, forms, wording
from .auth import refuse_outsiders
from .rendering import here, render

_LONGEST_ADDRESS = 3500  # bytes. By default nginx takes 4 KiB for all the headers of a reply.

RenderPage = Callable[[], Response]


def go(
    address: str, message: str = "", warnings: Sequence[str] = (), page: RenderPage | None = None, **more: Any
) -> Response:
    """Redirect, so that Back and reload do nothing twice.

    If the address or the notice is too long for that, answer with `page`, or with a page that only has the notice.
    `more` may hold the `draft` that is not stored yet, and what notice.html offers to do next.
    """
    notice = {"message": message, "warnings": list(warnings), **more}
    g.notice = {name: value for name, value in notice.items() if value}
    if len(address) < _LONGEST_ADDRESS and (not g.notice or cookies.leave_notice(g.notice)):
        return make_response(redirect(address, 303))
    return page() if page else render("outcome", back=address)


def go_back(message: str = "", warnings: Sequence[str] = (), **more: Any) -> Response:
    return go(way_back(sent_form()), message, warnings, draft=forms.draft(sent_form()), **more)


def go_with_error(address: str, error: EbbnoteError, **more: Any) -> Response:
    return go(address, problem=wording.problem(error), status=error.status, **more)


def way_back(fields: Mapping[str, str]) -> str:
    """The address that a form or a link names as `back`, unless it leads off the dashboard. Otherwise the home page."""
    root, address = url_for("dashboard.read.home"), fields.get("back", "")
    path = address.partition("?")[0]
    # A browser would follow these out of the dashboard.
    has_dots = ".." in path.lower().replace("%2e", ".").replace("\\", "/").split("/")
    is_ours = path == root or path.startswith(f"{root}dashboard/")
    if is_ours and address.isascii() and address.isprintable() and not has_dots:
        return address
    return url_for("dashboard.read.home", notebook=request.args.get("notebook"))


def failure_page(raised: Exception) -> Response:
    """It never needs the store, or loses what was typed."""
    error, form = errors.as_ours(raised), _own_form()
    if isinstance(error, Unauthorized):
        return _to_sign_in(error, form)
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
    response = render("outcome", back=back)
    response.headers.update(errors.headers(error))
    return response


def _own_form() -> Mapping[str, str]:
    """The form that failed, if it came from our page and can be read."""
    with suppress(EbbnoteError):
        refuse_outsiders()
        return sent_form()
    return {}


def _to_sign_in(error: Unauthorized, form: Mapping[str, str]) -> Response:
    if request.method != "POST":
        wanted = None if here() == url_for("dashboard.read.home") else here()
        return make_response(redirect(url_for("dashboard.sign_in.page", back=wanted), 303))
    back = way_back(form)
    address = url_for("dashboard.sign_in.page", back=back, notebook=request.args.get("notebook"))
    return go_with_error(address, error, draft=forms.draft(form), page=partial(render, "sign_in", back=back))
