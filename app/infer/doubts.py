"""Pairs of notes where the newer probably makes the older untrue, or only restates it. Importing this loads numpy."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from ..domain.note import Note
from ..embedding.vectors import Floats, Passage, cosines, direction
from ..fitted import likelihood
from ..language.differences import Worded, worded
from ..language.languages import is_english
from ..language.prose import is_document
from ..language.subjects import allergens, are_other_subjects
from ..language.words import terms, words

DOUBT_FROM = {True: 0.35, False: 0.45}  # the least likelihood, with the default model and without
_SCALE = 5  # gives a cosine about the range of the other cues, as the fit penalises all weights alike
_COMPARED = 4  # the note that an update outdates is seldom further down
_TOKENS = 64  # how much of a note is compared by meaning
_PARAGRAPH = 300  # characters
_UNRELATED = 0.25  # the cosine under which the rule cannot tell an update from any other change

# The next six patterns are searched for in a note's words, in lower case, with a space on either side of each.
_OPENS_WITH_DEED = re.compile(r" (?:i |i ve |we |we ve |user |user has )?(?:\w{3,}ed|gave|got|went|took|bought|done) ")
_ENDING = re.compile(r" (?:gone|done with|finished|ended|old|new|former|since|after|again|over to|back to|only) ")
_PHRASAL_VERB = re.compile(r"ed (?:up|in|out|off) ")
_ADDITION = re.compile(r"^ (?:\w+ (?:m |am )?)?also | (?:in addition|as well|too) $")
# What happened, or how someone feels about it, does not become untrue.
_STORY = re.compile(r" (?:\w+ )?(?:\w{3,}ed|went|took|ran|saw|met|felt|said) |.* (?:was|were) \w+ed ")
_FEELING = re.compile(r" (?:feel|felt|enjoy|love|believe|think|value|find|found|hope|inspir|encourag|proud|passion)")
# The rest are searched for in its text.
_REMARK_IN_A_CHAT = re.compile(r"\?(?:\s|$)|! .{40}")
_CHAT_WORDS = frozenset(["thanks", "thank", "hey", "wow", "yeah", "yep"])
_NAME = re.compile(r"[A-Z][A-Za-z]+\b(?<!day)(?<!days)")  # a weekday is no name


class Compared(NamedTuple):
    note: Note
    passage: Passage | None = None  # its first, or the nearest to the other note's


class NotePair(NamedTuple):
    other: Note
    old: Worded
    new: Worded
    cues: dict[str, float]
    vector: bytes | None  # None if the model gave none of the cues


def doubts(own: Compared, near: Sequence[Compared]) -> list[tuple[Note, float]]:
    """Those of a note's nearest live notes that form a doubt with it, each with its likelihood, likeliest first.

    The note's own passage is from the default model. With none, the notes are compared by their words.
    """
    found = []
    for other, old, new, cues, vector in pairs(own, near):
        likely = likelihood("doubt", cues, vector)
        if likely >= DOUBT_FROM[vector is not None] and not both_hold(old, new):
            found.append((other, likely))
    return sorted(found, key=lambda pair: -pair[1])


def pairs(own: Compared, near: Sequence[Compared]) -> Iterator[NotePair]:
    """The note with each other that could form a doubt with it."""
    if not _states_a_fact(own.note.text):
        return
    near = [other for other in near if other.note.id != own.note.id]
    vectors = {other.note.id: other.passage.vector for other in near if other.passage}
    closeness: dict[str, float] = {}
    if own.passage and vectors and is_english(own.note.text):  # to the model, all notes in another language are alike
        closeness = dict(zip(vectors, cosines(list(vectors.values()), direction(own.passage)).tolist(), strict=True))
    for other in near[:_COMPARED]:
        # By when each was first told: a fact that is told again after its update clashes with it all the same.
        older, newer = sorted([other, own], key=lambda side: (side.note.created, side.note.stated_at))
        cosine = closeness.get(other.note.id, 1)
        if cosine < _UNRELATED or not _states_a_fact(other.note.text):
            continue
        old, new = worded(older.note.text), worded(newer.note.text)
        if not _can_outdate(older.note, newer.note, new.announces_change):
            continue
        cues = _word_cues(old, new)
        # Facts take time to change, while notes that only look alike are often told together.
        cues["soon"] = max(4 - math.log1p((newer.note.created - older.note.created).days), 0) / 2
        cues["soon, unannounced"] = cues["soon"] * (not (new.announces_change or cues["same opening"]))
        if closeness and older.passage and newer.passage:
            # Notes that a doubt already ties to the other are versions of the same fact, and no rivals to it.
            versions = {other.note.id, other.note.doubted_by}
            versions |= {one.note.id for one in near if one.note.doubted_by == other.note.id}
            rivals = sorted([value for id, value in closeness.items() if id not in versions] + [_UNRELATED] * 4)[-4:]
            cues |= {"cosine": _SCALE * cosine, "lead": _SCALE * (cosine - rivals[-1]), "crowd": sum(rivals)}
            cues["near change"] = _SCALE * min(cosine, 0.5) * (cues["change"] or cues["ending"])
            yield NotePair(other.note, old, new, cues | _token_cues(older.passage, newer.passage), newer.passage.vector)
        elif cues["old words kept"]:
            yield NotePair(other.note, old, new, cues, None)


def both_hold(old: Worded, new: Worded) -> bool:
    """Whether they are about other things, or the newer adds to the older, or both are too short to have a subject."""
    # An allergy that is told beside another fact must not be archived with it.
    if (its := allergens(old)) and its.isdisjoint(new.terms) and "llerg" not in new.text:
        return True
    is_short = max(old.text.count(" "), new.text.count(" ")) < 2
    return is_short or bool(_ADDITION.search(_spaced(new))) or are_other_subjects(old.text, new.text)


def _states_a_fact(text: str) -> bool:
    return not (
        is_document(text) or _REMARK_IN_A_CHAT.search(text[:300]) or _CHAT_WORDS.intersection(words(text[:300]))
    )


def _can_outdate(old: Note, new: Note, announces_change: bool) -> bool:
    if old.kind == "passing" or (old.kind == "plan" and old.last_day and old.last_day < new.last_stated.date()):
        return False  # it ends by itself
    if len(new.text) > _PARAGRAPH and len(new.text) > 4 * len(old.text):
        return False  # one of its many sentences is near any fact by chance
    # What holds in one project says nothing of another, and may be an exception to a note that is for all of them.
    if (old.projects or new.projects) and set(old.projects).isdisjoint(new.projects):
        return False
    # The same words for another day are another plan, unless they say that it has moved.
    # A habit that has "moved to Friday" reads as a plan too.
    return (old.kind, old.about) == (new.kind, new.about) or (announces_change and "plan" in (old.kind, new.kind))


def _spaced(note: Worded) -> str:
    return f" {' '.join(note.words)} "


def _word_cues(old: Worded, new: Worded) -> dict[str, float]:
    shared, before, after = set(old.terms).intersection(new.terms), _spaced(old), _spaced(new)
    old_names, new_names = (set(terms(" ".join(_NAME.findall(side.text)))) for side in (old, new))
    has_own_name = old_names.difference(new.terms, old.terms[:1]), new_names.difference(old.terms, new.terms[:1])
    both = [text.replace(" now ", " ").split() for text in (before, after)]
    opening = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*both, strict=False))]
    opens_alike = len(opening) > 1 and bool(terms(" ".join(opening)))
    return {
        "old words kept": 2 * len(shared) / max(len(set(old.terms)), 1),
        "shared words": math.log1p(len(shared)),
        "shared name": bool(old_names & new_names),
        "name in one only": bool(has_own_name[0]) != bool(has_own_name[1]),
        "number in one only": any(map(str.isdigit, old.words)) != any(map(str.isdigit, new.words))
        and not new.announces_change,
        "same opening": opens_alike,
        "only the end differs": opens_alike and max(map(len, both)) - len(opening) <= 3,
        "change": new.announces_change,
        "names what it leaves": not new.left_behind.isdisjoint(old.terms),
        "ending": bool(_OPENS_WITH_DEED.match(after) or _ENDING.search(after) or _PHRASAL_VERB.search(after)),
        "both change": old.announces_change and new.announces_change and old.terms[:1] != new.terms[:1],
        "old story": not old.announces_change and bool(_STORY.match(before) or _FEELING.search(before)),
        "no shared word": not shared,
        "another aspect": _is_about_another_aspect(old, new),
        "old is long": max(math.log(max(len(old.terms), 1) / 7), 0),
        "long": max(math.log(max(len(set(old.terms)), len(set(new.terms)), 1) / 14), 0),
    }


def _is_about_another_aspect(old: Worded, new: Worded) -> bool:
    """Whether the older opens with two key words, as "The boiler code" does, and the newer has only the first."""
    if len(old.terms) < 2 or new.announces_change or (old.terms[0], old.terms[1]) not in pairwise(old.keys):
        return False
    return old.terms[0] in new.terms and old.terms[1] not in new.terms


def _token_cues(old: Passage, new: Passage) -> dict[str, float]:
    """How alike the notes' parts are. A note tends to open with its subject, and to end with what is said of it."""
    olds, news = _signs(old), _signs(new)
    matches = olds @ news.T * (_SCALE / len(old.vector))
    best = matches.max(axis=0).tolist()
    old_half, new_half = (len(olds) + 1) // 2, (len(news) + 1) // 2
    return {
        "old tokens": float(matches.max(axis=1).sum()) / len(olds),
        "new tokens": sum(best) / len(best),
        "new first tokens": sum(best[:4]) / len(best[:4]),
        "new worst first token": min(best[:3]),
        "openings": _alike(olds[:2], news[:2]),
        "old first half": _alike(olds[:old_half], news),
        "second halves": _alike(olds[-old_half:], news[-new_half:]),
    }


def _alike(one: Floats, other: Floats) -> float:
    one, other = one.sum(axis=0), other.sum(axis=0)
    return _SCALE * float(one @ other) / max(math.sqrt((one @ one) * (other @ other)), 1)


def _signs(passage: Passage) -> Floats:
    width = len(passage.vector)
    bits = np.unpackbits(np.frombuffer(passage.tokens[: _TOKENS * width // 8], np.uint8)).reshape(-1, width)
    return bits.astype(np.float32) * 2 - 1
