"""What the client sends, held against what git itself lists."""

import os
import random
import shutil
import subprocess

import pytest

from support.trees import Executable, read_tree, write_tree

pytest_plugins = ["support.client_fixtures"]

NO_GIT = {"PATH": "/nowhere"}
WITH_AND_WITHOUT_GIT = pytest.mark.parametrize("env", [{}, NO_GIT], ids=["git", "no git"])

# No two differ in case alone, so the tree is the same on any disk.
FOLDERS = ["", "in/", "in/Deep/", "in/Deep/in/", "Out/", "Out/in/", "Out/B b/"]
NAMES = ["a", "B", "ab", "Ba", "x.o", "Y.O", "z.Log", "7", "é"]
PARTS = [*NAMES, "A", "b", "in", "IN", "deep", "Out", "out", "*", "**", "?", "*.o", "*.LOG", "a*"]
PARTS += ["*A", "[ab]", "[AB]", "[A-C]*", "[!a-c]", "[[:upper:]]*", "[[:lower:]]", "\\a", "\\B"]
PLACES = ["default", "global", "xdg", "system", "includeIf", "onbranch", "local"]


def git_sees(client, folder):
    """The files on disk that git lists, with those of each repository inside."""
    listed = client.git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=folder)
    seen = set()
    for name in {name.rstrip("/") for name in listed.decode().split("\0")} - {""}:
        if (folder / name / ".git").exists():
            seen |= {f"{name}/{inner}" for inner in git_sees(client, folder / name)}
        elif (folder / name).is_file():
            seen.add(name)
    return seen


def random_rules(choose):
    def rule():
        pattern = "/".join(choose.choices(PARTS, k=choose.choice([1, 1, 1, 2, 3])))
        return choose.choice(["", "", "", "/", "!"]) + pattern + choose.choice(["", "", "", "/"])

    return "".join(f"{rule()}\n" for _ in range(3))


def random_checkout(client, choose, top, *options, commit=True):
    """Returns all its files. Some are tracked, whether ignored or not."""
    files = {folder + name: "" for folder in FOLDERS for name in choose.sample(NAMES, 6)}
    rules = {f"{folder}.gitignore": random_rules(choose) for folder in choose.sample(FOLDERS, 4)}
    write_tree(top, files | rules)
    client.git("init", "-q", "-b", "main", *options, cwd=top)
    client.git("add", "-f", *rules, *choose.sample(sorted(files), 12), cwd=top)
    if commit:
        client.git("commit", "-qm", "First", cwd=top)
    return files


def make(kind, client, choose):
    """Returns the folder to run in."""
    top, git = client.project, client.git
    options = {
        "separate git dir": [f"--separate-git-dir={client.folder / 'store'}"],
        "sha-256": ["--object-format=sha256"],
    }
    files = random_checkout(client, choose, top, *options.get(kind, []), commit=kind != "unborn")
    some = choose.sample(sorted(files), 8)
    if kind == "linked worktree":
        git("worktree", "add", "-b", "main-too", "../tree")
        return write_tree(client.folder / "tree", files)
    if kind in ("submodule", "nested repository"):
        random_checkout(client, choose, top / "library")
    if kind == "submodule":
        git("submodule", "add", "-f", "./library", "library")
        git("submodule", "absorbgitdirs")
    if kind == "subfolder":
        git("add", "-f", next(name for name in files if name.startswith("in/")))
        return top / "in"
    if kind.startswith("sparse"):
        how = {"sparse index": ["--sparse-index", "in"], "sparse patterns": ["--no-cone", "/in/"]}
        git("sparse-checkout", "set", *how.get(kind, ["in"]))
        client.write(files)
    if kind == "split index":
        git("update-index", "--split-index")
        git("-c", "splitIndex.maxPercentChange=100", "rm", "--cached", "--ignore-unmatch", *some)
        git("-c", "splitIndex.maxPercentChange=100", "add", "-f", *some[:3])
    if kind in ("index 3", "intent to add"):
        git("add", "--intent-to-add", "-f", *some)
    if kind.startswith("index"):
        git("update-index", "--index-version", kind[-1])
    if kind == "conflicts":
        for branch in ("theirs", "main-too"):
            git("checkout", "-qb", branch, "main")
            client.write(dict.fromkeys(some, branch))
            git("add", "-f", *some)
            git("commit", "-qm", branch)
        with pytest.raises(subprocess.CalledProcessError):
            git("merge", "theirs")
        assert git("ls-files", "--unmerged")
    return top


