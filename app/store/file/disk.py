"""Writes that survive a power cut, and what to tell the user when the disk refuses them."""

import errno
import fcntl
import os
import re
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ...domain.errors import DiskFull, Unavailable

CHECK_THE_DISK = "Check that its folder is on a working disk and that this user may read and write there."


class Signature(NamedTuple):
    """It changes whenever the file does."""

    inode: int
    size: int
    modified: int
    status_changed: int


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}.{suffix}")


def side_files(path: Path, suffix_pattern: str) -> list[Path]:
    name = re.compile(re.escape(f"{path.name}.") + suffix_pattern)
    return sorted(other for other in path.parent.iterdir() if name.fullmatch(other.name))


class OpenFile:
    """Open for reading until nothing refers to it. It stays the same file when another takes its name."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor).atexit = False  # a compaction at exit may still need it

    def fileno(self) -> int:
        return self._descriptor

    def read(self, offset: int, length: int) -> bytes:
        return os.pread(self._descriptor, length, offset)


def signature(path: Path) -> Signature | None:
    """None for a missing file."""
    try:
        stat = os.stat(path)
    except FileNotFoundError:
        return None
    return Signature(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def size(path: Path) -> int:
    found = signature(path)
    return found.size if found else 0


def full(path: Path) -> DiskFull:
    return DiskFull(f"The disk that holds {path} is full. Free some space, then try again.")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise full(path) from error
        advice = CHECK_THE_DISK
        if error.errno == errno.EBUSY:
            advice = "A file that is mounted by itself cannot be replaced. Mount its folder."
        failed = error.filename2 or error.filename or path
        raise Unavailable(f"Cannot use {failed}: {error.strerror}. {advice}") from error


def make_folder(folder: Path) -> None:
    for step in (*reversed(folder.parents), folder):
        if not step.is_dir():
            step.mkdir(exist_ok=True)
            _copy_owner(step, step.parent)
    # Also those that were there: whoever made them may have failed to sync. We can have made none on another disk.
    for above in folder.parents:
        if os.access(above, os.R_OK | os.W_OK) and above.stat().st_dev == folder.stat().st_dev:
            sync(above)


@contextmanager
def opened(path: Path, *, like: Path) -> Iterator[int]:
    """Open for writing. A new file is as private as `like`, or private to its owner if `like` is missing."""
    is_new = not path.exists()
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        if is_new:
            with suppress(OSError):
                os.fchmod(descriptor, like.stat().st_mode & 0o777 | 0o600)
            _copy_owner(path, like if like.exists() else path.parent)
        yield descriptor
    finally:
        os.close(descriptor)


def create(path: Path, *, like: Path) -> None:
    """Make an empty file, and its folder."""
    make_folder(path.parent)
    with opened(path, like=like):
        pass


def _copy_owner(path: Path, like: Path) -> None:
    # A command run as root in the server's container must not leave files that the server cannot write.
    if os.geteuid() == 0:
        with suppress(OSError):
            owner = like.stat()
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def write_at(descriptor: int, data: bytes | bytearray, offset: int) -> int:
    """Return the offset of the end. A nearly full disk takes part of a write without an error."""
    rest = memoryview(data)
    while rest:
        written = os.pwrite(descriptor, rest, offset)
        rest = rest[written:]
        offset += written
    return offset


def append(descriptor: int, data: bytes, offset: int, *, durable: bool) -> int:
    """Write all of `data` at the file's end, which is `offset`, or none of it."""
    try:
        end = write_at(descriptor, data, offset)
        if durable:
            flush(descriptor)
    except OSError:
        with suppress(OSError):
            os.ftruncate(descriptor, offset)
        raise
    return end


def remove(paths: Iterable[Path], folder: Path) -> None:
    """Remove those that exist. The sync is for earlier tries too, which may have failed before theirs."""
    for path in paths:
        path.unlink(missing_ok=True)
    sync(folder)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        flush(descriptor)
    finally:
        os.close(descriptor)


def flush(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's cache. Not every file system there has the call that does not."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):
                raise
    os.fsync(descriptor)


@contextmanager
def replacing(path: Path, pieces: Iterable[bytes], *, like: Path) -> Iterator[Signature | None]:
    """Write a new file, give the block its signature, and then put the new file in the old one's place in one step.

    The temporary name is fixed, so that the next write clears what a crash left. Hold the notebook's lock.
    """
    temporary = beside(path, "tmp")
    try:
        temporary.unlink(missing_ok=True)
        with opened(temporary, like=like) as descriptor:
            offset, waiting = 0, bytearray()
            for piece in pieces:
                waiting += piece
                # In a busy server, each system call is followed by a wait for the interpreter.
                if len(waiting) > 2**18:
                    offset = write_at(descriptor, waiting, offset)
                    waiting = bytearray()
            write_at(descriptor, waiting, offset)
            # The kernel's own stamps are too coarse to tell two quick rewrites of equal size apart.
            os.utime(descriptor, ns=(time.time_ns(),) * 2)
            flush(descriptor)
        yield signature(temporary)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    sync(path.parent)


def replace(path: Path, pieces: Iterable[bytes], *, like: Path) -> None:
    with replacing(path, pieces, like=like):
        pass
