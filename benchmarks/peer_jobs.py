"""Chroma and mem0, in process. This runs in the peers' environment: a job on standard input, its result on output.

Both get MiniLM on onnxruntime with no padding. That is kinder than their defaults: mem0's local embedder brings
PyTorch, and Chroma's, which is measured too, pads every text to 256 tokens.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from .in_process import figures

Embed = Callable[[str], Any]


def embedder(weights: str, tokenizer: str) -> Embed:
    splitter = Tokenizer.from_file(tokenizer)
    splitter.no_padding()
    splitter.enable_truncation(256)
    session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])

    def embed(text: str) -> Any:
        ids = np.array([splitter.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, feed)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    return embed


def chromas_embedder(weights: str, tokenizer: str) -> Embed:
    """Chroma's own class, on the same files. It is made once, where Chroma's default makes it anew for each call."""
    from chromadb.utils.embedding_functions.onnx_mini_lm_l6_v2 import ONNXMiniLM_L6_V2

    own = ONNXMiniLM_L6_V2(["CPUExecutionProvider"])
    own._download_model_if_not_exists = lambda: None
    with tempfile.TemporaryDirectory() as folder:
        own.DOWNLOAD_PATH, own.EXTRACTED_FOLDER_NAME = folder, "."
        Path(folder, "model.onnx").symlink_to(weights)
        Path(folder, "tokenizer.json").symlink_to(tokenizer)
        assert own.model
        assert own.tokenizer
    return lambda text: own([text])[0]


class Chroma:
    def __init__(self, folder: str | None, embed: Embed, name: str = "notes") -> None:
        import chromadb

        settings = chromadb.Settings(anonymized_telemetry=False)
        client = chromadb.PersistentClient(folder, settings) if folder else chromadb.EphemeralClient(settings)
        self._notes = client.get_or_create_collection(name, embedding_function=None, metadata={"hnsw:space": "cosine"})
        self._embed, self._count = embed, self._notes.count()

    def add(self, *texts: str) -> None:
        ids = [str(self._count + number) for number in range(len(texts))]
        self._notes.add(ids, [self._embed(text) for text in texts], documents=list(texts))
        self._count += len(texts)

    def ask(self, question: str, top_k: int = 3) -> list[str]:
        return self._notes.query([self._embed(question)], n_results=top_k)["ids"][0]


class Mem0:
    def __init__(self, folder: str, embed: Embed) -> None:
        from mem0 import Memory

        # Its own clients are made and never called: the embedder is swapped below, and `infer=False` asks no LLM.
        unused = {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1:9"}}
        vectors = {"provider": "qdrant", "config": {"path": folder, "on_disk": True, "embedding_model_dims": 384}}
        config = {"vector_store": vectors, "llm": unused, "embedder": unused, "history_db_path": f"{folder}.db"}
        self._memory = Memory.from_config(config)
        self._memory.embedding_model.embed = lambda text, *_, **__: embed(text).tolist()

    def add(self, *texts: str) -> None:
        self._memory.add([{"role": "user", "content": text} for text in texts], user_id="me", infer=False)

    def ask(self, question: str, top_k: int = 3) -> list[str]:
        return [hit["id"] for hit in self._memory.search(question, filters={"user_id": "me"}, top_k=top_k)["results"]]


PEERS = {"chroma": Chroma, "mem0": Mem0}


def recall(embed: Embed, notebooks: list[tuple[list[str], list[str]]], top_k: int) -> list[list[list[int]]]:
    stores: dict[tuple[str, ...], Chroma] = {}
    for notes, _ in notebooks:
        if tuple(notes) not in stores:
            stores[tuple(notes)] = Chroma(None, embed, f"notes-{len(stores)}")
            stores[tuple(notes)].add(*notes)
    return [[list(map(int, stores[tuple(notes)].ask(q, top_k))) for q in questions] for notes, questions in notebooks]


def fill(embed: Embed, peer: str, folder: str, notes: list[str]) -> None:
    store = PEERS[peer](folder, embed)
    for start in range(0, len(notes), 1000):
        store.add(*notes[start : start + 1000])


def speed(embed: Embed, peer: str, folder: str, questions: list[str], notes: list[str]) -> dict[str, float]:
    store = PEERS[peer](folder, embed)
    return figures(store.ask, store.add, questions, notes)


if __name__ == "__main__":
    order = json.load(sys.stdin)
    jobs: dict[str, Callable[..., Any]] = {"recall": recall, "fill": fill, "speed": speed, "speed_as_shipped": speed}
    embed = (chromas_embedder if order["job"] == "speed_as_shipped" else embedder)(**order["model"])
    print(json.dumps(jobs[order["job"]](embed, **order["arguments"])))
