"""The command that keeps a repository or a folder out of the memory."""

import os
from pathlib import Path

import click

from ..api.text import one_line
from ..domain.errors import Invalid, NotFound
from ..user import exclusions, prompt_queue
from ..user.projects import project_of
from ..user.repositories import repository_of, resolved


@click.command()
@click.argument("folder", required=False)
@click.option("--remove", is_flag=True, help="Undo it.")
@click.option("--list", "lists", is_flag=True, help="Only print what is excluded.")
def exclude(folder: str | None, remove: bool, lists: bool) -> None:
    """Keep nothing of what is said in a repository or folder.

    Hooks and transcript imports then pass over FOLDER and all that is in it. The default is the repository that you are
    in, with its worktrees and clones, or else the working folder.
    """
    entries = exclusions.excluded()
    if lists:
        click.echo("\n".join(map(one_line, entries)) or "Nothing is excluded.")
        return
    path = resolved(os.path.expanduser(folder or "."))
    repository = repository_of(path)
    if repository and not folder:
        path = repository.checkout
    project = project_of(path) if repository and path == repository.checkout else None
    if remove:
        _remove(entries, path, project)
        return
    if not path.is_dir():
        raise Invalid(f"{path} is not a folder.")
    exclusions.save_excluded(entries | {str(path): project})
    prompt_queue.drop_folders(exclusions.is_excluded)
    click.echo(one_line(f"Nothing more is kept from {path}{', its worktrees or its clones' if project else ''}."))
    click.echo("What was kept before stays: `ebbnote conversations` lists it, and `ebbnote forget` erases it.")


def _remove(entries: dict[str, str | None], path: Path, project: str | None) -> None:
    others = {entry: its for entry, its in entries.items() if entry != str(path) and not (project and its == project)}
    if others != entries:
        exclusions.save_excluded(others)
    if covering := exclusions.excluded_by(path):
        raise Invalid(f"{path} stays excluded, as part of {covering[0]}.")
    if others == entries:
        raise NotFound(f"{path} is not excluded. `ebbnote exclude --list` shows what is.")
    click.echo(one_line(f"{path} is no longer excluded."))
