"""Ebbnote over HTTP."""

import atexit
import logging
import os

from flask import Flask, Response

from ..bootstrap import build_service, run_background
from ..config import read_settings
from ..service import Service
from . import dashboard, errors, limits, openapi, prefix, rate_limit, routes


def create_app(service: Service) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["ebbnote"] = service
    app.url_map.merge_slashes = False  # or a path with two slashes would get an HTML redirect, and not a JSON error
    for blueprint in (*routes.blueprints(), openapi.bp, dashboard.bp):
        app.register_blueprint(blueprint)
    if service.settings.public_url and service.settings.grants:
        from . import oauth

        oauth.install(app, service.settings.public_url)
    app.register_error_handler(Exception, errors.respond)
    limits.install(app)
    prefix.install(app, service.settings.public_url)
    app.after_request(_keep_private)
    if service.settings.rate_limit:
        rate_limit.install(app, service.settings.rate_limit)
    return app


def create_server_app() -> Flask:
    """The application as a server runs it: set up from the environment, with its background work started."""
    logging.basicConfig(format="[%(asctime)s] [%(process)d] [%(levelname)s] %(message)s")
    service = build_service(read_settings(os.environ))
    run_background(service)
    atexit.register(service.close)
    return create_app(service)


def _keep_private(response: Response) -> Response:
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
