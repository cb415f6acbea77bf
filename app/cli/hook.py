"""`ebbnote hook`. An agent takes the exit code 2 for a veto, so not even a mistake in the arguments may fail."""

import click

from ..hooks.agents import AGENTS
from ..hooks.relay import relay
from ..user.files import folder


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="AGENT", nargs=-1)
def hook(arguments: tuple[str, ...]) -> None:
    """Answer one of an agent's events, read from standard input."""
    if not arguments or arguments[0] not in AGENTS:
        click.echo(f"Name the agent: {', '.join(AGENTS)}.", err=True)
    elif "--waiting" in arguments or not relay(str(folder("STATE") / "sockets"), arguments[0]):
        from ..hooks import run  # slower to import than all that a relay does

        (run.finish_waiting if "--waiting" in arguments else run.run)(arguments[0])
