"""A text's words as they were written, with identifiers such as Node.js, db-01 and C++ whole."""

import re
import unicodedata

from .words import HAN, HANGUL, INDIC, UNSPACED

_KATAKANA = "\u30a1-\u30fa\u30fc\u3099\u309a"
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f"  # accents, and Hebrew and Arabic points, which \w leaves out
_LETTERS = rf"(?:[^\W{UNSPACED}]|[{_MARKS}{INDIC}])+"
_SPACED_WORD = r"(?:(?<![\w.])\.)?{0}(?:[-.@]{0})*(?:\+\+|#(?!\w))?"
# Hiragana spells the grammar between the words. Thai, Lao, Myanmar and Khmer cannot be cut up without a dictionary.
_UNSPACED_WORD = f"[{HAN}]{{2,4}}(?![{HAN}])|[{HAN}]{{2}}|[{_KATAKANA}]+|[{HANGUL}]+"
_ASCII_WORD = re.compile(_SPACED_WORD.format(r"\w+"), re.ASCII)
# Compiled at its first use: its wide ranges take as long as importing a library, and most starts never need it.
_WORD = f"{_SPACED_WORD.format(_LETTERS)}|{_UNSPACED_WORD}"
_KOREAN_PARTICLE = re.compile(f"(?<=[{HANGUL}]{{2}})(?:에서|에게|으로|부터|까지|[은는을를에])$")
_CHINESE_GRAMMAR = re.compile("[的了是在和与很也都就把被吗呢我你他她们這这]")
_LONGEST = 64  # characters


def written_words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text)
    # Normalising takes quadratic time in a run of marks, so it is done a word at a time, and to short words only.
    short = (word for word in re.findall(_WORD, _CHINESE_GRAMMAR.sub(" ", text)) if len(word) <= _LONGEST)
    return [_KOREAN_PARTICLE.sub("", unicodedata.normalize("NFC", word)) for word in short]
