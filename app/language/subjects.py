"""Telling an update from a look-alike, which says the same kind of thing of another subject.

Two notes alone cannot always tell them apart. A question can: it names a look-alike's subject, which the newer note
lacks, and it seldom names the value that an update changed. tests/language/test_subjects.py has examples.
"""

import re
from itertools import pairwise

from .changes import ADDITION
from .differences import Gap, Worded, gaps, shared_share, worded
from .vocabulary import RELATIVES
from .words import terms

_PARALLEL, _ALIKE = 0.5, 0.4  # shares of words in common
_LONGEST_SUBJECT = 5  # words

_DETERMINERS = frozenset(["", "the", "my", "our", "a", "an", "s"])  # "" stands before a note's first word
_BEFORE_A_NOUN = _DETERMINERS | {"for", "of", "on", "in", "at", "to", "with", "from", "about"}
_SPEAKERS = frozenset(["i", "we", "user"])
_COPULAS = frozenset(["is", "are", "am", "was", "were", "be", "been"])
_SAYS_NO_SUBJECT = _COPULAS | {"the", "my", "our", "do", "does", "not", "no", "never", "don", "doesn", "isn", "t"}
# An update often puts "moved" or the like in the place of one of these, which a question then repeats.
_COMMON_VERBS = frozenset(
    terms(
        """live work use run go take cost pay get keep kept call named host store write written drive play come meet
        start open eat drink need hold make like prefer stay sit own lead handle base locate build built"""
    )
)
_BEFORE_A_VALUE = {"in", "on", "at", "with", *terms("use prefer")}
_VERBS_OF_MANY_OBJECTS = {"have", "has", *terms("speak like love enjoy hate dislike avoid eat drink play own know")}

_OPEN_QUESTION = re.compile(r"\b(?:wh(?:at|en|ere|ich|ose|o|y)|how)\b", re.I)
_NAME_OR_NUMBER = re.compile(r"(?<= )(?<![Ww]hich )(?<![Ww]hat )[A-Z][a-z][\w-]*|\b\w*\d\w*")
_LABEL = re.compile(r"\d|^.$")  # as in "room 12" and "plan B"
_VERB = re.compile(r"is|are|was|were|has|have|will|can|must|now|need|[a-z]{3,}(?:s|ed)")
_OWNED = re.compile(r"(?:[Mm]y|[Oo]ur|[Uu]ser's|(?P<name>\w+)'s) (?P<thing>\w+)")  # "Lou's dentist", "my dentist"
_LIKED = re.compile(
    r"\b(?:(?:like|love|enjoy|hate|dislike|avoid|speak|collect)s?"
    r"|interested in|fan of|(?:\w+n't|not) (?:eat|stand)) ([^.,;]+)"
)
_DOSE = r"\d[\d.]* ?(?:mg|mcg|iu|units)\b"
_MEDICINE = re.compile(rf"{_DOSE} (?:of )?([a-z]{{7,}})|\b([a-z]{{7,}}) {_DOSE}", re.I)  # drugs have long names
_ALLERGEN = re.compile(
    r"(?:allerg(?:ic|y|ies)|intoleran(?:t|ce))(?: to|:) ([^.,;]+)|\b(\w+) (?:allergy|intoleran\w+)(?! to|:)\b", re.I
)


def asks_about_older(question: str, older: str, newer: str) -> bool:
    """Whether the question is about the older note's subject, and the newer note about another."""
    asked, old, new = worded(question), worded(older), worded(newer)
    if _relatives_as_subject(new) - _relatives(old.words) - _relatives(asked.words):
        return True
    if "still" in asked.words:  # "Do I still work at Acme?" names the old value
        return False
    only_in_older = {key for key in asked.keys if isinstance(key, int) and key in old.keys and key not in new.keys}
    if not only_in_older:
        return not _is_news(old, new) and _has_the_order_of_older(asked, old, new)
    only_in_older -= {key for before, key in pairwise(asked.keys) if before not in _BEFORE_A_NOUN} & _COMMON_VERBS
    # A name in "What does Otto eat?" can only be the subject.
    is_open = bool(_OPEN_QUESTION.search(asked.text)) and new.left_behind.isdisjoint(old.terms)
    if is_open and not only_in_older.isdisjoint(terms(" ".join(_NAME_OR_NUMBER.findall(asked.text)))):
        return True
    named = [gap for gap in gaps(old, new) if not only_in_older.isdisjoint(gap.keys) and not _is_value(gap)]
    unasked = [gap for gap in gaps(new, old) if gap.names_something and set(asked.terms).isdisjoint(gap.keys)]
    return any(_is_swapped(gap, other, asked, old, new) for gap in named for other in unasked)


