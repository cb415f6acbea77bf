"""Two servers remember, review and forget on one database, which crashes midway. Fails if any write went astray."""

import argparse
import itertools
import json
import random
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tests.postgres import new_database

from .corpus import RESULTS
from .postgres import postgres
from .server import Server

CLIENTS = 8
PATIENCE = 60  # seconds for which a client repeats one request


class Client:
    """Repeats each request until it is answered, and keeps what was acknowledged."""

    def __init__(self, number: int, server: Server) -> None:
        self._number, self._server = number, server
        self.remembered: set[tuple[str, str]] = set()  # text and id
        self.forgotten: set[str] = set()
        self.reviews: Counter[str] = Counter()
        self.doubtful_reviews: Counter[str] = Counter()
        self.acknowledged: list[float] = []  # when
        self.refused: list[float] = []  # how long each took

    def work(self, stop: threading.Event) -> None:
        chance = random.Random(self._number)
        for step in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            # Every client tells this same note at about the same time, through either server.
            shared = self._remember(f"Invoice {step} is due in May")
            own = self._remember(f"Client {self._number} shipped parcel {step}")
            self.doubtful_reviews[shared] += self._send("POST", f"/review/{shared}")[1]
            self.reviews[shared] += 1
            if chance.random() < 0.5:
                self._send("DELETE", f"/forget/{own}")
                self.forgotten.add(own)
        self._server.hang_up()

    def _remember(self, text: str) -> str:
        id: str = self._send("POST", "/remember", {"text": text})[0]["note"]["id"]
        self.remembered.add((text, id))
        return id

    def _send(self, method: str, path: str, body: Any = None) -> tuple[Any, int]:
        """The reply, and how many attempts before it may have been committed."""
        doubtful, deadline = 0, time.monotonic() + PATIENCE
        while (start := time.monotonic()) < deadline:
            status, reply = self._server.send(method, path, body)
            if status < 300 or (status == 404 and method == "DELETE" and doubtful):
                self.acknowledged.append(time.monotonic())
                return json.loads(reply), doubtful
            assert status == 503, f"{method} {path} gave {status}: {reply!r}"
            self.refused.append(time.monotonic() - start)
            doubtful += b"may or may not" in reply
            time.sleep(0.1)
        raise SystemExit("Service did not resume.")


def faults(clients: list[Client], notes: list[dict[str, Any]]) -> dict[str, int]:
    stored = {note["id"]: note for note in notes}
    told = set().union(*(client.remembered for client in clients))
    forgotten = set().union(*(client.forgotten for client in clients))
    reviews = sum((client.reviews for client in clients), Counter[str]())
    doubtful = sum((client.doubtful_reviews for client in clients), Counter[str]())
    counted = {id: note["review_count"] for id, note in stored.items()}
    return {
        "lost notes": sum(id not in forgotten and stored.get(id, {}).get("text") != text for text, id in told),
        "duplicates": len(notes) - len({note["text"] for note in notes}),
        "notes that nobody was told of": len(stored.keys() - {id for _, id in told}),
        "forgotten notes that came back": len(forgotten & stored.keys()),
        "lost reviews": sum(max(0, reviews[id] - count) for id, count in counted.items()),
        "extra reviews": sum(max(0, count - reviews[id] - doubtful[id]) for id, count in counted.items()),
    }


def watch_health(servers: list[Server], stop: threading.Event) -> list[tuple[int, float]]:
    checks = []
    while not stop.wait(0.1):
        for server in servers:
            start = time.monotonic()
            checks.append((server.send("GET", "/health")[0], time.monotonic() - start))
    for server in servers:
        server.hang_up()
    return checks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="of work before the crash, of outage, and after it")
    seconds, stop = parser.parse_args().seconds, threading.Event()
    with (
        postgres() as database,
        new_database(database.url) as url,
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder), EBBNOTE_DATABASE_URL=url) as one,
        Server(Path(folder), EBBNOTE_DATABASE_URL=url) as other,
        ThreadPoolExecutor(CLIENTS + 1) as threads,
    ):
        for server in (one, other):
            server.call("GET", "/health")
        clients = [Client(number, (one, other)[number % 2]) for number in range(CLIENTS)]
        working = [threads.submit(client.work, stop) for client in clients]
        health = threads.submit(watch_health, [one, other], stop)
        try:
            time.sleep(seconds)
            database.stop("immediate")
            try:
                time.sleep(seconds)
            finally:
                database.start()
            back = time.monotonic()
            time.sleep(seconds)
        finally:
            stop.set()
        for work in working:
            work.result()
        found = faults(clients, one.call("GET", "/export")["notes"])
    found["failed health checks"] = sum(status != 200 for status, _ in health.result())
    acknowledged = [when for client in clients for when in client.acknowledged]
    refused = [taken for client in clients for taken in client.refused]
    results = found | {
        "writes before the crash": sum(when < back for when in acknowledged),
        "writes after it": sum(when >= back for when in acknowledged),
        "503s": len(refused),
        "slowest 503, s": round(max(refused, default=0), 2),
        "slowest health check, s": round(max(taken for _, taken in health.result()), 2),
        "until every client wrote again, s": round(
            max(min(t for t in c.acknowledged if t >= back) for c in clients) - back, 2
        ),
    }
    print(json.dumps(results, indent=1))
    (RESULTS / "postgres-restart.json").write_text(json.dumps(results, indent=1))
    if any(found.values()):
        raise SystemExit("The checks above that are not 0 failed.")


if __name__ == "__main__":
    main()
