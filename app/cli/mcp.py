"""`ebbnote mcp`."""

from .context import Run, command


@command()
def mcp(run: Run) -> None:
    """Speak MCP on standard input and output."""
    from ..mcp import stdio

    stdio.run(run.service, run.notebook)
