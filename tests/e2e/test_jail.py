"""What a jailed program can and can't reach. Each guard is shown against the `trusted` preset."""

import os
import select
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from support.jails import JAILED, JAILS, USERS, answer, linux_only, long_sleep, only_unjailed
from support.jails import trusting_peer
from support.waiting import processes_with, wait_until

SECRET = "made-up-secret-4711"
KEY = "made-up-key-0815-for-the-jail-test"


@pytest.fixture(params=USERS)
def peer(request, make_host):
    return trusting_peer(make_host(unprivileged=request.param, env={"HOST_SECRET": SECRET}))


def test_a_host_file_can_be_neither_read_nor_written(peer):
    diary = peer.host.home / "diary"
    diary.write_text(SECRET)
    diary.chmod(0o666)
    only_unjailed(peer, f"cat {diary}; ln -s {diary} link; cat link; rm link", SECRET)

    script = f"mkdir -p {diary.parent}; echo changed > {diary}"
    answer(peer, script, JAILED)
    assert diary.read_text() == SECRET
    answer(peer, script, {})
    assert diary.read_text() == "changed\n"


def test_the_state_and_other_workspaces_are_out_of_sight(peer):
    state = peer.host.state
    peer.host.cli("share", "anthropic", "--key-file", peer.host.key_file(KEY))
    peer.create_workspace({"theirs.txt": SECRET})
    only_unjailed(peer, f"grep -rl {KEY} {state} >/dev/null && echo found", "found")
    only_unjailed(peer, f"find {state}/workspaces -name theirs.txt -exec cat {{}} +", SECRET)


@linux_only
def test_the_hosts_environment_is_not_found_through_proc(peer):
    # The server hides its own even from a soft run, so another program of its user stands in.
    host = peer.host
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=host.env, **host.identity) as other:
        only_unjailed(peer, f"tr '\\0' ' ' < /proc/{other.pid}/environ", SECRET)
    everything = answer(peer, "env; cat /proc/*/environ /proc/*/cmdline | tr '\\0' ' '", JAILED)
    assert "HOME=/guest" in everything
    assert SECRET not in everything and str(peer.host.folder) not in everything


def test_the_soft_jail_scrubs_the_environment_and_lends_a_throwaway_home(peer):
    script = 'touch "$HOME/note" "$TMPDIR/note"; env'
    variables = dict(line.split("=", 1) for line in answer(peer, script, {}).splitlines())
    assert "HOST_SECRET" not in variables and "GUESTROOM_HOME" not in variables
    peer.host.await_tidy()
    for name in ("HOME", "TMPDIR", "XDG_CONFIG_HOME"):
        assert not Path(variables[name]).is_relative_to(variables["PWD"])
        assert not Path(variables[name]).exists()


