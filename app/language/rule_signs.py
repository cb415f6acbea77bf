"""Plain signs that a sentence is, or is not, a standing rule. tests/language/test_rule_signs.py has examples.

They are inputs of the fitted rules. After a change here, run benchmarks/training/fit_capture.py.
"""

import re
from functools import lru_cache
from typing import Literal

from .vocabulary import MYSELF, TOOLS, any_of

_CLAUSE = r"(?:^|[,;:.]\ |\ -\ )(?:(?:no|nope|nah|ok|okay|and|but|so|also|please|pls|just|actually|meanwhile)[,!]?\ )*"
_NAME = r"""(?!-|(?:the|this|that|these|those|it|them|their|an?|my|your|some|any|all|one|same|to|in|for|as|with|what\w*
    |another|different|more|less|fewer|better|(?:short|long|small|bigg|larg|dark|light|simpl)er)\b)"""
_VERB = r"(?!(?:an?|mind|gets?|see|\w+(?:ed|ing|[^s]s))\b)"  # not "always a pleasure" or "never loads"
_TOOL = any_of(TOOLS)

_SIGNS = {
    "lasting": r"""\b(?:from\ now|from\ here\ on|going\ forward|in\ (?:the\ )?future|future\ reference|in\ general
        |as\ a\ rule|(?:every|each|any|when)\ ?(?:time|ever)\ (?:you|we)|all\ the\ time|without\ asking
        |(?:before|after)\ (?:each|every)|unless\ i\ (?:ask|say|tell))\b""",
    "always or never": rf"(?:{_CLAUSE}|\b(?:you|we|i)\ (?:should\ |must\ |to\ )?)(?:always|never|don't\ ever)\ {_VERB}"
    r"|,\ always$",
    "reminder": rf"""(?:{_CLAUSE}|\b(?:and|please|you\ to)\ )(?:rem?em?ber|don't\ forget|do\ not\ forget)
        \ (?:to|that|i|we)\b|\b(?:keep|bear)\ in\ mind(?:,|\ that|\ i\b|\ we\b)|\bi\ remind\ you""",
    "choice": rf"""(?:{_CLAUSE}|\b(?:let's|(?:we|you)\ (?:should|must)|only|always|never|not|don't
        |(?:i|we|don't)\ want\ (?:you\ )?to)\ )use\ {_NAME}\S
        |\b(?:stick|switched|migrated)\ (?:to|with)\ {_NAME}|\bstop\ using\b
        |\b(?:go|switch|change)\ back\ to\ (?:using\ )?(?:{_TOOL}|spaces)(?!\ ?\w)""",
    "setup": rf"""{_CLAUSE}(?:(?:i'm|i\ am|we're|we\ are)\ (?:on|using|running)|(?:i|we)\ (?:only\ )?(?:use|rely\ on))
        \ {_NAME}(?!into|.*\ (?:and|but)\ (?:the|it|they|my|i|get\w*)\b)|\b(?:repo|project|codebase)\ (?:uses|is\ using)
        |\bwe\ (?:renamed|decided|agreed)|^(?:it's\ )?{_TOOL}\ here\b|^this\ is\ an?\ {_TOOL}\ (?:repo|project)""",
    "prohibition": rf"""{_CLAUSE}(?:don't|do\ not|stop(?=\ \w+ing)|avoid|no\ more|no\ need)\ (?!worry|know|forget|stop)
        |\b(?:you|we)\ (?:should\ not|shouldn't|must\ not|mustn't)|^no\ (?:\w+\ ){{1,2}}in\ (?:this|our)\ """,
    "unwanted": r"\b(?:i|we|you)\ (?:\w+\ )?(?:don't|do\ not|no\ longer)\ (?:want|need|use|like|support|care)\b",
    "correction": r"""^(?:no|nope|nah|wrong)[,.!]\ |\binstead\b|,\ not\ (?=\S)
        |^(?:it'?s|use|we're\ on)\ (?:\S+\ ){1,2}not\ \S+""",
    "said before": r"\bi(?:'ve|\ have)?\ (?:already\ |just\ )?(?:said|told\ you)\b|\bhow\ many\ times\b|\brem?em?ber",
    "obligation": r"""\b(?:(?:we|you)\ should|must|make\ sure|ensure|always|never|i\ prefer|i'd\ (?:rather|prefer))\b
        |\bkeep\ .{1,40}(?:updated|up\ to\ date|in\ sync|in\ mind)""",
    "whole project": rf"""\b(?:in|for|across)\ (?:this|our|the\ whole|all|every|any)
        \ (?:repo|repository|project|code\ ?base)s?\b|\b(?:any|every)where\b|\bthroughout\b
        |\bare\ (?:always|never)\ .*\ here$|^{_TOOL}\ here$""",
    "aside": r"\b(?:btw|by\ the\ way|fyi|for\ the\ record|just\ so\ you\ know)\b",
    "tool": rf"(?<![\w./@-]){_TOOL}(?![\w/]|\.\w)",
    "way of working": r"""\b(?:commit(?:s|ting)?|push(?:ing)?|branch(?:es)?|lint|comments|readme|docs|documentation
        |spec(?:ification)?s?|versions?|librar(?:y|ies)|dependenc(?:y|ies)|terminal|commands|tests|mocks?|emojis?
        |fallbacks?|hard-?cod\w+|compatib\w+|conventions?|rules?|best\ practices?|architecture|secrets)\b""",
    "question": r"\?\W*$|^(?:\w+,?\ )?(?:what|why|how|where|which|can\ you|could\ you|did\ you|is\ (?:it|there))\b",
    "fault": r"""\b(?:errors?|exceptions?|fail\w*|bugs?|broken|crash\w*|issues?|problems?|wrong|fix\w*|still|missing
        |unable|cannot|can't|couldn't|doesn't|didn't|did\ not|isn't|won't|not\ (?:work|found|see)\w*|nothing)\b""",
    "points at something": r"""\b(?:this|these|those)\b(?!\ (?:is\ an?\ \w+\ )?(?:repo|project|code\ ?base))
        |\b(?:it(?!'s)|them|above|below)\b|@\w|\bline\ \d""",
    "for now": r"^if\b|\b(?:for\ now|yet|this\ (?:time|once)|today|first|after\ that|for\ the\ moment|temporar\w+)\b",
    "screen": r"""\b(?:buttons?|pages?|screens?|modal|header|footer|sidebar|menu|dropdown|icon|tab|field|popup|card
        |hover|colou?rs?|font|blue|red|green|padding|margin|border|click\w*|scroll\w*|display\w*|show\w*)\b""",
}
_PATTERNS = {name: re.compile(pattern, re.VERBOSE) for name, pattern in _SIGNS.items()}
_NO_APOSTROPHE = re.compile(
    r"(?i)\b(i(?=m\b|ve\b)|(?:do|does|did|is|ca|wo|was|are|should)n(?=t\b)|(?:that|let)(?=s\b))"
)

