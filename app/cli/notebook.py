"""The commands about the state of the whole notebook."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import click
from msgspec.structs import asdict

from .. import operations
from ..api import conversations, replies, schemas, text
from ..api.text import counted
from ..domain.errors import NotFound
from .context import Run, command
from .terminal import MARKS, table, warn

R = TypeVar("R")

_EVERY_NOTE = 2**31 - 1


@command(options_of=operations.LIST_NOTES, limit=None, cursor=None)
@click.option("--limit", type=click.IntRange(1, _EVERY_NOTE), default=_EVERY_NOTE, metavar="N", help="List only N.")
def status(run: Run, limit: int, **given: Any) -> None:
    """List the notes, weakest first. Creates a missing notebook."""
    reply = _call_with_kinds(run, operations.LIST_NOTES, limit=min(limit, schemas.MAX_LIMIT), **given)
    if run.file_store:
        run.file_store.create(run.caller.name)
    while reply.next and len(reply.notes) < limit:
        rest = min(limit - len(reply.notes), schemas.MAX_LIMIT)
        page = run.call(operations.LIST_NOTES, limit=rest, cursor=reply.next, **given)
        reply.notes = [*reply.notes, *page.notes]
        reply.next = page.next
    notes, total = reply.notes, reply.total
    count = counted(total) if len(notes) == total else f"{len(notes):,} of {counted(total)}"
    run.show(reply, [*_table(run, notes), count] if notes else ["No notes."])


@command()
def decay(run: Run) -> None:
    """Count the active, decaying and fading notes."""
    run.warn_if_missing()
    reply = _call_with_kinds(run, operations.HEARTBEAT)
    run.show(reply, ["  ".join(f"{MARKS[band]} {count} {band}" for band, count in asdict(reply.counts).items())])


@command(options_of=operations.HEARTBEAT)
def heartbeat(run: Run, **given: Any) -> None:
    """Print HEARTBEAT_OK, or the notes that need attention."""
    reply = _call_with_kinds(run, operations.HEARTBEAT, **given)
    if missing := run.missing_file():  # a job in the wrong folder must not report that all is well
        raise NotFound(*missing)
    if reply.status == "log" and not run.as_json:
        click.echo(operations.HEARTBEAT.text(reply), err=True)
    else:
        run.show(reply, text.pulse(reply))


@command(options_of=operations.TIDY)
def tidy(run: Run, **given: Any) -> None:
    """List old plans and passing notes, or archive them."""
    reply = _call_with_kinds(run, operations.TIDY, **given)
    run.warn_if_missing()
    notes, count = reply.notes, reply.count
    more = [f"…and {count - len(notes):,} more."] if count > len(notes) else []
    done = f"Archived {counted(count)}." if reply.applied else f"Would archive {counted(count)}. Add --apply to do it."
    run.show(reply, [*_table(run, notes), *more, done] if count else ["Nothing to tidy."])


@command(options_of=operations.BRIEFING)
def briefing(run: Run, **given: Any) -> None:
    """Print what an agent should know before the first word."""
    reply = _call_with_kinds(run, operations.BRIEFING, **given)
    run.warn_if_missing()
    run.show(reply, conversations.briefing(reply))


@command(options_of=operations.CHANGE_SETTINGS)
def settings(run: Run, **given: Any) -> None:
    """Print the notebook's settings, or change them."""
    reply = run.call(operations.CHANGE_SETTINGS if given else operations.GET_SETTINGS, **given)
    run.show(reply, text.settings(reply))


def _call_with_kinds(run: Run, operation: operations.Operation[R], **given: Any) -> R:
    """Notes that were imported or added by hand get their kinds and days first."""
    memory = run.caller.memory
    if memory and memory.service.backfill.unclassified(memory.name):
        warn(run.index(exchange_seconds=0))
    return run.call(operation, **given)


def _table(run: Run, notes: Sequence[replies.Note]) -> Iterator[str]:
    return table(notes, run.call(operations.GET_SETTINGS).curve)
