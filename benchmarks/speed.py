"""Speed and memory over HTTP, beside Chroma and mem0 in process. They take turns, and each figure is a median."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from . import corpus, in_process, peers
from .server import EBBNOTE, Server

SMALL, LARGE = 10_000, 100_000
CALLS = 300

Figures = dict[str, float]


def median_ms(server: Server, requests: list[tuple[Any, ...]]) -> float:
    return in_process.median_ms(lambda request: server.call(*request), requests)


def ebbnote(data: Path, count: int, questions: list[str], notes: list[str], program: Path = EBBNOTE) -> Figures:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(corpus.copy_of(data, count, Path(scratch), program), program) as server,
    ):
        first = server.call("POST", "/ask", {"q": questions[0]})
        figures = {"start": 1000 * (time.perf_counter() - server.started)}
        assert first["notes"], "the first question found nothing"
        assert not first["warnings"], first["warnings"]
        figures["ask"] = median_ms(server, [("GET", f"/ask?q={quote(question)}") for question in questions])
        figures["remember"] = median_ms(server, [("POST", "/remember", {"text": note}) for note in notes])
        time.sleep(4)  # so that the peak includes a compaction
        figures["memory"] = server.megabytes()
        for size in (2000, 20_000) if program == EBBNOTE else ():
            prompts = [" ".join(notes[start:] + notes[:start])[:size] for start in range(0, len(notes), 15)]
            figures[f"strict {size}"] = median_ms(server, [("POST", "/ask", {"q": q, "strict": True}) for q in prompts])
        return figures


def as_library(data: Path, questions: list[str], notes: list[str]) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        path = corpus.copy_of(data, SMALL, Path(scratch)) / "memory.json"
        order = json.dumps({"path": str(path), "questions": questions, "notes": notes})
        started = time.time()
        output = subprocess.check_output([sys.executable, "-m", in_process.__name__], input=order, text=True)
        figures: Figures = json.loads(output)
        return {"start": 1000 * (figures.pop("answered") - started)} | figures


def peer(data: Path, name: str, weights: str, questions: list[str], notes: list[str], job: str = "speed") -> Figures:
    model, kept = peers.model_files(weights), corpus.RESULTS / f"{name}-{weights.removesuffix('.onnx')}"
    with tempfile.TemporaryDirectory() as scratch:
        if not kept.exists():
            peers.run("fill", model=model, peer=name, folder=f"{scratch}/new", notes=corpus.texts(data, SMALL))
            shutil.move(f"{scratch}/new", kept)
        folder = shutil.copytree(kept, f"{scratch}/store")
        os.sync()
        started = time.time()
        figures: Figures = peers.run(job, model=model, peer=name, folder=folder, questions=questions, notes=notes)
        return {"start": 1000 * (figures.pop("answered") - started)} | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--release", type=Path, help="the `ebbnote` command of an earlier release, to run beside")
    parser.add_argument("--only", default="", help="a pattern for the names of the rows to run")
    options = parser.parse_args()
    data = options.data
    work = corpus.questions(data, CALLS), corpus.texts(data, LARGE + CALLS)[LARGE:]
    runs: dict[str, Callable[[], Figures]] = {
        "Ebbnote": partial(ebbnote, data, SMALL, *work),
        "Ebbnote, in process": partial(as_library, data, *work),
        **(
            {"Ebbnote, earlier release": partial(ebbnote, data, SMALL, *work, options.release)}
            if options.release
            else {}
        ),
        "Chroma, own embedder": partial(peer, data, "chroma", "model.onnx", *work, job="speed_as_shipped"),
        "Chroma, unpadded": partial(peer, data, "chroma", "model.onnx", *work),
        "Chroma, unpadded int8": partial(peer, data, "chroma", "model_quantized.onnx", *work),
        "mem0": partial(peer, data, "mem0", "model.onnx", *(texts[:100] for texts in work)),
        "Ebbnote, 100,000 notes": partial(ebbnote, data, LARGE, *work),
    }
    runs = {name: run for name, run in runs.items() if re.search(options.only, name)}
    rounds = [{name: run() for name, run in runs.items()} for _ in range(options.rounds)]
    results = {
        name: {figure: round(statistics.median(each[name][figure] for each in rounds), 1) for figure in rounds[0][name]}
        for name in runs
    }
    print("Times in ms, memory in MB.", *(f"{name}: {figures}" for name, figures in results.items()), sep="\n")
    for name in [name for name in runs if name != "Ebbnote"] if "Ebbnote" in runs else []:
        ratios = {
            figure: round(statistics.median(each["Ebbnote"][figure] / each[name][figure] for each in rounds), 2)
            for figure in ("start", "ask", "remember", "memory")
        }
        print(f"Ebbnote against {name}, round by round: {ratios}")
    (corpus.RESULTS / "speed.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
