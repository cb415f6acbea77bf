"""What a browser holds for us: a pass, and the notice for its next page. The server keeps nothing.

A pass is `expiry.nonce`, and once signed in `expiry.nonce.signature`. The token is the signature's key, so every
worker can check a pass, none can after the token changes, and the token itself stays out of the browser.
"""

import hmac
import re
import secrets
from datetime import timedelta
from typing import Any

from flask import Response, after_this_request, g, request
from itsdangerous import BadData, URLSafeSerializer

from ...config import Grant
from .. import access

LIFE = timedelta(days=30)

_PASS = re.compile(r"(\d{1,12})\.[\w-]{22}(\.[0-9a-f]{64})?", re.ASCII)
_NOTICE_LIFE = timedelta(minutes=1)


def signed_in() -> Grant | None:
    held = _PASS.fullmatch(_read("pass"))
    if not held or not held[2] or int(held[1]) <= access.service().clock().timestamp():
        return None
    claim, _, signature = held[0].rpartition(".")
    grants = access.service().settings.grants
    return next((grant for grant in grants if hmac.compare_digest(_sign(grant.token, claim), signature)), None)


def issue_pass(grant: Grant | None = None) -> str:
    """Always a new one, so that a pass planted before the sign-in is worth nothing after it."""
    claim = f"{int((access.service().clock() + LIFE).timestamp())}.{secrets.token_urlsafe(16)}"
    issued = g.issued_pass = f"{claim}.{_sign(grant.token, claim)}" if grant else claim
    _write("pass", issued, LIFE)
    return issued


def form_key() -> str:
    """Against CSRF. Only a page that we sent to this browser can know it, whether or not the server has a token."""
    return _sign(_pass(), "form")


def is_form_key(given: object) -> bool:
    return isinstance(given, str) and hmac.compare_digest(given.encode(errors="replace"), form_key().encode())


def leave_notice(notice: dict[str, Any]) -> None:
    """It holds a message, warnings and ids. The notes themselves are looked up again for the page."""
    _write("notice", URLSafeSerializer(_pass()).dumps(notice), _NOTICE_LIFE)


def take_notice() -> dict[str, Any]:
    if not (sealed := _read("notice")):
        return {}
    _write("notice", "", timedelta(0))
    try:
        return dict(URLSafeSerializer(_pass()).loads(sealed))
    except BadData:
        return {}


def is_https() -> bool:
    """A host's proxy usually ends the TLS. Whoever lies about that only locks themselves out."""
    return request.is_secure or request.headers.get("X-Forwarded-Proto", "").startswith("https")


def _pass() -> str:
    held: str = g.get("issued_pass") or _read("pass")
    return held if _PASS.fullmatch(held) else issue_pass()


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
        response.set_cookie(_name(kind), value, life, httponly=True, samesite="Lax", secure=is_https())
        return response
