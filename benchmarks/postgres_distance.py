"""PostgreSQL 30 ms away, behind a counting relay on loopback: each request's round trips, bytes read and time."""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from tests.postgres import Relay

from . import corpus
from .postgres import postgres
from .postgres_scale import database
from .server import Server

ROUND_TRIP_SECONDS = 0.03
CALLS, IDLE_SECONDS = 20, 5
HOOK = {"strict": True, "passages": True, "project": "shop", "exclude": ["k3v9x2ma"]}


def cost(server: Server, relay: Relay, route: str, bodies: Sequence[Any], pause: float = 0) -> dict[str, float]:
    """A body of None makes a GET. Background work counts towards the requests."""
    trips, read, times = [relay.round_trips], [relay.bytes_read], []
    for body in bodies:
        time.sleep(pause)
        start = time.perf_counter()
        reply = server.call("GET" if body is None else "POST", route, body)
        times.append(1000 * (time.perf_counter() - start))
        time.sleep(2 * ROUND_TRIP_SECONDS)
        trips.append(relay.round_trips)
        read.append(relay.bytes_read)
        if isinstance(reply, dict) and reply.get("outcome") == "added":
            server.call("DELETE", f"/forget/{reply['note']['id']}")
        trips.append(relay.round_trips)
        read.append(relay.bytes_read)
    trips, read = ([after - before for before, after in zip(n[::2], n[1::2], strict=False)] for n in (trips, read))
    return {
        "most round trips": max(trips),
        "median KB": round(statistics.median(read) / 1000),
        "most KB": round(max(read) / 1000),
        "median ms": round(statistics.median(times)),
    }


def measure(url: str, questions: list[str], notes: list[str]) -> dict[str, dict[str, float]]:
    asks = {
        "ask": [{"q": q} for q in questions],
        "ask, filtered": [{"q": q, "tag": ["support"]} for q in questions],
        "ask, dated": [{"q": f"{q.rstrip('?')} last month?"} for q in questions],
        "ask, only a period": [{"q": f"What did I do {when}?"} for when in ("last week", "in March", "yesterday")],
        "ask, as a hook": [{"q": f"{note} {q}", **HOOK} for note, q in zip(notes, questions, strict=True)],
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Relay(url, ROUND_TRIP_SECONDS)) as relay,
        Server(Path(folder), EBBNOTE_DATABASE_URL=relay.url) as server,
    ):
        server.call("POST", "/ask", asks["ask"][0])
        server.wait_for_vectors()
        time.sleep(IDLE_SECONDS)  # the start has background work of its own
        results = {name: cost(server, relay, "/ask", bodies) for name, bodies in asks.items()}
        results["ask, after idling"] = cost(server, relay, "/ask", asks["ask"][:2], IDLE_SECONDS)
        results["remember"] = cost(server, relay, "/remember", [{"text": note} for note in notes])
        return results | {route: cost(server, relay, f"/{route}", [None] * 3) for route in ("heartbeat", "briefing")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--notes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    options = parser.parse_args()
    questions, notes = corpus.questions(options.data, CALLS), corpus.texts(options.data, 100_000 + CALLS)[-CALLS:]
    with postgres() as server:
        results = {n: measure(database(server.url, options.data, 1, n), questions, notes) for n in options.notes}
    for count, figures in results.items():
        print(f"{count:,} notes", *(f"  {name}: {costs}" for name, costs in figures.items()), sep="\n")
    (corpus.RESULTS / "postgres-distance.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
