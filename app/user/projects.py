"""The name of the project that a folder belongs to.

A project is named after its folder when it is first seen. The file `projects` then finds that name again by keys:

    remote    a repository's remote, which its clones share
    first     a stamp of the repository that the project was first seen in
    checkout  the top of a worktree, by which a transcript's folder is known once it has been deleted
    folder    a folder in no repository
    gone      a folder that no longer existed when it was first seen

A line holds a key and a name, and a later line overrides an earlier. An empty name takes the key back.
"""

import fcntl
import hashlib
import os
from itertools import chain, count
from pathlib import Path

from ..domain.note import MAX_PROJECT, clean_tags
from . import files
from .repositories import Repository, repository_of, resolved

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
_FOLDERS_OF_HOMES = ("/home", "/Users", "/C:/Users")  # a transcript may come from another machine


def project_of(folder: str | os.PathLike[str]) -> str | None:
    """None for the home folder and for a temporary one. The folder need not exist any more."""
    path = resolved(folder)
    repository = repository_of(path)
    if not repository and _is_home_or_temporary(path):
        return None
    record = files.folder("DATA") / "projects"
    record.parent.mkdir(0o700, parents=True, exist_ok=True)
    record.touch(0o600)
    with record.open("r+", encoding="utf-8", errors="replace") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        known = {key: name for key, _, name in (line.rstrip("\n").partition(" ") for line in file)}
        name, learnt = _of_repository(repository, known) if repository else _of_folder(path, known)
        # The line break comes first, to end any line that a crash left torn.
        file.writelines(f"\n{key} {its}" for key, its in learnt.items() if known.get(key, "") != its)
    return name


def _of_repository(repository: Repository, known: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Its project, and the names that keys are to have from now on.

    A remote that gets a new last name was renamed, or else was a template that this repository began from. So only
    the project's first repository takes the project along, and the old remote then no longer leads to it.
    """
    main, remotes = repository.main_folder, repository.remotes
    remote_keys = [key for one in repository.lineage for key in _remote_keys(one)]
    first_keys = [_key("first", stamp) for stamp in repository.stamps]
    folder_key = _key("folder", main)  # from before `git init`
    learnt = {folder_key: ""}
    if name := _find(known, remote_keys):
        is_first = _find(known, first_keys) == name
    else:
        is_first = True
        # A folder that was gone when it was first seen has most often been moved, so a repository may share its name.
        taken = {its for key, its in known.items() if not key.startswith("gone:")}
        owner = Path(remotes[0] if remotes else main).parent.name
        name = _find(known, [*first_keys, folder_key]) or _new_name(main, owner, taken)
        learnt |= {key: "" for key, its in known.items() if its == name and key.startswith(("remote:", "first:"))}
    learnt |= dict.fromkeys([*remote_keys, _key("checkout", repository.checkout)], name)
    # Without the time that it was made, only its remote tells it from a new repository in its place.
    is_known_by_stamp = not remotes or (is_first and repository.made)
    return name, learnt | dict.fromkeys(first_keys, name if is_known_by_stamp else "")


def _remote_keys(repository: Repository) -> list[str]:
    """A remote that moves to another owner or host keeps its last name."""
    remotes = repository.remotes
    last_name = Path(remotes[0]).name if remotes else ""
    return [_key("remote", one) for one in remotes + [f"{stamp} {last_name}" for stamp in repository.stamps]]


def _of_folder(path: Path, known: dict[str, str]) -> tuple[str, dict[str, str]]:
    keys = [_key("folder", path)]
    if not os.path.exists(path):
        keys += [*(_key("checkout", one) for one in (path, *path.parents)), _key("gone", path)]
    name = _find(known, keys) or _new_name(path, path.parent.name, set(known.values()))
    return name, {keys[-1]: name}


def _find(known: dict[str, str], keys: list[str]) -> str | None:
    return next((known[key] for key in keys if known.get(key)), None)


def _new_name(folder: Path, owner: str, taken: set[str]) -> str:
    """The folder's own name, or if another project has that, the name with its owner's or a number after it."""
    own = _readable(folder.name.removesuffix(".git")) or "project"
    suffixes = chain(["", f"-{_readable(owner)[:20]}"], (f"-{number}" for number in count(2)))
    choices = (own[: MAX_PROJECT - len(suffix)].strip() + suffix for suffix in suffixes)
    return next(name for name in choices if name not in taken)


def _is_home_or_temporary(path: Path) -> bool:
    """`mktemp -d` makes its folders directly in the system's temporary one."""
    temporary = {resolved(one) for one in (*_TEMPORARY, os.environ.get("TMPDIR") or "/tmp")}
    home = resolved(os.path.expanduser("~"))
    is_a_home = home.is_relative_to(path) or str(path.parent) in _FOLDERS_OF_HOMES
    return is_a_home or path in temporary or path.parent in temporary - {home}


def _key(kind: str, value: str | Path) -> str:
    """It is hashed, so that the file shows no path and no remote."""
    return f"{kind}:{hashlib.sha256(os.fsencode(value)).hexdigest()[:20]}"


def _readable(name: str) -> str:
    """As it stands in a tag."""
    return "".join(clean_tags(["".join(letter if letter.isprintable() else " " for letter in name)]))
