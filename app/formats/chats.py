"""What the user said in ChatGPT's and Claude's exports, Claude Code's transcripts, and plain lists of messages.

None has an official schema, so a record of an unexpected shape is skipped and named.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..domain.note import MAX_SOURCE
from ..domain.unicode import UNSTORABLE
from . import markdown_import
from .batch import Collector, Said, id_from_content
from .coerce import add_note, time_field
from .fields import Record, as_text, keyword
from .limits import MEMORY, MESSAGES

# The fields that tell each format.
_SIGNS = {
    "chatgpt": {"mapping"},
    "claude": {"chatmessages", "conversationsmemory", "projectmemories", "memoryfiles", "prompttemplate"},
    "claude-code": {"parentuuid"},
    "messages": {"messages"},
}
_OTHER_ROLES = ("assistant", "ai", "model", "bot", "gpt", "system", "developer", "tool", "function")
_SAVED_MEMORY = re.compile(r"^\d+\.\s(?:\[(\d{4}-\d\d-\d\d)\]\.?\s)?", re.MULTILINE)  # 1. [2026-01-15]. text
_FORGETS = re.compile(r"(?i)(?:please )?forget\b")
_INJECTED = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)", re.DOTALL)
_NOT_TYPED = re.compile(r"\s*(?:\[Request interrupted|<(?:(?:local-)?command-|bash-|task-notification))")
_NOT_PROMPTS = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly")

Messages = Iterator[tuple[object, object, object, object]]  # each one's conversation, role, content and time


def format_of(names: set[str]) -> str | None:
    if names & {"role", "sender"} and names & {"content", "text", "parts", "message"}:
        return None if names & {"memory", "tags", "score"} else "messages"
    return next((format for format, signs in _SIGNS.items() if signs & names and "text" not in names), None)


def read(records: Iterable[Any], format: str, notes: Collector) -> Iterator[Said]:
    """The user's messages. Saved memories and custom instructions are notes already, and go to `notes`."""
    messages_in = {"chatgpt": _chatgpt, "claude": _claude}.get(format, _messages)
    for record in _kept_lines(records, notes) if format == "claude-code" else records:
        notes.limits.use(MEMORY, 2000)
        try:
            for id, given_role, content, time in messages_in(record, notes):
                role, text = keyword(str(given_role)), _text(content)
                if text and role in ("user", "human"):
                    notes.limits.use(notes.limits.records)
                    notes.limits.use(MESSAGES, len(text))
                    source = _text(as_text(id)) or notes.name or "conversation"
                    yield Said(source[:MAX_SOURCE], text, time_field(notes, "created", time))
                elif text and role not in _OTHER_ROLES:
                    notes.skip("its role is neither user nor assistant", given_role)
        except (AttributeError, LookupError, TypeError):
            notes.skip("it does not have the shape of this kind of file")


def _messages(value: Any, notes: Collector) -> Messages:
    """One message, or an object that holds a list of them."""
    record, times = Record(value), ("timestamp", "createdat", "created", "createtime", "time", "date")
    listed = record.take("messages")
    id = record.take("conversationid", "sessionid", *(["id"] if listed else []))
    start = record.take(*times)
    for message in map(Record, listed) if isinstance(listed, list) else [record]:
        content = message.take("content", "text", "parts", "message")
        yield id, message.take("role", "sender"), content, message.take(*times) or start


def _chatgpt(record: Any, notes: Collector) -> Messages:
    if record.get("is_do_not_remember"):
        notes.skip("the conversation is marked as not to be remembered")
        return
    nodes = {id: (node.get("parent"), node.get("message") or {}) for id, node in record["mapping"].items()}
    leaf = record.get("current_node")
    if leaf not in nodes:  # then the newest message that has no reply
        parents = {parent for parent, _ in nodes.values()}
        ends = (id for id in reversed(nodes) if id not in parents)
        leaf = max(ends, key=lambda id: nodes[id][1].get("create_time") or 0, default=None)
    for message in _kept_branch(nodes, leaf):
        content, metadata = message.get("content") or {}, message.get("metadata") or {}
        time = str(message.get("create_time") or record.get("create_time") or "")  # ijson gives a Decimal
        recipient = message.get("recipient") or "all"
        _chatgpt_saved(content, recipient, time, notes)
        is_shown = recipient == "all" and not metadata.get("is_visually_hidden_from_conversation")
        if is_shown and content.get("content_type") in ("text", "multimodal_text"):
            yield record.get("conversation_id") or record.get("id"), message["author"]["role"], content["parts"], time


