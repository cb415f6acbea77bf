"""The commands about the state of the whole notebook."""

import click

from ..api import schemas
from ..api.text import counted, heartbeat_text
from ..service import listing, upkeep
from . import notebook_file
from .context import Run, checked, command
from .terminal import MARKS, table

_EVERY_NOTE = 2**31 - 1


@command()
@click.option("--status", metavar="BAND", help="Only notes that are active, decaying or fading.")
@click.option("--tag", "tags", multiple=True, help="Only notes with this tag.")
@click.option("--category", help="Only notes of this category.")
@click.option("--archived", metavar="false|true|any", help="Whether to list the archived notes.")
@click.option("--sort", metavar="weakest|newest", help="The order.  [default: weakest]")
@click.option("--limit", type=click.IntRange(1, _EVERY_NOTE), default=_EVERY_NOTE, metavar="N", help="List only N.")
def status(run: Run, tags: tuple[str, ...], limit: int, **given: str | None) -> None:
    """List the notes, weakest first. Creates a missing notebook."""
    fields = checked(schemas.ListNotes(), tag=",".join(tags) or None, **given)
    fields["limit"] = limit  # a terminal needs no pages
    notebook_file.create(run.memory)
    reply = listing.list_notes(run.memory, **fields)
    notes, total = reply["notes"], reply["total"]
    count = counted(total) if len(notes) == total else f"{len(notes):,} of {counted(total)}"
    run.show(reply, [*table(notes), count] if notes else ["No notes."])


@command()
def decay(run: Run) -> None:
    """Count the active, decaying and fading notes."""
    notebook_file.warn_if_missing(run.memory)
    reply = listing.heartbeat(run.memory)
    run.show(reply, ["  ".join(f"{MARKS[band]} {count} {band}" for band, count in reply["counts"].items())])


@command()
@click.option("--min-score", metavar="NUMBER", help="Ignore notes scored under this.")
@click.option("--limit", metavar="N", help="The most notes to list.  [default: 5]")
def heartbeat(run: Run, **given: str | None) -> None:
    """Print HEARTBEAT_OK, or the notes that are fading."""
    fields = checked(schemas.Heartbeat(), **given)
    notebook_file.require(run.memory)
    reply = listing.heartbeat(run.memory, **fields)
    if reply["status"] == "log" and not run.as_json:
        click.echo(heartbeat_text(reply), err=True)
    else:
        run.show(reply, [heartbeat_text(reply)])


@command()
@click.option("--days", metavar="NUMBER", help="Unreviewed for at least this long.  [default: 30]")
@click.option("--max-score", metavar="NUMBER", help="Scored at most this.  [default: 0.5]")
@click.option("--apply", is_flag=True, help="Archive them. Without this, nothing changes.")
def tidy(run: Run, **given: str | bool | None) -> None:
    """List old, fading, unimportant notes, or archive them."""
    fields = checked(schemas.Tidy(), **given)
    notebook_file.warn_if_missing(run.memory)
    reply = upkeep.tidy(run.memory, **fields)
    notes, count = reply["notes"], reply["count"]
    more = [f"…and {count - len(notes):,} more."] if count > len(notes) else []
    done = (
        f"Archived {counted(count)}." if reply["applied"] else f"Would archive {counted(count)}. Add --apply to do it."
    )
    run.show(reply, [*table(notes), *more, done] if count else ["Nothing to tidy."])
