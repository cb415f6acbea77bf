"""The distiller that needs no model: it keeps the wording, tags it with key words and scores it by plain cues."""

from datetime import date

from ..language.importance import importance
from ..language.keywords import keywords
from . import Distilled, Usage


class BuiltinDistiller:
    def distill(self, text: str, today: date | None = None) -> Distilled:
        return Distilled(text, keywords(text), importance(text), "builtin")

    def usage(self) -> Usage:
        return Usage()
