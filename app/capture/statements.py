"""The parts of a sentence that state something, without its questions and one-off requests."""

import re

_VERB = r"""(?:(?:add|build|change|check|convert|create|debug|delete|draft|draw|explain|find|fix|generate|give|help
    |implement|list|look|make|move|plan|recommend|refactor|remove|rename|replace|retry|rewrite|run|send|show|suggest
    |swap|tell|turn|update|write)(?![\w-])(?!\ (?:is|are)\b)
    # These also open facts, as nouns: "Commit messages are in English".
    | (?:book|bump|commit|connect|deploy|get|install|merge|open|push|revert|schedule|test|upgrade)
      (?=\ (?:the|an?|it|this|that|them|these|those|to|and|rid)\b))"""
# These start a question even with no comma before them.
_ASKING = r"""(?:can|could|would|will)\ (?:you|u)\b | any\ (?:ideas?|tips|advice|suggestions|recommendations)\b
    | (?:how|what|where|which)\ (?:do|can|could|should|would|shall)\ (?:i|we|you)\b"""
_QUESTION = rf"""(?:what|how|why)s?\b | (?:which|where|when|who)(?:'s|\ (?:is|are|do|does|did|should|can|would)\b)
    | (?:is|are|am|was|does|did|can|could|should|would|shall|will|have|do(?!\ it))
      \ (?:i|we|you|u|it|there|this|that|they|the|my)\b | {_ASKING}"""
_FILLER = r"""(?:(?:oh|ok|okay|so|and|also|but|now|then|well|hey|hi|btw|by\ the\ way|anyway|fyi|please|pls|heads\ up
    |just\ so\ you\ know|for\ (?:context|the\ record|(?:future\ )?reference))\b[,:!]?\ )*+"""
_PAUSE = r"[,;:]\ |\ [-–—]\ |—"
_FLAGS = re.VERBOSE | re.IGNORECASE

_CUT = re.compile(
    rf"""(?<!going\ forward)(?<!now\ on)(?<!future)(?:(?:{_PAUSE})(?:(?:so|and|but)\ )?|\ so\ )
      (?={_FILLER}(?:{_VERB}|{_QUESTION}|which\ [^,]*\?|remember\ that\ \w
        |i(?:\ need|\ want|'d\ like|(?:'m|\ was)\ (?:looking|wondering|trying|not\ sure))\b))
    | \ and\ (?=need\ (?:an?|some)\ ) | (?:\ and|\ but)?\ (?={_ASKING}|
    (?:please|pls)\ {_VERB}) | (?:{_PAUSE}|\ )(?=btw\ |by\ the\ way,?\ )""",
    _FLAGS,
)
# After a comma these verbs often finish a rule ("I'm dyslexic, so use ..."), so they count only at the start.
_ORDER = rf"{_VERB}|(?:use|keep|put|include|read|leave|set|try|go|start|take|ensure|let'?s|don'?t|do\ not)\ "
_REQUEST = re.compile(rf"{_FILLER}(?:(?P<order>{_ORDER})|{_QUESTION})", _FLAGS)
_STANDING = re.compile(
    r"""\b(?:always|n?ever|whenever|from\ now\ on|going\ forward|future|in\ general|in\ mind|when\ you
    | anywhere | without\ asking | in\ (?!th[eio])(?:[a-z]+\ )?[a-z]{3,}s
    | forget\ (?:that|i|my|we|our) | (?:this|our|my|all|every|any)\ (?:repo|project|codebase|answer|repl[yi])\w*)\b""",
    _FLAGS,
)
_REASON = re.compile(
    rf"""(?:{_PAUSE}|\(|\ (?:because|since|as|cos|given|considering|in\ mind|remember)(?:\ that)?\ ){_FILLER}
    (?=(?:i|im|ive|my|we|our|this\ (?:repo|project))\b)""",
    _FLAGS,
)
_REFERS_BACK = re.compile(r"\b(?:it|them)\W*$|\b(?:by|with|from) (?:that|it|them)\b")
# Two people's facts, which may change apart: "Ann is vegan and Bo is coeliac".
_TWO_SUBJECTS = re.compile(
    r"(.{1,40} (?:is|has) [^,]{1,60}?),? and ((?:[A-Z][a-z]+|my [a-z]+(?: [A-Z]\w+)?) (?:is|has) .+)"
)
_OPENING = re.compile(
    rf"""{_FILLER}
    (?:(?:remember|remind\ me|note|don'?t\ forget|(?:keep|bear)\ in\ mind)
      (?:\ that|\ this:|[,:]|(?=\ (?:i|my|we|our)\b))\ )?
    (?:(?:since|because|as|given|considering)(?:\ that)?\ (?=(?:i|im|my|we|our)\b[^,]*$))?""",
    _FLAGS,
)
_HYPOTHETICAL = re.compile(
    rf"""{_FILLER}(?:let's\ )?(?:i\ wish|pretend|imagine|suppos(?:e|ing)|say\ (?:i|we|my)|hypothetically)\b
    | .*\bif\ (?:i|we)\ (?:were|had|won|ever)\b.*(?:\bwould|'d)\b | .*(?:\bwould|'d)\ .*\bif\ i\ were\b
    | you(?:'re|\ are)\ an?\b""",
    _FLAGS,
)


def statements(sentence: str) -> list[str]:
    plain = sentence.replace("’", "'")  # of the same length, so its positions hold for the sentence
    cuts = [0, *(position for cut in _CUT.finditer(plain) for position in cut.span()), len(plain)]
    found: list[str] = []
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        if request := _REQUEST.match(plain, start, end):
            reason = _REASON.search(plain, start, end)
            asked = plain[start : reason.start() if reason else end]
            # In "Don't use tabs, I hate them", the reason cannot stand alone.
            is_rule = _STANDING.search(asked) or (reason and _REFERS_BACK.search(plain, reason.end(), end))
            if not (request["order"] and is_rule):
                start = reason.end() if reason and " if " not in asked else end
        elif "?" in plain[start:end][-3:]:
            continue
        opening = _OPENING.match(plain, start, end)
        part = sentence[opening.end() if opening else start : end].rstrip("?,;: ")
        if part and not _HYPOTHETICAL.match(plain, start, end):
            part = part if "(" in part else part.replace(")", "")
            found += two.groups() if (two := _TWO_SUBJECTS.fullmatch(part)) else [part]
    return found
