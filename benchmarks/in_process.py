"""Timing a library in a process of its own. Run as a program, it times `ebbnote.Memory` on the order on its input."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any


def median_ms(act: Callable[[Any], object], arguments: Iterable[Any]) -> float:
    times = []
    for argument in arguments:
        start = time.perf_counter()
        act(argument)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def figures(
    ask: Callable[[str], object], remember: Callable[[str], object], questions: list[str], notes: list[str]
) -> dict[str, float]:
    assert ask(questions[0]), "the first question found nothing"
    result = {"answered": time.time(), "ask": median_ms(ask, questions), "remember": median_ms(remember, notes)}
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return result | {"memory": int(peak.split()[1]) / 1024}


if __name__ == "__main__":
    from ebbnote import Memory

    order = json.load(sys.stdin)
    with Memory(order.pop("path")) as memory:
        print(json.dumps(figures(lambda question: memory.ask(question).notes, memory.remember, **order)))
