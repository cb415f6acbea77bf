"""Cheap signs of a text's language: its letters and its commonest words."""

import re
import unicodedata
from collections import Counter

from .vocabulary import MONTHS, WEEKDAYS
from .words import STOP_WORDS, fold, words

_COMMON_WORDS = {
    "Spanish": "al como con de del el en es esta está estoy hoy la las lo los más mi para pero por porque que se soy "
    "su tengo un una y",
    "French": "à au aux avec ce dans de des du elle est et il je la le les mais ne nous pas pour que qui sont suis sur "
    "un une",
    "German": "am auf aus bei beim bin das dem den der die ein eine für habe heute ich im in ist keinen mein meine "
    "mit morgen nach nicht ohne sich sind um und von weil wir zu",
    "Portuguese": "com da de dos em foi mais meu minha muito não os para por porque que se sou um uma",
    "Italian": "che con del della di è gli il in la le non per perché sono un una",
    "Dutch": "de een en het ik in is met mijn naar niet omdat op te van voor zijn",
    "Scandinavian": "är att det er har i ikke inte jag jeg och og på",
    "Polish": "jest jestem na nie się w że",
    "Turkish": "bir bu için ve",
    "Indonesian": "dan dengan di saya tidak yang",
    "Russian": "без был была были было все для его если или как мы на не но он она они по потому при так что это",
    "Arabic": "إلى أن التي الذي على عن في كان لا ما مع من هذا هذه",
    "Hindi": "और का की के को ने पर में यह से है हैं",
}
_ABROAD = {word for common in _COMMON_WORDS.values() for word in common.split()}
FOREIGN_WORDS = frozenset(_ABROAD - STOP_WORDS)
_ENGLISH_WORDS = (STOP_WORDS - _ABROAD) | {"today", "tonight", "tomorrow", "next", "use", "always", "never"}
_ENGLISH_WORDS |= {*WEEKDAYS, *MONTHS} - {"april", "august", "september", "november"}  # German has these four too
# English text has these too, as words, names or abbreviations. So has it those of one or two letters.
_ALSO_IN_ENGLISH = {"aux", "bin", "com", "con", "dan", "del", "den", "die", "dos", "est", "las", "les", "los", "met"}
_ALSO_IN_ENGLISH |= {"mit", "non", "per", "pour", "soy", "van", "yang"}
_PLAIN_WORD = re.compile(r"(?<!\S)[¿¡(]?([^\W\d_]+)(?=[.,;:!?)]*(?!\S)|['’])")  # no part of a path or an identifier
_ENOUGH_TO_TELL = 300  # characters

# Japanese mixes these freely, and a short note may do without any one of them.
_HAN_AND_KANA = ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC")
# Below this share of the letters, a script is a quoted name or a symbol, and a note may leave it out.
_REAL_SHARE = 0.2


def is_english(text: str) -> bool:
    """Text is English unless it clearly is not. Names and abbreviations, such as El Paso and MIT, do not count."""
    start = text[:_ENOUGH_TO_TELL]
    if not start.isascii() and sum(letter.isalpha() and not letter.isascii() for letter in start) > len(start) / 5:
        return False
    found = _PLAIN_WORD.findall(start)
    no_names = {word for word in found if word.islower()} | {word.lower() for word in found[:1] if word.istitle()}
    foreign = sum(map(_foreignness, no_names & FOREIGN_WORDS if start.isascii() else no_names))
    return foreign < 1 or foreign <= len(_ENGLISH_WORDS.intersection(map(str.lower, found)))


def _foreignness(word: str) -> float:
    """1 for a word that only another language has, and a half for one that English may have borrowed."""
    if word in FOREIGN_WORDS:
        return 0.5 if word in _ALSO_IN_ENGLISH or len(word) <= 2 else 1
    return 0 if word.isascii() else 0.5


def is_translation(note: str, source: str) -> bool:
    return _changes_script(note, source) or _moves_to_or_from_english(note, source)


def _changes_script(note: str, source: str) -> bool:
    before, after = _scripts(source), _scripts(note)
    # Notes in every script hold identifiers in Latin letters, so losing those proves nothing.
    main = {script for script, count in before.items() if count >= _REAL_SHARE * before.total()} - {"LATIN"}
    return bool(main - set(after) or set(after) - set(before))


def _scripts(text: str) -> Counter[str]:
    names = (unicodedata.name(letter, "").partition(" ")[0] for letter in fold(text) if letter.isalpha())
    return Counter("CJK" if name in _HAN_AND_KANA else name for name in names)


def _moves_to_or_from_english(note: str, source: str) -> bool:
    """A terse note has no common words, and so shows no language."""
    if is_english(source):
        return not is_english(note)
    return is_english(note) and not _ENGLISH_WORDS.isdisjoint(set(words(note)) - set(words(source)))
