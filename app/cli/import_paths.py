"""The files that `ebbnote import` reads: those named, those in folders, and those that an index links to."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..api.text import counted
from ..domain.errors import Invalid
from ..formats import Batch, NotNotes
from ..service import Memory, import_export

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".md", ".markdown", ".txt")
_EXAMPLES = 5


class _File(NamedTuple):
    path: Path
    name: str  # from the folder that was named; it becomes the source of Markdown notes
    was_named: bool = False


def gather(
    memory: Memory, paths: Sequence[Path], report: Callable[[int, int], None]
) -> tuple[dict[str, Batch], list[str]]:
    """Each file's notes by its path, and warnings. One broken file fails them all."""
    batches: dict[str, Batch] = {}
    passed_over: list[Path] = []
    followed: list[Path] = []
    unreached: list[Path] = []
    waiting = deque({file.path.resolve(): file for path in paths for file in _files(path, passed_over)}.values())
    seen = {file.path.resolve() for file in waiting}
    while waiting:
        report(len(seen) - len(waiting), len(seen))
        file = waiting.popleft()
        batch = _read(memory, file)
        if batch is None:
            passed_over.append(file.path)
            continue
        batches[str(file.path)] = batch
        for link in batch.links:
            path = file.path.parent / link.replace("\0", "")
            target = Path(os.path.realpath(path))
            if target in seen:
                continue
            # An index may come from anyone, so it does not get to choose files outside its own folder.
            if target.is_relative_to(file.path.parent.resolve()) and os.path.isfile(target):
                seen.add(target)
                followed.append(path)
                waiting.append(_File(path, link))
            else:
                unreached.append(path)
    if not batches:
        raise Invalid(f"There is no file of notes in {paths[0]}. Ebbnote looks at {', '.join(_SUFFIXES)} files.")
    return batches, [
        *_listed("Also read {} that an index links to", followed),
        *_listed("Did not read {} that an index links to, missing or outside its folder", unreached),
        *_listed("Passed over {} of other kinds", passed_over),
    ]


def _files(path: Path, passed_over: list[Path]) -> Iterator[_File]:
    if not path.is_dir():
        yield _File(path, "" if str(path) == "-" else path.name, was_named=True)
        return
    for folder, folders, names in os.walk(path, onerror=_raise):
        left = [name for name in folders if name.startswith(".") or name == "node_modules"]
        passed_over += [Path(folder, name) for name in folders if name in left or Path(folder, name).is_symlink()]
        folders[:] = sorted(set(folders) - set(left))
        for file in (Path(folder, name) for name in sorted(names)):
            if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".") and file.is_file():
                yield _File(file, file.relative_to(path).as_posix())
            else:
                passed_over.append(file)


def _raise(error: OSError) -> None:
    raise error


def _read(memory: Memory, file: _File) -> Batch | None:
    data = sys.stdin.buffer.read() if str(file.path) == "-" else file.path.read_bytes()
    try:
        return import_export.read(memory, data, name=file.name)
    except Invalid as error:
        if isinstance(error, NotNotes) and not file.was_named:
            return None
        raise Invalid(f"{file.path}: {error} Nothing was imported.") from error


def _listed(what: str, paths: Sequence[Path]) -> list[str]:
    examples = ", ".join(map(str, paths[:_EXAMPLES])) + (" and others" if len(paths) > _EXAMPLES else "")
    return [f"{what.format(counted(len(paths), 'file'))}: {examples}."] if paths else []
