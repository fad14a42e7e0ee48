"""--continue, and edits that were never applied."""

import json

from support.client import paths
from support.trees import git_apply

pytest_plugins = ["support.client_fixtures"]


def test_only_continue_asks_the_host_to_go_on(stranger, fake_host):
    stranger.run("one")
    stranger.run("two", "--continue", "--model", "small")
    first, second = [json.loads(sent[3]) for sent in fake_host.requests if sent[1] == "/v1/runs"]
    assert (first["continue"], second["continue"], second["model"]) == (False, True, "small")


def test_continue_builds_on_unapplied_edits_and_apply_takes_them_all(client):
    client.write({"a": "0\n", "gone": "0\n", "back": "0\n", "folder/x": "0\n", "mine": "0\n"})
    client.run("echo 1 | tee -a a back new brief; rm -r gone folder; echo 1 > folder")
    client.write({"mine": "later\n"})
    script = "cat a mine folder; ls gone 2>/dev/null; echo 2 >> a; echo 0 > back; rm brief"
    assert client.run(script, "--continue")["answer"] == "0\n1\nlater\n1\n"
    client.run("true", "--continue")
    assert paths(client.json("diff")["changes"]) == ["a", "folder", "folder/x", "gone", "new"]

    assert "kept aside" not in client.cli("apply").said
    expected = {"a": b"0\n1\n2\n", "back": b"0\n", "folder": b"1\n", "new": b"1\n"}
    assert client.tree() == expected | {"mine": b"later\n"}


def test_the_users_change_to_a_carried_file_is_named_and_merged(client):
    middle = "\n" * 10
    client.write({"a": middle})
    client.run("echo 1 >> a")
    client.write({"a": "mine" + middle})
    said = client.cli("run", "shell", "echo 2 >> a", "--continue", "--apply").said
    assert "does not see your changes" in said
    assert client.tree() == {"a": f"mine{middle}1\n2\n".encode()}


def test_edits_taken_with_git_apply_are_not_applied_twice(client):
    client.write({"a": "0\n"})
    client.run("echo 1 >> a")
    git_apply(client.project, client.cli("diff").stdout)
    client.run("echo 2 >> a", "--continue", "--apply")
    assert client.tree() == {"a": b"0\n1\n2\n"}


def test_after_an_undo_the_conversation_goes_on_without_those_edits(client):
    client.run("touch unwanted", "--apply")
    client.cli("undo")
    assert client.run("ls", "--continue")["answer"] == ""


def test_a_new_run_starts_from_the_project_and_keeps_unapplied_edits_aside(client):
    first = client.run("echo 1 > a")["id"]
    done = client.cli("run", "shell", "ls; echo 2 > b", "--apply")
    assert done.stdout == b"" and f"--run {first[:8]}" in done.said
    assert b"+1" in client.cli("diff", "--run", first[:8]).stdout
    client.cli("apply", "--run", first[:8])
    assert client.tree() == {"a": b"1\n", "b": b"2\n"}
    assert "kept aside" not in client.cli("run", "shell", "true").said
    assert first in client.cli("diff", "--run", "unknown", code=1).said


def test_discarded_edits_are_neither_carried_nor_mentioned_again(client):
    for name in "abc":
        client.run(f"touch {name}")
    assert "1 run" in client.cli("discard").said
    done = client.cli("run", "shell", "ls", "--continue")
    assert done.stdout == b"" and "2 earlier runs" in done.said
    assert len(client.json("discard", "--all")["discarded"]) == 2
    assert "kept aside" not in client.cli("run", "shell", "true").said
    assert not list(client.memory().glob("edits-*"))


def test_unapplied_edits_outlive_the_workspace(client):
    workspace = client.run("echo 1 > a")["workspace"]
    client.peer.request("DELETE", f"/v1/workspaces/{workspace}")
    done = client.cli("run", "shell", "cat a", "--continue")
    assert done.stdout == b"1\n" and "conversation has expired" in done.said


def test_continue_puts_back_edits_that_the_host_has_been_sent_over(client):
    client.write({"a": "0\n"})
    client.run("echo 1 >> a")
    client.run("true", "--policy", "trusted", code=1)
    assert client.run("cat a", "--continue")["answer"] == "0\n1\n"


def test_an_added_file_that_would_stay_home_is_applied_and_then_held_back(client):
    client.write({".guestroomignore": "notes\n"})
    client.run("echo agent | tee .env notes", "--apply")
    result = client.run("ls -A", "--apply")
    assert result["answer"] == ".guestroomignore\n" and paths(result["held_back"]) == [".env"]
    assert client.tree()[".env"] == client.tree()["notes"] == b"agent\n"


def test_the_state_stops_growing_once_undo_has_all_that_it_keeps(client):
    counts = []
    for _ in range(23):
        client.run("echo 1 >> a", "--apply")
        counts.append(len(list(client.memory().iterdir())))
    assert counts[-3] == counts[-1]
