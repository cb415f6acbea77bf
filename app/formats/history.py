"""Where each agent keeps the transcripts of its conversations on this machine."""

import shlex
from pathlib import Path
from typing import NamedTuple

# Under the agent's own folder: each folder to import, and the transcripts in it. Those of subagents lie deeper.
_TRANSCRIPTS = {
    "claude": {"projects": "*/*.jsonl"},
    "codex": {"sessions": "**/rollout-*.jsonl", "archived_sessions": "**/rollout-*.jsonl"},
    "gemini": {"tmp": "*/chats/session-*.json*"},
}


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
    return EarlierConversations(sum(counts.values()), shlex.join(["ebbnote", "import", *folders])) if folders else None
