"""Keeping what was said in conversations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import tee

from msgspec.structs import replace

from ..api.replies import KeptConversation
from ..api.text import counted
from ..domain.exchange import ConversationPart, Message, Said, StoredExchange, conversation_id
from ..domain.times import moment_of, whole_second
from ..domain.warnings import CodedWarning
from ..language.keepable import MOST_CHARACTERS, keepable, keepable_part
from ..language.messages import ASSISTANT_ROLES, USER_ROLES, paired
from ..language.repeats import PRIVATE
from ..language.secrets import MASK
from ..store.conversations.reader import is_news
from ..store.conversations.writer import ConversationWriter
from . import OpenMemory
from .conversations import current, oldest_kept, require_access
from .forgotten import without_forgotten

_NO_PROMPT = CodedWarning(
    "no_prompt",
    "Nothing was kept, since no message has the role `user` and a `content`. Send a reply together with its prompt.",
)


@dataclass
class KeptCounts:
    added: int = 0  # exchanges that were new, or gained their reply
    too_old: int = 0
    sources: set[str] = field(default_factory=set)  # of the conversations that were added to
    allowed: list[ConversationPart] = field(default_factory=list)  # all that notes may be drawn from, new or not
    last_id: str | None = None  # of the last exchange that was written or matched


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
    zone = memory.as_of().zone
    id = conversation_id(source)
    chat = [Message(role, text, moment_of(at, zone) if at else None) for role, text, at in messages]
    has_prompt = any(message.role in USER_ROLES for message in chat)
    if not has_prompt:
        chat = _after_awaited_prompt(memory, id, chat)
    start = moment_of(created, zone) if created else None
    exchanges = [replace(said, created=said.created or start) for said in paired(chat)]
    kept = keepable_part(ConversationPart(source, exchanges, project, title))
    mask_earlier_copies(memory, exchanges, kept.part)
    counts = keep_parts(memory, [kept.part])

    with memory.conversations.reading() as reader:
        conversation = reader.conversation(id)
        was_awaiting = reader.awaiting_reply(id)
    awaiting = counts.last_id if _may_be_answered_alone(exchanges, counts.allowed[0].exchanges) else None
    if conversation and has_prompt and (awaiting or was_awaiting):
        with memory.conversations.writing() as writer:
            writer.await_reply(id, awaiting)
    warnings: list[str] = [] if exchanges else [_NO_PROMPT]
    if kept.cut:
        warnings.append(f"Cut {counted(kept.cut, 'exchange')} to {MOST_CHARACTERS:,} characters of prompt and reply.")
    if counts.too_old:
        warnings.append(f"Left out {counted(counts.too_old, 'exchange')} older than the setting conversation_days.")
    skipped = kept.left_out + len(kept.part.exchanges) - counts.added
    return KeptConversation(conversation, counts.added, skipped, warnings)


def _after_awaited_prompt(memory: OpenMemory, conversation: str, chat: list[Message]) -> list[Message]:
    """A reply that is sent alone belongs to the prompt that was sent alone before it."""
    if not any(message.role in ASSISTANT_ROLES and message.text for message in chat):
        return chat
    with memory.conversations.reading() as reader:
        prompt = reader.awaiting_reply(conversation)
    return [Message("user", prompt), *chat] if prompt else chat


def _may_be_answered_alone(sent: Sequence[Said], kept: Sequence[Said]) -> bool:
    """Only a prompt that was kept as it was typed, since what was masked in it could not be masked in its reply."""
    if not (sent and kept) or sent[-1].reply:
        return False
    return kept[-1].prompt == sent[-1].prompt.strip()


def mask_earlier_copies(memory: OpenMemory, sent: Sequence[Said], kept: ConversationPart) -> None:
    """An exchange that was first sent alone may repeat a secret that only the ones before it show to be one."""
    texts = [said.prompt + said.reply for said in kept.exchanges[1:]]
    if not any(MASK in text or PRIVATE in text for text in texts):
        return
    alone = [keepable(said.prompt, said.reply) for said in sent]
    as_first_kept = replace(kept, exchanges=list(filter(None, alone)))
    if len(as_first_kept.exchanges) != len(kept.exchanges):
        return
    with memory.conversations.reading() as reader:
        if not _unmasked(reader.matching(as_first_kept), kept.exchanges):
            return
    with memory.conversations.writing() as writer:
        for old, said in _unmasked(writer.matching(as_first_kept), kept.exchanges):
            writer.rewrite(old, said.prompt, said.reply or old.exchange.reply)
    memory.conversations.purge()
    memory.backfill_later()


def _unmasked(stored: Sequence[StoredExchange | None], masked: Sequence[Said]) -> list[tuple[StoredExchange, Said]]:
    pairs = [(old, said) for old, said in zip(stored, masked, strict=True) if old]
    return [
        (old, said)
        for old, said in pairs
        if old.exchange.prompt != said.prompt or (said.reply and old.exchange.reply not in ("", said.reply))
    ]


def keep_parts(memory: OpenMemory, parts: Iterable[ConversationPart], dry_run: bool = False) -> KeptCounts:
    """What `keepable_part` gave, in one commit. The later parts may still be in the making as the first is written."""
    settings = memory.notebook_settings()
    conversations, oldest = current(memory, settings), oldest_kept(memory, settings)
    counts = KeptCounts()
    parts, ahead = tee(parts)
    is_writing = not dry_run and any(part.exchanges for part in ahead)
    if is_writing:
        make_notebook(memory)
    with conversations.writing() if is_writing else conversations.reading() as tables:
        for part in parts:
            allowed = without_forgotten(tables, part)
            counts.allowed.append(allowed)
            recent = [said for said in allowed.exchanges if not (oldest and said.created and said.created < oldest)]
            counts.too_old += len(allowed.exchanges) - len(recent)
            added = 0
            if recent and isinstance(tables, ConversationWriter):
                ids, added = tables.keep(replace(allowed, exchanges=recent), whole_second(memory.now()))
                counts.last_id = ids[-1]
            elif recent:
                added = sum(map(is_news, recent, tables.matching(replace(allowed, exchanges=recent))))
            if added:
                counts.added += added
                counts.sources.add(part.source)
    if counts.added and not dry_run:
        memory.backfill_later()
    return counts


def make_notebook(memory: OpenMemory) -> None:
    """So that a notebook which has only conversations is listed, and has settings."""
    if memory.notebook.settings() is None:
        with memory.notebook.transaction() as changes:
            changes.put_settings(memory.notebook_settings(changes))
