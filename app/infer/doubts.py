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
from ..search.candidates import Candidate
from ..search.subjects import are_other_subjects
from ..search.words import terms
from .kinds import is_english

DOUBT_FROM = {True: 0.35, False: 0.45}  # the least likelihood, with the default model and without
_COMPARED = 4  # the note that an update outdates is seldom further down
_CHARACTERS, _TOKENS = 300, 64  # how much of a note is compared
# Cosines. A note that says that something changed tends to use other words, so it may be further off.
_UNRELATED, _RELATED = 0.2, 0.3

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
_RELATIVE = re.compile(r"\b(m[uo]m|mother|dad|father|sister|brother|wife|husband|partner|son|daughter|aunt|uncle)\b")
# What a note is about mostly stands before one of these, and what it says of that after.
_VERB = re.compile(r"[:=]| (?:is|are|was|will|has|have|goes|(?:cost|run|live|take|use|expire|work|own)s?) | (?=\S*\d)")
_TALK = re.compile(r"\?(?:\s|$)|! .{40}|\b(?:thanks|thank you|hey|wow|yeah|yep)\b")
# What happened, or how someone feels about it, does not become untrue.
_STORY = re.compile(
    r"^\w+ (?:\w{3,}ed|went|took|ran|saw|met|felt|said)\b|\b(?:was|were) \w+ed\b"
    r"|\b(?:feel|felt|enjoy|love|believe|think|value|find|found|hope|inspir|support|encourag|proud|grateful|passion)"
)


class _Wording(NamedTuple):
    text: str  # in lower case
    terms: list[int]  # in order, without numbers
    subject: set[int]
    numbers: set[str]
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
    """Each note that could form a doubt with this one, the pair's cues, and the newer note's vector."""
    near = [candidate for candidate in near if candidate.note.id != note.id]
    vectors = {c.note.id: c.passage.vector for c in near if c.passage}
    closeness: dict[str, float] = {}
    if passage and vectors and is_english(note.text):  # to the model, all notes in another language are alike
        towards = direction(passage)
        closeness = dict(zip(vectors, cosines(list(vectors.values()), towards).tolist(), strict=True))
    own = _wording(note.text)
    is_news = own.changes or _ENDING.search(own.text)
    for other in near[:_COMPARED]:
        cosine = closeness.get(other.note.id, 1)
        if cosine < (_UNRELATED if is_news or other.note.created > note.created else _RELATED):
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
        cues["soon, unannounced"] = cues["soon"] * (not (after.changes or cues["same opening"] or cues["same subject"]))
        if closeness and old_passage and new_passage:
            rivals = sorted([value for id, value in closeness.items() if id != other.note.id] + [_UNRELATED] * 4)[-4:]
            cues |= {"cosine": 5 * cosine, "lead": 5 * (cosine - rivals[-1]), "nearest": cosine > rivals[-1]}
            cues["crowd"] = sum(rivals)
            cues["look-alike"] = 5 * max(cosine - 0.5, 0) * (cues["other subject"] or cues["other qualifier"])
            cues["near change"] = 5 * min(cosine, 0.5) * (cues["change"] or cues["ending"])
            yield other.note, cues | _token_cues(old_passage, new_passage), new_passage.vector
        elif cues["old words kept"]:
            yield other.note, cues, None


def _can_outdate(old: Note, new: Note, announces_change: bool) -> bool:
    if old.kind == "passing" or (old.kind == "plan" and old.last_day and old.last_day < new.last_stated.date()):
        return False  # it ends by itself
    # The same words for another day are another plan, unless they say that it has moved.
    return (old.kind, old.about) == (new.kind, new.about) or (old.kind == "plan" and announces_change)


def _are_distinct(old: _Wording, new: _Wording) -> bool:
    """Whether they are about other things, or are remarks in a conversation, or too short to be about anything."""
    texts = old.text, new.text
    is_short = max(text.count(" ") for text in texts) < 2
    return is_short or any(map(_TALK.search, texts)) or bool(_ADDITION.search(new.text)) or are_other_subjects(*texts)


def _wording(text: str) -> _Wording:
    text = text[:_CHARACTERS].replace("’", "'").lower()
    subject, *rest = _VERB.split(text, 1)
    words, numbers = terms(re.sub(r"\d+", " ", text)), set(re.findall(r"\d+", text))
    return _Wording(text, words, set(terms(subject)) if rest else set(), numbers, bool(_CHANGE.search(text)))


def _word_cues(old: _Wording, new: _Wording) -> dict[str, float]:
    olds, news = set(old.terms), set(new.terms)
    shared = olds & news
    # An update differs in what follows the shared words. "Black bin" and "green bin" differ ahead of them.
    ahead = [[place for place, term in enumerate(side) if term in shared][:3] for side in (old.terms, new.terms)]
    is_qualified = [bool(places) and places[-1] >= len(places) and not new.changes for places in ahead]
    words = [side.text.replace(" now ", " ").split() for side in (old, new)]
    opening = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*words, strict=False))]
    opens_alike = len(opening) > 1 and bool(terms(" ".join(opening)))
    return {
        "old words kept": 2 * len(shared) / max(len(olds), 1),
        "shared words": math.log1p(len(shared)),
        "same subject": bool(old.subject) and old.subject == new.subject,
        "subject kept": bool(old.subject) and old.subject <= news,
        "other subject": bool(old.subject - news - new.subject and new.subject - olds - old.subject) > new.changes,
        "part of the subject": (set() < old.subject < new.subject or set() < new.subject < old.subject) > new.changes,
        "other qualifier": all(is_qualified),
        "no qualifier": bool(shared) and not any(is_qualified),
        "other relative": set(_RELATIVE.findall(old.text)) != set(_RELATIVE.findall(new.text)),
        "same opening": opens_alike,
        "only the end differs": opens_alike and max(map(len, words)) - len(opening) <= 3,
        "only a number differs": olds == news and old.numbers != new.numbers,
        "shared number": bool(old.numbers & new.numbers),
        "other number": bool(old.numbers - new.numbers and new.numbers - old.numbers),
        "number in one only": (bool(old.numbers) != bool(new.numbers)) > new.changes,
        "change": new.changes,
        "ending": bool(_ENDING.search(new.text)),
        "old change": old.changes,
        "old story": bool(_STORY.search(old.text)),
        "new story": bool(_STORY.search(new.text)) and not new.changes,
        "long": max(math.log(max(len(olds), len(news), 1) / 14), 0),
    }


def _token_cues(old: Passage, new: Passage) -> dict[str, float]:
    """How well each note's tokens are matched in the other: all of them, and the first, which name its subject."""
    matches = _signs(old) @ _signs(new).T * (5 / len(old.vector))
    cues: dict[str, float] = {}
    for side, best in (("old", matches.max(axis=1).tolist()), ("new", matches.max(axis=0).tolist())):
        cues |= {f"{side} tokens": sum(best) / len(best), f"{side} first tokens": sum(best[:4]) / len(best[:4])}
        cues |= {f"{side} worst first token": min(best[:3]), "best token": max(best)}
    return cues


def _signs(passage: Passage) -> Floats:
    width = len(passage.vector)
    bits = np.unpackbits(np.frombuffer(passage.tokens[: _TOKENS * width // 8], np.uint8)).reshape(-1, width)
    return bits.astype(np.float32) * 2 - 1
