"""What in a prompt points back at an earlier conversation. tests/conversations/test_earlier_work.py has examples."""

import re

from .sentences import sentences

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

_STILL_FAILING = re.compile(
    r"\b(?:still|same (?:error|problem|issue|thing|result)|nope|no (?:luck|change|difference|good)|try again"
    r"|(?:did|does|is)(?:n'?t| not) (?:work|help|fix|change)\w*|not working|(?:fail\w+|broken?|error|crash\w+) again)\b"
)
_ERROR_LINE = re.compile(
    r"(?i:error|exception|fatal|panic|fail(?:s|ed|ure)|denied|refused|timed out|not found|no such|cannot|could ?n[o']t"
    r"|unable to|undefined|is not a|invalid|segmentation)|\bE(?:RR\b|[A-Z]{4,}\b)"
)
_MOST_READ = 4000  # characters


def recalling_sentences(prompt: str) -> list[str]:
    """Those that ask about earlier work."""
    return [sentence for sentence in sentences(prompt[:_MOST_READ]) if _recalls(sentence.lower().replace("’", "'"))]


def _recalls(sentence: str) -> bool:
    return bool(_REQUEST_TO_RECALL.search(sentence) or (_QUESTION.search(sentence) and _PAST_QUESTION.search(sentence)))


def asks_how_things_stand(prompt: str) -> bool:
    """As "Where does the app look for updates?" does. Earlier work may have settled that."""
    return bool(_ONE_QUESTION.fullmatch(prompt.lower())) and not _ASKS_FOR_ADVICE.search(prompt.lower())


def says_it_still_fails(prompt: str) -> bool:
    return bool(_STILL_FAILING.search(prompt[:200].lower().replace("’", "'")))


def error_lines(prompt: str) -> list[str]:
    return list(dict.fromkeys(line.strip() for line in prompt.splitlines() if _ERROR_LINE.search(line[:500])))
