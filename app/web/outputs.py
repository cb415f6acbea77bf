"""Replies as HTTP responses."""

from typing import Any

import msgspec
from flask import Response


def as_json(reply: Any, status: int = 200) -> Response:
    body = bytearray()
    msgspec.json.Encoder().encode_into(reply, body)
    body += b"\n"
    return Response(bytes(body), status, mimetype="application/json")


def as_text(text: str) -> Response:
    return Response(text, mimetype="text/plain")
