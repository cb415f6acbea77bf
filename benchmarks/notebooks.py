"""The file store's peak memory while 1,000 notebooks of 100 notes are each asked and told something, twice."""

import argparse
import sys
import tempfile
from pathlib import Path

from . import corpus
from .server import Server

NOTEBOOKS = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    files = [path for path in corpus.notebook(data, 100).iterdir() if path.suffix in (".json", ".vectors")]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "memory.notebooks")
        folder.mkdir()
        for number in range(NOTEBOOKS):
            for file in files:
                (folder / file.name.replace("memory", f"n{number}")).write_bytes(file.read_bytes())
        with Server(Path(scratch)) as server:
            for turn, question in enumerate(corpus.questions(data, 2 * NOTEBOOKS)):
                server.call("POST", f"/ask?notebook=n{turn % NOTEBOOKS}", {"q": question})
                server.call("POST", f"/remember?notebook=n{turn % NOTEBOOKS}", {"text": f"{turn}: {question}"})
            listed, peak = server.call("GET", "/notebooks")["notebooks"], server.megabytes()
    print(f"{len(listed):,} notebooks, {sum(each['notes'] for each in listed):,} notes: peak {peak:.0f} MB")
    sys.exit(peak >= 256)


if __name__ == "__main__":
    main()
