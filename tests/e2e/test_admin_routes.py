"""The settings page's routes without a browser, and /metrics."""

import json
import re

import pytest

from support.admin import ANY_PORT, Admin, bearer, sharing_shell
from support.model import HOST_KEY, ONE_CALL, Model
from support.peer import Peer

SAMPLE = r'guestroom_([a-z_]+(?:\{(?:[a-z]+="(?:[^"\\]|\\["\\])*",?)+\})?) (\d+)'


@pytest.fixture
def host(make_host):
    return sharing_shell(make_host)


def scrape(admin, token):
    return admin.request("GET", "/metrics", headers=bearer(token))


def metrics_token(host):
    return host.cli_json("settings", "--metrics")["token"]


def samples(host):
    reply = scrape(Admin(host), metrics_token(host))
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    lines = [line for line in reply.body.decode().splitlines() if not line.startswith("# ")]
    return {found[1]: int(found[2]) for found in (re.fullmatch(SAMPLE, line) for line in lines)}


def test_each_action_has_its_effect_on_a_peer(host):
    admin = Admin(host)
    peer = Peer(host, "laptop", admin.post("invite", name="laptop").ok())
    admin.post("policy", peer="laptop", change={"edits": False}).ok()
    assert peer.run("touch new")["changes"] == []
    assert admin.post("sandbox-test", peer="laptop").ok()["passed"]
    [shown] = admin.view().ok()["peers"]
    assert shown["isolation"]["controls"]["edits"] == {"on": False, "enforced": "kernel"}
    admin.post("policy", peer="laptop", change=None).ok()
    assert peer.run("touch new")["changes"]

    run = peer.start("sleep 100")
    admin.post(f"runs/{run}/stop").ok()
    assert peer.await_result(run)["status"] == "cancelled"
    admin.post("limits", change={"runs_per_day": "3"}).ok()
    peer.post_run("true").refused(429, "quota")
    admin.post("limits", change=None).ok()

    admin.post("shares/shell/pause").ok()
    peer.post_run("true").refused(403, "not_shared")
    admin.post("shares", name="shell").ok()
    assert peer.run("true")["status"] == "succeeded"
    admin.request("DELETE", "/api/shares/shell").ok()
    peer.post_run("true").refused(403, "not_shared")
    admin.post("revoke", name="laptop").ok()
    peer.get("/v1/host").refused(401, "unauthorized")


def timeless_status(host):
    """Without the countdowns of budgets and the heartbeats of a pool."""
    moving = {"resets_in_seconds": None, "pool": None}
    return json.loads(host.cli("status", "--json").stdout, object_hook=lambda each: each | moving)


def test_a_bad_request_names_its_fault_and_changes_nothing(host, peer):
    admin = Admin(host)
    before = timeless_status(host)
    for route, body, status, words in [
        ("sharing", {}, 400, '"on"'),
        ("sharing", {"on": "yes"}, 400, '"on"'),
        ("sharing", b"[", 400, "body"),
        ("policy", {}, 400, '"change"'),
        ("policy", {"peer": 1, "change": {"preset": "trusted"}}, 400, '"peer"'),
        ("policy", {"peer": "", "change": {"preset": "trusted"}}, 404, "no peer"),
        ("policy", {"change": {"preset": "trusted", "timeout": "soon"}}, 400, "timeout"),
        ("limits", {"change": {"runs_per_day": -1}}, 400, "runs_per_day"),
        ("shares", {}, 400, '"name"'),
        ("shares", {"name": ""}, 400, "name"),
        ("shares", {"name": "openai"}, 400, "needs an API key"),
        ("shares", {"name": "x", "key": "k" * 70000}, 413, "limit"),
        ("shares/openai/pause", {}, 404, "not shared"),
        ("invite", {"name": peer.name}, 409, "already"),
        ("invite", {"name": "a\nb"}, 400, "plain text"),
        ("revoke", {"name": "stranger"}, 404, "no peer"),
        ("runs/0123/stop", {}, 404, "no such run"),
    ]:
        assert words in admin.request("POST", f"/api/{route}", body).ok(status)["error"]["message"]
    assert timeless_status(host) == before


def test_nothing_is_lent_until_its_warnings_were_shown(host):
    admin = Admin(host)
    wish = {"name": "anthropic", "key": HOST_KEY, "base_url": "http://never-called.test"}
    asked = admin.post("shares", **wish).ok()
    assert not asked["shared"] and "not HTTPS" in asked["warnings"][0]
    assert len(host.cli_json("share")["shares"]) == 1
    assert admin.post("shares", **wish, warned=True).ok()["shared"]
    assert len(host.cli_json("share")["shares"]) == 2


def test_metrics_take_their_own_token_alone_until_it_is_renewed(host, peer):
    admin = Admin(host)
    for token in (peer.token, admin.token):
        assert "--metrics" in scrape(admin, token).refused(401, "unauthorized")
    first = metrics_token(host)
    scrape(admin, peer.token).refused(401, "unauthorized")

    host.stop()
    admin = Admin(host.start(admin=ANY_PORT))
    job = host.cli("settings", "--metrics").stdout
    assert first in job and admin.url.netloc in job
    assert scrape(admin, first).status == 200
    second = host.cli_json("settings", "--metrics", "--renew")["token"]
    assert (scrape(admin, first).status, scrape(admin, second).status) == (401, 200)


def test_metrics_without_a_token_name_no_peer(host, peer):
    peer.run("true")
    admin = Admin(host)
    assert b'peer="guest"' in scrape(admin, metrics_token(host)).body
    figures = scrape(admin, None).body.decode()
    assert 'runs_ended_total{status="succeeded"} 1' in figures and "peer=" not in figures


def test_metrics_count_what_peers_did(host):
    peer, label = host.invite('ci "a\\b"'), r'{peer="ci \"a\\b\""}'
    with Model() as model:
        model.share(host, "openai")
        chat = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
        peer.request("POST", "/v1/providers/openai/chat/completions", chat).ok()
        peer.run(f"curl -s --noproxy '' -x $HTTP_PROXY {model.url}")
    peer.run("exit 1")
    peer.await_text(peer.start("echo up; sleep 100"), "up")

    expected = {
        "sharing": 1,
        "kernel_enforced": 1,
        "shares": 2,
        "peers": 1,
        'runs{status="running"}': 1,
        'runs_ended_total{status="succeeded"}': 1,
        'runs_ended_total{status="failed"}': 1,
        "blocked_total": 1,
        f"runs_started_total{label}": 3,
        f"relay_calls_total{label}": 1,
        f"input_tokens_total{label}": ONE_CALL["input_tokens"],
        f"output_tokens_total{label}": ONE_CALL["output_tokens"],
    }
    seen = samples(host)
    assert {name: seen.get(name) for name in expected} == expected

    host.cli("policy", "trusted")
    seen = samples(host)
    assert (seen["kernel_enforced"], seen["kernel_jail_available"]) == (0, 1)
    assert seen["blocked_total"] == 1
