"""`policy`, `limit`, `status` and `log`."""

import json
import re
import signal
import subprocess

import pytest

from support.host import ROOT


@pytest.fixture
def idle(make_host):
    """A host that is not started, with one peer."""
    host = make_host()
    host.cli("invite", "guest", "--url", "host.test")
    return host


def some(report, *fields):
    return tuple(report[field] for field in fields)


def test_a_policy_is_taken_as_people_type_it(idle):
    shown = idle.cli_json("policy", "Read-only", "--timeout", "10m", "--web_search=No")
    assert some(shown, "preset", "timeout", "edits") == ("readonly", 600, False)
    shown = idle.cli_json("policy", "--shell", "ON", "--timeout", "none")
    assert some(shown, "preset", "timeout", "shell", "edits") == ("custom", 0, True, False)
    assert idle.cli_json("policy") == shown


def test_a_change_with_one_mistake_changes_nothing(idle):
    before = idle.cli_json("policy"), idle.cli_json("limit")
    for line in (
        "policy --reset trusted --timeout soon",
        "policy trusted --allow-host a.test --allow-host b..test",
        "policy trusted --remove-host never.test",
        "limit --runs-per-day 5 --upload-bytes -1",
    ):
        assert idle.cli(*line.split(), check=False).returncode != 0
    assert (idle.cli_json("policy"), idle.cli_json("limit")) == before


def test_allowed_hosts_add_up_outlast_a_preset_and_can_be_taken_back(idle):
    idle.cli("policy", "--allow-host", "A.test,*.b.test", "--allow-host", "c.test:8080")
    shown = idle.cli_json("policy", "hardened", "--allow-host", "a.test")
    assert shown["allowed_hosts"] == ["a.test", "*.b.test", "c.test:8080"]
    shown = idle.cli_json("policy", "--remove-host", "a.TEST", "--remove-host", "c.test:8080")
    assert shown["allowed_hosts"] == ["*.b.test"]
    shown = idle.cli_json("policy", "--reset", "readonly")
    assert some(shown, "preset", "allowed_hosts") == ("readonly", [])


def test_a_peers_own_settings_hold_at_once_and_can_be_taken_back(host, peer):
    def seen():
        view = peer.get("/v1/host").ok()
        return view["policy"]["preset"], view["limits"]["upload_bytes"]

    host.cli("policy", "readonly", "--peer", "guest")
    host.cli("limit", "--upload-bytes", "2GB", "--peer", "guest")
    assert "of their own, which come first: guest" in host.cli("policy", "trusted").stdout
    assert seen() == ("readonly", 2 << 30)
    host.cli("policy", "--edits", "default", "--peer", "guest")
    host.cli("limit", "--upload-bytes", "none", "--peer", "guest")
    assert seen() == ("hardened", None)
    host.cli("policy", "--reset", "--peer", "guest")
    host.cli("limit", "--reset", "--peer", "guest")
    assert seen() == ("trusted", 1 << 30)


def test_policy_claims_no_more_than_this_machine_enforces(idle):
    assert re.search(r"network +off +kernel", idle.cli("policy", "hardened").stdout)
    idle.env["GUESTROOM_BWRAP"] = str(idle.folder / "missing")
    assert "runs are refused" in idle.cli("policy").stdout
    shown = idle.cli("policy", "--allow-soft", "on").stdout
    assert re.search(r"network +off +nothing +reaches all", shown) and "soft only" in shown
    assert re.search(r"jail +on +nothing +can read and write", shown)


def test_every_limit_has_a_flag_and_is_documented_with_its_default(idle):
    manual = (ROOT / "docs" / "host.md").read_text()
    rows = [re.split(r"  +", row) for row in idle.cli("limit").stdout.splitlines()[1:]]
    assert [name.replace("-", "_") for name, _, _ in rows] == list(idle.cli_json("limit"))
    for name, default, _ in rows:
        assert f"| `{name}` | {default} |" in manual
    changed = idle.cli_json("limit", *(f"--{name}=77" for name, _, _ in rows))
    assert set(changed.values()) == {77}


def test_status_shows_the_server_and_its_runs(host, peer):
    ended = peer.run("true")["id"]
    running = peer.start("echo begun; sleep 60")
    peer.await_text(running, "begun")
    view = host.cli_json("status")
    assert view["running"] and view["isolation"]["level"] == "kernel"
    assert [[run["id"] for run in view[key]] for key in ("runs", "recent_runs")] == [
        [running],
        [ended],
    ]
    text = host.cli("status").stdout
    assert host.url in text and re.search(rf"guest +shell +running .* kernel +{running}", text)

    host.kill()
    assert some(host.cli_json("status"), "running", "runs") == (False, [])


def test_the_log_tells_of_runs_and_settings_but_holds_no_content(host, peer):
    peer.run("cat private.txt # words of the prompt", {"private.txt": "words of a file"})
    host.cli("policy", "hardened")
    entries = host.cli_json("log")["entries"]
    assert {"server", "setting", "run"} <= {entry["kind"] for entry in entries}
    assert "words of" not in json.dumps(entries) and peer.token not in json.dumps(entries)
    assert re.search(r"run +guest +.*shell", host.cli("log").stdout)
    assert "hardened" in host.cli("log", "--last", "1").stdout
    own = host.cli_json("log", "--peer", "guest", "--last", "1")["entries"]
    assert [(entry["kind"], entry["peer"]) for entry in own] == [("run", "guest")]


def test_log_follow_prints_each_new_entry_once_until_interrupted(idle):
    command = [idle.program, "log", "--follow", "--json", "--last", "1"]
    with subprocess.Popen(command, env=idle.env, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert json.loads(follower.stdout.readline())["message"] == "invited"
            for switch in ("off", "on"):
                idle.cli("share", switch)
                assert json.loads(follower.stdout.readline())["message"].endswith(switch)
        finally:
            follower.send_signal(signal.SIGINT)
        assert (follower.stdout.read(), follower.wait()) == ("", 0)
