"""TLS, tokens, routes, and settings that change under a running server."""

import json
import socket
import ssl
import stat
import subprocess
from urllib.parse import urlsplit

import pytest

from support.trees import tar_of


def curl(peer, *arguments, pin=None, input=None):
    command = ["curl", "-sS", "-k", "--noproxy", "*", "--pinnedpubkey", pin or peer.pin]
    command += ["-H", f"Authorization: Bearer {peer.token}", *arguments]
    return subprocess.run(command, input=input, capture_output=True)


def test_plain_curl_is_a_full_client(host, peer):
    fields = ["-F", "agent=shell", "--form-string", "prompt=cat a; echo b > b", "-F", "project=@-"]
    done = curl(peer, *fields, f"{host.url}/v1/runs", input=tar_of({"a": "first\n"}))
    result = json.loads(done.stdout)
    assert (result["status"], result["answer"], result["error"]) == ("succeeded", "first\n", None)
    assert [(c["path"], c["change"]) for c in result["changes"]] == [("b", "added")]
    assert result["isolation"]["level"] == "kernel"
    assert set(result["timing_ms"]) == {"upload", "queue", "agent", "changes", "total"}


def test_the_invites_pin_is_the_servers_key(host, peer):
    assert curl(peer, f"{host.url}/healthz").returncode == 0
    assert curl(peer, f"{host.url}/healthz", pin="sha256//" + "A" * 43 + "=").returncode == 90


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize("version, works", [("TLSv1_1", False), ("TLSv1_2", True)])
def test_tls_is_1_2_or_later(host, version, works):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_ciphers("ALL:@SECLEVEL=0")
    context.minimum_version = context.maximum_version = ssl.TLSVersion[version]
    with socket.create_connection(("127.0.0.1", urlsplit(host.url).port)) as plain:
        try:
            agreed = context.wrap_socket(plain).version()
        except (ssl.SSLError, ConnectionError):
            agreed = None
    assert (agreed is not None) == works


def test_every_route_but_health_needs_a_token(peer):
    run, workspace = peer.run("true")["id"], peer.create_workspace()
    routes = [("GET", "/v1/host"), ("GET", "/v1/runs"), ("POST", "/v1/runs")]
    routes += [("GET", f"/v1/runs/{run}/{x}") for x in ("", "events", "patch", "archive", "edits")]
    routes += [("POST", f"/v1/runs/{run}/cancel"), ("POST", "/v1/providers/openai/responses")]
    routes += [(method, "/v1/workspaces") for method in ("GET", "POST")]
    routes += [("GET", f"/v1/runs/{run}/commits"), ("DELETE", f"/v1/runs/{run}")]
    routes += [("POST", f"/v1/workspaces/{workspace}/{x}") for x in ("history?after=0", "files")]
    routes += [(m, f"/v1/workspaces/{workspace}") for m in ("GET", "PUT", "PATCH", "DELETE")]
    for method, path in routes:
        reply = peer.request(method, path, headers={"Authorization": None})
        assert "token" in reply.refused(401, "unauthorized"), path
        assert peer.request(method, path).status != 401, path
    assert peer.request("GET", "/healthz", headers={"Authorization": None}).status == 200
    wrong = peer.request("GET", "/v1/host", headers={"Authorization": f"Bearer {peer.token}x"})
    assert "wrong" in wrong.refused(401, "unauthorized")


def test_a_peer_sees_only_its_own_runs_and_workspaces(host, peer):
    other = host.invite("other")
    run, workspace = peer.run("echo x > x")["id"], peer.create_workspace()
    paths = [f"/v1/runs/{run}/{x}" for x in ("", "events", "patch", "archive", "edits")]
    for path in [*paths, f"/v1/workspaces/{workspace}"]:
        assert peer.get(path).status == 200
        other.get(path).refused(404, "not_found")
    other.request("POST", f"/v1/runs/{run}/cancel").refused(404, "not_found")
    other.request("DELETE", f"/v1/workspaces/{workspace}").refused(404, "not_found")
    other.post_run("true", workspace=workspace).refused(404, "not_found")
    assert other.get("/v1/runs").ok() == {"runs": []}
    assert other.get("/v1/workspaces").ok() == {"workspaces": []}


