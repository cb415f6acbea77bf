"""`ebbnote import` and `ebbnote export`."""

import gc
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from .. import operations
from ..api.replies import Imported, with_codes
from ..api.text import counted
from ..config import DEFAULT_NOTEBOOK
from ..domain.errors import Conflict, Unavailable
from ..store.file import FileStore, disk
from .context import Run, command
from .terminal import escaped, progress, warn


@command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(allow_dash=True, path_type=Path))
@click.option("--project", metavar="NAME", help="For the notes and conversations that name no project of their own.")
@click.option("--conversations/--no-conversations", default=True, help="Keep conversations, or only notes from them.")
@click.option("--dry-run", is_flag=True, help="Report what would be imported, and store nothing.")
def import_files(run: Run, paths: tuple[Path, ...], **given: object) -> None:
    """Import files, folders and zips: notes, chat exports and agents' transcripts. - is standard input."""
    options = operations.IMPORT.checked(given)
    gc.set_threshold(20_000)  # an import makes many objects and little garbage, so it looks for some less often
    try:
        reply = run.caller.import_files(paths, progress=progress, may_start_process=True, **options)
    except KeyboardInterrupt:
        warn(["Stopped. What was stored stays. Run the same command again to import the rest."])
        raise
    is_dry = options["dry_run"]
    if not run.as_json:  # said now, since its words can be searched while the rest is done
        run.show(reply, _summary(reply, is_dry=is_dry))
    later = [] if is_dry else run.index()
    if run.as_json:
        reply.warnings += later
        run.show(with_codes(reply), [])
    else:
        warn(later)


def _summary(reply: Imported, *, is_dry: bool) -> Iterator[str]:
    imported, skipped, kept = ("Would import", "skip", "Would keep") if is_dry else ("Imported", "skipped", "Kept")
    format = reply.format or "nothing read"
    if reply.exchanges:
        yield f"{kept} {counted(reply.exchanges, 'exchange')} of {counted(reply.conversations, 'conversation')}."
    if reply.imported or reply.skipped:
        yield f"{imported} {counted(reply.imported)} and {skipped} {reply.skipped:,} ({format})."
    elif not reply.exchanges:
        yield f"Found nothing new ({format})."


@command(options_of=operations.EXPORT)
@click.option("--format", metavar="json|markdown", help="Either can be imported again.  [default: json]")
@click.option("--all", "folder", metavar="FOLDER", type=click.Path(path_type=Path), help="Write every notebook here.")
def export(run: Run, folder: Path | None = None, **given: object) -> None:
    """Print the whole notebook, archived notes too."""
    options = operations.EXPORT.checked(given)
    if folder:
        _export_all(run, folder, **options)
        return
    run.warn_if_missing()
    output = sys.stdout.buffer
    for piece in run.caller.export(**options):
        output.write(escaped(piece.decode()).encode() if sys.stdout.isatty() else piece)
    output.flush()


def _export_all(run: Run, folder: Path, format: str, conversations: bool) -> None:
    notebooks = msgspec.to_builtins(run.call(operations.LIST_NOTEBOOKS).notebooks)
    spellings: Counter[str] = Counter()
    for notebook in notebooks:
        # "Ann" and "ann" are two notebooks, but one file on a disk that ignores case.
        spellings[notebook["name"].lower()] += 1
        number = spellings[notebook["name"].lower()]
        stem = notebook["name"] if number == 1 else f"{notebook['name']}~{number}"
        path = folder / f"{stem}.{'md' if format == 'markdown' else 'json'}"
        if run.file_store and _belongs_to(run.file_store, path):
            raise Conflict(f"{folder} holds the notebooks themselves. Export to another folder.")
        notebook["file"] = str(path)
    failures = []
    with progress("Exporting notebooks") as tell:
        for done, notebook in enumerate(notebooks, 1):
            path = Path(notebook["file"])
            try:
                with disk.explained(path):
                    disk.make_folder(folder)
                    pieces = run.caller.export(format, notebook["name"], conversations=conversations)
                    disk.replace(path, pieces, like=path)
            except Unavailable as error:  # the backups of the others must not age because of it
                failures.append(f"{notebook['name']} was not exported: {error}")
            tell(done, len(notebooks))
    summary = f"Exported {counted(len(notebooks) - len(failures), 'notebook')} to {folder}."
    if failures:
        raise Unavailable(" ".join([summary, *failures]))
    run.show({"notebooks": notebooks}, [summary])


def _belongs_to(store: FileStore, path: Path) -> bool:
    """Whether writing here would replace a notebook or an archive, or make a new notebook."""
    files = map(Path.resolve, store.paths(DEFAULT_NOTEBOOK))
    return path.resolve() in files or path.parent.resolve() == store.folder.resolve()
