"""The console examples in the docs, run from the docs' own text.

Each section starts in a folder of its own. `# 3 days later` moves the clock, `...` stands for any output, and an id
first shown by `add` stands for the one that it really gave.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from app.cli import main

from .support import ROOT

PAGES = ("command.md", "moving.md", "upkeep.md")
STEP = re.compile(r"^(?:# (\d+) (hours|days) later\n|\$ (.*)\n((?:(?!\$ |# \d).*\n)*))", re.MULTILINE)
ADDED = re.compile(r"Added \[(\w+)\]")


def sections():
    for page in PAGES:
        for section in re.split(r"^(?=## )", (ROOT / "docs" / page).read_text("utf-8"), flags=re.MULTILINE):
            if script := "".join(re.findall(r"```console\n(.*?)```", section, re.DOTALL)):
                yield pytest.param(page, script, id=f"{page}: {section.splitlines()[0].strip('# ')}")


def run(line, clock):
    words, env = shlex.split(line), {"COLUMNS": None}
    while "=" in words[0]:
        name, value = words.pop(0).split("=")
        env[name] = value
    if words[0] == "cat":
        return Path(words[1]).read_text("utf-8")
    if words[0] == "cmp":
        assert Path(words[1]).read_bytes() == Path(words[2]).read_bytes()
        return ""
    assert words[0] == "ebbnote"
    arguments, target = (words[1:-2], words[-1]) if ">" in words else (words[1:], None)
    result = CliRunner().invoke(main, arguments, env=env, obj=clock, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    if target:
        Path(target).write_bytes(result.stdout_bytes)
    return result.stderr if target else result.output


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(("page", "script"), list(sections()))
def test_the_example_runs_as_shown(page, script, tmp_path, monkeypatch, clock, caplog):
    monkeypatch.chdir(tmp_path)
    if page == "moving.md":
        # The skill's file would be opened in place, so only its own section gets it.
        others = None if "memory_db.json" in script else shutil.ignore_patterns("memory_db.json")
        shutil.copytree(ROOT / "tests" / "samples", tmp_path, ignore=others, dirs_exist_ok=True)
    assert STEP.sub("", script) == ""
    real_ids = {}

    def with_real_ids(text):
        return re.sub(r"\w+", lambda word: real_ids.get(word[0], word[0]), text)

    for amount, unit, line, shown in STEP.findall(script):
        if unit:
            clock.advance(**{unit: int(amount)})
            continue
        caplog.clear()
        output = run(with_real_ids(line), clock)
        output = "".join(f"{message}\n" for message in caplog.messages) + output  # logs go to standard error
        real_ids.update(zip(ADDED.findall(shown), ADDED.findall(output), strict=True))
        pattern = ".*".join(map(re.escape, with_real_ids(shown).split("...")))
        assert re.fullmatch(pattern, output, re.DOTALL), f"$ {line}\n{output}"


def test_the_manual_names_every_command():
    manual = (ROOT / "docs" / "command.md").read_text("utf-8")
    assert [name for name in main.list_commands(None) if not re.search(rf"`{name}\b", manual)] == []
