"""The ways in which a user says that something is not to be kept. tests/language/test_privacy.py has examples."""

import re

from .secrets.rule import Rule, Rules, SearchedText
from .words import terms

_CLAUSE_START = r"""(?:^|[.,;:!?()\[*_"—–>]|\s-)\s*(?:(?:and|but|so|also|ok|okay|now|just|please|pls|btw)\s)*"""
_CLAUSE_END = r"""(?=\s{0,3}(?:$|[.,;:!?()\]*"…—–]|-\s|[^\x00-\x7f])
    |\s(?:but|and|please|pls|ok|okay|though|because|for\snow|so\s(?:please|do|keep)\w*|i|my|we)\b)"""
_TALK = r"(?:conversation|chat|message|prompt|exchange|session|part|bit|one|question|info|information|stuff|details?)"
_THIS = rf"""(?: (?:(?:any|all)\s(?:of\s)?)? (?:this|that|these|it|the\sfollowing) (?:\snext)? (?:\s{_TALK})? (?:\sall)?
    | (?:what|anything|everything)\s(?:i|we|follows|here|below)\b[^.,;:!?\n]{{0,30}}?)"""
_DO_NOT = r"""(?<!\bi\s)(?<!\bwe\s)(?<!\bthey\s)\b(?:don'?t|do\snot|never|no\sneed\sto|not\sto)\s(?:ever\s|\w+\sor\s)?
    | rather\syou\sdidn'?t\s | \byou\s(?:please\s)?not\s | don'?t\swant\syou\sto\s"""
_THIS_IS = rf"\b(?!it\b|that\b|what\swe){_THIS}\s(?:is|stays)\s(?:all\s|strictly\s)?"
_THIS_STAYS = rf"\b(?:stays?|remains?|just|only|strictly|(?:this|that|it)(?:\sis|'s)|keep\s{_THIS})\s"
_THIS_IS_NOT_TO_BE = rf"""(?:n'?t|not)\swant\s{_THIS}\s(?:to\sbe\s)?
    | ^not\sto\sbe\s | \bthis\s(?:{_TALK}\s)?(?:should|must|is)(?:n'?t|\snot|\snever)\s(?:to\s)?be\s"""
_MEMORY = r"(?:(?:(?:your|the|my|any|long-term)\s){0,2}(?:memory|memories|ebbnote)|your\s(?:notes|notebook|records))"
_BETWEEN_US = """between us, between us two, between ourselves, between the two of us, between you and me,
    between you and i, between me and you, between u and me, entre nous"""
_IN_CONFIDENCE = "confidentially, privately, in confidence, in strict confidence"
_KEEPING = "save, store, record, note, keep, retain, log"
_WHERE_IT_STAYS = rf"(?:down|(?:with|to)\sany(?:one|body)|(?:anywhere|(?:in|into|to)\s{_MEMORY}){_CLAUSE_END})"
_CODE = r"\b(?:method|function|field|class|variable|member|property|constructor|repo|bucket)"
_PRIVATE = rf"""(?:as\s)?(?:strictly\s|totally\s)?(?:private|confidential|(?:a\s)?secret)
    (?:{_CLAUSE_END}|\s(?:as|since|thanks?|for\sme|from\snow|until|between|s?he|they)\b)"""
_PART_OF_A_RECORD = r"(?:id|type|button|player|count|set|object|label)s?\b"
_TAKEN_FROM = r"\b(?:read|pull|strip|grab|copy|get|take)s?\s(?:the|an?|its)\s(?:\w+\s){1,2}|based\s"
_ORDER = rf"{_CLAUSE_START}|\b(?:please|pls|you(?:\sto|\scan|\sshould|\smust)?|ebbnote|actually)\s"
_NOT_FOR_NOW = r"(?![^.!?\n]{0,80}\bfor\s(?:now|the\smoment|a\s(?:moment|second|minute))\b)"

