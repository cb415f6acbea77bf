"""The parts of a sentence that state something, without its questions and one-off requests."""

import re

from .rule_signs import signs
from .vocabulary import FIRST_PERSON


def _compiled(pattern: str) -> re.Pattern[str]:
    """Verbose, in any case, and with either kind of apostrophe."""
    return re.compile(pattern.replace("'", "['’]"), re.VERBOSE | re.IGNORECASE)


_FILLER = r"""(?:(?:oh|ok|okay|so|and|also|but|now|then|well|hey|hi|btw|by\ the\ way|anyway|fyi|please|pls|heads\ up
    |just\ so\ you\ know|for\ (?:context|the\ record|(?:future\ )?reference)
    |nope|nah|(?:no|wrong|yes|yep|again)(?=,))\b[,:!]?\ )*+"""
_PAUSE = r"[,;:]\ |\ [-–—]\ |—"

_TASK_VERB = r"""(?:(?:add|analy[sz]e|build|change|check|continue|convert|create|debug|delete|draft|draw|explain|extend
    |find|fix|forget|generate|give|help|implement|list|look|make|move|organi[sz]e|plan|proceed|recommend|refactor|remove
    |rename|replace|retry|rewrite|run|send|show|suggest|swap|tell|turn|update|verify|write)(?![\w-])(?!\ (?:is|are)\b)
    # These also open facts, as nouns: "Commit messages are in English".
    | (?:book|bump|commit|connect|deploy|get|install|merge|open|push|revert|schedule|test|upgrade)
      (?=\ (?:the|an?|it|this|that|them|these|those|to|and|rid)\b))"""
# After a comma these often finish a rule ("I'm dyslexic, so use ..."), so they make an order only at the start.
_RULE_VERB = r"(?:use|keep|put|include|read|leave|set|try|go|start|take|ensure|let'?s|(?P<denial>don'?t|do\ not))\ "
_PLAIN_QUESTION = r"""(?:can|could|would|will)\ (?:you|u)\b | any\ (?:ideas?|tips|advice|suggestions|recommendations)\b
    | (?:how|what|where|which)\ (?:do|can|could|should|would|shall)\ (?:i|we|you)\b"""
_QUESTION = rf"""(?:what|how|why)s?\b | (?:which|where|when|who)(?:'s|\ (?:is|are|do|does|did|should|can|would)\b)
    | (?:is|are|am|was|does|did|can|could|should|would|shall|will|have|do(?!\ it))
      \ (?:i|we|you|u|it|there|this|that|they|the|my)\b | {_PLAIN_QUESTION}"""
_OPENING_QUESTION = r"(?:is|are|does|did|would|should|could|shall)\ "
_WISH = r"i(?:\ need|\ want|'d\ like|(?:'m|\ was)\ (?:looking|wondering|trying|not\ sure))\b"
_REQUEST = _compiled(rf"{_FILLER}(?:just\ )?(?:(?P<order>{_TASK_VERB}|{_RULE_VERB})|{_QUESTION}|{_OPENING_QUESTION})")

# Where a sentence turns from one thing to another.
_PAUSE_BEFORE_REQUEST = rf"""(?<!going\ forward)(?<!now\ on)(?<!future)(?:(?:{_PAUSE})(?:(?:so|and|but)\ )?|\ so\ )
    (?={_FILLER}(?:{_TASK_VERB}|{_QUESTION}|{_WISH}|which\ [^,]*\?|remember\ that\ \w))"""
_RUN_ON_REQUEST = (
    rf"\ and\ (?=need\ (?:an?|some)\ ) | (?:\ and|\ but)?\ (?={_PLAIN_QUESTION}|(?:please|pls)\ {_TASK_VERB})"
)
_BEFORE_ASIDE = rf"(?:{_PAUSE}|\ )(?=btw\ |by\ the\ way,?\ )"
_TURN = _compiled(f"{_PAUSE_BEFORE_REQUEST}|{_RUN_ON_REQUEST}|{_BEFORE_ASIDE}")

