"""The `ebbnote` command. docs/command.md describes it."""

import importlib
import io
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

import click

from .. import __version__
from ..api.text import one_line
from ..domain.errors import EbbnoteError

_MODULES = ("serve", "notes", "conversations", "notebook", "import_export", "setup", "exclude", "hook", "mcp", "doctor")


def _commands(modules: Iterable[str]) -> Iterator[click.Command]:
    for module in modules:
        members = vars(importlib.import_module(f".{module}", __name__)).values()
        yield from (member for member in members if isinstance(member, click.Command))


class _Ebbnote(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [str(command.name) for command in _commands(_MODULES)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # A command with its own module imports no other: `serve` is gunicorn's master, and `hook` delays each prompt.
        modules = [cmd_name] if cmd_name in _MODULES else _MODULES
        return next((command for command in _commands(modules) if command.name == cmd_name), None)

    def main(self, *args: Any, **options: Any) -> NoReturn:
        """Every failure is one line on standard error."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        try:
            sys.exit(super().main(*args, **{**options, "standalone_mode": False}))
        except click.UsageError as error:
            _fail(_mistake(error), 2)
        except click.Abort:
            _fail("Interrupted.", 130)
        except EbbnoteError as error:
            _fail(str(error), 1)
        except OSError as error:
            _fail(f"Cannot use {error.filename or 'the output'}: {error.strerror or error}.", 1)


def _mistake(error: click.UsageError) -> str:
    message = error.format_message()
    if message.startswith("Got unexpected extra argument"):
        message += ". Put quotes around a text of several words."
    return f"{message} See `{error.ctx.command_path if error.ctx else 'ebbnote'} --help`."


def _fail(message: str, code: int) -> NoReturn:
    click.echo(f"Error: {one_line(message)}", err=True)
    sys.exit(code)


@click.group(
    "ebbnote", cls=_Ebbnote, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, message="%(version)s")
@click.pass_context
def main(context: click.Context) -> None:
    """A memory for AI agents.

    The commands work on the notebook itself, beside a running server or without one. It is the one that
    EBBNOTE_PATH, EBBNOTE_DATABASE_URL or EBBNOTE_SERVER names; else ./memory.json, or the one that `setup` recorded.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())
