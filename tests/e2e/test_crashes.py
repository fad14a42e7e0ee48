"""Stopping, killing and starving the server."""

import os
import random
import signal
import subprocess
import time
import uuid

import pytest

from support.peer import multipart
from support.trees import tar_of
from support.waiting import processes_with, wait_until


def sleeper():
    """A command that can be told from every other process."""
    return f"sleep 600.{uuid.uuid4().int % 10**9}"


@pytest.mark.parametrize("preset", ["balanced", "trusted"])
def test_a_killed_server_leaves_no_agent_and_a_restart_tidies_up(host, peer, preset):
    host.cli("policy", preset)
    finished, child = peer.run("echo whole > kept"), sleeper()
    idle, busy = peer.create_workspace(), peer.create_workspace()
    script = f"{child} & echo ready; wait"
    runs = [peer.start(script), peer.start(script, workspace=busy)]
    wait_until(lambda: len(processes_with(f"^{child}")) == 2)
    with peer.begin_upload("/v1/workspaces", tar_of({"a": "a"})):
        wait_until(lambda: len(list(host.state.glob("workspaces/*"))) == 3)
        host.kill()
    wait_until(lambda: not processes_with(child), "the agents to end")

    draft = host.state / "results" / runs[0] / "edits.0123abcd.tmp"
    draft.touch()
    tree = host.state / "workspaces" / busy / "project"
    assert host.leftovers() and tree.exists()
    host.start()
    assert host.leftovers() == [] and not draft.exists() and not tree.exists()
    assert {path.name for path in host.state.glob("workspaces/*")} == {idle, busy}
    assert peer.get(f"/v1/runs/{finished['id']}").ok() == finished
    assert peer.get("/v1/host").ok()["usage"]["runs"] == 3
    for run in runs:
        result = peer.get(f"/v1/runs/{run}").ok()
        assert (result["status"], result["error_code"]) == ("failed", "interrupted")
        assert list(peer.events(run))[-1].data == result
    peer.post_run("true", workspace=busy).refused(409, "workspace_changed")
    assert peer.run("true", workspace=idle)["status"] == "succeeded"


def test_files_that_a_power_cut_emptied_do_not_pass_for_edits(host, peer):
    harmed, unharmed = peer.create_workspace(), peer.create_workspace()
    host.kill()
    next(host.state.glob(f"workspaces/{harmed}/*/README.md")).write_bytes(b"")
    host.start()
    peer.post_run("true", workspace=harmed).refused(409, "workspace_changed")
    assert peer.run("true", workspace=unharmed)["changes"] == []


@pytest.mark.concurrent
def test_sigterm_lets_runs_end_and_takes_no_more(host, peer):
    host.cli("limit", "--runs-at-once", "1")
    running = peer.events(peer.start("echo ready; sleep 2; echo done > f"))
    next(running)
    waiting = peer.events(peer.start("true"))
    next(waiting)
    host.process.send_signal(signal.SIGTERM)
    assert list(waiting)[-1].data["error_code"] == "interrupted"
    assert "shutting down" in peer.post_run("true").refused(503, "interrupted")
    result = list(running)[-1].data
    assert result["status"] == "succeeded"
    time.sleep(0.1)  # As long as a distant peer takes to ask.
    assert b"+done" in peer.get(f"/v1/runs/{result['id']}/patch").body
    assert host.process.wait(30) == 0


def test_a_second_signal_stops_runs_but_keeps_their_edits(host, peer):
    run = peer.start("echo half > f; echo ready; sleep 600")
    peer.await_text(run, "ready")
    host.stop()
    host.start()
    result = peer.get(f"/v1/runs/{run}").ok()
    assert result["error_code"] == "interrupted" and "+half" in result["patch"]


def test_a_second_server_on_one_state_folder_is_refused(host, peer):
    run = peer.start("sleep 1; echo x > x")
    second = host.cli("serve", "--listen", "127.0.0.1:0", "--admin", "off", check=False)
    assert second.returncode == 1 and "already running" in second.stderr
    assert peer.await_result(run)["changes"]


@pytest.fixture
def cramped_host(make_host):
    """A host whose whole disk is 16 MB. The mount is seen by the server alone."""
    if os.geteuid() != 0:
        pytest.skip("mounting a small disk needs root")
    host = make_host()
    host.state.mkdir()
    mount = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo && exec cat'
    command = ["unshare", "--mount", "sh", "-c", mount, host.state]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        host.wrapper = ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt"]
        host.state = host.folder / f"/proc/{holder.pid}/root{host.state}"
        host.start().cli("share", "shell")
        yield host
        host.stop()


def test_a_full_disk_is_507_and_harms_nothing(cramped_host):
    host, peer = cramped_host, cramped_host.invite()
    finished = peer.run("echo whole > kept")
    large = {"noise": random.Random(0).randbytes(20 << 20)}
    peer.post_run("true", large).refused(507, "disk_full")
    peer.request("POST", "/v1/workspaces", *multipart({"project": tar_of(large)})).ok(507)
    peer.request("PUT", f"/v1/workspaces/{peer.create_workspace()}", tar_of(large)).ok(507)
    assert host.leftovers() == [] and peer.run("true")["status"] == "succeeded"

    filler = host.state / "filler"
    subprocess.run(["dd", "if=/dev/zero", f"of={filler}", "bs=4k"], capture_output=True)
    peer.post_run("true").refused(507, "disk_full")
    assert peer.get(f"/v1/runs/{finished['id']}").ok() == finished
    filler.unlink()
    assert peer.run("true")["status"] == "succeeded"
