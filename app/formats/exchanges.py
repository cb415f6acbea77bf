"""The turns of a conversation, as exchanges: each prompt with the assistant's final reply."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from ..domain.exchange import ConversationPart, Said
from ..domain.note import MAX_SOURCE
from ..language.keepable import MOST_CHARACTERS, keepable_part
from ..language.messages import text_of
from ..language.wrappers import without_wrappers
from .coerce import time_field
from .fields import as_text
from .reading import FileReading

T = TypeVar("T")
KEPT_OUT = "Left out {exchange}, off the record or forgotten"


class Turn(NamedTuple):
    is_prompt: bool
    text: str
    time: object = None


# What the assistant said before a tool's call or an interruption was not its final reply.
NO_REPLY_YET = Turn(is_prompt=False, text="")
# A prompt that cannot be read may have been off the record, so its reply is left out with it.
UNKNOWN_PROMPT = Turn(is_prompt=True, text="")


def add_conversation(
    reading: FileReading,
    id: object,
    turns: Iterable[Turn],
    *,
    title: object = None,
    start: object = None,
    project: str | None = None,
) -> None:
    pairs = _pairs(turns)
    if not pairs:
        return
    times = [[time_field(reading, "created", turn.time) for turn in pair] for pair in pairs]
    # A prompt with no time takes that of the message before it. The first takes the next, or the conversation's.
    known = [time for pair in times for time in pair if time]
    latest = known[0] if known else time_field(reading, "created", start)
    exchanges = []
    for (prompt, reply), (asked, answered) in zip(pairs, times, strict=True):
        exchanges.append(Said(prompt.text, reply.text, asked or latest))
        latest = answered or asked or latest
    source = (text_of(as_text(id)) or reading.name or "conversation")[:MAX_SOURCE]
    part = ConversationPart(source, exchanges, project or reading.batch.project, text_of(title) or None)
    # A request holds all its conversations at once, so it holds only what will be kept of one that has long replies.
    if reading.limits.apply and any(len(said.reply) > 2 * MOST_CHARACTERS for said in exchanges):
        part, left_out, _ = keepable_part(part)
        reading.context.tallies.add(KEPT_OUT, count=left_out)
    if part.exchanges:
        reading.add_transcript(part)


def _pairs(turns: Iterable[Turn]) -> list[tuple[Turn, Turn]]:
    pairs = [(UNKNOWN_PROMPT, NO_REPLY_YET)]
    for turn in turns:
        prompt, reply = pairs[-1]
        awaits_command = prompt.text.startswith("<command-") and not reply.text
        if not turn.is_prompt:
            pairs[-1] = prompt, turn
        elif awaits_command and turn.text.startswith("<local-command-"):
            pairs[-1] = UNKNOWN_PROMPT, reply  # the host ran that command itself, as it does /model
        elif not turn.text.startswith("<task-notification>"):
            pairs.append((turn, NO_REPLY_YET))
        elif reply.text:  # background work has ended, so the prompt is answered again. A hook keeps both replies.
            pairs.append((prompt, NO_REPLY_YET))
    # What the assistant says to any other notice of its host answers no prompt.
    return [
        (prompt, reply)
        for (earlier, _), (prompt, reply) in pairwise(pairs)
        if (reply.text or prompt is not earlier) and without_wrappers(prompt.text)
    ]


def kept_branch(nodes: dict[Any, tuple[Any, T]], leaf: object) -> list[T]:
    """From the root to `leaf`, given each node's parent and message. The user edited the other branches away."""
    branch = []
    while leaf in nodes:
        leaf, message = nodes.pop(leaf)
        branch.append(message)
    return branch[::-1]