def _is_news(old: Worded, new: Worded) -> bool:
    """Where both notes announce a change, they more often tell the same of two subjects."""
    return new.announces_change and not old.announces_change


def _is_value(gap: Gap) -> bool:
    """What follows "is" tells no subject, even where the question names it: "Is autosave enabled?"."""
    return gap.before in _COPULAS or gap.words[0] in _COPULAS


def _is_swapped(gap: Gap, other: Gap, asked: Worded, old: Worded, new: Worded) -> bool:
    """Whether the newer note's `other` takes the place of the words that the question asks about."""
    qualifies = gap.before in _BEFORE_A_NOUN and gap.after in asked.terms and gap.keys[-1] in asked.keys
    if qualifies and gap.after == other.after:
        return True  # "the chemistry lecture" and "the physics lecture"
    shared = shared_share(old, new)
    if shared >= _PARALLEL and not _is_news(old, new):
        return gap.before == other.before or gap.after == other.after
    # A note that announces a change often has another verb for the same thing. So only a noun counts.
    is_noun = gap.before == other.before and gap.before in _BEFORE_A_NOUN and gap.keys[0] in asked.keys
    is_no_value = gap.after != "" or bool(_OPEN_QUESTION.search(asked.text))
    return (shared >= _PARALLEL and gap.is_in_place_of(other)) or (shared >= _ALIKE and is_noun and is_no_value)


def _has_the_order_of_older(asked: Worded, old: Worded, new: Worded) -> bool:
    """Order and small words tell "Ana manages Ben" from "Ben manages Cleo", and a flight to Oslo from one back."""
    if shared_share(old, new) < _PARALLEL or abs(len(old.keys) - len(new.keys)) > 1:
        return False
    values = {key for gap in gaps(old, new) + gaps(new, old) if _is_value(gap) for key in gap.keys}
    in_question, in_older, in_newer = (
        set(pairwise(key for key in side.keys if key not in _SAYS_NO_SUBJECT and key not in values))
        for side in (asked, old, new)
    )
    return len(in_question & in_older) > len(in_question & in_newer)


def both_hold(old: Worded, new: Worded) -> bool:
    """Whether they are about other things, or the newer adds to the older, or both are too short to have a subject."""
    # An allergy that is told beside another fact must not be archived with it.
    if (its := _allergens(old)) and its.isdisjoint(new.terms) and "llerg" not in new.text:
        return True
    is_short = max(old.text.count(" "), new.text.count(" ")) < 2
    return is_short or bool(ADDITION.search(new.spaced)) or are_other_subjects(old.text, new.text)


def are_other_subjects(older: str, newer: str) -> bool:
    """As far as the notes alone show it."""
    old, new = worded(older), worded(newer)
    if _relatives_as_subject(new) - _relatives(old.words):
        return True
    if new.words[:1] == ["i"] and _relatives(old.words[:2]) - _relatives(new.words):
        return True
    owned, other_owned = _OWNED.match(old.text), _OWNED.match(new.text)
    if owned and other_owned and owned["thing"] == other_owned["thing"] and owned["name"] != other_owned["name"]:
        return True
    if not new.announces_change and _add_up(old, new):
        return True
    # A person can have any number of allergies, and none may ever be offered in another's place.
    if _allergens(old) - _allergens(new) and _allergens(new) - _allergens(old):
        return True
    if shared_share(old, new) < _ALIKE or not (news := gaps(new, old)) or not news[0].names_something:
        return False
    if len(news) > 1 and _qualifies_the_subject(news[0], old):
        return True
    if not ((olds := gaps(old, new)) and olds[0].names_something and _is_in_subject(olds[0], old)):
        return False
    if olds[0].before == news[0].before and olds[0].words[0].isdigit() and news[0].words[0].isdigit():
        return True  # "Invoice 1041 is paid"
    if not olds[0].is_in_place_of(news[0]):
        return False
    # With all the rest equal, the subject is the news ("Kofi owns billing"), unless the rest can be true of many.
    said = old.words[len(olds[0].words) :]
    is_true_of_many = said[0] in ("are", "were", "have") or not {"not", "never", "allergic"}.isdisjoint(said[:2])
    return len(olds) > 1 or len(news) > 1 or olds[0].start > 0 or is_true_of_many


