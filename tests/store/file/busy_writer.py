"""A process that writes to a notebook, and prints a line as each write is acknowledged.

    python -m tests.store.file.busy_writer NAME COUNT [CALL NUMBER]

With CALL, it kills itself with SIGKILL at that function of `os`, the NUMBERth time, and halfway through a write.
"""

import itertools
import os
import signal
import sys

from app.bootstrap import build_service
from app.config import read_settings
from app.service import forget, keeping, mentions, remember, review
from app.store.file import compactor


def die_at(name, number):
    real, calls = getattr(os, name), itertools.count(1)

    def call(*arguments):
        if next(calls) == number:
            if name == "pwrite":
                descriptor, data, offset = arguments
                real(descriptor, data[: len(data) // 2], offset)
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments)

    setattr(os, name, call)


def main(name, count, call=None, number=None):
    compactor.DELAY = 0.01
    service = build_service(read_settings(os.environ))
    memory = service.open("default")
    memory.notebook.statistics([])
    print("ready", flush=True)
    sys.stdin.readline()
    if call:
        die_at(call, int(number))
    for n in range(int(count)):
        print("added", remember.remember(memory, text=f"Note {n} of {name}").note.id, flush=True)
        review.review(memory, ["shared"])
        print("reviewed", flush=True)
        if n % 5 == 0:
            # Every writer sends the first exchange, and it must be kept once.
            said = [("user", f"Step {n}"), ("assistant", "Done"), ("user", f"{name} at {n}"), ("assistant", "Yes")]
            keeping.keep(memory, messages=[(*message, None) for message in said], source="shared")
            print("kept", f"{name} at {n}", flush=True)
        if n % 10 == 2:
            word = f"wombat{name}{n}x"
            keeping.keep(memory, messages=[("user", f"I met {word}", None)], source=name)
            remember.remember(memory, text=f"{word} sleeps")
            mentions.forget_mentions(memory, word, apply=True)
            print("forgot", word, flush=True)
        if n % 10 == 5:
            id = remember.remember(memory, text=f"Secret {n} of {name}").note.id
            forget.forget(memory, [id])
            print("forgot", id, flush=True)
    service.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
