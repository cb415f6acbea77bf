"""Reading a request's fields, however curl or a client library chose to label them."""

import codecs
import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from flask import request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.sansio.multipart import Data, Epilogue, Field, File, MultipartDecoder, NeedData

from ..api.schemas import MAX_BODY, quotable
from ..domain.errors import Invalid
from .bodies import read_body

_MOST_FIELDS = 2000
_PIECE = 2**14
_REPEATABLE = ("tag", "tags", "ids", "meta", "exclude")
# Python would decode these, but they are not character sets: some are slow, and some make broken Unicode.
_NOT_CHARSETS = ("idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7")


def query_fields() -> dict[str, Any]:
    fields = _gathered(_form_pairs(_decoded(query, "utf-8"))) if (query := request.query_string) else {}
    fields.pop("notebook", None)
    return fields


def body_fields(*, plain_text_as: str | None = None) -> dict[str, Any]:
    data = read_body(MAX_BODY)
    if request.mimetype == "multipart/form-data":
        return _gathered((name, _decoded(value, "utf-8")) for name, _, value in multipart(data))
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


class Part(NamedTuple):
    name: str
    filename: str
    data: bytes


def multipart(data: bytes) -> list[Part]:
    """Fields and files alike, as they were sent. Werkzeug's form parser would replace bytes that are not UTF-8."""
    decoder = MultipartDecoder(request.mimetype_params.get("boundary", "").encode(), max_parts=_MOST_FIELDS)
    parts: list[tuple[str, str, list[bytes]]] = []
    try:
        for start in range(0, len(data) + _PIECE, _PIECE):
            decoder.receive_data(data[start : start + _PIECE] or None)
            while not isinstance(event := decoder.next_event(), NeedData | Epilogue):
                if isinstance(event, Field | File):
                    parts.append((event.name or "", event.filename if isinstance(event, File) else "", []))
                elif isinstance(event, Data):
                    parts[-1][2].append(event.data)
    except (ValueError, RequestEntityTooLarge):
        raise Invalid("The multipart body is broken, or has too many parts. Send the body by itself.") from None
    return [Part(name, filename, b"".join(pieces)) for name, filename, pieces in parts]


def _decoded(data: bytes, charset: str) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    with suppress(ValueError, LookupError):
        if codecs.lookup(charset).name not in _NOT_CHARSETS:
            return data.decode("utf-16" if is_wide else charset).removeprefix("\ufeff")
    raise Invalid("The request is not valid text in its character set. Send UTF-8.")


def _json_object(text: str) -> dict[str, Any]:
    cure = 'Send a JSON object, such as {"text": "..."}. /remember also takes Content-Type: text/plain.'
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise Invalid(f"The body is not valid JSON ({error}). {cure}") from None
    except (ValueError, RecursionError):
        raise Invalid(f"The body's JSON is nested too deeply, or holds too long a number. {cure}") from None
    if not isinstance(value, dict):
        raise Invalid(f"The body is JSON, but not an object. {cure}")
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) != value:
            raise _given_twice(name)
    return fields


def _given_twice(name: str) -> Invalid:
    return Invalid.of_fields({quotable(name): ["Given twice, with different values."]})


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
            raise _given_twice(name)
    return {name: given if name in _REPEATABLE and len(given) > 1 else given[0] for name, given in values.items()}
