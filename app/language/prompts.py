"""What a person asked, out of a whole prompt: without a host's wrapper, and without pasted code and logs."""

import math
import re

from .earlier_work import error_lines
from .prose import is_prose, without_blocks
from .sentences import sentences
from .words import terms
from .wrappers import without_wrappers

_SHORT = 12  # words, which are read as one sentence however they are punctuated
_LONGEST = 32  # words. A run-on sentence is cut, or its one relevant clause would be lost in the rest.
_ERRORS = 2  # a pasted error's own line may be what a note is about

_SPEAKER = r"(?:(?:user|current|new) )?(?:user|human|message|question|prompt|query|request)(?::| says:)"
_HEADER_LINES = re.compile(rf"(?:\s*(?!{_SPEAKER}|\w*(?:error|exception))\w[\w /-]{{0,24}}: [^\n?]{{1,200}}\n)+", re.I)
_KNOWN_HEADER = re.compile(r"\s*(?:from|sender|channel|session|cwd|(?:current )?(?:date|time))\b", re.I)
_SPEAKER_LABEL = re.compile(rf"\A[\s=-]*(?:\n|{_SPEAKER}\s)", re.I)
_NUMBER = re.compile(r"\d+")

_THE_USER = re.compile(
    r"\b(?:about|of|on|describe|know|remember) (?:me|myself|(?:the |this |your )?user)\b"
    r"|\bwho(?: am i| i am| is (?:the |this )?user| are you talking to)\b"
    r"|\b(?:my|user|user['’]s) (?:profile|background)",
    re.I,
)
_NO_TOPIC = frozenset(
    terms(
        """user profile background person personal know known remember recall tell told say said learn learnt describe
        summary summarize summarise list show give fact info information detail anything everything something thing
        memory note save store got far already actually really exactly please talk bit little hi hey hello ok okay
        remind whats u"""
    )
)


def own_sentences(prompt: str) -> list[str]:
    """The sentences to search for, in order. If nothing reads as prose, the lines that are there."""
    text = _bare(prompt.replace("\r\n", "\n")) or prompt
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > 1:
        prose = dict.fromkeys(line for line in without_blocks(text).splitlines() if is_prose(line))
        errors = {_NUMBER.sub("", line): line for line in lines if line not in prose and error_lines(line)}
        kept = [line for line in list(errors.values())[-_ERRORS:] if len(line) < 300]
        lines = [*kept, *prose] if prose else kept or lines
    elif len(text.split()) <= _SHORT:
        return [" ".join(text.split())]
    # Sentences that differ only in their numbers are a log or a list, and one of them is enough.
    found = [piece for line in lines for spaced in _sentences(line) for piece in _cut(spaced)]
    return found if len(found) < 8 else list({_NUMBER.sub("", piece): piece for piece in found}.values())


def _bare(prompt: str) -> str:
    text = without_wrappers(prompt)
    if (headers := _HEADER_LINES.match(text)) and (headers[0].count("\n") > 1 or _KNOWN_HEADER.match(text)):
        text = text[headers.end() :]
    return _SPEAKER_LABEL.sub("", text).strip()


def _sentences(line: str) -> list[list[str]]:
    """Each one's words. A word or two, such as "Hi." or "Dr.", go with what follows."""
    found: list[list[str]] = []
    for sentence in sentences(line):
        found.append((found.pop() if found and len(found[-1]) < 3 and line.isascii() else []) + sentence.split())
    return found


def _cut(spaced: list[str]) -> list[str]:
    size = math.ceil(len(spaced) / math.ceil(len(spaced) / _LONGEST))  # so that the pieces are equally long
    return [" ".join(spaced[start : start + size]) for start in range(0, len(spaced), size)]


def asks_about_the_user(question: str) -> bool:
    """As "What do you know about me?" does. It names no topic, so no note would match it."""
    return bool(_THE_USER.search(question)) and set(terms(question)) <= _NO_TOPIC
