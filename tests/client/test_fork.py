"""A program that forks with a Memory open, as multiprocessing and `gunicorn --preload` do."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT

PROGRAM = """
import os, sys
from app import Memory

memory = Memory()
if sys.argv[1] == "used":
    memory.remember("The kettle is in the shed")
children = []
for name in ("wombat", "quokka"):
    if (child := os.fork()) == 0:
        memory.remember(f"The {name} sleeps")
        assert f"The {name} sleeps" in memory.ask(name, format="text")
        sys.exit()
    children.append(child)
    memory.remember(f"The parent saw the {name}")
assert [os.waitpid(child, 0)[1] for child in children] == [0, 0]
print(memory.stats().notes)
"""


@pytest.mark.parametrize(("state", "notes"), [("starting", 4), ("used", 5)])
def test_parent_and_children_all_go_on_using_it(store_env, model, state, notes):
    command = [sys.executable, "-c", PROGRAM, state]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | store_env, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{notes}\n", "")
