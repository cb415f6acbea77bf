"""Settings: their defaults, and the one line with which a bad one stops start-up."""

import os
import subprocess
import sys

import pytest

from app.config import Grant, read_settings
from app.domain.errors import BadSetting

from .support import EBBNOTE, ROOT, free_port

LLM = {"EBBNOTE_LLM_URL": "http://127.0.0.1/v1", "EBBNOTE_LLM_MODEL": "any"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_defaults_hold_for_blank_variables_too(tmp_path):
    settings = read_settings({})
    assert (settings.path, settings.archive) == (tmp_path / "memory.json", tmp_path / "MEMORY.md")
    assert (settings.database_url, settings.grants, settings.llm, settings.rate_limit) == (None, (), None, None)
    assert (settings.embeddings, settings.stability) == ("Xenova/all-MiniLM-L6-v2", 1.0)
    assert read_settings({"EBBNOTE_PATH": "", "EBBNOTE_TOKEN": " ", "EBBNOTE_STABILITY": ""}) == settings
    assert read_settings(LLM).llm.timeout == 20
    assert read_settings({"EBBNOTE_EMBEDDINGS": "OFF"}).embeddings is None


def test_the_skills_file_is_the_default_only_where_ours_is_missing(tmp_path):
    (tmp_path / "memory_db.json").touch()
    assert read_settings({}).path.name == "memory_db.json"
    (tmp_path / "memory.json").touch()
    assert read_settings({}).path.name == "memory.json"


@pytest.mark.parametrize(
    ("env", "path", "archive"),
    [
        ({"EBBNOTE_PATH": "a/n.json"}, "a/n.json", "a/MEMORY.md"),
        ({"EBBINGHAUS_DB": "a/n.json"}, "a/n.json", "MEMORY.md"),
        ({"EBBINGHAUS_DB": "a/n.json", "EBBINGHAUS_ARCHIVE": "b.md"}, "a/n.json", "b.md"),
        ({"EBBINGHAUS_DB": "a/n.json", "EBBNOTE_PATH": "b/n.json"}, "b/n.json", "b/MEMORY.md"),
        ({"EBBINGHAUS_ARCHIVE": "a.md", "EBBNOTE_ARCHIVE": "b.md"}, "memory.json", "b.md"),
    ],
)
def test_where_the_notebook_and_its_archive_lie(tmp_path, env, path, archive):
    settings = read_settings(env)
    assert (settings.path, settings.archive) == (tmp_path / path, tmp_path / archive)


@pytest.mark.parametrize("written", ["${HOME}/n.json", "$HOME/n.json"])
def test_a_variable_in_a_path_is_expanded_unless_notes_lie_there_already(tmp_path, monkeypatch, written):
    monkeypatch.setenv("HOME", str(tmp_path / "ann"))
    env = {"EBBNOTE_PATH": written}
    assert read_settings(env).path == tmp_path / "ann/n.json"
    (tmp_path / written).parent.mkdir()
    (tmp_path / written).touch()
    assert read_settings(env).path == tmp_path / written


def test_a_blank_variable_in_a_path_is_refused(monkeypatch):
    monkeypatch.setenv("DATA", "")
    with pytest.raises(BadSetting, match="DATA"):
        read_settings({"EBBNOTE_PATH": "${DATA}/n.json"})


def test_a_dollar_sign_inside_a_name_is_no_variable(tmp_path):
    assert read_settings({"EBBNOTE_PATH": f"{tmp_path}/my$HOME.json"}).path == tmp_path / "my$HOME.json"


def test_the_extra_fields_of_an_llm_that_is_off_are_not_read():
    assert read_settings({"EBBNOTE_LLM_EXTRA": "{"}).llm is None


def test_tokens_are_read_and_never_shown():
    secrets = {
        "EBBNOTE_TOKEN": "xyzzy1",
        "EBBNOTE_TOKENS": "ann:xyzzy2, bob:xyzzy3:read, a|1:xyzzy4:read:conversations,",
        "EBBNOTE_LLM_KEY": "xyzzy",
    }
    settings = read_settings(LLM | secrets | {"EBBNOTE_DATABASE_URL": "postgres://me:xyzzy@localhost/db"})
    assert settings.grants == (
        Grant("xyzzy1"),
        Grant("xyzzy2", "ann"),
        Grant("xyzzy3", "bob", read_only=True, sees_conversations=False),
        Grant("xyzzy4", "a|1", read_only=True, sees_conversations=True),
    )
    assert "xyzzy" not in repr(settings)


BAD = {
    "EBBNOTE_PATH": [
        ".",
        "new/",
        "~no-such-user/memory.json",
        "${UNSET}/n.json",
        "%HOME%/n.json",
        "$UNSET",
        "x" * 300,
        f"{__file__}/memory.json",
    ],
    "EBBINGHAUS_DB": ["."],
    "EBBNOTE_ARCHIVE": [".", "memory.json"],
    "EBBNOTE_DATABASE_URL": ["mysql://me:xyzzy@localhost/db"],
    "EBBNOTE_TOKEN": ["xyzzy xyzzy", "xyzzyé", "${TOKEN}"],
    "EBBNOTE_TOKENS": [
        "xyzzy",
        "ann:",
        ":xyzzy",
        "ann:xyzzy:write",
        "ann:xyzzy:conversations",
        "../a:xyzzy",
        "ann:xyzzy,bob:xyzzy",
        ",",
    ],
    "EBBNOTE_LLM_URL": ["localhost:11434", "ftp://localhost", "http://", "http://[", "http://localhost:port"],
    "EBBNOTE_LLM_MODEL": [""],
    "EBBNOTE_LLM_KEY": ["xyzzy\nxyzzy"],
    "EBBNOTE_LLM_TIMEOUT": ["0", "soon", "inf"],
    "EBBNOTE_LLM_EXTRA": ["{", "[]"],
    "EBBNOTE_EMBEDDINGS": ["no such model", "x" * 300, "~no-such-user/model"],
    "EBBNOTE_STABILITY": ["0", "-1", "nan", "36501", "1\n2"],
    "EBBNOTE_HEARTBEAT_OK": ["two\nlines", "\udcff"],
    "EBBNOTE_RATE_LIMIT": ["120", "0/minute", "120/fortnight"],
    "EBBNOTE_TRUST_DISK": ["perhaps"],
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_value_gets_one_line_that_names_the_variable_and_no_secret(name):
    for value in BAD[name]:
        with pytest.raises(BadSetting, match=rf"\A[^\n]*{name}[^\n]*\Z") as error:
            read_settings(LLM | {name: value})
        assert "xyzzy" not in str(error.value)


@pytest.mark.parametrize("command", [[EBBNOTE, "serve"], [sys.executable, "-m", "gunicorn", "wsgi:app"]])
@pytest.mark.parametrize(
    ("env", "named"),
    [({"EBBNOTE_STABILITY": "soon"}, "EBBNOTE_STABILITY"), ({"PORT": "x"}, "PORT"), ({"RENDER": "true"}, "TRUST_DISK")],
)
def test_a_bad_value_stops_both_ways_of_serving(tmp_path, command, env, named):
    env = os.environ | {"PORT": str(free_port()), "EBBNOTE_PATH": str(tmp_path / "memory.json")} | env
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=60)
    assert (done.returncode != 0, done.stdout, done.stderr.count("\n")) == (True, "", 1), done.stderr
    assert named in done.stderr
