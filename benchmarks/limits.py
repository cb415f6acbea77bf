"""At and past each limit, among stalled clients and with 8 large requests at once: reply times, and peak memory."""

import argparse
import io
import json
import math
import random
import socket
import sys
import tempfile
import threading
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

from filelock import FileLock

from app.bootstrap import build_service
from app.config import read_settings
from app.domain.note import Note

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


def zipped(data: bytes, name: str = "MEMORY.md") -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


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
        "q": ("/ask", {"q": "a" * 20_001}),
        "top_k": ("/ask", {"q": "a", "top_k": 101}),
        "ids": ("/review", {"ids": ["a"] * 1001}),
        "body": ("/remember", b" " * (256 * KIB + 1)),
        "import bytes": ("/import", b" " * (IMPORT_BYTES + 1)),
        "import notes": ("/import", notebook(IMPORT_NOTES + 1, lambda: strange_words(800))),
        "import of a long name, many times": ("/import", {"name": "🙂" * 19_000, "observations": ["a"] * 19_000}),
        "import of a zip that expands too far": ("/import", zipped(b"- ab\n" * 20 * MIB)),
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
        ("POST", "/ask", {"q": strange_words(20_000), "top_k": 100}),
        ("POST", "/ask", {"q": han(20_000), "top_k": 100}),
        ("POST", "/review", {"ids": ids}),
        ("POST", "/forget", {"ids": ids}),
        ("GET", "/export", None),
    ]
    results = [(path, *timed(server, method, path, body)) for method, path, body in requests]
    print("At the limits:", ", ".join(f"{path} {seconds:.2f} s" for path, _, seconds in results))
    return all(status < 300 for _, status, _ in results)


def largest_import(name: str, count: int, text: Callable[[], str], server: Server) -> bool:
    data = notebook(count, text)
    assert 0.9 * IMPORT_BYTES < len(data) <= IMPORT_BYTES, len(data)
    status, seconds = timed(server, "POST", "/import", data)
    _, asking = timed(server, "POST", "/ask", {"q": "What did Melanie do last week?"})
    print(f"Import of {name}: {status} in {seconds:.1f} s; the next ask took {asking:.2f} s")
    time.sleep(3)  # vectors are being made
    server.call("POST", "/ask", {"q": "What did Caroline paint?", "top_k": 100})
    server.call("GET", "/notes?limit=500&sort=newest")
    return status == 200 and asking < 1


def emoji_then_zip(server: Server) -> bool:
    """The memory that one import took must be free for the next."""
    emoji = "".join(f"- {strange_words(12)} {'🙂' * 195}\n" for _ in range(19_500)).encode()
    message = {"author": {"role": "assistant"}, "content": {"content_type": "text", "parts": [strange_words(30_000)]}}
    prompt = {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hello"]}}
    mapping = {"0": {"message": prompt}, "1": {"parent": "0", "message": message}}
    chats = json.dumps([{"id": number, "mapping": mapping} for number in range(2050)]).encode()
    statuses = [timed(server, "POST", "/import", data)[0] for data in (emoji, zipped(chats, "conversations.json"))]
    print(f"{len(emoji) / MIB:.0f} MiB of emoji, then a zip of {len(chats) / MIB:.0f} MiB: statuses {statuses}")
    return statuses == [200, 200]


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


def stand_in(folder: Path, texts: list[str]) -> Path:
    """A notebook whose notes share the vectors of its first ten. They take the same memory, and seconds to make."""
    service, now = build_service(read_settings({"EBBNOTE_PATH": str(folder / "memory.json")})), datetime.now(UTC)
    times = [(now - timedelta(minutes=10 * place)).replace(microsecond=0) for place in range(len(texts))]
    notes = [
        Note(id=f"n{place:07}", text=text, created=time, last_stated=time, last_reviewed=time, core=0.1)
        for place, (text, time) in enumerate(zip(texts, times, strict=True))
    ]
    passages = cycle(map(service.model.get(however_long=True).passages, notes[:10]))
    with closing(service), service.store.notebook("default").transaction() as changes:
        for note in notes:
            changes.put(note, next(passages))
    return folder


def at_once(server: Server, requests: list[tuple[str, str, Any]]) -> list[tuple[int, float]]:
    def send(request: tuple[str, str, Any]) -> tuple[int, float]:
        try:
            return timed(server, *request)
        finally:
            server.hang_up()

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(send, requests))


