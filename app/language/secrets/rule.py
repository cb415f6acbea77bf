"""A pattern that costs almost nothing on text which cannot match it."""

import re
from collections.abc import Iterator


class Rule:
    """A hook loads every rule for every prompt, so a pattern is compiled and run only once one of its hints is met."""

    def __init__(self, hints: str, pattern: str) -> None:
        self._hints, self._pattern = hints.split(), pattern

    def matches(self, text: str, lowered: str) -> Iterator[re.Match[str]]:
        if any(hint in lowered for hint in self._hints):
            yield from re.finditer(self._pattern, text, re.VERBOSE | re.MULTILINE)
