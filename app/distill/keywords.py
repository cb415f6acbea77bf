"""The words that say most about a text, to use as its tags."""

import re
import unicodedata

from ..domain.note import MAX_TAG, clean_tags
from ..language.languages import FOREIGN_WORDS, is_english
from ..language.secrets import MASK, without_secrets
from ..language.words import STOP_WORDS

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

_HAN = "\u3400-\u9fff\U00020000-\U0003134f"
_KATAKANA = "\u30a1-\u30fa\u30fc\u3099\u309a"
# Hiragana spells the grammar between the words. Thai, Lao, Myanmar and Khmer cannot be cut up without a dictionary.
_UNSPLIT = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"
# Python's \w leaves out combining marks: accents, Hebrew and Arabic points, and the vowel signs of Indic scripts.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTERS = f"(?:[^\\W{_HAN}{_UNSPLIT}\uac00-\ud7af]|[{_MARKS}])+"
_SPACED = f"(?:(?<![\\w.])\\.)?{_LETTERS}(?:[-.@]{_LETTERS})*(?:\\+\\+|#(?!\\w))?"
# Compiled at its first use: its wide ranges take as long as importing a library, and most starts never need it.
_WORD = f"{_SPACED}|[{_HAN}]{{2,4}}(?![{_HAN}])|[{_HAN}]{{2}}|[{_KATAKANA}]+|[\uac00-\ud7af]+"
_ASCII_WORD = re.compile(r"(?:(?<![\w.])\.)?\w+(?:[-.@]\w+)*(?:\+\+|#(?!\w))?", re.ASCII)
_URL = re.compile(r"https?://(?:[^\s/@]{1,200}@)?(?:www\.)?([\w.-]*)\S*")
_CHINESE_GRAMMAR = re.compile("[的了是在和与很也都就把被吗呢我你他她们這这]")
_KOREAN_PARTICLE = re.compile("(?<=[\uac00-\ud7af]{2})(?:에서|에게|으로|부터|까지|[은는을를에])$")
_CODE = re.compile(r"[\d_.@+#]|.[A-Z]")


def keywords(text: str) -> tuple[str, ...]:
    """Up to three, in the order of the text."""
    weights: dict[str, float] = {}
    foreign = frozenset() if is_english(text) else FOREIGN_WORDS  # in English, MIT and Dan are good tags
    for place, word in enumerate(_candidates(text)):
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


def _candidates(text: str) -> list[str]:
    # Only the host of a link is worth a tag. Its path is noise, and its query may be a secret.
    text = _URL.sub(r" \1 ", without_secrets(text).replace(MASK, ""))
    if text.isascii():
        return _ASCII_WORD.findall(text)
    # Normalising takes quadratic time in a run of marks, so it is done a word at a time, and to short words only.
    short = (word for word in re.findall(_WORD, _CHINESE_GRAMMAR.sub(" ", text)) if len(word) <= MAX_TAG)
    return [_KOREAN_PARTICLE.sub("", unicodedata.normalize("NFC", word)) for word in short]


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
