"""The two cookies: the session, and the notice for the next page. The server keeps nothing.

A session is `expiry.nonce`, and once signed in `expiry.nonce.signature`. The token is the signature's key, so every
worker can check a session, none can after the token changes, and the token itself stays out of the browser.
"""

import hmac
import json
import re
import secrets
from contextlib import suppress
from datetime import timedelta
from typing import Any

from flask import Response, after_this_request, g, request
from itsdangerous import BadData, URLSafeSerializer

from ...config import Grant
from .. import access

LIFE = timedelta(days=30)

_SESSION = re.compile(r"(\d{1,12})\.[\w-]{22}(\.[0-9a-f]{64})?", re.ASCII)
_NOTICE_LIFE = timedelta(minutes=1)
_MOST_NOTICE = 3200  # bytes. By default nginx takes 4 KiB for all the headers of a reply.


def signed_in() -> Grant | None:
    held = _SESSION.fullmatch(_read("session"))
    if not held or not held[2] or int(held[1]) <= access.service().clock().timestamp():
        return None
    claim, _, signature = held[0].rpartition(".")
    grants = access.service().settings.grants
    return next((grant for grant in grants if hmac.compare_digest(_sign(grant.token, claim), signature)), None)


def new_session(grant: Grant | None = None) -> str:
    """Signing in or out always makes a new session, so that one which someone else planted gains nothing."""
    claim = f"{int((access.service().clock() + LIFE).timestamp())}.{secrets.token_urlsafe(16)}"
    issued = g.new_session = f"{claim}.{_sign(grant.token, claim)}" if grant else claim
    _write("session", issued, LIFE)
    return issued


def form_key(purpose: str = "form") -> str:
    """The CSRF token. Only a page that we sent to this browser can know it, whether or not the server has a token."""
    return _sign(_session(), purpose)


def is_form_key(given: object, purpose: str = "form") -> bool:
    return isinstance(given, str) and hmac.compare_digest(given.encode(errors="replace"), form_key(purpose).encode())


def leave_notice(notice: dict[str, Any]) -> bool:
    """Leave it for the next page, and return True, unless it is too long for a cookie."""
    sealed = URLSafeSerializer(_session(), serializer=json).dumps(notice)
    if fits := len(sealed) <= _MOST_NOTICE:
        _write("notice", sealed, _NOTICE_LIFE)
    return fits


def notice() -> dict[str, Any]:
    """The notice for this page, which no later page gets."""
    if "notice" not in g and (sealed := _read("notice")):
        _write("notice", "", timedelta(0))
        with suppress(BadData):
            g.notice = URLSafeSerializer(_session(), serializer=json).loads(sealed)
    return dict(g.setdefault("notice", {}))


def is_https() -> bool:
    """A proxy usually ends the TLS, so its header is believed. A false one only makes the caller's own cookie fail."""
    is_public = (access.service().settings.public_url or "").startswith(f"https://{request.host}")
    return is_public or request.is_secure or request.headers.get("X-Forwarded-Proto", "").startswith("https")


def _session() -> str:
    held: str = g.get("new_session") or _read("session")
    return held if _SESSION.fullmatch(held) else new_session()


def _sign(key: str, message: str) -> str:
    return hmac.new(key.encode(), f"ebbnote dashboard {message}".encode(), "sha256").hexdigest()


def _name(kind: str) -> str:
    """Browsers share cookies among a host's ports, so two servers on localhost would sign each other out."""
    port = re.search(r":(\d{1,5})$", request.headers.get("Host", ""), re.ASCII)
    return f"ebbnote-{kind}-{port[1]}" if port else f"ebbnote-{kind}"


def _read(kind: str) -> str:
    return request.cookies.get(_name(kind), "")


def _write(kind: str, value: str, life: timedelta) -> None:
    @after_this_request
    def set_cookie(response: Response) -> Response:
        # Strict would show the sign-in page to someone who is signed in and follows a link here.
        path = request.script_root or "/"
        response.set_cookie(_name(kind), value, life, path=path, httponly=True, samesite="Lax", secure=is_https())
        return response
