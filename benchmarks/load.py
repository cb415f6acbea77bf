"""32 clients make mixed calls on 10,000 notes while the LLM stalls and files are imported. Nothing may be lost."""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from tests.fake_provider import FakeProvider, stall

from . import corpus
from .server import EBBNOTE, Server

CLIENTS = 32
MIX = {"ask": 45, "remember": 20, "health": 10, "review": 12, "get": 5, "list": 3, "heartbeat": 3, "forget": 2}
WRITES = ("remember", "review", "forget")
IMPORTS, IMPORTED = 2, 5000
MOST_CALLS = 50_000  # for each client


class Client:
    """Calls without a pause, and keeps track of what it was promised."""

    def __init__(self, server: Server, number: int, questions: list[str]) -> None:
        self._server, self._number, self._questions = server, number, questions
        self._chance = random.Random(number)
        self.reviews: dict[str, int] = {}
        self.forgotten: set[str] = set()
        self.times: dict[str, list[float]] = defaultdict(list)
        self.failures: Counter[str] = Counter()

    def run(self, until: float) -> None:
        for count in range(MOST_CALLS):
            if time.monotonic() > until:
                break
            kind = self._chance.choices(list(MIX), list(MIX.values()))[0]
            self._call(kind if self.reviews else "remember", count)
        self._server.hang_up()

    def _call(self, kind: str, count: int) -> None:
        question, id = self._chance.choice(self._questions), self._chance.choice(list(self.reviews) or [""])
        request: tuple[Any, ...] = {
            "ask": ("GET", f"/ask?q={quote(question)}"),
            "remember": ("POST", "/remember", {"text": f"Client {self._number}, call {count}: {question}"}),
            "health": ("GET", "/health"),
            "review": ("POST", f"/review/{id}"),
            "get": ("GET", f"/notes/{id}"),
            "list": ("GET", "/notes"),
            "heartbeat": ("GET", "/heartbeat"),
            "forget": ("DELETE", f"/forget/{id}"),
        }[kind]
        start = time.perf_counter()
        status, reply = self._server.send(*request)
        self.times[kind].append(time.perf_counter() - start)
        if status >= 300:
            self.failures[f"{kind}: {status} {reply[:200]!r}"] += 1
        elif kind == "remember":
            self.reviews[json.loads(reply)["note"]["id"]] = 0
        elif kind == "review":
            self.reviews[id] += 1
        elif kind == "forget":
            del self.reviews[id]
            self.forgotten.add(id)


def run_imports(server: Server, texts: list[str], seconds: float) -> int:
    """Each import's vectors are made in the background for long after it has replied."""
    imported = 0
    for start in range(0, len(texts), IMPORTED):
        time.sleep(seconds / 20)
        imported += server.call("POST", "/import", {"notes": corpus.records(texts[start : start + IMPORTED])})[
            "imported"
        ]
        server.hang_up()
        time.sleep(seconds / IMPORTS - seconds / 10)
    return imported


def idle_seconds() -> float:
    """Of all the machine's cores together."""
    return float(Path("/proc/uptime").read_text().split()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--release", type=Path, default=EBBNOTE, help="another release's `ebbnote`, to run instead")
    options = parser.parse_args()
    questions = corpus.questions(options.data, 500)
    to_import = corpus.texts(options.data, 10_000 + IMPORTS * IMPORTED)[10_000:]
    with tempfile.TemporaryDirectory() as scratch, FakeProvider(stall()) as provider:
        folder = corpus.copy_of(options.data, 10_000, Path(scratch), options.release)
        with Server(folder, options.release, **provider.environ()) as server, ThreadPoolExecutor(CLIENTS + 1) as pool:
            before = server.call("GET", "/stats")["notes"]
            clients = [Client(server, number, questions) for number in range(CLIENTS)]
            idle_before, until = idle_seconds(), time.monotonic() + options.seconds
            running = [pool.submit(client.run, until) for client in clients]
            importing = pool.submit(run_imports, server, to_import, options.seconds)
            memory = []
            for _ in range(10):
                time.sleep(options.seconds / 10)
                memory.append(round(server.megabytes("VmRSS")))
            for future in running:
                future.result()
            imported, peak = importing.result(), server.megabytes()
            idle = (idle_seconds() - idle_before) / (time.monotonic() - until + options.seconds)
        stored = {note["id"]: note for note in json.loads((folder / "memory.json").read_bytes())["notes"]}

    promised = {id: count for client in clients for id, count in client.reviews.items()}
    lost = sum(stored.get(id, {}).get("review_count") != count for id, count in promised.items())
    back = sum(id in stored for client in clients for id in client.forgotten)
    unaccounted = len(stored) - (before + imported + len(promised))
    failures = sum((client.failures for client in clients), Counter())
    times = {kind: 1000 * np.concatenate([client.times[kind] for client in clients]) for kind in MIX}
    for kind, taken in times.items():
        print(f"{kind:10}{len(taken):7} calls  p50, p99, max: {np.percentile(taken, [50, 99, 100]).round()} ms")
    # A client calls again at once, so the mean wait is the number of clients over the rate, whatever the server does.
    rate = sum(map(len, times.values())) / options.seconds
    print(f"{rate:.0f} calls a second, so {1000 * CLIENTS / rate:.0f} ms a call; {idle:.2f} cores were idle")
    ratio = np.median(np.concatenate([times[kind] for kind in WRITES])) / np.median(times["ask"])
    print(f"A write's median is {ratio:.1f} times an ask's")
    print(f"Memory in tenths of the run: {memory} MB; peak {peak:.0f} MB, with {len(stored):,} notes at the end")
    print(f"Imported {imported}; lost {lost}; forgotten but back {back}; unaccounted {unaccounted}")
    print(f"Failed calls: {dict(failures) or 0}")
    is_slow = ratio > 3 or max(times["ask"].max(), times["health"].max()) > 1000
    sys.exit(bool(lost or back or unaccounted or failures or peak >= 256 or is_slow))


if __name__ == "__main__":
    main()
