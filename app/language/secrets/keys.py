"""Keys and tokens that are known by their label. The vaguer the label, the more the value must look like a secret."""

import re

from .labels import REST_OF_NAME, STATED, VALUE, is_literal
from .rule import LONG_RUN, Rule
from .values import NAME_OF_NO_SECRET, is_given, is_hex, is_mixed, is_random

_SECRET_KIND = """(?:api|access|secret|private|licen[cs]e|product|deploy|auth|signing|encryption|master|account
    |wi-?fi|network|wpa2?|stream|t?otp|2fa|mfa)[ _-]?"""
_HARMLESS_KIND = """(?:cache|sort|partition|primary|foreign|idempotency|public|pub|publishable|site|storage|object|s3
    |row|ssh|gpg|host|page|next|continuation)[ _-]?"""
_IN_VARIABLE = "(?-i:[A-Z]_)"
_ITS_VALUE = rf"(?:{STATED}|{REST_OF_NAME}[ ](?:to[ ])?){VALUE}"
_ANY_LABEL = r"\w\W?(?:[ ]?[:=]|[ ]is)[ ]?\W?"
_HEX = r"[0-9a-f]{26,}+\b"


def _is_key(found: re.Match[str]) -> bool:
    value = found["secret"]
    if not is_given(value) or " " in value or value.count("/") > 3:
        return False
    is_linked = found[0][: -len(value)].strip() not in ("", "to")
    return is_random(value) or (is_mixed(value) and len(value) >= (8 if is_linked else 16))


def _is_key_or_literal(found: re.Match[str]) -> bool:
    value = found["secret"]
    is_stand_in = value.lower().startswith(("test", "invalid", "fake", "dummy", "mock", "example", "sample"))
    return _is_key(found) or (is_literal(found) and is_given(value) and len(value) >= 6 and not is_stand_in)


def _is_random_key(found: re.Match[str]) -> bool:
    """A bare "key" is as often a table's, and those are UUIDs, short hashes and paths."""
    value = found["secret"]
    is_id = "/" in value or (is_hex(value) and ("-" in value or len(value) < 32))
    return _is_key(found) and is_random(value) and not is_id


RULES = (
    Rule("*secret", _ITS_VALUE, _is_key_or_literal),
    Rule("*key, *token, seed", _ITS_VALUE, _is_key_or_literal, after=_SECRET_KIND),
    Rule("token, auth, credentials, salt", f"={VALUE}", _is_key_or_literal, after=_IN_VARIABLE),
    Rule("*token", _ITS_VALUE, _is_key, not_after=_HARMLESS_KIND),
    Rule("key", _ITS_VALUE, _is_key, after=_IN_VARIABLE, not_after=_HARMLESS_KIND),
    Rule("*key, auth, credentials, creds, salt, pat, sig", _ITS_VALUE, _is_random_key, not_after=_HARMLESS_KIND),
    Rule(
        LONG_RUN,
        r"(?P<secret>[\w-]++)`?[ ](?:is|as)[ ](?:the|my|our)[ ](?:\w+[ ]){0,2}(?:key|token|secret)\b",
        _is_random_key,
    ),
    # Hexadecimal text after any label. If it is as long as a commit's or an image's hash, only after `NAME=`.
    Rule(LONG_RUN, rf"(?!\w{{40}}\b|\w{{64}}\b){_HEX}", after=_ANY_LABEL, not_after=NAME_OF_NO_SECRET),
    Rule(LONG_RUN, _HEX, after=r"""(?-i:[A-Z])=["']?""", not_after=NAME_OF_NO_SECRET),
)
