"""`doctor` and its sandbox test. Every key that it checks belongs to a mock on loopback."""

import re
import shutil
import socket
import subprocess

import pytest

from support.model import HOST_KEY, Model
from support.scripts import script_at

OUTSIDE = ("read_home", "write_home", "read_state", "write_state", "reach_port")


def examine(host, *arguments):
    """The report, with `checks` and `could` by name."""
    report = host.cli_json("doctor", *arguments, check=False)
    attempts = (report["sandbox_test"] or {}).get("attempts", [])
    return report | {
        "checks": {check["name"]: check for check in report["checks"]},
        "could": {attempt["name"]: attempt["could"] for attempt in attempts},
    }


def with_bubblewrap(make_host, body):
    host = make_host()
    host.env["GUESTROOM_BWRAP"] = str(script_at(host.folder / "bwrap", body))
    host.start().cli("share", "shell")
    return host


@pytest.mark.parametrize("unprivileged", [False, True])
def test_a_sound_host_passes_and_no_canary_is_left(make_host, unprivileged):
    host = make_host(unprivileged=unprivileged).start()
    host.cli("share", "shell")
    report = examine(host)
    assert report["healthy"] and report["isolation"]["level"] == "kernel"
    for name in (
        "jail",
        "sandbox test",
        "resources",
        "certificate",
        "port",
        "state folder",
        "shell",
    ):
        assert report["checks"][name]["status"] == "ok"
    assert report["could"] == dict.fromkeys(report["could"], False) | {"write_project": True}
    assert re.search(r"could not +read a file in your home", host.cli("doctor").stdout)
    assert not list(host.folder.rglob(".guestroom-canary-*"))
    host.await_tidy()


def test_without_the_jail_the_same_script_gets_at_every_canary(host):
    host.cli("policy", "trusted")
    report = examine(host)
    assert all(report["could"][name] for name in OUTSIDE)
    assert report["could"]["inherit_home"] is False
    assert report["healthy"] and report["checks"]["sandbox test"]["status"] == "warning"
    assert not list(host.folder.rglob(".guestroom-canary-*"))


def test_the_gateway_lets_the_script_through_to_a_host_that_is_allowed(host):
    host.cli("policy", "--allow-host", "127.0.0.1")
    report = examine(host)
    assert (report["could"]["reach_port"], report["could"]["reach_port_by_proxy"]) == (False, True)
    assert report["sandbox_test"]["passed"]


def test_with_the_shell_off_the_test_says_how_it_was_done(host):
    assert examine(host)["sandbox_test"]["note"] is None
    host.cli("policy", "readonly")
    report = examine(host)
    assert report["sandbox_test"]["passed"] and set(report["could"].values()) == {False}
    assert "start_shell" in report["could"]
    assert "with the shell on" in host.cli("doctor").stdout
    host.cli("policy", "--jail", "off")
    assert examine(host)["could"]["start_shell"] is True


def test_a_jail_that_shows_more_than_it_reports_fails_the_test(make_host):
    host = make_host()
    shown = f'exec {shutil.which("bwrap")} "$1" "$2" --ro-bind {host.home} {host.home} "${{@:3}}"'
    host.env["GUESTROOM_BWRAP"] = str(script_at(host.folder / "bwrap", shown, "/bin/bash"))
    report = examine(host.start())
    assert report["checks"]["jail"]["status"] == "ok"
    assert (report["could"]["read_home"], report["could"]["write_home"]) == (True, False)
    assert not report["healthy"] and report["checks"]["sandbox test"]["status"] == "failed"
    assert "against its report" in host.cli("doctor", check=False).stdout


