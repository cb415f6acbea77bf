"""Who may call, and which notebook they get."""

import hmac
import re
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import current_app, request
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


def service() -> Service:
    found: Service = current_app.extensions["ebbnote"]
    return found


def admit() -> Grant:
    """What the caller of an API route may do."""
    grants = service().settings.grants
    if not (grants and request.path == "/mcp" and request.origin in _HOSTED_CLIENTS):
        refuse_foreign_pages()
    if not grants:
        refuse_strangers()
        return LOCAL_OWNER
    if grant := bearer():
        return grant
    cause = "This token is not known" if "Authorization" in request.headers else "This server needs a token"
    raise Unauthorized(f"{cause}. Send the header `Authorization: Bearer TOKEN` with the value of EBBNOTE_TOKEN.")


def bearer() -> Grant | None:
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() != "bearer":
        return None
    if (grant := grant_for(token.strip())) or not _takes_oauth():
        return grant
    from .oauth.tokens import verify

    found = verify(service(), "access", token.strip())
    return found[0] if found else None


def challenge() -> str:
    """The WWW-Authenticate header, from which a hosted client starts its sign-in."""
    metadata = f"{service().settings.public_url}/.well-known/oauth-protected-resource/mcp"
    return f'Bearer resource_metadata="{iri_to_uri(metadata)}", scope="{OAUTH_SCOPE}"' if _takes_oauth() else "Bearer"


def _takes_oauth() -> bool:
    return request.path == "/mcp" and "oauth" in current_app.blueprints


def grant_for(token: str) -> Grant | None:
    given = token.encode(errors="replace")
    return next((g for g in service().settings.grants if hmac.compare_digest(g.token.encode(), given)), None)


def refuse_strangers() -> None:
    """With no token set, serve only this machine. The Host check stops a web page that points its own name here."""
    if service().settings.grants:
        return
    environ = request.environ
    is_proxied = any(map(_PROXY_HEADER.match, environ))
    if is_proxied or not _is_loopback(environ.get("REMOTE_ADDR", ""), environ.get("HTTP_HOST", "")):
        raise Forbidden(
            "With no token set, Ebbnote serves only direct calls to localhost. "
            "Start it with EBBNOTE_TOKEN set to a long random string, and send `Authorization: Bearer TOKEN`."
        )


def refuse_foreign_pages() -> None:
    site, origin = request.environ.get("HTTP_SEC_FETCH_SITE"), request.environ.get("HTTP_ORIGIN")
    # A page cannot forge Sec-Fetch-Site, and it stays right behind a proxy that rewrites Host.
    if site == "same-origin" or (site is None and origin is None):
        return
    own_hosts = (request.headers.get("Host", "").lower(), urlsplit(service().settings.public_url or "").netloc or None)
    is_own_origin = origin is None or origin.partition("://")[2].lower() in own_hosts
    if site not in (None, "none") or not is_own_origin:
        raise Forbidden("Requests made by other web pages are refused. Call Ebbnote from a program or its dashboard.")


def open_memory(grant: Grant) -> OpenMemory:
    """Once the request has arrived whole, and the server has room for it."""
    names = set(request.args.getlist("notebook") + request.headers.getlist("X-Notebook"))
    if len(names) > 1:
        raise Invalid.of_fields({"notebook": ["The request names two different notebooks. Name one."]})
    name = notebook_name(names.pop()) if names else grant.notebook or DEFAULT_NOTEBOOK
    require_notebook(grant, name)
    limits.admit()
    return service().open(name, sees_conversations=grant.sees_conversations)


def require_notebook(grant: Grant, name: str) -> None:
    if grant.notebook not in (None, name):
        raise Forbidden(f"This token opens only the notebook {grant.notebook}.")


def require_writer(grant: Grant) -> None:
    if grant.read_only:
        raise Forbidden("This token may only read. Use one without :read to change notes.")


def require_owner(grant: Grant) -> None:
    if grant.notebook is not None:
        raise Forbidden("Only the owner's token, EBBNOTE_TOKEN, may list or delete notebooks.")


@lru_cache(maxsize=16)
def _is_loopback(address: str, host: str) -> bool:
    try:
        names = (address, urlsplit(f"//{host}").hostname or "")
        return all(name == "localhost" or ip_address(name.removeprefix("::ffff:")).is_loopback for name in names)
    except ValueError:
        return False
