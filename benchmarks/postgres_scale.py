"""PostgreSQL at scale over HTTP, beside the file store at 10,000 notes. They take turns; each figure is a median."""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
import timeit
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from app.config import DEFAULT_MODEL
from app.domain.filters import EVERY_NOTE
from app.domain.times import utc_now
from app.embedding.download import model_key
from app.search.candidates import Best, Candidate, Probe
from app.store.file import FileStore
from app.store.postgres import PostgresStore
from tests.postgres import sql

from . import corpus
from .postgres import postgres
from .server import Server, megabytes
from .speed import CALLS, LARGE, SMALL

# Each database, by its notebooks and the notes in each.
SHAPES = {"empty": (1, 0), "10,000 in one": (1, SMALL), "100,000 in one": (1, LARGE), "200,000 in 2,000": (2000, 100)}
TOP_K = 5


def embedded_notes(data: Path, count: int) -> list[Candidate]:
    """The corpus with its real vectors, in the order of writing. Each of its notes has one passage."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = corpus.copy_of(data, count, Path(scratch))
        store = FileStore(folder / "memory.json", folder / "MEMORY.md", model_key(DEFAULT_MODEL), utc_now, 1.0)
        with closing(store):
            anywhere = np.full(384, 384**-0.5, np.float32)
            probe = Probe(best=[Best(where=EVERY_NOTE, size=count, vector=anywhere)])
            found = store.notebook("default").candidates(probe)
    assert len(found) == count
    return sorted(found, key=lambda candidate: candidate.position)


def names(notebooks: int) -> list[str]:
    return ["default", *(f"user{number}" for number in range(1, notebooks))]


def database(server_url: str, data: Path, notebooks: int, each: int) -> str:
    """Loaded once. Where the notebooks hold more than the corpus, each note is in several."""
    name, base = f"notes_{notebooks}_of_{each}", server_url.rpartition("/")[0]
    if not sql(server_url, "SELECT 1 FROM pg_database WHERE datname = %s", [name]):
        draft = f"{base}/draft"
        print(f"Loading {name}, once.", file=sys.stderr)
        sql(server_url, "DROP DATABASE IF EXISTS draft")
        sql(server_url, "CREATE DATABASE draft")
        notes = embedded_notes(data, min(notebooks * each, LARGE)) if each else []
        with closing(PostgresStore(draft, model_key(DEFAULT_MODEL))) as store:
            store.notebooks()  # creates the tables
            # Building the graph in one go is much quicker than growing it note by note, so it stays empty for now.
            ((graph,),) = sql(draft, "SELECT pg_get_indexdef('ebbnote_passages_graph'::regclass)")
            sql(draft, f"DROP INDEX ebbnote_passages_graph; {graph} AND false")
            for number, notebook in enumerate(names(notebooks)):
                start = number * each % LARGE
                with store.notebook(notebook).transaction() as transaction:
                    for one in notes[start : start + each]:
                        transaction.put(one.note, [one.passage] if one.passage else [])
        sql(draft, f"SET maintenance_work_mem = '256MB'; DROP INDEX ebbnote_passages_graph; {graph}")
        sql(draft, "VACUUM ANALYZE")  # or autovacuum would do it during the measurement
        sql(server_url, f"ALTER DATABASE draft RENAME TO {name}")
    return f"{base}/{name}"


def timed(
    server: Server, route: str, notebooks: int, bodies: Sequence[dict[str, Any]]
) -> tuple[list[float], list[Any]]:
    """Each call goes to a notebook drawn at random, which is added to its reply."""
    times, replies = [], []
    for name, body in zip(random.Random(0).choices(names(notebooks), k=len(bodies)), bodies, strict=True):
        start = time.perf_counter()
        reply = server.call("POST", f"{route}?notebook={name}", body)
        times.append(1000 * (time.perf_counter() - start))
        assert not reply["warnings"], reply["warnings"]
        replies.append(reply | {"notebook": name})
    return times, replies


def measure(server: Server, notebooks: int, questions: list[str], notes: list[str]) -> dict[str, float]:
    server.call("POST", "/ask", {"q": questions[0]})
    start = 1000 * (time.perf_counter() - server.started)
    asks, _ = timed(server, "/ask", notebooks, [{"q": question} for question in questions])
    worker = megabytes(server.workers()[0], "VmRSS")
    # Words that few notes contain are the slow ones.
    words, _ = timed(server, "/ask", notebooks, [{"q": word} for word in ("walrus", "postgres", "6543") * 5])
    remembers, added = timed(server, "/remember", notebooks, [{"text": text} for text in notes])
    reads = time_reads(server, f"{added[0]['note']['id']}?notebook={added[0]['notebook']}")
    for reply in added:
        if reply["outcome"] == "added":
            server.call("DELETE", f"/forget/{reply['note']['id']}?notebook={reply['notebook']}")
    return {
        "start": start,
        "ask": statistics.median(asks),
        "ask p95": statistics.quantiles(asks, n=20)[-1],
        "ask a rare word": statistics.median(words),
        "remember": statistics.median(remembers),
        "worker": worker,
    } | reads


def time_reads(server: Server, note: str) -> dict[str, float]:
    paths = {"get": f"/notes/{note}", "weakest page": "/notes", "newest page": "/notes?sort=newest"}
    return {
        name: 1000 * statistics.median(timeit.repeat(partial(server.call, "GET", path), number=1, repeat=9))
        for name, path in (paths | {"heartbeat": "/heartbeat", "briefing": "/briefing"}).items()
    }


def hits(server: Server, questions: list[str], **filters: Any) -> tuple[list[set[str]], float]:
    times, replies = timed(server, "/ask", 1, [{"q": q, "top_k": TOP_K, **filters} for q in questions])
    return [{note["id"] for note in reply["notes"]} for reply in replies], statistics.median(times)


def compare(data: Path, url: str, questions: list[str], scratch: Path) -> dict[str, dict[str, float]]:
    """The two stores' replies from the same 100,000 notes, with no filter and with selective ones."""
    folder = corpus.copy_of(data, LARGE, scratch)
    notes = json.loads((folder / "memory.json").read_text())["notes"]
    holders = Counter(tag for note in notes for tag in note["tags"])
    tag = min(holders, key=lambda tag: abs(holders[tag] - 100))
    day = notes[0]["created"][:10]
    filters = {
        "no filter": {},
        f"a tag on {holders[tag]} notes": {"tag": [tag]},
        "one day": {"since": day, "until": day},
    }
    results = {}
    with Server(folder) as files, Server(scratch, EBBNOTE_DATABASE_URL=url) as rows:
        for name, where in filters.items():
            (theirs, _), (ours, milliseconds) = hits(files, questions, **where), hits(rows, questions, **where)
            shared = sum(len(one & other) for one, other in zip(ours, theirs, strict=True))
            results[name] = {
                "full replies, file": sum(len(found) == TOP_K for found in theirs),
                "full replies, postgres": sum(len(found) == TOP_K for found in ours),
                "% of the file store's hits": round(100 * shared / sum(map(len, theirs)), 1),
                "ask": round(milliseconds, 1),
            }
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    data, baseline = options.data, "file store, 10,000"
    questions, notes = corpus.questions(data, CALLS), corpus.texts(data, LARGE + 100)[LARGE:]
    with postgres() as database_server, tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        urls = {name: database(database_server.url, data, *shape) for name, shape in SHAPES.items()}
        rounds: dict[str, list[dict[str, float]]] = {name: [] for name in (baseline, *SHAPES)}
        for _ in range(options.rounds):
            with Server(corpus.copy_of(data, SMALL, scratch)) as server:
                rounds[baseline].append(measure(server, 1, questions, notes))
            for name, url in urls.items():
                with Server(scratch, EBBNOTE_DATABASE_URL=url) as server:
                    rounds[name].append(measure(server, SHAPES[name][0], questions, notes))
        results = {
            name: {figure: round(statistics.median(run[figure] for run in runs), 1) for figure in runs[0]}
            for name, runs in rounds.items()
        }
        for name, url in urls.items():
            results[name] |= {
                "ask / file store's": round(results[name]["ask"] / results[baseline]["ask"], 2),
                "worker / empty": round(results[name]["worker"] / results["empty"]["worker"], 3),
                "database": round(sql(url, "SELECT pg_database_size(current_database())")[0][0] / 2**20),
            }
        results |= compare(data, urls["100,000 in one"], questions, scratch)
    print("Times in ms, sizes in MB.", *(f"{name}: {figures}" for name, figures in results.items()), sep="\n")
    (corpus.RESULTS / "postgres-scale.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
