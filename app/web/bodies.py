"""Receiving a request's body whole, within a limit."""

from io import SEEK_END, BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO

from flask import request
from gunicorn.http.errors import ParseException
from werkzeug.exceptions import ClientDisconnected

from ..domain.errors import Invalid, TooLarge, Unavailable

BODY = "ebbnote.body"  # its key in the WSGI environment. It is closed when the request ends.
_PIECE = 2**14
_CUT_SHORT = "The body was cut short or its chunks are broken, so nothing was done. Send it again."


def check_length(limit: int, length: int | None) -> None:
    if length is not None and length > limit:
        size = f"{limit // 2**20} MiB" if limit >= 2**20 else f"{limit // 2**10} KiB"
        raise TooLarge(f"The body is over the limit of {size}. Send it in parts, or use `ebbnote import`.")


def read_body(limit: int) -> bytes:
    body = receive(limit)
    body.seek(0)
    return body.read()


def receive(limit: int) -> IO[bytes]:
    """Wait for the whole body. All but a short one waits in a nameless file, so that slow uploads cost no memory."""
    body: IO[bytes] | None = request.environ.get(BODY)
    if body is None:
        check_length(limit, length := request.content_length)
        try:
            is_short = length is not None and length <= _PIECE
            body = request.environ[BODY] = BytesIO() if is_short else SpooledTemporaryFile(_PIECE)  # noqa: SIM115
            # Past the limit, one piece tells that a chunked body is too long.
            while body.tell() != length and body.tell() <= limit and (piece := _next_piece()):
                body.write(piece)
            body.flush()
        except OSError as error:
            raise Unavailable(f"Cannot write a temporary file: {error.strerror}. Point TMPDIR elsewhere.") from None
        # gunicorn hands over what it got before the client hung up, and the start of a text would pass for all of it.
        if body.tell() < (length or 0):
            raise Invalid(_CUT_SHORT)
    check_length(limit, body.seek(0, SEEK_END))
    return body


def _next_piece() -> bytes:
    try:
        return request.stream.read(_PIECE)
    except (ClientDisconnected, OSError, ParseException):
        raise Invalid(_CUT_SHORT) from None
