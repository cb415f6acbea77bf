"""Signing in with a token, and signing out."""

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from ...domain.errors import Unauthorized
from .. import access
from ..inputs import sent_form
from . import cookies, forms
from .auth import known_grant, refuse_outsiders, require_form_key
from .navigation import go_back, way_back
from .rendering import render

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
