"""The ways in which a user says that something is not to be kept. tests/language/test_privacy.py has examples."""

# ruff: noqa: E501
import re

from .secrets.rule import Rule

_CLAUSE_START = r"(?:^|[.,;:!?(\[*_\"—–]|\s-)\s{0,3}(?:(?:and|but|so|also|ok|okay|now|just|please|pls|strictly)\s){0,3}"
_CLAUSE_END = r"(?=\s{0,3}(?:$|[.,;:!?)\]*\"…—–]|-\s)|\s(?:but|and|please|pls|ok|okay|though|because|for\snow|i)\b)"
_TALK = r"(?:conversation|chat|message|prompt|exchange|session|part|bit|one|question|info|information|stuff|details?)"
_THIS = rf"(?:(?:(?:any|all)\s(?:of\s)?)?(?:this|that|these|it|the\sfollowing)(?:\snext)?(?:\s{_TALK})?(?:\sall)?)"
_WHAT_I_SAY = r"(?:(?:what|anything|everything)\s(?:i|we|follows)\b[^.,;:!?\n]{0,30}?)"
_DO_NOT = r"(?<!\bi\s)(?<!\bwe\s)(?<!\byou\s)\b(?:don'?t|do\snot|never|no\sneed\sto|not\s(?:want\syou\s)?to|rather\syou\sdidn'?t|don'?t\swant\syou\sto)"
_MEMORY = r"(?:(?:your|the|my|any|long-term)\s){0,2}(?:memory|memories|ebbnote|notebook)|your\s(?:notes|records)"
_BETWEEN_US = r"between\s(?:us(?:\stwo)?|ourselves|the\stwo\sof\sus|(?:you|u)\s(?:and|&)\s(?:me|i)|me\sand\syou)\b"

_OFF_THE_RECORD = (
    Rule("record", r"\boff[\s-](?:the[\s-])?record\b(?![\s-](?:id|type|button|player|count|set|object|label)s?\b)"),
    Rule("record", rf"\bnot\sfor\sthe\srecord{_CLAUSE_END}"),
    Rule(
        "between",
        rf"(?:{_CLAUSE_START}|\b(?:stays?|remains?|just|strictly|this\sis|that's)\s){_BETWEEN_US}(?!-|\s(?:and|east|west)\b)",
    ),
    Rule(
        "keep",
        rf"""\bkeep\s(?:{_THIS}|{_WHAT_I_SAY})\s(?:just\s|strictly\s)?
        (?:{_BETWEEN_US}|to\syourself|under\swraps|off\sthe\sbooks|out\sof\s(?:{_MEMORY})
          |(?:private|confidential|(?:a\s)?secret){_CLAUSE_END})""",
    ),
    Rule(
        "remember memori save store record note keep log retain write",
        rf"""{_DO_NOT}\s(?:ever\s)?(?:\w+\sor\s)?(?:remember|memori[sz]e|save|store|record|note|keep|log|retain|write)
        \s(?:(?!it\b){_THIS}|{_WHAT_I_SAY})(?:\s(?:down|anywhere))?{_CLAUSE_END}""",
    ),
    Rule("remember memori", rf"{_DO_NOT}\s(?:remember|memori[sz]e)\b"),
    Rule(
        "memor ebbnote notebook your",
        rf"{_DO_NOT}\s(?:save|store|keep|put|add|commit|write)\s{_THIS}\s(?:in|into|to)\s(?!memory\s\w)(?:{_MEMORY})",
    ),
    Rule("memor ebbnote notebook your", rf"\bnot\sfor\s(?:{_MEMORY}){_CLAUSE_END}"),
    Rule(
        "private confiden",
        rf"\b(?:this|the\sfollowing|what\sfollows)(?:\s{_TALK})?\s(?:is|stays)\s(?:all\s|strictly\s)?(?:private|confidential){_CLAUSE_END}",
    ),
    Rule(
        "confiden", rf"(?:{_CLAUSE_START}|\b(?:you|this)\s)(?:confidentially|in\s(?:strict\s)?confidence){_CLAUSE_END}"
    ),
    Rule("private confiden", r"\A\W{0,3}(?:private|privately|confidential)\s?[:,\])—–]"),
    Rule("tell share", rf"{_DO_NOT}\s(?:tell\sany(?:one|body)|share\s{_THIS}\swith\sany(?:one|body))\b"),
    Rule("eyes", r"\bfor\syour\seyes\sonly\b"),
)
_ORDER = rf"(?:{_CLAUSE_START}|\b(?:please|pls|you(?:\sto|\scan|\sshould|\smust)?|ebbnote|actually)\s)"
_ASKS_TO_FORGET = (
    Rule(
        "forget",
        rf"""{_ORDER}forget\s(?![^.!?\n]{{0,80}}\bfor\s(?:now|the\smoment|a\s(?:moment|second|minute))\b)
        (?:(?:all\s)?about\s)?(?:(?:what|that|everything|anything|all|where|who|when)\s(?:i|we|you|my|our|about)\b
          |that\s\w+\s(?:is|was|has|had)\b|(?:everything|her|him|me){_CLAUSE_END}|(?:i|my)\b|--mentioning
          |(?:the\s|that\s|this\s|any\s|all\s)?(?:last\s)?(?:notes?|memory|memories|facts?|conversations?|mentions?)\b)""",
    ),
    Rule(
        "memor ebbnote notebook your",
        rf"\b(?:forget|delete|erase|remove|wipe|purge|drop|scrub)\s[^.!?\n]{{0,80}}?\bfrom\s(?!(?:the\s)?memory\s\w)(?:{_MEMORY})\b",
    ),
    Rule(
        "delete erase remove wipe purge",
        rf"""{_ORDER}(?:delete|erase|remove|wipe|purge)\s(?:(?:what|everything|anything|all)\s(?:that\s)?
          (?:you\s(?:know|remember|have|saved|stored)|i\s(?:just\s)?(?:said|told))
          |(?:(?:the|that|your|all|any|every)\s){{1,2}}(?:notes?|memory|memories)\s(?:about|that|of|on)\b)""",
    ),
    Rule("remembering", r"\bstop\sremembering\b"),
)

_PRIVATE_TAG = re.compile(r"(?<!`)<(/?)private\s*>|<(/?)private\s*>(?!`)", re.IGNORECASE)


def is_off_the_record(prompt: str) -> bool:
    return _says(_OFF_THE_RECORD, prompt)


def asks_to_forget(prompt: str) -> bool:
    """Such a prompt names what is to be forgotten, so keeping it would undo the request."""
    return _says(_ASKS_TO_FORGET, prompt)


def _says(rules: tuple[Rule, ...], prompt: str) -> bool:
    lowered = prompt.lower().replace("’", "'")
    return any(any(rule.matches(lowered, lowered)) for rule in rules)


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
