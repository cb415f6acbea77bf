"""Which words govern a list. They must stay with each item, or "Never do these" would become an order to do them."""

import re

from ..language.sentences import sentences

LONGEST_LABEL = 100

_PROHIBITION = re.compile(
    r"\b(?:never|not?|none|nothing|nobody|cannot|avoid\w*|forbid\w*|prohibit\w*|ban(?:ned)?|disallow\w*|refuse|stop|skip"
    r"|off.limits|deprecated|obsolete|outdated|rejected|wrong|bad|mistakes?|anti.?patterns?|donts?"
    r"|nie(?:mals)?|nicht|verboten|nunca|jamais|pas|interdit\w*|não|proibid\w+|vietat\w+|никогда|нельзя)\b"
    r"|n['’]t|[❌🚫⛔]|不要|禁止",
    re.IGNORECASE,
)
_AROUND_A_PROHIBITION = re.compile(r"\b(?:you|we|do|to|must|should|ever|allowed|examples?)\b", re.IGNORECASE)
_RESTRICTION = re.compile(r"\b(?:only|unless|except)\b", re.IGNORECASE)
_SETS_SCOPE = re.compile(r"\W*(?:only|except|unless|not (?:on|in|for))\b", re.IGNORECASE)  # "Only on staging."
_IS_PAST = re.compile(r"\b(?:used to|no longer|stopped|dropped|gave (?:\w+ )?up|old|former\w*)\b", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:if|when\w*|until|before|after|always|must)\b", re.IGNORECASE)
_POINTS_DOWN = re.compile(r"\b(?:these|following|follows|below|this (?:list|table))\b", re.IGNORECASE)
_POINTS_BELOW = re.compile(r"\b(?:following|follows|below)\b", re.IGNORECASE)
_REFERS_BACK = re.compile(r"\W*(?:that|this|it|those|they|both|each|because|the last|we learn\w+)\b", re.IGNORECASE)
_NAMES_A_LIST = re.compile(r"\b(?:do this|things|what|list|anti.?patterns|mistakes|don['’]?ts)\b", re.IGNORECASE)
_RECOMMENDS = re.compile(r"\b(?:always|do|use|prefer\w*|instead|allowed|good|ok|fine|should|must|these)\b", re.I)
_ENDS_POINTING = re.compile(r"\b(?:(?:do|of|use|avoid|skip) these|the following|below)(?: things)?\W*\Z", re.IGNORECASE)
_POINTS_UP = re.compile(r"\b(?:the|list|items?|listed) above\b", re.IGNORECASE)
_POINTS_UP_OR_DOWN = re.compile(
    r"\b(?:of|do|use) (?:these|those|them|that)\W*\Z|\A\W*(?:(?:all|none|each) of )?(?:these|those|them) (?:are|is)\b",
    re.IGNORECASE,
)
_ADDS_MORE = re.compile(r"(?:or|nor|likewise)\b|(?:and )?(?:also|these)\W*\Z", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.!?,;:]\s")
_CLOSING_TAG = re.compile(r"</[\w-]+>")
_SENTENCE_END = re.compile(r"""[.!?。！？]["'”’)*_]*\Z""")


def leads_in(text: str) -> bool:
    """Whether it governs what follows, and says so."""
    if ends_with_colon(text):
        return governs(sentences(text)[-1]) or heads_prohibitions(text)
    return prohibits(text) and ends_pointing(text)


def prohibits(text: str) -> bool:
    return bool(_PROHIBITION.search(text.replace("_", " ")))


def points_down(text: str) -> bool:
    return bool(_POINTS_DOWN.search(text))


def ends_pointing(text: str) -> bool:
    return bool(_ENDS_POINTING.search(text))


def governs(text: str) -> bool:
    """Whether what is listed under these words could mean something else without them."""
    return prohibits(text) or bool(_RESTRICTION.search(text))


def heads_prohibitions(text: str) -> bool:
    """Whether it names a list of things not to do, and is not one such thing itself."""
    is_bare = not re.search(r"[^\W_]", _AROUND_A_PROHIBITION.sub("", _PROHIBITION.sub("", text)))
    clauses = filter(prohibits, _CLAUSE_END.split(text))
    return any(is_bare or points_down(clause) or _NAMES_A_LIST.search(clause) for clause in clauses)


def governs_list_below(text: str) -> bool:
    """Whether any of a paragraph's sentences is about the list, where "We never deploy on Fridays." is about itself."""
    parts = sentences(text)
    if any(leads_in(part) or heads_prohibitions(part) or _SETS_SCOPE.match(part) for part in parts):
        return True
    if points_down(text):
        return ends_pointing(parts[-1]) or governs(text) or bool(_IS_PAST.search(text))
    return not is_sentence(text) and governs(parts[-1])


def prohibits_below(text: str) -> bool:
    """Whether it says that the paragraphs after it are things not to do: "The steps below are wrong"."""
    names_them = _POINTS_BELOW.search(text) or not is_sentence(text)
    return any(map(leads_in, sentences(text))) or bool(names_them and heads_prohibitions(text))


def refers_back(text: str) -> bool:
    """As "That one caused an outage." comments on an item, and does not start another list."""
    return bool(_REFERS_BACK.match(text)) and is_sentence(text) and not _POINTS_BELOW.search(text)


def prohibits_above(text: str, *, is_list_below: bool) -> bool:
    """Whether these words, after a list, say that it is a list of things not to do."""
    points_up = _POINTS_UP.search(text) or (not is_list_below and _POINTS_UP_OR_DOWN.search(text))
    return bool(points_up) and len(text) <= 2 * LONGEST_LABEL and prohibits(text) and not ends_with_colon(text)


def adds_more(text: str) -> bool:
    """As "Or these:" goes on with the list above it."""
    return any(map(_ADDS_MORE.match, sentences(text)[-1:])) and not _RECOMMENDS.search(text.replace("these", ""))


def is_closing_tag(text: str) -> bool:
    return bool(_CLOSING_TAG.fullmatch(text))


def opposes(label: str, lead_in: str) -> bool:
    """As "Do this instead:" opposes "Never do these:", and "In staging:" does not."""
    return not prohibits(lead_in) if prohibits(label) else prohibits(lead_in) and bool(_RECOMMENDS.search(label))


def ends_with_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text))


def shortened(label: str, *, is_lead_in: bool) -> str:
    """A long label's first words. If it leads in to its list, then its first and last sentences and any that govern."""
    if not (is_lead_in or ends_with_colon(label) or _bears_on_list(label)):
        return label[: LONGEST_LABEL - 20].rsplit(" ", 1)[0] + "…"
    parts = sentences(" ".join(label.split()))
    kept = [part if place in (0, len(parts) - 1) or _bears_on_list(part) else "…" for place, part in enumerate(parts)]
    return re.sub("(?: …)+", " …", " ".join(kept))


def _bears_on_list(text: str) -> bool:
    return governs(text) or points_down(text) or bool(_CONDITION.search(text))
