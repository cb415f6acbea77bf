"""What was said, as exchanges: each prompt with the assistant's final reply."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from ..domain.exchange import Message, Transcript
from ..domain.note import MAX_SOURCE
from ..domain.unicode import UNSTORABLE
from ..language.keepable import CUT, MOST_CHARACTERS, keepable
from ..language.wrappers import without_wrappers
from .batch import Collector
from .coerce import time_field
from .fields import as_text

_BACKGROUND_NOTICE = "<task-notification>"
_TEXT_PARTS = (None, "text", "input_text", "output_text")


class Turn(NamedTuple):
    is_prompt: bool
    text: str
    time: object = None


# What the assistant said before a tool's call or an interruption was not its final reply.
NO_REPLY_YET = Turn(is_prompt=False, text="")
# A prompt that cannot be read may have been off the record, so its reply is left out with it.
UNKNOWN_PROMPT = Turn(is_prompt=True, text="")


def add_conversation(
    notes: Collector,
    id: object,
    turns: Iterable[Turn],
    *,
    title: object = None,
    start: object = None,
    project: str | None = None,
) -> None:
    pairs = _exchanges(turns)
    if notes.limits.apply:  # a request holds all its conversations at once
        pairs = [(prompt, _shortened(reply, prompt)) for prompt, reply in pairs]
    kept = [turn for pair in pairs for turn in pair if turn.text]
    if not kept:
        return
    # A message with no time takes that of the one before it. The first takes the next, or the conversation's.
    given = [time_field(notes, "created", turn.time) for turn in kept]
    time = first = next(filter(None, given), None) or time_field(notes, "created", start)
    messages = []
    for turn, own_time in zip(kept, given, strict=True):
        time = own_time or time
        messages.append(Message("user" if turn.is_prompt else "assistant", turn.text, time))
    source = (text_of(as_text(id)) or notes.name or "conversation")[:MAX_SOURCE]
    notes.add_transcript(Transcript(source, messages, project or notes.batch.project, text_of(title) or None, first))


def _exchanges(turns: Iterable[Turn]) -> list[tuple[Turn, Turn]]:
    pairs = [(UNKNOWN_PROMPT, NO_REPLY_YET)]
    for turn in turns:
        prompt, reply = pairs[-1]
        if not turn.is_prompt:
            pairs[-1] = prompt, turn
        elif turn.text.startswith("<local-command-") and prompt.text.startswith("<command-") and not reply.text:
            pairs[-1] = UNKNOWN_PROMPT, reply  # the host ran that command itself, as it does /model
        elif not turn.text.startswith(_BACKGROUND_NOTICE):
            pairs.append((turn, NO_REPLY_YET))
        elif reply.text:  # the assistant now answers the same prompt again, and a hook keeps both replies
            pairs.append((prompt, NO_REPLY_YET))
    # What the assistant says to any other notice of its host answers no prompt.
    return [
        (prompt, reply)
        for (earlier, _), (prompt, reply) in pairwise(pairs)
        if (reply.text or prompt is not earlier) and without_wrappers(prompt.text)
    ]


def _shortened(reply: Turn, prompt: Turn) -> Turn:
    """A long reply, as it will be kept. It is masked first, since a cut could part a secret from its label."""
    if len(reply.text) <= 2 * MOST_CHARACTERS:
        return reply
    kept = keepable(prompt.text, reply.text)
    return reply._replace(text=kept.reply if kept else CUT)


def kept_branch(nodes: dict[Any, tuple[Any, Any]], leaf: object) -> list[Any]:
    """From the root to `leaf`, given each node's parent and message. The user edited the other branches away."""
    branch = []
    while leaf in nodes:
        leaf, message = nodes.pop(leaf)
        branch.append(message)
    return branch[::-1]


def text_of(content: object) -> str:
    """A string, or the text among a list of parts."""
    if isinstance(content, list):
        texts = (part.get("text") if _is_prose(part) else part for part in content)
        content = "\n".join(text for text in texts if isinstance(text, str))
    if not isinstance(content, str):
        return ""
    return (content if content.isascii() and "\0" not in content else UNSTORABLE.sub("", content)).strip()


def _is_prose(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in _TEXT_PARTS and not part.get("thought")
