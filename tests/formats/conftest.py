import pytest


@pytest.fixture(autouse=True)
def _new_user_folders(tmp_path_factory, monkeypatch, _own_user_folders):
    """Projects, exclusions and the record of imports start empty in each test."""
    home = tmp_path_factory.mktemp("user")
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind))
