"""A PostgreSQL of the benchmarks' own, with default settings. `python -m benchmarks.postgres DATA` measures recall."""

import argparse
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.postgres import SERVER_USER, Server, find_binaries, new_database

from . import recall
from .corpus import RESULTS


@contextmanager
def postgres() -> Iterator[Server]:
    """Its files are kept in benchmarks/results/postgres, since loading them takes minutes."""
    binaries, folder = find_binaries(), (RESULTS / "postgres").absolute()
    if binaries is None:
        raise SystemExit("No PostgreSQL with pgvector was found. Set EBBNOTE_TEST_POSTGRES_BIN to its initdb's folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if SERVER_USER:
        shutil.chown(folder, SERVER_USER)
    server = Server(binaries, folder)
    server.start()
    try:
        yield server
    finally:
        server.stop("fast")


def main() -> None:
    parser = argparse.ArgumentParser(description="Recall@5 over HTTP on both stores.")
    parser.add_argument("data", type=Path)
    sets = recall.with_guards(parser.parse_args().data)
    with postgres() as server, new_database(server.url) as url:
        results = {
            "file": recall.figures(sets, recall.ebbnote(sets)),
            "postgres": recall.figures(sets, recall.ebbnote(sets, EBBNOTE_DATABASE_URL=url)),
        }
    print(*(f"{store}: {figures}" for store, figures in results.items()), sep="\n")
    (RESULTS / "postgres-recall.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
