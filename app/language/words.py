"""Text to searchable terms: normalized, stemmed words, and single letters and pairs where a script has no spaces.

The stores keep these terms.
"""

import operator
import re
import threading
import zlib
from functools import lru_cache

import Stemmer

from ..domain.note import Note
from ..domain.unicode import normalized

# Raise this with any change to the terms that a text yields. The stored terms of both notes and exchanges depend on it.
# Those of notes are then made again by themselves. Those of exchanges need a migration in each store.
VERSION = 2

STOP_WORDS = frozenset(
    """a about above after again all also am an and any are as at be because been before being below between both but
    by can could d did do does doing don down during each few for from further had has have having he her here hers
    herself him himself his how i if in into is it its itself just ll m me might more most must my myself no nor not
    now of off on once only or other our ours ourselves out over own re s same shall she should so some such t than
    that the their theirs them themselves then there these they this those through to too under until up us ve very
    was we were what when where which while who whom whose why will with would you your yours yourself yourselves
    aren couldn didn doesn hadn hasn haven isn shouldn wasn weren wouldn""".split()  # noqa: SIM905
)

HAN = "\u3400-\u9fff\U00020000-\U0003134f"
HANGUL = "\uac00-\ud7af"
# Thai, Lao, Myanmar, Khmer, kana, Han, and Hangul, whose particles are written onto the word.
UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff{HAN}{HANGUL}"
INDIC = "\u0900-\u0963\u0966-\u0dff"  # Python's \w leaves out their vowel signs, which would cut their words to pieces
_WORD = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[{INDIC}])+(?:\+\+|#(?!\w))?)")
_ASCII_SPACES = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
# Dashes, curly quotes, arrows, box drawing and emoji. They are in no word, and often all that is not ASCII in a text.
_SYMBOL = re.compile("[\u2010-\u2027\u2190-\u21ff\u2500-\u2775\u2794-\u27bf\U0001f300-\U0001faff]\ufe0f?")
_SIGN_IN_NAME = re.compile(r"\+\+|#(?<=[a-z0-9]#)")  # C++, C#
# Accents, Hebrew and Arabic vowel points, and characters that only steer the layout.
_MARKS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u200c-\u200f\ufe00-\ufe0f]")
# Letters whose accent Unicode does not take apart.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

_HINT_OF_IDENTIFIER = re.compile(r"[0-9_A-Z-](?<=[A-Za-z0-9].)|[0-9][a-z]")
_IDENTIFIER = re.compile(r"\b(?![A-Z]?[a-z]++(?![\w-]))[A-Za-z0-9]++(?:[-_][A-Za-z0-9]++)*+")
_IDENTIFIER_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_HASH = re.compile(r"(?=.*[0-9])(?=.*[a-f])[0-9a-f]{7,}", re.I)
_SHORT_HASH, _LONGEST_IDENTIFIER = 7, 48

_STEMMERS = {language: Stemmer.Stemmer(language, 0) for language in ("english", "russian", "arabic")}
_stemming = threading.Lock()  # a Snowball stemmer keeps state between calls
_CACHED, _LONGEST_CACHED = 20_000, 32
_ROOT = 5  # letters


def fold(text: str) -> str:
    """Drop the differences that people do not type in a search: case, accents and width."""
    if text.isascii():
        return text.lower()
    bare = _MARKS.sub("", normalized("NFKD", text).casefold())
    return normalized("NFC", bare).translate(_PLAIN)


def without_symbols(text: str) -> str:
    """It has the same words, and is far quicker to read if it is now ASCII."""
    return text if text.isascii() else _SYMBOL.sub(" ", text)


def words(text: str) -> list[str]:
    """The folded words of a text, in order, stop words included."""
    folded = fold(text)
    has_sign_in_name = ("+" in folded or "#" in folded) and _SIGN_IN_NAME.search(folded)
    if folded.isascii() and not has_sign_in_name:
        return folded.encode().translate(_ASCII_SPACES).decode().split()  # the same, five times as fast
    return [part for run, word in _WORD.findall(folded) for part in (_grams(run) if run else [word])]


def _grams(run: str) -> list[str]:
    """Each letter, with the pair that it starts."""
    grams = [""] * (2 * len(run) - 1)
    grams[::2], grams[1::2] = run, map(operator.add, run, run[1:])
    return grams


def stem(word: str) -> str:
    language = "english"
    if "а" <= word[0] <= "џ":
        language = "russian"
    elif "\u0621" <= word[0] <= "\u06d3":
        language = "arabic"
    with _stemming:
        return str(_STEMMERS[language].stemWord(word))


def roots(text: str) -> set[str]:
    """The starts of its key words. They match "allergy" with "allergic", in languages that have no stemmer too."""
    return {stem(word)[:_ROOT] for word in words(text) if word not in STOP_WORDS}


class _Terms(dict[str, int]):
    """A word's term, or 0 for a stop word. A start looks up every word of a notebook, and a dict does that fastest."""

    def __missing__(self, word: str) -> int:
        term = 0 if word in STOP_WORDS else zlib.crc32(stem(word).encode()) >> 1
        if len(self) >= _CACHED:
            self.clear()
        if len(word) <= _LONGEST_CACHED:
            self[word] = term
        return term


_term = _Terms().__getitem__


def terms(text: str) -> list[int]:
    """A 31-bit hash of each stem, stop words left out. With hashes, an index needs no vocabulary."""
    text = without_symbols(text)
    if text.isascii():
        return list(filter(None, map(_term, words(text))))
    found: list[int] = []
    for run, word in _WORD.findall(fold(text)):
        # Letters and their pairs have no stems, and are too many to cache.
        found += [zlib.crc32(gram.encode()) >> 1 for gram in _grams(run)] if run else [_term(word)]
    return list(filter(None, found))


def identifier_terms(text: str) -> list[int]:
    """Terms by which other spellings of its identifiers meet: TB-301 and tb301, userId and user_id, two hashes."""
    names = _IDENTIFIER.findall(text) if _HINT_OF_IDENTIFIER.search(text) else ()
    return [term for name in names for term in _spelling_terms(name)]


@lru_cache(maxsize=500)  # a conversation names the same few things again and again
def _spelling_terms(name: str) -> list[int]:
    if _HASH.fullmatch(name):
        return terms(name[:_SHORT_HASH]) if len(name) > _SHORT_HASH else []
    if len(name) > _LONGEST_IDENTIFIER or len(parts := _IDENTIFIER_PART.findall(name)) < 2:
        return []
    written = re.split("[-_]", name)
    return terms(" ".join(part for part in (*parts, "".join(parts)) if part not in written))


def searched_text(note: Note) -> str:
    return "\n".join((*note.wordings, *note.tags))


def note_terms(note: Note) -> list[int]:
    return terms(searched_text(note)) + identifier_terms("\n".join(note.wordings))