_SIGNS_OF_AN_ORDER = {"lasting", "always or never", "choice", "prohibition", "correction"}
_EVERY_PROJECT = re.compile(r"(?i)\b(?:all|every|any) (?:of )?(?:my )?(?:future )?(?:project|repo|code ?base)")
_EVERYWHERE = re.compile(r"(?i)\b(?:all|every|any)")
_THIS_PROJECT = re.compile(r"(?i)\bthis (?:project|repo\w*|code ?base|app|site)\b|\bus(?:e|ing) \S+ here\b")
_ORDER_AT_WORK = re.compile(r"(?i)\b(?:my|our|the) (?:boss|manager|lead|team|client) (?:\w+ )?(?:says|wants|insists)")
_I_TOLD_YOU = re.compile(r"(?i)^i (?:\w+ )?(?:said|told you(?: to)?|want you to),? ")
_PERSON_OR_REPLIES = re.compile(
    rf"""(?ix)\b(?:{MYSELF}|your\w*|answer\w*|repl(?:y|ies)|respond|explain|apologi[sz]\w+|sorry|recommend|suggest
    |summar\w+|emojis?|be\ (?:brief|concise))\b"""
)


def tidied(text: str) -> str:
    """How carefully a sentence was typed must not decide whether it is kept."""
    return _NO_APOSTROPHE.sub(r"\1'", text.replace("’", "'")).rstrip(".!… ")


@lru_cache(maxsize=128)  # several rules read each sentence of a message
def signs(text: str) -> frozenset[str]:
    plain = tidied(text).lower().replace("`", "")
    return frozenset(name for name, pattern in _PATTERNS.items() if pattern.search(plain))


def stands_apart(sentence: str) -> bool:
    """Whether a sentence says that it is no part of the task around it: "by the way", "from now on"."""
    return any(_PATTERNS[name].search(tidied(sentence).lower()) for name in ("aside", "lasting"))


def is_plain_rule(its_signs: frozenset[str]) -> bool:
    """Whether the signs of a statement leave no doubt that it holds beyond the task at hand."""
    says_so = its_signs & {"lasting", "always or never", "reminder", "choice", "setup"}
    rules_out = its_signs & {"prohibition", "unwanted", "correction"} and its_signs & {"tool", "whole project"}
    binds_the_work = its_signs >= {"obligation", "whole project"} or its_signs >= {"prohibition", "way of working"}
    is_about_this_task = its_signs & {"question", "fault", "points at something", "for now", "screen"}
    return bool(says_so or rules_out or binds_the_work) and not is_about_this_task


def stated_scope(statement: str) -> Literal["every project", "this project", None]:
    """Where it plainly holds. An order that does not speak of the person, or of the replies, is for this project."""
    if _EVERY_PROJECT.search(statement):
        return "every project"
    said = _I_TOLD_YOU.sub("", statement)
    is_bare_order = signs(said) & _SIGNS_OF_AN_ORDER and not _PERSON_OR_REPLIES.search(said)
    names_it = _THIS_PROJECT.search(said) or ("whole project" in signs(said) and not _EVERYWHERE.search(said))
    return "this project" if is_bare_order or names_it or _ORDER_AT_WORK.search(said) else None
