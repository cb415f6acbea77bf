"""Reading a request's fields, however curl or a client library chose to label them."""

import codecs
import io
import json
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

from flask import request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import FormDataParser

from ..errors import Invalid, TooLarge
from ..schemas import MAX_BODY

_MOST_FIELDS = 2000
_REPEATABLE = ("tag", "tags", "ids")


def query_fields() -> dict[str, Any]:
    fields = _gathered(_form_pairs(_decoded(request.query_string, "utf-8")))
    fields.pop("notebook", None)
    return fields


def body_fields(*, plain_text_as: str | None = None) -> dict[str, Any]:
    data = read_body(MAX_BODY)
    if request.mimetype == "multipart/form-data":
        return _gathered((name, _decoded(value, "utf-8")) for name, value in multipart(data))
    text = _decoded(data, request.mimetype_params.get("charset", "utf-8"))
    if not text.strip():
        return {}
    if request.mimetype == "text/plain" and plain_text_as:
        try:
            return _json_object(text)
        except Invalid:
            return {plain_text_as: text}
    # curl -d calls everything a form, so only what looks like one is taken for one.
    if "json" not in request.mimetype and "=" in text and not text.lstrip().startswith(("{", "[", '"', "'")):
        return _gathered(_form_pairs(text))
    return _json_object(text)


def merged(query: dict[str, Any], body: dict[str, Any]) -> dict[str, Any]:
    if twice := query.keys() & body.keys():
        raise Invalid.of_fields({name[:64]: ["Given both in the URL and in the body."] for name in sorted(twice)[:10]})
    return query | body


def check_length(limit: int, length: int | None) -> None:
    if length is not None and length > limit:
        size = f"{limit // 2**20} MiB" if limit >= 2**20 else f"{limit // 2**10} KiB"
        raise TooLarge(f"The body is over the limit of {size}. Send it in parts, or use `ebbnote import`.")


def read_body(limit: int) -> bytes:
    check_length(limit, request.content_length)
    # A chunked body is cut at the maximum without a word, so ask for one byte more and see whether it comes.
    request.max_content_length = limit + 1
    try:
        data = request.get_data(cache=False)
    except RequestEntityTooLarge:
        data = bytes(limit + 1)
    check_length(limit, len(data))
    return data


def multipart(data: bytes) -> list[tuple[str, bytes]]:
    """Fields, then files."""
    parser = FormDataParser(lambda **_: io.BytesIO(), silent=False, max_form_parts=_MOST_FIELDS)  # type: ignore[arg-type]
    try:
        _, form, files = parser.parse(io.BytesIO(data), request.mimetype, len(data), dict(request.mimetype_params))
    except ValueError as error:
        raise Invalid(f"The multipart body cannot be read: {error}.") from None
    fields = [(name, value.encode()) for name, value in form.items(multi=True)]
    return fields + [(name, file.read()) for name, file in files.items(multi=True)]


def _decoded(data: bytes, charset: str) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_wide else charset).removeprefix("\ufeff")
    except (ValueError, LookupError):
        raise Invalid("The request is not valid text in its character set. Send UTF-8.") from None


def _json_object(text: str) -> dict[str, Any]:
    cure = 'Send a JSON object, such as {"text": "..."}. /remember also takes Content-Type: text/plain.'
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise Invalid(f"The body is not valid JSON ({error}). {cure}") from None
    except (ValueError, RecursionError):
        raise Invalid(f"The body's JSON is nested too deeply, or holds too long a number. {cure}") from None
    if not isinstance(value, dict):
        raise Invalid(f"The body is JSON, but not an object. {cure}")
    return value


def _form_pairs(text: str) -> list[tuple[str, str]]:
    try:
        return parse_qsl(text, keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS)
    except UnicodeDecodeError:
        raise Invalid("A percent-escape in the request is not UTF-8. Write a percent sign itself as %25.") from None
    except ValueError:
        raise Invalid(f"The request has more than {_MOST_FIELDS:,} fields.") from None


def _gathered(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    for name, given in values.items():
        if name not in _REPEATABLE and len(set(given)) > 1:
            raise Invalid.of_fields({name[:64]: ["Given twice, with different values."]})
    return {name: given if name in _REPEATABLE and len(given) > 1 else given[0] for name, given in values.items()}
