"""Replies as HTTP responses."""

from typing import Any

import msgspec
from flask import Response


def as_json(reply: Any, status: int = 200) -> Response:
    # As a line, it ends in a line break with no second copy of the body.
    return Response(msgspec.json.Encoder().encode_lines([reply]), status, mimetype="application/json")


def as_text(text: str) -> Response:
    return Response(text, mimetype="text/plain")