def while_healthy(server: Server, name: str, requests: list[tuple[str, str, Any]], within: float) -> bool:
    """Whether these are served or get a 503 in time, while /health answers new connections within a second."""
    with ThreadPoolExecutor() as pool:
        work, health = pool.submit(at_once, server, requests), []
        while not work.done() or len(health) < 10:
            health += at_once(server, [("GET", "/health", None)])
            time.sleep(0.1)
    statuses, slowest = Counter(status for status, _ in work.result()), max(seconds for _, seconds in work.result())
    worst = max(seconds if status == 200 else math.inf for status, seconds in health)
    print(f"{name}: /health within {worst:.2f} s; statuses {dict(statuses)} within {slowest:.1f} s")
    return worst < 1 and slowest < within and statuses.keys() <= {200, 201, 503}


def ordinary(writes: int) -> list[tuple[str, str, Any]]:
    remembers = [("POST", "/remember", {"text": strange_words(60)}) for _ in range(writes)]
    return [*remembers, *[("POST", "/ask", {"q": "What did Caroline paint?"})] * 8]


def stalled_clients(server: Server) -> bool:
    def slow_upload() -> Iterator[bytes]:
        for number in range(10):
            time.sleep(1)
            yield f"- Uploaded slowly {number}\n".encode()

    post = "POST {} HTTP/1.1\r\nHost: {}\r\nContent-Length: 200000\r\n{}\r\n" + " " * 100_000
    # With no token set, a call under another host's name is refused, as one with no token otherwise is.
    starts = {
        "silent": "",
        "headers": "GET /ask HTTP/1.1\r\n" + f"Cookie: {'c' * 8000}\r\n" * 3 + "Cookie: ",
        "refused body": post.format("/remember", "elsewhere", ""),
        "refused body, closing": post.format("/remember", "elsewhere", "Connection: close\r\n"),
        "body": post.format("/remember", "localhost", ""),
        "import": post.format("/import", "localhost", ""),
        "page unread": "GET /notes?limit=500 HTTP/1.1\r\nHost: localhost\r\n\r\n",
        "export unread": "GET /export HTTP/1.1\r\nHost: localhost\r\n\r\n",
    }
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        trickling, done = [], threading.Event()
        for kind, start in list(starts.items()) * 75:
            connection = stack.enter_context(socket.socket())
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            connection.connect(("127.0.0.1", server.port))
            connection.sendall(start.encode())
            trickling += [connection] * (kind in ("headers", "refused body", "import"))

        def trickle() -> None:
            while not done.wait(0.5):
                for connection in trickling:
                    connection.sendall(b" ")

        trickled = pool.submit(trickle)
        try:
            # Connections are accepted in order, so this one waits until all 600, with 22 MB, have been taken in.
            print(f"Directly behind the burst, /health took {at_once(server, [('GET', '/health', None)])[0][1]:.2f} s")
            requests = [*ordinary(8), ("POST", "/import", slow_upload())]
            passed = while_healthy(server, "600 stalled or trickling connections", requests, 10 + 21)
        finally:
            done.set()
        trickled.result()
    return passed and server.call("GET", "/notes?sort=newest&limit=1")["notes"][0]["text"].startswith("Uploaded")


def held_lock(server: Server, folder: Path) -> bool:
    ids = [note["id"] for note in server.call("GET", "/notes?limit=100")["notes"]]
    with FileLock(folder / "memory.json.lock"):
        return while_healthy(server, "A held lock", ordinary(60) + [("POST", "/review", {"ids": ids})] * 4, 22)


def silent_database() -> bool:
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"postgresql://127.0.0.1:{listener.getsockname()[1]}/notes"
        with Server(Path(scratch), EBBNOTE_DATABASE_URL=url) as server:
            server.call("GET", "/health")
            return while_healthy(server, "A silent database", ordinary(40) + ordinary(0) * 7, 10)


