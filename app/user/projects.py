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
        changed = [key for key in map(_hashed, keys) if self._by_key.get(key, "") != name]
        self.new_lines += (f"\n{key} {name}" for key in changed)  # a line that a crash left torn ends here

    def unused(self, folder: Path, owner: str, *, is_repository: bool) -> str:
        """The folder's own name, or if another project has that, the name with its owner's or a number after it."""
        # A folder that was gone when it was first seen has most often been moved, so a repository may share its name.
        taken = {name for key, name in self._by_key.items() if not (is_repository and key.startswith("gone"))}
        own = _readable(folder.name.removesuffix(".git")) or "project"
        suffixes = chain(["", f"-{_readable(owner)[:20]}"], (f"-{number}" for number in count(2)))
        choices = (own[: MAX_PROJECT - len(suffix)].strip() + suffix for suffix in suffixes)
        return next(name for name in choices if name not in taken)


def _of_repository(repository: Repository, names: _Names) -> str:
    main, remote = repository.main_folder, repository.remote
    stamps = [f"stamp:{stamp}" for stamp in repository.stamps]
    # A remote that moves to another owner or host keeps its last name. A template's clone is given a new one.
    keys = [f"remote:{remote}", *(f"{stamp} {Path(remote).name}" for stamp in stamps)] if remote else stamps
    former = [f"folder:{main}", *(stamps if remote else ())]  # from before `git init`, or `git remote add`
    name = names.find(keys + former) or names.unused(main, Path(remote or main).parent.name, is_repository=True)
    names.set([*keys, f"checkout:{repository.checkout}"], name)
    names.set(former, "")
    return name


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
