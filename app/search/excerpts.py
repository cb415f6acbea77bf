"""The part of a note's original that answered a question, where the distilled text does not hold it."""

from collections.abc import Collection

from ..embedding.passages import note_parts, sentences, split
from .candidates import Candidate
from .words import terms


def matched_passage(candidate: Candidate, asked: Collection[int]) -> str | None:
    note = candidate.note
    if note.original is None:
        return None
    lacking = set(asked) - set(terms(note.text))
    pieces = [piece for sentence in sentences(note.original) for piece in split(sentence)]
    matches, piece = max(
        ((len(lacking.intersection(terms(p))), p) for p in pieces), key=lambda m: m[0], default=(0, "")
    )
    if matches:
        return piece
    # No word led there, so it counts only if the text has no word of the question and the meaning was nearer there.
    parts = note_parts(note)
    is_from_original = len(split(note.text)) <= candidate.part < len(parts)
    return parts[candidate.part] if is_from_original and lacking == set(asked) else None
