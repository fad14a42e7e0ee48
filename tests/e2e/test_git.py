"""The repository that an agent gets when no history is sent, and its commits on the way back."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from support.checkouts import answer, branches, commit, show
from support.client import paths
from support.stubs import KEY, share_stub

pytest_plugins = ["support.client_fixtures"]

STATUS = "git status --porcelain"
COUNT = "git rev-list --count --all"
LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"


@pytest.fixture
def checkout(client):
    commit(client, "An old secret plan", {"a": LINES, "b": "0\n", "sub/c": "0\n"})
    return client


def test_status_diff_stash_and_commit_work_after_the_agent_has_edited(checkout):
    checkout.write({"b": "mine\n", 'o"dd\n\\': "", ".env": "KEY=1\n"})
    script = f"echo 1 >> b; rm sub/c; touch new; {STATUS}; git diff -U0 b | tail -1"
    script += f"; git stash -qu; {STATUS}; cat b; git stash pop -q; git add -A; git commit -qm Mine"
    result = checkout.run(f"{script}; {STATUS}; git log --format=%s; git ls-tree -r --name-only @~")
    *said, made_up, a, b, odd, c = result["answer"].splitlines()
    assert said == [" M b", " D sub/c", "?? new", "+1", "mine", "Mine"]
    assert "--history" in made_up and [a, b, odd, c] == ["a", "b", r'"o\"dd\n\\"', "sub/c"]
    assert (paths(result["changes"]), result["omitted"]) == (["b", "new", "sub/c"], [])


def test_a_turn_that_calls_no_git_builds_nothing_and_one_outside_a_checkout_gets_none(client):
    client.write({"a": "0\n"})
    assert answer(client, "ls -A; git status 2>&1 | grep -c 'not a git'") == ["a", "1"]
    commit(client, "First")
    assert answer(client, "ls .git") == ["HEAD"]
    assert answer(client, f"{COUNT}; ls -d .git/objects") == ["1", ".git/objects"]


@pytest.mark.slow
def test_a_large_project_has_no_repository_until_a_command_asks_for_one(checkout):
    checkout.write({"large": b"x" * 60_000_000})
    question = "git rev-parse --show-toplevel"
    as_a_cli_asks = f"find . -maxdepth 0 -exec {question} ';' 2>/dev/null"
    script = f"{as_a_cli_asks}; ls -d .git 2>/dev/null; echo later; {question}; {STATUS}"
    assert answer(checkout, script) == ["later", "/project"]


def test_a_folder_of_a_checkout_is_the_top_of_its_repository(checkout):
    sub = checkout.project / "sub"
    checkout.write({".gitignore": "*.o\n"})
    script = f"echo 1 >> c; touch c.o; {STATUS}; git ls-files; git commit -qam Fix"
    assert answer(checkout, script, cwd=sub) == [" M c", "c"]
    tip = checkout.json("apply", "--commits", cwd=sub)["tip"]
    assert show(checkout, "diff", "--name-only", "main", tip) == ["sub/c"]


def test_several_first_calls_at_once_make_one_repository(checkout):
    assert answer(checkout, f"for i in 1 2 3 4; do {COUNT} & done; wait") == ["1"] * 4


@pytest.mark.parametrize("first", ["true", STATUS, "git commit -q --allow-empty -m Early"])
def test_a_later_turn_shows_the_agents_unapplied_edits_and_not_the_peers(checkout, first):
    checkout.run(f"{first}; echo 1 >> a; rm sub/c; touch new")
    checkout.write({"b": "mine\n", "own": ""})
    checkout.run("echo 1 >> b; echo 2 >> a", "--continue")
    said = answer(checkout, f"{STATUS}; git show @:b; git diff --numstat a", "--continue")
    assert said == [" M a", " M b", " D sub/c", "?? new", "mine", "2\t0\ta"]
    checkout.cli("apply")
    assert answer(checkout, STATUS, "--continue") == []


def test_a_conversation_keeps_commits_and_stashes_and_a_new_one_does_not(checkout):
    result = checkout.run("echo 1 >> a; git commit -qam One; echo 1 >> sub/c; git stash -q")
    assert "stash, which stays on the host" in result["notices"][1]
    checkout.write({"b": "mine\n"})
    script = f"git log --format=%s | grep -c One; git stash list | wc -l; {STATUS}"
    assert answer(checkout, script, "--continue") == ["1", "1"]
    assert answer(checkout, f"{script}; {COUNT}") == ["0", "0", "1"]


def test_the_repository_counts_toward_the_disk_and_not_against_entries(host, stranger):
    peer = host.invite()
    commit(stranger.join(peer.invite), "First", {"a": ""})
    host.cli("limit", "--entries", "10")
    fill = "git status; cd .git; seq 50 | xargs touch; head -c 3000000 /dev/urandom > large"
    for script in (fill, "true"):
        assert stranger.run(script, "--continue")["omitted"] == []
        assert peer.get("/v1/workspaces").ok()["workspaces"][0]["bytes"] > 3_000_000


@pytest.mark.parametrize("harm", ["rm -rf .git", "rm -rf .git; ln -s /etc .git", "chmod 0 .git ."])
def test_the_next_turn_has_a_repository_whatever_became_of_the_last(checkout, harm):
    assert checkout.run(f"git status; {harm}")["omitted"] == []
    assert answer(checkout, COUNT, "--continue") == ["1"]


def test_a_host_that_is_not_root_takes_back_a_locked_repository(make_host, stranger):
    host = make_host(unprivileged=True).start()
    host.cli("share", "shell")
    commit(stranger.join(host.invite().invite), "First", {"a": ""})
    for history, harm in [("none", ".git ."), ("none", ".git/objects"), ("all", ".git/*")] * 2:
        script = f"git log --oneline | wc -l; chmod 0 {harm}"
        assert answer(stranger, script, "--continue", "--history", history) == ["1"]


def test_with_edits_off_git_can_still_read(host, stranger):
    commit(stranger.join(host.invite().invite), "First", {"a": ""})
    host.cli("policy", "--edits", "off")
    assert answer(stranger, f"{STATUS}; {COUNT}; git tag x 2>/dev/null || echo no") == ["1", "no"]


def test_with_the_shell_off_there_is_none_and_the_peer_is_told(host, stranger):
    share_stub(host)
    commit(stranger.join(host.invite().invite), "First", {"a": ""})
    look = ("run", "claude", "finish(os.path.exists('.git'))")
    result = stranger.json(*look)
    assert (result["answer"], result["notices"]) == ("true", [])
    result = stranger.json(*look, "--policy", "hardened")
    assert result["answer"] == "false" and "no git repository" in result["notices"][0]


def test_commits_that_hold_a_secret_of_the_host_stay_there(host, stranger):
    share_stub(host)
    commit(stranger.join(host.invite().invite), "First", {"a": ""})
    program = "os.system('echo {} > x; git add x; git commit -qm X; rm x'); finish()"
    assert stranger.json("run", "claude", program.format("harmless"))["commits"] == 1
    result = stranger.json("run", "claude", program.format(KEY))
    assert "commits" not in result and "a secret of the host" in result["notices"][0]


def test_a_host_without_git_says_so(make_host, stranger, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("sh", "ls", "cat"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    host = make_host(env={"PATH": str(tmp_path / "bin")}).start()
    host.cli("policy", "--jail", "off")
    host.cli("share", "shell")
    commit(stranger.join(host.invite().invite), "First", {"a": ""})
    result = stranger.run("ls -A")
    assert result["answer"] == "a\n" and "git is not installed" in result["notices"][0]

    for name in ("git", "env"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    assert answer(stranger, f"echo 1 > a; {STATUS}") == [" M a"]


def test_a_host_without_the_feature_is_sent_nothing_and_the_peer_is_told(stranger, fake_host):
    commit(stranger, "First", {"a": ""})
    said = stranger.cli("run", "shell", "true", "--history", "all").said
    assert "no git repository, and no history is sent" in said
    (run,) = [json.loads(sent[3]) for sent in fake_host.requests if sent[1] == "/v1/runs"]
    assert "git" not in run and not any("history" in sent[1] for sent in fake_host.requests)


def test_commits_go_on_a_new_branch_without_the_peers_uncommitted_work(checkout):
    checkout.write({"a": "mine\n" + LINES, "b": "staged\n"})
    checkout.git("add", "b")
    before = branches(checkout), checkout.tree(), show(checkout, "status", "--porcelain")
    script = "echo 10 >> a; git commit -qam One; git mv sub/c d; rmdir sub; ln -s d sub"
    result = checkout.run(f"{script}; touch .envrc; git add -A; git commit -qm Two; touch loose")
    assert result["commits"] == 2 and "apply --commits" in result["notices"][0]

    made = checkout.json("apply", "--commits")
    name = made["branch"]
    assert (made["commits"], paths(made["hazards"])) == (2, [".envrc"])
    assert show(checkout, "log", "--format=%s", name) == ["Two", "One", "An old secret plan"]
    assert show(checkout, "ls-tree", "--name-only", name) == [".envrc", "a", "b", "d", "sub"]
    assert show(checkout, "show", f"{name}:a") == [*LINES.split(), "10"]
    assert branches(checkout) == before[0] | {name: made["tip"]}
    assert (checkout.tree(), show(checkout, "status", "--porcelain")) == before[1:]
    assert "You have 2 commits" in checkout.cli("apply", "--commits").said
    checkout.git("fsck", "--strict")


def test_commits_that_the_peer_has_merged_do_not_come_twice(checkout):
    checkout.run("git switch -qc topic; echo 1 > b; git commit -qam One")
    checkout.git("merge", checkout.json("apply", "--commits")["branch"])
    commit(checkout, "Mine", {"a": "mine\n"})
    checkout.run("echo 2 > b; git commit -qam Two", "--continue")
    tip = checkout.json("apply", "--commits")["tip"]
    assert show(checkout, "log", "--format=%s", "-3", tip) == ["Two", "Mine", "One"]


def test_commits_that_do_not_fit_or_do_not_exist_are_refused(checkout):
    checkout.run("echo 1 > b")
    assert "no commits" in checkout.cli("apply", "--commits", code=1).said
    checkout.write({"b": "mine\n"})
    checkout.run("echo 1 >> b; git commit -qam One")
    assert "commit of b does not fit" in checkout.cli("apply", "--commits", code=1).said
    assert list(branches(checkout)) == ["main"]
    commit(checkout, "Mine")
    assert checkout.json("apply", "--commits")["commits"] == 1


def test_a_commit_replaces_no_file_that_stays_home(checkout):
    checkout.write({".env": "KEY=1\n"})
    checkout.run("echo KEY=2 > .env; git add .env; git commit -qm Env")
    assert ".env would replace" in checkout.cli("apply", "--commits", code=1).said
    (checkout.project / ".env").unlink()
    assert checkout.json("apply", "--commits")["commits"] == 1


@pytest.mark.parametrize(
    "old, new, refusal",
    [
        (b"\0good/file\0", b"\0.GIT/hook\0", "git's own folder"),
        (b"\0good/file\0", b"\0../../bad\0", "nothing was applied"),
        (b"\ncommitter ", b"\ncommittee ", "git finds fault"),
        (b"guestroom-commits 1\n", b"guestroom-commits 2\n", "has version 2"),
        (b"guestroom-commits 1\n", b"", "damaged"),
        (b"content\n", b"swapped\n", "damaged"),
        (b" blob 8\n", b" blob 99999\n", "damaged"),
    ],
)
def test_what_a_host_sends_as_commits_is_checked(checkout, old, new, refusal):
    checkout.run("mkdir good; echo content > good/file; git add good; git commit -qm One")
    (file,) = checkout.memory().glob("git/commits/*")
    honest, objects = file.read_bytes(), show(checkout, "count-objects", "-v")
    assert old in honest
    file.write_bytes(honest.replace(old, new))
    assert refusal in checkout.cli("apply", "--commits", code=1).said
    assert show(checkout, "count-objects", "-v") == objects
    assert file.read_bytes() == honest.replace(old, new)
    file.write_bytes(honest)
    assert checkout.json("apply", "--commits")["commits"] == 1


def test_the_host_must_keep_a_result_until_the_client_has_its_commits(checkout):
    def fetched():
        query = "SELECT fetched FROM runs WHERE id = ?"
        with closing(sqlite3.connect(checkout.peer.host.state / "guestroom.db")) as database:
            return database.execute(query, [run["id"]]).fetchone()[0]

    first = checkout.run("true")["id"]
    obstacle = checkout.memory() / "git/commits"
    obstacle.parent.mkdir(exist_ok=True)
    obstacle.touch()
    failed = checkout.cli("run", "shell", "echo 1 > b; git commit -qam One", code=1)
    assert "not here yet" in failed.said
    run = checkout.peer.get("/v1/runs").json["runs"][0]
    assert run["id"] != first and not fetched()
    obstacle.unlink()
    assert checkout.json("apply", "--commits")["commits"] == 1
    assert fetched()


def test_commits_are_made_without_what_was_discarded_by_path(checkout):
    steps = ["echo 1 > 'no\xfc'", "echo 1 >> a; rm b", "echo 2 >> 'no\xfc'", "echo 1 > new"]
    script = "; ".join(f"{s}; git add -A; git commit -qm {n}" for n, s in enumerate(steps))
    checkout.run(script)
    whole = checkout.json("apply", "--commits")
    assert (whole["commits"], whole["left_out"]) == (4, [])
    checkout.git("branch", "-D", whole["branch"])

    checkout.cli("discard", "no\xfc")
    checkout.cli("discard", "b")
    checkout.run("echo 1 > other; git add -A; git commit -qm Other")
    made = checkout.json("apply", "--commits", "--run", whole["run"])
    assert paths(made["left_out"]) == ["no\xfc", "b"]
    log = show(checkout, "log", "--format=%s", "--name-status", f"main..{made['tip']}")
    assert log == ["3", "", "A\tnew", "1", "", "M\ta"]


def test_a_turn_that_never_started_does_not_bring_discarded_commits_back(stranger, host):
    commit(stranger.join(host.invite().invite), "First", {"a": "0\n"})
    host.cli("limit", "--runs-at-once", "1")
    other = host.invite("other")

    def count_after_a_cancelled_turn():
        ahead = other.start("echo ready; sleep 100")
        other.await_text(ahead, "ready")
        stranger.cli("run", "shell", "true", "--continue", "--detach")
        assert stranger.json("cancel")["isolation"] is None
        host.cli("stop", ahead)
        return answer(stranger, "git rev-list --count HEAD", "--continue")

    stranger.run("echo 1 > b; echo 1 > c; git add -A; git commit -qm Both")
    assert count_after_a_cancelled_turn() == ["2"]
    stranger.cli("discard", "b")
    assert count_after_a_cancelled_turn() == ["1"]