def put_rules(client, choose, folder, place, ignore_case):
    """Replaces the rules and settings from outside the working tree."""
    shutil.rmtree(client.home)
    setting = "[core]\nexcludesFile = ~/rules\n"
    branches = '[includeIf "onbranch:main*"]\npath = more\n'
    folders = f'[includeIf "gitdir:{client.folder}/"]\npath = more\n'
    folders += '[includeIf "gitdir:/elsewhere/"]\npath = wrong\n'
    home = {
        "global": {".gitconfig": setting, "system": "[core]\nexcludesFile = wrong\n"},
        "xdg": {".config/git/config": setting},
        "system": {"system": setting},
        "includeIf": {".gitconfig": folders},
        "onbranch": {".gitconfig": branches},
    }.get(place, {})
    home |= {"more": setting, "wrong": "[core]\nexcludesFile = wrong\n"}
    home |= {name: random_rules(choose) for name in ("rules", ".config/git/ignore")}
    write_tree(client.home, home)
    client.env["GIT_CONFIG_SYSTEM"] = str(client.home / "system")
    exclude = client.git("rev-parse", "--git-path", "info/exclude", cwd=folder).decode().strip()
    write_tree(folder, {exclude: random_rules(choose)})
    client.git("config", "core.ignoreCase", str(ignore_case), cwd=folder)
    if place == "local":
        client.git("config", "core.excludesFile", "~/rules", cwd=folder)


KINDS = ["plain", "linked worktree", "submodule", "nested repository", "subfolder", "unborn"]
KINDS += ["separate git dir", "sparse cone", "sparse patterns", "sparse index", "split index"]
KINDS += ["index 2", "index 3", "index 4", "sha-256", "intent to add", "conflicts"]
# Later ones check the object format, so without git no condition can be judged in such a checkout.
LIBGIT2_OPENS_SHA_256 = subprocess.run(["pkg-config", "libgit2 < 1.6"]).returncode == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_random_checkout_sends_what_git_lists(stranger, kind):
    choose = random.Random(kind + os.environ.get("SELECTION_SEED", ""))
    folder, ignored = make(kind, stranger, choose), set()
    for number, place in enumerate(PLACES, start=choose.randrange(2)):
        put_rules(stranger, choose, folder, place, ignore_case=number % 2)
        expected = git_sees(stranger, folder)
        ignored |= set(read_tree(folder)) - expected
        assert stranger.would_send(cwd=folder) == expected, place
        if kind == "sha-256" and place in ("includeIf", "onbranch") and not LIBGIT2_OPENS_SHA_256:
            refusal = stranger.cli("run", "--dry-run", cwd=folder, env=NO_GIT, code=1)
            assert "only git can follow" in refusal.said
        else:
            assert stranger.would_send(cwd=folder, env=NO_GIT) == expected, place
    assert expected and ignored


@pytest.fixture
def peer_in_checkout(stranger):
    """Only a setting of the repository keeps `private` home."""
    stranger.write({"a": "", "private": "", "b/kept.o": "", ".gitignore": "*.o\n"})
    write_tree(stranger.home, {"rules": "private\n"})
    stranger.git("init", "-q")
    stranger.git("add", "-f", "a", "b")
    stranger.git("commit", "-qm", "First")
    stranger.git("config", "core.excludesFile", "~/rules")
    return stranger


SENT = {".gitignore", "a", "b/kept.o"}


def test_nothing_that_the_project_names_or_holds_is_run(peer_in_checkout):
    client, mark = peer_in_checkout, peer_in_checkout.folder / "ran"
    script = Executable(f"#!/bin/sh\n: >{mark}\nexit 1\n".encode())
    client.write({"bin/git": script, ".git/hooks/post-index-change": script})
    client.write({".git/info/attributes": "* filter=own\n", ".git/info/exclude": "bin\n"})
    for key in ("core.fsmonitor", "filter.own.clean", "core.pager", "pager.config"):
        client.git("config", key, client.project / "bin/git")
    path = f"bin:{client.project}/bin:{client.env['PATH']}"
    assert client.would_send(env={"PATH": path}) == SENT and not mark.exists()
    git_sees(client, client.project)
    assert mark.exists()


@WITH_AND_WITHOUT_GIT
@pytest.mark.parametrize("kind", ["split index", "sparse index"])
def test_the_repository_is_not_written_to(stranger, kind, env):
    make(kind, stranger, random.Random(1))
    stranger.write({"in/new": "new", ".git/info/exclude": "a\n"})
    stranger.git("add", "-f", "in/new")
    for path in stranger.project.glob(".git/**/*"):
        os.utime(path, (1, 1))

    def touched():
        return [path for path in stranger.project.glob(".git/**/*") if path.stat().st_mtime != 1]

    assert "in/new" in stranger.would_send(env=env) and not touched()
    stranger.git("status")
    assert touched()


@WITH_AND_WITHOUT_GIT
def test_variables_that_name_another_repository_are_not_heeded(peer_in_checkout, env):
    client, other = peer_in_checkout, peer_in_checkout.folder / "other/.git"
    client.git("init", "-q", other.parent)
    left = {"GIT_DIR": other, "GIT_COMMON_DIR": other, "GIT_WORK_TREE": other.parent}
    left |= {"GIT_INDEX_FILE": other / "index", "GIT_CONFIG": other / "config"}
    assert client.would_send(env=left | env) == SENT
    client.env |= left
    assert not client.git("ls-files")


