"""What a question asks for, by its wording. tests/language/test_questions.py has examples."""

import re

from .words import terms

QUESTION_WORD = r"(?:what|which|why|how|where|when|whose|who)"

_LEAD_IN = r"\W*(?:(?:so|and|but|ok|okay|hey),? )?"
# "When" and "where" also open a statement, as in "When I opened the page it was blank".
_WHEN_OR_WHERE = r"(?:when|where)(?:['’]?s| did| was| were| do| does| is| are| am| will)"
_QUESTION_START = rf"{_LEAD_IN}(?:what|which|why|how|who|{_WHEN_OR_WHERE}|did|didn['’]?t|have we|was)\b"
_QUESTION = re.compile(rf"[?？]\W*$|^{_QUESTION_START}", re.I)
_REQUEST = re.compile(r"\W*(?:can|could|should|please)\b", re.I)

ASKS_WHEN = re.compile(r"^\W*(?:when|how long|(?:what|which) (?:day|date|time|month|year))\b", re.I)
ASKS_FOR_CAUSE_OR_CURE = re.compile(
    r"\b(?:how|why|fix\w*|caus\w+|solv\w+|stop\w+|reason|wrong|problem|issue|finally)\b(?! did i\b)", re.I
)
ASKS_WHAT_USER_SAID = re.compile(r"\bi (?:say|said|tell|told|ask|asked|want|wanted|mention|mentioned)\b", re.I)
ASKS_FOR_LATEST = re.compile(
    r"\b(?:finally|eventually|in the end|end(?:ed)? up|settled? on|now|currently|these days|latest)\b", re.I
)
PERSONAL = re.compile(r"\b(?:I|my|we|our)\b", re.I)
FIRST_PERSON = re.compile(r"\b(?:I|we|me)\b", re.I)

_QUOTED = re.compile(r"(?<!\w)[\"`“']([^\"`”\n]{4,200}?)[\"`”'](?!\w)")
_FLAG = r"--?[a-z][\w-]+"
_IDENTIFIER = r"[\w/-]*(?:\w[._/:]\w|[a-z][A-Z]|[A-Za-z]-?\d|[A-Z]{5})[\w./:-]*\w"
_LITERAL = re.compile(rf"{_FLAG}|{_IDENTIFIER}|\d{{4,}}")

_ABOUT_THE_USER = r"(?:about|of|on|describe|know|remember) (?:me|myself|(?:the |this |your )?user)\b"
_WHO_THE_USER_IS = r"who(?: am i| i am| is (?:the |this )?user| are you talking to)\b"
_USERS_PROFILE = r"(?:my|user|user['’]s) (?:profile|background)"
_THE_USER = re.compile(rf"\b(?:{_ABOUT_THE_USER}|{_WHO_THE_USER_IS}|{_USERS_PROFILE})", re.I)

# Words that ask the memory, and name no topic. Each kind of question has some more of its own.
_OF_ANY_QUESTION = """say said tell told talk remember recall remind learn learnt show give got summary summarize
    summarise anything everything something thing please whats"""
_OF_NOTES = "note memory save store list"
OF_A_PERIOD = f"""{_OF_NOTES} happen add write wrote written record mention discuss work new stuff find recap get
    go went done plan schedule calendar agenda diary due booked come coming busy free appointment deadline event
    need look like"""
OF_ANY_WORK = """do ask fix change solve decide build make try ship finish discuss work hit error problem issue
    bug happen since last time session conversation chat previous left leave"""
_OF_A_PERSON = f"""{_OF_NOTES} user profile background person personal know known describe fact info information
    detail far already actually really exactly bit little hi hey hello ok okay u"""


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text))


def is_question_or_request(text: str) -> bool:
    return is_question(text) or bool(_REQUEST.match(text))


def literals(question: str) -> list[str]:
    """What must be found as it was typed: a quotation, a file name, a flag, an identifier or a code."""
    return _QUOTED.findall(question) + _LITERAL.findall(question)


def names_no_topic(question: str, its_own_words: str) -> bool:
    """As "What did we fix?" names none, given the words `OF_ANY_WORK`."""
    return set(terms(question)) <= set(terms(f"{_OF_ANY_QUESTION} {its_own_words}"))


def asks_about_the_user(question: str) -> bool:
    """As "What do you know about me?" does. It names no topic, so no note would match it."""
    return bool(_THE_USER.search(question)) and names_no_topic(question, _OF_A_PERSON)
