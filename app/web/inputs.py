"""Reading a request's fields, however curl or a client library chose to label them."""

import codecs
import json
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import unquote

from flask import request
from werkzeug.datastructures import MultiDict
from werkzeug.formparser import FormDataParser

from ..api.schemas import MAX_BODY, quotable
from ..domain.errors import Invalid
from .bodies import read_body

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"

_PARSER = FormDataParser(stream_factory=lambda *_, **__: BytesIO(), silent=False, max_form_parts=2000)
_REPEATABLE = ("tag", "tags", "ids", "meta", "exclude")
# Python would decode these, but they are not character sets: some are slow, and some make broken Unicode.
_NOT_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7")
_NOT_TEXT = "The request is not valid text in its character set. Send UTF-8."


class FormPart(NamedTuple):
    name: str
    filename: str
    data: bytes


def query_fields() -> dict[str, Any]:
    fields = _form_fields(_decoded(request.query_string, "utf-8")) if request.query_string else {}
    fields.pop("notebook", None)
    return fields


def body_fields(*, plain_text_as: str | None = None) -> dict[str, Any]:
    data = read_body(MAX_BODY)
    if request.mimetype == MULTIPART:
        return _gathered((part.name, _decoded(part.data)) for part in multipart(data))
    text = _decoded(data, request.mimetype_params.get("charset"))
    if not text.strip():
        return {}
    if request.mimetype == "text/plain" and plain_text_as:
        try:
            return _json_object(text)
        except Invalid:
            return {plain_text_as: text}
    # curl -d labels every body as a form, so only one that looks like a form is taken for one.
    if "json" not in request.mimetype and "=" in text and not text.lstrip().startswith(("{", "[", '"', "'")):
        return _form_fields(text)
    return _json_object(text)


def multipart(data: bytes) -> list[FormPart]:
    try:
        _, fields, files = _PARSER.parse(BytesIO(data), MULTIPART, len(data), request.mimetype_params)
    except ValueError:
        raise Invalid("The multipart body is broken. Send the body by itself.") from None
    parts = [FormPart(name, "", value.encode()) for name, value in fields.items(multi=True)]
    # Werkzeug puts this character in place of bytes that are not UTF-8, and the text would be stored garbled.
    replacement = "\ufffd".encode()
    if replacement not in data and any(replacement in part.data for part in parts):
        raise Invalid(_NOT_TEXT)
    return parts + [FormPart(name, file.filename or "", file.read()) for name, file in files.items(multi=True)]


def _decoded(data: bytes, charset: str | None = None) -> str:
    with suppress(ValueError, LookupError):
        codec = codecs.lookup(charset or json.detect_encoding(data))
        if codec.name not in _NOT_CHARSETS:
            return data.decode(codec.name).removeprefix("\ufeff")
    raise Invalid(_NOT_TEXT)


def _form_fields(text: str) -> dict[str, Any]:
    try:
        unquote(text, errors="strict")  # Werkzeug would leave such an escape in the text
    except UnicodeDecodeError:
        raise Invalid("A percent-escape in the request is not UTF-8. Write a percent sign itself as %25.") from None
    _, fields, _ = _PARSER.parse(BytesIO(text.encode()), FORM, None)
    return _gathered(fields.items(multi=True))


def _json_object(text: str) -> dict[str, Any]:
    cure = 'Send a JSON object, such as {"text": "..."}. /remember also takes Content-Type: text/plain.'
    try:
        value = json.loads(text, object_pairs_hook=lambda pairs: _gathered(pairs, repeatable=()))
    except json.JSONDecodeError as error:
        raise Invalid(f"The body is not valid JSON ({error}). {cure}") from None
    except (ValueError, RecursionError):
        raise Invalid(f"The body's JSON is nested too deeply, or holds too long a number. {cure}") from None
    if not isinstance(value, dict):
        raise Invalid(f"The body is JSON, but not an object. {cure}")
    return value


def _gathered(pairs: Iterable[tuple[str, Any]], repeatable: tuple[str, ...] = _REPEATABLE) -> dict[str, Any]:
    """A repeatable field becomes a list. Any other may not have two values, since one of them would be lost."""
    fields = {}
    for name, values in MultiDict(pairs).lists():
        if name not in repeatable and values.count(values[0]) < len(values):
            raise Invalid.of_fields({quotable(name): ["Given twice, with different values."]})
        fields[name] = values if name in repeatable and len(values) > 1 else values[0]
    return fields
