"""The commands about single notes."""

import sys
from collections.abc import Callable, Sequence

import click

from ..api import schemas
from ..api.text import note_line, one_line
from ..domain.errors import Invalid
from ..domain.note import CATEGORIES, MAX_TEXT
from ..service import Memory, listing, remember, upkeep
from ..service.replies import Reply
from . import notebook_file
from .context import Run, checked, command

_SHOWN = 200
_ids = click.argument("ids", metavar="ID...", nargs=-1, required=True)


@command()
@click.argument("text")
@click.option("--category", help=f"One of {', '.join(CATEGORIES)}. Any other becomes a tag.")
@click.option("--source", help="The conversation or document that it came from.")
@click.option("--tag", "tags", multiple=True, help="A key word. Repeat it, or separate several with commas.")
@click.option("--score", help="Importance, 0 to 1.", metavar="NUMBER")
@click.option("--pin", is_flag=True, help="Never let it fade.")
@click.option("--replaces", metavar="ID", help="Archive this outdated note in the same commit.")
def add(run: Run, text: str, category: str | None, tags: tuple[str, ...], pin: bool, **given: str | None) -> None:
    """Remember TEXT, or standard input if it is -."""
    if text == "-":
        data = sys.stdin.buffer.read(8 * MAX_TEXT)
        if len(data) == 8 * MAX_TEXT:
            raise Invalid(f"Standard input is over the limit of {MAX_TEXT:,} characters. Try `ebbnote import -`.")
        text = data.decode("utf-8-sig", "surrogateescape").strip()
    category = (category or "").strip() or None
    warnings = []
    if category and category.lower() not in CATEGORIES:
        warnings.append(f"The category {category!r} is not one of {', '.join(CATEGORIES)}, so it became a tag.")
        tags, category = (*tags, category), None
    fields = checked(
        schemas.Remember(), text=text, category=category, tags=",".join(tags) or None, pinned=pin or None, **given
    )
    reply = remember.remember(run.memory, **fields)
    reply["warnings"] = list(dict.fromkeys([*warnings, *reply["warnings"], *run.finish_vectors()]))
    verb = "Already known" if reply["outcome"] == "repeated" else "Added"
    replaced = [f"It replaces {fields['replaces']}, which is now archived."] if "replaces" in fields else []
    run.show(reply, [_said(verb, reply["note"]), *replaced])
    # Not on standard output, where scripts look for the one id in brackets.
    for close in () if run.as_json else reply["similar"]:
        click.echo(f"Similar: {note_line(close, _SHOWN)}", err=True)


@command()
@click.argument("question")
@click.option("--top-k", metavar="N", help="The most notes to print.  [default: 3]")
@click.option("--budget", metavar="TOKENS", help="The most text to print. Notes are never cut.")
@click.option("--tag", "tags", multiple=True, help="Only notes with this tag.")
@click.option("--category", help="Only notes of this category.")
@click.option("--since", metavar="DATE", help="Only notes created from then on.")
@click.option("--until", metavar="DATE", help="Only notes created up to then.")
@click.option("--archived", metavar="false|true|any", help="Whether to search the archived notes.")
@click.option("--tz", metavar="ZONE", help='The time zone of dates and of words like "yesterday".  [default: UTC]')
def ask(run: Run, question: str, tags: tuple[str, ...], **given: str | None) -> None:
    """Find the notes that answer QUESTION, best first."""
    from ..service import ask  # loads numpy

    fields = checked(schemas.Ask(), q=question, tag=",".join(tags) or None, **given)
    notebook_file.warn_if_missing(run.memory)
    # With no server to do it in the background, notes that were converted or added by hand get their vectors here.
    warnings = run.finish_vectors()
    reply = ask.ask(run.memory, **fields)
    reply["warnings"] = list(dict.fromkeys([*warnings, *reply["warnings"]]))
    run.show(reply, map(note_line, reply["notes"]))
    if not run.as_json and (reply["omitted"] or not reply["notes"]):
        omitted = f"{reply['omitted']} more left out to fit the budget."
        click.echo(omitted if reply["omitted"] else "No note is relevant.", err=True)


@command()
@click.argument("id")
def show(run: Run, id: str) -> None:
    """Print a note whole, and the notes that it replaced."""
    reply = listing.get_note(run.memory, _checked_ids([id])[0])
    fields = reply["note"] | {"tags": ", ".join(reply["note"]["tags"])}
    lines = [f"{name + ':':15}{one_line(str(value))}" for name, value in fields.items() if value not in (None, "")]
    run.show(reply, [*lines, *(f"{'replaced:':15}{note_line(old)}" for old in reply["history"])])


@command()
@_ids
def review(run: Run, ids: tuple[str, ...]) -> None:
    """Renew notes, and slow their fading."""
    _change(run, upkeep.review, ids, "Reviewed")


@command()
@_ids
def archive(run: Run, ids: tuple[str, ...]) -> None:
    """Put notes out of sight, where `restore` can fetch them."""
    _change(run, upkeep.archive, ids, "Archived")


@command()
@_ids
def forget(run: Run, ids: tuple[str, ...]) -> None:
    """Erase notes for good."""
    reply = upkeep.forget(run.memory, _checked_ids(ids))
    run.show(reply, (f"Forgot [{id}]" for id in reply["forgotten"]))


@command()
@click.argument("id")
def restore(run: Run, id: str) -> None:
    """Bring back an archived or replaced note."""
    reply = upkeep.restore(run.memory, _checked_ids([id])[0])
    run.show(reply, [_said("Restored", reply["note"])])


@command()
@click.argument("id")
def pin(run: Run, id: str) -> None:
    """Keep a note from fading."""
    reply = remember.edit(run.memory, _checked_ids([id])[0], pinned=True)
    run.show(reply, [_said("Pinned", reply["note"])])


@command()
@click.argument("id")
def unpin(run: Run, id: str) -> None:
    """Let a pinned note fade again."""
    reply = remember.edit(run.memory, _checked_ids([id])[0], pinned=False)
    run.show(reply, [_said("Unpinned", reply["note"])])


def _change(run: Run, operation: Callable[[Memory, Sequence[str]], Reply], ids: Sequence[str], verb: str) -> None:
    reply = operation(run.memory, _checked_ids(ids))
    run.show(upkeep.one(reply) if len(ids) == 1 else reply, (_said(verb, note) for note in reply["notes"]))


def _checked_ids(ids: Sequence[str]) -> list[str]:
    """Ids are printed in brackets, and get pasted with them."""
    return list(checked(schemas.Ids(), ids=[id.strip("[]") for id in ids])["ids"])


def _said(verb: str, note: Reply) -> str:
    return f"{verb} [{note['id']}] {one_line(note['text'], _SHOWN)}"
