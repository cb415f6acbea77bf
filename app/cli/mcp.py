"""`ebbnote mcp`."""

import os
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any, NoReturn

import click

from ..client.callers import Caller, open_caller
from ..domain.errors import BadSetting, Forbidden
from ..domain.note import NO_PROJECT
from ..hooks.agents import are_hooks_off
from ..hooks.listener import listening
from ..mcp import stdio
from ..mcp.protocol import McpSession
from ..operations import EDIT, REMEMBER, Operation
from ..user.exclusions import excluded_by, is_excluded
from ..user.place import enter_recorded
from ..user.projects import project_of
from .context import Run, command


@command()
@click.option("--recorded", is_flag=True, help="Use only the notebook that `ebbnote setup` recorded.")
def mcp(run: Run, recorded: bool) -> None:
    """Speak MCP on standard input and output."""
    if not recorded:
        stdio.run(McpSession(run.caller.call), run.caller)
        return
    given = os.environ.get("CLAUDE_PROJECT_DIR", "")
    folder = given if os.path.isdir(given) else os.getcwd()
    try:
        place = enter_recorded()
        # It does not know which agent started it. One that captures is also told to save by its hook.
        captures = all(choices.get("capture") for choices in place.agents.values())
        saves_unasked = captures and not (is_excluded(folder) or are_hooks_off(os.environ))
        project = project_of(folder) or NO_PROJECT
        caller = open_caller(place, run.notebook)
    except (BadSetting, OSError) as error:  # Codex does not start at all if a server that it requires has ended
        stdio.run(McpSession(partial(_refuse, str(error))))
        return
    session = McpSession(partial(_unless_excluded, caller, folder), project=project, saves_unasked=saves_unasked)
    with closing(caller), listening(place, caller):
        stdio.run(session, caller)


def _unless_excluded(caller: Caller, folder: str, operation: Operation[Any], fields: Mapping[str, Any]) -> Any:
    """It is checked at each call, since the user may exclude the folder while the agent runs."""
    keeps_text = operation in (REMEMBER, EDIT) and "text" in fields
    if keeps_text and (covering := excluded_by(folder)):
        raise Forbidden(f"Nothing was saved, since the user excluded {covering[0]} with `ebbnote exclude`.")
    return caller.call(operation, fields)


def _refuse(cause: str, *_: object) -> NoReturn:
    raise BadSetting(cause)
