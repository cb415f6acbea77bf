"""Forgetting all that mentions a word or a phrase."""

from collections.abc import Sequence

from ..api.replies import Forgotten
from ..domain.errors import Damaged, Invalid
from ..domain.exchange import Exchange
from ..domain.filters import EVERY_NOTE
from ..domain.note import Note
from ..language.words import fold, words
from ..user import prompt_queue
from . import OpenMemory
from .conversations import current
from .forget import erase, forget
from .notes import all_shown

_MOST_SHOWN = 500


class Mention:
    """A phrase, as whole words in any case, and with or without accents."""

    def __init__(self, phrase: str) -> None:
        self._words = words(phrase)
        if not self._words:
            raise Invalid.of_fields({"mentioning": ["Must hold a letter or a digit."]})

    def is_in(self, *texts: str) -> bool:
        wanted = f" {' '.join(self._words)} "
        return any(self._words[0] in fold(text) and wanted in f" {' '.join(words(text))} " for text in texts)


def forget_ids_or_mentions(
    memory: OpenMemory, *, ids: Sequence[str] | None = None, mentioning: str = "", apply: bool = False
) -> Forgotten:
    return forget_mentions(memory, mentioning, apply=apply) if ids is None else forget(memory, ids)


def forget_mentions(memory: OpenMemory, mentioning: str, *, apply: bool = False) -> Forgotten:
    mention = Mention(mentioning)
    if apply:  # first, since a hook may be sending one
        prompt_queue.drop(lambda source, text: mention.is_in(text))
    notes = [note for note in memory.notebook.scan(EVERY_NOTE) if mention.is_in(*_texts(note))]
    ids, exchanges, titled, warnings = list[str](), list[Exchange](), list[str](), list[str]()
    try:
        if memory.sees_conversations:
            conversations = current(memory)
            for one in conversations.scan():
                if mention.is_in(one.exchange.prompt, one.exchange.reply):
                    ids.append(one.exchange.id)
                    exchanges += [one.exchange] if len(exchanges) < _MOST_SHOWN else []
            with conversations.reading() as reader:
                titled = [source for source, title in reader.titles().items() if mention.is_in(title)]
        else:
            warnings.append("This token was given for notes alone, so conversations were not searched.")
    except Damaged as error:
        warnings.append(f"Conversations were not searched. {error}")

    counts = {"notes": len(notes), "exchanges": len(ids), "titles": len(titled)}
    shown, gone = all_shown(notes[:_MOST_SHOWN], memory.as_of()), []
    if apply:
        warnings += erase(memory, notes, ids, titled)
        gone = [*(note.id for note in notes), *ids]
    return Forgotten(gone, warnings, shown, exchanges, apply, counts)


def _texts(note: Note) -> list[str]:
    return [*note.wordings, *note.tags, *note.meta_pairs]
