"""Tables, JSON, warnings and progress, made to fit a terminal and to be safe in one."""

import json
import logging
import math
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
import msgspec

from ..api.replies import Note
from ..api.text import one_line, warning_lines
from ..domain.curve import Curve, gain

MARKS = {"active": "🟢", "decaying": "🟡", "fading": "🔴"}

# The control characters that JSON lets through, and the marks that reorder text.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LEAST_TEXT = 20
_SECONDS_BETWEEN_LINES = 5


def warn(warnings: Iterable[str]) -> None:
    for line in warning_lines(warnings):
        click.echo(line, err=True)


def json_text(value: object) -> str:
    is_unicode = (sys.stdout.encoding or "").lower().startswith("utf")
    return escaped(json.dumps(msgspec.to_builtins(value), ensure_ascii=not is_unicode))


def escaped(json_text: str) -> str:
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", json_text)


def table(notes: Sequence[Note], curve: Curve) -> Iterator[str]:
    """A line a note. On a terminal the text is cut to fit; into a pipe it goes whole."""
    import wcwidth

    room = shutil.get_terminal_size().columns if sys.stdout.isatty() or "COLUMNS" in os.environ else None
    columns = [
        ["ID", *(note.id for note in notes)],
        ["STRENGTH", *(f"{note.strength:.2f} {MARKS[note.status]}" for note in notes)],
        ["STABILITY", *(_stability(note, curve) for note in notes)],
        ["REVIEWED", *(str(note.last_reviewed.date()) for note in notes)],
    ]
    widths = [max(map(wcwidth.width, column)) + 2 for column in columns]
    # In a narrow window the text matters more than the stability, and then than the date.
    while room and len(columns) > 2 and room - sum(widths) < _LEAST_TEXT:
        del columns[2], widths[2]
    for row, text in enumerate(["TEXT", *(note.text for note in notes)]):
        cells = (wcwidth.ljust(column[row], width) for column, width in zip(columns, widths, strict=True))
        line = "".join(cells) + one_line(text)
        yield wcwidth.clip(line, 0, room - 1) + "…" if room and wcwidth.width(line) > room else line


def _stability(note: Note, curve: Curve) -> str:
    return "pinned" if note.pinned else f"{note.stability * gain(curve, note.kind, note.about):.1f}d"


@contextmanager
def progress(label: str, unit: int = 1, unit_name: str = "") -> Iterator[Callable[[int, int], None]]:
    """On a terminal, one line that is redrawn and then erased. In a log, a line every few seconds."""
    is_terminal = sys.stderr.isatty()
    interval = 0.1 if is_terminal else _SECONDS_BETWEEN_LINES
    last_shown = time.monotonic()
    width = 0
    # The pace is measured from the first report, since the wait before that may be for the model to load.
    first: tuple[int, float] | None = None

    def tell(done: int, total: int) -> None:
        nonlocal last_shown, width, first
        now = time.monotonic()
        first = first or (done, now)
        if now - last_shown < interval:
            return
        last_shown = now
        line = f"{label}: {done // unit:,} of {math.ceil(total / unit):,}{unit_name}"
        gained, seconds = done - first[0], now - first[1]
        if gained > 0 and seconds >= 1:
            line += f", about {_duration((total - done) * seconds / gained)} left"
        width = max(width, len(line))
        click.echo(f"\r{line:{width}}" if is_terminal else line, err=True, nl=not is_terminal)

    try:
        yield tell
    finally:
        if width and is_terminal:
            click.echo(f"\r{' ' * width}\r", err=True, nl=False)


def _duration(seconds: float) -> str:
    return f"{math.ceil(seconds)} s" if seconds < 100 else f"{round(seconds / 60):,} min"


@contextmanager
def quiet() -> Iterator[None]:
    """The troubles of the model, the LLM and the database are in the reply or the error, and need not be logged too."""
    package = __name__.partition(".")[0]
    logs = [logging.getLogger(f"{package}.{part}") for part in ("embedding", "distill", "store.postgres.pool")]
    for log in logs:
        log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for log in logs:
            log.setLevel(logging.NOTSET)
