"""Receiving a request's body whole, within a limit."""

from io import SEEK_END
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO

from flask import request
from gunicorn.http.errors import ParseException
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge

from ..domain.errors import Invalid, TooLarge, Unavailable

BODY = "ebbnote.body"  # its key in the WSGI environment. It is closed when the request ends.
_PIECE = 2**14
_CUT_SHORT = "The body was cut short or its chunks are broken, so nothing was done. Send it again."


def read_body(limit: int) -> bytes:
    return receive(limit).read()


def receive(limit: int) -> IO[bytes]:
    """Wait for the whole body. All but a short one waits in a nameless file, so that slow uploads cost no memory."""
    _check_length(limit, request.content_length)
    body: IO[bytes] | None = request.environ.get(BODY)
    if body is None:
        body = request.environ[BODY] = SpooledTemporaryFile(_PIECE)  # noqa: SIM115
        request.max_content_length = limit + 1  # one byte more tells that a chunked body is too long
        try:
            copyfileobj(request.stream, body, _PIECE)
            body.flush()
        except RequestEntityTooLarge:
            pass  # its length is refused below
        except (ClientDisconnected, ParseException):
            raise Invalid(_CUT_SHORT) from None
        except OSError as error:
            raise cannot_spool(error) from None
    length = body.seek(0, SEEK_END)
    _check_length(limit, length)
    # gunicorn hands over what it got before the client hung up, and the start of a text would pass for all of it.
    if length < (request.content_length or 0):
        raise Invalid(_CUT_SHORT)
    body.seek(0)
    return body


def cannot_spool(error: OSError) -> Unavailable:
    return Unavailable(f"Cannot write a temporary file: {error.strerror}. Point TMPDIR elsewhere.")


def _check_length(limit: int, length: int | None) -> None:
    if length is not None and length > limit:
        size = f"{limit // 2**20} MiB" if limit >= 2**20 else f"{limit // 2**10} KiB"
        raise TooLarge(f"The body is over the limit of {size}. Send it in parts, or use `ebbnote import`.")
