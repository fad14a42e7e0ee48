"""run --history: what goes, what never does, and the agent's commits on real parents."""

import os
import shutil

import pytest

from support.checkouts import answer, branches, commit, commit_many, show

pytest_plugins = ["support.client_fixtures"]

ALL = ("--history", "all")
REFS = "git for-each-ref refs/heads refs/tags refs/remotes"
STATUS = "git status --porcelain"
SUBJECTS = "git log --format=%s"
EVERYTHING = "git cat-file --batch-all-objects --batch | tr -cd '\\n -~'; cat .git/config"
KEY = "-----BEGIN PRIVATE KEY-----\n" + "walrus" * 10 + "\n"


@pytest.fixture
def checkout(client):
    commit(client, "First", {"a": "0\n", "sub/c": "0\n"})
    client.git("tag", "-a", "-m", "Release", "v1")
    commit(client, "Second", {"b": "0\n"})
    client.git("update-ref", "refs/remotes/origin/main", "main")
    client.git("switch", "-qc", "topic")
    commit(client, "Third", {"sub/c": "1\n"})
    return client


def same_on_both_sides(client, *arguments):
    commands = [REFS, STATUS, "git diff --cached", "git branch --show-current", "git log --raw"]
    at_home = [line for command in commands for line in show(client, *command.split()[1:])]
    assert answer(client, "; ".join(commands) + "; git fsck --no-dangling", *arguments) == at_home


def test_the_agent_sees_what_the_peer_sees_turn_after_turn(checkout):
    checkout.write({"a": "staged\n", "new": ""})
    checkout.git("add", "a")
    checkout.write({"a": "staged\nand more\n"})
    same_on_both_sides(checkout, *ALL)
    commit(checkout, "Fourth")
    checkout.git("branch", "-m", "topic", "topic/renamed")
    checkout.git("tag", "-a", "-m", "Late", "v2", "main")
    same_on_both_sides(checkout, "--continue")
    checkout.git("checkout", "-q", "v1")
    same_on_both_sides(checkout)
    checkout.git("switch", "-q", "--orphan", "unborn")
    checkout.write({"x": ""})
    assert answer(checkout, f"git branch --show-current; {STATUS}") == ["unborn", "?? x"]
    assert answer(checkout, "git rev-list --count --all", "--history", "none") == ["1"]
    assert answer(checkout, "git rev-list --count --all") == ["1"]


def test_a_later_turn_sends_only_what_is_new(checkout):
    commit(checkout, "Large", {"large": os.urandom(200_000)})
    checkout.git("rm", "-q", "large")
    commit(checkout, "Gone")
    assert checkout.run("true")["sent"]["bytes"] < 10_000
    assert checkout.run("true", *ALL)["sent"]["bytes"] > 200_000
    assert checkout.run("true")["sent"]["bytes"] < 10
    checkout.git("tag", "-a", "-m", "Old", "old", "@~")
    commit(checkout, "Small", {"a": "1\n"})
    result = checkout.run("git cat-file -s old:large")
    assert result["answer"] == "200000\n" and result["sent"]["bytes"] < 10_000


@pytest.mark.parametrize("lost", ["repository", "history", "workspace", "record"])
def test_history_is_whole_again_after_either_side_loses_its_copy(checkout, lost):
    result = checkout.run("rm -rf .git/objects/pack" if lost == "repository" else "true", *ALL)
    folder = checkout.peer.host.state / "workspaces" / result["workspace"]
    if lost == "workspace":
        checkout.peer.request("DELETE", f"/v1/workspaces/{folder.name}")
    elif lost != "repository":
        shutil.rmtree((folder if lost == "history" else checkout.memory()) / "git")
    same_on_both_sides(checkout)


