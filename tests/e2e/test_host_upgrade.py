"""Every later build must open tests/fixtures/host-1: a state folder as the first format has it.

It has everything but the certificate and key. Never make it anew: add a folder for each new format.
"""

import contextlib
import fcntl
import json
import shutil
import sqlite3

import pytest

from support.host import ROOT
from support.peer import Peer
from support.stubs import share_stub
from support.trees import git_apply, read_tree, write_tree

WORKSPACE, RUN = "c5f967b7ea87650181f4", "dc644a61a959838a0c7e"


@pytest.fixture
def old_host(make_host):
    host = make_host()
    shutil.copytree(ROOT / "tests" / "fixtures" / "host-1", host.state)
    return host


@pytest.fixture
def laptop(old_host):
    return Peer(old_host.start(), "laptop", {"invite": None, "pin": None, "token": "fixture-token"})


def test_peers_shares_and_settings_are_whole(old_host, laptop):
    described = laptop.get("/v1/host").ok()
    assert [agent["name"] for agent in described["agents"]] == ["shell"]
    assert described["providers"] == [
        {"name": "local", "api": "openai", "models": ["small", "large"]}
    ]
    policy = described["policy"]
    assert (policy["network"], policy["timeout"]) == (False, 300)
    assert policy["allowed_hosts"] == ["example.com:443"]
    assert described["limits"]["runs_per_day"] == 50
    assert old_host.cli_json("policy", "--peer", "ci")["preset"] == "readonly"
    assert RUN in old_host.cli("log").stdout


def test_results_are_whole(laptop, tmp_path):
    result = laptop.get(f"/v1/runs/{RUN}").ok()
    assert (result["status"], result["answer"]) == ("succeeded", "done\n")
    assert [event.type for event in laptop.events(RUN)] == ["started", "text", "result"]
    git_apply(write_tree(tmp_path, {"a": "1\n"}), laptop.get(f"/v1/runs/{RUN}/patch").body)
    assert read_tree(tmp_path) == {"a": b"1\n2\n", "new": b"\0"}


def test_a_workspace_and_its_conversation_go_on(old_host, laptop):
    result = laptop.run("cat a; rm sub/b", workspace=WORKSPACE, workspace_version=3)
    assert result["answer"] == "1\n2\n"
    assert [(c["path"], c["change"]) for c in result["changes"]] == [("sub/b", "deleted")]
    share_stub(old_host, "finish(prompt)")
    told = laptop.run("The second question.", agent="claude", workspace=WORKSPACE)["answer"]
    assert "The first question." in told and "The first answer." in told


@pytest.mark.parametrize(
    "command", ["serve --listen 127.0.0.1:0 --admin off", "peers", "share off"]
)
def test_a_newer_format_is_refused_untouched(old_host, command):
    with contextlib.closing(sqlite3.connect(old_host.state / "guestroom.db")) as database:
        database.execute("PRAGMA user_version = 1000")
    before = read_tree(old_host.state)
    done = old_host.cli(*command.split(), check=False)
    assert done.returncode == 1 and "newer guestroom" in done.stderr
    assert read_tree(old_host.state) == before


def test_a_damaged_database_is_named_and_left_alone(old_host):
    (old_host.state / "guestroom.db").write_bytes(b"not a database" * 100)
    error = json.loads(old_host.cli("peers", "--json", check=False).stdout)["error"]
    assert error["code"] == "corrupt_state" and "guestroom.db" in error["message"]
    assert (old_host.state / "guestroom.db").read_bytes() == b"not a database" * 100


def test_the_second_format_remembers_what_became_of_each_result(make_host):
    host = make_host()
    shutil.copytree(ROOT / "tests" / "fixtures" / "host-2", host.state)
    laptop = Peer(host.start(), "laptop", {"invite": None, "pin": None, "token": "fixture-token"})
    unfetched, fetched = (run["id"] for run in laptop.get("/v1/runs").ok()["runs"][:2])
    assert "deleted" in laptop.get(f"/v1/runs/{RUN}").refused(404, "not_found")
    assert laptop.run("cat a", workspace=WORKSPACE)["answer"] == "1\n2\n3\n4\n"
    host.cli("limit", "--disk-bytes", "1")
    laptop.post_run("true", workspace=WORKSPACE).refused(507, "disk_full")
    assert "make room" in laptop.get(f"/v1/runs/{fetched}").refused(404, "not_found")
    assert "+4" in laptop.get(f"/v1/runs/{unfetched}").ok()["patch"]


def test_the_usage_of_the_first_format_is_whole_and_unpriced(old_host):
    with contextlib.closing(sqlite3.connect(old_host.state / "guestroom.db")) as database, database:
        database.execute(
            "UPDATE usage SET day = date('now'), input_tokens = 900, output_tokens = 9"
        )
        database.execute("INSERT INTO usage VALUES (9, 'gone', '2026-01-05', 50, 5, 1, 4)")
    report = old_host.cli_json("usage", "--since", "all")
    fields = "peer revoked input_tokens output_tokens runs calls dollars unpriced".split()
    assert [[row[field] for field in fields] for row in report["rows"]] == [
        ["gone", True, 50, 5, 1, 4, None, True],
        ["laptop", False, 900, 9, 2, 0, None, True],
    ]
    assert (report["dollars"], report["unpriced_tokens"]) == (0, 964)
    old_host.cli("limit", "--tokens-per-day", "1000", "--dollars-per-day", "1")
    laptop = Peer(old_host.start(), "laptop", {"invite": 0, "pin": 0, "token": "fixture-token"})
    limits = laptop.get("/v1/host").ok()["limits"]
    assert (limits["tokens_left"], limits["dollars_left"]) == (91, 1)


def test_a_folder_is_not_upgraded_under_an_older_server(old_host):
    with open(old_host.state / "serve.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "restart the server" in old_host.cli("peers", check=False).stderr
    assert "laptop" in old_host.cli("peers").stdout


def test_the_third_format_has_costs_prices_and_each_peers_terms(make_host):
    host = make_host()
    shutil.copytree(ROOT / "tests" / "fixtures" / "host-3", host.state)
    row = host.cli_json("usage", "--since", "all", "--peer", "ci")["rows"][0]
    assert (row["share"], row["model"], row["cache_read_tokens"]) == ("local", "small", 1000)
    assert (row["dollars"], host.cli_json("price")["prices"][0]["cache_read"]) == (0.0009, 0.3)
    assert host.cli_json("policy", "--peer", "ci")["models"] == ["small"]
    assert host.cli_json("limit", "--peer", "ci")["dollars_per_day"] == 1.5
    assert [peer["expired"] for peer in host.cli_json("peers")["peers"]] == [True, False]
