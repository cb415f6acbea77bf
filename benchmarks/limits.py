"""At and past each limit, on a notebook of 10,000 notes: how long a reply takes, and the server's peak memory."""

import argparse
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from . import corpus
from .server import Server

KIB, MIB = 2**10, 2**20
IMPORT_BYTES, IMPORT_NOTES = 16 * MIB, 20_000
chance = random.Random(0)


def chunked(data: bytes) -> Iterator[bytes]:
    return (data[start : start + 64 * KIB] for start in range(0, len(data), 64 * KIB))


def han(count: int) -> str:
    return "".join(map(chr, chance.choices(range(0x4E00, 0x9FA0), k=count)))


def strange_words(length: int) -> str:
    return " ".join(f"{chance.getrandbits(24):x}" for _ in range(length // 6))[:length].strip()


def notebook(count: int, text: Callable[[], str]) -> bytes:
    return json.dumps({"notes": [{"text": text()} for _ in range(count)]}, ensure_ascii=False).encode()


def timed(server: Server, method: str, path: str, body: Any = None) -> tuple[int, float]:
    start = time.perf_counter()
    status, _ = server.send(method, path, body)
    return status, time.perf_counter() - start


def refusals(server: Server) -> bool:
    too_much = {
        "text": ("/remember", {"text": "a" * 20_001}),
        "source": ("/remember", {"text": "a", "source": "a" * 501}),
        "tags": ("/remember", {"text": "a", "tags": list(map(str, range(20_000)))}),
        "one tag": ("/remember", {"text": "a", "tags": ["a" * 65]}),
        "q": ("/ask", {"q": "a" * 2001}),
        "top_k": ("/ask", {"q": "a", "top_k": 101}),
        "ids": ("/review", {"ids": ["a"] * 1001}),
        "body": ("/remember", b" " * (256 * KIB + 1)),
        "import bytes": ("/import", b" " * (IMPORT_BYTES + 1)),
        "import notes": ("/import", notebook(IMPORT_NOTES + 1, lambda: strange_words(800))),
        "import of a long name, many times": ("/import", {"name": "🙂" * 19_000, "observations": ["a"] * 19_000}),
        "import of tiny lines": ("/import", b"- ab\n" * (IMPORT_BYTES // 5)),
    }
    results = [("limit", *timed(server, "GET", "/notes?limit=501"))]
    for name, (path, body) in too_much.items():
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        results += [(name, *timed(server, "POST", path, data))]
        results += [(f"{name}, chunked", *timed(server, "POST", path, chunked(data)))]
    name, _, slowest = max(results, key=lambda result: result[2])
    wrong = [(name, status) for name, status, _ in results if status not in (400, 413)]
    print(f"{len(results)} refusals; slowest {slowest:.2f} s ({name}); wrong status: {wrong or 'none'}")
    return slowest < 1 and not wrong


def largest_requests(server: Server) -> bool:
    ids = [note["id"] for note in server.call("GET", "/notes?limit=500")["notes"]]
    ids += [note["id"] for note in server.call("GET", "/notes?limit=500&sort=newest")["notes"]]
    tags = [f"{number:064}" for number in range(32)]
    requests = [
        ("POST", "/remember", {"text": strange_words(20_000), "tags": tags, "source": "s" * 500}),
        ("POST", "/remember", {"text": han(20_000)}),
        ("POST", "/ask", {"q": strange_words(2000), "top_k": 100}),
        ("POST", "/ask", {"q": han(2000), "top_k": 100}),
        ("POST", "/review", {"ids": ids}),
        ("POST", "/forget", {"ids": ids}),
        ("GET", "/export", None),
    ]
    results = [(path, *timed(server, method, path, body)) for method, path, body in requests]
    print("At the limits:", ", ".join(f"{path} {seconds:.2f} s" for path, _, seconds in results))
    return all(status < 300 for _, status, _ in results)


def largest_import(name: str, data: bytes) -> Callable[[Server], bool]:
    def check(server: Server) -> bool:
        assert 0.9 * IMPORT_BYTES < len(data) <= IMPORT_BYTES, len(data)
        status, seconds = timed(server, "POST", "/import", data)
        print(f"Import of {name}: {status} in {seconds:.1f} s")
        time.sleep(3)  # vectors are being made
        server.call("POST", "/ask", {"q": "What did Caroline paint?", "top_k": 100})
        server.call("GET", "/notes?limit=500&sort=newest")
        return status == 200

    return check


def growth(server: Server, prose: list[str]) -> bool:
    def words(length: int) -> str:
        return " ".join(chance.sample(prose, 400))[:length]

    sized: dict[str, tuple[int, Callable[[int], Any]]] = {
        "/remember": (2000, lambda size: {"text": words(size)}),
        "/ask": (200, lambda size: {"q": words(size)}),
        "/import": (1000, lambda size: {"notes": corpus.records(prose[:size])}),
    }
    ratios = []
    for path, (size, body) in sized.items():
        # Imports go to notebooks of their own, or the second would add nothing. They come last, as they leave work.
        small, large = (
            min(
                timed(server, "POST", f"{path}?notebook={n}-{turn}" if path == "/import" else path, body(n))[1]
                for turn in range(3)
            )
            for n in (size, 10 * size)
        )
        ratios.append(large / small)
        print(f"{path}: {small:.3f} s at {size:,}, {large:.3f} s at {10 * size:,}: {large / small:.1f} times")
    return max(ratios) < 15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    prose = corpus.texts(data, 10_000)
    checks: list[Callable[[Server], bool]] = [
        refusals,
        largest_requests,
        largest_import(
            "20,000 notes of prose", notebook(IMPORT_NOTES, lambda: " ".join(chance.sample(prose, 9))[:800])
        ),
        largest_import("20,000 notes of unique words", notebook(IMPORT_NOTES, lambda: strange_words(800))),
        largest_import("20,000 notes with an emoji each", notebook(IMPORT_NOTES, lambda: strange_words(818) + "🙂")),
        largest_import("the longest notes, an emoji each", notebook(836, lambda: strange_words(19_999) + "🙂")),
        largest_import("Chinese", notebook(IMPORT_NOTES, lambda: han(270))),
        lambda server: growth(server, prose),
    ]
    passed = []
    for check in checks:
        with tempfile.TemporaryDirectory() as scratch, Server(corpus.copy_of(data, 10_000, Path(scratch))) as server:
            server.call("POST", "/ask", {"q": "ready"})
            passed.append(check(server) and server.megabytes() < 256)
            print(f"  peak {server.megabytes():.0f} MB: {'passed' if passed[-1] else 'FAILED'}", flush=True)
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
