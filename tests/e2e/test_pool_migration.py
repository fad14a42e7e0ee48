"""Moving a host into a pool, and the first format of a pool's database.

Every later build must open tests/fixtures/pool-1. Never make it anew: add a folder for each format.
"""

import json
import shutil
import subprocess

import pytest

from support.host import ROOT
from support.members import at, call, share_dime
from support.model import HOST_KEY, Model
from support.stubs import share_stub
from support.trees import read_tree

pytest_plugins = ["support.members"]

FIXTURES = ROOT / "tests" / "fixtures"
LAPTOP = {"invite": None, "pin": None, "token": "fixture-token"}
WORKSPACE, RUN = "c5f967b7ea87650181f4", "dc644a61a959838a0c7e"


@pytest.fixture
def alone(make_host):
    return lambda: make_host(env={"GUESTROOM_DATABASE": ""})


def migrate(host, database, *more):
    """Give its JSON. The host stays on its own unless it has succeeded."""
    before = host.env
    host.env = before | database.env
    done = host.cli_json("migrate", *more, check=False)
    host.env = before if "error" in done else host.env
    return done


def answers_to_pin(host, pin):
    curl = ["curl", "-fsk", "--pinnedpubkey", pin, f"{host.url}/healthz"]
    return subprocess.run(curl, env=host.env, capture_output=True).returncode == 0


def test_a_host_of_the_first_release_moves_in_with_its_runs(alone, database, member):
    host = alone()
    shutil.copytree(FIXTURES / "host-1", host.state)
    moved = migrate(host, database)
    assert (moved["peers"], moved["shares"]) == (2, 2)
    laptop, other = at(host.start(), LAPTOP), member().start()
    assert laptop.get(f"/v1/runs/{RUN}").ok()["answer"] == "done\n"
    assert laptop.run("cat a", workspace=WORKSPACE)["answer"] == "1\n2\n"

    described = at(other, LAPTOP).get("/v1/host").ok()
    assert (described["policy"]["timeout"], described["limits"]["runs_per_day"]) == (300, 50)
    assert other.cli_json("policy", "--peer", "ci")["preset"] == "readonly"
    assert RUN in other.cli("log").stdout
    assert RUN in [run["id"] for run in at(other, LAPTOP).get("/v1/runs").ok()["runs"]]
    assert other.cli_json("usage", "--since", "all")["runs"] == 3


def test_invites_keys_and_usage_go_on_at_another_host(alone, database, member):
    host = alone().start()
    (host.home / ".claude").mkdir()
    login = json.dumps({"claudeAiOauth": {"accessToken": "made-up-access-token-0123456789"}})
    (host.home / ".claude/.credentials.json").write_text(login)
    share_stub(host, login=True)
    with Model({"say": "Hello."}) as model:
        share_dime(host, model)
        peer, gone = host.invite(), host.invite("gone")
        assert call(peer).status == call(gone).status == 200
        host.cli("revoke", "gone")
        assert "holds a host of its own" in member_error(host, database)
        assert "stop it first" in migrate(host, database)["error"]["message"]
        host.stop()
        assert migrate(host, database)["logins"] == ["claude"]

        other = member().start()
        assert answers_to_pin(other, peer.pin)
        assert (call(at(other, peer)).status, call(at(other, gone)).status) == (200, 401)
    other.invite("new")
    assert [row["today"]["dollars"] for row in other.cli_json("peers")["peers"]] == [0.2, 0]
    assert "claude" in host.cli("share").stdout and "claude" not in database.sql("TABLE shares")
    assert not any(HOST_KEY.encode() in path.read_bytes() for path in host.state.glob("*.db*"))
    assert "belongs to a pool already" in migrate(host, database)["error"]["message"]


def member_error(host, database):
    secret = host.key_file(database.env["GUESTROOM_SECRET"])
    return host.cli(
        "peers", "--database", database.url, "--secret-file", secret, check=False
    ).stderr


def test_a_second_host_is_refused_and_both_stay_as_they_were(alone, database, member):
    member().cli("invite", "ann", "--url", "pool.example:443")
    host = alone()
    shutil.copytree(FIXTURES / "host-1", host.state)
    before = database.dump(), read_tree(host.state)["guestroom.db"]
    assert "are not merged" in migrate(host, database)["error"]["message"]
    assert (database.dump(), read_tree(host.state)["guestroom.db"]) == before
    assert "laptop" in host.cli("peers").stdout


def test_a_move_that_fails_halfway_or_is_cut_off_can_be_repeated(alone, database, member):
    member().cli("peers")
    host = alone()
    shutil.copytree(FIXTURES / "host-3", host.state)
    database.sql("ALTER TABLE log ADD CONSTRAINT refuses CHECK (kind = 'none')")
    assert "nothing was moved" in migrate(host, database)["error"]["message"]
    assert database.sql("TABLE peers; TABLE usage") == ""
    database.sql("ALTER TABLE log DROP CONSTRAINT refuses")

    # The twin is the host as it stays if only the database's commit has happened.
    twin = alone()
    shutil.copytree(host.state, twin.state)
    moved, usage = migrate(host, database), host.cli_json("usage", "--since", "all")
    assert migrate(twin, database) == moved
    assert twin.cli_json("usage", "--since", "all") == usage and usage["runs"] > 0


def test_a_host_with_the_operators_certificate_moves_only_with_that(alone, database, member):
    host, maker = alone(), alone()
    maker.cli("invite", "anyone")
    flags = ["--cert", maker.state / "host.crt", "--key", maker.state / "host.key"]
    peer = host.start(*flags).invite()
    host.stop()
    assert "--cert and --key" in migrate(host, database)["error"]["message"]
    assert migrate(host, database, *flags)["pin"] == peer.pin
    assert answers_to_pin(member().start(), peer.pin)


def test_the_first_format_of_a_pool_opens_with_what_a_host_had_yet_to_deliver(database, member):
    fixture, host = FIXTURES / "pool-1", member()
    expected = json.loads((fixture / "expected.json").read_text())
    database.sql((fixture / "database.sql").read_text())
    # Its result is long past the time for which one is kept.
    member().cli("limit", "--keep-seconds", "none")
    shutil.copytree(fixture / "host", host.state)
    laptop = at(host.start(), LAPTOP | {"token": expected["token"]})
    assert answers_to_pin(host, expected["pin"])
    assert [share["has_key"] for share in host.cli_json("share")["shares"]] == [True, False]
    assert laptop.get("/v1/host").ok()["limits"]["runs_per_day"] == 50
    assert "+2" in laptop.get(f"/v1/runs/{expected['run']}").ok()["patch"]
    assert "shell succeeded" in member().cli("log").stdout
