"""The part of an assistant's reply that says how things ended."""

import re

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_EXCLAMATION = re.compile(r"^(?:great|perfect|excellent|good|sure|you're (?:\w+ )?right)[!.]\s*", re.IGNORECASE)
_STARTS_AS_PROSE = re.compile(r"(?:\*\*|`)?[^\W\d]")  # and not as a list, a heading, a table, code or a cut
_ANNOUNCES_OR_OFFERS = re.compile(r"\b(?:i'll|i will|i need to|let me|let's|would you like)\b", re.IGNORECASE)


def outcome(reply: str) -> str:
    """Its first paragraph, if that reports something. A reply that tells its steps as it goes reports in its last."""
    paragraphs = [_EXCLAMATION.sub("", one.strip().replace("’", "'")) for one in _PARAGRAPH_BREAK.split(reply)]
    return next(filter(_reports, [paragraphs[0], *reversed(paragraphs)]), reply)


def _reports(paragraph: str) -> bool:
    is_statement = _STARTS_AS_PROSE.match(paragraph) and not paragraph.endswith(("?", ":"))
    return bool(is_statement) and not _ANNOUNCES_OR_OFFERS.search(paragraph)