def test_no_version_of_what_stays_home_goes_nor_config_hooks_or_stashes(checkout):
    private = {".env": "walrus", "private/notes": "walrus 2", "old.pem": KEY, "local": "walrus 3"}
    commit(checkout, "Careless", private | {"public.pem": "a heron"})
    checkout.git("tag", "-a", "-m", "Careless", "v2")
    checkout.git("rm", "-q", "old.pem", "public.pem", "local")
    commit(checkout, "Tidy", {".guestroomignore": "private\n", ".gitignore": "local\npublic*\n"})
    checkout.write({"local": "walrus 6"})
    checkout.write({"a": "walrus 4", ".git/hooks/post-commit": "walrus"})
    checkout.git("stash")
    checkout.git("config", "remote.origin.url", "https://walrus@example.com/")
    checkout.write({".env": "walrus 5"})
    checkout.git("add", ".env")

    script = f"{EVERYTHING}; ls .git/hooks; {STATUS}; git rev-parse main; {SUBJECTS} -1 v2"
    done = checkout.cli("run", "shell", script, *ALL)
    seen = done.stdout.decode()
    assert "walrus" not in seen and "a heron" in seen
    assert seen.splitlines()[-2:] == [branches(checkout)["main"], "Careless"]
    (told,) = [line for line in done.said.splitlines() if "left out of every commit" in line]
    assert all(name in told for name in (".env", "private", "old.pem", "local"))
    assert "other ids" in done.said

    seen = checkout.run(EVERYTHING, "--include", "private")["answer"]
    assert "walrus 2" in seen and seen.count("walrus") == 1
    assert "walrus" not in checkout.run(EVERYTHING)["answer"]


def test_commits_on_a_filtered_history_go_on_the_real_parents_and_keep_what_stayed(checkout):
    base = commit(checkout, "Careless", {".env": "walrus"})
    script = "git switch -qc side main; echo 1 > a; git commit -qam Side; git switch -q topic"
    checkout.run(f"{script}; git merge -q -m Merge side", *ALL)
    commit(checkout, "Meanwhile", {"a": "mine\n"})
    tip = checkout.json("apply", "--commits")["tip"]
    parents = show(checkout, "rev-parse", f"{tip}^1", f"{tip}^2^")
    assert parents == [base, branches(checkout)["main"]]
    assert show(checkout, "diff", "--name-only", base, tip) == ["a"]


def test_a_conversation_keeps_the_agents_commits_which_come_back_with_their_names(checkout):
    checkout.run("echo 1 > a; git commit -qam One; git config alias.left status", *ALL)
    (name,) = answer(checkout, "echo 2 > a; git commit -qam Two; git rev-parse @", "--continue")
    assert checkout.json("apply", "--commits")["tip"] == name
    assert answer(checkout, f"{SUBJECTS} -1; {STATUS}; git config alias.left || :") == ["Third"]


def test_a_folder_of_a_checkout_sends_only_its_own_history(checkout):
    head = commit(checkout, "Elsewhere", {"a": "walrus"})
    sub = checkout.project / "sub"
    script = f"{SUBJECTS}; git diff --name-only main; ({EVERYTHING}) | grep -c 'walrus\\|Elsewhere'"
    script += "; echo 2 > c; git commit -qam Fix"
    assert answer(checkout, script, *ALL, cwd=sub) == ["Third", "First", "c", "0"]
    tip = checkout.json("apply", "--commits", cwd=sub)["tip"]
    assert show(checkout, "rev-parse", f"{tip}^") == [head]
    assert show(checkout, "diff", "--name-only", head, tip) == ["sub/c"]


def test_a_cut_history_says_so_on_both_sides(client):
    commit_many(client, 30)
    client.git("tag", "early", "main~20")
    done = client.cli("run", "shell", "git log; git tag; git fsck", "--history", "3")
    assert "sent 3 commits" in done.said and "it is cut" in done.stderr.decode()
    seen = done.stdout.decode()
    assert (seen.count("Change "), seen.count("history is cut")) == (3, 1) and "early" not in seen
    assert show(client, "rev-parse", "main~2")[0] in seen
    commit(client, "Later")
    assert len(answer(client, f"{SUBJECTS}; echo 1 > x; git add x; git commit -qm X")) == 4
    assert client.json("apply", "--commits")["commits"] == 1
    assert "cut" not in client.cli("run", "shell", "git log", *ALL).said


