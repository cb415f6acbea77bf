"""`ebbnote mcp`."""

import os
from functools import partial
from typing import NoReturn

import click

from ..domain.errors import BadSetting
from ..hooks.agents import are_hooks_off
from ..hooks.listener import listening
from ..mcp import stdio
from ..mcp.protocol import McpSession
from ..user import place
from ..user.exclusions import is_excluded
from ..user.projects import project_of
from .context import Run, command


@command()
@click.option("--recorded", is_flag=True, help="Use only the notebook that `ebbnote setup` recorded.")
def mcp(run: Run, recorded: bool) -> None:
    """Speak MCP on standard input and output."""
    if not recorded:
        stdio.run(McpSession(stdio.unloading_when_idle(run.caller)), run.local)
        return
    given = os.environ.get("CLAUDE_PROJECT_DIR", "")
    folder = given if os.path.isdir(given) else os.getcwd()
    try:
        run.place = place.enter_recorded()
        saves_unasked = run.place.any_agent("capture") and not (is_excluded(folder) or are_hooks_off(os.environ))
        call = stdio.unloading_when_idle(run.caller)
        session = McpSession(call, project=project_of(folder), saves_unasked=saves_unasked)
    except (BadSetting, OSError) as error:  # Codex does not start at all if a server that it requires has ended
        stdio.run(McpSession(partial(_refuse, BadSetting(str(error)))))
        return
    with listening(run.place, call):
        stdio.run(session, run.local)


def _refuse(error: BadSetting, *_: object) -> NoReturn:
    raise error