# An order with one of these may hold beyond this task.
_SIGNS_OF_A_RULE = {"lasting", "reminder", "choice"}
_IN_GENERAL = re.compile(
    r"(?i)\b(?:(?:always|n?ever|anywhere|when you)\b|(?:all|every|my) (?:answer|repl)\w+)"
    r"|\bin (?:this|our) (?:repo|project|code)"
    r"|\bin (?!th[eio])(?:[a-z]+ )?[a-z]{3,}s\b"  # "in commit messages"
)
_LIMITS_THIS_TASK = re.compile(r"(?i)\b(?:touch|change|modify|edit) (?:the \w+|anything(?: else)?)\W*$")
_REASON = _compiled(
    rf"""(?:{_PAUSE}|\(|\ (?:because|since|as|cos|given|considering|in\ mind|remember)(?:\ that)?\ ){_FILLER}
    (?={FIRST_PERSON}|this\ (?:repo|project)\b)"""
)
_REFERS_BACK = re.compile(r"\b(?:it|them)\W*$|\b(?:by|with|from) (?:that|it|them)\b")
_OPENING = _compiled(
    rf"""\A{_FILLER}
    (?:(?:remember|remind\ me|note|don'?t\ forget|(?:keep|bear)\ in\ mind)
      (?:\ that|\ this:|[,:]|(?=\ {FIRST_PERSON}))\ )?
    (?:(?:since|because|as|given|considering)(?:\ that)?\ (?={FIRST_PERSON}[^,]*$))?"""
)
_HYPOTHETICAL = _compiled(
    rf"""{_FILLER}(?:let's\ )?(?:i\ wish|pretend|imagine|suppos(?:e|ing)|say\ (?:i|we|my)|hypothetically)\b
    | .*\bif\ (?:i|we)\ (?:were|had|won|ever)\b.*(?:\bwould|'d)\b | .*(?:\bwould|'d)\ .*\bif\ i\ were\b
    | you(?:'re|\ are)\ an?\b"""
)
_REPORTED = _compiled(
    r"""\b(?:docs?|documentation|readme|wiki|guide|manual|tutorial|article|error|warning)\ (?:says?|said|states?)\b
    | \baccording\ to\ (?:the|their|this)\b"""
)

# "Remember that the API is versioned" states a fact. "Remember that fix" points at something that only the agent knows.
_SUBJECT = r"(?:the|an?|my|our|i|we|you|it|there|this|all|every|no|(?-i:[A-Z])\w+|\w+[^s\W]s)\b"
_FINITE_VERB = r"(?:is|are|was|has|have|must|should|can|will|always|never|\w+n't|\w+[^s\W]s|\w+ed)\b"
_NOUN_AND_CLAUSE = r"\w+\ (?:i|we|you|that|from|with|when|where)\b"  # "that bug we had"
_CLAUSE = rf"\ (?!{_NOUN_AND_CLAUSE})(?:{_SUBJECT}|(?:(?!for\ )[^\s,]+\ ){{1,3}}{_FINITE_VERB})\S*\ \S"
_ORDER_START = r"(?:^|[,;:]\ |\b(?:and|also|ok|please|pls|(?:can|could)\ you)\ )"
_REMEMBER_THAT = _compiled(
    rf"{_ORDER_START}(?:remember\ that(?={_CLAUSE})|remember(?:\ this)?:|for\ future\ reference[,:]?)\ (?=\S+\ \S)"
)
_THIS = rf"(?:(?:this|that)(?!:|{_CLAUSE})|it|what|how|these|the\ (?:above|\w+(?=\W*$|\ for\ )))\b"
REMEMBER_THIS = _compiled(
    rf"""{_ORDER_START}(?:(?:remember|memori[sz]e|don'?t\ forget|make\ a\ note\ of)\ {_THIS}
    | (?:keep|bear|note|write|save|add|store)\ (?:this|that|it)(?:\ \w+)?
      \ (?:in\ mind|down|(?:to|in)\ (?:your\ )?memory|for\ (?:next\ time|the\ future))\b(?!:))"""
)


def ordered_kept(sentence: str) -> list[str]:
    """Its statements that follow "remember that"."""
    starts = [order.end() for order in _REMEMBER_THAT.finditer(sentence)]
    return [text for start in starts for text in statements(sentence) if sentence.startswith(text, start)]


def statements(sentence: str) -> list[str]:
    if _REPORTED.search(sentence):
        return []
    found: list[str] = []
    for clause in _TURN.split(sentence):
        stated = _without_request(REMEMBER_THIS.split(clause)[0])
        part = _OPENING.sub("", stated).rstrip("?,;: ")
        if part and not _HYPOTHETICAL.match(stated):
            found.append(part if "(" in part else part.replace(")", ""))  # a reason may have stood in brackets
    return found


def _without_request(clause: str) -> str:
    """A fact or a rule whole, and of a request only its reason, if it gives one."""
    request = _REQUEST.match(clause)
    if not request:
        return "" if "?" in clause[-3:] else clause
    reason = _REASON.search(clause)
    asked = clause[: reason.start()] if reason else clause
    needs_the_order = reason and _REFERS_BACK.search(clause, reason.end())  # "Don't use tabs, I hate them"
    forbids = request["denial"] and not _LIMITS_THIS_TASK.search(clause)
    is_general = signs(asked) & _SIGNS_OF_A_RULE or _IN_GENERAL.search(asked) or forbids
    if request["order"] and (is_general or needs_the_order):
        return clause
    return clause[reason.end() :] if reason and " if " not in asked else ""
