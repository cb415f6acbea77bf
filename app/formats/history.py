"""Where each agent keeps its transcripts on this machine, and which folder each was held in."""

import hashlib
import json
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..user.exclusions import excluded

# Under the agent's own folder: each folder to import, and the transcripts in it. Those of subagents lie deeper.
_TRANSCRIPTS = {
    "claude": {"projects": "*/*.jsonl"},
    "codex": {"sessions": "**/rollout-*.jsonl", "archived_sessions": "**/rollout-*.jsonl"},
    "gemini": {"tmp": "*/chats/session-*.json*"},
}
_CLAUDE_MEMORY = re.compile(r"/projects/(-[^/]*)/memory/")
_NOT_IN_SLUG = re.compile("[^A-Za-z0-9]")


class EarlierConversations(NamedTuple):
    total: int
    command: str  # that imports them


def earlier_conversations(agent: str, agent_folder: Path) -> EarlierConversations | None:
    """None if there are none, or the agent's transcripts cannot be read. It opens no file."""
    counts = {
        agent_folder / name: sum(1 for _ in (agent_folder / name).glob(pattern))
        for name, pattern in _TRANSCRIPTS.get(agent, {}).items()
    }
    folders = [str(folder) for folder, count in counts.items() if count]
    if not folders:
        return None
    return EarlierConversations(sum(counts.values()), shlex.join(["ebbnote", "import", *folders]))


def gemini_folder(project_hash: str, transcript: Path | None) -> str:
    """A transcript of Gemini CLI has only a hash of its folder. The folder itself is named in a file near it."""
    folders = [*excluded(), os.getcwd()]
    nearby = transcript.resolve().parents[:4] if transcript else ()
    for above in nearby:
        with suppress(OSError, ValueError):
            return (above / ".project_root").read_text("utf-8").strip()
        with suppress(OSError, ValueError, LookupError, TypeError):
            folders += map(str, json.loads((above / "projects.json").read_bytes())["projects"])
    return next((one for one in folders if hashlib.sha256(os.fsencode(one)).hexdigest() == project_hash), "")


def claude_memory_folder(path: Path) -> str | None:
    """The folder that this file is about, if Claude Code wrote it as its own memory of a project."""
    if path.suffix == ".md" and (slug := _CLAUDE_MEMORY.search(path.resolve().as_posix())):
        return str(_folder_of_slug(Path("/"), slug[1]))
    return None


def _folder_of_slug(parent: Path, slug: str) -> Path:
    """Claude Code writes a dash for each slash, dot or space of a path, so only the disk can tell which was which."""
    names = []
    with suppress(OSError):
        names = sorted(os.listdir(parent), key=len, reverse=True)
    starts = [name for name in names if f"{slug}-".startswith(f"-{_NOT_IN_SLUG.sub('-', name)}-")]
    found = [_folder_of_slug(parent / name, slug[len(name) + 1 :]) for name in starts]
    return max(found, key=os.path.exists, default=parent / slug[1:])
