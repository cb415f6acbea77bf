"""Four real processes write to one notebook at once, and are killed while they do."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.conversations.conftest import Chat
from tests.support import ROOT, file_store_only, files_holding


@pytest.fixture
def race(api, store_env):
    """Run a writer for each list of arguments. Give their exit codes, and their lines by first word."""
    api.post("/import", json={"notes": [{"id": "shared", "text": "Reviewed by all"}]})

    def race(*arguments):
        env = os.environ | store_env | {"EBBNOTE_EMBEDDINGS": "off"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        commands = [[sys.executable, "-m", "tests.store.file.busy_writer", *map(str, given)] for given in arguments]
        writers = [subprocess.Popen(command, cwd=ROOT, env=env, **pipes) for command in commands]
        said = {"added": [], "reviewed": [], "forgot": [], "kept": []}
        try:
            assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * len(writers)
            for writer in writers:
                print(file=writer.stdin, flush=True)
            for writer in writers:
                for line in writer.communicate(timeout=120)[0].splitlines():
                    word, _, id = line.partition(" ")
                    said[word].append(id)
        finally:
            for writer in writers:
                writer.kill()
        return [writer.returncode for writer in writers], said

    return race


def test_parallel_writers_lose_no_note_and_no_review(api, race, store_kind, tmp_path):
    codes, said = race(*([name, 50] for name in "abcd"))
    notes = {note["id"]: note for note in api.get("/export").json["notes"]}
    assert (codes, len(said["added"]), notes["shared"]["review_count"]) == ([0] * 4, 200, 200)
    assert set(notes) == {"shared", *said["added"]}
    prompts = [prompt for prompt, _ in Chat(api.app).said("shared")]
    assert sorted(prompts) == sorted([*said["kept"], *(f"Step {n}" for n in range(0, 50, 5))])
    assert api.get("/stats").json["conversations"] == 1
    if store_kind == "file":
        api.service.close()  # the export classified the imported note
        assert json.loads((tmp_path / "memory.json").read_bytes())["notes"] == list(notes.values())


@file_store_only
def test_writers_killed_in_mid_write_and_mid_compaction_lose_nothing_acknowledged(api, open_api, race, tmp_path):
    # In a write; before its sync; before a compaction's rename; between that rename and the emptying of the journal.
    deaths = [("pwrite", 40), ("fsync", 70), ("replace", 5), ("ftruncate", 7)]
    codes, said = race(*([call, 10_000, call, number] for call, number in deaths))
    assert codes == [-signal.SIGKILL] * 4
    assert said["forgot"]
    assert not [name for id in said["forgot"] for name in files_holding(tmp_path, id)]
    for reader in (open_api(), api):
        notes = {note["id"]: note for note in reader.get("/export").json["notes"]}
        assert set(said["added"]) <= set(notes)
        assert set(said["kept"]) <= {prompt for prompt, _ in Chat(reader.app).said("shared")}
        # Each may have died after a commit, and before it could say so.
        assert len(notes) - 1 - len(said["added"]) + notes["shared"]["review_count"] - len(said["reviewed"]) <= 4
        assert notes["shared"]["review_count"] >= len(said["reviewed"])
    api.remember("Afterwards")


LEAVING = """
import atexit, os
from app.bootstrap import build_service
from app.config import read_settings
from app.service.remember import remember

service = build_service(read_settings(os.environ))
atexit.register(service.close)
memory = service.open("default")
for text in ("The kettle is in the shed", "The ladder is in the attic", "The rake is by the gate"):
    remember(memory, text=text)
remember(build_service(read_settings(os.environ)).open("default"), text="The hose is in the car")
"""


def test_the_compaction_at_exit_works_when_the_vectors_have_just_changed(tmp_path, model):
    path = tmp_path / "memory.json"
    subprocess.run([sys.executable, "-c", LEAVING], cwd=ROOT, env=os.environ | {"EBBNOTE_PATH": str(path)}, check=True)
    assert len(json.loads(path.read_bytes())["notes"]) == 4
