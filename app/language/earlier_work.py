"""What in a prompt points back at an earlier conversation. tests/conversations/test_earlier_work.py has examples."""

import errno
import re

from .phrases import phrases
from .sentences import sentences
from .words import terms, words

_WHO = r"(?:we|i|you)"
_QUESTION_WORD = r"(?:what|which|why|how|where|when|who)"
_BEFORE = (
    r"(?:last (?:time|week|month|year|session|\w+day)|yesterday|(?:that|one) time|the other (?:day|week)"
    r"|back (?:then|when)|(?:days?|weeks?|months?|while) (?:ago|back)"
    r"|(?:earlier|previous|other|last|old) (?:conversation|chat|session))"
)
_IRREGULAR = "agreed|said|told|chose|made|had|went|found|wrote|built|got|did|took|put|ran|hit|came|were|gave"
_PAST_VERB = rf"(?:\w+[^e\W]ed|{_IRREGULAR})"

# Each is looked for in a sentence that asks something.
_PAST_QUESTIONS = [
    r"\b(?:did|have|had|were)(?:n'?t)? (?:we|i)\b|^\W*(?:was|were) there\b",  # "how did we fix it?"
    rf"\b{_QUESTION_WORD}\b.{{0,60}}\b(?:(?:did|was|were)(?:n'?t)?|[wc]ouldn'?t)\b",  # "why was it slow?"
    rf"\b{_WHO} (?:\w+ly |just |ever |first )?{_PAST_VERB}\b",  # "what's the helper we made?"
    r"\b(?:what|which \w+|who) (?:\w+ly )?(?:\w+[^e\W]ed|broke|made|went)\b",  # "what stopped the crash?"
    rf"\b{_QUESTION_WORD}\b.{{0,40}}\b(?:do|don'?t|are|aren'?t) we\b(?! have| need| want)",  # "why do we use it?"
    rf"\b{_BEFORE}\b",
    r"\b(?:again|these days|in the end|originally|previously|earlier)\W*$",  # "which port was it again?"
]
_QUESTION_START = r"what|which|why|how|who|(?:when|where) (?:did|was|were|do|does|is|are)|did|didn'?t|have we|was"
_PAST_QUESTION = re.compile("|".join(_PAST_QUESTIONS))
_QUESTION = re.compile(rf"\?\W*$|^\W*(?:(?:so|and|but|ok|okay|hey),? )?(?:{_QUESTION_START})\b")

_REQUESTS_TO_RECALL = [
    r"\b(?:remind me (?:wh|how|of|about)|do you (?:remember|recall)|(?:remember|recall) (?:when|how|what|why|which))",
    rf"\b{_WHO} (?:already |previously )?{_PAST_VERB}\b.{{0,60}}\b{_BEFORE}\b",  # "the fix we found last week"
    rf"\b(?:like|as|from) {_BEFORE}\b|\b{_BEFORE},? {_WHO} {_PAST_VERB}\b",
    rf"\b(?:like|as|the (?:same )?way) {_WHO} did (?:it |that )?(?:for|with|in|on|before)\b",
    r"\b(?:where we left off|what we (?:discussed|talked about|decided|agreed|settled on|ended up))\b",
    r"\b(?:tell me|explain|find|check|look up) (?:again )?(?:how|why|what|where) (?:we|i) " + _PAST_VERB + r"\b",
]
_REQUEST_TO_RECALL = re.compile("|".join(_REQUESTS_TO_RECALL))

_ONE_QUESTION = re.compile(rf"\W*(?:{_QUESTION_WORD}|is|are|does)\b[^.!?\n]{{0,200}}\?\W*")
_ASKS_FOR_ADVICE = re.compile(
    r"\b(?:should|would|could|can|best|better|good|how (?:do i|to|about)|what about|this|these)\b"
)

ASKS_FOR_CAUSE_OR_CURE = re.compile(
    r"\b(?:how|why|fix\w*|caus\w+|solv\w+|stop\w+|reason|wrong|problem|issue|finally)\b(?! did i\b)", re.IGNORECASE
)
ASKS_WHAT_USER_SAID = re.compile(r"\bi (?:say|said|tell|told|ask|asked|want|wanted|mention|mentioned)\b", re.IGNORECASE)
ASKS_FOR_LATEST = re.compile(
    r"\b(?:finally|eventually|in the end|end(?:ed)? up|settled? on|now|currently|these days|latest)\b", re.IGNORECASE
)

