"""`ebbnote mcp`."""

import click

from .. import place
from .context import Run, command


@command()
@click.option("--recorded", is_flag=True, help="Use only the notebook that `ebbnote setup` recorded.")
def mcp(run: Run, recorded: bool) -> None:
    """Speak MCP on standard input and output."""
    from ..mcp import stdio

    if recorded:
        run.place = place.enter_recorded()
    stdio.run(run.caller)
