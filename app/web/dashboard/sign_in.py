"""Trading a token for a pass, and giving the pass up."""

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from .. import access
from . import cookies
from .auth import known_grant, local_path, own_form, refuse_outsiders
from .rendering import render

bp = Blueprint("sign_in", __name__, url_prefix="/dashboard")
bp.before_request(refuse_outsiders)


@bp.get("/sign-in")
def page() -> Response:
    back = local_path(request.args.get("back"), "/")
    if known_grant() or not access.service().settings.grants:
        return redirect(back, 303)
    return render("sign_in", back=back)


@bp.post("/sign-in")
def sign_in() -> Response:
    form = own_form()
    back = local_path(form.get("back"), "/")
    grant = access.grant_for(str(form.get("token", "")).strip())
    if grant is None:
        return render("sign_in", 401, back=back, problem="This token is not known.")
    cookies.issue_pass(grant)
    return redirect(back, 303)


@bp.post("/sign-out")
def sign_out() -> Response:
    own_form()
    cookies.issue_pass()
    return redirect(url_for(".page"), 303)
