"""Text to vectors, with a sentence-transformer exported to ONNX."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .. import heap
from ..domain.note import Note
from .download import ModelFiles
from .passages import note_parts
from .vectors import Floats, Passage, quantized, unit

_MAX_TOKENS = 256  # the most that sentence-transformers are trained to read
# For other scripts, Cyrillic stands in: a model that knows it was trained on many languages or on that one.
_COMMON_WORDS = {"CYRILLIC": "человек", "ARABIC": "الناس", "CJK": "为什么", "HANGUL": "사람", "HIRAGANA": "ありがとう"}


class Reading(NamedTuple):
    """What the model makes of a question."""

    vector: Floats  # the mean over all tokens, of length 1
    tokens: Floats  # a row a token, as the model gave them
    word_of: list[int]  # for each token, the place of the word that it is part of


class Embedder:
    def __init__(self, files: ModelFiles, *, is_default: bool) -> None:
        from tokenizers import Tokenizer

        from .runtime import Runtime  # a search by words alone does without these

        self.is_default = is_default
        tokenizer = Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        del tokenizer
        frame = list(self._tokenizer.encode("").ids)
        self._opening, self._closing = frame[:1], frame[1:]

        self._runtime = Runtime(files.weights)
        self._scripts = {"LATIN": True, "FULLWIDTH": True}
        self._pieces = lru_cache(maxsize=1024)(self._spell)
        shape = self._run(self._ids("ready")).shape
        if len(shape) != 2 or shape[1] % 8:
            raise ValueError("its first output is not a vector for each token")
        heap.release()

    def passages(self, note: Note) -> list[Passage]:
        # One text a call: batches were slower, and their padding quadrupled the peak memory.
        parts = note_parts(note)
        made = {part: self.passage(part) for part in set(parts)}
        return [made[part] for part in parts]

    def read(self, question: Sequence[str]) -> Reading:
        """`question` is its words. Words are tokenized alike apart and together, and apart they can be weighted."""
        pieces = [(place, *piece) for place, word in enumerate(question) for piece in self._pieces(word)][:_MAX_TOKENS]
        tokens = self._run([id for _, id, _ in pieces])
        meaningful = [at for at, (_, _, has_letters) in enumerate(pieces) if has_letters]
        inner = tokens[len(self._opening) :]
        return Reading(unit(tokens.sum(axis=0)), inner[meaningful], [pieces[at][0] for at in meaningful])

    def knows(self, text: str) -> bool:
        """Whether the model has learnt the scripts that most of this text is written in."""
        if text.isascii():
            return True
        letters = [letter for letter in text if letter.isalpha()]
        unknown = sum(not letter.isascii() and not self._knows_script(_script(letter)) for letter in letters)
        return unknown <= len(letters) / 3

    def is_word(self, word: str) -> bool:
        """Whether the model's vocabulary has this lower-case word whole."""
        return self._tokenizer.token_to_id(word) is not None

    def _knows_script(self, script: str) -> bool:
        # A vocabulary that was not built on a script spells out even its commonest words, or has no token for them.
        if script not in self._scripts:
            word = _COMMON_WORDS.get(script, _COMMON_WORDS["CYRILLIC"])
            tokens = [self._tokenizer.id_to_token(id) or "" for id in self._ids(word)]
            self._scripts[script] = len(tokens) <= 2 and not any(token.isascii() for token in tokens)
        return self._scripts[script]

    def _spell(self, word: str) -> list[tuple[int, bool]]:
        """Each token's id, and whether it is more than punctuation."""
        return [(id, any(map(str.isalnum, self._tokenizer.id_to_token(id) or ""))) for id in self._ids(word)]

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)

    def passage(self, text: str) -> Passage:
        ids = self._ids(text)[:_MAX_TOKENS]
        tokens = self._run(ids)
        inner = tokens[len(self._opening) :][: len(ids)] if ids else tokens
        return Passage(quantized(tokens.mean(axis=0)), np.packbits(inner > 0, axis=1).tobytes())

    def _run(self, ids: list[int]) -> Floats:
        return self._runtime.token_vectors(self._opening + ids + self._closing)


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
