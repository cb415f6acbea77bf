"""How much longer everyday calls take at 100,000 notes than at 10,000, on both curves, and the peak memory at each."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from . import corpus
from .server import EBBNOTE, Server

MEGABYTES = {10_000: 165, 100_000: 240}
MOST_TIMES = 4
CALLS, ADDS = 60, 5


def medians(acts: list[Callable[[], object]], turns: int) -> list[float]:
    """In ms. The acts take turns, so that a busy moment slows them alike."""
    times = defaultdict(list)
    for _ in range(turns):
        for act in acts:
            start = time.perf_counter()
            act()
            times[act].append(time.perf_counter() - start)
    return [1000 * statistics.median(times[act]) for act in acts]


def send(server: Server, *request: Any) -> None:
    status, reply = server.send(*request)
    assert status == 200, reply[:300]


def requests(server: Server, question: str) -> dict[str, tuple[Any, ...]]:
    ids = [note["id"] for note in server.call("GET", "/notes?sort=newest")["notes"]]
    return {
        "get": ("GET", f"/notes/{ids[0]}"),
        "list": ("GET", "/notes"),
        "newest one": ("GET", "/notes?sort=newest&limit=1"),
        "heartbeat": ("GET", "/heartbeat"),
        "briefing": ("GET", "/briefing"),
        "dashboard": ("GET", "/"),
        "strict ask": ("POST", "/ask", {"q": question, "strict": True}),
        "with project, exclude": ("POST", "/ask", {"q": question, "strict": True, "project": "p", "exclude": ids}),
    }


def add(folder: Path) -> None:
    command = [str(EBBNOTE), "add", f"A note that was added at {time.time()}"]
    subprocess.run(
        command, env=os.environ | {"EBBNOTE_PATH": str(folder / "memory.json")}, check=True, capture_output=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    (question,), rows = corpus.questions(data, 1), {}
    with tempfile.TemporaryDirectory() as scratch:
        folders = [corpus.copy_of(data, count, Path(scratch)) for count in MEGABYTES]
        with ExitStack() as stack:
            servers = {server: requests(server, question) for server in map(stack.enter_context, map(Server, folders))}
            for curve in ("classic", "adaptive"):
                for server in servers:
                    server.call("PATCH", "/settings", {"curve": curve})
                for name in next(iter(servers.values())):
                    acts: list[Callable[[], object]] = [partial(send, one, *servers[one][name]) for one in servers]
                    rows[f"{name}, {curve}"] = medians(acts, CALLS)
            for server in servers:
                added = server.call("POST", "/remember", {"text": question})["note"]["id"]
                server.call("DELETE", f"/forget/{added}")
            peaks = [server.megabytes() for server in servers]
        rows["ebbnote add"] = medians([partial(add, folder) for folder in folders], ADDS)
    for name, (small, large) in rows.items():
        print(f"{name:32}{small:8.1f}{large:8.1f} ms{large / small:6.1f} times")
    print(f"Peak memory, with a forget: {peaks[0]:.0f} and {peaks[1]:.0f} MB")
    is_too_slow = any(large > MOST_TIMES * small for name, (small, large) in rows.items())
    sys.exit(is_too_slow or any(peak > most for peak, most in zip(peaks, MEGABYTES.values(), strict=True)))


if __name__ == "__main__":
    main()
