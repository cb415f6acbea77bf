"""What a note's wording says of change: that something has changed, or that what it tells cannot become untrue.

Fitted rules read these, so refit doubts after a change here. tests/language/test_changes.py has examples.
"""

import re

from .prose import is_document
from .words import terms, words

CHANGE_WORDS = frozenset(
    words(
        """nowadays anymore instead actually correction moved changed replaced renamed relocated migrated upgraded
        downgraded updated rescheduled postponed raised increased decreased reduced retired switched swapped transferred
        shifted pushed extended lowered dropped stopped ditched converted canceled cancelled promoted reverted bumped
        rebooked rewrote rewritten ported quit left sold became"""
    )
)
_CHAT_WORDS = frozenset(["thanks", "thank", "hey", "wow", "yeah", "yep"])

# These are searched for in a note's text.
RULE_WORD = re.compile(r"[Aa]lways|[Nn]ever |[Pp]refer")
_CORRECTION = re.compile(r"(?:no|nope|wait|sorry),", re.I)
_REMARK_IN_A_CHAT = re.compile(r"\?(?:\s|$)|! .{40}")
_LEFT_BEHIND = re.compile(
    r"(?:^| )(?:from|off|instead of|no longer|stopped|quit|left|sold|(?:replac|dropp|ditch)ed)(?= (\S+ ?\S*))", re.I
)

# These are searched for in its words, in lower case and with a space on either side of each.
_CHANGE_PHRASE = re.compile(
    r" (?:now|these days|no longer|no more|any more|from here on|for good|(?:took|taken|takes) over"
    r"|(?:went|gone) (?:up|down)|(?:gave|given) up) "
)
_OPENS_WITH_DEED = r"^ (?:i |i ve |we |we ve |user |user has )?(?:\w{3,}ed|gave|got|went|took|bought|done) "
_ENDING_WORD = r" (?:gone|done with|finished|ended|old|new|former|since|after|again|over to|back to|only) "
_PHRASAL_VERB = r"ed (?:up|in|out|off) "
HINT_OF_ENDING = re.compile(f"{_OPENS_WITH_DEED}|{_ENDING_WORD}|{_PHRASAL_VERB}")
END = re.compile(r" (?:no|not|t|never|anymore|cancell?ed|stopped|dropped|ended|closed|sold|quit|left|gone|off|died) ")
ADDITION = re.compile(r"^ (?:\w+ (?:m |am )?)?also | (?:in addition|as well|too) $")
_STORY = r"^ (?:\w+ )?(?:\w{3,}ed|went|took|ran|saw|met|felt|said) | (?:was|were) \w+ed "
_FEELING = r" (?:feel|felt|enjoy|love|believe|think|value|find|found|hope|inspir|encourag|proud|passion)"
STORY_OR_FEELING = re.compile(f"{_STORY}|{_FEELING}")


def announces_change(text: str, spaced: str) -> bool:
    has_change_word = not CHANGE_WORDS.isdisjoint(spaced.split())
    return has_change_word or bool(_CHANGE_PHRASE.search(spaced) or _CORRECTION.match(text))


def left_behind(text: str) -> set[int]:
    """What an announced change has ended: "Yarn", in "We switched from Yarn to Bun"."""
    return set(terms(" ".join(_LEFT_BEHIND.findall(text))))


def states_a_fact(text: str) -> bool:
    is_chat = _REMARK_IN_A_CHAT.search(text[:300]) or _CHAT_WORDS.intersection(words(text[:300]))
    return not (is_chat or is_document(text))
