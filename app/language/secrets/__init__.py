"""Finding and masking secrets. tests/language/secrets.txt has examples of each kind, and of look-alikes."""

import re

from ...domain.note import Note, to_json
from . import formats, keys, numbers, passwords
from .rule import Rules, SearchedText

MASK = "[secret]"

_RULES = Rules(*formats.RULES, *keys.RULES, *passwords.RULES, *numbers.RULES)
_MOST_PASSES = 4
_SHORTEST_TEXT = 7  # pin=123
_LONGEST_VALUE_READ = 200
_WORD = re.compile(r"(?:[^\s\"'`,;:=().?]|[.?](?=\w))+")
_REST_OF_VALUE = re.compile(r"[^\s\"'`]*")


def has_secret(text: str) -> bool:
    return len(text) >= _SHORTEST_TEXT and bool(_spans(text))


def shows_secret(note: Note) -> bool:
    """In any field of a reply."""
    return any(map(has_secret, (*note.wordings, *note.tags, note.source, to_json(note.metadata))))


def secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end in _spans(text)]


def without_secrets(text: str) -> str:
    """The text with MASK in place of each secret."""
    for _ in range(_MOST_PASSES):  # a mask can bring a label within reach of another value
        if not (spans := _spans(text)):
            break
        ends, starts = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
        text = MASK.join(text[end:start] for end, start in zip(ends, starts, strict=True))
    return text


def _spans(text: str) -> list[tuple[int, int]]:
    """In order, with those that overlap joined."""
    read = SearchedText(text)
    found = [*_RULES.spans(read), *passwords.unlabelled(read), *numbers.recovery_phrases(read)]
    if values := {text[start:end] for start, end in found}:  # a value that is said again has no label there
        found += (word.span() for word in _WORD.finditer(text) if word[0] in values)
    spans: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if spans and end <= spans[-1][1]:
            continue
        if end - start >= _LONGEST_VALUE_READ - 1 and (rest := _REST_OF_VALUE.match(text, end)):
            end = rest.end()
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
