"""Signing in with a token, and signing out."""

from collections.abc import Mapping
from typing import Any

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from .. import access
from . import cookies, forms, notices
from .auth import known_grant, refuse_outsiders, require_form_key, sent_form, way_back
from .rendering import render

bp = Blueprint("sign_in", __name__, url_prefix="/dashboard")
bp.before_request(refuse_outsiders)


@bp.get("/sign-in")
def page() -> Response:
    back = way_back(request.args.get("back"))
    if known_grant() or not access.service().settings.grants:
        return redirect(back, 303)
    return render("sign_in", back=back, notice=cookies.take_notice())


def refusal(problem: str, form: Mapping[str, Any]) -> Response:
    """The sign-in page, holding the typing of a form that was refused. Back cannot show a 401 that answered a form."""
    back, notice = way_back(form.get("back")), {"problem": problem, "status": 401, "draft": forms.draft(form)}
    if "back" in form and cookies.leave_notice(notice):
        return redirect(url_for("dashboard.sign_in.page", back=back, notebook=request.args.get("notebook")), 303)
    return render("sign_in", back=back, notice=notice)


@bp.post("/sign-in")
def sign_in() -> Response:
    form = _form_from_any_tab()
    grant = access.grant_for(str(form.get("token", "")).strip())
    if grant is None:
        return refusal("This token is not known.", form)
    cookies.new_session(grant)
    return notices.go_back("What you typed is below, and is not saved yet." if forms.draft(form) else "")


@bp.post("/sign-out")
def sign_out() -> Response:
    _form_from_any_tab()
    cookies.new_session()
    return redirect(url_for(".page"), 303)


def _form_from_any_tab() -> dict[str, str]:
    """An older tab holds the key of an older session. An Origin serves as well, since a foreign one was refused."""
    form = sent_form()
    if not request.origin:
        require_form_key(form.get("csrf"))
    return form
