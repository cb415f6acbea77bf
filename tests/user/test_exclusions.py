import pytest
from click.testing import CliRunner

from app.cli import main
from app.user.exclusions import is_excluded, is_skipped, skip_conversation
from tests.user.conftest import git, repository


def exclude(*arguments, code=0):
    result = CliRunner().invoke(main, ["exclude", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def test_a_repository_is_excluded_with_its_worktrees_and_clones_until_that_is_undone(home, monkeypatch):
    shop, clone = (repository(home / name, "git@example.org:acme/shop") for name in ("shop", "clone"))
    git(shop, "worktree", "add", home / "fix")
    monkeypatch.chdir(shop / "src")
    assert str(shop) in exclude()
    assert all(map(is_excluded, (shop, shop / "src", shop / "gone", home / "fix", clone)))
    assert not is_excluded(repository(home / "other" / "shop"))
    assert exclude("--list") == f"{shop}\n"
    exclude(clone, "--remove")
    assert not is_excluded(shop)


def test_a_repository_stays_excluded_when_it_is_moved(home):
    exclude(repository(home / "shop"))
    assert is_excluded((home / "shop").rename(home / "renamed"))


def test_a_folder_is_excluded_with_all_that_is_in_it(home):
    api, shop = repository(home / "clients" / "api"), repository(home / "shop")
    git(api, "worktree", "add", home / "fix")
    exclude("~/clients/")
    exclude(shop / "src")
    assert all(map(is_excluded, (api, home / "fix", shop / "src")))
    assert not any(map(is_excluded, (home / "clients2", shop, home)))
    assert f"as part of {home / 'clients'}" in exclude(api, "--remove", code=1)


def test_a_mistyped_folder_is_refused(home):
    assert "is not a folder" in exclude(home / "nowhere", code=1)
    assert "is not excluded" in exclude(home, "--remove", code=1)


@pytest.mark.parametrize("damage", ["{", "[1]", ""])
def test_a_damaged_list_is_reported_and_not_taken_for_an_empty_one(home, damage):
    exclude(home)
    (home / ".config" / "ebbnote" / "excluded.json").write_text(damage)
    assert "excluded.json cannot be read" in exclude("--list", code=1)


def test_a_skipped_conversation_is_known_by_its_source():
    skip_conversation("../a")
    assert (is_skipped("../a"), is_skipped("a")) == (True, False)


@pytest.mark.parametrize("excluded", ["clients", "clients/api"])
def test_a_clone_of_an_excluded_path_is_excluded(home, excluded):
    git(home, "clone", repository(home / "clients/api"), "copy")
    exclude(home / excluded)
    assert is_excluded(home / "copy")
