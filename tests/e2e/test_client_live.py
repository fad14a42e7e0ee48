"""What a peer sees during a run, and runs that are interrupted."""

import os
import re
import signal

import pytest

from support.client import Pause, await_line
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]

WAITS = "echo edit > a; echo ready; sleep 60"
STYLE_OR_ERASE = rb"\x1b\[\d+m|\r\x1b\[K"
EVIL = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e"


def test_piped_output_is_the_agents_text_alone_and_plain(client):
    done = client.cli("run", "shell", "echo one; echo two; touch a")
    assert done.stdout == b"one\ntwo\n"
    assert b"\x1b" not in done.stderr and b"\r" not in done.stderr
    assert done.said.index("kernel isolation") < done.said.index("added     a")


def test_a_terminal_gets_colour_unless_no_color_is_set(client):
    assert b"\x1b[32madded" in client.on_terminal("run", "shell", "echo text > a")
    assert b"\x1b[32m+text" in client.on_terminal("diff")
    plain = client.on_terminal("run", "shell", "touch b", env={"NO_COLOR": "1"})
    assert b"added" in plain and not re.search(rb"\x1b\[\d+m", plain)


def test_a_slow_upload_shows_a_progress_bar(stranger, link):
    stranger.write({"noise": os.urandom(1 << 20)})
    link.bytes_per_second = 1 << 20
    assert re.search(rb"Sending \[[#-]+\] +\d+%", stranger.on_terminal("run", "shell", "true"))


def test_tool_calls_and_usage_are_shown(stranger, fake_host):
    tool = {"name": "Edit", "detail": "src/main.c"}
    fake_host.events = [("text", {"text": "Looking"}), ("tool", {**tool, "state": "started"})]
    fake_host.events += [("tool", {"name": "Bash", "state": "denied"}), ("future", {})]
    fake_host.result = {"usage": {"input_tokens": 1200, "output_tokens": 34}}
    shown = stranger.on_terminal("run", "shell", "hi", env={"NO_COLOR": "1"}).decode()
    for part in ("Looking\r\n", "> Edit  src/main.c", "denied: Bash", "1,200 tokens in, 34 out"):
        assert part in shown


def test_control_sequences_never_reach_the_terminal(client):
    client.write({f"{EVIL}.env": ""})
    script = f"echo '{EVIL}'; echo '{EVIL}' > '{EVIL}\nname'; mkfifo 'pipe{EVIL}'"
    commands = [["run", "--dry-run"], ["run", "shell", script], ["diff"], ["diff", "--json"]]
    for command in [*commands, ["apply"], ["undo"]]:
        shown = client.on_terminal(*command)
        assert b"title" in shown
        text = re.sub(STYLE_OR_ERASE + rb"|\r\n", b"", shown).decode()
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", text), command


def test_nor_do_those_in_a_hosts_own_words(stranger, fake_host):
    tool = {"name": EVIL, "detail": EVIL, "state": "started"}
    fake_host.events = [("tool", tool), ("blocked", {"target": EVIL, "reason": EVIL})]
    isolation = {"level": "kernel", "mechanism": EVIL, "preset": EVIL}
    fake_host.result = {"status": EVIL, "error": EVIL, "answer": EVIL, "isolation": isolation}
    shown = re.sub(STYLE_OR_ERASE, b"", stranger.on_terminal("run", "shell", "hi"))
    assert shown.count(b"title") == 8 and b"\x1b" not in shown and b"\x07" not in shown


def test_the_prompt_can_come_from_standard_input(client):
    script = "printf '%s' '--help \"é\" %PATH%\r\n&'"
    assert client.run("-", input=script.encode())["answer"] == '--help "é" %PATH%\r\n&'
    assert client.run("-", input="echo hi\r\n".encode("utf-16"))["answer"] == "hi\n"
    assert "empty" in client.cli("run", "shell", "-", input=b"\n", code=2).said
    assert "UTF-8" in client.cli("run", "shell", "-", input=b"caf\xe9", code=2).said


def test_a_run_that_fails_exits_1_and_keeps_its_edits_unapplied(client):
    result = client.run("echo half > a; exit 3", "--apply", code=1)
    assert result["status"] == "failed" and client.tree() == {}
    client.cli("apply")
    assert client.tree() == {"a": b"half\n"}


