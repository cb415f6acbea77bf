"""Real conversations: how often a later question finds its exchange, beside FTS5 alone and one vector alone."""

import argparse
import json
import re
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from app.config import DEFAULT_MODEL
from app.embedding.model import Model
from app.embedding.vectors import direction

from .server import Server

Key = tuple[str, int]  # a conversation's id, and an exchange's place in it
TOP = (1, 3, 5)


class Person:
    def __init__(self, path: Path, notebook: str) -> None:
        person = json.loads(path.read_text())
        self.notebook, self.conversations, self.questions = notebook, person["conversations"], person["questions"]
        self.exchanges: dict[Key, dict[str, str]] = {
            (conversation["id"], place): exchange
            for conversation in self.conversations
            for place, exchange in enumerate(conversation["exchanges"])
        }
        self.keys: dict[str, Key] = {}  # by the exchange's id in Ebbnote

    def tell(self, server: Server) -> None:
        """An exchange at a time, as a hook sends them."""
        for conversation in self.conversations:
            for place, exchange in enumerate(conversation["exchanges"]):
                said = (("user", exchange["prompt"]), ("assistant", exchange["reply"]))
                body = {"source": conversation["id"], "created": conversation["at"]}
                body["messages"] = [{"role": role, "content": text} for role, text in said]
                if kept := server.call("POST", f"/conversations?notebook={self.notebook}", body)["conversation"]:
                    page = server.call("GET", f"/conversations/{kept['id']}?limit=500&notebook={self.notebook}")
                    self.keys = {one["id"]: (conversation["id"], place) for one in page["exchanges"]} | self.keys

    def ask(self, server: Server, question: str, **fields: Any) -> list[Key]:
        reply = server.call("POST", f"/ask?notebook={self.notebook}", {"q": question[:20_000], **fields})
        return [self.keys[exchange["id"]] for exchange in reply["exchanges"]]

    def texts(self) -> list[str]:
        return [f"{exchange['prompt']}\n{exchange['reply']}" for exchange in self.exchanges.values()]


def by_fts5(person: Person) -> Iterator[list[Key]]:
    """Porter stems, any word, by BM25."""
    index, keys = sqlite3.connect(":memory:"), list(person.exchanges)
    index.execute("CREATE VIRTUAL TABLE said USING fts5 (text, tokenize = porter)")
    index.executemany("INSERT INTO said (rowid, text) VALUES (?, ?)", enumerate(person.texts()))
    for question in person.questions:
        query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question["question"]))
        yield [keys[row] for (row,) in index.execute("SELECT rowid FROM said(?) ORDER BY rank LIMIT 5", [query])]


def by_one_vector(person: Person, model: Model) -> Iterator[list[Key]]:
    """Of as much of the exchange's start as the model reads."""
    embedder, keys = model.get(however_long=True), list(person.exchanges)
    assert embedder, model.problem
    vectors = np.array([direction(embedder.passage(text)) for text in person.texts()])
    for question in person.questions:
        yield [keys[row] for row in np.argsort(-vectors @ direction(embedder.passage(question["question"])))[:5]]


def trials(server: Server, people: list[Person], offtopic: list[str]) -> Iterator[tuple[str, bool, str]]:
    """Each a row, whether the case counts in it, and the case."""
    model = Model(DEFAULT_MODEL)
    for person in filter(lambda person: person.questions, people):
        peers = zip(person.questions, by_fts5(person), by_one_vector(person, model), strict=True)
        for question, fts5, vector in peers:
            asked, answers = question["question"], set(map(tuple, question["answers"]))
            for top in TOP:
                found = {"Ebbnote": person.ask(server, asked, exchanges=top), "FTS5": fts5, "One vector": vector}
                for name, keys in found.items():
                    yield f"{name}: in the top {top}", not answers.isdisjoint(keys[:top]), asked
            yield "Strict: found", not answers.isdisjoint(person.ask(server, asked, strict=True)), asked
    for person, other in zip(people, [*people[1:], people[0]], strict=True):
        for prompt in (exchange["prompt"] for exchange in other.exchanges.values() if exchange["prompt"].strip()):
            yield "Strict: nothing for another person's prompt", not person.ask(server, prompt, strict=True), prompt
        for asked in (question["question"] for question in other.questions):
            yield "Nothing for another person's question", not person.ask(server, asked), asked
        for asked in offtopic:
            yield "Nothing for an off-topic question", not person.ask(server, asked), asked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets, which holds real/")
    parser.add_argument("--database-url", help="measure PostgreSQL, in this empty database")
    parser.add_argument("--misses", action="store_true", help="print each case that Ebbnote missed")
    options = parser.parse_args()
    people = [Person(path, f"p{number}") for number, path in enumerate(sorted(options.data.glob("real/*.json")))]
    offtopic = [line for path in options.data.glob("offtopic.txt") for line in path.read_text().splitlines() if line]
    settings = {"EBBNOTE_DATABASE_URL": options.database_url} if options.database_url else {}
    rows = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch), **settings) as server:
        for person in people:
            person.tell(server)
        for person in people:
            server.wait_for_vectors(person.notebook)
        for row, counts, case in trials(server, people, offtopic):
            rows[row].append(counts)
            if options.misses and not counts and not row.startswith(("FTS5", "One vector")):
                print(f"Missed | {row} | {case[:200]!r}")
    print(f"{len(people)} people; kept {sum(len(p.keys) for p in people)} of {sum(len(p.exchanges) for p in people)}")
    for row, cases in sorted(rows.items()):
        print(f"{row:48}{sum(cases):5} of {len(cases):<5}{100 * sum(cases) / len(cases):6.1f}%")


if __name__ == "__main__":
    main()
