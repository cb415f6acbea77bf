"""What a person asked, out of a whole prompt: without a host's wrapper, and without pasted code and logs."""

import math
import re
from collections.abc import Iterable

from .errors import error_lines
from .prose import is_prose, without_blocks
from .sentences import sentences
from .wrappers import without_wrappers

_SHORT = 12  # words, which are read as one sentence however they are punctuated
_LONGEST = 32  # words. A run-on sentence is cut, or its one relevant clause would be lost in the rest.
_MANY = 8  # sentences, from which some may be the lines of a log
_ERRORS = 2  # a pasted error's own line may be what a note is about

_SPEAKER = r"(?:(?:user|current|new) )?(?:user|human|message|question|prompt|query|request)(?::| says:)"
_SPEAKER_LABEL = re.compile(rf"\A[\s=-]*(?:\n|{_SPEAKER}\s)", re.I)
_HEADER_NAME = rf"(?!{_SPEAKER}|\w*(?:error|exception))\w[\w /-]{{0,24}}"
_HEADER_LINES = re.compile(rf"(?:\s*{_HEADER_NAME}: [^\n?]{{1,200}}\n)+", re.I)
_KNOWN_HEADER = re.compile(r"\s*(?:from|sender|channel|session|cwd|(?:current )?(?:date|time))\b", re.I)
_NUMBER = re.compile(r"\d+")


def own_sentences(prompt: str) -> list[str]:
    """The sentences to search for, in order. If nothing reads as prose, the lines that are there."""
    text = _bare(prompt.replace("\r\n", "\n")) or prompt
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > 1:
        lines = _prose_and_errors(text) or lines
    elif len(text.split()) <= _SHORT:
        return [" ".join(text.split())]
    found = [piece for line in lines for spaced in _sentences(line) for piece in _cut(spaced)]
    return found if len(found) < _MANY else _one_of_each(found)


def _prose_and_errors(text: str) -> list[str]:
    prose = dict.fromkeys(line for line in without_blocks(text).splitlines() if is_prose(line))
    errors = _one_of_each(line for line in text.splitlines() if line not in prose and error_lines(line))
    return [*(line for line in errors[-_ERRORS:] if len(line) < 300), *prose]


def _one_of_each(texts: Iterable[str]) -> list[str]:
    """Texts that differ only in their numbers are a log or a list, and one of them is enough."""
    return list({_NUMBER.sub("", text): text for text in texts}.values())


def _bare(prompt: str) -> str:
    text = without_wrappers(prompt)
    headers = _HEADER_LINES.match(text)
    if headers and (headers[0].count("\n") > 1 or _KNOWN_HEADER.match(text)):
        text = text[headers.end() :]
    return _SPEAKER_LABEL.sub("", text).strip()


def _sentences(line: str) -> list[list[str]]:
    """Each one's words. A word or two, such as "Hi." or "Dr.", go with what follows."""
    found: list[list[str]] = []
    for sentence in sentences(line):
        if found and len(found[-1]) < 3 and line.isascii():
            found[-1] += sentence.split()
        else:
            found.append(sentence.split())
    return found


def _cut(spaced: list[str]) -> list[str]:
    size = math.ceil(len(spaced) / math.ceil(len(spaced) / _LONGEST))  # so that the pieces are equally long
    return [" ".join(spaced[start : start + size]) for start in range(0, len(spaced), size)]
