"""Many notebooks on the file store: 1,000 small ones for memory, and eight of 10,000 notes for speed too."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from . import corpus
from .server import Server
from .speed import median_ms

MEGABYTES = 256


def copy(data: Path, notes: int, count: int, scratch: Path) -> None:
    """Make the notebooks n0, n1 and so on."""
    (folder := scratch / "memory.notebooks").mkdir()
    for file in corpus.notebook(data, notes).glob("memory.json*"):
        for number in range(count):
            shutil.copy(file, folder / file.name.replace("memory", f"n{number}"))


def small_ones(data: Path, scratch: Path, count: int = 1000) -> bool:
    """Each is asked and told something, twice."""
    copy(data, 100, count, scratch)
    with Server(scratch) as server:
        for turn, question in enumerate(corpus.questions(data, 2 * count)):
            server.call("POST", f"/ask?notebook=n{turn % count}", {"q": question})
            server.call("POST", f"/remember?notebook=n{turn % count}", {"text": f"{turn}: {question}"})
        listed, peak = server.call("GET", "/notebooks")["notebooks"], server.megabytes()
    print(f"{len(listed):,} notebooks, {sum(each['notes'] for each in listed):,} notes: peak {peak:.0f} MB")
    return peak < MEGABYTES


def large_ones(data: Path, scratch: Path, count: int = 8) -> bool:
    copy(data, 10_000, count, scratch)
    questions = list(enumerate(corpus.questions(data, 300)))
    with Server(scratch) as server:
        one, all = (
            median_ms(server, [("POST", f"/ask?notebook=n{turn % asked}", {"q": q}) for turn, q in questions])
            for asked in (1, count)
        )
        peak = server.megabytes()
    print(f"An ask of one notebook: {one:.1f} ms; of {count} in turn: {all:.1f} ms; peak {peak:.0f} MB")
    return all <= 2 * one and peak < MEGABYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        passed = [large_ones(data, Path(first)), small_ones(data, Path(second))]
    sys.exit(False in passed)


if __name__ == "__main__":
    main()
