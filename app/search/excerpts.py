"""The part of a note that answered a question."""

from collections.abc import Collection

from ..embedding.passages import note_parts, split
from ..language.sentences import sentences
from ..language.words import identifier_terms, terms
from .candidates import Candidate
from .question import Question

# The part that is nearest in meaning counts as much as this share of the question's words.
NEAREST = 0.3


def passage_of_long_note(candidate: Candidate, question: Question) -> str | None:
    """A piece of the text as it stands, or None if the note is short enough to be read whole."""
    text = candidate.note.text
    if len(parts := split(text)) == 1:
        return None
    total = max(float(question.idf.sum()), 1e-6)
    shares = dict(zip(question.terms, (question.idf / total).tolist(), strict=True))
    worth = [sum(shares.get(term, 0) for term in {*terms(part), *identifier_terms(part)}) for part in parts]
    if candidate.passage and candidate.part < len(parts):
        worth[candidate.part] += NEAREST
    if word := question.wording.sole_word:
        worth = [value + (word in part.lower()) for value, part in zip(worth, parts, strict=True)]
    first = last = worth.index(max(worth))
    # A long sentence was cut into several parts.
    first -= first > 0 and parts[first - 1][-1] not in ".!?。"
    last += parts[last][-1] not in ".!?。"
    # The parts keep every character but white space.
    places = [at for at, character in enumerate(text) if not character.isspace()]
    start, end = (len("".join("".join(parts[:count]).split())) for count in (first, last + 1))
    return text[places[start] : places[end - 1] + 1]


def passage_of_original(candidate: Candidate, asked: Collection[int]) -> str | None:
    """Only where the distilled text does not hold what matched."""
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
