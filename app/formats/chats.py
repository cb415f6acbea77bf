"""ChatGPT's and Claude's exports, and plain lists of messages.

None has an official schema, so a record of an unexpected shape is skipped and named.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import takewhile
from typing import Any

from ..domain.note import MAX_PROJECT, PROJECT
from ..language.privacy import is_off_the_record
from ..language.secrets import without_secrets
from . import markdown_import
from .batch import Collector, id_from_content
from .coerce import add_note, time_field
from .dates import split_stamp
from .exchanges import Turn, add_conversation, kept_branch, text_of
from .fields import Record, as_text, keyword
from .text import FileText

_USER, _ASSISTANT = ("user", "human"), ("assistant", "ai", "model", "bot", "gpt")
_OTHER_ROLES = ("system", "developer", "tool", "function")
_TIMES = ("timestamp", "createdat", "created", "createtime", "time", "date")
_NUMBERED = re.compile(r"^\d+\.\s", re.MULTILINE)
_CITATION = re.compile(" ?(?:\ue200(?:file)?cite[^\ue200\ue201]{0,500}\ue201|【[^【】†]{0,20}†[^【】]{0,200}】)")
_FORGETS = re.compile(r"(?i)(?:please )?forget\b")


def is_message(names: set[str]) -> bool:
    """Whether a record with these fields is a message or a list of them, and not a note that has a role."""
    if names & {"role", "sender"} and names & {"content", "text", "parts", "message"}:
        return not names & {"memory", "tags", "score"}
    return "messages" in names and "text" not in names


def read(records: Iterable[Any], notes: Collector) -> None:
    """Saved memories and custom instructions become notes."""
    saved: set[str] = set()
    loose: dict[str | None, list[Turn]] = {}  # the messages that are a record each, by their conversation
    for record in records:
        try:
            if notes.batch.format == "chatgpt":
                _chatgpt(record, notes, saved)
            elif notes.batch.format == "claude":
                _claude_conversation(record, notes)
                _claude_memories(record, notes)
            else:
                _messages(Record(record), notes, loose)
        except (AttributeError, LookupError, TypeError):
            notes.skip("it does not have the shape of this kind of file")
    for id, turns in loose.items():
        add_conversation(notes, id, turns)


def _messages(record: Record, notes: Collector, loose: dict[str | None, list[Turn]]) -> None:
    """An object that holds a list of messages, or one message, which is added to `loose`."""
    listed = record.take("messages")
    id = as_text(record.take("conversationid", "sessionid", *(["id", "source"] if listed else [])))
    if not isinstance(listed, list):
        loose.setdefault(id, []).extend(_turns([record], notes))
        return
    project = text_of(record.take("project")).lower()[:MAX_PROJECT]
    turns = _turns(map(Record, listed), notes)
    add_conversation(notes, id, turns, title=record.take("title"), start=record.take(*_TIMES), project=project)


def _turns(messages: Iterable[Record], notes: Collector) -> Iterator[Turn]:
    for message in messages:
        given_role, text = message.take("role", "sender"), text_of(message.take("content", "text", "parts", "message"))
        role = keyword(str(given_role))
        if text and role in _USER + _ASSISTANT:
            yield Turn(role in _USER, text, message.take(*_TIMES))
        elif text and role not in _OTHER_ROLES:
            notes.skip("its role is neither user nor assistant", given_role)


def _chatgpt(record: Any, notes: Collector, saved: set[str]) -> None:
    if record.get("is_do_not_remember"):
        notes.skip("the conversation is marked as not to be remembered")
        return
    nodes = {id: (node.get("parent"), node.get("message") or {}) for id, node in record["mapping"].items()}
    leaf = record.get("current_node")
    if leaf not in nodes:  # then the newest message that has no reply
        parents = {parent for parent, _ in nodes.values()}
        ends = (id for id in reversed(nodes) if id not in parents)
        leaf = max(ends, key=lambda id: nodes[id][1].get("create_time") or 0, default=None)
    branch, turns, prompt = kept_branch(nodes, leaf), [], ""
    times = [record.get("create_time"), *(message.get("create_time") for message in branch), record.get("update_time")]
    time = start = next(filter(None, times), None)
    for message in filter(None, branch):
        time = message.get("create_time") or time
        for what, text in _chatgpt_saved(message):
            if what != "memory" or not is_off_the_record(prompt):
                _add_saved(notes, what, text, time, saved)
        if turn := _chatgpt_turn(message):
            turns.append(turn)
            prompt = turn.text if turn.is_prompt else prompt
    id = record.get("conversation_id") or record.get("id")
    add_conversation(notes, id, turns, title=record.get("title"), start=start)


def _chatgpt_turn(message: Any) -> Turn | None:
    content, metadata = message.get("content") or {}, message.get("metadata") or {}
    is_shown = message.get("recipient") in (None, "all") and not metadata.get("is_visually_hidden_from_conversation")
    if not is_shown or content.get("content_type") not in ("text", "multimodal_text"):
        return None
    role, text = keyword(message["author"]["role"]), _CITATION.sub("", text_of(content["parts"]))
    is_said = role == "user" or (role == "assistant" and text)
    return Turn(role == "user", text, message.get("create_time") or None) if is_said else None


def _chatgpt_saved(message: Any) -> Iterator[tuple[str, str]]:
    """The memories and custom instructions in a message, each with what it is."""
    content, metadata = message.get("content") or {}, message.get("metadata") or {}
    for text in _NUMBERED.split(content.get("model_set_context") or ""):
        yield "memory", text_of(text)
    if message.get("recipient") == "bio":
        text = text_of(content.get("parts") or content.get("text"))
        yield "memory", "" if _FORGETS.match(text) else text
    for name in ("user_profile", "user_instructions"):
        text = content.get(name) or ""  # the user's own words are fenced, inside the product's
        yield "custom instructions", text_of(text.partition("```")[2].rpartition("```")[0] or text)
    for text in (metadata.get("user_context_message_data") or {}).values():
        yield "custom instructions", text_of(text)


def _add_saved(notes: Collector, what: str, given: str, time: object, saved: set[str]) -> None:
    """Each conversation repeats the memories and instructions of its day, so `saved` has those that were met."""
    if not given or given in saved:
        return
    saved.add(given)
    day, text = split_stamp(given, notes.day_first)
    if (id := id_from_content(text, None)) not in saved:
        saved.add(id)
        notes.announce("ChatGPT's saved memories and instructions may include some that you have deleted.")
        fields = {"id": id, "text": without_secrets(text), "source": f"ChatGPT {what}"}
        if add_note(notes, fields | {"created": day.isoformat() if day else time}, is_raw=True):
            notes.batch.derived.add(id)


def _claude_conversation(record: Any, notes: Collector) -> None:
    kept = record.get("chat_messages") or []
    if any(message.get("parent_message_uuid") for message in kept):
        nodes = {message["uuid"]: (message.get("parent_message_uuid"), message) for message in kept}
        newest = max(reversed(kept), key=lambda message: message.get("created_at") or "")["uuid"]
        kept = kept_branch(nodes, record.get("current_leaf_message_uuid") or newest)
    turns = [
        Turn(keyword(message["sender"]) in _USER, _claude_text(message), message.get("created_at")) for message in kept
    ]
    _note_time(notes, record.get("created_at") or record.get("updated_at"))
    add_conversation(notes, record.get("uuid"), turns, title=record.get("name"), start=record.get("created_at"))


def _note_time(notes: Collector, value: object) -> None:
    times = filter(None, [notes.context.claude_start, time_field(notes, "created", value)])
    notes.context.claude_start = min(times, default=None)


def _claude_text(message: Any) -> str:
    """The prose after the last use of a tool, if there is any."""
    blocks = message.get("content")
    if not blocks or not isinstance(blocks, list):
        # `text` joins all the blocks, even those that the platform put in, so it serves only where there are none.
        return text_of(blocks or message.get("text"))
    last = list(takewhile(lambda block: block.get("type") not in ("tool_use", "tool_result"), reversed(blocks)))
    return text_of(last[::-1]) or text_of(blocks)


def _claude_memories(record: Any, notes: Collector) -> None:
    """The account's memories, or a project."""
    names, files = notes.context.claude_projects, record.get("memory_files") or ()
    for file in files:
        tags = [name for id, name in names.items() if id in (file.get("path") or "")]
        _add_markdown(notes, file["content"], source=file.get("path"), tags=tags, last_stated=file.get("updated_at"))
    # These have no date. Claude stopped changing them when it began to keep files, and anything dated may be newer.
    times = [time for file in files if (time := time_field(notes, "updated_at", file.get("updated_at")))]
    if earliest := min(times, default=notes.context.claude_start):
        notes.undated_at = earliest - timedelta(seconds=1)
    _add_markdown(notes, record.get("conversations_memory"), source="Claude memory")
    for id, text in (record.get("project_memories") or {}).items():
        _add_markdown(notes, text, source="Claude memory", tags=[names.get(id, PROJECT + id[:MAX_PROJECT])])
    if "prompt_template" in record and not record.get("is_starter_project"):
        tag = names[as_text(record.get("uuid")) or "no id"] = PROJECT + record["name"][:MAX_PROJECT]
        text = record["prompt_template"] and f"# {record['name']}\n{record['prompt_template']}"
        changed = record.get("updated_at") or record.get("created_at")
        _add_markdown(notes, text, source="Claude project", tags=[tag], last_stated=changed)
    for document in record.get("docs") or ():
        notes.skip("it is a project's document, not a memory", document.get("filename"))


def _add_markdown(notes: Collector, markdown: object, **shared: object) -> None:
    if text := text_of(markdown):
        markdown_import.read(FileText.of(without_secrets(text)), notes, **shared)
