"""What a hook adds to each prompt, beside `ebbnote ask`: whole processes, from start to exit."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from huggingface_hub import constants

from . import corpus
from .server import EBBNOTE, Server

NOTES = 10_000
PROMPTS = 15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--release", type=Path, default=EBBNOTE, help="the `ebbnote` command whose `ask` is the peer")
    options = parser.parse_args()
    times: dict[str, list[float]] = {"ebbnote ask": [], "hook": [], "hook, with a server": []}
    with tempfile.TemporaryDirectory() as scratch:
        asked, local, served = (
            corpus.copy_of(options.data, NOTES, Path(scratch, str(number)), program)
            for number, program in enumerate((options.release, EBBNOTE, EBBNOTE))
        )

        def run(home: Path, *command: str | Path, event: str = "", **settings: str) -> float:
            env = {"HOME": str(home), "HF_HOME": constants.HF_HOME, "PATH": os.environ["PATH"]} | settings
            start = time.perf_counter()
            subprocess.run(command, input=event.encode(), env=env, capture_output=True, check=True)
            return time.perf_counter() - start

        with Server(served) as server:
            run(local, EBBNOTE, "setup", "claude", EBBNOTE_PATH=f"{local}/memory.json")
            run(served, EBBNOTE, "setup", "claude", EBBNOTE_SERVER=f"http://127.0.0.1:{server.port}")
            for number, question in enumerate(corpus.questions(options.data, PROMPTS)):
                prompt = f"I am allergic to food additive E{100 + number}. {question}" if number % 3 == 0 else question
                event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": prompt})
                ask = options.release, "ask", prompt
                times["ebbnote ask"].append(run(asked, *ask, EBBNOTE_PATH=f"{asked}/memory.json"))
                times["hook"].append(run(local, EBBNOTE, "hook", "claude", event=event))
                times["hook, with a server"].append(run(served, EBBNOTE, "hook", "claude", event=event))
        assert not list(Path(scratch).rglob("last-failure")), "a hook failed, and so may have done less"
    for name, seconds in times.items():
        print(f"{name}: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
