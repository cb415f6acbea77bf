"""Finding an error's own lines in a prompt, and knowing an error again."""

import errno
import re

from .phrases import phrases
from .words import terms, words

_ERROR_WORDS = (
    r"(?i:error|exception|fatal|panic|fail(?:s|ed|ure)|denied|refused|timed out|not found|no such|cannot"
    r"|could ?n[o']t|unable to|undefined|is not a|invalid|segmentation|no space left|out of memory|already in use"
    r"|too many|exceeded|does not exist|not allowed|unexpected|broken pipe|reset by peer|deadlock)"
)
_ERROR_CODE = r"\bE(?:RR\b|[A-Z]{4,}\b)"
_HTTP_FAILURE = r"\b[45]\d\d [A-Z]"
_ERROR_LINE = re.compile(f"{_ERROR_WORDS}|{_ERROR_CODE}|{_HTTP_FAILURE}")
_LEAD_IN = re.compile(r"[A-Za-z][a-z']*(?: [a-z']+)+: ")  # "docker build dies: no space left on device"
_EXCEPTION_NAME = re.compile(r"\b[A-Z]\w+(?:Error|Exception)\b")
# Words of a user or a shell that may come with an error, as in "still getting …" and "bash: line 4: …".
_AROUND_AN_ERROR = "still getting got seeing hit back another error fails failure bash zsh sh bin line"

# How many words in a row make an error the same, and how many of those must not be stop words.
_RUN, _KEY_WORDS_OF_A_RUN = 4, 3
_ENDING, _KEY_WORDS_OF_AN_ENDING = 6, 5  # a line's last words say most about the cause


def error_lines(prompt: str) -> list[str]:
    lines = (line.strip() for line in prompt.splitlines() if _ERROR_LINE.search(line[:500]))
    return list(dict.fromkeys(lines))


def repeats_error(line: str, earlier: str) -> bool:
    """Whether an earlier text holds the line's ending, or else all its key words with enough of them in order.

    Numbers do not count, since they differ from run to run.
    """
    if (lead_in := _LEAD_IN.match(line)) and _ERROR_LINE.search(line, lead_in.end()):
        line = line[lead_in.end() :]
    error, said = _without_numbers(line), _without_numbers(earlier)
    ending = " ".join(error.split()[-_ENDING:])
    if len(terms(ending)) >= _KEY_WORDS_OF_AN_ENDING and f" {ending} " in said:
        return True
    if not set(terms(error)) <= {*terms(said), *terms(_AROUND_AN_ERROR)}:
        return False
    if not set(line.split()).isdisjoint(errno.errorcode.values()):  # such as EADDRINUSE
        return True
    least = 2 if _EXCEPTION_NAME.search(line) else _KEY_WORDS_OF_A_RUN  # "KeyError: 'sku'" has only two
    runs = (" ".join(run) for run in phrases(error, min(_RUN, len(error.split()))))
    return any(len(terms(run)) >= least and f" {run} " in said for run in runs)


def _without_numbers(text: str) -> str:
    return f" {' '.join(word for word in words(text) if word.isalpha())} "
