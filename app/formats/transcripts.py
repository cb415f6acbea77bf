"""The transcripts of Claude Code, Codex and Gemini CLI. Each gives the source and the texts that a hook is given."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ..domain.errors import Invalid
from ..domain.times import read_time
from ..language.wrappers import without_wrappers
from ..user.exclusions import is_excluded, is_skipped
from . import history
from .batch import Collector, Side
from .exchanges import NO_REPLY_YET, UNKNOWN_PROMPT, Turn, add_conversation, kept_branch, text_of
from .json_reader import HUGE, JsonReader
from .json_records import Document

_KEPT_OUT = "Left out {conversation} held in an excluded folder, or with the hooks off"
_UNREADABLE = "Left out {line} of a transcript, cut short or broken"
# Most of a file is not parsed. The start of a line tells whether it is a tool's call, its output, or the agent's log.
_LINE_START = 700
_UNWANTED = re.compile(
    rb"""\"(?: type":\ ?"(?P<call> tool_use | function_call | custom_tool_call )"
        | type":\ ?"(?: tool_result | \w+_call_output | item_completed | exec_command_end | reasoning | progress
            | api-request )
        | tool_use_id": | isSidechain":\ ?true )""",
    re.VERBOSE,
)
# The first line of a transcript that an editor has indented, or saved as UTF-16 or with bare carriage returns.
_SAVED_AGAIN = re.compile(rb"\W*\{\s*\n|.*(?:\0|\r\{)")
_LONGEST_PAUSE = timedelta(minutes=10)
_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly")

# A line that was not parsed is given as the turn that it stands for.
Records = Iterable[dict[str, Any] | Turn]


@dataclass
class _Session:
    id: str
    folders: list[str] = field(default_factory=list)  # first that in which it began
    turns: list[Turn] = field(default_factory=list)
    project: str | None = None  # where the folder is not known
    piped: Side | None = None


def read(document: Document | None, notes: Collector, path: Path | None) -> None:
    """There is no document if the first lines are broken."""
    is_saved_again = document and not (document.is_lines and _is_as_written(notes.text.stream))
    records = document.chats() if document and is_saved_again else _lines(notes)
    if (
        document and "messages" in document.lists
    ):  # Gemini CLI once wrote one object, with the head's fields beside the messages
        head = {name: document.member(name.lower()) for name in ("sessionId", "projectHash", "kind")}
        records = chain([head], records)
    records = (record for record in records if isinstance(record, dict | Turn))
    if notes.batch.format == "gemini-cli":
        sessions = _gemini(records, path)
    else:
        sessions = _codex(records) if notes.batch.format == "codex" else _claude_code(records, notes.context.now)
    for session in sessions:
        folders = [folder for folder in dict.fromkeys(session.folders) if folder]
        if is_skipped(session.id) or any(map(is_excluded, folders)):
            notes.context.tallies.skip(_KEPT_OUT, notes.name)
        else:
            project = notes.context.project_of(folders[0]) if folders else session.project
            add_conversation(notes, session.id, session.turns, project=project)
            if session.piped:
                notes.batch.piped[session.id] = session.piped


def _is_as_written(stream: IO[bytes]) -> bool:
    stream.seek(0)
    return not _SAVED_AGAIN.match(stream.readline(HUGE))


def _lines(notes: Collector) -> Iterator[Any]:
    """A line that is broken costs only itself: the agent may still be writing it, or was killed while it did."""
    stream, number = notes.text.stream, 0
    stream.seek(0)
    while start := stream.readline(HUGE):
        number += 1
        pieces = [start] if start.endswith(b"\n") else _whole_line(start, stream)
        if unwanted := _UNWANTED.search(start, 0, _LINE_START):
            is_broken = not _pass_over(pieces, notes)
            if unwanted["call"]:
                yield NO_REPLY_YET
        else:
            reader = JsonReader(codecs.iterdecode(pieces, "utf-8", "ignore"), notes.limits, is_chat=True)
            try:
                while reader.peek():
                    yield reader.value()
                is_broken = False
            except Invalid:
                _pass_over(pieces, notes)
                is_broken = True
                yield UNKNOWN_PROMPT
            notes.count_huge(reader.huge_count)
        if is_broken:
            notes.context.tallies.skip(_UNREADABLE, f"{notes.name} line {number}".strip())


def _whole_line(piece: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    yield piece
    while not piece.endswith(b"\n") and (piece := stream.readline(HUGE)):
        yield piece


def _pass_over(pieces: Iterable[bytes], notes: Collector) -> bool:
    """Go to the end of a line. Return whether it ends as a record does."""
    size, end = 0, b""
    for piece in pieces:
        size, end = size + len(piece), end[-9:] + piece[-9:]
    if size > HUGE:
        notes.count_huge(1)
    return end.rstrip().endswith(b"}")


def _claude_code(records: Records, now: datetime) -> list[_Session]:
    """Each line names the one before it. After a rewind, the lines of the branch that was left are still there."""
    nodes: dict[object, tuple[object, tuple[str, str, Turn | None]]] = {}
    last: object = None
    piped: Side | None = None
    is_unfinished = False
    for number, line in enumerate(records):
        if isinstance(line, Turn):
            nodes[number], last = (last, ("", "", line)), number
        elif (id := text_of(line.get("uuid"))) and not line.get("isSidechain"):
            parent = text_of(line.get("parentUuid") or line.get("logicalParentUuid"))
            # A fork copies the lines of the conversation that it came from.
            origin = line["forkedFrom"] if isinstance(line.get("forkedFrom"), dict) else line
            said = text_of(origin.get("sessionId")), text_of(line.get("cwd")), _claude_turn(line)
            # The parent is missing after a compaction, and where its line was not parsed.
            nodes.setdefault(id, (parent if parent in nodes else last, said))
            last = id
            is_unfinished = _may_go_on(line, now) if said[2] else is_unfinished
            piped = "after" if line.get("entrypoint") == "sdk-cli" else None  # `claude -p`
    session = _Session("")  # for lines that name none
    sessions = {"": session}
    for id, folder, turn in kept_branch(nodes, last):
        session = sessions.setdefault(id, _Session(id, piped=piped)) if id else session
        session.folders.append(folder)
        session.turns += [turn] if turn else []
    session.turns += [NO_REPLY_YET] if is_unfinished else []
    return list(sessions.values())


def _may_go_on(line: dict[str, Any], now: datetime) -> bool:
    """Older releases of Claude Code give no reason for any stop, so only a text of the last minutes is in doubt."""
    match line:
        case {"message": {"stop_reason": None}, "timestamp": str(written)}:
            with suppress(ValueError):
                return now - read_time(written) < _LONGEST_PAUSE
    return False


def _claude_turn(line: dict[str, Any]) -> Turn | None:
    time = line.get("timestamp")
    match line:
        case {"attachment": {"type": "queued_command", "prompt": content}}:  # typed while the agent was at work
            return Turn(True, text_of(content), time) if without_wrappers(text_of(content)) else None
        case {"message": {"content": [*_, {"type": "tool_use"}] | [{"type": "tool_result"}, *_]}}:
            return NO_REPLY_YET
        case {"message": {"stop_reason": "tool_use"}}:
            return NO_REPLY_YET
        case {"message": {"model": "<synthetic>"}} | {"isApiErrorMessage": True}:
            return None
        case {"type": "assistant", "message": {"content": content}}:
            return Turn(False, text, time) if (text := text_of(content)) else None
        case {"type": "user", "message": {"content": content}} | {"message": {"role": "user", "content": content}}:
            if any(map(line.get, _NOT_TYPED)):
                return None
            text = text_of(content)
            is_interruption = text.startswith("[Request interrupted") and not without_wrappers(text)
            return NO_REPLY_YET if is_interruption else Turn(True, text, time)
    return None


def _codex(records: Records) -> list[_Session]:
    session = _Session("")
    for line in records:
        match line:
            case Turn():
                session.turns.append(line)
            case {"type": "session_meta", "payload": {"source": {"subagent": _}}}:
                return []
            case {"type": "session_meta" | "turn_context", "payload": dict(payload)}:
                session.id = session.id or text_of(payload.get("id"))
                session.folders.append(text_of(payload.get("cwd")))
            case {"type": "response_item", "payload": {"role": "user" | "assistant" as role, "content": content}}:
                text = text_of(content)
                is_final = role == "assistant" and line["payload"].get("phase") != "commentary"
                # Codex sends the model its instructions and surroundings as messages of the user's.
                if is_final or (role == "user" and (not text or without_wrappers(text))):
                    session.turns.append(Turn(role == "user", text, line.get("timestamp")))
            case {"payload": {"type": "thread_rolled_back", "num_turns": int(count)}} if count > 0:
                starts = [at for at, turn in enumerate(session.turns) if turn.is_prompt]
                del session.turns[min(starts[-count:], default=0) :]
            case {"payload": {"type": "turn_aborted" | "function_call" | "custom_tool_call" | "local_shell_call"}}:
                session.turns.append(NO_REPLY_YET)
    return [session]


def _gemini(records: Records, path: Path | None) -> list[_Session]:
    """A message is written again whenever it changes, and `$set` may replace them all."""
    head: dict[str, Any] = {}
    turns: dict[object, Turn | None] = {}
    for number, line in enumerate(records):
        if isinstance(line, Turn):
            turns[number] = line
            continue
        head = head or (line if "projectHash" in line else {})
        match line:
            case {"$rewindTo": str(id)} if id in turns:
                while turns.popitem()[0] != id:
                    pass
            case {"$set": {"messages": list(messages)}}:
                turns |= {text_of(one.get("id")): _gemini_turn(one) for one in messages if isinstance(one, dict)}
            case {"type": _}:
                turns[text_of(line.get("id")) or number] = _gemini_turn(line)
    if head.get("kind") == "subagent":
        return []
    project_hash = text_of(head.get("projectHash"))
    folders, said = [history.gemini_folder(project_hash, path)], list(filter(None, turns.values()))
    prompts = [turn for turn in said if turn.is_prompt and without_wrappers(turn.text)]
    piped: Side | None = "before" if len(prompts) == 1 else None  # nothing else tells a run of `gemini -p`
    return [_Session(text_of(head.get("sessionId")), folders, said, f"gemini-{project_hash[:8]}", piped)]


def _gemini_turn(message: dict[str, Any]) -> Turn | None:
    match message:
        case {"toolCalls": [_, *_]} | {"content": [{"functionResponse": _}, *_]}:
            return NO_REPLY_YET
        case {"type": "user" | "gemini" as role}:
            text = text_of(message.get("displayContent") or message.get("content"))
            return Turn(role == "user", text, message.get("timestamp"))
    return None
