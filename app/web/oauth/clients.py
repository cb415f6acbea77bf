"""Dynamic registration. A client's id is its whole record, so the server keeps none.

The id is not keyed. Anyone may register any record, so a key would protect nothing, and one made from an Ebbnote token
would let strangers guess at that token offline. Codes and tokens are bound to the id, so an altered id gets nothing.
"""

import hashlib
import hmac
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec
from authlib.oauth2.rfc6749 import ClientMixin, InvalidClientError
from authlib.oauth2.rfc7591 import ClientRegistrationEndpoint, InvalidRedirectURIError
from itsdangerous import BadData
from itsdangerous.encoding import base64_decode, base64_encode

from . import GRANT_TYPES, server_metadata

_LONGEST_ID = 4000  # it travels in a URL
_CHECK = 16  # characters of a digest, which tell a damaged id
# No user name, backslash or space, on which a browser and the consent page might see different hosts.
_REDIRECT = re.compile(
    r"""(?: https://[\w.-]+(?::\d{1,5})?
      | (?P<loopback>http://(?:localhost|127\.0\.0\.1|\[::1\]))(?::\d{1,5})?
      # An app's own scheme, such as cursor://, but none that a browser handles itself.
      | (?!(?:https?|wss?|ftp|file|data|blob|about|javascript|vbscript|view-source):)
        [a-z][a-z0-9.+-]*:(?://[\w.-]+|(?=/\w))
    ) (?P<path>[/?][\w.~%!$&'()*+,;=:@/?-]*)?""",
    re.ASCII | re.VERBOSE,
)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


@dataclass(frozen=True)
class Client(ClientMixin):
    name: str
    redirect_uris: list[str]
    secret_digest: str | None
    nonce: str = field(default_factory=lambda: secrets.token_urlsafe(9))

    @property
    def is_safe(self) -> bool:
        has_safe_redirects = bool(self.redirect_uris) and all(map(_REDIRECT.fullmatch, self.redirect_uris))
        return has_safe_redirects and self.name == _shown(self.name)

    def get_client_id(self) -> str:
        record = base64_encode(msgspec.json.encode(self)).decode()
        return record + digest(record)[:_CHECK]

    def get_default_redirect_uri(self) -> str | None:
        return self.redirect_uris[0] if len(self.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str:
        return ""  # the owner chooses on the consent page, whatever was asked for

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return _comparable(redirect_uri) in map(_comparable, self.redirect_uris)

    def check_client_secret(self, client_secret: str) -> bool:
        return hmac.compare_digest(digest(client_secret).encode(), (self.secret_digest or "").encode())

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return (method == "none") == (self.secret_digest is None)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return True


def find(id: str) -> Client:
    with suppress(BadData, ValueError, RecursionError, msgspec.DecodeError):
        client = msgspec.json.decode(base64_decode(id[:-_CHECK]), type=Client)
        if client.get_client_id() == id and client.is_safe:
            return client
    raise InvalidClientError("The client is not registered.", status_code=401)  # at a 401, Claude registers again


class Registration(ClientRegistrationEndpoint[Client]):
    def authenticate_token(self, request: Any) -> bool:
        return True

    def get_server_metadata(self) -> dict[str, Any]:
        return server_metadata() | {"scopes_supported": None, "grant_types_supported": None}  # others are ignored

    def generate_client_info(self, request: Any, client_metadata: dict[str, Any] | None = None) -> dict[str, Any]:
        info = super().generate_client_info(request, client_metadata)
        given = client_metadata or {}
        secret_digest = digest(info["client_secret"]) if "client_secret" in info else None
        client = Client(_shown(given.get("client_name") or ""), given.get("redirect_uris") or [], secret_digest)
        if not client.is_safe or len(client.get_client_id()) > _LONGEST_ID:
            raise InvalidRedirectURIError("Give a few redirect_uris: https, http on loopback, or an app's own scheme.")
        return info | {"client_id": client.get_client_id(), "grant_types": GRANT_TYPES}

    def save_client(self, *_: Any, **__: Any) -> Any:
        """Its id is its record."""


def _shown(name: str) -> str:
    return "".join(filter(str.isprintable, name))[:80]


def _comparable(uri: str) -> tuple[str, ...]:
    """A program on the user's own machine listens on whatever port is free (RFC 8252)."""
    parts = _REDIRECT.fullmatch(uri)
    return (parts["loopback"], parts["path"]) if parts and parts["loopback"] else (uri,)
