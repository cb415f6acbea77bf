"""What in a prompt points back at an earlier conversation. Its tests have examples of each pattern."""

import re

from .questions import OF_ANY_WORK, QUESTION_WORD, is_question, names_no_topic
from .sentences import sentences
from .vocabulary import PAST_VERB

_WHO = r"(?:we|i|you)"
_BEFORE = (
    r"(?:last (?:time|week|month|year|session|\w+day)|yesterday|(?:that|one) time|the other (?:day|week)"
    r"|back (?:then|when)|(?:days?|weeks?|months?|while) (?:ago|back)"
    r"|(?:earlier|previous|other|last|old) (?:conversation|chat|session))"
)

# Each is looked for in a sentence that asks something.
_PAST_QUESTIONS = [
    r"\b(?:did|have|had|were)(?:n'?t)? (?:we|i)\b|^\W*(?:was|were) there\b",  # "how did we fix it?"
    rf"\b{QUESTION_WORD}\b.{{0,60}}\b(?:(?:did|was|were)(?:n'?t)?|[wc]ouldn'?t)\b",  # "why was it slow?"
    rf"\b{_WHO} (?:\w+ly |just |ever |first )?{PAST_VERB}\b",  # "what's the helper we made?"
    r"\b(?:what|which \w+|who) (?:\w+ly )?(?:\w+[^e\W]ed|broke|made|went)\b",  # "what stopped the crash?"
    rf"\b{QUESTION_WORD}\b.{{0,40}}\b(?:do|don'?t|are|aren'?t) we\b(?! have| need| want)",  # "why do we use it?"
    rf"\b{_BEFORE}\b",
    r"\b(?:again|these days|in the end|originally|previously|earlier)\W*$",  # "which port was it again?"
]
_PAST_QUESTION = re.compile("|".join(_PAST_QUESTIONS))

_REQUESTS_TO_RECALL = [
    r"\b(?:remind me (?:wh|how|of|about)|do you (?:remember|recall)|(?:remember|recall) (?:when|how|what|why|which))",
    rf"\b{_WHO} (?:already |previously )?{PAST_VERB}\b.{{0,60}}\b{_BEFORE}\b",  # "the fix we found last week"
    rf"\b(?:like|as|from) {_BEFORE}\b|\b{_BEFORE},? {_WHO} {PAST_VERB}\b",
    rf"\b(?:like|as|the (?:same )?way) {_WHO} did (?:it |that )?(?:for|with|in|on|before)\b",
    r"\b(?:where we left off|what we (?:discussed|talked about|decided|agreed|settled on|ended up))\b",
    rf"\b(?:tell me|explain|find|check|look up) (?:again )?(?:how|why|what|where) (?:we|i) {PAST_VERB}\b",
]
_REQUEST_TO_RECALL = re.compile("|".join(_REQUESTS_TO_RECALL))

_ONE_QUESTION = re.compile(rf"\W*(?:{QUESTION_WORD}|is|are|does)\b[^.!?\n]{{0,200}}\?\W*")
_ASKS_FOR_ADVICE = re.compile(
    r"\b(?:should|would|could|can|best|better|good|how (?:do i|to|about)|what about|this|these)\b"
)

_ACKNOWLEDGEMENT = re.compile(r"\W*(?:$|(?:ok|okay|noted|done|sure|thanks|understood|got it|will do)\b)", re.I)
_LONGEST_ACKNOWLEDGEMENT = 30  # characters

_STILL_FAILING = re.compile(
    r"\b(?:still|same (?:error|problem|issue|thing|result)|nope|no (?:luck|change|difference|good)|try again"
    r"|(?:did|does|is)(?:n'?t| not) (?:work|help|fix|change)\w*|not working"
    r"|(?:fail\w+|broken?|error|crash\w+|red) (?:again|once more))\b"
)
_LAST_TIME = re.compile(r"\b(?:(?:last|previous) (?:time|session|conversation|chat)|le(?:ft|ave) off)\b", re.I)
_MOST_READ = 4000  # characters


def recalling_sentences(prompt: str) -> list[str]:
    """Those that ask about earlier work."""
    return [sentence for sentence in sentences(prompt[:_MOST_READ]) if _recalls(sentence)]


def _recalls(sentence: str) -> bool:
    lowered = sentence.lower().replace("’", "'")
    if _REQUEST_TO_RECALL.search(lowered):
        return True
    return is_question(lowered) and bool(_PAST_QUESTION.search(lowered))


def only_acknowledges(reply: str) -> bool:
    return len(reply) < _LONGEST_ACKNOWLEDGEMENT and bool(_ACKNOWLEDGEMENT.match(reply))


def asks_how_things_stand(prompt: str) -> bool:
    """As "Where does the app look for updates?" does. Earlier work may have settled that."""
    return bool(_ONE_QUESTION.fullmatch(prompt.lower())) and not _ASKS_FOR_ADVICE.search(prompt.lower())


def says_it_still_fails(prompt: str) -> bool:
    return bool(_STILL_FAILING.search(prompt[:200].lower().replace("’", "'")))


def asks_for_last_time(question: str) -> bool:
    return bool(_LAST_TIME.search(question)) and names_no_topic(question, OF_ANY_WORK)