def test_a_shallow_clone_and_a_linked_worktree_have_history_too(checkout):
    clone, linked = checkout.folder / "clone", checkout.folder / "linked"
    checkout.git("clone", "-q", "--depth=2", f"file://{checkout.project}", clone)
    checkout.git("worktree", "add", "-q", linked, "main")
    script = f"{SUBJECTS}; {STATUS}; git commit -q --allow-empty -m Empty"
    for folder, subjects in (clone, ["Third", "Second"]), (linked, ["Second", "First"]):
        assert answer(checkout, script, *ALL, cwd=folder) == subjects
        assert checkout.json("apply", "--commits", cwd=folder)["commits"] == 1


def test_what_history_needs_is_named(client):
    def refusal(value, code=2, **options):
        return client.cli("run", "shell", "true", "--history", value, code=code, **options).said

    assert "a number of commits, all or none" in refusal("some")
    assert "needs a git checkout" in refusal("all")
    commit(client, "First", {"a": ""})
    assert "needs the git program" in refusal("all", env={"PATH": "/nonexistent"})
    assert answer(client, "git ls-files", env={"PATH": "/nonexistent"}) == ["a"]


def test_a_history_over_the_hosts_limit_is_refused_and_not_remembered(host, stranger):
    commit(stranger.join(host.invite().invite), "Large", {"large": os.urandom(200_000)})
    stranger.git("rm", "-q", "large")
    commit(stranger, "Gone", {"a": ""})
    host.cli("limit", "--upload-bytes", "100KB")
    assert "--history N" in stranger.cli("run", "shell", "true", *ALL, code=1).said
    assert "--history" in answer(stranger, SUBJECTS)[0]
    assert answer(stranger, SUBJECTS, "--history", "1") == ["Gone"]


def test_the_host_takes_history_as_bytes_and_a_bad_one_fails_no_run(peer, host):
    workspace = peer.create_workspace()
    route = f"/v1/workspaces/{workspace}/history"
    peer.request("POST", route, b"x").refused(400, "bad_request")
    peer.request("POST", f"{route}?after=1", b"x").refused(409, "conflict")
    host.invite("other").request("POST", f"{route}?after=0", b"x").refused(404, "not_found")
    part = b"guestroom-history 1\n\nPACK"
    assert peer.request("POST", f"{route}?after=0", part).ok() == {"parts": 1}
    peer.post_run("true", workspace=workspace, git={"histroy": 1}).refused(400, "bad_request")
    result = peer.run("test ! -e .git", workspace=workspace, git={"history": 1})
    assert result["status"] == "succeeded" and "git failed" in result["notices"][0]


@pytest.mark.parametrize("line, cause", [(b"guestroom-history 2\n", "version 2"), (b"", "damaged")])
def test_a_part_of_another_version_is_refused_untouched(checkout, line, cause):
    workspace = checkout.run("git commit -q --allow-empty -m Mine", *ALL)["workspace"]
    part = checkout.peer.host.state / "workspaces" / workspace / "git/history/1"
    sent = part.read_bytes()
    other = line + sent.removeprefix(b"guestroom-history 1\n")
    part.write_bytes(other)
    result = checkout.run("test ! -e .git", "--continue")
    assert cause in result["notices"][0] and part.read_bytes() == other
    part.write_bytes(sent)
    assert answer(checkout, SUBJECTS, "--continue")[:2] == ["Mine", "Third"]


@pytest.mark.parametrize("name", ["git.json", "git/sent-*/sent.json"])
def test_a_newer_record_of_history_is_refused_untouched_and_a_damaged_one_replaced(checkout, name):
    checkout.run("true", *ALL)
    (file,) = checkout.memory().glob(name)
    file.write_text('{"format": 2}')
    for arguments in [(), ("--history", "1")]:
        assert "newer guestroom" in checkout.cli("run", "shell", "true", *arguments, code=1).said
        assert file.read_text() == '{"format": 2}'
    file.write_text("{")
    assert answer(checkout, SUBJECTS, *ALL) == ["Third", "Second", "First"]
