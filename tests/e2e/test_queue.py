"""Taking turns, and the limits on how many runs there may be."""

import contextlib
import time

import pytest

from support.changes import tree_of_tar, tree_of_zip
from support.members import hold_a_slot, status
from support.waiting import wait_until

pytestmark = pytest.mark.concurrent


def cancel(peer, run):
    return peer.request("POST", f"/v1/runs/{run}/cancel").ok()


def test_peers_take_turns(host, peer):
    host.cli("limit", "--runs-at-once", "1")
    other = host.invite("other")
    first = hold_a_slot(peer)
    runs = [(who, who.start("date +%s%N")) for who in (peer, peer, peer, other, other)]
    assert {status(*run) for run in runs} == {"queued"}
    cancel(peer, first)
    began = sorted((int(who.await_result(run)["answer"]), who.name) for who, run in runs)
    assert [name for _, name in began] == ["other", "guest", "other", "guest", "guest"]


def test_a_full_queue_is_429_until_there_is_room(host, peer):
    host.cli("limit", "--runs-at-once", "1", "--runs-waiting", "1")
    hold_a_slot(peer)
    waiting = peer.start("true")
    reply = peer.post_run("true")
    assert "busy" in reply.refused(429, "busy") and int(reply.headers["Retry-After"]) > 0

    result = cancel(peer, waiting)
    assert (result["status"], result["isolation"], result["changes"]) == ("cancelled", None, [])
    assert [event.type for event in peer.events(waiting)] == ["queued", "result"]
    assert peer.get(f"/v1/runs/{waiting}/patch").body == b""
    assert tree_of_tar(peer.get(f"/v1/runs/{waiting}/archive").body) == {}
    assert tree_of_zip(peer.get(f"/v1/runs/{waiting}/archive?format=zip").body) == {}
    peer.start("true")


def test_one_peers_limit_does_not_hold_up_another(host, peer):
    host.cli("limit", "--peer", peer.name, "--runs-at-once", "1")
    hold_a_slot(peer)
    second = peer.start("true")
    assert host.invite("other").run("true")["status"] == "succeeded"
    assert status(peer, second) == "queued"
    host.cli("limit", "--peer", peer.name, "--runs-at-once", "2")
    wait_until(lambda: status(peer, second) == "succeeded")


def test_a_waiting_run_gets_the_policy_of_when_it_starts(host, peer):
    host.cli("limit", "--runs-at-once", "1")
    first = hold_a_slot(peer)
    second = peer.start("touch new")
    host.cli("policy", "--edits", "off")
    cancel(peer, first)
    result = peer.await_result(second)
    assert not result["isolation"]["controls"]["edits"]["on"] and result["changes"] == []


def test_runs_per_day_are_counted_for_each_peer(host, peer):
    host.cli("limit", "--runs-per-day", "2")
    peer.post_run("true", agent="claude").refused(403, "not_shared")
    for left in (1, 0):
        peer.run("true")
        assert peer.get("/v1/host").ok()["limits"]["runs_left"] == left
    reply = peer.post_run("true")
    message = reply.refused(429, "quota")
    assert "runs per day" in message and "midnight UTC" in message
    assert 0 < int(reply.headers["Retry-After"]) <= 86400
    assert host.invite("other").run("true")["status"] == "succeeded"

    host.cli("limit", "--peer", peer.name, "--runs-per-day", "3")
    assert peer.run("true")["status"] == "succeeded"


@contextlib.contextmanager
def unreadable_shares(host, change=""):
    """Until the block ends, the server's questions about shares fail. It is told of a change."""
    with host.sqlite(timeout=30) as database:
        database.executescript(
            f"BEGIN IMMEDIATE; {change}; ALTER TABLE shares RENAME TO away;"
            "UPDATE host SET revision = revision + 1; COMMIT"
        )
        time.sleep(0.5)
        yield
        database.execute("ALTER TABLE away RENAME TO shares")


def test_a_store_error_neither_stops_a_run_nor_hides_a_revocation(host, peer):
    run = hold_a_slot(peer)
    with unreadable_shares(host, "UPDATE shares SET enabled = FALSE"):
        assert status(peer, run) == "running"
    assert peer.await_result(run)["error_code"] == "not_shared"


def test_a_run_whose_turn_comes_during_a_store_error_starts_after_it(host, peer):
    host.cli("limit", "--runs-at-once", "1")
    first, second = hold_a_slot(peer), peer.start("echo ran")
    with unreadable_shares(host):
        cancel(peer, first)
        time.sleep(0.5)
    assert peer.await_result(second)["answer"] == "ran\n"
