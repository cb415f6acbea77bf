"""Reading a request: its body whole and within a limit, and its fields however a client chose to label them."""

import codecs
import json
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from io import SEEK_END, BytesIO
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from urllib.parse import parse_qsl

from flask import g, request
from gunicorn.http.errors import ParseException
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge
from werkzeug.formparser import FormDataParser

from ..api.schemas import MAX_BODY, quotable
from ..domain.errors import Invalid, TooLarge, Unavailable

_PIECE = 2**14
_CUT_SHORT = "The body was cut short or its chunks are broken, so nothing was done. Send it again."
_REPEATABLE = ("tag", "tags", "ids", "meta", "exclude")
# Python would decode these, but they are not character sets: some are slow, and some make broken Unicode.
_NOT_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7")
_NOT_TEXT = "The request is not valid text in its character set. Send UTF-8."
_SEND_JSON = 'Send a JSON object, such as {"text": "..."}. /remember also takes Content-Type: text/plain.'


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
            raise _cannot_spool(error) from None
    body: IO[bytes] = g.body
    length = body.seek(0, SEEK_END)
    _check_length(length, limit)
    # gunicorn hands over what it got before the client hung up, and the start of a text would pass for all of it.
    if length < promised:
        raise Invalid(_CUT_SHORT)
    body.seek(0)
    return body


def discard_body(_error: BaseException | None) -> None:
    if "body" in g:
        with suppress(OSError):  # on a full disk, closing repeats the write that failed
            g.pop("body").close()


def query_fields() -> dict[str, Any]:
    pairs = _form_pairs(_decoded(request.query_string, "utf-8"))
    return _gathered((name, value) for name, value in pairs if name != "notebook")


def body_fields(*, takes_plain_text: bool = False) -> dict[str, Any]:
    if request.mimetype == "multipart/form-data":
        return _gathered((name, _decoded(part.read())) for name, part in form_parts(MAX_BODY))
    text = _decoded(receive(MAX_BODY).read(), request.mimetype_params.get("charset"))
    if not text.strip():
        return {}
    if request.mimetype == "text/plain" and takes_plain_text:
        with suppress(Invalid):
            return _json_object(text)
        return {"text": text}
    # curl -d labels every body as a form, so only one that looks like a form is taken for one.
    is_form = "=" in text and not text.lstrip().startswith(("{", "[", '"', "'"))
    if is_form and "json" not in request.mimetype:
        return _gathered(_form_pairs(text))
    return _json_object(text)


def sent_form() -> MultiDict[str, str]:
    """The fields that one of our pages posted. An upload is left unread."""
    is_posted = request.method == "POST" and request.mimetype == "application/x-www-form-urlencoded"
    return _form(MAX_BODY) if is_posted else MultiDict()


def form_parts(limit: int) -> list[tuple[str, FileStorage]]:
    """Each part of a multipart body with its name, whether it was sent as a field or as a file."""
    fields = list(_form(limit).items(multi=True))
    # Werkzeug puts this character in place of bytes that are not UTF-8, and the text would be stored garbled.
    if any("\ufffd" in value for _, value in fields) and "\ufffd".encode() not in receive(limit).read():
        raise Invalid(_NOT_TEXT)
    parts = [(name, FileStorage(BytesIO(value.encode()))) for name, value in fields]
    return [*parts, *request.files.items(multi=True)]


def _cannot_spool(error: OSError) -> Unavailable:
    return Unavailable(f"Cannot write a temporary file: {error.strerror}. Point TMPDIR elsewhere.")


def _check_length(length: int, limit: int) -> None:
    if length > limit:
        size = f"{limit // 2**20} MiB" if limit >= 2**20 else f"{limit // 2**10} KiB"
        raise TooLarge(f"The body is over the limit of {size}. Send it in parts, or use `ebbnote import`.")


def _form(limit: int) -> MultiDict[str, str]:
    request.stream, request.max_form_memory_size = receive(limit), limit
    request.form_data_parser_class = partial(FormDataParser, silent=False)  # type: ignore[assignment]
    try:
        return request.form
    except ValueError:
        raise Invalid("The form is broken. Send the body by itself.") from None
    except OSError as error:
        raise _cannot_spool(error) from None


def _form_pairs(text: str) -> list[tuple[str, str]]:
    try:
        return parse_qsl(text, keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise Invalid("A percent-escape in the request is not UTF-8. Write a percent sign itself as %25.") from None


def _decoded(data: bytes, charset: str | None = None) -> str:
    with suppress(ValueError, LookupError):
        codec = codecs.lookup(charset or json.detect_encoding(data))
        if codec.name not in _NOT_CHARSETS:
            return data.decode(codec.name).removeprefix("\ufeff")
    raise Invalid(_NOT_TEXT)


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text, object_pairs_hook=partial(_gathered, repeatable=()))
    except json.JSONDecodeError as error:
        raise Invalid(f"The body is not valid JSON ({error}). {_SEND_JSON}") from None
    except (ValueError, RecursionError):
        raise Invalid(f"The body's JSON is nested too deeply, or holds too long a number. {_SEND_JSON}") from None
    if not isinstance(value, dict):
        raise Invalid(f"The body is JSON, but not an object. {_SEND_JSON}")
    return value


def _gathered(pairs: Iterable[tuple[str, Any]], repeatable: tuple[str, ...] = _REPEATABLE) -> dict[str, Any]:
    """A repeatable field becomes a list. Any other may not have two values, since one of them would be lost."""
    fields = {}
    for name, values in MultiDict(pairs).lists():
        if name not in repeatable and values.count(values[0]) < len(values):
            raise Invalid.of_fields({quotable(name): ["Given twice, with different values."]})
        fields[name] = values if name in repeatable and len(values) > 1 else values[0]
    return fields
