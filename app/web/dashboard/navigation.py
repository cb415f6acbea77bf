"""Where a form leads, and the notice that tells the page there what the form did."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from flask import Response, g, make_response, redirect, request, url_for

from ...domain.errors import EbbnoteError
from ..inputs import sent_form
from . import cookies, forms, wording
from .rendering import render

_LONGEST_ADDRESS = 3500  # bytes. By default nginx takes 4 KiB for all the headers of a reply.

Page = Callable[[], Response]


def go(
    address: str, message: str = "", warnings: Sequence[str] = (), page: Page | None = None, **more: Any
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
    root = url_for("dashboard.read.home")
    address = fields.get("back", "")
    path = address.partition("?")[0]
    # A browser would follow these out of the dashboard.
    has_dots = ".." in path.lower().replace("%2e", ".").replace("\\", "/").split("/")
    is_ours = path == root or path.startswith(f"{root}dashboard/")
    if is_ours and address.isascii() and address.isprintable() and not has_dots:
        return address
    return url_for("dashboard.read.home", notebook=request.args.get("notebook"))
