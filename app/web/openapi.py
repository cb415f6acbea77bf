"""The API's description, and a page that shows it with no help from the internet."""

from importlib.resources import files

from flask import Blueprint, Response, request, send_from_directory

from . import access
from .outputs import as_json

bp = Blueprint("openapi", __name__)
# They hold no notes, and a browser cannot send a token with a link, so they ask for none.
bp.before_request(access.refuse_strangers)

_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Ebbnote API</title>
<link rel="icon" href="docs/favicon-32x32.png">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="api"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script src="docs/start.js"></script>
</html>
"""
_START = """const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();
SwaggerUIBundle({url: "openapi.json", dom_id: "#api", validatorUrl: null});
"""


@bp.get("/openapi.json")
def description() -> Response:
    from .description import describe  # loads apispec

    servers = {"servers": [{"url": request.script_root}]} if request.script_root else {}
    return as_json(describe() | servers)


@bp.get("/docs")
def page() -> Response:
    return Response(_PAGE, headers={"Content-Security-Policy": _POLICY})


@bp.get("/docs/<any(start.js, 'swagger-ui-bundle.js', 'swagger-ui.css', 'favicon-32x32.png'):name>")
def asset(name: str) -> Response:
    if name == "start.js":
        return Response(_START, mimetype="text/javascript")
    return send_from_directory(str(files("flask_swagger_ui") / "dist"), name)
