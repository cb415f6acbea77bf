"""Cutting text into sentences. A line break ends one too."""

import re

_FULL_STOP = r"(?<=[.!?])\s+"
_OTHER_END = r"(?<=[。！？])|\n"  # Chinese and Japanese put no space after a sentence
_NOT_AFTER_TITLE = r"(?<!\b(?:Dr|Mr|St|Ms|vs)\.)(?<!\bMrs\.)"
_NOT_AFTER_INITIAL = r"(?<!\.[a-z]\.)(?<! [A-Z]\.)"  # e.g., p.m., Ursula K. Le Guin

_ANY_END = re.compile(f"{_FULL_STOP}|{_OTHER_END}")
_SENTENCE_END = re.compile(rf"(?=\s){_NOT_AFTER_TITLE}{_NOT_AFTER_INITIAL}{_FULL_STOP}|{_OTHER_END}")


def sentences(text: str, *, split_abbreviations: bool = False) -> list[str]:
    """Each is a piece of the text as it stands, with no white space at its ends.

    With `split_abbreviations`, "Dr." ends a sentence. Stored vectors were made of parts cut that way, so what it gives
    must not change.
    """
    end = _ANY_END if split_abbreviations else _SENTENCE_END
    return [stripped for sentence in end.split(text) if (stripped := sentence.strip())]
