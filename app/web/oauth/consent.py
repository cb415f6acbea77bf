"""The page on which the owner of a token lets a client in."""

from functools import partial
from typing import Any
from urllib.parse import urlsplit

from authlib.oauth2 import OAuth2Error
from flask import Response, render_template, request

from ...config import DEFAULT_NOTEBOOK, Grant
from ...domain.errors import Forbidden, Invalid, Unauthorized
from .. import access, inputs
from ..access import service
from ..dashboard import cookies
from .server import SERVER, as_sent
from .tokens import narrowed

_HEADERS = {
    # No form-action: browsers apply it to the redirect that follows, which leads to the client.
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
}


def respond() -> Response:
    try:
        if request.method == "POST":
            access.refuse_foreign_pages()
        asked = SERVER.get_consent_grant(as_sent(in_query=True))
    except OAuth2Error as error:
        return _page(400, problem=f"{error.description} ({error.error}) Start again from the app.")
    except Forbidden as error:
        # With no form: another site's POST brings no cookie, and a new one would end the dashboard's sign-in.
        return _page(error.status, problem=str(error))
    page = partial(_page, name=asked.client.name, redirect=urlsplit(asked.redirect_uri or ""))
    form: dict[str, Any] = {}
    if request.method != "POST":
        return page(200, form=form)
    try:
        form = inputs.body_fields()
        if not cookies.is_form_key(form.get("csrf"), _purpose()):
            raise Forbidden("This form is out of date, or cookies are off. Enter your token again.")
        grant = None if "deny" in form else _granted(form)
    except (Forbidden, Invalid, Unauthorized) as error:
        return page(error.status, form=form, problem=str(error))
    if grant and form.get("new_notebook") != grant.notebook and _is_new(str(grant.notebook)):
        return page(200, form=form, new_notebook=grant.notebook)
    return SERVER.create_authorization_response(asked.request, grant, asked)


def _granted(form: dict[str, Any]) -> Grant:
    grant = access.grant_for(str(form.get("token", "")))
    if grant is None:
        raise Unauthorized("This token is not known.")
    name = access.allowed_notebook(grant, str(form.get("notebook", "")).strip() or None)
    return narrowed(grant, name, bool(form.get("read_only")), bool(form.get("conversations")))


def _is_new(name: str) -> bool:
    """A mistyped name would leave the app with an empty memory. One that a token is for was not mistyped."""
    known = (DEFAULT_NOTEBOOK, *(grant.notebook for grant in service.settings.grants))
    return name not in known and not service.store.notebook(name).settings()


def _purpose() -> str:
    """A form's key is good for this very request alone."""
    return f"consent {sorted(request.args.items(multi=True))}"


def _page(status: int, **shown: Any) -> Response:
    page = render_template("consent.html", csrf=lambda: cookies.form_key(_purpose()), **shown)
    return Response(page, status, _HEADERS)
