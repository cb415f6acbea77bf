"""The words that say most about a text, to use as its tags."""

import re

from ..domain.note import MAX_TAG, clean_tags
from .languages import FOREIGN_WORDS, is_english
from .secrets import MASK, without_secrets
from .words import STOP_WORDS
from .written_words import written_words

TAGS = 3

# Search keeps these words, since a question may turn on one. As tags they would group notes that share nothing.
_TOO_COMMON = STOP_WORDS | frozenset(
    """actually already always another anything around asked away back cannot come critical decided done e.g either else
    etc even ever every everything fyi get gets getting go goes going gone good got great hello hey hi however i.e
    important instead keep keeps know last let like likes made make makes many maybe much need needs never new next
    note nothing often oh ok okay one please prefer prefers pretty quite rather really remember said say says see
    since something sometimes soon still sure take thank thanks thing things think though three today told tomorrow
    two urgent use used uses using usually via want wants well went whether within without won wow yeah yes
    yesterday""".split()  # noqa: SIM905
)

_URL = re.compile(r"https?://(?:[^\s/@]{1,200}@)?(?:www\.)?([\w.-]*)\S*")
_CODE = re.compile(r"[\d_.@+#]|.[A-Z]")


def keywords(text: str) -> tuple[str, ...]:
    """Up to three, in the order of the text."""
    weights: dict[str, float] = {}
    foreign = frozenset() if is_english(text) else FOREIGN_WORDS  # in English, MIT and Dan are good tags
    # Only the host of a link is worth a tag. Its path is noise, and its query may be a secret.
    shown = _URL.sub(r" \1 ", without_secrets(text).replace(MASK, ""))
    for place, word in enumerate(written_words(shown)):
        tag = word.lower()
        if tag in weights:
            weights[tag] += 0.5
        elif _is_useful(tag) and tag not in foreign:
            weights[tag] = _weight(word, opens_text=place == 0)
    best = sorted(weights, key=weights.__getitem__, reverse=True)[:TAGS]
    return clean_tags(tag for tag in weights if tag in best)


def _is_useful(tag: str) -> bool:
    """Whether a lower-case tag fits the limit and could tell one note from another."""
    return 1 < len(tag) <= MAX_TAG and tag not in _TOO_COMMON and any(map(str.isalpha, tag))


def _weight(word: str, *, opens_text: bool) -> float:
    """Identifiers and names lead. Among plain words, long ones are rarer, and so say more."""
    if word[0].isdigit():  # 10am, 3rd, 5kg
        return 0.0
    weight = min(len(word), 8) / 8
    if _CODE.search(word):
        return weight + 1.5
    if word[0].isupper():
        return weight + (0.4 if opens_text else 1.0)
    return weight - 0.5 if word.endswith(("ed", "ly", "ing")) else weight
