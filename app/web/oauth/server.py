"""Authlib's authorization server, over signed codes and tokens."""

import re
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from urllib.parse import urlsplit

from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2 import OAuth2Error
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, InvalidGrantError, RefreshTokenGrant
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oauth2.rfc9207 import IssuerParameter
from flask import Request, request

from ...config import Grant
from .. import inputs
from ..access import service
from . import AUTH_METHODS, clients, issuer, resource, tokens

_MOST_BYTES = 2**14  # in a body, which anyone may send
_PORT_SLASH_OR_QUERY = re.compile(r":(443|80)(?=/)|/?(\?.*)?$")  # resources that differ only in these are the same


@dataclass(frozen=True)
class _Credential:
    """A code or a refresh token that was found good, as Authlib wants it."""

    grant: Grant
    claims: dict[str, Any]
    scope: str | None  # whatever is asked for, since scopes decide nothing
    code_challenge: str | None
    code_challenge_method = "S256"

    def get_redirect_uri(self) -> str | None:
        return self.claims.get("redirect_uri")

    def get_scope(self) -> str | None:
        return self.scope

    def check_client(self, client: clients.Client) -> bool:
        return bool(self.claims["client"] == _bound(client))


def _bound(client: clients.Client) -> str:
    return clients.digest(client.get_client_id())[:32]


def _found(kind: tokens.TokenKind, token: str, asked: Any) -> _Credential | None:
    _check_resource(asked)
    found = tokens.verify(kind, token)
    return _Credential(*found, asked.payload.scope, found[1].get("challenge")) if found else None


def _spend(credential: _Credential) -> None:
    if not service.store.spend(credential.claims["id"], credential.claims["expires"], service.clock().timestamp()):
        raise InvalidGrantError("It has been used already.")


def _check_resource(asked: Any) -> None:
    named = [resource(), *asked.payload.datalist.get("resource", ())]
    if len({_PORT_SLASH_OR_QUERY.sub("", url.lower()) for url in named if url}) > 1:
        raise OAuth2Error("The resource must be EBBNOTE_PUBLIC_URL followed by /mcp.", error="invalid_target")


class _CodeGrant(AuthorizationCodeGrant[Any, Grant, Any]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS

    def validate_requested_scope(self) -> None:
        _check_resource(self.request)

    def generate_authorization_code(self) -> str:
        payload = self.request.payload
        claims = {"redirect_uri": payload.redirect_uri, "challenge": payload.data["code_challenge"]}
        return tokens.issue("code", self.request.user, client=_bound(self.client), **claims)

    def save_authorization_code(self, code: str, request: Any) -> None:
        pass

    def query_authorization_code(self, code: str, client: clients.Client) -> _Credential | None:
        found = _found("code", code, self.request)
        return found if found and found.check_client(client) else None

    def authenticate_user(self, authorization_code: _Credential) -> Grant:
        return authorization_code.grant

    def delete_authorization_code(self, authorization_code: _Credential) -> None:
        _spend(authorization_code)


class _RefreshGrant(RefreshTokenGrant[Any, Grant, Any]):
    TOKEN_ENDPOINT_AUTH_METHODS = AUTH_METHODS

    def authenticate_refresh_token(self, refresh_token: str) -> _Credential | None:
        return _found("refresh", refresh_token, self.request)

    def authenticate_user(self, refresh_token: _Credential) -> Grant:
        return refresh_token.grant

    def revoke_old_credential(self, refresh_token: _Credential) -> None:
        _spend(refresh_token)


class _Challenge(CodeChallenge):
    SUPPORTED_CODE_CHALLENGE_METHOD = ["S256"]  # noqa: RUF012

    def is_code_challenge_required(self, request: Any) -> bool:
        return True


class _Issuer(IssuerParameter):
    def get_issuer(self) -> str:
        return issuer()


def _new_tokens(client: clients.Client, user: Grant, **_: Any) -> dict[str, Any]:
    return {
        "token_type": "Bearer",
        "access_token": tokens.issue("access", user),
        "expires_in": tokens.LIFE["access"],
        "refresh_token": tokens.issue("refresh", user, client=_bound(client)),
    }


def as_sent(*, in_query: bool = False) -> Request:
    """The request's body or its query, at the public address. Authlib insists on TLS, which a proxy may have ended."""
    query = request.query_string if in_query else b""
    body = b"" if in_query else inputs.receive(_MOST_BYTES).read()
    public = urlsplit(issuer())
    address = {"wsgi.url_scheme": public.scheme, "HTTP_HOST": public.netloc, "QUERY_STRING": query.decode("latin-1")}
    return Request(request.environ | address | {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))})


SERVER: AuthorizationServer[Any, Grant] = AuthorizationServer(query_client=clients.find, save_token=lambda *_: None)
SERVER.defer_anonymous_errors = False  # the consent page shows them, and sends nobody on unasked
SERVER.register_token_generator("default", _new_tokens)
SERVER.register_grant(_CodeGrant, [_Challenge()])
SERVER.register_grant(_RefreshGrant)
SERVER.register_extension(_Issuer())
SERVER.register_endpoint(clients.Registration)