def test_a_peer_reaches_only_its_own_commits_history_and_files(host, peer):
    other, workspace = host.invite("other"), peer.create_workspace()
    run = peer.run("touch x; git add x; git commit -qm One", workspace=workspace, git={})["id"]
    for call in [
        ("GET", f"/v1/runs/{run}/commits"),
        ("POST", f"/v1/workspaces/{workspace}/history?after=0", b""),
        ("POST", f"/v1/workspaces/{workspace}/files", {"paths": ["x"]}),
        ("DELETE", f"/v1/runs/{run}"),
    ]:
        other.request(*call).refused(404, "not_found")
        assert peer.request(*call).status in (200, 204), call


def test_a_new_peer_of_an_old_name_inherits_nothing(host, peer):
    run = peer.run("true")["id"]
    host.cli("revoke", peer.name)
    host.invite(peer.name).get(f"/v1/runs/{run}").refused(404, "not_found")


def test_unknown_routes_and_methods_are_named(peer):
    assert "/v2/runs" in peer.get("/v2/runs").refused(404, "not_found")
    assert "POST" in peer.request("DELETE", "/v1/runs").refused(405, "method_not_allowed")
    peer.get("/v1/runs/..%2f..%2fguestroom.db").refused(404, "not_found")
    peer.get("/v1/runs/%ff%00/patch").refused(404, "not_found")


def test_the_host_describes_what_this_peer_would_get(host, peer):
    host.cli("policy", "hardened", "--peer", peer.name)
    mine, theirs = peer.get("/v1/host").ok(), host.invite("other").get("/v1/host").ok()
    assert (mine["isolation"]["preset"], theirs["isolation"]["preset"]) == ("hardened", "balanced")
    assert [(a["name"], a["models"]) for a in mine["agents"]] == [("shell", [])]
    assert mine["agents"][0]["refused"]["code"] == "policy"
    assert theirs["agents"][0]["refused"] is None
    assert mine["sharing"] and mine["providers"] == []
    assert mine["limits"]["upload_bytes"] == 1 << 30


def test_sharing_is_on_at_first_with_nothing_shared(make_host):
    peer = make_host().start().invite()
    described = peer.get("/v1/host").ok()
    assert described["sharing"] and described["agents"] == described["providers"] == []
    assert "none at all" in peer.post_run("true").refused(403, "not_shared")


def test_settings_hold_at_once_and_survive_a_restart(host, peer):
    finished = peer.run("echo kept > kept")
    host.cli("share", "off")
    peer.post_run("true").refused(503, "sharing_off")
    assert peer.get("/v1/host").ok()["agents"] == []
    host.cli("policy", "--network", "off", "--timeout", "5m")

    host.stop()
    host.start()
    assert curl(peer, f"{host.url}/healthz").returncode == 0
    peer.post_run("true").refused(503, "sharing_off")
    assert peer.get(f"/v1/runs/{finished['id']}").ok() == finished
    host.cli("share", "on")
    assert peer.run("true")["isolation"]["preset"] == "custom"
    assert peer.get("/v1/host").ok()["policy"]["timeout"] == 300


@pytest.mark.concurrent
@pytest.mark.parametrize(
    "command, code",
    [("share off", "sharing_off"), ("unshare shell", "not_shared"), ("revoke guest", None)],
)
def test_taking_access_away_ends_the_runs_concerned(host, peer, command, code):
    events = peer.events(peer.start("echo x > x; echo ready; sleep 600"))
    next(event for event in events if event.type == "text")
    host.cli(*command.split())
    result = list(events)[-1].data
    assert (result["status"], result["error_code"]) == ("cancelled", code or "unauthorized")
    assert [change["path"] for change in result["changes"]] == ["x"]


def test_revoking_one_peer_leaves_anothers_run_going(host, peer):
    other = host.invite("other")
    run = other.start("echo ready; sleep 1; echo done")
    other.await_text(run, "ready")
    host.cli("revoke", peer.name)
    peer.get("/v1/host").refused(401, "unauthorized")
    assert other.await_result(run)["status"] == "succeeded"


def test_the_state_is_its_owners_alone_and_holds_no_token(host, peer):
    peer.run("true")
    assert stat.S_IMODE(host.state.stat().st_mode) == 0o700
    stored = b""
    for path in filter(lambda path: path.is_file(), host.state.iterdir()):
        assert path.stat().st_mode & 0o077 == 0, path
        stored += path.read_bytes()
    assert peer.name.encode() in stored and peer.token.encode() not in stored


def test_the_log_holds_no_prompt_output_or_file(host, peer):
    result = peer.run("cat name-mark; echo prompt-mark >&2; exit 3", {"name-mark": "content-mark"})
    assert "content-mark" in result["answer"]
    log = host.cli("log", "--json").stdout
    assert result["id"] in log and "-mark" not in log + host.output.read_text()
