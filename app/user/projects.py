"""The name of the project that a folder belongs to.

A project is named after its folder when it is first seen. The file `projects` then finds that name again by several
keys, such as the repository's remote. A line holds the hash of a key and a name, and a later line overrides an earlier.
"""

import fcntl
import hashlib
import os
import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from ..domain.note import MAX_PROJECT, clean_tags
from . import files

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")


_REMOTE = re.compile(r'^\s*\[remote\s+"([^"\n]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE | re.IGNORECASE)
_SUBMODULE_PATH = re.compile(r"^\s*path\s*=\s*(.+?)\s*$", re.MULTILINE)
# Both `scheme://user:password@host:port/path` and `user@host:path`.
_URL = re.compile(r"(?:[\w+]+://(?:.*@)?([^/:]+)(?::\d*)?/|(?:[^/]*@)?([^/:]+):)(.*)")
# Azure DevOps and Bitbucket put these in only one of a repository's two URLs.
_URL_FILLERS = {"", "v3", "_git", "scm"}


class Repository(NamedTuple):
    checkout: Path  # the top of the worktree that the folder is in
    git_folder: Path  # shared by all of its worktrees

    @property
    def main_folder(self) -> Path:
        """The folder that people know it by: `shop` for shop/.git and shop/.bare, and shop.git itself."""
        return self.git_folder.parent if self.git_folder.name.startswith(".") else self.git_folder

    @property
    def remote(self) -> str | None:
        """Its host and path, the same for every form of the URL, and with no credentials."""
        urls = dict(_REMOTE.findall(_text(self.git_folder / "config")))
        url = urls.get("origin", next(iter(urls.values()), "")).strip()
        if not url:
            return None
        if not url.startswith("file:") and (parts := _URL.fullmatch(url)):
            host = (parts[1] or parts[2]).removeprefix("ssh.").removeprefix("www.")
            path = [step for step in parts[3].split("/") if step not in _URL_FILLERS]
            return "/".join([host, *path]).lower().removesuffix(".git")
        return os.path.realpath(self.main_folder / url.removeprefix("file://")).removesuffix(".git").rstrip("/")

    @property
    def creation_stamp(self) -> str:
        """Unchanged by a move, and different in a new repository: git writes `description` once."""
        description = self.git_folder / "description"
        if not os.path.exists(description):
            return str(self.git_folder)
        status = description.stat()
        return f"{status.st_ino} {status.st_mtime_ns}"


def repository_of(folder: Path) -> Repository | None:
    """A submodule counts as the repository around it. A home folder kept in git does not claim all that is in it."""
    home = Path(os.path.realpath(os.path.expanduser("~")))
    for checkout in (folder, *folder.parents):
        if checkout == home:
            break
        if git_folder := _git_folder(checkout):
            outer = repository_of(checkout.parent) if checkout != checkout.parent else None
            return outer if outer and _is_submodule(checkout, outer) else Repository(checkout, git_folder)
    return None


def _git_folder(checkout: Path) -> Path | None:
    own = checkout / ".git"
    if link := _text(own).removeprefix("gitdir:").strip():  # a worktree or a submodule
        own = checkout / link
    elif not os.path.isdir(own):
        return checkout if _is_git_folder(checkout) else None
    shared = Path(os.path.realpath(own / _text(own / "commondir").strip()))
    # The git folder of a submodule lies inside that of the repository around it.
    return next((outer for outer in reversed(shared.parents) if _is_git_folder(outer)), shared)


def _is_git_folder(folder: Path) -> bool:
    return all(os.path.exists(folder / name) for name in ("HEAD", "objects", "refs"))


def _is_submodule(checkout: Path, outer: Repository) -> bool:
    paths = _SUBMODULE_PATH.findall(_text(outer.checkout / ".gitmodules"))
    return any(outer.checkout / path == checkout for path in paths)


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", errors="replace")
    except OSError:
        return ""


def project_of(folder: str | os.PathLike[str]) -> str | None:
    """None for the home folder and for a temporary one. The folder need not exist any more."""
    path = Path(os.path.realpath(folder))
    repository = repository_of(path)
    if not repository and _is_home_or_temporary(path):
        return None
    record = files.folder("DATA") / "projects"
    record.parent.mkdir(0o700, parents=True, exist_ok=True)
    with open(
        os.open(record, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+", encoding="utf-8", errors="replace"
    ) as file:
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
    local_keys = [f"created:{repository.creation_stamp}", f"folder:{main}"]
    # A remote that moves to another owner or host keeps its last name. A template's clone is given a new one.
    keys = [f"remote:{remote}", f"clone:{repository.creation_stamp} {Path(remote).name}"] if remote else local_keys
    owner = Path(remote or main).parent.name
    name = names.find(keys + local_keys) or names.unused(main, owner, is_repository=True)
    names.set([*keys, f"checkout:{repository.checkout}"], name)
    if remote:  # the next repository in this folder is another project
        names.set(local_keys, "")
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
    temporary = {Path(os.path.realpath(one)) for one in (*_TEMPORARY, os.environ.get("TMPDIR") or "/tmp")}
    home = Path(os.path.realpath(os.path.expanduser("~")))
    return path in (home, *home.parents, *temporary) or (path.parent in temporary and path.parent != home)


def _hashed(key: str) -> str:
    kind, _, value = key.partition(":")
    return f"{kind}:{hashlib.sha256(os.fsencode(value)).hexdigest()[:20]}"


def _readable(name: str) -> str:
    """As it stands in a tag."""
    return "".join(clean_tags(["".join(letter if letter.isprintable() else " " for letter in name)]))
