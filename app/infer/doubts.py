"""Pairs of notes where the newer probably makes the older untrue, or only restates it. Importing this loads numpy."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..domain.note import Note
from ..embedding.vectors import Floats, Passage, cosines, direction
from ..fitted import likelihood
from ..language.languages import is_english
from ..language.words import terms
from ..search.candidates import Candidate
from ..search.subjects import allergens, are_other_subjects

DOUBT_FROM = {True: 0.35, False: 0.45}  # the least likelihood, with the default model and without
_SCALE = 5  # gives a cosine about the range of the other cues, as the fit penalises all weights alike
_COMPARED = 4  # the note that an update outdates is seldom further down
_CHARACTERS, _TOKENS = 300, 64  # how much of a note is compared
_UNRELATED = 0.25  # the cosine under which the rule cannot tell an update from any other change

_CHANGE = re.compile(
    r"""\b(now|nowadays|these\ days|no\ (longer|more)|any\ ?more|instead|from\ (now|here)\ on|for\ good|actually
    |(mov|chang|replac|renam|relocat|migrat|upgrad|downgrad|updat|reschedul|postpon|rais|increas|decreas|reduc|retir)ed
    |(switch|swapp|transferr|shift|push|extend|lower|dropp|stopp|ditch|convert|cancell?|promot|revert|bump|rebook)ed
    |quit|left|sold|became|(took|taken|takes)\ over|(went|gone)\ (up|down)|(gave|given)\ up|correction)\b""",
    re.X,
)
_ENDING = re.compile(
    r"^(i |i've |we |we've |user |user has )?(\w{3,}ed|gave|got|went|took|bought|done)\b"
    r"|\b(gone|done with|finished|ended|old|new|former|since|after|again|over to|back to|only|\w+ed (up|in|out|off))\b"
)
_ADDITION = re.compile(r"^(\w+('m| am)? )?also\b|\b(in addition|as well|too)\W*$")
_LEFT_BEHIND = re.compile(
    r"\b(?:from|off|instead of|no longer|stopped|quit|left|sold|(?:replac|dropp|ditch)ed)(?= (\S+ ?\S*))"
)
_NAME = re.compile(r"\b[A-Z][A-Za-z]+\b(?<!day)(?<!days)")  # a weekday is no name
_TALK = re.compile(r"\?(?:\s|$)|! .{40}|\b(?:thanks|thank you|hey|wow|yeah|yep)\b")
# What happened, or how someone feels about it, does not become untrue.
_STORY = re.compile(
    r"^(?:\w+ )?(?:\w{3,}ed|went|took|ran|saw|met|felt|said)\b|\b(?:was|were) \w+ed\b"
    r"|\b(?:feel|felt|enjoy|love|believe|think|value|find|found|hope|inspir|support|encourag|proud|grateful|passion)"
)


class _Wording(NamedTuple):
    text: str  # in lower case
    terms: set[int]  # without numbers
    first: set[int]  # the first term, which tends to name the subject
    names: set[int]  # the terms that have a capital letter
    has_number: bool
    changes: bool


def doubts(note: Note, passage: Passage | None, near: Sequence[Candidate]) -> list[tuple[Note, float]]:
    """Those of a note's nearest live notes that form a doubt with it, likeliest first.

    `passage` is the note's first, from the default model. With None, the notes are compared by their words.
    """
    found = [
        (other, likely)
        for other, cues, vector in pairs(note, passage, near)
        if (likely := likelihood("doubt", cues, vector)) >= DOUBT_FROM[vector is not None]
    ]
    return sorted(found, key=lambda pair: -pair[1])


def pairs(
    note: Note, passage: Passage | None, near: Sequence[Candidate]
) -> Iterator[tuple[Note, dict[str, float], bytes | None]]:
    """Each note that could form a doubt with this one, the pair's cues, and a vector if the model gave some of them."""
    near = [candidate for candidate in near if candidate.note.id != note.id]
    vectors = {c.note.id: c.passage.vector for c in near if c.passage}
    closeness: dict[str, float] = {}
    if passage and vectors and is_english(note.text):  # to the model, all notes in another language are alike
        towards = direction(passage)
        closeness = dict(zip(vectors, cosines(list(vectors.values()), towards).tolist(), strict=True))
    own = _wording(note.text)
    for other in near[:_COMPARED]:
        cosine = closeness.get(other.note.id, 1)
        if cosine < _UNRELATED:
            continue
        sides = [(other.note, _wording(other.note.text), other.passage), (note, own, passage)]
        # By when each was first told: a fact that is told again after its update clashes with it all the same.
        sides.sort(key=lambda side: (side[0].created, side[0].stated_at))
        (old, before, old_passage), (new, after, new_passage) = sides
        if not _can_outdate(old, new, after.changes) or _are_distinct(before, after):
            continue
        cues = _word_cues(before, after)
        # Facts take time to change, while notes that only look alike are often told together.
        cues["soon"] = max(4 - math.log1p((new.created - old.created).days), 0) / 2
        cues["soon, unannounced"] = cues["soon"] * (not (after.changes or cues["same opening"]))
        if closeness and old_passage and new_passage:
            rivals = sorted([value for id, value in closeness.items() if id != other.note.id] + [_UNRELATED] * 4)[-4:]
            cues |= {"cosine": _SCALE * cosine, "lead": _SCALE * (cosine - rivals[-1]), "crowd": sum(rivals)}
            cues["near change"] = _SCALE * min(cosine, 0.5) * (cues["change"] or cues["ending"])
            yield other.note, cues | _token_cues(old_passage, new_passage), new_passage.vector
        elif cues["old words kept"]:
            yield other.note, cues, None


