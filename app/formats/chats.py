"""ChatGPT's and Claude's exports, and plain lists of messages.

None has an official schema, so a record of an unexpected shape is skipped and named.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import takewhile
from typing import Any

from ..domain.note import MAX_PROJECT, PROJECT
from ..language.messages import ASSISTANT_ROLES, USER_ROLES, text_of
from ..language.privacy import is_off_the_record
from ..language.secrets import without_secrets
from . import markdown_import
from .coerce import add_note, time_field
from .dates import split_stamp
from .exchanges import Turn, add_conversation, kept_branch
from .fields import Record, as_text, keyword
from .reading import FileReading, id_from_content
from .text import FileText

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


def read(format: str, records: Iterable[Any], reading: FileReading) -> None:
    """Saved memories and custom instructions become notes."""
    reading.batch.format = format
    saved: set[str] = set()
    loose: dict[str | None, list[Turn]] = {}  # the messages that are a record each, by their conversation
    for record in records:
        try:
            if format == "chatgpt":
                _chatgpt(record, reading, saved)
            elif format == "claude":
                _claude_conversation(record, reading)
                _claude_memories(record, reading)
            else:
                _messages(Record(record), reading, loose)
        except (AttributeError, LookupError, TypeError):
            reading.skip("it does not have the shape of this kind of file")
    for id, turns in loose.items():
        add_conversation(reading, id, turns)


def _messages(record: Record, reading: FileReading, loose: dict[str | None, list[Turn]]) -> None:
    """An object that holds a list of messages, or one message, which is added to `loose`."""
    listed = record.take("messages")
    id = as_text(record.take("conversationid", "sessionid"))
    if not isinstance(listed, list):
        loose.setdefault(id, []).extend(_turns([record], reading))
        return
    id = id or as_text(record.take("id", "source"))
    project = text_of(record.take("project")).lower()[:MAX_PROJECT]
    turns = _turns(map(Record, listed), reading)
    add_conversation(reading, id, turns, title=record.take("title"), start=record.take(*_TIMES), project=project)


def _turns(messages: Iterable[Record], reading: FileReading) -> Iterator[Turn]:
    for message in messages:
        given_role = message.take("role", "sender")
        role = keyword(str(given_role))
        text = text_of(message.take("content", "text", "parts", "message"))
        if text and role in USER_ROLES + ASSISTANT_ROLES:
            yield Turn(role in USER_ROLES, text, message.take(*_TIMES))
        elif text and role not in _OTHER_ROLES:
            reading.skip("its role is neither user nor assistant", given_role)


def _chatgpt(record: Any, reading: FileReading, saved: set[str]) -> None:
    if record.get("is_do_not_remember"):
        reading.skip("the conversation is marked as not to be remembered")
        return
    messages = _chatgpt_branch(record)
    times = [record.get("create_time"), *(one.get("create_time") for one in messages), record.get("update_time")]
    time = start = next(filter(None, times), None)
    turns = []
    prompt = ""
    for message in messages:
        time = message.get("create_time") or time
        for what, text in _chatgpt_saved(message):
            if what != "memory" or not is_off_the_record(prompt):
                _add_saved(reading, what, text, time, saved)
        if turn := _chatgpt_turn(message):
            turns.append(turn)
            prompt = turn.text if turn.is_prompt else prompt
    id = record.get("conversation_id") or record.get("id")
    add_conversation(reading, id, turns, title=record.get("title"), start=start)


def _chatgpt_branch(record: Any) -> list[Any]:
    nodes = {id: (node.get("parent"), node.get("message") or {}) for id, node in record["mapping"].items()}
    leaf = record.get("current_node")
    if leaf not in nodes:  # then the newest message that has no reply
        parents = {parent for parent, _ in nodes.values()}
        ends = (id for id in reversed(nodes) if id not in parents)
        leaf = max(ends, key=lambda id: nodes[id][1].get("create_time") or 0, default=None)
    return kept_branch(nodes, leaf)


def _chatgpt_turn(message: Any) -> Turn | None:
    content, metadata = message.get("content") or {}, message.get("metadata") or {}
    is_shown = message.get("recipient") in (None, "all") and not metadata.get("is_visually_hidden_from_conversation")
    if not is_shown or content.get("content_type") not in ("text", "multimodal_text"):
        return None
    role = keyword(message["author"]["role"])
    text = _CITATION.sub("", text_of(content["parts"]))
    is_said = role == "user" or (role == "assistant" and text)
    return Turn(role == "user", text, message.get("create_time") or None) if is_said else None


def _chatgpt_saved(message: Any) -> Iterator[tuple[str, str]]:
    """The memories and custom instructions in a message, each with what it is."""
    content, metadata = message.get("content") or {}, message.get("metadata") or {}
    for text in _NUMBERED.split(content.get("model_set_context") or ""):
        yield "memory", text_of(text)
    if message.get("recipient") == "bio":
        text = text_of(content.get("parts") or content.get("text"))
        if not _FORGETS.match(text):
            yield "memory", text
    for name in ("user_profile", "user_instructions"):
        text = content.get(name) or ""
        fenced = text.partition("```")[2].rpartition("```")[0]  # the user's own words, inside the product's
        yield "custom instructions", text_of(fenced or text)
    for text in (metadata.get("user_context_message_data") or {}).values():
        yield "custom instructions", text_of(text)


def _add_saved(reading: FileReading, what: str, given: str, time: object, saved: set[str]) -> None:
    """Each conversation repeats the memories and instructions of its day, so `saved` has those that were met."""
    if not given or given in saved:
        return
    day, text = split_stamp(given, reading.day_first)
    id = id_from_content(text, None)
    if id not in saved:
        reading.announce("ChatGPT's saved memories and instructions may include some that you have deleted.")
        fields = {"id": id, "text": without_secrets(text), "source": f"ChatGPT {what}"}
        if entry := add_note(reading, fields | {"created": day.isoformat() if day else time}):
            entry.has_derived_id = True
    saved.update((given, id))


def _claude_conversation(record: Any, reading: FileReading) -> None:
    messages = record.get("chat_messages") or []
    if any(one.get("parent_message_uuid") for one in messages):
        nodes = {one["uuid"]: (one.get("parent_message_uuid"), one) for one in messages}
        newest = max(reversed(messages), key=lambda one: one.get("created_at") or "")
        messages = kept_branch(nodes, record.get("current_leaf_message_uuid") or newest["uuid"])
    turns = [Turn(keyword(one["sender"]) in USER_ROLES, _claude_text(one), one.get("created_at")) for one in messages]
    if began := time_field(reading, "created", record.get("created_at") or record.get("updated_at")):
        reading.context.claude_start = min(began, reading.context.claude_start or began)
    add_conversation(reading, record.get("uuid"), turns, title=record.get("name"), start=record.get("created_at"))


def _claude_text(message: Any) -> str:
    """The prose after the last use of a tool, if there is any."""
    blocks = message.get("content")
    if not blocks or not isinstance(blocks, list):
        # `text` joins all the blocks, even those that the platform put in, so it serves only where there are none.
        return text_of(blocks or message.get("text"))
    last = list(takewhile(lambda block: block.get("type") not in ("tool_use", "tool_result"), reversed(blocks)))
    return text_of(last[::-1]) or text_of(blocks)


def _claude_memories(record: Any, reading: FileReading) -> None:
    """The account's memories, or a project."""
    projects = reading.context.claude_projects
    times = []
    for file in record.get("memory_files") or ():
        path, changed = file.get("path"), file.get("updated_at")
        tags = [tag for id, tag in projects.items() if id in (path or "")]
        _add_markdown(reading, file["content"], source=path, tags=tags, last_stated=changed)
        times.append(time_field(reading, "updated_at", changed))
    # The rest have no date. Claude stopped changing them when it began to keep files, so anything dated may be newer.
    if earliest := min(filter(None, times), default=reading.context.claude_start):
        reading.undated_at = earliest - timedelta(seconds=1)
    _add_markdown(reading, record.get("conversations_memory"), source="Claude memory")
    for id, text in (record.get("project_memories") or {}).items():
        tag = projects.get(id, PROJECT + id[:MAX_PROJECT])
        _add_markdown(reading, text, source="Claude memory", tags=[tag])
    if "prompt_template" in record and not record.get("is_starter_project"):
        tag = projects[as_text(record.get("uuid")) or "no id"] = PROJECT + record["name"][:MAX_PROJECT]
        if instructions := record["prompt_template"]:
            changed = record.get("updated_at") or record.get("created_at")
            text = f"# {record['name']}\n{instructions}"
            _add_markdown(reading, text, source="Claude project", tags=[tag], last_stated=changed)
    for document in record.get("docs") or ():
        reading.skip("it is a project's document, not a memory", document.get("filename"))


def _add_markdown(reading: FileReading, markdown: object, **shared: object) -> None:
    if text := text_of(markdown):
        markdown_import.read(FileText.of(without_secrets(text)), reading, **shared)
