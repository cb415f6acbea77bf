"""Reading a chat's messages, in the shapes that models' APIs and agents' transcripts give them."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..domain.exchange import Message, Said
from ..domain.unicode import without_unstorable
from .wrappers import without_wrappers

USER_ROLES = ("user", "human")
ASSISTANT_ROLES = ("assistant", "ai", "model", "bot", "gpt")

_PROSE_PARTS = (None, "text", "input_text", "output_text")


def text_of(content: object) -> str:
    """A string, or the prose among a list of parts. Thinking and a tool's output are left out."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text_of_part, content))).strip()
    if not isinstance(content, str):
        return ""
    return without_unstorable(content).strip()


def _text_of_part(part: object) -> str:
    if isinstance(part, dict) and part.get("type") in _PROSE_PARTS and not part.get("thought"):
        part = part.get("text")
    return without_unstorable(part) if isinstance(part, str) else ""


def paired(messages: Iterable[Message]) -> list[Said]:
    """Each prompt with its final reply. An undated prompt takes the time of the message before it."""
    exchanges: list[Said] = []
    takes_reply = False
    latest = None
    for role, text, created in messages:
        latest = created or latest
        # A tool's result and a host's notice come as messages of the user's, with nothing of the user's in them.
        if role in USER_ROLES and without_wrappers(text):
            exchanges.append(Said(text, created=latest))
            takes_reply = True
        elif role in USER_ROLES and "<command-name>" in text:
            takes_reply = False  # what follows answers the slash command
        elif role in ASSISTANT_ROLES and text.strip() and takes_reply:
            exchanges[-1] = replace(exchanges[-1], reply=text, created=exchanges[-1].created or created)
    return exchanges
