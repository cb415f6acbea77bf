"""OAuth 2.1 for hosted chat clients: discovery, and routes that load Authlib (11 MB) only when they are called."""

from typing import Any
from urllib.parse import unquote, urlsplit

from flask import Blueprint, Flask, Response
from werkzeug.exceptions import MethodNotAllowed

from .. import access

AUTH_METHODS = ["none", "client_secret_basic", "client_secret_post"]
GRANT_TYPES = ["authorization_code", "refresh_token"]

bp = Blueprint("oauth", __name__, url_prefix="/oauth", template_folder="templates")


def install(app: Flask, public_url: str) -> None:
    app.register_blueprint(bp)
    app.add_url_rule("/mcp", view_func=_challenge_first, methods=["GET", "DELETE"])
    # RFC 8414 and 9728 put a public URL's path after the well-known name. Some clients put it before, or leave it out.
    path = unquote(urlsplit(public_url).path)
    for end in {"", path}:
        app.add_url_rule(f"/.well-known/oauth-authorization-server{end}", view_func=server_metadata)
    for end in {"", "/mcp", f"{path}/mcp"}:
        app.add_url_rule(f"/.well-known/oauth-protected-resource{end}", view_func=_resource_metadata)
    if path:  # the only address that MCP clients try under the path, which may be all that the proxy forwards
        app.add_url_rule("/.well-known/openid-configuration", view_func=server_metadata)


def issuer() -> str:
    return access.service.settings.public_url or ""


def resource() -> str:
    return f"{issuer()}/mcp"


def server_metadata() -> dict[str, Any]:
    return {
        "issuer": issuer(),
        "authorization_endpoint": f"{issuer()}/oauth/authorize",
        "token_endpoint": f"{issuer()}/oauth/token",
        "registration_endpoint": f"{issuer()}/oauth/register",
        "scopes_supported": [access.OAUTH_SCOPE],
        "response_types_supported": ["code"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "authorization_response_iss_parameter_supported": True,
    }


def _resource_metadata() -> dict[str, Any]:
    return {"resource": resource(), "authorization_servers": [issuer()], "scopes_supported": [access.OAUTH_SCOPE]}


def _challenge_first() -> Response:
    """A client may look for the 401 with any method."""
    access.admit()
    raise MethodNotAllowed(["POST"])


@bp.post("/register")
def register() -> Response:
    from .server import SERVER, as_sent

    return SERVER.create_endpoint_response("client_registration", as_sent())


@bp.route("/authorize", methods=["GET", "POST"])
def authorize() -> Response:
    from .consent import respond

    return respond()


@bp.post("/token")
def token() -> Response:
    from .server import SERVER, as_sent

    return SERVER.create_token_response(as_sent())
