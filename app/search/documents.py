"""Telling an article, a README or a log that was pasted as a note from what the user said of themselves."""

import re

_SHORTEST, _LONGEST_OWN = 600, 2500  # characters
_WORDS_FOR_A_SELF_MENTION = 200  # people who write of their own affairs say "I" or "my" more often than this
_SELF_MENTION = re.compile(r"\b(?:I|[Mm]y|[Mm]e|User)\b")


def is_document(text: str) -> bool:
    if not _SHORTEST <= len(text) <= _LONGEST_OWN:
        return len(text) > _LONGEST_OWN
    return len(_SELF_MENTION.findall(text)) * _WORDS_FOR_A_SELF_MENTION < len(text.split())