def _chatgpt_saved(content: Any, recipient: str, time: str, notes: Collector) -> None:
    listed = [time, *_SAVED_MEMORY.split(content.get("model_set_context") or "")]
    saved = [("memory", text, day or time) for day, text in zip(listed[::2], listed[1::2], strict=True)]
    if recipient == "bio" and not _FORGETS.match(text := _text(content.get("parts") or content.get("text"))):
        saved.append(("memory", text, time))
    for name in ("user_profile", "user_instructions"):
        text = content.get(name) or ""  # the user's own words are fenced, inside the product's
        saved.append(("custom instructions", text.partition("```")[2].rpartition("```")[0] or text, time))
    for what, given, created in saved:
        # Each conversation repeats the memories and instructions of its day.
        if (text := _text(given)) and (id := id_from_content(text, None)) not in notes.batch.derived:
            notes.batch.derived.add(id)
            notes.announce("ChatGPT's saved memories and instructions may include some that you have deleted.")
            add_note(notes, {"id": id, "text": text, "source": f"ChatGPT {what}", "created": created}, is_raw=True)


def _claude(record: Any, notes: Collector) -> Messages:
    """A conversation, the memories, or a project."""
    kept = record.get("chat_messages") or []
    if any(message.get("parent_message_uuid") for message in kept):
        nodes = {message["uuid"]: (message.get("parent_message_uuid"), message) for message in kept}
        newest = max(reversed(kept), key=lambda message: message.get("created_at") or "")["uuid"]
        kept = _kept_branch(nodes, record.get("current_leaf_message_uuid") or newest)
    for message in kept:
        # `text` joins all the blocks, even those that the platform put in, so it serves only where there are none.
        content = message.get("content") or message.get("text")
        yield record.get("uuid"), message["sender"], content, message.get("created_at") or record.get("created_at")
    for text in (record.get("conversations_memory"), *(record.get("project_memories") or {}).values()):
        _add_markdown(notes, text, source="Claude memory")
    for file in record.get("memory_files") or ():
        _add_markdown(notes, file["content"], source=file.get("path"), last_stated=file.get("updated_at"))
    if record.get("prompt_template") and not record.get("is_starter_project"):
        text, tags = f"# {record['name']}\n{record['prompt_template']}", [f"project:{record['name']}"]
        _add_markdown(notes, text, source="Claude project", tags=tags, last_stated=record.get("updated_at"))
    for document in record.get("docs") or ():
        notes.skip("it is a project's document, not a memory", document.get("filename"))


def _kept_lines(lines: Iterable[Any], notes: Collector) -> Iterator[Any]:
    """The prompts on a transcript's last branch. Other lines are held only as links, since a tool's output is large."""
    nodes: dict[str, tuple[str | None, Any]] = {}
    last = None
    for line in lines:
        if isinstance(line, dict) and isinstance(line.get("uuid"), str) and not line.get("isSidechain"):
            parent = as_text(line.get("parentUuid") or line.get("logicalParentUuid"))
            # After a compaction or a resume, a line may name a parent that this file lacks.
            parent = parent if parent is None or parent in nodes else last
            nodes.setdefault(last := line["uuid"], (parent, _typed(line)))
            notes.limits.use(MEMORY, 400 + len(str(nodes[last][1])))
    return filter(None, _kept_branch(nodes, last))


def _typed(line: Any) -> dict[str, object] | None:
    match line:
        case {"attachment": {"type": "queued_command", "prompt": content}}:  # typed while the agent was at work
            pass
        case {"message": {"content": [{"type": "tool_result"}, *_]}}:
            return None
        case {"type": "user", "message": {"content": content}} | {"message": {"role": "user", "content": content}}:
            if any(map(line.get, _NOT_PROMPTS)):
                return None
        case _:
            return None
    text = _INJECTED.sub("", _text(content))
    message = {"role": "user", "text": text, "session_id": line.get("sessionId"), "time": line.get("timestamp")}
    return None if _NOT_TYPED.match(text) else message


def _kept_branch(nodes: dict[Any, tuple[Any, Any]], leaf: object) -> list[Any]:
    """The messages from the root to `leaf`. The other branches hold what the user edited away or had written again."""
    branch = []
    while leaf in nodes:
        leaf, message = nodes.pop(leaf)
        branch.append(message)
    return branch[::-1]


def _text(content: object) -> str:
    """A string, or the text among a list of parts."""
    texts = (
        part.get("text") if isinstance(part, dict) and part.get("type") in (None, "text", "input_text") else part
        for part in (content if isinstance(content, list) else [content])
    )
    return UNSTORABLE.sub("", "\n".join(text for text in texts if isinstance(text, str))).strip()


def _add_markdown(notes: Collector, markdown: object, **shared: object) -> None:
    if text := _text(markdown):
        markdown_import.read(text.replace("\r\n", "\n").encode(), notes, **shared)
