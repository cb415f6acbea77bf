"""The dashboard: the same service and schemas, as pages for people. It works with no script."""

from flask import Blueprint, abort, redirect, url_for
from werkzeug import Response

# Importing a module of pages declares its routes.
from . import actions, auth, forgetting, home, moving, navigation, pages, sign_in  # noqa: F401

bp = Blueprint("dashboard", __name__, static_folder="static", static_url_path="/dashboard/static")
for part in (auth.readers, auth.writers, sign_in.bp):
    bp.register_blueprint(part)
bp.register_error_handler(Exception, navigation.failure_page)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer a form's Origin would be "null", and over plain HTTP that is all we have to go by.
    "Referrer-Policy": "same-origin",
}


@bp.get("/dashboard/")
def start() -> Response:
    return redirect(url_for(".read.home"))


@bp.route("/dashboard/<path:_rest>", methods=["GET", "POST"])
def elsewhere(_rest: str) -> Response:
    """A wrong address under /dashboard gets a page, not the API's JSON."""
    abort(404)


@bp.after_request
def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
