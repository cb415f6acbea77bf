"""The part of a note that answered a question."""

from ..embedding.passages import note_parts, split
from ..language.exchanges import searched_terms
from ..language.sentences import sentences
from ..language.words import terms
from .candidates import Candidate
from .question import Question

# The part that is nearest in meaning counts as much as this share of the question's words.
NEAREST = 0.3
_SENTENCE_ENDS = ".!?。"


def passage_of_long_note(candidate: Candidate, question: Question) -> str | None:
    """A piece of the text as it stands, or None if the note is short enough to be read whole."""
    text = candidate.note.text
    parts = split(text)
    if len(parts) == 1:
        return None
    idf = dict(zip(question.terms, question.idf.tolist(), strict=True))
    total, word = max(sum(idf.values()), 1e-6), question.wording.sole_word

    def worth(place: int) -> tuple[bool, float]:
        share = sum(idf.get(term, 0) for term in set(searched_terms(parts[place]))) / total
        if candidate.passage and candidate.part == place:
            share += NEAREST
        return word is not None and word in parts[place].lower(), share

    start = max(range(len(parts)), key=worth)
    end = start + 1
    # A long sentence was cut into several parts.
    if parts[start][-1] not in _SENTENCE_ENDS:
        end += 1
    if start and parts[start - 1][-1] not in _SENTENCE_ENDS:
        start -= 1
    # The parts keep every character but white space.
    places = [at for at, character in enumerate(text) if not character.isspace()]
    return text[places[_visible(parts[:start])] : places[_visible(parts[:end]) - 1] + 1]


def passage_of_original(candidate: Candidate, question: Question) -> str | None:
    """Only where the distilled text does not hold what matched."""
    note = candidate.note
    if note.original is None:
        return None
    lacking = set(question.terms) - set(terms(note.text))
    pieces = [piece for sentence in sentences(note.original) for piece in split(sentence)]
    best = max(pieces, key=lambda piece: len(lacking.intersection(terms(piece))), default="")
    if not lacking.isdisjoint(terms(best)):
        return best
    # No word led there, so it counts only if the text has no word of the question and the meaning was nearer there.
    parts = note_parts(note)
    is_from_original = len(split(note.text)) <= candidate.part < len(parts)
    return parts[candidate.part] if is_from_original and lacking == set(question.terms) else None


def _visible(parts: list[str]) -> int:
    return sum(len(word) for part in parts for word in part.split())
