"""Other spellings that a question's word may have in the notes. The index then says which of them exist."""

from collections.abc import Callable
from string import ascii_lowercase

# The notes are stemmed as English, and a short one does not show its language. So the question is inflected instead.
_GERMAN_ENDINGS = ("ern", "ten", "est", "en", "er", "es", "em", "st", "te", "et", "e", "n", "s", "t", "")
_ONLY_GERMAN = frozenset(
    """der das dem ein eine einen einem einer und ist sind ich wir mein meine meinen meinem meiner unser unsere wie wo
    wann wer warum welche welcher welches habe haben nicht zum zur auf bei gibt""".split()  # noqa: SIM905
)
GERMAN_STOP_WORDS = _ONLY_GERMAN | {"die", "den", "was", "im", "es", "hat", "mit", "von", "fur", "uber", "zu", "am"}
_SHORTEST_STEM = 4
_VOWELS = "aeiouy"


def is_german(words: list[str]) -> bool:
    return not _ONLY_GERMAN.isdisjoint(words) and sum(word in GERMAN_STOP_WORDS for word in words) > 1


def corrections(word: str, is_known: Callable[[str], bool]) -> list[str]:
    """Words one slip away. Any slip counts if it leads to a known word; for names, only the commonest kinds do."""
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    inner = cuts[1:-1]
    swapped = [start + end[1] + end[0] + end[2:] for start, end in inner[:-1]]
    doubled = [start + end[0] + end for start, end in inner]
    dropped = [start + end[1:] for start, end in inner]
    other_vowel = [start + vowel + end[1:] for start, end in inner if end[0] in _VOWELS for vowel in _VOWELS]
    added_vowel = [start + vowel + end for start, end in inner if end[0] not in "aeiou" for vowel in "aei"]
    any_slip = (start + letter + rest for start, end in cuts for letter in ascii_lowercase for rest in (end, end[1:]))
    common = swapped + doubled + dropped + other_vowel + added_vowel
    return list(dict.fromkeys([*filter(is_known, any_slip), *common]))


def inflections(word: str) -> list[str]:
    """The forms that a folded German word may take. Folding has already made "Häuser" and "Haus" share a stem."""
    stems = [word.removesuffix(end) for end in _GERMAN_ENDINGS if word.endswith(end)]
    stem = min((stem for stem in stems if len(stem) >= _SHORTEST_STEM), key=len, default=word)
    verb = stem.removeprefix("ge") if len(stem) >= _SHORTEST_STEM + 2 else stem
    return [start + end for start in {stem, verb} for end in _GERMAN_ENDINGS] + [f"ge{verb}t", f"ge{verb}en"]
