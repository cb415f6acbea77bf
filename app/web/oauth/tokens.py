"""Codes and tokens that carry their own signed claims, so that a sign-in survives a wiped disk.

The key is the Ebbnote token that gave its consent, so changing that token ends all that it granted.
"""

import hashlib
import secrets
from contextlib import suppress
from typing import Any, Literal

from itsdangerous import BadData, URLSafeSerializer

from ...config import Grant
from ..access import service

TokenKind = Literal["code", "access", "refresh"]

LIFE: dict[TokenKind, int] = {"code": 120, "access": 3600, "refresh": 90 * 86_400}  # seconds
_SIGNING = {"digest_method": hashlib.sha256, "key_derivation": "hmac"}


def issue(kind: TokenKind, grant: Grant, **claims: Any) -> str:
    rights = {"notebook": grant.notebook, "read_only": grant.read_only, "conversations": grant.sees_conversations}
    expires = int(service.clock().timestamp()) + LIFE[kind]
    return _signer(grant, kind).dumps(claims | rights | {"id": secrets.token_hex(16), "expires": expires})


def verify(kind: TokenKind, token: str) -> tuple[Grant, dict[str, Any]] | None:
    """It gives no more than the granting token may do today."""
    for grant in service.settings.grants:
        with suppress(BadData, UnicodeError):
            claims = _signer(grant, kind).loads(token.encode("ascii"))
            if claims["expires"] > service.clock().timestamp() and grant.notebook in (None, claims["notebook"]):
                # A consent that did not offer conversations left no such claim.
                sees_conversations = claims.get("conversations", False)
                return narrowed(grant, claims["notebook"], claims["read_only"], sees_conversations), claims
    return None


def narrowed(grant: Grant, notebook: str, read_only: bool, sees_conversations: bool) -> Grant:
    return Grant(grant.token, notebook, grant.read_only or read_only, grant.sees_conversations and sees_conversations)


def _signer(grant: Grant, kind: TokenKind) -> URLSafeSerializer:
    """What it signs is good for one purpose, on one server."""
    return URLSafeSerializer(grant.token, f"ebbnote {kind} {service.settings.public_url}", signer_kwargs=_SIGNING)
