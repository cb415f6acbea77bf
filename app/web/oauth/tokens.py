"""Codes and tokens that carry their own signed claims, so that a sign-in survives a wiped disk.

The key is the Ebbnote token that gave its consent, so changing that token ends all that it granted.
"""

import hashlib
import secrets
from contextlib import suppress
from typing import Any, Literal

from itsdangerous import BadData, URLSafeSerializer

from ...config import Grant
from ...service import Service

TokenKind = Literal["code", "access", "refresh"]
Claims = dict[str, Any]

LIFE: dict[TokenKind, int] = {"code": 120, "access": 3600, "refresh": 90 * 86_400}  # seconds


def _signer(service: Service, key: str, kind: TokenKind) -> URLSafeSerializer:
    """What it signs is good for one purpose, on one server."""
    salt = f"ebbnote {kind} {service.settings.public_url}"
    return URLSafeSerializer(key, salt, signer_kwargs={"digest_method": hashlib.sha256, "key_derivation": "hmac"})


def issue(service: Service, kind: TokenKind, grant: Grant, **claims: Any) -> str:
    claims |= {"notebook": grant.notebook, "read_only": grant.read_only, "conversations": grant.sees_conversations}
    claims |= {"id": secrets.token_hex(16), "expires": int(service.clock().timestamp()) + LIFE[kind]}
    return _signer(service, grant.token, kind).dumps(claims)


def verify(service: Service, kind: TokenKind, token: str) -> tuple[Grant, Claims] | None:
    """It gives no more than the granting token may do today."""
    for grant in service.settings.grants if token.isascii() else ():
        with suppress(BadData):
            claims = _signer(service, grant.token, kind).loads(token)
            if claims["expires"] > service.clock().timestamp() and grant.notebook in (None, claims["notebook"]):
                # A consent that did not offer conversations left no such claim.
                sees_conversations = claims.get("conversations", False)
                return narrowed(grant, claims["notebook"], claims["read_only"], sees_conversations), claims
    return None


def narrowed(grant: Grant, notebook: str, read_only: bool, sees_conversations: bool) -> Grant:
    return Grant(grant.token, notebook, grant.read_only or read_only, grant.sees_conversations and sees_conversations)
