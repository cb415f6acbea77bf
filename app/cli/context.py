"""What the commands share: the options --notebook and --json, the service, and the way a reply is shown."""

import functools
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from marshmallow import Schema

from ..api import schemas
from ..api.text import warning_lines
from ..bootstrap import build_service
from ..config import DEFAULT_NOTEBOOK, read_settings
from ..domain.errors import EbbnoteError
from ..domain.times import Clock, utc_now
from ..service import Memory, Service
from ..service.replies import Reply
from . import terminal


class Run:
    def __init__(self, context: click.Context, notebook: str, as_json: bool) -> None:
        self.notebook, self.as_json = schemas.notebook_name(notebook), as_json
        self._context = context

    @functools.cached_property
    def service(self) -> Service:
        clock: Clock = self._context.obj or utc_now
        service = build_service(read_settings(os.environ), clock)
        self._context.call_on_close(service.close)
        return service

    @property
    def memory(self) -> Memory:
        return self.service.open(self.notebook)

    def show(self, reply: Reply, lines: Iterable[str]) -> None:
        """Print the route's reply, or these lines with its warnings on standard error."""
        if self.as_json:
            click.echo(terminal.json_text(reply))
            return
        if text := "\n".join(lines):
            click.echo(text)
        for line in warning_lines(reply):
            click.echo(line, err=True)

    def finish_vectors(self) -> list[str]:
        """Return warnings. This never fails the command, since whatever it stored is already safe."""
        try:
            with terminal.progress("Indexing notes by meaning") as tell:
                return self.memory.fill_now(tell)
        except (EbbnoteError, KeyboardInterrupt) as error:
            return [f"Some notes are found only by their words until the next run indexes them. {error}".strip()]


def command(name: str | None = None) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function whose first argument is a Run."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(notebook: str, as_json: bool, **given: Any) -> None:
            with _quiet("embedding"), _quiet("distill"), _quiet("store.postgres.pool"):
                function(Run(click.get_current_context(), notebook, as_json), **given)

        made = click.command(name)(run)
        made.params += [
            click.Option(["--notebook"], default=DEFAULT_NOTEBOOK, metavar="NAME", help="Use this notebook."),
            click.Option(["--json", "as_json"], is_flag=True, help="Print the route's reply."),
        ]
        return made

    return decorate


def checked(schema: Schema, **given: object) -> dict[str, Any]:
    """Check the options that were given, as the route would."""
    fields = schemas.load(schema, {name: _as_typed(value) for name, value in given.items() if value is not None})
    fields.pop("format", None)
    return fields


def _as_typed(value: object) -> object:
    """Under an ASCII locale, as in a cron job, other letters reach us as escaped bytes."""
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return value


@contextmanager
def _quiet(part: str) -> Iterator[None]:
    """The troubles of the model, the LLM and the database are in the reply or the error, and need not be logged too."""
    log = logging.getLogger(f"{__name__.partition('.')[0]}.{part}")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
