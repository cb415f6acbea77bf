"""The files that hosts read must agree with each other and with the server."""

import json
import re
import tomllib
from pathlib import Path

import pytest
import yaml

from app.config import read_settings
from app.domain.errors import BadSetting
from app.server import gunicorn_settings

from .support import EBBNOTE, ROOT

FLY = tomllib.loads((ROOT / "fly.toml").read_text())
(RENDER,) = yaml.safe_load((ROOT / "render.yaml").read_text())["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
# The instructions of the last stage, which is the image.
IMAGE = dict(re.findall(r"^([A-Z]+) (.*)", DOCKERFILE.rpartition("\nFROM ")[2], re.MULTILINE))
IMAGE_ENV = dict(pair.split("=") for pair in IMAGE["ENV"].split())


def test_the_notebook_lies_on_the_volume():
    settings = read_settings(IMAGE_ENV | FLY["env"])
    assert settings.path.parent == settings.archive.parent == Path(IMAGE["VOLUME"])
    assert FLY["mounts"]["destination"] == IMAGE["VOLUME"]


def test_the_image_runs_as_the_user_who_owns_the_volume():
    uid, gid = map(int, IMAGE["USER"].split(":"))
    assert uid > 0
    assert f"--owner {uid} --group {gid} {IMAGE['VOLUME']}" in IMAGE["RUN"]


def test_the_builder_is_sent_what_the_image_copies_and_no_more():
    copied = {name for line in re.findall(r"^COPY (?!--from)(.*) ", DOCKERFILE, re.MULTILINE) for name in line.split()}
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    assert {rule[1:] for rule in rules if rule.startswith("!")} == copied
    assert all((ROOT / name).exists() for name in copied)


def test_ports_agree(monkeypatch):
    assert gunicorn_settings()["bind"].endswith(f":{IMAGE['EXPOSE']}")
    monkeypatch.setenv("PORT", FLY["env"]["PORT"])
    assert gunicorn_settings()["bind"].endswith(f":{FLY['http_service']['internal_port']}")


def test_fly_lets_the_server_finish_and_closes_connections_first():
    server = gunicorn_settings()
    assert FLY["kill_signal"] == "SIGTERM"
    assert FLY["kill_timeout"] > server["graceful_timeout"]
    assert FLY["http_service"]["http_options"]["idle_timeout"] < server["keepalive"]


def test_render_asks_for_all_that_a_start_needs():
    examples = {"EBBNOTE_TOKEN": "B0jrphAPOY7pg92AN0c9+/==", "EBBNOTE_DATABASE_URL": "postgresql://127.0.0.1/notes"}
    env = IMAGE_ENV | {"RENDER": "true"}
    with pytest.raises(BadSetting, match="Render wipes its disk"):
        read_settings(env).check_store()
    settings = read_settings(env | {variable["key"]: examples[variable["key"]] for variable in RENDER["envVars"]})
    settings.check_store()
    assert settings.grants
    assert RENDER["region"]
    assert not any("value" in variable for variable in RENDER["envVars"])


def test_the_image_s_command_passes_both_health_checks(start_server):
    program, *arguments = json.loads(IMAGE["CMD"])
    assert [program, *arguments[-2:]] == [Path(EBBNOTE).name, "--host", "0.0.0.0"]
    server = start_server(command=[EBBNOTE, *arguments[:-1], "127.0.0.1"], EBBNOTE_TOKEN="secret")
    for path in (FLY["http_service"]["checks"][0]["path"], RENDER["healthCheckPath"]):
        # Checks come over a private network, with no token.
        assert server.request("GET", path, headers={"Host": "172.19.0.2:8080"}).status == 200