# Each rule's labels are the words that it starts from. Its pattern follows them, and `after` precedes them.
_OFF_THE_RECORD = Rules(
    Rule("off the record, off record", rf"(?![\s_-]{_PART_OF_A_RECORD})", not_after=_TAKEN_FROM),
    Rule("not for the record, for your eyes only, this stays here, no notes on this", _CLAUSE_END),
    Rule("not for", rf"\s{_MEMORY}{_CLAUSE_END}"),
    Rule("leave this", r"\s(?:chat|conversation|room)", after=r"(?:does|must|should)(?:n'?t|\snot)\s"),
    Rule(_BETWEEN_US, r"(?![-_]|\s(?:and\s(?!i\b|don)|east|west))", after=rf"{_CLAUSE_START}|{_THIS_STAYS}"),
    Rule(_IN_CONFIDENCE, _CLAUSE_END, after=rf"{_CLAUSE_START}|\b(?:you|this)\s"),
    Rule("private, confidential", _CLAUSE_END, after=_THIS_IS),
    Rule("private, confidential", r"(?:\s?[:,\])—–]|\s-)(?!\s?(?:true|false))", after=r"\A[\s(\[*]*"),
    Rule("keep", rf"\s{_THIS}\s(?:to\syourself|under\swraps|off\sthe\sbooks|on\sthe\sdown.?low|out\sof\s{_MEMORY})"),
    Rule("keep, treat", rf"\s(?!it\s){_THIS}\s(?:{_PRIVATE}|quiet)"),
    Rule("keep, treat", rf"\s(?:it\s(?:all\s)?)?{_PRIVATE}", not_after=rf"{_CODE}[^.!?\n]*"),
    Rule(_KEEPING, rf"\s(?!it\b){_THIS}(?:\sanywhere)?{_CLAUSE_END}", after=_DO_NOT),
    Rule(f"{_KEEPING}, put, add, commit, write, share, repeat", rf"\s{_THIS}\s{_WHERE_IT_STAYS}", after=_DO_NOT),
    Rule("remember, memorize, memorise", rf"\s{_THIS}", after=_DO_NOT),
    Rule("make a note of, take notes, keep a record of this, tell anyone, tell anybody", "", after=_DO_NOT),
    Rule("remembered, saved, stored, recorded, kept", rf"(?:\sanywhere)?{_CLAUSE_END}", after=_THIS_IS_NOT_TO_BE),
)
_ASKS_TO_FORGET = Rules(
    Rule(
        "forget",
        rf"""{_NOT_FOR_NOW}\s(?:(?:all\s)?about\s)?
        (?: (?:what|that|everything|anything|all|where|who|when)\s(?:i|we|you|my|our|about)\b
          | that\s\w+\s(?:is|was|has|had)\b | (?:i|my)\b | \w+\s\w+\s(?:about\smy|i\s(?:said|told))\b | --mentioning
          | (?:everything|her|him|me|(?-i:[A-Z][a-z]+(?:\s[A-Z][a-z]+)?))(?:\s(?:completely|entirely|please))?(?:[.!]|$)
          | (?:(?:the|that|this|any|all|every|last)\s){{0,2}}(?:note|memory|memorie|fact|conversation|mention)s?\b)""",
        after=_ORDER,
    ),
    Rule(
        "forget, delete, erase, remove, wipe, purge, drop, scrub, clear, take",
        rf"\s[^.!?\n]{{0,80}}?\b(?:from|out\sof(?=\syour))\s(?!(?:the\s)?memory\s\w){_MEMORY}\b",
    ),
    Rule(
        "delete, erase, remove, wipe, purge, clear, get rid of",
        r"""(?![^.!?\n]{0,80}\sfrom\s)  # from a file, or else the rule above has found it
        \s(?:(?:what|everything|anything|all)\s(?:that\s)?(?:you\s(?:know|remember|have)|i\s(?:just\s)?(?:said|told))
        | (?:everything|anything|all|(?:any|all|every)\smentions?)\s(?:about|on|of)\s(?:her|him|me|my)\b
        | (?:(?:the|that|y?our|all|any|every)\s){1,2}(?:notes?|memory|memories|conversation(?!\son))
          \s(?:about|that|of|on)\b)""",
        after=_ORDER,
    ),
    Rule("stop remembering, unremember", ""),
)

_WIDE_SPACE = re.compile("  +")
_PRIVATE_TAG = re.compile(r"<(?!(?<=`<)/?private>`)/?private\s*>", re.IGNORECASE)  # unless it is quoted as code
_LONGEST_MARK = 60  # characters
_WORDS_OF_MARKS = "record keep stay private confidential secret remember save store please ok next last one message"


def is_off_the_record(prompt: str) -> bool:
    return _says(_OFF_THE_RECORD, prompt)


def is_only_a_mark(text: str) -> bool:
    """As "keep this private, please" is: it says nothing else, so it must be about another message."""
    return len(text) < _LONGEST_MARK and is_off_the_record(text) and set(terms(text)) <= set(terms(_WORDS_OF_MARKS))


def asks_to_forget(prompt: str) -> bool:
    """Such a prompt names what is to be forgotten, so keeping it would undo the request."""
    return _says(_ASKS_TO_FORGET, prompt)


def _says(rules: Rules, prompt: str) -> bool:
    plain = _WIDE_SPACE.sub(" ", prompt.replace("’", "'").replace("**", "").replace("\r", ""))
    return any(rules.spans(SearchedText(plain)))


def without_private(text: str) -> str:
    return split_private(text)[0]


def split_private(text: str) -> tuple[str, str]:
    """The text outside <private> tags, and the text inside them. A part that is never closed runs to the end."""
    outside, inside, depth, position = list[str](), list[str](), 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        (inside if depth else outside).append(text[position : tag.start()])
        depth = max(depth - 1, 0) if "/" in tag[0] else depth + 1
        position = tag.end()
    (inside if depth else outside).append(text[position:])
    return "".join(outside), "\n".join(inside)
