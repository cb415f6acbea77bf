"""The README's example gives what it shows, and the manual leaves nothing out or dangling."""

import re
import shutil
import subprocess

import pytest

from .support import ROOT

README = (ROOT / "README.md").read_text("utf-8")
PAGES = sorted((ROOT / "docs").glob("*.md"))


def without_ids_and_times(text):
    return re.sub(r'(?<="id":")\w+|(?<=^\[)\w+|\d{4}-\d\d-\d\d(T[\d:]+Z)?', "", text.strip())


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_readmes_example_runs_as_shown(start_server):
    server = start_server()
    steps = re.findall(r"^\$ (curl .*(?:\n  .*)*)\n(.*)$", README, re.MULTILINE)
    assert len(steps) == 4
    for command, shown in steps:
        done = subprocess.run(command.replace(":8000", f":{server.port}"), shell=True, capture_output=True, text=True)
        assert without_ids_and_times(done.stdout) == without_ids_and_times(shown)


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in README] == []


def test_every_setting_is_documented():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "app").rglob("*.py"))
    read = set(re.findall(r"EBB(?:NOTE|INGHAUS)_[A-Z_]*[A-Z]\b", source))
    assert read == set(re.findall(r"EBB(?:NOTE|INGHAUS)_[A-Z_]+", (ROOT / "docs/settings.md").read_text("utf-8")))


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
