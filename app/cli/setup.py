"""`ebbnote setup`."""

import os
import shutil
from contextlib import closing, suppress
from dataclasses import replace

import click

from .. import operations, place
from ..api.schemas import notebook_name
from ..api.text import one_line, warning_lines
from ..client.callers import Local, Remote, open_caller
from ..config import read_settings
from ..domain.curve import NotebookSettings
from ..domain.errors import BadSetting, EbbnoteError, Forbidden
from ..domain.times import zone_named
from ..hooks.agents import AGENTS
from ..place import Place
from .context import quiet

_MODEL = ("EBBNOTE_EMBEDDINGS", "EBBNOTE_STABILITY", "HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE")
_SERVER_PATIENCE = 10.0


@click.command()
@click.argument("agent", type=click.Choice(list(AGENTS)))
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take the hooks and the MCP server out again. The notebook stays.")
@click.option("--no-capture", is_flag=True, help="Only recall. Keep nothing from the prompts.")
@click.option("--llm", is_flag=True, help="Let the LLM that the environment names read the prompts.")
@click.option("--notebook", metavar="NAME", help="Use this notebook.")
def setup(agent: str, dry_run: bool, remove: bool, no_capture: bool, llm: bool, notebook: str | None) -> None:
    """Install the hooks and the MCP server in an agent's settings."""
    from ..hooks import install

    old = place.recorded()
    changes, warnings = install.changes(agent, remove=remove)
    if remove:
        new = old and replace(old, agents={name: its for name, its in old.agents.items() if name != agent})
    else:
        new = _chosen(old, notebook, llm)
        new.agents[agent] = {"capture": not no_capture, "llm": llm}
        if old and (_where(old.env), old.notebook) != (_where(new.env), new.notebook):
            warnings.append(f"This is another notebook than before, for {', '.join(new.agents)}. No note was moved.")
    if new and not any(its["llm"] for its in new.agents.values()):
        new.env = {name: value for name, value in new.env.items() if "_LLM_" not in name}
    if new and not dry_run:
        warnings += [] if remove else _prepare(new)
        place.record(new)
    for change in changes:
        if not dry_run:
            change.apply()
        verb = ("Would remove", "Would add") if dry_run else ("Removed", "Added")
        click.echo(one_line(f"{verb[not remove]} Ebbnote {'from' if remove else 'to'} {change.path}."))
    if not changes:
        click.echo(f"The settings of {agent} {'hold nothing of ours' if remove else 'are up to date'}.")
    if new:
        where = "PostgreSQL" if "EBBNOTE_DATABASE_URL" in new.env else _where(new.env)
        click.echo(one_line(f"The notebook {'stays' if remove else 'is'} in {where}."))
    if new and not dry_run and not new.agents:
        place.record_path().unlink()
        shutil.rmtree(place.folder("STATE"), ignore_errors=True)
    elif not (dry_run or remove):
        click.echo(one_line(f"That is recorded in {place.record_path()}. {AGENTS[agent].next_step}"))
    for line in warning_lines(warnings):
        click.echo(line, err=True)


def _chosen(old: Place | None, notebook: str | None, llm: bool) -> Place:
    """The place that the environment names, else the one already recorded, else a new one."""
    env = place.given(os.environ)
    new = Place(dict(old.env), old.notebook, dict(old.agents)) if old else Place({})
    named = new.env
    if server := Place(env).server:
        named = place.given({"EBBNOTE_SERVER": server[0], "EBBNOTE_TOKEN": server[1] or ""})
    elif place.is_named(env) or not old:
        default = {} if place.is_named(env) else {"EBBNOTE_PATH": str(place.folder("DATA") / "memory.json")}
        settings = read_settings(env | default)
        files = {"EBBNOTE_PATH": str(settings.path), "EBBNOTE_ARCHIVE": str(settings.archive)}
        named = {"EBBNOTE_DATABASE_URL": settings.database_url} if settings.database_url else files
    if _where(named) == _where(new.env):
        new.env |= named
    else:
        new.env, new.notebook = named, None
    new.notebook = notebook_name(notebook) if notebook else new.notebook
    if not new.server:
        new.env |= {name: value for name, value in env.items() if name in _MODEL or (llm and "EBBNOTE_LLM_" in name)}
        settings = read_settings(new.env)
        new.env |= {"EBBNOTE_EMBEDDINGS": settings.embeddings or "off"} if "EBBNOTE_EMBEDDINGS" in new.env else {}
        if llm and not settings.llm:
            raise BadSetting("--llm needs an LLM. Set EBBNOTE_LLM_URL and EBBNOTE_LLM_MODEL, and run it again.")
    return new


def _where(env: dict[str, str]) -> str | None:
    return env.get("EBBNOTE_SERVER") or env.get("EBBNOTE_DATABASE_URL") or env.get("EBBNOTE_PATH")


def _prepare(new: Place) -> list[str]:
    """Make the notebook if there is none, and get the model, for which a hook has no time. Return warnings."""
    with closing(open_caller(new)) as caller, quiet():
        try:
            if isinstance(caller, Local):
                memory, model = caller.memory, caller.memory.service.model
                if memory.notebook.settings() is None:
                    caller.call(operations.CHANGE_SETTINGS, {"curve": "adaptive", "tz": _machine_zone()})
                if model.problem and not model.get(however_long=True):
                    return [model.problem]
                return memory.service.backfill.finish(memory.name)
            remote = Remote(replace(caller.server, patience=_SERVER_PATIENCE))
            if any(its["capture"] for its in new.agents.values()):
                remote.call(operations.CAPTURE, {"messages": []})
            is_empty = not remote.call(operations.LIST_NOTES, {"archived": "any", "limit": 1}).total
            if is_empty and remote.call(operations.GET_SETTINGS, {}) == NotebookSettings():
                remote.call(operations.CHANGE_SETTINGS, {"curve": "adaptive", "tz": _machine_zone()})
        except Forbidden as error:
            return [f"{error} With a token that only reads, set up with --no-capture."]
        except EbbnoteError as error:
            return [f"The notebook could not be prepared. {error}"]
    return []


def _machine_zone() -> str:
    import tzlocal

    with suppress(ValueError, LookupError):
        return str(zone_named(tzlocal.get_localzone_name()))
    return "UTC"
