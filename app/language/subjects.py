"""Telling an update from a look-alike, which says the same kind of thing of another subject.

Two notes alone cannot always tell them apart. A question can: it names a look-alike's subject, which the newer note
lacks, and it seldom names the value that an update changed. tests/language/test_subjects.py has examples.
"""

import math
import re
from itertools import pairwise, product

from .changes import ADDITION, END
from .differences import Gap, Worded, gaps, shared_share, worded
from .periods import mentions_time
from .questions import QUESTION_WORD
from .vocabulary import NUMERALS, RELATIVES, any_of
from .words import STOP_WORDS, terms

_PARALLEL, _ALIKE = 0.5, 0.4  # shares of words in common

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

_OPEN_QUESTION = re.compile(rf"\b{QUESTION_WORD}\b", re.I)
_NAME_OR_NUMBER = re.compile(r"(?<= )(?<![Ww]hich )(?<![Ww]hat )[A-Z][a-z][\w-]*|\b\w*\d\w*")
_FIGURE = re.compile(rf"\d| {any_of(NUMERALS)} |(?:days|(?:dai|night|week|month|year)ly) ")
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
    if "still" in asked.words:  # "Do I still work at Acme?" names the old value
        return False
    is_one_sentence = are_one_sentence(older, newer)
    only_in_older = {key for key in asked.keys if isinstance(key, int) and key in old.keys and key not in new.keys}
    if not only_in_older:
        return is_one_sentence and _has_the_order_of_older(asked, old, new)
    only_in_older -= _COMMON_VERBS
    # A name in "What does Otto eat?" can only be the subject.
    names = terms(" ".join(_NAME_OR_NUMBER.findall(asked.text)))
    is_open = _OPEN_QUESTION.search(asked.text) and new.left_behind.isdisjoint(old.terms)
    if is_open and not only_in_older.isdisjoint(names):
        return True
    named = [gap for gap in gaps(old, new) if not only_in_older.isdisjoint(gap.keys) and not _is_value(gap)]
    unasked = [gap for gap in gaps(new, old) if gap.names_something and set(asked.terms).isdisjoint(gap.keys)]
    for gap, other in product(named, unasked):
        if is_one_sentence and (gap.before == other.before or gap.after == other.after):
            return True
        # A note that announces a change often has another verb for the same thing. So only a noun counts.
        if gap.before not in _BEFORE_A_NOUN:
            continue
        if gap.after == other.after and gap.after in asked.terms and gap.keys[-1] in asked.keys:
            return True  # "the chemistry lecture" and "the physics lecture"
        is_swapped = gap.before == other.before and gap.keys[0] in asked.keys and shared_share(old, new) >= _ALIKE
        if is_swapped and (is_open or gap.after != ""):  # a value stands at the end
            return True
    return False


def are_one_sentence(older: str, newer: str) -> bool:
    """Whether the newer only puts other words into the older, and announces no change that the older does not."""
    old, new = worded(older), worded(newer)
    return shared_share(old, new) >= _PARALLEL and (old.announces_change or not new.announces_change)


def _is_value(gap: Gap) -> bool:
    """What follows "is" tells no subject, even where the question names it: "Is autosave enabled?"."""
    return gap.before in _COPULAS or gap.words[0] in _COPULAS


def _has_the_order_of_older(asked: Worded, old: Worded, new: Worded) -> bool:
    """Order and small words tell "Ana manages Ben" from "Ben manages Cleo", and a flight to Oslo from one back."""
    values = {key for gap in gaps(old, new) + gaps(new, old) if _is_value(gap) for key in gap.keys}
    in_question, in_older, in_newer = (
        set(pairwise(key for key in side.keys if key not in _SAYS_NO_SUBJECT | values)) for side in (asked, old, new)
    )
    return abs(len(old.keys) - len(new.keys)) <= 1 and len(in_question & in_older) > len(in_question & in_newer)


def may_tell_an_end(question: str, newer: str) -> bool:
    """As "Choir is cancelled" does, and whatever is newer does for "Do I still sing?"."""
    return "still" in worded(question).words or bool(END.search(worded(newer).spaced))


def aspect_cues(question: str, older: str, newer: str) -> dict[str, float]:
    """Signs of whether the newer note gives a new value, or only more: "The oven is a Neff", "The oven has a timer"."""
    asked, old, new = worded(question), worded(older), worded(newer)
    old_name, new_name = bool(old.names.difference(new.keys, asked.keys)), bool(new.names.difference(old.keys))
    old_figure, new_figure = _has_figure(old), _has_figure(new)
    lost, added = gaps(old, new), gaps(new, old)
    before_values = {found[-1].before if found else "" for found in (lost, added)}
    return {
        "same opening": old.terms[:1] == new.terms[:1],
        "name in older only": old_name and not new_name,
        "name in each": old_name and new_name,
        "figure in older only": old_figure and not new_figure,
        "figure in newer only": new_figure and not old_figure,
        "figure in each": old_figure and new_figure,
        "same preposition": len(before_values) == 1 and before_values <= STOP_WORDS - _COPULAS,
        "repeats the value": not set(old.keys[-1:]).isdisjoint(new.keys),
        "words lost": math.log1p(sum(len(gap.words) for gap in lost)),
        "asks with the older's verb": bool(_COMMON_VERBS.intersection(asked.terms, old.terms).difference(new.terms)),
    }


def _has_figure(note: Worded) -> bool:
    return bool(_FIGURE.search(note.spaced)) or mentions_time(note.text)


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
    subject = new.words[:3] if "s" in new.words[:2] else new.words[:2]  # "Kai's twin", "My sister"
    owners = [word for word, following in pairwise(new.words) if following == "s"]  # "I changed my sister's lock"
    if _relatives(subject + owners) - _relatives(old.words):
        return True
    owned, other_owned = _OWNED.match(old.text), _OWNED.match(new.text)
    if owned and other_owned and owned["thing"] == other_owned["thing"] and owned["name"] != other_owned["name"]:
        return True
    if not new.announces_change and _add_up(old, new):
        return True
    # A person can have any number of allergies, and none may ever be offered in another's place.
    if _allergens(old) - _allergens(new) and _allergens(new) - _allergens(old):
        return True
    olds, news = gaps(old, new), gaps(new, old)
    if shared_share(old, new) < _ALIKE or not news or not news[0].names_something:
        return False
    if len(news) > 1 and _qualifies_the_subject(news[0], old):
        return True
    if not (olds and olds[0].names_something and _is_in_subject(olds[0], old) and olds[0].is_in_place_of(news[0])):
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
    is_noun = is_label or gap.before in _BEFORE_A_NOUN or gap.after == "s" or gap.after in _COPULAS
    is_after_colon = ": " in note.text[: len(" ".join(before)) + 2]
    is_after_verb = any(map(_VERB.fullmatch, before[1:])) or note.words[0] in _SPEAKERS or is_after_colon
    return is_noun and not is_after_verb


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
