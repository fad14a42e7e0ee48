"""Jails that won't start, and runs that end or are left alone at awkward moments."""

import os
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.jails import JAILED, answer, linux_only, long_sleep, trusting_peer
from support.processes import children, workers_of
from support.waiting import processes_with, wait_until

pytestmark = linux_only

WORKING = f'exec {shutil.which("bwrap")} "$@"'
APPARMOR = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
DOCKER = "bwrap: Failed to make / slave: Permission denied"


def failing(complaint):
    return f'[ "$1" = --version ] && echo bubblewrap 0.9.0 && exit\necho "{complaint}" >&2; exit 1'


def install(host, script):
    """Put a stand-in for bubblewrap in place, as a package manager would."""
    draft = host.folder / "bwrap.new"
    draft.write_text(f"#!/bin/sh\n{script}\n")
    draft.chmod(0o755)
    draft.replace(host.env["GUESTROOM_BWRAP"])


@pytest.fixture
def host(make_host):
    """Its bubblewrap is missing until a test installs one."""
    host = make_host()
    host.env["GUESTROOM_BWRAP"] = str(host.folder / "bwrap")
    host.start().cli("share", "shell")
    return host


@pytest.mark.parametrize(
    "script, words",
    [
        (None, ["not installed", "apt install bubblewrap"]),
        (failing(APPARMOR), ["AppArmor", "bwrap-userns-restrict", "RTM_NEWADDR"]),
        (failing(DOCKER), ["container", "--security-opt apparmor=unconfined"]),
        ("exit 0", ["said nothing", "GUESTROOM_BWRAP"]),
    ],
    ids=["missing", "apparmor", "docker", "silent"],
)
def test_without_a_jail_no_agent_starts_and_the_remedy_is_named(host, peer, script, words):
    if script:
        install(host, script)
    trace = host.folder / "started"
    message = peer.post_run(f"touch {trace}").refused(503, "no_jail")
    doctor = host.cli_json("doctor", check=False)
    assert doctor["isolation"]["os_isolation_available"] is False
    for word in words:
        assert word in message and word in str(doctor)
    assert not trace.exists()

    host.cli("policy", "--allow-soft", "on")
    peer.post_run(f"touch {trace}", policy={"require": "kernel"}).refused(503, "no_jail")
    assert not trace.exists()
    assert peer.run(f"touch {trace}")["isolation"]["level"] == "soft"
    assert trace.exists()


def test_a_bubblewrap_that_confines_nothing_is_not_believed(host, peer):
    helper = f"{host.state}/sandbox/helper-*"
    install(host, f"shift 3; exec {shutil.which('bwrap')} --dev-bind / / --unshare-net {helper} $@")
    assert "no kernel jail" in peer.post_run("true").refused(503, "no_jail")


def test_a_bubblewrap_that_leaks_one_folder_fails_the_canary(host, peer):
    leak = f"--bind {host.state}/sandbox {host.state}/sandbox"
    install(host, f"exec {shutil.which('bwrap')} $1 $2 {leak} $3 $4 $5")
    assert "no kernel jail" in peer.post_run("true").refused(503, "no_jail")
    install(host, f"exec {shutil.which('bwrap')} $1 $2 $3 $4 $5")
    assert peer.run("true")["isolation"]["level"] == "kernel"


def test_a_bubblewrap_that_shows_other_programs_environments_fails_the_canary(host, peer):
    """The stand-in puts a second program, which is no part of the run, in the jail."""
    bwrap = shutil.which("bwrap")
    install(host, f"""exec {bwrap} $1 $2 /bin/sh -c 'sleep 60 & exec "$@"' - $3 $4 $5""")
    assert "another program's environment" in peer.post_run("true").refused(503, "no_jail")
    install(host, WORKING)
    assert peer.run("true")["isolation"]["level"] == "kernel"


def test_the_probe_follows_bubblewrap_without_a_restart(host, peer):
    def available():
        return peer.get("/v1/host").ok()["isolation"]["os_isolation_available"]

    assert not available()
    install(host, WORKING)
    assert available() and peer.run("true")["isolation"]["level"] == "kernel"
    install(host, failing(DOCKER))
    assert not available()


def test_a_jail_that_breaks_unseen_fails_its_run_and_never_turns_soft(host, peer):
    broken = host.folder / "broken"
    install(host, f"[ -e {broken} ] || {WORKING}\n{failing(APPARMOR)}")
    assert peer.run("true")["status"] == "succeeded"
    broken.touch()
    result = peer.run(f"touch {host.folder}/started")
    assert (result["status"], result["error_code"]) == ("failed", "no_jail")
    assert "AppArmor" in result["error"] and not (host.folder / "started").exists()
    peer.post_run("true").refused(503, "no_jail")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a mount namespace")
def test_where_a_container_masks_proc_the_jail_does_without(make_host):
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("this container allows no mount namespace")
    # The kernel grants a fresh /proc as long as any one that is mounted is whole.
    mask = "findmnt -nlt proc -o TARGET | xargs -I@ mount --bind /dev/null @/version"
    script = f'{mask}; exec "$@"'
    host = make_host(wrapper=["unshare", "--mount", "sh", "-c", script, "sh"])
    peer = trusting_peer(host)
    assert answer(peer, "echo works", JAILED) == "works\n"
    assert "systempaths=unconfined" in peer.run("ls /proc", policy=JAILED)["error"]


def test_a_jail_outlives_the_connection_that_started_it(make_host):
    peer = trusting_peer(make_host())
    result = peer.await_result(peer.start("sleep 1; echo ok > f", policy=JAILED))
    assert result["status"] == "succeeded" and result["changes"][0]["path"] == "f"


@pytest.mark.concurrent
def test_runs_cancelled_as_they_start_leave_no_process_and_no_zombie(make_host):
    peer = trusting_peer(make_host())
    sleep = long_sleep()

    def start_and_cancel(number):
        run_id = peer.start(f"{sleep} & {sleep}", policy=JAILED if number % 4 else {})
        time.sleep(random.uniform(0, 0.02))
        return peer.request("POST", f"/v1/runs/{run_id}/cancel").ok()["status"]

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(start_and_cancel, range(200))) == {"cancelled"}
    assert not processes_with(sleep)
    wait_until(lambda: not workers_of(peer.host), "the last worker to end")
    assert children(peer.host) == []


def test_a_soft_agent_that_kills_its_parent_fails_and_takes_its_group_along(make_host):
    peer = trusting_peer(make_host())
    sleep = long_sleep()
    result = peer.run(f"{sleep} & sleep 0.2; kill -9 $PPID; wait")
    assert result["status"] == "failed" and "the jail was killed" in result["error"]
    wait_until(lambda: not processes_with(sleep), "the child to end")
