"""`ebbnote setup`."""

import shlex
import shutil

import click

from ..api.text import counted, one_line
from ..domain.errors import Invalid
from ..formats.history import earlier_conversations
from ..hooks import install
from ..hooks.agents import AGENTS
from ..hooks.notebook import chosen, prepare
from ..user import place
from ..user.files import folder, make_private_folder
from .terminal import quiet, warn


@click.command()
@click.argument("agent", type=click.Choice(list(AGENTS)))
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take the hooks and the MCP server out again. The notebook stays.")
@click.option("--capture/--no-capture", default=None, help="Keep notes from the prompts, or only recall.")
@click.option("--conversations/--no-conversations", default=None, help="Keep conversations too, or only notes.")
@click.option("--llm", is_flag=True, help="Let the LLM that the environment names read the prompts.")
@click.option("--notebook", metavar="NAME", help="Use this notebook.")
def setup(agent: str, dry_run: bool, remove: bool, notebook: str | None, llm: bool, **kept: bool | None) -> None:
    """Install the hooks and the MCP server in an agent's settings.

    At first it keeps notes and conversations. What you turn off for an agent stays off until you turn it on.
    """
    if remove:
        warn(_remove(agent, dry_run))
    else:
        warn(_add(agent, dry_run, notebook, _kept(agent, **kept) | {"llm": llm}))


def _kept(agent: str, capture: bool | None, conversations: bool | None) -> dict[str, bool]:
    if conversations and capture is False:
        raise Invalid("--no-capture keeps no conversations, so it cannot go with --conversations.")
    record = place.recorded()
    before = record.agents.get(agent, {}) if record else {}
    captured = before.get("capture", True)
    if capture is None:
        capture = conversations or captured
    if conversations is None:
        conversations = capture and before.get("conversations", captured)
    return {"capture": capture, "conversations": conversations}


def _add(agent: str, dry_run: bool, notebook: str | None, choices: dict[str, bool]) -> list[str]:
    """Return warnings, as `_remove` does."""
    old = place.recorded()
    files, warnings = install.changed_files(agent, remove=False)
    new = chosen(old, notebook, choices["llm"])
    new.agents[agent] = choices
    if old and (old.address, old.notebook) != (new.address, new.notebook):
        warnings.append(f"This is another notebook than before, for {', '.join(new.agents)}. No note was moved.")
    if place.is_in_folder() and not place.for_command().address:
        warnings.append("This folder has a notebook of its own. Run commands elsewhere to reach the agents' notebook.")
    if not dry_run:
        make_private_folder(folder("DATA"))
        with quiet():
            warnings += prepare(new)
        place.record(new)
    for file in files:
        if not dry_run:
            file.save()
        _say(f"{'Would add' if dry_run else 'Added'} Ebbnote to {file.path}.")
    if not files:
        _say(f"{AGENTS[agent].title}'s settings are up to date.")
    _say(f"The notebook is in {_shown(new)}.")
    if path := new.env.get("EBBNOTE_PATH"):
        _say(f"To see it in a browser: EBBNOTE_PATH={shlex.quote(path)} ebbnote serve")
    _say(_what_is_kept(choices))
    if choices["conversations"] and (earlier := earlier_conversations(agent, AGENTS[agent].folder())):
        _say(f"This machine has {counted(earlier.total, 'earlier conversation')}. To import: {earlier.command}")
    if not dry_run:
        _say(f"That is recorded in {place.record_path()}. {AGENTS[agent].next_step}")
    return warnings


def _what_is_kept(choices: dict[str, bool]) -> str:
    if not choices["capture"]:
        return "The hooks only recall. They keep no note and no conversation without --capture or --conversations."
    kept = "and each prompt with the agent's final reply"
    if not choices["conversations"]:
        kept = "but no conversation without --conversations"
    ways_out = 'To keep something out, say "off the record", or run `ebbnote exclude` in a repository.'
    return f"It keeps notes, {kept}. Secrets are masked. {ways_out}"


def _remove(agent: str, dry_run: bool) -> list[str]:
    record = place.recorded()
    files, warnings = install.changed_files(agent, remove=True)
    for file in files:
        if not dry_run:
            file.save()
        _say(f"{'Would remove' if dry_run else 'Removed'} Ebbnote from {file.path}.")
    if not files:
        _say(f"Ebbnote is not set up in {AGENTS[agent].title}.")
    if not record:
        return warnings
    _say(f"The notebook stays in {_shown(record)}.")
    record.agents.pop(agent, None)
    if record.agents and not dry_run:
        place.record(record)
    elif not dry_run:
        place.record_path().unlink()
        shutil.rmtree(folder("STATE"), ignore_errors=True)
        variable = next((name for name in place.VARIABLES if name in record.env), "EBBNOTE_PATH")
        value = f"={shlex.quote(record.env['EBBNOTE_PATH'])}" if "EBBNOTE_PATH" in record.env else ""
        _say(f"For commands to reach it, set {variable}{value}")
    return warnings


def _shown(notebook: place.Place) -> str | None:
    """A database's URL may hold a password."""
    return "PostgreSQL" if "EBBNOTE_DATABASE_URL" in notebook.env else notebook.address


def _say(line: str) -> None:
    click.echo(one_line(line))
