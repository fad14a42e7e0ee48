"""Neither a greedy peer nor a full disk harms the others."""

import contextlib
import itertools
import os
import random
import subprocess
import sys
import time

import pytest

from support.jails import linux_only
from support.model import ONE_CALL, Model
from support.trees import delta_of, tar_of
from support.waiting import wait_until

MB = 1 << 20
NOISE = random.Random(0).randbytes(MB)
REWRITE = f"head -c {MB} /dev/urandom > big"
CHAT = "/v1/providers/openai/chat/completions"
CALL = {"model": "mock-model", "messages": [{"role": "user", "content": "Hi"}]}


@pytest.fixture
def small_host(make_host):
    """Makes a host whose state lies on a tmpfs with these options, which it alone sees."""
    if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("mounting a small disk needs root and a mount namespace")
    with contextlib.ExitStack() as stack:

        def make(options):
            host = make_host()
            host.state.mkdir()
            mount = f'mount -t tmpfs -o {options} tmpfs "$0" && echo && exec cat'
            command = ["unshare", "--mount", "sh", "-c", mount, host.state]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            holder = stack.enter_context(subprocess.Popen(command, **pipes))
            assert holder.stdout.readline()
            host.wrapper = ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt"]
            host.state = host.folder / f"/proc/{holder.pid}/root{host.state}"
            stack.callback(host.stop)
            host.start().cli("share", "shell")
            return host

        yield make


def fill(host):
    """Takes every byte and every inode, as a program that is not guestroom might."""

    def take_the_rest():
        with contextlib.suppress(OSError), open(host.state / "filler", "ab", buffering=0) as filler:
            while True:
                filler.write(NOISE)
        with contextlib.suppress(OSError):
            for number in itertools.count():
                (host.state / f"filler-{number}").touch()
        disk = os.statvfs(host.state)
        return disk.f_bavail == disk.f_favail == 0

    # The server empties its write-ahead log a moment after a change.
    wait_until(lambda: take_the_rest() and not time.sleep(0.2) and take_the_rest())


def empty(host):
    for path in host.state.glob("filler*"):
        path.unlink()


def free_bytes(host):
    disk = os.statvfs(host.state)
    return disk.f_bavail * disk.f_frsize


def listed(peer, what):
    return {each["id"] for each in peer.get(f"/v1/{what}").ok()[what]}


def fetch(peer, result):
    assert peer.get(f"/v1/runs/{result['id']}/edits").status == 200
    return result["id"]


