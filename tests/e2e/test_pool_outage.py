"""A pool's host while the database is away."""

import textwrap
import time

import pytest

from support.link import Link
from support.lost_runs import is_pending, lose_once_pending, run_count
from support.members import at, call, share_dime, status
from support.model import Model
from support.stubs import share_stub
from support.waiting import wait_until

pytest_plugins = ["support.members", "support.client_fixtures"]
pytestmark = pytest.mark.concurrent

# It makes one model call, once it is told to.
AGENT = """
    import urllib.request
    say("ready")
    while not os.path.exists("go"):
        time.sleep(0.02)
    say("calling")
    body = json.dumps({"model": "dime", "max_tokens": 20, "messages": []}).encode()
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
    urllib.request.urlopen(urllib.request.Request(url, body, headers)).read()
    Path("made").write_text("edit\\n")
    finish()
"""


@pytest.fixture
def model(first):
    with Model({"say": "Hello."}) as model:
        share_dime(first, model)
        share_stub(first)
        yield model.share(first, "claude")


def start_agent(peer):
    """Give the run, and what lets it go on."""
    workspace = peer.create_workspace()
    run = peer.start(textwrap.dedent(AGENT), agent="claude", workspace=workspace)
    peer.await_text(run, "ready")
    return run, (peer.host.state / "workspaces" / workspace / "project" / "go").touch


def await_outage(host, count=1):
    wait_until(lambda: host.output.read_text().count("cannot use the pool's database") >= count)


def await_return(host):
    wait_until(lambda: host.output.read_text().endswith("database is back\n"), "the database")


def recorded(host):
    usage = host.cli_json("usage")
    ends = [e for e in host.cli_json("log")["entries"] if e["details"].get("status")]
    return usage["dollars"], usage["runs"], [entry["details"]["status"] for entry in ends]


@pytest.mark.parametrize("outage", ["stopped", pytest.param("frozen", marks=pytest.mark.long)])
def test_nothing_starts_and_what_runs_is_finished_and_recorded_later(
    postgres, member, first, model, outage
):
    peer, desk = first.invite(), member()
    run, go_on = start_agent(peer)
    with getattr(postgres, outage)():
        refused = peer.post_run("true")
        assert "database" in refused.refused(503, "no_database")
        assert refused.headers["Retry-After"] and str(postgres.folder) not in refused.body.decode()
        assert call(peer).status == 503 and not model.calls
        agents = peer.get("/v1/host").ok()["agents"]
        assert {agent["refused"]["code"] for agent in agents} == {"no_database"}
        at(first, vars(peer) | {"token": "perhaps-just-made"}).get("/v1/host").refused(
            503, "no_database"
        )
        assert desk.cli_json("peers", check=False)["error"]["code"] == "no_database"

        go_on()
        result = peer.await_result(run)
        assert (result["status"], result["dollars"]) == ("succeeded", 0.1)
        assert b"+edit" in peer.get(f"/v1/runs/{run}/patch").body
        assert [listed["id"] for listed in peer.get("/v1/runs").ok()["runs"]] == [run]
    await_return(first)
    assert recorded(desk) == (0.1, 1, ["succeeded"])
    assert call(peer).status == 200 and peer.run("true")["status"] == "succeeded"


def test_under_a_budget_an_agents_call_waits_for_the_database(postgres, first, model):
    first.cli("limit", "--dollars-per-day", "5")
    peer = first.invite()
    run, go_on = start_agent(peer)
    with postgres.stopped():
        go_on()
        peer.await_text(run, "calling")
        time.sleep(0.5)
        assert status(peer, run) == "running" and not model.calls
    assert peer.await_result(run)["status"] == "succeeded"
    assert recorded(first) == (0.1, 1, ["succeeded"])


def test_usage_outlasts_its_host_and_counts_once_however_often_it_is_sent(
    postgres, member, first, model
):
    peer = first.invite()
    run, go_on = start_agent(peer)
    with postgres.stopped():
        go_on()
        peer.await_result(run)
        first.kill()
    assert recorded(member()) == (0, 1, [])

    # As if the host had died each time between the database's commit and its own.
    files = {path: path.read_bytes() for path in first.state.glob("guestroom.db*")}
    for _ in range(2):
        for path, content in files.items():
            path.write_bytes(content)
        assert recorded(first) == (0.1, 1, ["succeeded"])
    assert call(at(first.start(), peer)).status == 200
    assert recorded(first)[0] == 0.2


def test_a_queued_run_starts_once_the_database_is_back(postgres, first, model):
    first.cli("limit", "--runs-at-once", "1")
    peer = first.invite()
    run, go_on = start_agent(peer)
    waiting = peer.start("true")
    with postgres.stopped():
        go_on()
        peer.await_result(run)
        assert status(peer, waiting) == "queued"
    assert peer.await_result(waiting)["status"] == "succeeded"


def test_a_client_gets_its_edits_and_is_told_why_no_more(postgres, first, stranger):
    stranger.join(first.invite().invite).write({"a": "1\n"})
    run = stranger.cli("run", "shell", "--detach", "echo 2 > a")
    with postgres.stopped():
        await_outage(first)
        stranger.cli("follow")
        assert "+2" in stranger.cli("diff").said, run.said
        assert "pool's database" in stranger.cli("run", "shell", "--fresh", "true", code=1).said
        first.stop()
    assert recorded(first) == (0, 1, ["succeeded"])


def test_a_request_that_may_have_arrived_is_repeated_until_the_database_is_back(
    postgres, first, stranger
):
    with Link(first.url) as link:
        stranger.join(first.cli_json("invite", "far", "--url", link.url)["invite"])
        lost = lose_once_pending(stranger, link, True)
        with stranger.start("run", "shell", "echo done") as run:
            assert lost.wait(60)
            with postgres.stopped():
                await_outage(first)
                link.passes, seen = None, link.downloaded
                link.cut()
                # That is a handshake and several refusals.
                wait_until(lambda: link.downloaded > seen + 2500 or run.poll() is not None)
            answer, said = run.communicate(timeout=60)
    assert answer == b"done\n", said
    assert run_count(first) == 1 and not is_pending(stranger)


def test_a_database_that_takes_no_writes_counts_as_away(database, first):
    def set_read_only(value):
        database.sql(
            "SET default_transaction_read_only = off;"
            f"ALTER DATABASE {database.name} SET default_transaction_read_only = {value};"
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )

    peer = first.invite()
    set_read_only("on")
    wait_until(lambda: "read-only" in first.output.read_text())
    peer.post_run("true").refused(503, "no_database")
    set_read_only("off")
    await_return(first)
    assert peer.run("true")["status"] == "succeeded"