@pytest.mark.parametrize(
    "complaint, cause, remedy",
    [
        ("loopback: Failed RTM_NEWADDR: Operation not permitted", "AppArmor", "profile"),
        ("Failed to make / slave: Permission denied", "container", "--security-opt"),
        ("Creating new namespace failed: max_*_namespaces exceeded", "namespaces", "sysctl"),
    ],
)
def test_each_way_that_bubblewrap_fails_gets_its_own_fix(make_host, complaint, cause, remedy):
    answers = '[ "$1" = --version ] && echo bubblewrap 0.8.0 && exit'
    host = with_bubblewrap(make_host, f"{answers}\necho 'bwrap: {complaint}' >&2; exit 1")
    report = examine(host)
    assert report["isolation"]["os_isolation_available"] is False
    jail = report["checks"]["jail"]
    assert jail["status"] == "failed" and cause in jail["message"] and remedy in jail["remedy"]

    done = host.cli("doctor", check=False)
    assert done.returncode == 1 and cause in done.stdout and remedy in done.stdout
    marker = host.folder / "started"
    host.invite().post_run(f"touch {marker}").refused(503, "no_jail")
    assert not marker.exists()


def test_a_missing_jail_is_only_a_warning_once_soft_runs_are_allowed(make_host):
    host = make_host(env={"GUESTROOM_BWRAP": "/nonexistent/bwrap"}).start()
    assert "apt install bubblewrap" in examine(host)["checks"]["jail"]["remedy"]
    host.cli("policy", "--allow-soft", "on")
    report = examine(host)
    assert report["healthy"] and report["checks"]["jail"]["status"] == "warning"
    assert report["isolation"]["level"] == "soft" and report["could"]["read_home"]


def test_each_key_is_checked_by_listing_models(host):
    with Model() as model:
        for name in ("anthropic", "google", "openai"):
            model.share(host, name)
        model.share(host, "xai", key="made-up-wrong-key")
        assert examine(host, "--offline")["healthy"] and not model.requests
        checks = examine(host)["checks"]
        paths = [request.path for request in model.requests if any(request.keys)]
        assert paths == ["/v1/models", "/v1beta/models", "/v1/models", "/v1/models"]
        assert not model.calls and HOST_KEY not in host.cli("doctor", check=False).stdout
    statuses = [
        checks[f"{name} key"]["status"] for name in ("anthropic", "google", "openai", "xai")
    ]
    assert statuses == ["ok", "ok", "ok", "failed"]
    assert "share xai --key-file" in checks["xai key"]["remedy"]


def test_a_provider_that_does_not_answer_is_named(host):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        host.cli("share", "mine", "--base-url", url)
        check = examine(host)["checks"]["mine server"]
    assert check["status"] == "failed" and url in check["message"]


def test_agents_that_are_untested_broken_or_gone_are_named(host):
    program = script_at(host.folder / "bin" / "agent", "echo 9.9.9")
    host.cli("share", "cursor", "--path", program, "--key-file", host.key_file("made-up"))
    check = examine(host)["checks"]["cursor"]
    assert check["status"] == "warning"
    assert all(word in check["message"] for word in ("9.9.9", "untested", "exposed"))

    script_at(program, "echo no runtime >&2; exit 1")
    assert "no runtime" in examine(host)["checks"]["cursor"]["message"]
    program.unlink()
    (host.state / "agents").mkdir(exist_ok=True)
    (host.state / "agents" / "mine.json").write_text("{")
    checks = examine(host)["checks"]
    assert checks["cursor"]["status"] == "failed" and str(program) in checks["cursor"]["message"]
    assert "mine.json" in checks["mine"]["message"]


def test_a_port_that_another_program_took_is_named(host):
    port = int(host.url.rpartition(":")[2])
    host.stop()
    assert examine(host)["checks"]["port"]["status"] == "ok"
    with socket.create_server(("127.0.0.1", port)):
        check = examine(host)["checks"]["port"]
    assert check["status"] == "warning" and str(port) in check["message"]


def test_an_operators_certificate_near_its_end_is_named(make_host):
    host = make_host()
    request = "req -x509 -newkey rsa:2048 -nodes -days 3 -subj /CN=x -keyout k.pem -out c.pem"
    subprocess.run(["openssl", *request.split()], cwd=host.folder, check=True, capture_output=True)
    check = examine(host.start("--cert", "c.pem", "--key", "k.pem"))["checks"]["certificate"]
    assert check["status"] == "warning" and "2 more days" in check["message"]