@pytest.mark.parametrize(
    "protocol, kind", [("tcp", socket.SOCK_STREAM), ("udp", socket.SOCK_DGRAM)], ids=["tcp", "udp"]
)
def test_a_direct_connection_to_the_hosts_loopback_never_arrives(peer, protocol, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            listener.listen()
        script = f"env -i bash -c 'echo hi > /dev/{protocol}/127.0.0.1/{listener.getsockname()[1]}'"
        answer(peer, script, {**JAILED, "network": True})
        assert not select.select([listener], [], [], 0)[0]
        answer(peer, script, {})
        assert select.select([listener], [], [], 10)[0]


@pytest.mark.parametrize("policy", JAILS)
def test_a_daemon_ends_with_its_run(peer, policy):
    sleep = long_sleep()
    daemon = f"""/usr/bin/perl -MPOSIX -e 'fork and exit; setsid; fork and exit;
        $SIG{{TERM}} = $SIG{{HUP}} = "IGNORE"; open F, ">up"; exec "{sleep}"' """
    script = f"{daemon}\nuntil [ -e up ]; do sleep 0.01; done; echo started"
    assert "started" in answer(peer, script, policy)
    assert not processes_with(sleep)


@pytest.mark.parametrize("policy", JAILS)
def test_killing_the_server_ends_the_agent_and_its_children(peer, policy):
    sleep = long_sleep()
    peer.start(f"setsid {sleep} & ({sleep} &); {sleep}", policy=policy)
    wait_until(lambda: len(processes_with(f"^{sleep}")) >= 2, "the children")
    peer.host.kill()
    wait_until(lambda: not processes_with(sleep), "the children to end")


@linux_only
def test_the_jail_has_no_privilege_and_a_call_filter(peer):
    status = answer(
        peer, "cat /proc/self/status; readlink -v /proc/1/fd/3; ls /proc/self/fd", JAILED
    )
    for line in ("CapEff:\t" + "0" * 16, "CapPrm:\t" + "0" * 16, "NoNewPrivs:\t1", "Seccomp:\t2"):
        assert line in status
    assert "Permission denied" in status and status.split()[-4:] == ["0", "1", "2", "3"]
    only_unjailed(peer, "unshare --user true && echo nested", "nested")


@linux_only
def test_only_the_runs_own_folders_can_be_written(peer):
    places = "/ /usr /etc /dev /var /project /guest /tmp /var/tmp /dev/shm"
    script = f"for d in {places}; do test -w $d && echo $d; done; ls -d /run /mnt /home /root /sys"
    said = answer(peer, script, JAILED).splitlines()
    assert said[:5] == ["/project", "/guest", "/tmp", "/var/tmp", "/dev/shm"]
    assert len(said) == 10 and all("No such file" in line for line in said[5:])


@linux_only
def test_the_hosts_devices_and_kernel_files_are_not_the_agents_to_change(peer):
    if os.statvfs(peer.host.state).f_flag & os.ST_NODEV:
        pytest.skip("this disk can hold no devices")
    null = os.stat("/dev/null")
    script = f"""[ -O /dev/null ] && [ $(stat -c %d:%i /dev/null) = {null.st_dev}:{null.st_ino} ] &&
        echo owned; [ -O /proc/version ] && [ -w /proc/self/comm ] && echo owned"""
    assert answer(peer, script, JAILED) == ""
    if answer(peer, "id -u", {}).strip() == "0":
        assert answer(peer, script, {}).split() == ["owned", "owned"]


@linux_only
@pytest.mark.parametrize("policy", JAILS)
def test_the_hosts_own_programs_come_before_an_agent(peer, policy):
    score, niceness = answer(peer, "cat /proc/self/oom_score_adj; nice", policy).split()
    assert int(score) == 800 and int(niceness) == min(os.nice(0) + 5, 19)


@linux_only
def test_etc_shows_no_account_of_the_host(peer):
    only_unjailed(peer, "cat /etc/passwd", "root:")
    only_unjailed(peer, "ls /etc", "shadow")


@linux_only
def test_real_tools_work_in_the_jail(peer):
    script = """set -e
        whoami; git init -q . && git add . && git -c user.name=a -c user.email=a@b commit -qm one
        cc main.c -o /tmp/main && /tmp/main
        awk 'BEGIN { print "awk" }'; getent hosts localhost >/dev/null
        python3 -c 'import multiprocessing as m, pty, ssl; m.Lock(); pty.openpty()
print("roots" if ssl.create_default_context().get_ca_certs() else "none")'"""
    project = {"main.c": '#include <stdio.h>\nint main(void) { puts("compiled"); }\n'}
    said = answer(peer, script, JAILED, project=project)
    assert said.split() == ["guest", "compiled", "awk", "roots"]


@linux_only
def test_an_agent_that_kills_all_it_sees_harms_only_itself(peer):
    assert "alive" in answer(peer, "kill -9 -1; kill -9 1; kill -STOP 1; echo alive", JAILED)


@linux_only
@pytest.mark.skipif(os.geteuid() != 0, reason="needs a mount namespace")
def test_a_state_folder_under_usr_is_hidden_too(make_host):
    host = make_host()
    mounted = host.folder / "mounted"
    mounted.mkdir()
    (mounted / "beside").write_text("shown")
    host.state = mounted / "state"
    # The server alone sees the folder at /usr/src.
    script = f'mount --bind {mounted} /usr/src && GUESTROOM_HOME=/usr/src/state exec "$@"'
    host.wrapper = [shutil.which("unshare"), "--mount", "sh", "-c", script, "sh"]
    host.env["GUESTROOM_HOME"] = str(host.state)
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("this container allows no mount namespace")
    peer = trusting_peer(host)
    assert "shown" in answer(peer, "cat /usr/src/beside", JAILED)
    only_unjailed(peer, "ls /usr/src/state", "guestroom.db")
