"""Putting the hooks and the MCP server into an agent's settings, and taking them out. Nothing else there changes."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from ..user.files import folder
from . import relay
from .agents import AGENTS, APPROVED_TOOLS, Agent
from .settings_file import SettingsFile

_FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")


def changed_files(name: str, *, remove: bool) -> tuple[list[SettingsFile], list[str]]:
    """The files that must be saved, and warnings. One file that cannot be read stops them all."""
    agent = AGENTS[name]
    files = {path: SettingsFile(path) for path in (agent.hooks_path(), agent.servers_path())}
    hooks, servers = files[agent.hooks_path()], files[agent.servers_path()]
    _set_hooks(name, hooks, remove)
    warnings = []
    old = servers.table(agent.servers_table, "ebbnote")
    if old and "--recorded" not in old.get("args", ()):
        warnings.append(f"{servers.path} has an MCP server named ebbnote that setup did not add. It was left as it is.")
    else:
        servers.put(agent.servers_table, "ebbnote", {} if remove else _server_entry(agent, old))
        _set_approvals(agent, hooks, remove)
    return [file for file in files.values() if file.is_changed()], warnings


def hook_problems(name: str, *, keeps_conversations: bool) -> list[str]:
    """What keeps the agent from running our hooks or our MCP server."""
    agent = AGENTS[name]
    hooks, servers = SettingsFile(agent.hooks_path()), SettingsFile(agent.servers_path())
    cure = f"Run `ebbnote setup {name}` again."
    problems = []
    events = [agent.start, agent.prompt, agent.reply] if keeps_conversations else [agent.start, agent.prompt]
    for event in events:
        entries = hooks.entries("hooks", event)
        if _without_our_hooks(entries, name) == entries:
            problems.append(f"{hooks.path} has no hook of ours for {event}. {cure}")
    if not servers.table(agent.servers_table, "ebbnote"):
        problems.append(f"{servers.path} has no MCP server named ebbnote. {cure}")
    if agent.off_switch:
        *tables, key, value = agent.off_switch
        for path in dict.fromkeys([hooks.path, servers.path, *map(Path, agent.project_files)]):
            if SettingsFile(path).table(*tables).get(key) is value:
                problems.append(f"`{key}` in {path} turns all hooks off.")
    return problems


def _set_hooks(name: str, file: SettingsFile, remove: bool) -> None:
    # The relay fails if no MCP server is running, and if an upgrade of Python has moved it.
    relayed = shlex.join([sys.executable, "-IS", relay.__file__, str(folder("STATE") / "sockets"), name])
    alone = shlex.join([*_program(), "hook", name])
    for event, ours in AGENTS[name].hook_entries(f"{relayed} || {alone}").items():
        others = _without_our_hooks(file.entries("hooks", event), name)
        file.put_entries("hooks", event, others if remove else [*others, ours])
    preamble = AGENTS[name].hooks_preamble
    if not remove:
        file.document = preamble | file.document
    elif file.document == preamble and file.is_changed():
        file.document = {}


def _without_our_hooks(entries: list[Any], name: str) -> list[Any]:
    """An entry is a hook, or a group of them. A group that held only ours goes too."""
    kept = []
    for entry in entries:
        if not isinstance(entry, dict):
            kept.append(entry)
        elif entry.get("hooks") and isinstance(entry["hooks"], list):
            if others := _without_our_hooks(entry["hooks"], name):
                kept.append(entry | {"hooks": others})
        elif not re.search(rf"\bebbnote'? hook {name}(?!\S)", str(entry.get("command"))):
            kept.append(entry)
    return kept


def _set_approvals(agent: Agent, file: SettingsFile, remove: bool) -> None:
    if agent.approvals:
        table, key, prefix = agent.approvals
        ours = [prefix + tool for tool in APPROVED_TOOLS]
        others = [entry for entry in file.entries(table, key) if entry not in ours]
        file.put_entries(table, key, others if remove else others + ours)


def _server_entry(agent: Agent, old: dict[str, Any]) -> dict[str, Any]:
    command, *arguments = _program()
    entry: dict[str, Any] = old | {"command": command, "args": [*arguments, "mcp", "--recorded"]}
    entry |= agent.server_fields(old)
    # An agent passes few of its variables on to a server.
    if folders := {name: os.environ[name] for name in _FOLDER_VARIABLES if name in os.environ}:
        entry["env"] = entry.get("env", {}) | folders
    return entry


def _program() -> list[str]:
    """By its whole path, since an agent's PATH is not the user's. -P keeps the agent's folder off Python's path."""
    script = Path(sys.argv[0]).absolute()
    if script.name == "ebbnote" and script.is_file():
        return [str(script)]
    return [sys.executable, "-P", "-m", "ebbnote"]
