"""Git's rules hold for what comes back, and no move to an omitted place costs the peer a file."""

import json
import os
import shutil
import subprocess

import pytest

from support.changes import changes_of, omitted_of
from support.host import NOBODY, PROGRAM
from support.trees import Link, write_tree

pytest_plugins = ["support.client_fixtures"]

TEXT = "".join(f"setting {number} = {number * 7919}\n" for number in range(20))
PROJECT = {".gitignore": "*.local.json\n*.log\n*.gz\nout/\n", "config.json": TEXT, "other": "o\n"}
KEPT = "kept as you have it"


def turn(client, script, *arguments, **options):
    result = client.run(script, *arguments, **options)
    return changes_of(result), omitted_of(result)


def test_a_file_moved_to_an_ignored_name_arrives(client):
    client.write(PROJECT)
    client.run("mv config.json config.local.json; echo built > a.log")
    client.cli("apply")
    assert set(client.tree()) == {".gitignore", "config.local.json", "other"}
    assert turn(client, "echo 2 > other", "--continue") == ({"other": "modified"}, {})
    client.cli("apply")
    assert client.tree()["config.local.json"] == TEXT.encode()


def test_a_tracked_file_that_the_rules_match_moves_with_its_folder(client):
    client.write({".gitignore": "*.log\n", "test/sample.log": TEXT, "test/empty.log": ""})
    client.git("init", "-q")
    client.git("add", "-f", ".")
    client.run("mv test tests")
    client.cli("apply")
    assert set(client.tree()) == {".gitignore", "tests/sample.log", "tests/empty.log"}


MOVES = {
    "moved": "mv config.json {0}",
    "copied and deleted": "cp config.json {0}; rm config.json",
    "moved and added to": "mv config.json {0}; echo more >> {0}",
    "moved and rewritten by an editor": "mv config.json {0}; sed -i 1,5s/s/S/ {0}",
    "moved and replaced": "mv config.json {0}; echo blank > config.json",
    "moved and linked to": "mv config.json {0}; ln -s {0} config.json",
}
DEEP = "d/" * 12
PLACES = {
    "ignored": ("mkdir out", "out/c", ""),
    "too large": ("true", "big", "truncate -s 200K big"),
    "too many": ("mkdir gen", "gen/c", "cd gen; seq 200 | xargs touch"),
    "too deep": (f"mkdir -p {DEEP}", f"{DEEP}c", ""),
    "under .git": ("mkdir .git", ".git/c", ""),
}


def test_no_move_to_an_omitted_place_loses_the_file(host, peer):
    host.cli("limit", "--unpacked-bytes", "100KB", "--entries", "100", "--depth", "8")
    for where, (before, place, after) in PLACES.items():
        for how, move in MOVES.items():
            result = peer.run(f"rm other; {before}; {move.format(place)}; {after}", PROJECT)
            changes, omitted = changes_of(result), omitted_of(result)
            held = "config.json" not in changes and KEPT in omitted["config.json"]
            assert held != (changes.get(place) == "added"), (where, how)
            assert changes["other"] == "deleted", (where, how)


def test_a_deletion_goes_through_when_nothing_omitted_has_the_bytes(peer):
    build = "mkdir out; seq 100 > out/a; "
    assert changes_of(peer.run(build + "rm config.json", PROJECT)) == {"config.json": "deleted"}
    result = peer.run(build + "cp config.json out/b; mv config.json new; echo 1 >> new", PROJECT)
    assert changes_of(result) == {"config.json": "deleted", "new": "added"}
    result = peer.run(build + "cp config.json out/b; sed -i 1d config.json", PROJECT)
    assert changes_of(result) == {"config.json": "modified"}


def test_a_file_that_was_compressed_to_an_ignored_name_is_kept(peer):
    result = peer.run("gzip config.json", PROJECT)
    assert result["changes"] == [] and KEPT in omitted_of(result)["config.json"]


def test_a_short_file_that_was_copied_into_a_long_ignored_one_is_kept(peer):
    project = PROJECT | {"note": "call the bank on Monday\n"}
    result = peer.run("cp note a.log; rm note; seq 1000 >> a.log", project)
    assert result["changes"] == [] and KEPT in omitted_of(result)["note"]


def test_a_move_may_take_two_turns(peer):
    workspace = peer.create_workspace(PROJECT)
    assert peer.run("mkdir out; cp config.json out/c", workspace=workspace)["changes"] == []
    result = peer.run("rm config.json", workspace=workspace)
    assert changes_of(result) == {"config.json": "deleted", "out/c": "added"}
    assert changes_of(peer.run("echo 1 >> out/c", workspace=workspace)) == {"out/c": "modified"}


def test_a_kept_file_leaves_the_other_edits_fit_to_apply_and_goes_again(client):
    client.write({"a": TEXT, "d/b": TEXT.upper(), "c": "1\n"})
    script = "mkdir .git; mv a d .git; mkdir a; echo x > a/x; ln -s .git/d d; echo 2 > c"
    changes, omitted = turn(client, script)
    assert changes == {"c": "modified"} and {"a", "a/x", "d", "d/b"} < set(omitted)
    client.cli("apply")
    result = client.run("cat a d/b", "--continue")
    assert (result["answer"].strip(), result["changes"]) == ((TEXT + TEXT.upper()).strip(), [])