def _add_up(old: Worded, new: Worded) -> bool:
    """Tastes, skills, medicines and habits do: "I like juice" says nothing against "I like coffee"."""
    for pattern in (_LIKED, _MEDICINE):
        its, others = (set(terms(" ".join(map("".join, pattern.findall(side.text))))) for side in (old, new))
        if its and others and its.isdisjoint(others):
            return True
    # Another thing on another occasion, as in "I drink tea in the evening" beside "I drink coffee in the morning".
    lost = [gap for gap in gaps(old, new) if gap.names_something]
    is_object = len(lost) > 1 and lost[0].before in _VERBS_OF_MANY_OBJECTS and not lost[0].words[0].isdigit()
    return is_object and shared_share(old, new) >= _PARALLEL


def _qualifies_the_subject(added: Gap, old: Worded) -> bool:
    """Whether it stands directly before the older note's subject, as in "Lou's dentist" or "the test database"."""
    is_at_the_start = added.start <= 1 and added.before in _DETERMINERS and [added.after] == old.terms[:1]
    is_one_word = len(added.words) == 1 or added.words[1:] == ["s"]
    return is_at_the_start and is_one_word and not added.words[0].endswith("ed") and old.words[0] not in _SPEAKERS


def _is_in_subject(gap: Gap, note: Worded) -> bool:
    """Whether it is a noun or a label before what looks like the verb, or an owner: "notes for the Kestrel app"."""
    before = note.words[: gap.start]
    if before[-2:] in (["for", "the"], ["of", "the"]):
        return True
    is_label = isinstance(gap.before, int) and gap.after != "" and bool(_LABEL.search(gap.words[0]))
    is_after_colon = ": " in note.text[: len(" ".join(before)) + 2]
    is_after_verb = any(map(_VERB.fullmatch, before[1:])) or note.words[0] in _SPEAKERS or is_after_colon
    is_noun = is_label or gap.before in _BEFORE_A_NOUN or gap.after == "s" or gap.after in _COPULAS
    return is_noun and gap.start <= _LONGEST_SUBJECT and not is_after_verb


def are_one_sentence(older: str, newer: str) -> bool:
    """Whether the newer only puts other words into the older, and announces no change."""
    old, new = worded(older), worded(newer)
    return shared_share(old, new) >= _PARALLEL and not _is_news(old, new)


def is_plain_update(older: str, newer: str) -> bool:
    """Whether the notes leave little room for two subjects: the newer lacks at most one value of the older."""
    old, new = worded(older), worded(newer)
    lost = [gap for gap in gaps(old, new) if gap.names_something]
    if len(lost) != 1 or lost[0].start == 0:
        return not lost
    gap = lost[0]
    is_value = _is_value(gap) or gap.before in _BEFORE_A_VALUE
    return new.announces_change or is_value or (gap.after == "" and gap.before not in _VERBS_OF_MANY_OBJECTS)


def _allergens(note: Worded) -> set[int]:
    found = _ALLERGEN.findall(note.text) if "llerg" in note.text or "ntoleran" in note.text else []
    return set(terms(" ".join(map("".join, found))))


def _relatives(its_words: list[str]) -> set[str]:
    return {RELATIVES[word] for word in its_words if word in RELATIVES}


def _relatives_as_subject(note: Worded) -> set[str]:
    """As in "My sister moved", "Kai's twin moved" and "I changed my sister's lock"."""
    opening = note.words[: 3 if "s" in note.words[:2] else 2]
    return _relatives(opening + [word for word, following in pairwise(note.words) if following == "s"])