@linux_only
def test_on_a_full_disk_the_quota_holds_and_the_usage_is_recorded_later(small_host):
    host = small_host("size=16m,nr_inodes=3000")
    peer, cost = host.invite(), sum(ONE_CALL.values())
    with Model({"say": "Hello."}) as model:
        model.share(host, "openai")
        host.cli("limit", "--tokens-per-day", "1000")
        fill(host)
        statuses = [peer.request("POST", CHAT, CALL).status for _ in range(200)]
    allowed = -(-1000 // cost)
    assert statuses == [200] * allowed + [429] * (200 - allowed)

    def recorded():
        query = "SELECT sum(input_tokens + output_tokens) FROM usage"
        script = f"import sqlite3; print(*sqlite3.connect('guestroom.db').execute({query!r}))"
        command = [*host.wrapper, "env", "-C", host.folder / "state", sys.executable, "-c", script]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert recorded() == "(None,)\n"
    empty(host)
    wait_until(lambda: recorded() == f"({allowed * cost},)\n")


@linux_only
def test_on_a_full_disk_peers_can_be_shut_out_and_the_server_starts(small_host):
    host = small_host("size=16m,nr_inodes=3000")
    first, second = host.invite("first"), host.invite("second")
    commands = {first: ("revoke", "first"), second: ("share", "off")}
    for peer, command in commands.items():
        empty(host)
        events = peer.events(peer.start("echo ready; sleep 600"))
        assert any(event.type == "text" for event in events)
        fill(host)
        host.cli(*command)
        # Had it gone on, the disk's watchdog would have ended it, with another code.
        assert all(event.data.get("error_code") != "resource_limit" for event in events)
        wait_until(lambda: not host.leftovers())
    first.get("/v1/host").refused(401, "unauthorized")
    second.post_run("true").refused(503, "sharing_off")

    host.stop()
    fill(host)
    host.cli("share", "on")
    fill(host)
    host.start()
    second.post_run("true").refused(507, "disk_full")
    empty(host)
    assert second.run("true")["status"] == "succeeded"
    wait_until(lambda: len(list(host.state.glob("reserve/*"))) == 12, "the reserve to be refilled")


def test_fetched_results_make_room_the_greedy_peers_first(host):
    greedy, modest = host.invite("greedy"), host.invite("modest")
    host.cli("limit", "--disk-bytes", "20MB")
    older = fetch(modest, modest.run("echo small > f"))
    workspace = greedy.create_workspace({"big": NOISE})
    unfetched = greedy.run(REWRITE, workspace=workspace)["id"]
    runs = [fetch(greedy, greedy.run(REWRITE, workspace=workspace)) for _ in range(12)]
    assert "make room" in greedy.get(f"/v1/runs/{runs[0]}").refused(404, "not_found")
    assert listed(greedy, "runs") >= {unfetched, runs[-1]} and listed(modest, "runs") == {older}
    assert modest.run("true", {"big": NOISE})["status"] == "succeeded"


def test_unfetched_results_stop_only_their_peer_which_can_delete_them(host):
    greedy, modest = host.invite("greedy"), host.invite("modest")
    host.cli("limit", "--disk-bytes", "20MB")
    workspace, runs = greedy.create_workspace({"big": NOISE}), []
    while (reply := greedy.post_run(REWRITE, workspace=workspace)).status == 200:
        runs.append(reply.json["id"])
        assert len(runs) < 10
    assert "your share" in reply.refused(507, "disk_full") and listed(greedy, "runs") == set(runs)
    assert modest.run("true", {"big": NOISE})["status"] == "succeeded"

    modest.request("DELETE", f"/v1/runs/{runs[0]}").refused(404, "not_found")
    for run in runs[:2]:
        assert greedy.request("DELETE", f"/v1/runs/{run}").status == 204
        assert not (host.state / "results" / run).exists()
    for ending in ("", "/events", "/patch", "/edits"):
        assert "deleted" in greedy.get(f"/v1/runs/{runs[0]}{ending}").refused(404, "not_found")
    running = greedy.start("sleep 600", workspace=workspace)
    greedy.request("DELETE", f"/v1/runs/{running}").refused(409, "not_finished")


def test_a_deleted_run_is_not_run_again_by_its_idempotency_key(peer):
    key = {"Idempotency-Key": "once"}
    peer.request("DELETE", f"/v1/runs/{peer.run('true', headers=key)['id']}")
    assert "deleted" in peer.post_run("true", headers=key).refused(404, "not_found")


def test_a_peers_workspaces_make_way_for_its_own_and_never_for_anothers(host):
    greedy, modest = host.invite("greedy"), host.invite("modest")
    host.cli("limit", "--disk-bytes", "12MB")
    oldest = modest.create_workspace({"big": NOISE})
    made = [greedy.create_workspace({"big": NOISE}) for _ in range(8)]
    assert listed(greedy, "workspaces") == set(made[-4:])
    greedy.request("POST", "/v1/workspaces", tar_of({"big": NOISE * 5})).refused(507, "disk_full")
    assert listed(modest, "workspaces") == {oldest}


def test_an_upload_counts_while_it_is_unpacked(host, peer):
    host.cli("limit", "--disk-bytes", "20MB")
    files = {str(number): NOISE for number in range(8)}
    with peer.begin_upload("/v1/workspaces", tar_of(files) + bytes(8 * MB)):
        packs = host.state.glob
        wait_until(lambda: any(p.stat().st_size > 7 * MB for p in packs("workspaces/*/pack")))
        peer.post_run("true", {"big": NOISE * 4}).refused(507, "disk_full")
    wait_until(lambda: peer.post_run("true", {"big": NOISE * 4}).status == 200)


@linux_only
@pytest.mark.slow
@pytest.mark.parametrize("log", ["ignored.log", "tracked"])
def test_what_filled_the_disk_goes_each_time(small_host, log):
    host = small_host("size=64m")
    peer = host.invite()
    workspace = peer.create_workspace({".gitignore": "*.log\ndeps\n", "tracked": "1\n"})
    peer.run("echo lib > deps", workspace=workspace)
    script = f"echo x >> edit; while head -c 1M /dev/zero >> {log}; do sleep 0.01; done"
    for _ in range(3):
        result = peer.run(script, workspace=workspace)
        assert "filling the host's disk" in result["error"]
        assert [change["path"] for change in result["changes"]] == ["edit"]
        assert free_bytes(host) > 55 * MB
    result = peer.run("cat deps tracked edit", workspace=workspace)
    assert (result["answer"], result["changes"]) == ("lib\n1\nx\nx\nx\n", [])


@linux_only
def test_the_floor_holds_however_little_was_free_at_the_start(small_host):
    host = small_host("size=64m")
    peer = host.invite()
    (host.state / "filler").write_bytes(bytes(free_bytes(host) - 7 * MB))
    peer.post_run("true").refused(507, "disk_full")
    os.truncate(host.state / "filler", (host.state / "filler").stat().st_size - 3 * MB)
    assert peer.run("true")["status"] == "succeeded"


@linux_only
def test_inodes_have_a_floor_too(small_host):
    host = small_host("size=64m,nr_inodes=3000")
    peer = host.invite()
    assert peer.run("true")["status"] == "succeeded"
    free = os.statvfs(host.state).f_favail
    many = tar_of({str(number): "" for number in range(free - 100)})
    assert "many files" in peer.post_run("true", many).refused(507, "disk_full")
    workspace = peer.create_workspace({".gitignore": "out\n"})
    peer.request("PATCH", f"/v1/workspaces/{workspace}", delta_of(many)).refused(507, "disk_full")
    script = f"mkdir out; cd out; seq {free * 3 // 4} | xargs touch; sleep 60"
    result = peer.run(script, workspace=workspace)
    assert "filling the host's disk" in result["error"]
    assert os.statvfs(host.state).f_favail > free - 100
    assert peer.run("true", workspace=workspace)["status"] == "succeeded"


@linux_only
@pytest.mark.slow
def test_an_upload_that_does_not_fit_is_alone_refused(small_host):
    host = small_host("size=100m")
    greedy, modest = host.invite("greedy"), host.invite("modest")
    script = "echo ready; until [ -e stop ]; do date >> work; sleep 0.05; done"
    runs = [modest.start(script) for _ in range(3)]
    for run in runs:
        modest.await_text(run, "ready")
    workspace = greedy.create_workspace()
    for files in ({"big": NOISE * 60}, {str(number): NOISE for number in range(60)}):
        archive = tar_of(files)
        greedy.post_run("true", archive).refused(507, "disk_full")
        reply = greedy.request("PATCH", f"/v1/workspaces/{workspace}", delta_of(archive))
        reply.refused(507, "disk_full")
    for work in host.state.glob("rooms/*/project/work"):
        work.with_name("stop").touch()
    for result in map(modest.await_result, runs):
        assert result["status"] == "succeeded" and len(result["changes"]) == 2
    assert greedy.run("true", workspace=workspace, workspace_version=1)["status"] == "succeeded"
    assert greedy.run("true", {"big": NOISE * 20})["status"] == "succeeded"


@linux_only
def test_fetched_results_make_room_on_the_disk_itself(small_host):
    host = small_host("size=24m")
    peer = host.invite()
    workspace = peer.create_workspace({"big": NOISE})
    for _ in range(12):
        result = peer.run(REWRITE, workspace=workspace)
        assert len(result["changes"]) == 1
        fetch(peer, result)
