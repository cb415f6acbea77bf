"""`ebbnote mcp`."""

from functools import partial
from typing import NoReturn

import click

from ..domain.errors import BadSetting
from ..mcp import stdio
from ..user import place
from .context import Run, command


@command()
@click.option("--recorded", is_flag=True, help="Use only the notebook that `ebbnote setup` recorded.")
def mcp(run: Run, recorded: bool) -> None:
    """Speak MCP on standard input and output."""
    try:
        if recorded:
            run.place = place.enter_recorded()
        caller = run.caller
    except BadSetting as error:
        if not recorded:
            raise
        # Codex does not start at all if a server that it requires has ended.
        stdio.run(partial(_refuse, error))
    else:
        stdio.run(caller.call, run.local)


def _refuse(error: BadSetting, *_: object) -> NoReturn:
    raise error
