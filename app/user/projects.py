"""The name of the project that a folder belongs to.

A project is named after its folder when it is first seen. The file `projects` then finds that name again by several
keys, such as the repository's remote. A line holds the hash of a key and a name, and a later line overrides an earlier.
"""

import fcntl
import hashlib
import os
from collections.abc import Iterable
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
        names = _Names(file)
        name = _of_repository(repository, names) if repository else _of_folder(path, names)
        file.writelines(names.new_lines)
    return name


class _Names:
    def __init__(self, lines: Iterable[str]) -> None:
        pairs = (line.rstrip("\n").partition(" ") for line in lines)
        self._by_key = {key: name for key, _, name in pairs}
        self.new_lines: list[str] = []

    def find(self, keys: Iterable[str]) -> str | None:
        return next(filter(None, (self._by_key.get(_hashed(key)) for key in keys)), None)

    def set(self, keys: Iterable[str], name: str) -> None:
        self._write([key for key in map(_hashed, keys) if self._by_key.get(key, "") != name], name)

    def release(self, kinds: tuple[str, ...], name: str) -> None:
        self._write([key for key, its in self._by_key.items() if its == name and key.startswith(kinds)], "")

    def _write(self, hashed_keys: list[str], name: str) -> None:
        self._by_key |= dict.fromkeys(hashed_keys, name)
        self.new_lines += (f"\n{key} {name}" for key in hashed_keys)  # a line that a crash left torn ends here

    def unused(self, folder: Path, owner: str, *, is_repository: bool) -> str:
        """The folder's own name, or if another project has that, the name with its owner's or a number after it."""
        # A folder that was gone when it was first seen has most often been moved, so a repository may share its name.
        taken = {name for key, name in self._by_key.items() if not (is_repository and key.startswith("gone"))}
        own = _readable(folder.name.removesuffix(".git")) or "project"
        suffixes = chain(["", f"-{_readable(owner)[:20]}"], (f"-{number}" for number in count(2)))
        choices = (own[: MAX_PROJECT - len(suffix)].strip() + suffix for suffix in suffixes)
        return next(name for name in choices if name not in taken)


def _of_repository(repository: Repository, names: _Names) -> str:
    """A remote that gets a new last name was renamed, or else was a template that this repository began from.

    So only the project's first repository takes the project along, and the old remote then no longer leads to it.
    """
    main, remotes = repository.main_folder, repository.remotes
    keys = [key for one in repository.lineage for key in _remote_keys(one)]
    first = [f"first:{stamp}" for stamp in repository.stamps]
    folder = f"folder:{main}"  # from before `git init`
    if name := names.find(keys):
        is_first = names.find(first) == name
    else:
        owner, is_first = Path(remotes[0] if remotes else main).parent.name, True
        name = names.find([*first, folder]) or names.unused(main, owner, is_repository=True)
        names.release(("remote:", "first:"), name)
    names.set([*keys, f"checkout:{repository.checkout}"], name)
    # Without the time that it was made, only its remote tells it from a new repository in its place.
    names.set(first, name if not remotes or (is_first and repository.made) else "")
    names.set([folder], "")
    return name


def _remote_keys(repository: Repository) -> list[str]:
    """A remote that moves to another owner or host keeps its last name."""
    remotes = repository.remotes
    last_name = Path(remotes[0]).name if remotes else ""
    return [f"remote:{one}" for one in (*remotes, *(f"{stamp} {last_name}" for stamp in repository.stamps))]


def _of_folder(path: Path, names: _Names) -> str:
    if os.path.exists(path):
        keys = [f"folder:{path}"]
        name = names.find(keys)
    else:
        keys = [f"gone:{path}"]
        name = names.find([f"folder:{path}", *(f"checkout:{one}" for one in (path, *path.parents)), *keys])
    name = name or names.unused(path, path.parent.name, is_repository=False)
    names.set(keys, name)
    return name


def _is_home_or_temporary(path: Path) -> bool:
    """`mktemp -d` makes its folders directly in the system's temporary one."""
    temporary = {resolved(one) for one in (*_TEMPORARY, os.environ.get("TMPDIR") or "/tmp")}
    home = resolved(os.path.expanduser("~"))
    is_a_home = path in (home, *home.parents) or str(path.parent) in _FOLDERS_OF_HOMES
    return is_a_home or path in temporary or path.parent in temporary - {home}


def _hashed(key: str) -> str:
    kind, _, value = key.partition(":")
    return f"{kind}:{hashlib.sha256(os.fsencode(value)).hexdigest()[:20]}"


def _readable(name: str) -> str:
    """As it stands in a tag."""
    return "".join(clean_tags(["".join(letter if letter.isprintable() else " " for letter in name)]))
