"""A provider's HTTP response, read as the model's words or as a failure. Providers agree on little of its shape."""

import json
import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from . import BadRequest, LlmFailure, Unusable

_ADVICE = {
    401: "check EBBNOTE_LLM_KEY",
    402: "the account is out of credit",
    403: "check that EBBNOTE_LLM_KEY may use this model",
    404: "check EBBNOTE_LLM_URL and EBBNOTE_LLM_MODEL",
    429: "its rate limit was reached",
}
_QUOTA_SPENT = re.compile(
    r"per[- ]?day|daily|monthly|insufficient_quota|(?:spend|spending|usage)[ _](?:limit|cap)", re.IGNORECASE
)
_MODERATED = re.compile(r"moderation|flagged|content_filter", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay": "(\d+(?:\.\d+)?)s"')
_QUOTA_WAIT = 600.0


class Completion:
    def __init__(self, status: int, body: bytes, retry_after: str) -> None:
        self._status, self._retry_after = status, retry_after
        try:
            self._body = _object(json.loads(body))
        except (ValueError, RecursionError):
            self._body = {}

    @property
    def tokens(self) -> int:
        """What the provider counted, even if the reply is of no use."""
        usage = _object(self._body.get("usage"))
        counts = {name: count for name, count in usage.items() if type(count) is int and 0 < count < 2**31}
        return counts.get("total_tokens") or counts.get("prompt_tokens", 0) + counts.get("completion_tokens", 0)

    def content(self) -> str:
        """Raise LlmFailure unless the model finished an answer. Reasoning fields hold drafts, and are never read."""
        choice = _object(self._body.get("choices"))
        error = self._body.get("error") or choice.get("error")
        if error or self._status != 200:
            raise self._failure(error or self._body)
        if not choice:
            raise LlmFailure("its reply was not a chat completion; check EBBNOTE_LLM_URL", retry=True)
        message, finish = _object(choice.get("message")), choice.get("finish_reason")
        if finish in ("length", "max_tokens"):
            raise Unusable("its reply was cut off; raise max_tokens or turn reasoning off in EBBNOTE_LLM_EXTRA")
        if finish == "content_filter" or message.get("refusal"):
            raise Unusable("it declined the text")
        if finish in ("error", "insufficient_system_resource"):
            raise LlmFailure("it failed in the middle of its reply", retry=True)
        content = _text(message.get("content"))
        if not content.strip():
            raise Unusable("its reply was empty", retry=True)
        return content

    def _failure(self, error: object) -> LlmFailure:
        fields = _object(error)
        status, code = self._status, fields.get("code")
        if status == 200:  # once generation has begun, OpenRouter can report the status only in the body
            status = code if isinstance(code, int) and 400 <= code < 600 else 502
        quote = error if isinstance(error, str) else _message(fields)
        reason = f"it reported error {status}" + (f"; {_ADVICE[status]}" if status in _ADVICE else "")
        if 300 <= status < 400:
            return LlmFailure("it redirects elsewhere; set EBBNOTE_LLM_URL to the final address")
        if code == "json_validate_failed":
            return Unusable("its reply was not valid JSON", retry=True)
        if status in (400, 403) and _MODERATED.search(f"{code} {quote}"):
            return Unusable("it declined the text", quote=quote)
        if status in (400, 422):
            return BadRequest(reason, quote=quote)
        details = json.dumps(fields.get("details"))  # Gemini names the quota and the delay only here
        asked, delay = _seconds(self._retry_after), _RETRY_DELAY.search(details)
        if status == 429 and _QUOTA_SPENT.search(f"{code} {quote} {details}"):
            return LlmFailure("its quota is used up", quote=quote, wait=asked or _QUOTA_WAIT)
        wait = asked or (float(delay[1]) if delay else 0.0)
        return LlmFailure(reason, quote=quote, retry=status in (408, 409, 429) or status >= 500, wait=wait)


def _object(value: object) -> dict[str, Any]:
    """An object, or the first in a list: `choices` is a list, and Gemini wraps its errors in one."""
    if isinstance(value, list) and value:
        value = value[0]
    return value if isinstance(value, dict) else {}


def _text(content: object) -> str:
    if isinstance(content, list):
        texts = (part.get("text") for part in map(_object, content) if part.get("type", "text") == "text")
        return "".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def _message(error: dict[str, Any]) -> str:
    """The error's words, with those of the provider behind a gateway, and the parameter that it names."""
    detail = _object(error.get("detail"))  # FastAPI's form, which many self-hosted servers have
    place = detail.get("loc")
    parts = [error.get("message"), error.get("detail"), detail.get("msg"), _object(error.get("metadata")).get("raw")]
    parts += [error.get("param"), *(place if isinstance(place, list) else ())]
    return " ".join(part for part in parts if isinstance(part, str))


def _seconds(retry_after: str) -> float:
    """Retry-After is a number of seconds or a date. Anything else counts as absent."""
    try:
        date = parsedate_tz(retry_after)
        return max(0.0, mktime_tz(date) - time.time() if date else float(retry_after))
    except (ValueError, OverflowError):
        return 0.0
