"""Which words govern a list. They must stay with each item, or "Never do these" would become an order to do them.

tests/language/test_lead_ins.py has examples of each rule.
"""

import re

from .sentences import sentences

LONGEST_LABEL = 100

# These forbid an act. "Never use tabs" is a rule by itself, so they head a list only when they name no act.
_NEVER = r"never|avoid\w*|do not|don['’]?t|must not|should not|not to|nie(?:mals)?|nunca|jamais|никогда|нельзя"
# These name what is not to be done.
_FORBIDDEN = (
    r"forbid\w*|prohibit\w*|ban(?:ned)?|disallow\w*|not (?:allowed|permitted)|off.limits|deprecated|obsolete|donts"
    r"|anti.?patterns?|mistakes?|bad practices?|no.go|(?:black|block|deny).?list"
    r"|verboten|interdit\w*|proibid\w+|vietat\w+"
)
_OTHER_NEGATIVE = r"not?|none|nothing|nobody|cannot|refuse|stop|skip|outdated|rejected|wrong|bad|nicht|pas|não"
_PROHIBITION = re.compile(rf"(?i)\b(?:{_NEVER}|{_FORBIDDEN}|{_OTHER_NEGATIVE})\b|n['’]t|[❌🚫⛔]|不要|禁止")
_SAYS_NEVER = re.compile(rf"(?i)\b(?:{_NEVER})\b")
_SAYS_FORBIDDEN = re.compile(rf"(?i)\b(?:{_FORBIDDEN})\b|[🚫⛔]|禁止")
_NEVER_WITH_NO_OBJECT = re.compile(rf"(?i)\b(?:{_NEVER})(?: \w+)?(?: (?:in|on|when|commands|rules)\b.*)?\W*\Z")
_AROUND_A_PROHIBITION = re.compile(r"(?i)\b(?:you|we|do|to|must|should|ever|allowed|examples?)\b")
_NAMES_A_LIST = re.compile(r"(?i)\b(?:do this|things|what|list|anti.?patterns|mistakes|don['’]?ts)\b")

_RESTRICTION = re.compile(r"(?i)\b(?:only|unless|except)\b")
_SETS_SCOPE = re.compile(r"(?i)\W*(?:only|except|unless|not (?:on|in|for))\b")
_IS_PAST = re.compile(r"(?i)\b(?:used to|no longer|stopped|dropped|gave (?:\w+ )?up|old|former\w*)\b")
_CONDITION = re.compile(r"(?i)\b(?:if|when\w*|until|before|after|always|must)\b")
_RECOMMENDS = re.compile(r"(?i)\b(?:always|do|use|prefer\w*|instead|allowed|good|ok|fine|should|must|these)\b")

_POINTS_DOWN = re.compile(r"(?i)\b(?:these|following|follows|below|this (?:list|table))\b")
_POINTS_BELOW = re.compile(r"(?i)\b(?:following|follows|below)\b")
_ENDS_POINTING = re.compile(r"(?i)\b(?:(?:do|of|use|avoid|skip) these|the following|below)(?: things)?\W*\Z")
_POINTS_UP = re.compile(r"(?i)\b(?:the|list|items?|listed) above\b")
_POINTS_UP_OR_DOWN = re.compile(
    r"(?i)\b(?:of|do|use) (?:these|those|them|that)\W*\Z"
    r"|\A\W*(?:(?:all|none|each) of )?(?:these|those|them) (?:are|is)\b"
)
_REFERS_BACK = re.compile(r"(?i)\W*(?:that|this|it|those|they|both|each|because|the last|we learn\w+)\b")
_ADDS_MORE = re.compile(r"(?i)(?:or|nor|likewise)\b|(?:and )?(?:also|these)\W*\Z")

_ABOUT_THE_FILE = re.compile(r"(?i)\b(?:edit|modify|change|remove|delete|touch|reorder|generated)\b|lint|status\s*:")
_BETWEEN_WORDS_OF_A_NAME = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")
_NAMES_PERMISSION = re.compile(r"(?i)(?:is.?)?(?:allow(?:ed)?|permitted|recommended|safe|ok|do)\W*")
_NAMES_A_TIME = re.compile(r"(?i)expir|repeat|recur|remind|last|until|due|ends|review")
_CLAUSE_END = re.compile(r"[.!?,;:]\s")
_SENTENCE_END = re.compile(r"""[.!?。！？]["'”’)*_]*\Z""")


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text))


def ends_with_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def points_down(text: str) -> bool:
    return bool(_POINTS_DOWN.search(text))


def ends_pointing(text: str) -> bool:
    return bool(_ENDS_POINTING.search(text))


def prohibits(text: str) -> bool:
    return bool(_PROHIBITION.search(text.replace("_", " ")))


def governs(text: str) -> bool:
    """Whether what is listed under these words could mean something else without them."""
    return prohibits(text) or bool(_RESTRICTION.search(text))


def heads_prohibitions(text: str) -> bool:
    """Whether it names a list of things not to do, and is not one such thing itself."""
    if not prohibits(text):
        return False
    other_words = _AROUND_A_PROHIBITION.sub("", _PROHIBITION.sub("", text))
    if not any(map(str.isalnum, other_words)):
        return True
    clauses = filter(prohibits, _CLAUSE_END.split(text))
    return any(points_down(clause) or _NAMES_A_LIST.search(clause) for clause in clauses)


