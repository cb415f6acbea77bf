"""Finding the git repository of a folder. It reads git's own files, since starting git would delay every prompt."""

import glob
import os
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

_REMOTE = re.compile(r'^\s*\[remote\s+"([^"\n]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE | re.IGNORECASE)
_SUBMODULE_PATH = re.compile(r"^\s*path\s*=\s*(.+?)\s*$", re.MULTILINE)
# Both `scheme://user:password@host:port/path` and `user@host:path`.
_URL = re.compile(r"(?:[\w+]+://(?:.*@)?([^/:]+)(?::\d*)?/|(?:[^/]*@)?([^/:]+):)(.*)")
# Azure DevOps and Bitbucket put these in only one of a repository's two URLs.
_URL_FILLERS = {"", "v3", "_git", "scm"}
_SSH_SETTING = re.compile(r"^[ \t]*(host|match|hostname|include)[ \t=]+([^#\n]+)", re.MULTILINE | re.IGNORECASE)
_MOST_STEPS = 4  # through clones of clones, and files that include others. Either may form a circle.


class Repository(NamedTuple):
    checkout: Path  # the top of the worktree that the folder is in
    git_folder: Path  # shared by all of its worktrees

    @property
    def main_folder(self) -> Path:
        """The folder that people know it by: `shop` for shop/.git and shop/.bare, and shop.git itself."""
        return self.git_folder.parent if self.git_folder.name.startswith(".") else self.git_folder

    @property
    def remotes(self) -> list[str]:
        """Its remote's host and path, the same for every form of the URL, and with no credentials.

        A host that is an ssh alias gives a second, with the host that it stands for.
        """
        urls = self._urls
        url = urls.get("origin", next(iter(urls.values()), "")).strip()
        if not url:
            return []
        if not url.startswith("file:") and (parts := _URL.fullmatch(url)):
            named = parts[1] or parts[2]
            hosts = [named] if url.startswith("http") else [named, *_ssh_host_names(named)[:1]]
            hosts = [host.removeprefix("ssh.").removeprefix("www.") for host in hosts]
            path = [step for step in parts[3].split("/") if step not in _URL_FILLERS]
            return ["/".join([host, *path]).lower().removesuffix(".git") for host in hosts]
        return [os.path.realpath(self.main_folder / url.removeprefix("file://")).removesuffix(".git").rstrip("/")]

    @property
    def lineage(self) -> list["Repository"]:
        """Itself, after the repositories on this machine that it was cloned from."""
        found = [self]
        while len(found) < _MOST_STEPS and (origin := found[0]._origin):
            found.insert(0, origin)
        return found

    @property
    def made(self) -> int:
        """In nanoseconds, or 0 if that is not known."""
        description = self.git_folder / "description"
        return description.stat().st_mtime_ns if os.path.exists(description) else 0

    @property
    def stamps(self) -> list[str]:
        """What tells it from a new repository in its place: git writes `description` once.

        The first outlasts a move, and the second a mount or a restore that gives files new numbers.
        """
        if not (made := self.made):
            return [str(self.git_folder)]
        return [f"{(self.git_folder / 'description').stat().st_ino} {made}", f"{self.git_folder} {made}"]

    @property
    def _urls(self) -> dict[str, str]:
        return dict(_REMOTE.findall(_text(self.git_folder / "config")))

    @property
    def _origin(self) -> "Repository | None":
        """One that is younger than the clone has only taken the place of the clone's origin."""
        if "origin" not in self._urls or not os.path.isabs(path := next(iter(self.remotes), "")):
            return None
        found = (Repository(one, git) for one in map(Path, (path, f"{path}.git")) if (git := _git_folder(one)))
        return next((one for one in found if not one.made > self.made > 0), None)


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


def _ssh_host_names(alias: str, config: str = "config", depth: int = 0) -> list[str]:
    """What the user's ssh settings say that it stands for. ssh takes the first."""
    found, applies = list[str](), True
    paths = glob.glob(os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(config)))
    for setting, value in _SSH_SETTING.findall("\n".join(_text(Path(path)) for path in sorted(paths))):
        setting, values = setting.lower(), value.replace('"', "").split()
        if setting in ("host", "match"):
            matching = [pattern for pattern in values if fnmatch(alias, pattern.removeprefix("!"))]
            applies = setting == "host" and bool(matching) and not any(one.startswith("!") for one in matching)
        elif applies and setting == "hostname":
            found += [name.replace("%h", alias) for name in values]
        elif applies and depth < _MOST_STEPS:
            found += [name for included in values for name in _ssh_host_names(alias, included, depth + 1)]
    return found


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", errors="replace")
    except OSError:
        return ""
