"""Declaring an API route once, for serving it and for describing it in OpenAPI."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from flask import Blueprint, Response, request
from marshmallow import Schema

from ..api import schemas
from ..service.replies import Reply
from . import access, inputs
from .outputs import as_json

View = Callable[..., Reply | Response]


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    takes: type[Schema] = schemas.Nothing
    gives: str = field(kw_only=True)  # the name of a schema in `reply_schemas`, which only OpenAPI needs to load
    # Whether a read-only token is refused; or a test of the checked fields that says so.
    changes: bool | Callable[[Mapping[str, Any]], bool] = False
    owner_only: bool = False
    plain_text_as: str | None = None  # the field that a text/plain body fills
    takes_file: bool = False  # the view reads the body itself
    also_gives: str | None = None  # a media type besides JSON

    @property
    def has_fields_in_body(self) -> bool:
        return self.method != "GET" and not self.takes_file


class Api(Blueprint):
    def __init__(self, name: str) -> None:
        super().__init__(name, __name__)
        self.described: list[tuple[Route, View]] = []

    def serve(self, route: Route) -> Callable[[View], View]:
        """The view gets the caller's Memory, the path's variables and the checked fields."""
        schema = route.takes()

        def register(view: View) -> View:
            def respond(**path: str) -> Response:
                grant = access.admit()
                if route.owner_only:
                    access.require_owner(grant)
                memory = access.open_memory(grant)
                if route.changes is True:
                    access.require_writer(grant)
                given = inputs.query_fields()
                # Some clients send a body with GET, and a field that was ignored would mislead them.
                if route.has_fields_in_body or (request.content_length and not route.takes_file):
                    given = inputs.merged(given, inputs.body_fields(plain_text_as=route.plain_text_as))
                fields = schemas.load(schema, given)
                if callable(route.changes) and route.changes(fields):
                    access.require_writer(grant)
                reply = view(memory, **path, **fields)
                return reply if isinstance(reply, Response) else as_json(reply)

            self.add_url_rule(route.path, f"{view.__name__}_{route.method}", respond, methods=[route.method])
            self.described.append((route, view))
            return view

        return register
