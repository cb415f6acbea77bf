"""`ebbnote import` and `ebbnote export`."""

import sys
from collections import Counter
from pathlib import Path

import click
import msgspec

from .. import operations
from ..api import schemas
from ..api.text import counted
from ..config import DEFAULT_NOTEBOOK
from ..domain.errors import Conflict
from ..store.file import FileStore, disk
from .context import Run, command
from .terminal import escaped, progress


@command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(allow_dash=True, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Report what would be imported, and store nothing.")
def import_files(run: Run, paths: tuple[Path, ...], dry_run: bool) -> None:
    """Import files, folders and zips: notes, or an export of ChatGPT or Claude. - is standard input."""
    with progress("Kilobytes read") as report:
        reply = run.caller.import_files(paths, dry_run, report)
    if not dry_run:
        reply.warnings += run.finish_vectors()
    verb, skipped = ("Would import", "skip") if dry_run else ("Imported", "skipped")
    run.show(reply, [f"{verb} {counted(reply.imported)} and {skipped} {reply.skipped:,} ({reply.format})."])


@command()
@click.option("--format", metavar="json|markdown", help="Either can be imported again.  [default: json]")
@click.option("--all", "folder", metavar="FOLDER", type=click.Path(path_type=Path), help="Write every notebook here.")
def export(run: Run, format: str | None = None, folder: Path | None = None) -> None:
    """Print the whole notebook, archived notes too."""
    format = schemas.load(schemas.Export(), {"format": format})["format"]
    if folder:
        _export_all(run, format, folder)
        return
    run.warn_if_missing()
    output = sys.stdout.buffer
    for piece in run.caller.export(format):
        output.write(escaped(piece.decode()).encode() if sys.stdout.isatty() else piece)
    output.flush()


def _export_all(run: Run, format: str, folder: Path) -> None:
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
    with progress("Exporting notebooks") as tell:
        for done, notebook in enumerate(notebooks, 1):
            path = Path(notebook["file"])
            with disk.explained(path):
                disk.make_folder(folder)
                disk.replace(path, run.caller.export(format, notebook["name"]), like=path)
            tell(done, len(notebooks))
    run.show({"notebooks": notebooks}, [f"Exported {counted(len(notebooks), 'notebook')} to {folder}."])


def _belongs_to(store: FileStore, path: Path) -> bool:
    """Whether writing here would replace a notebook or an archive, or make a new notebook."""
    files = map(Path.resolve, store.paths(DEFAULT_NOTEBOOK))
    return path.resolve() in files or path.parent.resolve() == store.folder.resolve()
