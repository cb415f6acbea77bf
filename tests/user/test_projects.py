"""With real git, which the code under test never starts."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

from app.domain.note import MAX_PROJECT
from app.user.projects import project_of
from tests.user.conftest import git, repository


@pytest.mark.parametrize("remote", [None, "git@example.org:acme/store.git"])
def test_a_repository_is_one_project_in_every_folder_and_worktree_and_after_a_move(home, remote):
    shop = repository(home / "Shop", remote)
    git(shop, "worktree", "add", home / "fix")
    (home / "link").symlink_to(shop / "src")
    assert {project_of(folder) for folder in (home / "fix", shop, shop / "src", home / "link", shop / ".git")} == {
        "shop"
    }
    assert project_of(shop.rename(home / "renamed")) == "shop"


@pytest.mark.parametrize("remotes", [(None, None), ("https://example.org/acme/api", "https://example.org/zeta/api")])
def test_two_repositories_of_one_name_are_two_projects(home, remotes):
    first, second = repository(home / "acme" / "api", remotes[0]), repository(home / "zeta" / "api", remotes[1])
    assert [project_of(folder) for folder in (first, second, second, first)] == ["api", "api-zeta", "api-zeta", "api"]


@pytest.mark.parametrize(
    "urls",
    [
        (
            "git@example.org:acme/shop.git",
            "https://example.org/Acme/shop/",
            "ssh://git@example.org:2222/acme/shop.git",
            "https://ana:pel/ic@n@example.org/acme/shop.git",
        ),
        ("git@ssh.dev.azure.com:v3/acme/web/shop", "https://acme@dev.azure.com/acme/web/_git/shop"),
    ],
)
def test_every_form_of_a_remotes_url_is_one_project_and_none_is_stored(home, urls):
    assert {project_of(repository(home / f"copy{place}", url)) for place, url in enumerate(urls)} == {"copy0"}
    stored = "".join(path.read_text() for path in (home / ".local").rglob("*") if path.is_file())
    assert "copy0" in stored
    assert not any(part in stored for part in ("pel/ic", "ana", "acme"))


def test_clones_of_a_folder_and_bare_layouts_are_one_project(home):
    source = repository(home / "elsewhere" / "source")
    git(home, "clone", "--bare", source, "shop.git")
    git(home / "shop.git", "worktree", "add", home / "main")
    git(home, "clone", "--bare", source, "dotted/.bare")
    (home / "dotted" / ".git").write_text("gitdir: ./.bare\n")
    git(home / "dotted", "worktree", "add", "fix")
    git(home, "clone", f"file://{source}", "plain")
    assert {project_of(home / name) for name in ("main", "shop.git", "dotted", "dotted/fix", "plain")} == {"shop"}


def test_a_submodule_belongs_to_the_repository_around_it_and_another_clone_does_not(home):
    shop, library = repository(home / "shop"), repository(home / "library")
    git(shop, "submodule", "add", library, "vendor/library")
    git(shop, "clone", library, "cloned-first")
    git(shop, "submodule", "add", library, "cloned-first")
    git(shop, "commit", "-m", "Add")
    git(shop, "worktree", "add", home / "fix")
    git(home / "fix", "submodule", "update", "--init", "vendor/library")
    inside = (shop / "vendor/library", shop / "cloned-first", home / "fix/vendor/library")
    assert {project_of(folder) for folder in inside} == {"shop"}
    assert project_of(repository(shop / "nested")) == "nested"


def test_a_project_keeps_its_name_as_it_gains_git_and_a_remote_and_as_the_remote_moves(home):
    (folder := home / "shop").mkdir()
    names = [project_of(folder), project_of(repository(folder))]
    for change in (("add", "origin", "git@example.org:ana/a"), ("set-url", "origin", "git@example.net:acme/a")):
        git(folder, "remote", *change)
        names.append(project_of(folder))
    assert names == ["shop"] * 4


@pytest.mark.parametrize("remote", [None, "git@example.org:acme/api"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_clone_of_a_local_path_is_the_same_project(home, remote, order):
    api = repository(home / "api", remote)
    git(home, "clone", api, "copy")
    git(home, "clone", f"file://{home}/copy/.git", "copy-of-copy")
    (name,) = {project_of(home / one) for one in ("api", "copy", "copy-of-copy")[::order]}
    shutil.rmtree(api)
    assert project_of(repository(api)) != name == project_of(home / "copy")


def test_a_repository_that_only_fetches_from_a_local_one_is_another_project(home):
    library, shop = repository(home / "library"), repository(home / "shop")
    git(shop, "remote", "add", "library", library)
    assert (project_of(library), project_of(shop)) == ("library", "shop")


def test_a_renamed_remote_keeps_its_project(home):
    tool, clone = (repository(home / name, "git@example.org:ana/tool") for name in ("tool", "clone"))
    assert project_of(tool) == project_of(clone) == "tool"
    for folder in (tool, clone):
        git(folder, "remote", "set-url", "origin", "git@example.org:ana/hammer")
        assert project_of(folder) == "tool"
    assert project_of(repository(home / "new", "https://example.org/ana/hammer")) == "tool"


def test_an_ssh_alias_stands_for_its_host(home):
    (home / ".ssh/more").mkdir(parents=True)
    (home / ".ssh/config").write_text("Include more/* config\nHost inside\n  HostName git.example.net\n")
    (home / ".ssh/more/work").write_text('host other work-* !work-old # mine\n\tUser git\n\tHostname="example.org"\n')
    urls = ("https://example.org/", "git@work-a:", "ssh://other/", "inside:", "https://inside/", "work-old:")
    found = [project_of(repository(home / f"copy{place}", f"{url}acme/api")) for place, url in enumerate(urls)]
    assert found == ["copy0", "copy0", "copy0", "copy3", "copy3", "copy5"]


@pytest.mark.parametrize("is_local", [True, False])
@pytest.mark.parametrize("seen_first", list(permutations(["starter", "site", "blog"], 2)))
@pytest.mark.parametrize("change", ["set-url", "remove"])
def test_repositories_that_began_from_one_template_are_separate_projects(home, is_local, seen_first, change):
    starter = repository(home / "starter", None if is_local else "git@example.org:ana/starter")
    for name in ("site", "blog"):
        repository(home / name, starter if is_local else "git@example.org:ana/starter")
    assert len({project_of(home / name) for name in seen_first}) == 1
    for name in ("site", "blog"):
        git(home / name, "remote", change, "origin", *[f"git@example.org:ana/{name}"] * (change == "set-url"))
    project_of(home / seen_first[0])  # a change of remote is not known until that repository is next seen
    names = [project_of(home / name) for name in ("site", "starter", "blog")]
    record = (home / ".local/share/ebbnote/projects").read_text()
    assert len(set(names)) == 3
    assert [project_of(home / name) for name in ("site", "starter", "blog")] == names
    assert (home / ".local/share/ebbnote/projects").read_text() == record


def test_a_new_repository_in_an_old_folder_is_a_new_project(home):
    assert project_of(repository(home / "api")) == project_of((home / "api").rename(home / "api-old")) == "api"
    assert project_of(repository(home / "api")) != "api"


def test_outside_a_repository_the_folder_is_the_project_unless_it_is_the_home_or_temporary(home):
    git(home, "init")  # dotfiles
    (home / "Tax  Papers").mkdir()
    assert project_of(home / "Tax  Papers") == "tax papers"
    with tempfile.TemporaryDirectory() as temporary:
        assert {project_of(folder) for folder in (home, "/", "/tmp", temporary, "/Users/ana", "C:\\Users\\ana")} == {
            None
        }


def test_a_folder_that_is_gone_keeps_its_project(home, monkeypatch):
    shop = repository(home / "shop")
    git(shop, "worktree", "add", home / "fix")
    project_of(home / "fix")
    shutil.rmtree(home / "fix")
    assert project_of(home / "fix" / "src") == project_of(shop / "deleted") == "shop"
    monkeypatch.chdir(shop)
    gone = ("/acme/api", "/zeta/api", "/old/shop", "D:\\work\\Site")
    assert [project_of(folder) for folder in gone] == ["api", "api-zeta", "shop-old", "site"]
    assert project_of(repository(home / "site")) == "site"


def test_long_and_odd_names_fit_a_tag_and_parallel_hooks_give_none_twice(home):
    folders = [home / str(place) / "a" / ("é\n\udcff" * 30) for place in range(8)]
    for folder in folders:
        folder.mkdir(parents=True)
    with ThreadPoolExecutor(8) as pool:
        names = list(pool.map(project_of, folders))
    assert len(set(names)) == 8
    assert all(name.isprintable() and len(name) <= MAX_PROJECT for name in names)
    assert list(map(project_of, folders)) == names
