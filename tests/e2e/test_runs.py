"""A run's life: events, ways to wait for it, ways that it ends."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.peer import PROJECT, multipart, read_events
from support.trees import tar_of
from support.waiting import wait_until

pytestmark = pytest.mark.concurrent


def changed(result):
    return [change["path"] for change in result["changes"]]


def test_events_arrive_while_the_run_goes_on(peer):
    fields = {"agent": "shell", "prompt": "echo one; sleep 600", "project": tar_of(PROJECT)}
    body, headers = multipart(fields)
    with peer.open("POST", "/v1/runs", body, {**headers, "Accept": "text/event-stream"}) as stream:
        assert stream.headers["Content-Type"] == "text/event-stream"
        assert stream.headers["X-Accel-Buffering"] == "no"
        events = read_events(stream)
        started, text = next(events), next(events)
        assert (started.id, started.type, text.id, text.data) == (
            1,
            "started",
            2,
            {"text": "one\n"},
        )
        assert started.data["isolation"]["level"] == "kernel"
        assert peer.get(stream.headers["Location"]).ok()["status"] == "running"
        result = peer.request("POST", stream.headers["Location"] + "/cancel").ok()
        assert [(event.type, event.data) for event in events] == [("result", result)]


def test_events_resume_with_no_gap_or_repeat(peer):
    run = peer.start("for n in 1 2 3 4 5; do echo $n; sleep 0.1; done")
    seen = []
    while not seen or seen[-1].type != "result":
        seen += itertools.islice(peer.events(run, after=seen and seen[-1].id), 2)
    assert seen == list(peer.events(run))
    assert [event.id for event in seen] == list(range(1, len(seen) + 1))
    assert "".join(e.data["text"] for e in seen if e.type == "text") == "1\n2\n3\n4\n5\n"
    assert list(peer.events(run, after=seen[-1].id)) == []


@pytest.mark.slow
def test_a_silent_run_gets_keep_alive_comments(host, peer):
    host.cli("limit", "--idle-seconds", "2")
    run = peer.start("sleep 600")
    with peer.open("GET", f"/v1/runs/{run}/events") as stream:
        assert any(line.startswith(b":") for line in stream)


def test_a_run_outlives_its_connection(peer):
    fields = {"agent": "shell", "prompt": "sleep 1; echo ok > f", "project": tar_of(PROJECT)}
    body, headers = multipart(fields)
    connection = peer.connect()
    connection.request("POST", "/v1/runs", body, {**headers, **peer.authorization})
    (run,) = wait_until(lambda: peer.get("/v1/runs").ok()["runs"])
    connection.close()
    result = peer.await_result(run["id"])
    assert (result["status"], changed(result)) == ("succeeded", ["f"])


def test_waiting_for_a_run_is_not_idling(host, peer):
    host.cli("limit", "--idle-seconds", "1")
    assert peer.run("sleep 2.5; echo late")["answer"] == "late\n"


def test_a_repeated_idempotency_key_gets_the_same_run(host, peer):
    def run(sender, key):
        return sender.run("sleep 0.2", headers={"Idempotency-Key": key})["id"]

    with ThreadPoolExecutor(6) as pool:
        (first,) = set(pool.map(run, [peer] * 6, ["a"] * 6))
    assert run(peer, "a") == first
    second = run(peer, "b")
    assert [listed["id"] for listed in peer.get("/v1/runs").ok()["runs"]] == [second, first]
    assert run(host.invite("other"), "a") != first
    assert peer.get("/v1/host").ok()["usage"]["runs"] == 2
    host.await_tidy()


def test_simultaneous_requests_with_one_key_share_a_run_in_a_workspace(peer):
    # Many files make it slow to open, which is when the first has the workspace but no run.
    workspace = peer.create_workspace({f"file-{number}": "" for number in range(3000)})

    def run(key):
        return peer.run("true", workspace=workspace, headers={"Idempotency-Key": key})["id"]

    with ThreadPoolExecutor(6) as pool:
        for key in "abcdefghij":
            assert len(set(pool.map(run, [key] * 6))) == 1


@pytest.mark.parametrize(
    "ending, policy, status, code",
    [("exit 7", {}, "failed", "agent_failed"), ("sleep 600", {"timeout": 1}, *["timed_out"] * 2)],
)
def test_a_run_that_goes_wrong_still_returns_its_edits(host, peer, ending, policy, status, code):
    result = peer.run(f"echo half > done; {ending}", policy=policy)
    assert (result["status"], result["error_code"], changed(result)) == (status, code, ["done"])
    assert "+half" in result["patch"] and result["error"]
    assert host.leftovers() == []


def test_a_cancelled_run_returns_its_edits_and_can_be_cancelled_again(peer):
    run = peer.start("echo half > done; echo ready; sleep 600")
    peer.await_text(run, "ready")
    peer.get(f"/v1/runs/{run}/patch").refused(409, "not_finished")
    result = peer.request("POST", f"/v1/runs/{run}/cancel").ok()
    assert (result["status"], changed(result)) == ("cancelled", ["done"])
    assert peer.request("POST", f"/v1/runs/{run}/cancel").ok() == result
    assert peer.get(f"/v1/runs/{run}/patch").body.decode() == result["patch"]


def test_an_agent_that_prints_without_end_is_stopped(host, peer):
    host.cli("limit", "--output-bytes", "2MB")
    assert peer.run("yes | head -c 1000000")["status"] == "succeeded"
    result = peer.run("echo x > x; yes")
    assert (result["error_code"], changed(result)) == ("resource_limit", ["x"])
    assert "2 MB of output" in result["error"]


def test_a_patch_is_inline_only_while_it_is_small_text(peer):
    for script, inline in [
        ("seq 1000 > f", True),
        ("head -c 1500000 /dev/urandom > f", False),
        (r"printf 'caf\351\n' > f", False),
    ]:
        result = peer.run(script)
        patch = peer.get(f"/v1/runs/{result['id']}/patch").body
        assert patch.startswith(b"diff --git a/f b/f\n")
        assert result["patch"] == (patch.decode() if inline else None)


def test_results_expire(host, peer):
    run = peer.run("echo x > x")["id"]
    time.sleep(1.2)
    assert peer.get(f"/v1/runs/{run}").status == 200
    host.cli("limit", "--keep-seconds", "1")
    wait_until(lambda: not list(host.state.glob("results/*")))
    assert "expired" in peer.get(f"/v1/runs/{run}").refused(404, "not_found")
