"""Careless agents. Each is finite, and would end by itself if its limit failed."""

import os
import subprocess

import pytest

from support.jails import JAILED, JAILS, USERS, answer, linux_only, long_sleep, trusting_peer
from support.waiting import processes_with

LINGER = "sleep 20"


@pytest.fixture(params=USERS)
def peer(request, make_host):
    return trusting_peer(make_host(unprivileged=request.param))


def stopped_for(peer, script, policy):
    """The run is stopped, with its edits kept, and the host is tidy and usable after."""
    result = peer.run(f"echo kept > early.txt\n{script}", policy=policy)
    assert (result["status"], result["error_code"]) == ("failed", "resource_limit"), result
    assert [change["path"] for change in result["changes"]] == ["early.txt"]
    peer.host.await_tidy()
    assert "usable" in answer(peer, "echo usable", policy)
    return result["error"]


@pytest.mark.parametrize("policy", JAILS)
def test_an_agent_that_forks_too_much_is_stopped(peer, policy):
    peer.host.cli("limit", "--processes", 30)
    sleep = long_sleep()
    answer(peer, f"for i in $(seq 15); do {sleep} & done; sleep 0.2", policy)
    script = f"for i in $(seq 60); do ({sleep} &); done; {LINGER}"
    assert "30 processes" in stopped_for(peer, script, policy)
    assert not processes_with(sleep)


@pytest.mark.parametrize("policy", JAILS)
def test_an_agent_that_eats_memory_is_stopped_but_shared_pages_count_once(peer, policy):
    peer.host.cli("limit", "--memory-bytes", "64MB")
    hold = "/usr/bin/perl -e '$a = 1; $a x= {} << 20; {}; select undef, undef, undef, {}'"
    answer(peer, hold.format(24, "fork; fork", 0.3), policy)
    assert "64 MB of memory" in stopped_for(peer, hold.format(128, "", 20), policy)


@pytest.mark.parametrize(
    "policy, folder",
    [(JAILED, "$HOME"), (JAILED, "$TMPDIR"), ({}, "$TMPDIR")]
    + [pytest.param(JAILED, "/dev/shm", marks=linux_only)],
    ids=["home", "tmp", "soft", "shm"],
)
def test_an_agent_that_writes_too_much_is_stopped(make_host, policy, folder):
    peer = trusting_peer(make_host())
    peer.host.cli("limit", "--disk-bytes", "8MB")
    script = f"dd if=/dev/zero of={folder}/big bs=1024k count=24; {LINGER}"
    assert "8 MB of disk" in stopped_for(peer, script, policy)


@linux_only
@pytest.mark.skipif(os.geteuid() != 0, reason="needs a mount namespace")
def test_an_agent_is_stopped_before_the_disk_is_full_and_a_bystander_goes_on(make_host):
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("this container allows no mount namespace")
    host = make_host()
    rooms = host.state / "rooms"
    script = f'mkdir -pm 700 {host.state} {rooms}; mount -t tmpfs -o size=300m x {rooms}; exec "$@"'
    host.wrapper = ["unshare", "--mount", "sh", "-c", script, "sh"]
    peer = trusting_peer(host)

    bystander = peer.start("echo ready; sleep 60", policy=JAILED)
    peer.await_text(bystander, "ready")
    result = peer.run(f"head -c 200M /dev/zero > /tmp/big; {LINGER}", policy=JAILED)
    assert result["error_code"] == "resource_limit" and "filling the host's disk" in result["error"]
    assert peer.request("POST", f"/v1/runs/{bystander}/cancel").ok()["status"] == "cancelled"
