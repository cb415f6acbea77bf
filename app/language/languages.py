"""Cheap signs of a text's language: its letters and its commonest words."""

import unicodedata
from collections import Counter

from .words import fold, words

COMMON_WORDS = {
    "English": "and are at because by for from has have is it not of on that the this to was were will with",
    "Spanish": "al como con de del el en es esta está la las lo los más para pero por porque que se su un una y",
    "French": "au aux avec ce dans de des du elle est et il je la le les mais ne nous pas pour que qui sont sur un une",
    "German": "auf aus bei das dem den der die ein eine für ich im ist mit nach nicht sich sind und von weil wir zu",
    "Portuguese": "com da de dos em foi mais não os para por porque que se um uma",
    "Italian": "che con del della di gli il la le non per perché sono un una",
    "Dutch": "de een en het ik is met naar niet omdat op te van voor zijn",
    "Russian": "без был была были было все для его если или как мы на не но он она они по потому при так что это",
    "Arabic": "إلى أن التي الذي على عن في كان لا ما مع من هذا هذه",
    "Hindi": "और का की के को ने पर में यह से है हैं",
}
_SIGNS = {language: frozenset(fold(common).split()) for language, common in COMMON_WORDS.items()}
# Japanese mixes these freely, and a short note may do without any one of them.
_HAN_AND_KANA = ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC")
# Below this share of the letters, a script is a quoted name or a symbol, and a note may leave it out.
_REAL_SHARE = 0.2


def is_translation(note: str, source: str) -> bool:
    return _changes_script(note, source) or _changes_common_words(note, source)


def _changes_script(note: str, source: str) -> bool:
    before, after = _scripts(source), _scripts(note)
    # Notes in every script hold identifiers in Latin letters, so losing those proves nothing.
    main = {script for script, count in before.items() if count >= _REAL_SHARE * before.total()} - {"LATIN"}
    return bool(main - set(after) or set(after) - set(before))


def _scripts(text: str) -> Counter[str]:
    names = (unicodedata.name(letter, "").partition(" ")[0] for letter in fold(text) if letter.isalpha())
    return Counter("CJK" if name in _HAN_AND_KANA else name for name in names)


def _changes_common_words(note: str, source: str) -> bool:
    """Whether the source shows one language, and the note adds the words of another. A terse text shows none."""
    before = set(words(source))
    added = set(words(note)) - before
    own = max(_SIGNS.values(), key=lambda signs: len(signs & before))
    foreign = max(len(signs & added) for signs in _SIGNS.values())
    return len(own & before) >= 2 and foreign > len(own & set(words(note)))
