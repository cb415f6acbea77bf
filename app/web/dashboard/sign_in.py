"""Signing in with a token, and signing out."""

from collections.abc import Mapping
from functools import partial

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from ...domain.errors import Unauthorized
from .. import access
from ..inputs import sent_form
from . import cookies, forms
from .auth import known_grant, refuse_outsiders, require_form_key
from .navigation import go_back, go_with_error, way_back
from .rendering import here, render

bp = Blueprint("sign_in", __name__, url_prefix="/dashboard")


@bp.before_request
def _admit_any_tab() -> None:
    """An older tab holds the key of an older session. An Origin serves as well, since a foreign one is refused."""
    refuse_outsiders()
    if request.method == "POST" and not request.origin:
        require_form_key(sent_form().get("csrf"))


@bp.get("/sign-in")
def page() -> Response:
    if known_grant() or not access.service.settings.grants:
        return redirect(way_back(request.args), 303)
    return render("sign_in", back=way_back(request.args))


def refusal(error: Unauthorized, form: Mapping[str, str]) -> Response:
    """Lead to the sign-in page, with the typing of a form that was refused."""
    if request.method != "POST":
        wanted = None if here() == url_for("dashboard.read.home") else here()
        return redirect(url_for("dashboard.sign_in.page", back=wanted), 303)
    back = way_back(form)
    address = url_for("dashboard.sign_in.page", back=back, notebook=request.args.get("notebook"))
    return go_with_error(address, error, draft=forms.draft(form), page=partial(render, "sign_in", back=back))


@bp.post("/sign-in")
def sign_in() -> Response:
    grant = access.grant_for(sent_form().get("token", ""))
    if grant is None:
        raise Unauthorized("This token is not known.")
    cookies.new_session(grant)
    return go_back("What you typed is below, and is not saved yet." if forms.draft(sent_form()) else "")


@bp.post("/sign-out")
def sign_out() -> Response:
    cookies.new_session()
    return redirect(url_for(".page"), 303)