def test_a_run_can_ask_for_a_stricter_policy(client):
    result = client.run("sleep 30", "--timeout", "1s", code=1)
    assert result["status"] == "timed_out"
    assert client.run("true", "--policy", "trusted", code=1)["error"]["code"] == "policy"


@pytest.mark.parametrize("how", ["Ctrl-C", "cancel"])
def test_cancelling_ends_the_remote_run_and_keeps_its_edits(client, how):
    with client.start("run", "shell", WAITS, "--apply") as run:
        await_line(run.stdout, "ready")
        run.send_signal(signal.SIGINT) if how == "Ctrl-C" else client.cli("cancel")
        assert b"Cancelled" in run.stderr.read() and run.wait() == 1
    assert client.peer.get("/v1/runs").ok()["runs"][0]["status"] == "cancelled"
    assert client.tree() == {} and b"+edit" in client.cli("diff").stdout
    assert "is over" in client.cli("cancel", code=1).said


def test_a_lost_connection_resumes_with_no_gap_or_repeat(stranger, link, common_host):
    pause = Pause(common_host)
    with stranger.start("run", "shell", f"{pause}; seq 3; touch a", "--apply") as run:
        await_line(run.stdout, "ready")
        link.cut()
        pause.end()
        assert run.stdout.read() == b"1\n2\n3\n"
        assert b"Lost the connection" in run.stderr.read() and run.wait() == 0
    assert stranger.tree() == {"a": b""}


def test_a_host_that_crashes_mid_run_is_reported_and_the_next_run_works(stranger, host):
    stranger.join(host.invite().invite).write({"a": "mine\n"})
    with stranger.start("run", "shell", WAITS) as run:
        await_line(run.stdout, "ready")
        host.kill()
        host.start()
        assert b"Failed" in run.communicate(timeout=60)[1] and run.returncode == 1
    assert stranger.run("cat a")["answer"] == "mine\n"


def test_a_second_ctrl_c_leaves_a_host_that_does_not_answer(stranger, host):
    stranger.join(host.invite().invite)
    with stranger.start("run", "shell", WAITS) as run:
        await_line(run.stdout, "ready")
        host.kill()
        await_line(run.stderr, "Lost the connection")
        run.send_signal(signal.SIGINT)
        run.send_signal(signal.SIGTERM)
        assert b"guestroom follow" in run.stderr.read() and run.wait() == 1


def test_a_start_that_got_no_answer_is_repeated_under_the_same_key(stranger, fake_host):
    fake_host.drops = {"/v1/runs", "/v1/runs/r1/edits"}
    stranger.run("true")
    keys = [
        head["Idempotency-Key"] for _, path, head, _ in fake_host.requests if path == "/v1/runs"
    ]
    assert len(keys) == 2 and keys[0] == keys[1] is not None


def leave_a_run(client, script):
    with client.start("run", "shell", script) as run:
        await_line(run.stdout, "ready")
        run.kill()


def test_a_run_outlives_its_command_and_can_be_followed(client, common_host):
    pause = Pause(common_host)
    leave_a_run(client, f"{pause}; echo late | tee a")
    pause.end()
    assert client.cli("follow", "--apply").stdout == b"ready\nlate\n"
    assert client.tree() == {"a": b"late\n"}


def test_the_edits_of_a_run_that_was_left_are_fetched_by_the_next_command(client):
    leave_a_run(client, WAITS)
    for command in (["apply"], ["run", "shell", "true", "--continue"]):
        assert "still going on" in client.cli(*command, code=1).said
    client.cli("cancel")
    wait_until(lambda: client.peer.get("/v1/runs").ok()["runs"][0]["status"] == "cancelled")
    client.cli("apply")
    assert client.tree() == {"a": b"edit\n"}


def test_two_commands_at_once_in_one_project_do_not_mix(client):
    runs = [client.start("run", "shell", f"echo {i} >> log", "--apply") for i in range(4)]
    ended = [(run.communicate()[1], run.returncode) for run in runs]
    assert all(code == 0 or b"conflicts" in said for said, code in ended)
    applied = {str(i).encode() for i, (_, code) in enumerate(ended) if code == 0}
    assert applied and sorted(client.tree()["log"].split()) == sorted(applied)
