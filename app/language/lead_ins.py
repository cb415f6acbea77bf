"""Which words govern a list. They must stay with each item, or "Never do these" would become an order to do them.

tests/language/test_lead_ins.py has examples of each rule.
"""

import re

from .sentences import sentences

LONGEST_LABEL = 100

# These forbid an act. "Never use tabs" is a rule by itself, so they are the title of a list only with no object.
_NEVER = r"never|avoid\w*|do not|don['’]?t|must not|should not|not to|nie(?:mals)?|nunca|jamais|никогда|нельзя"
_FORBIDDEN = (
    r"forbid\w*|prohibit\w*|ban(?:ned)?|disallow\w*|not (?:allowed|permitted)|off.limits|deprecated|obsolete|donts"
    r"|anti.?patterns?|mistakes?|bad practices?|(?:black|block|deny).?list|verboten|interdit\w*|proibid\w+|vietat\w+"
)
_OTHER_NEGATIVE = r"not?|none|nothing|nobody|cannot|refuse|stop|skip|outdated|rejected|wrong|bad|nicht|pas|não"
_PROHIBITION = re.compile(rf"(?i)\b(?:{_NEVER}|{_FORBIDDEN}|{_OTHER_NEGATIVE})\b|n['’]t|[❌🚫⛔]|不要|禁止")
_PLAIN_PROHIBITION = re.compile(rf"(?i)\b(?:{_NEVER}|{_FORBIDDEN})\b|[🚫⛔]|禁止")
_TITLE = re.compile(rf"(?i)\b(?:{_FORBIDDEN})\b|\b(?:{_NEVER})(?: \w+)?(?: (?:in|on|when|commands|rules)\b|\W*\Z)")
OPENS_WITH_NEVER = re.compile(rf"(?i)[*_]*(?:{_NEVER})\b")
_AROUND_A_PROHIBITION = re.compile(r"(?i)\b(?:you|we|do|to|must|should|ever|allowed|examples?)\b")
_NAMES_A_LIST = re.compile(r"(?i)\b(?:do this|things|what|list|anti.?patterns|mistakes|don['’]?ts)\b")
_RESTRICTION = re.compile(r"(?i)\b(?:only|unless|except)\b")
_SETS_SCOPE = re.compile(r"(?i)\W*(?:only|except|unless|not (?:on|in|for))\b")
_IS_PAST = re.compile(r"(?i)\b(?:used to|no longer|stopped|dropped|gave (?:\w+ )?up|old|former\w*)\b")
_CONDITION = re.compile(r"(?i)\b(?:if|when\w*|until|before|after|always|must)\b")
_RECOMMENDS = re.compile(r"(?i)\b(?:always|do|use|prefer\w*|instead|allowed|good|ok|fine|should|must|these)\b")
POINTS_DOWN = re.compile(r"(?i)\b(?:these|following|follows|below|this (?:list|table))\b")
_POINTS_BELOW = re.compile(r"(?i)\b(?:following|follows|below)\b")
ENDS_POINTING = re.compile(r"(?i)\b(?:(?:do|of|use|avoid|skip) these|the following|below)(?: things)?\W*\Z")
_POINTS_UP = re.compile(r"(?i)\b(?:the|list|items?|listed) above\b")
_POINTS_UP_OR_DOWN = re.compile(
    r"\b(?:of|do|use) (?:these|those|them|that)\W*\Z|\A\W*(?:(?:all|none|each) of )?(?:these|those|them) (?:are|is)\b",
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(r"(?i)\W*(?:that|this|it|those|they|both|each|because|the last|we learn\w+)\b")
_ADDS_MORE = re.compile(r"(?i)(?:or|nor|likewise)\b|(?:and )?(?:also|these)\W*\Z")
_CLAUSE_END = re.compile(r"[.!?,;:]\s")
ENDS_AS_SENTENCE = re.compile(r"""[.!?。！？]["'”’)*_]*\Z""")
ENDS_WITH_COLON = re.compile(r"[:：][*_ ]*\Z")
_ABOUT_THE_FILE = re.compile(r"(?i)\b(?:edit|modify|change|remove|delete|touch|import|share|generated)\b|lint|status:")
# A reminder, a saying, a list of both kinds, and an order about the file itself prohibit no item.
_ONLY_SOUNDS_SO = re.compile(
    r"(?i)\b(?:forget|miss|panic|mind|worry|know|knew|avoidant|reorder|(?:or|than) never)\b"
    r"|\b(?:do['’]?s?|always|allow\w*|good|patterns) (?:and|&|vs|or) "
    r"|\A(?:do not|don['’]?t) (?:edit|modify|delete|remove|move|share|commit)\Z"
)
_NAMES_A_THING = re.compile(r"(?i)title|name|author|artist|place|city|location")
_BETWEEN_WORDS_OF_A_NAME = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")
_NAMES_PERMISSION = re.compile(r"(?i)(?:is.?)?(?:allow(?:ed)?|permitted|recommended|safe|ok|do)\W*")
_NAMES_A_TIME = re.compile(r"(?i)expir|repeat|recur|remind|last|until|due|ends|review")


def prohibits(text: str) -> bool:
    return bool(_PROHIBITION.search(text.replace("_", " ")))


def governs(text: str) -> bool:
    """Whether what is listed under these words could mean something else without them."""
    return prohibits(text) or bool(_RESTRICTION.search(text))


def heads_prohibitions(text: str) -> bool:
    """Whether it names a list of things not to do, and is not one such thing itself."""
    is_bare = not any(map(str.isalnum, _AROUND_A_PROHIBITION.sub("", _PROHIBITION.sub("", text))))
    clauses = filter(prohibits, _CLAUSE_END.split(text))
    return any(is_bare or POINTS_DOWN.search(clause) or _NAMES_A_LIST.search(clause) for clause in clauses)


def leads_in(text: str) -> bool:
    """Whether it governs what follows, and its end says that something follows."""
    if ENDS_WITH_COLON.search(text):
        return governs(sentences(text)[-1]) or heads_prohibitions(text)
    return prohibits(text) and bool(ENDS_POINTING.search(text))


def announces_list(text: str) -> bool:
    return leads_in(text) or heads_prohibitions(text)


def governs_list_below(text: str) -> bool:
    """Whether any of a paragraph's sentences is about the list, where "We never deploy on Fridays." is about itself."""
    parts = sentences(text)
    if any(announces_list(part) or _SETS_SCOPE.match(part) for part in parts):
        return True
    if POINTS_DOWN.search(text):
        return bool(ENDS_POINTING.search(parts[-1]) or governs(text) or _IS_PAST.search(text))
    return not ENDS_AS_SENTENCE.search(text) and governs(parts[-1])


def prohibits_below(text: str) -> bool:
    """Whether it says that the paragraphs after it are things not to do: "The steps below are wrong"."""
    names_them = _POINTS_BELOW.search(text) or not ENDS_AS_SENTENCE.search(text)
    return any(map(leads_in, sentences(text))) or bool(names_them and heads_prohibitions(text))


def prohibits_above(text: str, *, is_list_below: bool) -> bool:
    """Whether these words, after a list, say that it is a list of things not to do."""
    points_up = _POINTS_UP.search(text) or (not is_list_below and _POINTS_UP_OR_DOWN.search(text))
    return bool(points_up) and len(text) <= 2 * LONGEST_LABEL and prohibits(text) and not ENDS_WITH_COLON.search(text)


def goes_on(text: str, *, is_between_items: bool = False) -> bool:
    """As "Or these:" goes on with the list above it, and "That one caused an outage." only comments on an item."""
    if is_between_items and _REFERS_BACK.match(text) and ENDS_AS_SENTENCE.search(text):
        return not _POINTS_BELOW.search(text)
    return bool(_ADDS_MORE.match(sentences(text)[-1])) and not _RECOMMENDS.search(text.replace("these", ""))


def opposes(label: str, lead_in: str) -> bool:
    """As "Do this instead:" opposes "Never do these:", and "In staging:" does not."""
    if prohibits(label):
        return not prohibits(lead_in)
    return prohibits(lead_in) and bool(_RECOMMENDS.search(label))


def shortened(label: str, *, is_lead_in: bool) -> str:
    """A long label's first words. If it leads in to its list, then its first and last sentences and any that govern."""
    if not (is_lead_in or ENDS_WITH_COLON.search(label) or _bears_on_list(label)):
        return label[: LONGEST_LABEL - 20].rsplit(" ", 1)[0] + "…"
    parts = sentences(" ".join(label.split()))
    parts[1:-1] = [part if _bears_on_list(part) else "…" for part in parts[1:-1]]
    return re.sub("(?: …)+", " …", " ".join(parts))


def _bears_on_list(text: str) -> bool:
    return bool(governs(text) or POINTS_DOWN.search(text) or _CONDITION.search(text))


def titles_prohibitions(text: str) -> bool:
    """For words outside the text, as a file's name is. Few of those are about the list, so they must say so plainly."""
    if len(text) > 2 * LONGEST_LABEL or not _PLAIN_PROHIBITION.search(text) or _ONLY_SOUNDS_SO.search(text):
        return False
    return heads_prohibitions(text) or (len(text.split()) <= 5 and bool(_TITLE.search(text)))


def in_name(name: str) -> str:
    """The words of a file's name, or of its folder's, that say that it lists things not to do. Usually none."""
    parts = (_BETWEEN_WORDS_OF_A_NAME.sub(" ", part.rsplit(".", 1)[0]).strip() for part in reversed(name.split("/")))
    return next(filter(titles_prohibitions, parts), "")


def in_comment(comment: str) -> str:
    """The same for a comment. One of several lines is mostly text that was taken out, and "do not edit" is no rule."""
    words = comment.strip().rstrip(".:!")
    return words if "\n" not in words and titles_prohibitions(words) and not _ABOUT_THE_FILE.search(words) else ""


def in_field(name: str, value: str) -> str:
    """The same for a field beside a text: "type: forbidden", "forbidden: yes" or "allowed: no"."""
    answer = value.lower()
    if answer in ("yes", "y", "true", "1", "x"):
        forbids = titles_prohibitions(_BETWEEN_WORDS_OF_A_NAME.sub(" ", name))
    elif answer in ("no", "n", "false", "0", "❌"):
        forbids = bool(_NAMES_PERMISSION.fullmatch(name))
    else:  # and not "expires: never" or "title: Forbidden Planet"
        is_other = _NAMES_A_TIME.search(name) or _NAMES_A_THING.search(name)
        forbids = titles_prohibitions(value.replace("_", " ")) and not is_other
    return f"{name[:LONGEST_LABEL]}: {value}" if forbids else ""
