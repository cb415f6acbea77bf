"""The two cookies: the session, and the notice for the next page. The server keeps nothing.

A session is a random string. Once signed in, it is also dated, and signed with the token. So every worker can check
a session, none can after the token changes, and the token itself stays out of the browser.
"""

import hashlib
import hmac
import json
import re
import secrets
from contextlib import suppress
from typing import Any

from flask import Response, after_this_request, g, request
from itsdangerous import BadData, URLSafeSerializer

from ...config import Grant
from ...domain.curve import DAY
from ..access import service

_SESSION_LIFE, _NOTICE_LIFE = 30 * DAY, 60  # seconds
_MOST_NOTICE = 3200  # bytes. By default nginx takes 4 KiB for all the headers of a reply.


def signed_in() -> Grant | None:
    for grant in service.settings.grants:
        with suppress(BadData):
            if _signer(grant.token).loads(_read("session"))["expires"] > service.clock().timestamp():
                return grant
    return None


def new_session(grant: Grant | None = None) -> str:
    """Signing in or out always makes a new session, so that one which someone else planted gains nothing."""
    session = secrets.token_urlsafe(16)
    if grant:
        session = _signer(grant.token).dumps({"id": session, "expires": service.clock().timestamp() + _SESSION_LIFE})
    g.new_session = session
    _write("session", session, _SESSION_LIFE)
    return session


def form_key(purpose: str = "form") -> str:
    """The CSRF token. Only a page that we sent to this browser can know it, whether or not the server has a token."""
    return hmac.new(_session().encode(), purpose.encode(), "sha256").hexdigest()


def is_form_key(given: object, purpose: str = "form") -> bool:
    return hmac.compare_digest(str(given).encode(errors="replace"), form_key(purpose).encode())


def leave_notice(notice: dict[str, Any]) -> bool:
    """Leave it for the next page, and return True, unless it is too long for a cookie."""
    signed = _signer(_session()).dumps(notice)
    if len(signed) > _MOST_NOTICE:
        return False
    _write("notice", signed, _NOTICE_LIFE)
    return True


def notice() -> dict[str, Any]:
    """The notice for this page, which no later page gets."""
    if "notice" not in g and _read("notice"):
        _write("notice", "", 0)
        with suppress(BadData):
            g.notice = _signer(_session()).loads(_read("notice"))
    return dict(g.setdefault("notice", {}))


def is_https() -> bool:
    """A proxy usually ends the TLS, so its header is believed. A false one only makes the caller's own cookie fail."""
    is_public = (service.settings.public_url or "").startswith(f"https://{request.host}")
    return is_public or request.is_secure or request.headers.get("X-Forwarded-Proto", "").startswith("https")


def _session() -> str:
    return g.get("new_session") or _read("session") or new_session()


def _signer(key: str) -> URLSafeSerializer:
    signing = {"digest_method": hashlib.sha256, "key_derivation": "hmac"}
    return URLSafeSerializer(key, "ebbnote dashboard", serializer=json, signer_kwargs=signing)


def _name(kind: str) -> str:
    """Browsers share cookies among a host's ports, so two servers on localhost would sign each other out."""
    port = re.search(r":(\d{1,5})$", request.headers.get("Host", ""), re.ASCII)
    return f"ebbnote-{kind}-{port[1]}" if port else f"ebbnote-{kind}"


def _read(kind: str) -> str:
    return request.cookies.get(_name(kind), "")


def _write(kind: str, value: str, seconds: int) -> None:
    @after_this_request
    def set_cookie(response: Response) -> Response:
        # Strict would show the sign-in page to someone who is signed in and follows a link here.
        path = request.script_root or "/"
        response.set_cookie(_name(kind), value, seconds, path=path, httponly=True, samesite="Lax", secure=is_https())
        return response
