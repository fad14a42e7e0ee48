"""--check, and several attempts at one prompt."""

import json
import os
import signal

import pytest

from support.client import await_line
from support.stubs import share_stub
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]
pytestmark = pytest.mark.concurrent


def by_attempt(*scripts):
    """A script that does the first of these in one workspace, the second in another, and so on."""
    wait = "touch waits; while [ ! -s turn ]; do sleep 0.02; done; turn=$(cat turn); rm turn waits"
    cases = " ".join(f"{i}) {script};;" for i, script in enumerate(scripts))
    return f"{wait}; case $turn in {cases} esac"


def compete(client, host, scripts, *arguments):
    count = str(len(scripts))
    script = by_attempt(*scripts)
    with client.start("run", "shell", script, "--attempts", count, *arguments) as run:
        wait_until(lambda: len(list(host.state.glob("workspaces/*/*/waits"))) == len(scripts))
        for i, mark in enumerate(list(host.state.glob("workspaces/*/*/waits"))):
            mark.with_name("turn").write_text(str(i))
        stdout, stderr = run.communicate(timeout=60)
    return run.returncode, stdout.decode(), stderr.decode()


def test_the_smallest_change_that_passed_is_applied(client, common_host):
    client.write({"noise": os.urandom(1 << 18)})
    scripts = ["echo bad > a", "seq 9 > a; echo ok >> a", "printf 'ok\\n2\\n' > a", "false"]
    flags = ["--check", "touch trace; grep ok a", "--apply", "--json"]
    code, stdout, _ = compete(client, common_host, scripts, *flags)
    summary = json.loads(stdout)
    assert code == 0 and summary["applied"] and set(client.tree()) == {"a", "noise"}
    assert client.tree()["a"] == b"ok\n2\n"
    assert sorted(run["lines"] for run in summary["runs"]) == [0, 1, 2, 10]
    assert sum(run["sent"]["files"] for run in summary["runs"]) == 1
    assert client.json("show")["id"] == summary["best"]


def test_none_is_applied_if_none_passed(client, common_host):
    scripts = ["echo one; touch a", "printf two; touch b"]
    code, stdout, stderr = compete(client, common_host, scripts, "--check", "false", "--apply")
    assert code == 1 and "no attempt passed" in stderr and client.tree() == {}
    assert "shell] one\n" in stdout and "shell] two\n" in stdout
    heading, *rows = stdout.splitlines()[-3:]
    assert {"CHECK", "FILES", "LINES", "TIME", "TOKENS"} <= set(heading.split())
    assert all(row.split()[3:6] == ["succeeded", "failed", "1"] for row in rows)
    client.cli("apply", "--run", rows[0].split()[2])
    assert len(client.tree()) == 1


def test_an_attempt_that_did_nothing_does_not_win(client, common_host):
    compete(client, common_host, ["true", "touch a"], "--check", "true", "--apply")
    assert set(client.tree()) == {"a"}


def test_ctrl_c_cancels_them_all(client):
    with client.start("run", "shell,shell", "echo ready; sleep 60") as run:
        await_line(run.stdout, "ready")
        await_line(run.stdout, "ready")
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=50)[0].count(b"cancelled") == 2 and run.returncode == 1


def test_detached_attempts_print_an_id_each(client):
    ids = client.cli("run", "shell", "echo hi", "--attempts", "2", "--detach").stdout.split()
    assert [client.json("follow", "--run", each)["answer"] for each in set(ids)] == ["hi\n"] * 2


def test_one_run_is_applied_only_if_its_check_passes(client):
    done = client.cli("run", "shell", "touch a", "--check", "echo why; exit 3", "--apply", code=1)
    assert "exit code 3" in done.said and "| why" in done.said and client.tree() == {}
    assert client.run("touch b", "--check", "test -f b", "--apply")["check"]["passed"]
    assert set(client.tree()) == {"b"}


def test_the_projects_check_gives_way_to_flags_and_to_the_policy(stranger, host):
    host.cli("share", "shell")
    share_stub(host)
    client = stranger.join(host.invite().invite)
    client.write({".guestroom.json": '{"check": "false"}'})
    assert not client.run("true", code=1)["check"]["passed"]
    assert client.run("true", "--check", "true")["check"]["passed"]
    assert not client.run("true", "--no-check").get("check")
    readonly = ["run", "claude", "finish()", "--policy", "readonly"]
    assert "check was left out" in client.cli(*readonly).said
    assert "shell off" in client.cli(*readonly, "--check", "true", code=1).said


@pytest.mark.parametrize(
    "arguments, code, said",
    [
        (["shell,nobody"], 1, "nobody"),
        (["shell", "--attempts", "two"], 2, '"two"'),
        (["shell", "--attempts", "0"], 2, '"0"'),
        (["shell,shell", "--attempts", "9"], 2, "at most 16"),
        (["shell,shell", "--apply"], 2, "needs --check"),
        (["shell,shell", "--continue"], 2, "new conversations"),
        (["shell", "--detach", "--apply"], 2, "follow --apply"),
        (["shell", "--check", " "], 2, "shell command"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_sent(client, arguments, code, said):
    agents, *flags = arguments
    assert said in client.cli("run", agents, "true", *flags, code=code).said
    assert client.peer.get("/v1/workspaces").ok()["workspaces"] == []


def test_only_a_wait_for_another_command_is_pointed_out(stranger, link):
    stranger.write({"noise": os.urandom(1 << 20)})
    link.bytes_per_second = 50_000
    with stranger.start("run", "shell", "true", "--attempts", "3") as attempts:
        wait_until(lambda: link.uploaded > 50_000)
        with stranger.start("run", "shell", "true") as other:
            await_line(other.stderr, "waiting for another run's upload")
            link.bytes_per_second = None
            other.communicate(timeout=60)
        _, stderr = attempts.communicate(timeout=60)
    assert (attempts.returncode, other.returncode) == (0, 0)
    assert b"waiting for another" not in stderr and link.uploaded < 2 << 20
