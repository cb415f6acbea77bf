"""Telling notes that only look alike from notes on one subject. To the model, "north gate" is all but "south gate"."""

import re

from ..language.words import terms

_WORD = re.compile(r"[\w'.-]*\w|[:=,;]")
_VERB = re.compile(
    r"[:=,;]|is|are|was|were|will|has|have|can|must|now|goes|go|need|use|run|take|cost|time|\d.*|\w{3,}ed|\w{2,}[^su']s"
)
_NO_NAME = frozenset(["the", "my", "our", "user's", "new", "old", "current", "every", "each", "all"])
_PERSON = re.compile(
    r"(?:my )?(?:(i)|(m[uo]m|mother)|(dad|father)|(sister)|(brother)|(wife|husband|partner)|(son)|(daughter))\b(?! and)"
)
_TRUE_OF_MANY = re.compile(r"(?:are|were|have|\w+ (?:not|never|allergic))\b")
_ALLERGEN = re.compile(
    r"\b(?:allerg(?:ic|y|ies)|intoleran(?:t|ce))(?: to|:) ([^.,;]+)|(\w+) (?:allergy|intoleran\w+)(?! to|:)\b"
)
_OWNER = re.compile(r"\b(?:for|of) the [a-z-]+(?= \w)")  # "checklist for the alpha service"
# A number that names the subject, as in "Invoice 1041 is paid", and is not its value, as in "The code is 1041".
_LABEL = re.compile(
    r"(?:the |my )?(?!i |we )[a-z]+(?: number| no\.)?[ #-]+\d+\b(?![.,:]\d| (?:a|per) )"
    r"|(?:(?!(?:is|are|on|at|in|to|i|we) )[a-z]+ ){1,3}#?\d+(?:: | (?:is|was|has|about|of|for) )"
)


def are_other_subjects(one: str, other: str) -> bool:
    """Whether two texts in lower case say the same kind of thing, each of a subject that the other does not name."""
    if (first := _LABEL.match(one)) and (second := _LABEL.match(other)) and first[0] != second[0]:
        return True
    if (first := _PERSON.match(one)) and (second := _PERSON.match(other)) and first.lastindex != second.lastindex:
        return True
    # A person can have any number of allergies, and none may ever be offered in another's place.
    if allergens(one) - allergens(other) and allergens(other) - allergens(one):
        return True
    if one != other and _OWNER.sub("", one) == _OWNER.sub("", other):
        return True
    (subject, rest), (other_subject, other_rest) = _split(one), _split(other)
    shorter, longer = sorted((subject, other_subject), key=len)
    is_own = any(text.startswith(("my ", "our ")) for text in (one, other))
    if is_own and shorter and shorter == longer[1:] and longer[0].endswith("'s"):
        return True  # "my passport" and "Sue's passport"
    if not (_lacks(subject, other_subject + other_rest) and _lacks(other_subject, subject + rest)):
        return False
    is_parallel = len(shorter) == len(longer)
    if (shorter[-1] == longer[-1] and (is_parallel or rest)) or (shorter[0] == longer[0] and is_parallel):
        return True
    # With all the rest equal, the subject is the news ("Kofi owns billing"), unless the rest can be true of many.
    said, other_said = (terms(" ".join(words[:1])) or words[:2] for words in (rest, other_rest))
    is_exclusive = rest == other_rest and not _TRUE_OF_MANY.match(" ".join(rest))
    return said == other_said and not is_exclusive and len(longer) <= 3


def allergens(text: str) -> set[int]:
    return set(terms(" ".join(map("".join, _ALLERGEN.findall(text)))))


def _split(text: str) -> tuple[list[str], list[str]]:
    """The words before the first that looks like a verb, and the rest. A note about the speaker has no subject."""
    words = [word for word in _WORD.findall(text) if word not in _NO_NAME]
    at = next((n for n, word in enumerate(words) if n and _VERB.fullmatch(word)), len(words))
    is_speaker = not words or words[0].partition("'")[0] in ("i", "we", "user")
    return ([], words) if is_speaker or at > 6 else (words[:at], words[at:])


def _lacks(subject: list[str], words: list[str]) -> bool:
    known = set(terms(" ".join(words)))
    return any(word not in words and not (len(word) > 1 and known.issuperset(terms(word))) for word in subject)
