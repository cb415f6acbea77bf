"""`ebbnote import` with embeddings off: against the last release, as the file grows, and on a long history.

The transcripts are shaped like Claude Code's. Their prompts and replies are those of data/real, and the rest, about
98% of the bytes, is tools' calls and output.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from app import Memory

from . import corpus
from .server import EBBNOTE

MB = 10**6
_PARSE_ONLY = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
"""
# A child's peak includes its parent's size at the fork, so a small process starts it and reports for it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), peak {self.megabytes:.0f} MB in one process"


def measured(command: list[Any], home: Path) -> Cost:
    env = {"PATH": os.environ["PATH"], "HOME": home, "EBBNOTE_PATH": home / "memory.json", "EBBNOTE_EMBEDDINGS": "off"}
    done = subprocess.run([sys.executable, "-c", _MEASURE, *command], env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def imported(path: Path, program: Path = EBBNOTE) -> Cost:
    with tempfile.TemporaryDirectory() as home:
        return measured([program, "import", path], Path(home))


def notes_file(texts: list[str], folder: Path) -> Path:
    """Dated over two years, with no tags or score, as a list that another tool wrote."""
    chance, now = random.Random(0), int(time.time())
    path = folder / f"notes-{len(texts)}.json"
    path.write_text(json.dumps([{"text": text, "created": now - chance.randrange(730 * 86_400)} for text in texts]))
    return path


def transcript(number: int, exchanges: list[dict[str, str]], code: str, chance: random.Random) -> Iterator[str]:
    session, parent = str(uuid.UUID(int=number)), None
    start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)
    said: list[tuple[str, Any, dict[str, Any]]] = []
    for exchange in exchanges:
        said.append(("user", exchange["prompt"], {}))
        for _ in range(chance.randrange(17)):
            at = chance.randrange(len(code))
            output = code[at : at + int(chance.lognormvariate(7.5, 1.2))]
            call = {"type": "tool_use", "id": "toolu_1", "name": "Read", "input": {"file_path": "/home/ann/shop/a.py"}}
            result = {"tool_use_id": "toolu_1", "type": "tool_result", "content": output}
            said += [("assistant", [call], {}), ("user", [result], {"toolUseResult": {"file": {"content": output}}})]
        said.append(("assistant", [{"type": "text", "text": exchange["reply"]}], {}))
    for step, (role, content, more) in enumerate(said):
        id = str(uuid.UUID(int=chance.getrandbits(128)))
        line = {"parentUuid": parent, "isSidechain": False, "type": role, "message": {"role": role, "content": content}}
        line |= {"uuid": id, "timestamp": (start + timedelta(seconds=step)).isoformat(), **more}
        line |= {"cwd": f"/home/ann/project-{number % 10}", "sessionId": session}
        yield json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n"
        parent = id


def write_history(data: Path, size: int, folder: Path) -> int:
    """Return how many exchanges it holds."""
    people = [json.loads(path.read_bytes()) for path in sorted((data / "real").glob("*.json"))]
    exchanges = cycle([one for person in people for chat in person["conversations"] for one in chat["exchanges"]])
    code = "".join(path.read_text("utf-8") for path in sorted(Path(json.__file__).parents[1].glob("*.py")))
    chance, written, total = random.Random(0), 0, 0
    folder.mkdir()
    for number in count():
        if written >= size:
            break
        some = list(islice(exchanges, chance.randrange(1, 30)))
        text = "".join(transcript(number, some, code, chance))
        written += (folder / f"{uuid.UUID(int=number)}.jsonl").write_bytes(text.encode())
        total += len(some)
    return total


def against_release(texts: list[str], release: Path, scratch: Path) -> None:
    path = notes_file(texts, scratch)
    ours, theirs = imported(path), imported(path, release)
    print(f"{len(texts):,} notes: {ours}. The release: {theirs}. Ratio {ours.seconds / theirs.seconds:.2f}")


def growth(texts: list[str], scratch: Path) -> None:
    small, large = (imported(notes_file(some, scratch)) for some in (texts[: len(texts) // 10], texts))
    ratio = large.seconds / small.seconds / 10
    print(f"{len(texts):,} notes: {large}. A tenth of them: {small}. Ratio for each note {ratio:.2f}")


def history(data: Path, size: int, scratch: Path) -> None:
    exchanges = write_history(data, size, folder := scratch / "transcripts")
    os.sync()
    parsing = measured([sys.executable, "-c", _PARSE_ONLY, folder], scratch)
    with ThreadPoolExecutor() as pool:
        start, importing = time.perf_counter(), pool.submit(measured, [EBBNOTE, "import", folder], scratch)
        wait_for_conversations(scratch, len(list(folder.iterdir())), importing.done)
        searchable, whole = time.perf_counter() - start, importing.result()
    print(f"{size // MB:,} MB of transcripts, {exchanges:,} exchanges. Parsing only: {parsing}.")
    print(f"  All searchable after {searchable:.1f} s. Ratio {searchable / parsing.seconds:.2f}")
    print(f"  To the end, with notes drawn: {whole}. Ratio {whole.seconds / parsing.seconds:.2f}")
    print(f"  A second import: {measured([EBBNOTE, 'import', folder], scratch)}")


def wait_for_conversations(home: Path, count: int, has_ended: Callable[[], bool]) -> None:
    with Memory(path=home / "memory.json") as memory:
        while memory.conversations(limit=1).total < count and not has_ended():
            time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help="Run only these of: release, growth, history.")
    parser.add_argument("--release", type=Path, help="The `ebbnote` command of the last release.")
    parser.add_argument("--scale", type=float, default=1, help="A share of 6,000 notes, 100,000 notes and 1 GB.")
    given = parser.parse_args()
    os.environ["EBBNOTE_EMBEDDINGS"] = "off"
    names = given.names or ["release", "growth", "history"]
    with tempfile.TemporaryDirectory() as scratch:
        if "release" in names and given.release:
            against_release(corpus.texts(given.data, int(6000 * given.scale)), given.release, Path(scratch))
        if "growth" in names:
            growth(corpus.texts(given.data, int(100_000 * given.scale)), Path(scratch))
        if "history" in names:
            history(given.data, int(1000 * MB * given.scale), Path(scratch))


if __name__ == "__main__":
    main()