def mixes(server: Server, prose: list[str]) -> bool:
    def prompt(length: int) -> str:
        return " ".join(chance.sample(prose, 400))[:length]

    ids = [f"n{place:07}" for place in range(1000)]
    call = {"name": "ask", "arguments": {"q": prompt(2000), "top_k": 100}}
    kinds = {
        "asks on waking": ("POST", "/ask", {"q": prompt(1990), "top_k": 50}),
        "long asks": ("POST", "/ask", {"q": prompt(20_000), "top_k": 100}),
        "strict asks": ("POST", "/ask", {"q": prompt(20_000), "strict": True}),
        "MCP asks": ("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}),
        "small pages": ("GET", "/notes", None),
        "pages": ("GET", "/notes?limit=500", None),
        "heartbeats": ("GET", "/heartbeat?limit=500", None),
        "briefings": ("GET", "/briefing", None),
        "dashboards": ("GET", "/", None),
        "exports": ("GET", "/export", None),
        "tidies": ("POST", "/tidy?days=0", None),
        "remembers": ("POST", "/remember", {"text": prompt(20_000).strip()}),
        "captures": ("POST", "/capture", {"messages": [{"role": "user", "content": prompt(1000)}] * 200}),
        "reviews": ("POST", "/review", {"ids": ids}),
        "imports": ("POST", "/import", notebook(500, lambda: prompt(800))),
    }
    rounds = {name: [request] * 8 for name, request in kinds.items()}
    rounds |= {f"mix {number}": chance.sample(list(kinds.values()), 8) for number in (1, 2, 3)}
    # These come last, since they take the notes away.
    others = [kinds[name] for name in ("long asks", "strict asks", "small pages", "briefings", "dashboards", "exports")]
    for route in ("archive", "forget"):
        rounds[f"with {route}"] = [("POST", f"/{route}", {"ids": ids}), kinds["remembers"], *others]
    statuses, peaks = Counter[int](), []
    for name, requests in rounds.items():
        results = at_once(server, requests)
        statuses.update(status for status, _ in results)
        peaks.append(server.megabytes())
        Path(f"/proc/{server.workers()[0]}/clear_refs").write_text("5")  # the next round has a peak of its own
        figures = f"peak {peaks[-1]:.0f} MB, then {server.megabytes('VmRSS'):.0f}"
        print(f"  8 {name}: {max(seconds for _, seconds in results):.1f} s, {figures}", flush=True)
    print(f"Highest peak {max(peaks):.0f} MB; statuses {dict(statuses)}")
    return max(peaks) < 256 and statuses.keys() <= {200, 201, 503}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help="Run only the checks whose names start with one of these.")
    given = parser.parse_args()
    prose = corpus.texts(given.data, 100_000)
    imports = {
        "20,000 notes of prose": (IMPORT_NOTES, lambda: " ".join(chance.sample(prose, 9))[:800]),
        "20,000 notes of unique words": (IMPORT_NOTES, lambda: strange_words(800)),
        "20,000 notes with an emoji each": (IMPORT_NOTES, lambda: strange_words(818) + "🙂"),
        "the longest notes, an emoji each": (836, lambda: strange_words(19_999) + "🙂"),
        "Chinese": (IMPORT_NOTES, lambda: han(270)),
    }
    checks: dict[str, Callable[[Server], bool]] = {
        "refusals": refusals,
        "largest": largest_requests,
        **{f"import {name}": partial(largest_import, name, *made) for name, made in imports.items()},
        "import of emoji, then a zip": emoji_then_zip,
        "growth": partial(growth, prose=prose),
        "stalled": stalled_clients,
        "lock": lambda server: held_lock(server, folder),
        "database": lambda _: silent_database(),
        "mixes short": partial(mixes, prose=prose),
        "mixes long": partial(mixes, prose=prose),
    }
    long = [" ".join(chance.sample(prose, 400))[:19_900].strip() for _ in range(1000)]
    passed = []
    for name, check in checks.items():
        if not name.startswith(tuple(given.names) or ""):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            texts = {"mixes short": prose, "mixes long": long}.get(name)
            folder = stand_in(Path(scratch), texts) if texts else corpus.copy_of(given.data, 10_000, Path(scratch))
            with Server(folder) as server:
                if not texts:
                    server.call("POST", "/ask", {"q": "ready"})
                passed.append(check(server) and server.megabytes() < 256)
                print(f"  {name}: peak {server.megabytes():.0f} MB, {'passed' if passed[-1] else 'FAILED'}", flush=True)
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
