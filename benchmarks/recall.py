"""Recall@5 over HTTP, after a restart, beside BM25 alone and Chroma."""

import argparse
import json
import secrets
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from app.language.words import terms
from app.search import candidates

from . import peers
from .corpus import RESULTS
from .datasets import Asked, Case, changed_facts, recall, recall_sets
from .server import Server

K = 5
Found = dict[str, list[list[list[frozenset[str]]]]]  # by set, notebook and question: what each hit covers


def with_guards(data: Path) -> dict[str, list[Case]]:
    """The recall sets, and where their files are there, the changed facts and the off-topic questions."""
    sets = recall_sets(data)
    if (data / "offtopic.txt").exists():
        asked = [Asked(line, frozenset()) for line in (data / "offtopic.txt").read_text().splitlines() if line]
        sets["offtopic"] = [Case(case.notes, asked) for case in sets["turns"] + sets["facts"]]
    if (data / "changed-facts.json").exists():
        notes, questions = changed_facts(data / "changed-facts.json")
        sets |= {kind: [Case(notes, asked)] for kind, asked in questions.items()}
    return sets


def ebbnote(sets: dict[str, list[Case]], **settings: str) -> Found:
    run = secrets.token_hex(4)
    distinct = {id(case.notes): case.notes for cases in sets.values() for case in cases}
    covers: dict[tuple[int, str], frozenset[str]] = defaultdict(frozenset)
    with tempfile.TemporaryDirectory() as folder:
        with Server(Path(folder), **settings) as server:
            for key, notes in distinct.items():
                for note in notes:
                    reply = server.call("POST", f"/remember?notebook={run}-{key}", note.fields)
                    covers[key, reply["note"]["id"]] |= note.covers
                server.wait_for_vectors(f"{run}-{key}")
        with Server(Path(folder), **settings) as server:

            def hits(key: int, question: Asked) -> list[frozenset[str]]:
                reply = server.call("POST", f"/ask?notebook={run}-{key}", {"q": question.text, "top_k": K})
                assert not reply["warnings"], reply["warnings"]
                return [covers[key, note["id"]] for note in reply["notes"]]

            found = {name: [[hits(id(c.notes), q) for q in c.questions] for c in cases] for name, cases in sets.items()}
            for key in distinct:
                server.call("DELETE", f"/notebooks/{run}-{key}")
    return found


def bm25_alone(case: Case) -> list[list[int]]:
    """Stemmed and without stop words, as Ebbnote's own."""
    notes = [terms(note.fields["text"]) for note in case.notes]
    lengths = np.array([len(note) for note in notes], np.float32)
    found = []
    for question in case.questions:
        asked = list(dict.fromkeys(terms(question.text)))
        counts = np.array([[note.count(term) for term in asked] for note in notes], np.float32).reshape(len(notes), -1)
        holders = (counts > 0).sum(axis=0)
        idf = np.log(1 + (len(notes) - holders + 0.5) / (holders + 0.5))
        scores = candidates.bm25(idf, counts, lengths, float(lengths.mean()))
        found.append([place for place in candidates.best(scores, K).tolist() if scores[place] > 0])
    return found


def by_places(sets: dict[str, list[Case]], search: Callable[[list[Case]], list[list[list[int]]]]) -> Found:
    places = iter(search([case for cases in sets.values() for case in cases]))
    return {
        name: [[[case.notes[place].covers for place in hits] for hits in next(places)] for case in cases]
        for name, cases in sets.items()
    }


def chroma(cases: list[Case]) -> list[list[list[int]]]:
    notebooks = [([note.fields["text"] for note in c.notes], [q.text for q in c.questions]) for c in cases]
    return peers.run("recall", notebooks=notebooks, top_k=K)


def figures(sets: dict[str, list[Case]], found: Found) -> dict[str, float]:
    """Percentages: of empty replies for off-topic questions, of top hits for changed facts, and else recall@5."""

    def mark(name: str, question: Asked, hits: list[frozenset[str]]) -> float:
        return (
            not hits if name == "offtopic" else recall(question, hits[: 1 if name in ("changed", "lookalike") else K])
        )

    results = {}
    for name, cases in sets.items():
        asked = [question for case in cases for question in case.questions]
        answers = [hits for notebook in found[name] for hits in notebook]
        results[name] = round(100 * statistics.fmean(mark(name, *pair) for pair in zip(asked, answers, strict=True)), 1)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--database-url", help="measure this PostgreSQL too, in notebooks that are then deleted")
    parser.add_argument("--embeddings", help="another model, or off")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    sets = with_guards(options.data)
    settings = {"EBBNOTE_EMBEDDINGS": options.embeddings} if options.embeddings else {}
    runs: dict[str, Callable[[], Found]] = {"Ebbnote": lambda: ebbnote(sets, **settings)}
    if options.database_url:
        runs["Ebbnote on PostgreSQL"] = lambda: ebbnote(sets, EBBNOTE_DATABASE_URL=options.database_url, **settings)
    if not options.no_peers:
        runs["BM25 alone"] = lambda: by_places(sets, lambda cases: list(map(bm25_alone, cases)))
        runs["Chroma"] = lambda: by_places(sets, chroma)
    results = {}
    for name, run in runs.items():
        results[name] = figures(sets, run())
        print(name, results[name], flush=True)
    if not options.no_peers:
        RESULTS.mkdir(exist_ok=True)
        (RESULTS / "recall.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
