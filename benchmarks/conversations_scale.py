"""Years of conversations beside 10,000 notes: the time of an ask and of a start, memory, and disk.

Each exchange is a real prompt with a real reply, paired at random. The two are embedded apart, so their vectors are
made once and put together, where embedding 50,000 exchanges would take most of an hour.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

from app.bootstrap import build_service
from app.config import DEFAULT_NOTEBOOK, read_settings
from app.domain.exchange import ConversationPart, Said
from app.domain.times import utc_now, whole_second
from app.embedding.exchanges import meaning
from app.language.exchanges import passages
from app.language.keepable import keepable

from . import corpus
from .server import Server

NOTES, ROUNDS, EXCHANGES_A_CONVERSATION, PROJECTS = 10_000, 5, 10, 5


def fill(settings: dict[str, str], said: list[Said], count: int, vectors: dict[str, bytes]) -> tuple[int, int]:
    """Return the bytes of text, and the bytes that the store takes."""
    service, chance, now, size = build_service(read_settings(settings)), random.Random(0), whole_second(utc_now()), 0
    conversations, embedder = service.store.conversations(DEFAULT_NOTEBOOK), service.model.get(however_long=True)
    assert embedder, service.model.problem

    for text in {passage.text for one in said for passage in passages(one)} - vectors.keys():
        vectors[text] = embedder.passage(text).vector

    with conversations.writing() as writer:
        for number in range(count // EXCHANGES_A_CONVERSATION):
            at = now - timedelta(days=730) * (1 - number * EXCHANGES_A_CONVERSATION / count)
            drawn = zip(*(chance.choices(said, k=EXCHANGES_A_CONVERSATION) for _ in range(2)), strict=True)
            pairs = [Said(first.prompt, second.reply, at) for first, second in drawn]
            size += sum(len((pair.prompt + pair.reply).encode()) for pair in pairs)
            writer.keep(ConversationPart(f"chat-{number}", pairs, f"project-{number % PROJECTS}"), now)
        while batch := writer.pending(500):
            writer.put_meanings([(one.exchange, meaning(one.exchange, vectors.__getitem__)) for one in batch])
    stored = conversations.size()
    service.close()
    return size, stored


def milliseconds(server: Server, path: str, bodies: list[dict[str, object]]) -> float:
    times = []
    for body in bodies:
        start = time.perf_counter()
        server.call("POST", path, body)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def measure(folder: Path, questions: list[str], turn: int) -> dict[str, float]:
    with Server(folder) as server:
        server.call("GET", "/health")
        figures = {"Start, ms": 1000 * (time.perf_counter() - server.started)}
        server.call("POST", "/ask", {"q": questions[0]})
        figures["First answer, ms"] = 1000 * (time.perf_counter() - server.started)
        figures["Ask, ms"] = milliseconds(server, "/ask", [{"q": q} for q in questions])
        as_a_hook = [{"q": q, "strict": True, "project": "project-0"} for q in questions]
        figures["Strict ask in a project, ms"] = milliseconds(server, "/ask", as_a_hook)
        if server.call("GET", "/stats")["exchanges"]:
            new = [{"source": f"new-{turn}", "messages": [{"role": "user", "content": q}]} for q in questions[:10]]
            figures["Keep, ms"] = milliseconds(server, "/conversations", new)
            id = server.call("GET", f"/conversations?source=new-{turn}")["conversations"][0]["id"]
            figures["Forget, ms"] = milliseconds(server, "/forget", [{"ids": [id]}])
        return figures | {"Peak memory, MB": server.megabytes()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets, which holds real/")
    parser.add_argument("--sizes", type=int, nargs="+", default=[5_000, 50_000])
    parser.add_argument("--database-url", help="an empty PostgreSQL database: only say how much room one size takes")
    options = parser.parse_args()
    people = [json.loads(path.read_text()) for path in sorted(options.data.glob("real/*.json"))]
    pairs = (one for person in people for conversation in person["conversations"] for one in conversation["exchanges"])
    said = [Said(kept.prompt, kept.reply) for one in pairs if (kept := keepable(one["prompt"], one["reply"]))]
    questions = [question["question"] for person in people for question in person["questions"]]
    vectors: dict[str, bytes] = {}
    if options.database_url:
        text, stored = fill({"EBBNOTE_DATABASE_URL": options.database_url}, said, options.sizes[0], vectors)
        print(f"{stored / options.sizes[0]:,.0f} bytes an exchange, {stored / text:.1f} times the text")
        return

    with ExitStack() as stack:
        folders = {}
        for size in [0, *options.sizes]:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            folders[size] = corpus.copy_of(options.data, NOTES, scratch)
            if size:
                text, stored = fill({"EBBNOTE_PATH": str(folders[size] / "memory.json")}, said, size, vectors)
                print(f"{size:,} exchanges: {stored / 2**20:.0f} MB on disk, {stored / text:.1f} times the text")
        rounds = [
            {size: measure(folder, questions, turn) for size, folder in folders.items()} for turn in range(ROUNDS)
        ]
    print(f"{'Exchanges beside the notes':32}" + "".join(f"{size:10,}" for size in folders))
    for row in rounds[0][options.sizes[0]]:
        medians = (statistics.median(one[size].get(row, float("nan")) for one in rounds) for size in folders)
        print(f"{row:32}" + "".join(f"{median:10.1f}" for median in medians))


if __name__ == "__main__":
    main()
