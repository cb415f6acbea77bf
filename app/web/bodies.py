"""Receiving a request's body whole, within a limit."""

from contextlib import suppress
from io import SEEK_END
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO

from flask import g, request
from gunicorn.http.errors import ParseException
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge

from ..domain.errors import Invalid, TooLarge, Unavailable

_PIECE = 2**14
_CUT_SHORT = "The body was cut short or its chunks are broken, so nothing was done. Send it again."


def receive(limit: int) -> IO[bytes]:
    """Wait for the whole body. All but a short one waits in a nameless file, so that slow uploads cost no memory."""
    promised = request.content_length or 0
    _check_length(promised, limit)
    if "body" not in g:
        g.body = SpooledTemporaryFile(_PIECE)  # noqa: SIM115
        request.max_content_length = limit + 1  # one byte more tells that a chunked body is too long
        try:
            copyfileobj(request.stream, g.body, _PIECE)
            g.body.flush()
        except RequestEntityTooLarge:
            pass  # its length is refused below
        except (ClientDisconnected, ParseException):
            raise Invalid(_CUT_SHORT) from None
        except OSError as error:
            raise cannot_spool(error) from None
    body: IO[bytes] = g.body
    length = body.seek(0, SEEK_END)
    _check_length(length, limit)
    # gunicorn hands over what it got before the client hung up, and the start of a text would pass for all of it.
    if length < promised:
        raise Invalid(_CUT_SHORT)
    body.seek(0)
    return body


def discard(_error: BaseException | None) -> None:
    if "body" in g:
        with suppress(OSError):  # on a full disk, closing repeats the write that failed
            g.pop("body").close()


def cannot_spool(error: OSError) -> Unavailable:
    return Unavailable(f"Cannot write a temporary file: {error.strerror}. Point TMPDIR elsewhere.")


def _check_length(length: int, limit: int) -> None:
    if length > limit:
        size = f"{limit // 2**20} MiB" if limit >= 2**20 else f"{limit // 2**10} KiB"
        raise TooLarge(f"The body is over the limit of {size}. Send it in parts, or use `ebbnote import`.")
