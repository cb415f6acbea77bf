"""Finding the git repository of a folder. It reads git's own files, since starting git would delay every prompt."""

import os
import re
from pathlib import Path
from typing import NamedTuple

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
        urls: dict[str, str] = dict(_REMOTE.findall(_text(self.git_folder / "config")))
        url = urls.get("origin", next(iter(urls.values()), "")).strip()
        if not url:
            return None
        if not url.startswith("file:") and (parts := _URL.fullmatch(url)):
            host = (parts[1] or parts[2]).removeprefix("ssh.").removeprefix("www.")
            path = [step for step in parts[3].split("/") if step not in _URL_FILLERS]
            return "/".join([host, *path]).lower().removesuffix(".git")
        return os.path.realpath(self.main_folder / url.removeprefix("file://")).removesuffix(".git").rstrip("/")

    @property
    def stamps(self) -> list[str]:
        """What tells it from a new repository in its place: git writes `description` once.

        The first outlasts a move, and the second a mount or a restore that gives files new numbers.
        """
        description = self.git_folder / "description"
        if not os.path.exists(description):
            return [str(self.git_folder)]
        status = description.stat()
        return [f"{status.st_ino} {status.st_mtime_ns}", f"{self.git_folder} {status.st_mtime_ns}"]


def resolved(folder: str | os.PathLike[str]) -> Path:
    """A transcript may come from Windows, and its folder must not be read as one inside the working folder."""
    name = os.fspath(folder).replace("\0", "")
    return Path(os.path.realpath("/" + name.replace("\\", "/") if re.match(r"[A-Za-z]:[\\/]", name) else name))


def repository_of(folder: Path) -> Repository | None:
    """A submodule counts as the repository around it. A home folder kept in git does not claim all that is in it."""
    home = resolved(os.path.expanduser("~"))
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
    own = Path(os.path.realpath(own))
    shared = own.parent.parent if link and own.parent.name == "worktrees" else own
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
