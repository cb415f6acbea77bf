"""Text by its characters: those that no note can hold, a cut to a length, and normalization in linear time."""

import re
import unicodedata
from typing import Literal

# PostgreSQL refuses a NUL, and half a surrogate pair has no UTF-8.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")

_LONG_RUN_OF_MARKS = re.compile(r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){32}")
_GRAPHEME_JOINER = "\u034f"


def without_unstorable(text: str) -> str:
    is_plain = text.isascii() and "\0" not in text  # much quicker to test than the pattern
    return text if is_plain else UNSTORABLE.sub("", text)


def truncated(text: str, most: int) -> str:
    """The ellipsis counts as one of the characters."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def normalized(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Python sorts each run of combining marks in quadratic time, so runs longer than any language has are broken.

    That adds a character, so use the result to compare texts, and never store it.
    """
    if text.isascii():
        return text
    return unicodedata.normalize(form, _LONG_RUN_OF_MARKS.sub(rf"\g<0>{_GRAPHEME_JOINER}", text))
