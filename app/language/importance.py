"""How important a note says that it is, from 0 to 1."""

import re

from ..domain.note import DEFAULT_SCORE
from .prose import is_document
from .vocabulary import ALLERGY

# The first row with a match sets the score. Denials lead, or "not urgent" would count as urgent.
_CUES = (
    (0.3, r"(?:not|isn['’]t|nothing) (?:very |that )?(?:important|urgent|critical)|unimportant|low priority"),
    (0.9, r"critical|urgent(?:ly)?|emergency|allerg(?:y|ies|ic)|outage|data loss|breach"),
    (0.8, r"important|never|always|must|deadline|expire[sd]?|(?:do not|don['’]t) forget|remember (?:to|that)"),
    (0.7, r"decided|decision|chose|agreed|prefers?|root cause|lesson|due(?! to)|appointment|birthday"),
    (0.3, r"maybe|perhaps|someday|fyi|just a thought"),
)
_SCORES = [(score, re.compile(rf"\b(?:{cue})\b")) for score, cue in _CUES]
_SMALL_TALK = re.compile(r"(?:(?:ok|okay|thanks|thank you|hi|hello|hey|bye|lol|cool|great|got it|sure|yes|no)\b\W*)+")
_SMALL_TALK_SCORE = 0.1
_LASTING = re.compile(rf"(?i)\b(?:{ALLERGY}|always\b|never\b)")


def importance(text: str) -> float:
    if is_document(text):  # it meets a cue by chance
        return DEFAULT_SCORE
    plain = " ".join(text.lower().split())
    if _SMALL_TALK.fullmatch(plain):
        return _SMALL_TALK_SCORE
    return next((score for score, cue in _SCORES if cue.search(plain)), DEFAULT_SCORE)


def plainly_lasts(text: str) -> bool:
    return bool(_LASTING.search(text))