_ACKNOWLEDGEMENT = re.compile(r"\W*(?:$|(?:ok|okay|noted|done|sure|thanks|understood|got it|will do)\b)", re.IGNORECASE)
_LONGEST_ACKNOWLEDGEMENT = 30  # characters

_STILL_FAILING = re.compile(
    r"\b(?:still|same (?:error|problem|issue|thing|result)|nope|no (?:luck|change|difference|good)|try again"
    r"|(?:did|does|is)(?:n'?t| not) (?:work|help|fix|change)\w*|not working"
    r"|(?:fail\w+|broken?|error|crash\w+|red) (?:again|once more))\b"
)
_ERROR_WORDS = (
    r"(?i:error|exception|fatal|panic|fail(?:s|ed|ure)|denied|refused|timed out|not found|no such|cannot|could ?n[o']t"
    r"|unable to|undefined|is not a|invalid|segmentation|no space left|out of memory|already in use|too many|exceeded"
    r"|does not exist|not allowed|unexpected|broken pipe|reset by peer|deadlock)"
)
_ERROR_CODE, _HTTP_FAILURE = r"\bE(?:RR\b|[A-Z]{4,}\b)", r"\b[45]\d\d [A-Z]"
_ERROR_LINE = re.compile(f"{_ERROR_WORDS}|{_ERROR_CODE}|{_HTTP_FAILURE}")
_LEAD_IN = re.compile(r"[A-Za-z][a-z']*(?: [a-z']+)+: ")  # "docker build dies: no space left on device"
_EXCEPTION_NAME = re.compile(r"\b[A-Z]\w+(?:Error|Exception)\b")
_RUN, _KEY_WORDS_OF_A_RUN = 4, 3  # words in a row that make an error the same, and how many must not be stop words
_ENDING, _KEY_WORDS_OF_AN_ENDING = 6, 5  # the same of a line's last words, which say most about the cause
# Words of a user or a shell that may come with an error, as in "still getting …" and "bash: line 4: …".
_AROUND_AN_ERROR = "still getting got seeing hit back another error fails failure bash zsh sh bin line"
_OF_ANY_WORK = """do ask fix change solve decide build make try ship finish discuss talk work hit error problem issue
    bug happen since last time session conversation chat previous left leave"""
_LAST_TIME = re.compile(r"\b(?:(?:last|previous) (?:time|session|conversation|chat)|le(?:ft|ave) off)\b", re.IGNORECASE)
_MOST_READ = 4000  # characters


def recalling_sentences(prompt: str) -> list[str]:
    """Those that ask about earlier work."""
    return [sentence for sentence in sentences(prompt[:_MOST_READ]) if _recalls(sentence.lower().replace("’", "'"))]


def _recalls(sentence: str) -> bool:
    return bool(_REQUEST_TO_RECALL.search(sentence) or (_QUESTION.search(sentence) and _PAST_QUESTION.search(sentence)))


def asks_something(prompt: str) -> bool:
    return bool(_QUESTION.search(prompt.lower().replace("？", "?")))


def only_acknowledges(reply: str) -> bool:
    return len(reply) < _LONGEST_ACKNOWLEDGEMENT and bool(_ACKNOWLEDGEMENT.match(reply))


def asks_how_things_stand(prompt: str) -> bool:
    """As "Where does the app look for updates?" does. Earlier work may have settled that."""
    return bool(_ONE_QUESTION.fullmatch(prompt.lower())) and not _ASKS_FOR_ADVICE.search(prompt.lower())


def says_it_still_fails(prompt: str) -> bool:
    return bool(_STILL_FAILING.search(prompt[:200].lower().replace("’", "'")))


def names_no_topic(question: str) -> bool:
    """As "What did we fix?" names none."""
    return set(terms(question)) <= set(terms(_OF_ANY_WORK))


def asks_for_last_time(question: str) -> bool:
    return bool(_LAST_TIME.search(question)) and names_no_topic(question)


def error_lines(prompt: str) -> list[str]:
    return list(dict.fromkeys(line.strip() for line in prompt.splitlines() if _ERROR_LINE.search(line[:500])))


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