def _can_outdate(old: Note, new: Note, announces_change: bool) -> bool:
    if old.kind == "passing" or (old.kind == "plan" and old.last_day and old.last_day < new.last_stated.date()):
        return False  # it ends by itself
    if old.projects and new.projects and set(old.projects).isdisjoint(new.projects):
        return False
    # The same words for another day are another plan, unless they say that it has moved.
    # A habit that has "moved to Friday" reads as a plan too.
    return (old.kind, old.about) == (new.kind, new.about) or (announces_change and "plan" in (old.kind, new.kind))


def _are_distinct(old: _Wording, new: _Wording) -> bool:
    """Whether they are about other things, or are remarks in a conversation, or too short to be about anything."""
    # An allergy that is told beside another fact must not be archived with it.
    if (its := allergens(old.text)) and its.isdisjoint(new.terms) and "allerg" not in new.text:
        return True
    texts = old.text, new.text
    is_short = max(text.count(" ") for text in texts) < 2
    return is_short or any(map(_TALK.search, texts)) or bool(_ADDITION.search(new.text)) or are_other_subjects(*texts)


def _wording(text: str) -> _Wording:
    text = text[:_CHARACTERS].replace("’", "'")
    lowered, (wordy, digits) = text.lower(), re.subn(r"\d+", " ", text)
    words, names = terms(wordy), terms(" ".join(_NAME.findall(text)))
    return _Wording(lowered, set(words), set(words[:1]), set(names), digits > 0, bool(_CHANGE.search(lowered)))


def _word_cues(old: _Wording, new: _Wording) -> dict[str, float]:
    shared, left = old.terms & new.terms, set(terms(" ".join(_LEFT_BEHIND.findall(new.text))))
    words = [side.text.replace(" now ", " ").split() for side in (old, new)]
    opening = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*words, strict=False))]
    opens_alike = len(opening) > 1 and bool(terms(" ".join(opening)))
    return {
        "old words kept": 2 * len(shared) / max(len(old.terms), 1),
        "shared words": math.log1p(len(shared)),
        "shared name": bool(old.names & new.names),
        "name in one only": bool(old.names - new.terms - old.first) != bool(new.names - old.terms - new.first),
        "number in one only": (old.has_number != new.has_number) > new.changes,
        "same opening": opens_alike,
        "only the end differs": opens_alike and max(map(len, words)) - len(opening) <= 3,
        "change": new.changes,
        "names what it leaves": new.changes and not left.isdisjoint(old.terms),
        "ending": bool(_ENDING.search(new.text)),
        "both change": old.changes and new.changes and not old.first & new.first,
        "old story": bool(_STORY.search(old.text)) > old.changes,
        "long": max(math.log(max(len(old.terms), len(new.terms), 1) / 14), 0),
    }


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
