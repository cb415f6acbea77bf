"""Keeping what was said in conversations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import tee

from msgspec.structs import replace

from ..api.replies import KeptConversation
from ..api.text import counted
from ..capture import USER_ROLES
from ..domain.exchange import (
    ConversationPart,
    Message,
    Said,
    Transcript,
    conversation_id,
    storable,
)
from ..domain.times import moment_of, whole_second
from ..domain.warnings import CodedWarning
from ..language.keepable import MOST_CHARACTERS, hidden_in, keepable
from ..language.privacy import is_off_the_record, is_only_a_mark, without_private
from ..language.secrets import without_secrets
from ..language.wrappers import without_wrappers
from ..store.conversations.reader import is_news
from ..store.conversations.writer import ConversationWriter
from . import OpenMemory
from .conversations import current, oldest_kept, require_access
from .forgotten import without_forgotten

_ASSISTANT_ROLES = ("assistant", "model", "ai")
_NO_PROMPT = CodedWarning(
    "no_prompt",
    "Nothing was kept, since no message has the role `user` and a `content`. Send a reply together with its prompt.",
)


@dataclass
class KeptCounts:
    added: int = 0  # exchanges that were new, or gained their reply
    skipped: int = 0  # those that were there already, forgotten, off the record or too old
    cut: int = 0
    too_old: int = 0
    sources: set[str] = field(default_factory=set)  # of the conversations that were added to
    allowed: list[ConversationPart] = field(default_factory=list)  # all that notes may be drawn from, new or not
    last_id: str | None = None  # of the last exchange that was written or matched

    def warnings(self) -> list[str]:
        cut = f"Cut {counted(self.cut, 'exchange')} to {MOST_CHARACTERS:,} characters of prompt and of reply."
        too_old = f"Left out {counted(self.too_old, 'exchange')} older than the setting conversation_days."
        return [warning for warning, count in ((cut, self.cut), (too_old, self.too_old)) if count]


def keep(
    memory: OpenMemory,
    *,
    messages: Sequence[tuple[str, str, date | None]],
    source: str,
    project: str | None = None,
    created: date | None = None,
    title: str | None = None,
) -> KeptConversation:
    """Keep what was said in a conversation."""
    require_access(memory)
    zone, id = memory.as_of().zone, conversation_id(source)
    said = [Message(role, text, moment_of(at, zone) if at else None) for role, text, at in messages]
    has_prompt = any(message.role in USER_ROLES for message in said)
    if not has_prompt and any(message.role in _ASSISTANT_ROLES and message.text for message in said):
        with memory.conversations.reading() as reader:
            prompt = reader.awaiting_reply(id)
        said = [Message("user", prompt), *said] if prompt else said

    transcript = Transcript(source, said, project, title, moment_of(created, zone) if created else None)
    counts = KeptCounts()
    keep_parts(memory, [keepable_part(transcript, counts)], counts)
    with memory.conversations.reading() as reader:
        conversation, awaited = reader.conversation(id), reader.awaiting_reply(id)
    awaiting = counts.last_id if _may_be_answered_alone(said, counts.allowed[0]) else None
    if conversation and has_prompt and (awaiting or awaited):
        with memory.conversations.writing() as writer:
            writer.await_reply(id, awaiting)
    warnings = counts.warnings() if counts.added or counts.skipped else [_NO_PROMPT]
    return KeptConversation(conversation, counts.added, counts.skipped, list(warnings))


def _may_be_answered_alone(said: Sequence[Message], kept: ConversationPart) -> bool:
    """Only a prompt that was kept as it was typed, since what was masked in it could not be masked in its reply."""
    pairs = list(_paired(said))
    return bool(pairs and kept.exchanges) and (kept.exchanges[-1].prompt, "") == (pairs[-1][0].strip(), pairs[-1][1])


def keep_parts(
    memory: OpenMemory, parts: Iterable[ConversationPart], counts: KeptCounts, dry_run: bool = False
) -> KeptCounts:
    """What `keepable_part` gave, in one commit. The later parts may still be in the making as the first is written."""
    settings = memory.notebook_settings()
    conversations, oldest = current(memory, settings), oldest_kept(memory, settings)
    parts, ahead = tee(parts)
    is_writing = not dry_run and any(part.exchanges for part in ahead)
    if is_writing:
        make_notebook(memory)
    with conversations.writing() if is_writing else conversations.reading() as tables:
        for part in parts:
            counts.allowed.append(allowed := without_forgotten(tables, part))
            recent = [said for said in allowed.exchanges if not (oldest and said.created and said.created < oldest)]
            counts.too_old += len(allowed.exchanges) - len(recent)
            added = 0
            if recent and isinstance(tables, ConversationWriter):
                ids, added = tables.keep(replace(allowed, exchanges=recent), whole_second(memory.now()))
                counts.last_id = ids[-1]
            elif recent:
                added = sum(map(is_news, recent, tables.matching(replace(allowed, exchanges=recent))))
            counts.added += added
            counts.skipped += len(part.exchanges) - added
            counts.sources.update([part.source] if added else [])
    if counts.added and not dry_run:
        memory.backfill_later()
    return counts


def make_notebook(memory: OpenMemory) -> None:
    """So that a notebook which has only conversations is listed, and has settings."""
    if memory.notebook.settings() is None:
        with memory.notebook.transaction() as changes:
            changes.put_settings(memory.notebook_settings(changes))


def keepable_part(transcript: Transcript, counts: KeptCounts) -> ConversationPart:
    exchanges, title = [], transcript.title or ""
    # A reply also answers the unanswered prompts just before its own, so it must hide what they hid.
    hidden, follows_off_the_record = set[str](), False
    for prompt, reply, created in _paired(transcript.messages):
        kept = keepable(prompt, "" if follows_off_the_record else reply, hidden)
        if reply:
            hidden, follows_off_the_record = set(), False
        else:
            hidden.update(hidden_in(prompt))
            follows_off_the_record |= kept is None
        if kept:
            exchanges.append(Said(kept.prompt, kept.reply, created or transcript.created))
            counts.cut += kept.was_cut
        else:
            counts.skipped += 1
        # A chat's title is often a model's summary of it, so it is masked as a reply is, and goes with what is hidden.
        if title and (kept is None or kept.prompt != prompt.strip()):
            masked = keepable(prompt, title)
            title = masked.reply if masked else ""
    title = "" if is_off_the_record(title) else without_secrets(without_private(title))
    return storable(ConversationPart(transcript.source, exchanges, transcript.project, title))


def _paired(messages: Iterable[Message]) -> Iterator[tuple[str, str, datetime | None]]:
    """Each prompt, with its final reply and its time. An undated one takes the time of the message before it."""
    prompt, reply, created, latest = None, "", None, None
    for role, text, at in messages:
        latest = at or latest
        # A tool's result and a host's notice come as messages of the user's, with nothing of the user's in them.
        if role in USER_ROLES and without_wrappers(text):
            if prompt is not None and not reply and (is_only_a_mark(prompt) or is_only_a_mark(text)):
                text = f"{prompt}\n{text}"  # "off the record", in a message of its own, is about its neighbour
            elif prompt is not None:
                yield prompt, reply, created
            prompt, reply, created = text, "", latest
        elif role in USER_ROLES and "<command-name>" in text and prompt is not None:
            yield prompt, reply, created  # what follows answers the slash command, and not this prompt
            prompt = None
        elif role in _ASSISTANT_ROLES and text.strip():
            reply, created = text, created or at
    if prompt is not None:
        yield prompt, reply, created
