"""The transcripts of Claude Code, Codex and Gemini CLI. Each gives the source and the texts that a hook is given."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

from ..domain.errors import Invalid
from ..language.messages import text_of
from ..language.wrappers import Side, without_wrappers
from ..user.exclusions import is_excluded, is_skipped
from . import history
from .exchanges import NO_REPLY_YET, UNKNOWN_PROMPT, Turn, add_conversation, kept_branch
from .json_reader import HUGE, JsonReader
from .json_records import HUGE_TEXTS, Document
from .reading import FileReading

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
_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly")

# A line that was not parsed is given as the turn that it stands for.
_Lines = Iterable[dict[str, Any] | Turn]


@dataclass
class _Transcript:
    id: str = ""
    folders: list[str] = field(default_factory=list)  # first that in which it began
    turns: list[Turn] = field(default_factory=list)
    project: str | None = None  # where the folder is not known
    piped: Side | None = None


def read(format: str, document: Document | None, reading: FileReading) -> None:
    """There is no document if the first lines are broken."""
    reading.batch.format = format
    lines = (line for line in _values(document, reading) if isinstance(line, dict | Turn))
    if format == "gemini-cli":
        found = _gemini(lines, reading.path)
    else:
        found = _codex(lines) if format == "codex" else _claude_code(lines)
    for transcript in found:
        folders = [folder for folder in dict.fromkeys(transcript.folders) if folder]
        if is_skipped(transcript.id) or any(map(is_excluded, folders)):
            reading.context.tallies.skip(_KEPT_OUT, reading.name)
            continue
        project = reading.context.project_of(folders[0]) if folders else transcript.project
        add_conversation(reading, transcript.id, transcript.turns, project=project)
        if transcript.piped:
            reading.batch.piped[transcript.id] = transcript.piped


def _values(document: Document | None, reading: FileReading) -> Iterator[Any]:
    stream = reading.text.stream
    stream.seek(0)
    if document is None or (document.is_lines and not _SAVED_AGAIN.match(stream.readline(HUGE))):
        yield from _lines_as_written(reading)
        return
    if "messages" in document.lists:  # Gemini CLI once wrote one object, with the head's fields beside the messages
        yield {name: document.member(name.lower()) for name in ("sessionId", "projectHash", "kind")}
    yield from document.chats()


def _lines_as_written(reading: FileReading) -> Iterator[Any]:
    """A line that is broken costs only itself: the agent may still be writing it, or was killed while it did."""
    stream = reading.text.stream
    tallies = reading.context.tallies
    stream.seek(0)
    for number, start in enumerate(iter(partial(stream.readline, HUGE), b""), 1):
        pieces = [start] if start.endswith(b"\n") else _whole_line(start, stream)
        if unwanted := _UNWANTED.search(start, 0, _LINE_START):
            is_whole = _pass_over(pieces, reading)
            if unwanted["call"]:
                yield NO_REPLY_YET
        else:
            reader = JsonReader(codecs.iterdecode(pieces, "utf-8", "ignore"), reading.limits, is_chat=True)
            try:
                while reader.peek():
                    yield reader.value()
                is_whole = True
            except Invalid:
                _pass_over(pieces, reading)
                is_whole = False
                yield UNKNOWN_PROMPT
            tallies.skip(HUGE_TEXTS, reading.name, reader.huge_count)
        if not is_whole:
            tallies.skip(_UNREADABLE, f"{reading.name} line {number}".strip())


def _whole_line(piece: bytes, stream: IO[bytes]) -> Iterator[bytes]:
    yield piece
    while not piece.endswith(b"\n") and (piece := stream.readline(HUGE)):
        yield piece


def _pass_over(pieces: Iterable[bytes], reading: FileReading) -> bool:
    """Go to the end of a line. Return whether it ends as a record does."""
    size, end = 0, b""
    for piece in pieces:
        size += len(piece)
        end = end[-9:] + piece[-9:]
    if size > HUGE:
        reading.context.tallies.skip(HUGE_TEXTS, reading.name)
    return end.rstrip().endswith(b"}")


def _claude_code(lines: _Lines) -> list[_Transcript]:
    """Each line names the one before it. After a rewind, the lines of the branch that was left are still there."""
    nodes: dict[object, tuple[object, tuple[str, str, Turn | None]]] = {}
    last: object = None
    piped: Side | None = None
    for number, line in enumerate(lines):
        if isinstance(line, Turn):
            nodes[number] = last, ("", "", line)
            last = number
        elif (id := text_of(line.get("uuid"))) and not line.get("isSidechain"):
            parent: object = text_of(line.get("parentUuid") or line.get("logicalParentUuid"))
            if parent not in nodes:  # after a compaction, and where its line was not parsed
                parent = last
            # A fork copies the lines of the conversation that it came from.
            origin = line["forkedFrom"] if isinstance(line.get("forkedFrom"), dict) else line
            said = text_of(origin.get("sessionId")), text_of(line.get("cwd")), _claude_turn(line)
            nodes.setdefault(id, (parent, said))
            last = id
            piped = "after" if line.get("entrypoint") == "sdk-cli" else None  # `claude -p`
    transcript = _Transcript()  # for lines that name none
    transcripts = {"": transcript}
    for source, folder, turn in kept_branch(nodes, last):
        if source and source != transcript.id:
            transcript = transcripts.setdefault(source, _Transcript(source, piped=piped))
        transcript.folders.append(folder)
        if turn:
            transcript.turns.append(turn)
    return list(transcripts.values())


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


def _codex(lines: _Lines) -> list[_Transcript]:
    transcript = _Transcript()
    turns = transcript.turns
    for line in lines:
        match line:
            case Turn():
                turns.append(line)
            case {"type": "session_meta", "payload": {"source": {"subagent": _}}}:
                return []
            case {"type": "session_meta" | "turn_context", "payload": dict(payload)}:
                transcript.id = transcript.id or text_of(payload.get("id"))
                transcript.folders.append(text_of(payload.get("cwd")))
            case {"type": "response_item", "payload": {"role": "user", "content": content}}:
                text = text_of(content)
                # Codex sends the model its instructions and surroundings as messages of the user's.
                if not text or without_wrappers(text):
                    turns.append(Turn(True, text, line.get("timestamp")))
            case {"type": "response_item", "payload": {"role": "assistant", "content": content}}:
                if line["payload"].get("phase") != "commentary":
                    turns.append(Turn(False, text_of(content), line.get("timestamp")))
            case {"payload": {"type": "thread_rolled_back", "num_turns": int(count)}} if count > 0:
                starts = [at for at, turn in enumerate(turns) if turn.is_prompt]
                del turns[min(starts[-count:], default=0) :]
            case {"payload": {"type": "turn_aborted" | "function_call" | "custom_tool_call" | "local_shell_call"}}:
                turns.append(NO_REPLY_YET)
    return [transcript]


def _gemini(lines: _Lines, path: Path | None) -> list[_Transcript]:
    """A message is written again whenever it changes, and `$set` may replace them all."""
    head: dict[str, Any] = {}
    by_id: dict[object, Turn | None] = {}
    for number, line in enumerate(lines):
        match line:
            case Turn():
                by_id[number] = line
            case {"projectHash": _} if not head:
                head = line
            case {"$rewindTo": str(id)}:
                while id in by_id:
                    by_id.popitem()
            case {"$set": {"messages": list(messages)}}:
                by_id |= {text_of(one.get("id")): _gemini_turn(one) for one in messages if isinstance(one, dict)}
            case {"type": _}:
                by_id[text_of(line.get("id")) or number] = _gemini_turn(line)
    if head.get("kind") == "subagent":
        return []
    project_hash = text_of(head.get("projectHash"))
    folder = history.gemini_folder(project_hash, path)
    turns = [turn for turn in by_id.values() if turn]
    prompts = [turn for turn in turns if turn.is_prompt and without_wrappers(turn.text)]
    piped: Side | None = "before" if len(prompts) == 1 else None  # nothing else tells a run of `gemini -p`
    return [_Transcript(text_of(head.get("sessionId")), [folder], turns, f"gemini-{project_hash[:8]}", piped)]


def _gemini_turn(message: dict[str, Any]) -> Turn | None:
    match message:
        case {"toolCalls": [_, *_]} | {"content": [{"functionResponse": _}, *_]}:
            return NO_REPLY_YET
        case {"type": "user" | "gemini" as role}:
            text = text_of(message.get("displayContent") or message.get("content"))
            return Turn(role == "user", text, message.get("timestamp"))
    return None