def leads_in(text: str) -> bool:
    """Whether it governs what follows, and its end says that something follows."""
    if ends_with_colon(text):
        return governs(sentences(text)[-1]) or heads_prohibitions(text)
    return prohibits(text) and ends_pointing(text)


def announces_list(text: str) -> bool:
    return leads_in(text) or heads_prohibitions(text)


def governs_list_below(text: str) -> bool:
    """Whether any of a paragraph's sentences is about the list, where "We never deploy on Fridays." is about itself."""
    parts = sentences(text)
    if any(announces_list(part) or _SETS_SCOPE.match(part) for part in parts):
        return True
    if points_down(text):
        return ends_pointing(parts[-1]) or governs(text) or bool(_IS_PAST.search(text))
    return not is_sentence(text) and governs(parts[-1])


def prohibits_below(text: str) -> bool:
    """Whether it says that the paragraphs after it are things not to do: "The steps below are wrong"."""
    if any(map(leads_in, sentences(text))):
        return True
    return heads_prohibitions(text) and bool(_POINTS_BELOW.search(text) or not is_sentence(text))


def prohibits_above(text: str, *, is_list_below: bool) -> bool:
    """Whether these words, after a list, say that it is a list of things not to do."""
    if len(text) > 2 * LONGEST_LABEL or ends_with_colon(text) or not prohibits(text):
        return False
    return bool(_POINTS_UP.search(text) or (not is_list_below and _POINTS_UP_OR_DOWN.search(text)))


def refers_back(text: str) -> bool:
    """As "That one caused an outage." comments on an item, and does not start another list."""
    return bool(_REFERS_BACK.match(text)) and is_sentence(text) and not _POINTS_BELOW.search(text)


def adds_more(text: str) -> bool:
    """As "Or these:" goes on with the list above it."""
    return bool(_ADDS_MORE.match(sentences(text)[-1])) and not _RECOMMENDS.search(text.replace("these", ""))


def opposes(label: str, lead_in: str) -> bool:
    """As "Do this instead:" opposes "Never do these:", and "In staging:" does not."""
    if prohibits(label):
        return not prohibits(lead_in)
    return prohibits(lead_in) and bool(_RECOMMENDS.search(label))


def shortened(label: str, *, is_lead_in: bool) -> str:
    """A long label's first words. If it leads in to its list, then its first and last sentences and any that govern."""
    if not (is_lead_in or ends_with_colon(label) or _bears_on_list(label)):
        return label[: LONGEST_LABEL - 20].rsplit(" ", 1)[0] + "…"
    parts = sentences(" ".join(label.split()))
    parts[1:-1] = [part if _bears_on_list(part) else "…" for part in parts[1:-1]]
    return re.sub("(?: …)+", " …", " ".join(parts))


def _bears_on_list(text: str) -> bool:
    return governs(text) or points_down(text) or bool(_CONDITION.search(text))


def is_title_of_prohibitions(text: str) -> bool:
    """For words outside the text, as a file's name is. Few of those are about the list, so they must say so plainly."""
    if len(text) > 2 * LONGEST_LABEL:
        return False
    if _SAYS_FORBIDDEN.search(text):
        return len(text.split()) <= 4 or heads_prohibitions(text)
    return bool(_SAYS_NEVER.search(text) and (heads_prohibitions(text) or _NEVER_WITH_NO_OBJECT.search(text)))


def opens_with_never(text: str) -> bool:
    return bool(_SAYS_NEVER.match(text.lstrip("*_")))


def in_name(name: str) -> str:
    """The words of a file's name, or of its folder's, that say that it lists things not to do. Usually none."""
    for part in reversed(name.split("/")):
        words = _BETWEEN_WORDS_OF_A_NAME.sub(" ", part.rsplit(".", 1)[0]).strip()
        if is_title_of_prohibitions(words):
            return words
    return ""


def in_comment(comment: str) -> str:
    """The same for a comment. One of several lines is mostly text that was taken out, and "do not edit" is no rule."""
    words = comment.strip().rstrip(".:!")
    if "\n" in words or _ABOUT_THE_FILE.search(words):
        return ""
    return words if is_title_of_prohibitions(words) else ""


def in_field(name: str, value: str) -> str:
    """The same for a field beside a text: "type: forbidden", "forbidden: yes" or "allowed: no"."""
    if value.lower() in ("yes", "y", "true", "1", "x"):
        forbids = is_title_of_prohibitions(_BETWEEN_WORDS_OF_A_NAME.sub(" ", name))
    elif value.lower() in ("no", "n", "false", "0", "❌"):
        forbids = bool(_NAMES_PERMISSION.fullmatch(name))
    else:  # and not "expires: never"
        parts = value.replace("_", " ").split(",") if len(value) <= 2 * LONGEST_LABEL else []
        forbids = any(map(is_title_of_prohibitions, parts)) and not _NAMES_A_TIME.search(name)
    return f"{name[:LONGEST_LABEL]}: {value}" if forbids else ""