def test_a_conversation_goes_on_after_an_unapplied_file_was_kept(client):
    client.write(PROJECT)
    client.run("echo more >> config.json")
    client.run("mkdir .git; mv config.json .git", "--continue")
    client.run("echo 2 > other", "--continue")
    client.cli("apply")
    assert client.tree()["config.json"] == f"{TEXT}more\n".encode()


@pytest.mark.parametrize("place", [".gitignore", ".git/info/exclude", "../home/.config/git/ignore"])
def test_rules_from_outside_the_project_keep_a_build_on_the_host(client, place):
    client.write({"pkg/a.c": "1\n", "pkg/build/a.o": "mine\n"})
    client.git("init", "-q")
    client.write({place: "build\n/pkg/*.map\n"})
    folder = client.project / "pkg"
    script = "echo 2 > a.c; mkdir build sub; echo theirs > build/a.o; touch a.map sub/b.map"
    changes, omitted = turn(client, script, cwd=folder)
    assert (set(changes), set(omitted)) == ({"a.c", "sub/b.map"}, {"build/a.o", "a.map"})
    client.cli("apply", cwd=folder)
    assert client.tree()["pkg/build/a.o"] == b"mine\n"


def test_a_nested_repository_goes_by_its_own_rules(client):
    client.write({".gitignore": "lib/\n", "inner/lib/a.c": "", "inner/.gitignore": "*.o\n"})
    client.git("init", "-q")
    client.git("init", "-q", "inner")
    changes, omitted = turn(client, "mkdir lib; touch lib/b.c inner/lib/b.c inner/lib/b.o")
    assert (set(changes), set(omitted)) == ({"inner/lib/b.c"}, {"lib/b.c", "inner/lib/b.o"})


def test_the_rules_count_as_the_run_left_them_and_what_they_hide_is_named(client):
    client.write({".gitignore": "*.log\n"})
    script = "echo .venv/ > .gitignore; mkdir .venv .cache; echo '*' > .cache/.gitignore;"
    changes, omitted = turn(client, script + "touch a.log .cache/x $(seq -f .venv/%g 30)")
    assert set(changes) == {".gitignore", "a.log"}
    assert set(omitted) == {".venv/", ".cache/.gitignore", ".cache/x"}


@pytest.mark.parametrize("who", ["agent", "peer"])
def test_what_was_ignored_comes_back_when_the_rule_goes(client, who):
    client.write({".gitignore": "lib/\n*.o\n"})
    assert turn(client, "mkdir lib; echo u > lib/util.js; touch lib/a.o")[0] == {}
    if who == "peer":
        client.write({".gitignore": "*.o\n"})
    assert turn(client, "echo '*.o' > .gitignore", "--continue")[1] == {}
    client.cli("apply")
    assert client.tree() == {".gitignore": b"*.o\n", "lib/util.js": b"u\n"}


def test_a_tracked_file_that_the_rules_match_can_be_brought_back(client):
    client.write({".gitignore": "*.log\n", "a.log": "1\n", "d/b.log": "2\n"})
    client.git("init", "-q")
    client.git("add", "-f", ".")
    shutil.rmtree(client.project / "d")
    client.run("rm a.log")
    assert set(turn(client, "mkdir d; touch a.log d/b.log d/c.log", "--continue")[1]) == {"d/c.log"}
    client.cli("apply")
    assert set(client.tree()) == {".gitignore", "a.log", "d/b.log"}


def test_an_ignore_file_that_is_too_large_is_an_error_here_and_named_there(client):
    rules = "private\n" + "#" * 1024 * 1024
    client.git("init", "-q")
    for place in (".gitignore", ".git/info/exclude"):
        client.write({place: rules, "private": ""})
        assert f"{place} is larger than" in client.cli("run", "--dry-run", code=1).said
        client.write({place: "private\n"})
        assert client.would_send() == {".gitignore"}
    result = client.peer.run("touch private", {".gitignore": rules})
    assert "rules were not used" in omitted_of(result)[".gitignore"]


def test_an_ignore_file_that_cannot_be_read_is_an_error(make_host):
    folder = make_host().folder
    write_tree(folder / "project", {".gitignore": "private\n.gitignore\n", "private": "", "a": ""})
    command = [shutil.copy(PROGRAM, folder), "run", "--dry-run"]
    subprocess.run(["chmod", "-R", "a+rwX", folder], check=True)
    options = {"user": NOBODY} if os.geteuid() == 0 else {}
    options |= {"env": {"HOME": str(folder)}, "cwd": folder / "project", "capture_output": True}
    assert subprocess.run(command, **options).returncode == 0
    (folder / "project/.gitignore").chmod(0)
    assert b"cannot read .gitignore" in subprocess.run(command, **options).stderr


def test_a_linked_ignore_file_counts_on_neither_side(client):
    client.write({"rules": "a\nb\n", ".gitignore": Link("rules"), "a": ""})
    assert turn(client, "cp a b") == ({"b": "added"}, {})


@pytest.mark.parametrize(
    "rules",
    [{"folder": {}}, {"folders": []}, {"folders": {"": {"gitignore": 1}}}, {"tracked": [1]}],
)
def test_malformed_rules_are_refused(client, rules):
    fields = {"agent": "shell", "prompt": "true", "workspace": client.peer.create_workspace({})}
    headers = {"Content-Type": "application/json"}

    def ask(rules):
        body = json.dumps(fields | {"ignore_rules": rules}).encode()
        return client.peer.request("POST", "/v1/runs", body, headers=headers)

    assert b"ignore_rules" in ask(rules).body and ask(rules).status == 400
    ask({}).ok()
