"""A disk that fails on request, and that can say what a power cut might leave of it at any moment.

It stands between the store and the real files of one folder, and records each call that changes them. Only a sync
makes a change certain: of a file's bytes by syncing the file, of its name by syncing its folder. Of the changes that
are not yet certain, a power cut may keep any, in any combination, and either half of a write.
"""

import errno
import itertools
import os
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from app.store.file import disk

FOLDER = None  # in place of a file's bytes


class Call(NamedTuple):
    kind: str  # create, mkdir, unlink, rename, write, truncate or sync
    target: object  # a file's number, or for the names in a folder its path
    detail: tuple = ()
    site: str = ""  # for a sync, where in the store it was asked for


class FaultyDisk:
    def __init__(self, root):
        self.root = root
        self.calls = []
        self.tries = 0
        self.refusals = 0
        self.fault = lambda attempt: None  # gives the errno, if any, with which that call fails
        self._numbers = itertools.count()
        self._files = {path: next(self._numbers) for path in read_tree(root)}
        self._start = dict(self._files), {self._files[path]: data for path, data in read_tree(root).items()}
        self._open = {}
        self._real = {name: getattr(os, name) for name in _PATCHED}

    @contextmanager
    def installed(self):
        with mock.patch.multiple(os, **{name: getattr(self, f"_{method}") for name, method in _PATCHED.items()}):
            yield self

    def power_cuts(self, moment, without_site=None):
        """Every tree of files that a cut after the first `moment` calls might leave."""
        names, contents = map(dict, self._start)
        unsure = {}
        for call in self.calls[:moment]:
            if call.kind != "sync":
                unsure.setdefault(call.target, []).append(call)
            elif call.site != without_site:
                for earlier in unsure.pop(call.target, ()):
                    if isinstance(call.target, Path):
                        _rename(names, earlier)
                    else:
                        contents[call.target] = _outcomes(contents.get(call.target, b""), earlier)[-1]
        renamings = [call for target, calls in unsure.items() if isinstance(target, Path) for call in calls]
        for kept in itertools.product((False, True), repeat=len(renamings)):
            left = dict(names)
            for call in itertools.compress(renamings, kept):
                _rename(left, call)
            paths = sorted(path for path in left if all(parent in left for parent in path.parents[:-1]))
            choices = [_versions(contents.get(left[path], b""), unsure.get(left[path], ())) for path in paths]
            for chosen in itertools.product(*choices):
                yield tuple(zip(paths, chosen, strict=True))

    def _inside(self, path):
        return Path(path).relative_to(self.root) if Path(path).is_relative_to(self.root) else None

    def _attempt(self):
        self.tries += 1
        if number := self.fault(self.tries):
            self.refusals += 1
            raise OSError(number, os.strerror(number))

    def _open_file(self, path, flags, *arguments, **options):
        name = self._inside(path)
        if name is None or name.suffix == ".lock":  # a lock file holds nothing, and is made again
            return self._real["open"](path, flags, *arguments, **options)
        if flags & os.O_CREAT and not os.path.exists(path):
            self._attempt()
            self._files[name] = next(self._numbers)
            self.calls.append(Call("create", name.parent, (name, self._files[name])))
        descriptor = self._real["open"](path, flags, *arguments, **options)
        self._open[descriptor] = name if os.path.isdir(path) else self._files[name]
        return descriptor

    def _close(self, descriptor):
        self._open.pop(descriptor, None)
        self._real["close"](descriptor)

    def _mkdir(self, path, *arguments):
        if name := self._inside(path):
            self._attempt()
            self._files[name] = next(self._numbers)
            self._start[1][self._files[name]] = FOLDER
            self.calls.append(Call("mkdir", name.parent, (name, self._files[name])))
        self._real["mkdir"](path, *arguments)

    def _unlink(self, path, **options):
        if (name := self._inside(path)) in self._files:
            self._attempt()
            del self._files[name]
            self.calls.append(Call("unlink", name.parent, (name,)))
        self._real["unlink"](path, **options)

    def _replace(self, source, target):
        if name := self._inside(target):
            self._attempt()
            self._files[name] = self._files.pop(self._inside(source))
            self.calls.append(Call("rename", name.parent, (name, self._files[name], self._inside(source))))
        self._real["replace"](source, target)

    def _pwrite(self, descriptor, data, offset):
        if descriptor not in self._open:
            return self._real["pwrite"](descriptor, data, offset)
        self._attempt()
        # A filling disk takes what fits, and refuses the next call.
        if self.fault(self.tries + 1) == errno.ENOSPC:
            data = data[: len(data) // 2 + 1]
        self.calls.append(Call("write", self._open[descriptor], (offset, bytes(data))))
        return self._real["pwrite"](descriptor, data, offset)

    def _ftruncate(self, descriptor, length):
        if descriptor in self._open:
            self._attempt()
            self.calls.append(Call("truncate", self._open[descriptor], (length,)))
        self._real["ftruncate"](descriptor, length)

    def _fsync(self, descriptor):
        if descriptor in self._open:
            self._attempt()
            caller = sys._getframe(1)
            while caller.f_code in (disk.flush.__code__, disk.sync.__code__):
                caller = caller.f_back
            site = f"{Path(caller.f_code.co_filename).name}:{caller.f_lineno}"
            self.calls.append(Call("sync", self._open[descriptor], site=site))


_PATCHED = {"open": "open_file"} | {
    name: name for name in ("close", "mkdir", "unlink", "replace", "pwrite", "ftruncate", "fsync")
}


def _rename(names, call):
    if call.kind == "unlink":
        names.pop(call.detail[0], None)
        return
    name, number, *former = call.detail
    names[name] = number
    for path in former:
        names.pop(path, None)


def _outcomes(data, call):
    """What one change may make of a file's bytes. The last is the whole change."""
    if call.kind == "truncate":
        return [data[: call.detail[0]].ljust(call.detail[0], b"\0")]
    offset, new = call.detail
    half = len(new) // 2
    parts = ((offset, new[:half]), (offset + half, new[half:]), (offset, new))
    return [data[:at].ljust(at, b"\0") + part + data[at + len(part) :] for at, part in parts]


def _versions(data, calls):
    versions = {data}
    for call in calls:
        versions |= {outcome for version in versions for outcome in _outcomes(version, call)}
    return versions


def read_tree(root):
    paths = sorted(path for path in root.rglob("*") if path.suffix != ".lock")
    return {path.relative_to(root): FOLDER if path.is_dir() else path.read_bytes() for path in paths}


def write_tree(root, tree):
    root.mkdir(exist_ok=True)
    for path, data in tree:
        if data is FOLDER:
            (root / path).mkdir()
        else:
            (root / path).write_bytes(data)
