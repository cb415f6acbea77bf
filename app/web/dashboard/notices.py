"""Saying what a form did on the page that follows it, and handing that page the typing that is not yet stored."""

from collections.abc import Sequence
from typing import Any

from flask import redirect
from werkzeug import Response

from . import cookies, forms
from .auth import sent_form, way_back
from .rendering import render


def go(address: str, message: str = "", warnings: Sequence[str] = (), **more: Any) -> Response:
    """`more` may hold the `draft`, a `problem` and its `status`, and what notice.html offers to do next."""
    notice = {"message": message, "warnings": list(warnings), **more}
    notice = {name: value for name, value in notice.items() if value}
    if not notice or cookies.leave_notice(notice):
        return redirect(address, 303)
    return render("outcome", notice=notice, back=address)


def go_back(message: str = "", warnings: Sequence[str] = (), **more: Any) -> Response:
    form = sent_form()
    return go(way_back(form.get("back")), message, warnings, draft=forms.draft(form), **more)
