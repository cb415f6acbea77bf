"""Who may call, and which notebook they get."""

import hmac
import re
from ipaddress import ip_address
from typing import cast
from urllib.parse import urlsplit

from flask import current_app, request
from werkzeug.local import LocalProxy
from werkzeug.urls import iri_to_uri

from ..api.schemas import notebook_name
from ..config import DEFAULT_NOTEBOOK, Grant
from ..domain.errors import Forbidden, Invalid, Unauthorized
from ..service import OpenMemory, Service
from . import limits

# With no token set, whoever sits at this machine is the owner.
LOCAL_OWNER = Grant("")
OAUTH_SCOPE = "notes"  # the only one. What a client may do is chosen on the consent page.

_HOSTED_CLIENTS = ("https://claude.ai", "https://claude.com", "https://chatgpt.com", "https://chat.openai.com")
# A proxy on this machine connects from loopback on behalf of the whole world, and gives itself away with these.
_PROXY_HEADER = re.compile("HTTP_(FORWARDED|X_FORWARDED_|X_REAL_IP|VIA|FLY_CLIENT_IP|CF_CONNECTING_IP|TRUE_CLIENT_IP)")

service = cast(Service, LocalProxy(lambda: current_app.extensions["ebbnote"]))


def admit() -> Grant:
    """What the caller of an API route may do."""
    if not service.settings.grants:
        refuse_foreign_pages()
        refuse_strangers()
        return LOCAL_OWNER
    if not (request.path == "/mcp" and request.origin in _HOSTED_CLIENTS):
        refuse_foreign_pages()
    if grant := bearer():
        return grant
    cause = "This token is not known" if "Authorization" in request.headers else "This server needs a token"
    raise Unauthorized(f"{cause}. Send the header `Authorization: Bearer TOKEN` with the value of EBBNOTE_TOKEN.")


def bearer() -> Grant | None:
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer":
        return None
    if (grant := grant_for(token)) or not _takes_oauth():
        return grant
    from .oauth.tokens import verify

    verified = verify("access", token.strip())
    return verified[0] if verified else None


def grant_for(token: str) -> Grant | None:
    given = token.strip().encode(errors="replace")
    return next((one for one in service.settings.grants if hmac.compare_digest(one.token.encode(), given)), None)


def challenge() -> str:
    """The WWW-Authenticate header, from which a hosted client starts its sign-in."""
    metadata = iri_to_uri(f"{service.settings.public_url}/.well-known/oauth-protected-resource/mcp")
    return f'Bearer resource_metadata="{metadata}", scope="{OAUTH_SCOPE}"' if _takes_oauth() else "Bearer"


def _takes_oauth() -> bool:
    return request.path == "/mcp" and "oauth" in current_app.blueprints


def refuse_strangers() -> None:
    """With no token set, serve only this machine. The Host check stops a web page that points its own name here."""
    if service.settings.grants:
        return
    is_proxied = any(map(_PROXY_HEADER.match, request.environ))
    if is_proxied or not _is_loopback(request.remote_addr or "", request.headers.get("Host", "")):
        raise Forbidden(
            "With no token set, Ebbnote serves only direct calls to localhost. "
            "Start it with EBBNOTE_TOKEN set to a long random string, and send `Authorization: Bearer TOKEN`."
        )


def _is_loopback(address: str, host: str) -> bool:
    try:
        names = {address, urlsplit(f"//{host}").hostname or ""} - {"localhost"}
        return all(ip_address(name.removeprefix("::ffff:")).is_loopback for name in names)
    except ValueError:
        return False


def refuse_foreign_pages() -> None:
    site = request.headers.get("Sec-Fetch-Site")
    # A page cannot forge Sec-Fetch-Site, and it stays right behind a proxy that rewrites Host.
    if site == "same-origin":
        return
    own_hosts = (request.headers.get("Host", "").lower(), urlsplit(service.settings.public_url or "").netloc or None)
    is_own_origin = request.origin is None or request.origin.partition("://")[2].lower() in own_hosts
    if site not in (None, "none") or not is_own_origin:
        raise Forbidden("Requests made by other web pages are refused. Call Ebbnote from a program or its dashboard.")


def open_memory(grant: Grant) -> OpenMemory:
    """Once the request has arrived whole, and the server has room for it."""
    names = set(request.args.getlist("notebook") + request.headers.getlist("X-Notebook"))
    if len(names) > 1:
        raise Invalid.of_fields({"notebook": ["The request names two different notebooks. Name one."]})
    name = allowed_notebook(grant, names.pop() if names else None)
    limits.admit()
    return service.open(name, sees_conversations=grant.sees_conversations)


def allowed_notebook(grant: Grant, name: str | None) -> str:
    """The notebook of this name, if the token opens it. With no name, the token's own."""
    if name is None:
        return grant.notebook or DEFAULT_NOTEBOOK
    if grant.notebook not in (notebook_name(name), None):
        raise Forbidden(f"This token opens only the notebook {grant.notebook}.")
    return name


def require_writer(grant: Grant) -> None:
    if grant.read_only:
        raise Forbidden("This token may only read. Use one without :read to change notes.")


def require_owner(grant: Grant) -> None:
    if grant.notebook is not None:
        raise Forbidden("Only the owner's token, EBBNOTE_TOKEN, may list or delete notebooks.")