@WITH_AND_WITHOUT_GIT
def test_the_null_device_serves_as_no_file(peer_in_checkout, env):
    env = env | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull}
    assert peer_in_checkout.would_send(env=env) == SENT
    peer_in_checkout.git("config", "core.excludesFile", os.devnull)
    assert peer_in_checkout.would_send(env=env) == SENT | {"private"}


def test_settings_in_the_environment_count(peer_in_checkout):
    env = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.excludesFile"}
    assert peer_in_checkout.would_send(env=env | {"GIT_CONFIG_VALUE_0": ""}) == SENT | {"private"}


@WITH_AND_WITHOUT_GIT
@pytest.mark.parametrize("fault", ["owner", "format", "refs"])
def test_a_checkout_that_git_refuses_keeps_its_rules(peer_in_checkout, fault, env):
    client = peer_in_checkout
    if fault == "owner" and os.geteuid() != 0:
        pytest.skip("only root can give a folder away")
    elif fault == "owner":
        for path in (client.project, client.project / ".git"):
            os.chown(path, 12345, 12345)
    elif fault == "format":
        client.git("config", "core.repositoryFormatVersion", "99")
    else:
        shutil.rmtree(client.project / ".git/refs")
    with pytest.raises(subprocess.CalledProcessError):
        git_sees(client, client.project)
    assert client.would_send(env=env) == SENT


def test_a_worktree_that_lost_its_repository_keeps_the_users_rules(stranger):
    stranger.write({".git": "gitdir: /gone\n", "a": "", "private": ""})
    write_tree(stranger.home, {".config/git/ignore": "private\n"})
    assert stranger.would_send() == {"a"}


def test_what_only_looks_like_a_repository_is_under_the_rules_around_it(peer_in_checkout):
    client = peer_in_checkout
    client.write({"c/.git/HEAD": "ref: refs/heads/main\n", "c/private": "", "c/d": ""})
    assert client.would_send() == git_sees(client, client.project) == SENT | {"c/d"}
    assert client.would_send(cwd=client.project / "c") == {"d"}


@WITH_AND_WITHOUT_GIT
@pytest.mark.parametrize("folder", ["", "b"])
def test_settings_that_cannot_be_read_stop_the_run(peer_in_checkout, folder, env):
    client = peer_in_checkout
    client.write({".git/config": "[core\n"})
    said = client.cli("run", "--dry-run", cwd=client.project / folder, env=env, code=1).said
    assert "cannot read git's settings" in said and ".git/config" in said


def test_a_damaged_index_does_not_make_an_ignored_folder_a_project_of_its_own(peer_in_checkout):
    client = peer_in_checkout
    client.write({".gitignore": "b/\n", "b/private": ""})
    assert client.would_send(cwd=client.project / "b") == {"kept.o"}
    os.truncate(client.project / ".git/index", 100)
    said = client.cli("run", "--dry-run", cwd=client.project / "b", code=1).said
    assert "which files git tracks" in said


def test_an_include_that_only_git_can_follow_is_not_passed_over(peer_in_checkout):
    client = peer_in_checkout
    client.git("config", "--unset", "core.excludesFile")
    client.git("remote", "add", "origin", "/team/project")
    write_tree(client.home, {".gitconfig": '[includeIf "hasconfig:remote.*.url:/team/*"]\npath=x'})
    write_tree(client.home, {"x": "[core]\nexcludesFile = ~/rules\n"})
    assert client.would_send() == git_sees(client, client.project) == SENT
    assert "only git can follow" in client.cli("run", "--dry-run", env=NO_GIT, code=1).said


def test_a_left_out_gitignore_that_cannot_be_read_stops_the_run(peer_in_checkout):
    client = peer_in_checkout
    client.git("add", ".gitignore")
    client.git("commit", "-qm", "Rules")
    client.git("sparse-checkout", "set", "--no-cone", "/b/")
    client.write({"b/new.o": ""})
    assert client.would_send() == {"b/kept.o"}
    name = client.git("rev-parse", "HEAD:.gitignore").decode().strip()
    (client.project / ".git/objects" / name[:2] / name[2:]).unlink()
    assert "git sparse-checkout add" in client.cli("run", "--dry-run", code=1).said


def test_a_tracked_file_in_another_case_goes_where_the_disk_takes_it_for_the_same(peer_in_checkout):
    client = peer_in_checkout
    client.git("config", "core.ignoreCase", "true")
    (client.project / "b/kept.o").rename(client.project / "b/KEPT.O")
    if not (client.project / ".GIT").exists():
        assert "b/KEPT.O" not in client.would_send()
        # That name is how the client tells such a disk.
        (client.project / ".GIT").mkdir()
    assert "b/KEPT.O" in client.would_send()
