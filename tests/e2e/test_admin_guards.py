"""Who gets into the admin address, and who does not."""

import contextlib
import http.client
import re
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from support.admin import ANY_PORT, Admin, bearer, sharing_shell, sign_in_code
from support.host import ROOT
from support.model import HOST_KEY, Model
from support.waiting import wait_until


@pytest.fixture
def host(make_host):
    return sharing_shell(make_host)


@pytest.fixture
def admin(host):
    return Admin(host)


def api_routes():
    """From the route table itself, so that a new route is tested too. Signing out comes last."""
    table = (ROOT / "server/admin/admin.c").read_text()
    routes = re.findall(r'\{"([A-Z]+)", +"(/api/[^"]+)"', re.sub(r"\{(name|id)\}", "x", table))
    routes.remove(("POST", "/api/session"))
    assert len(routes) >= 12
    return sorted(routes, key=lambda route: route[1] == "/api/session")


def test_a_link_signs_in_once(host, admin):
    first, second = sign_in_code(host), sign_in_code(host)
    assert admin.view(bearer(first)).refused(401, "unauthorized")
    assert admin.view(bearer(admin.sign_in(first).ok()["token"])).ok()
    assert "guestroom settings" in admin.sign_in(first).refused(401, "unauthorized")
    for wrong in ("", "0" * 32, None, 7):
        admin.sign_in(wrong).refused(401, "unauthorized")
    admin.sign_in(second).ok()


@pytest.mark.concurrent
def test_of_many_who_bring_one_link_at_once_one_gets_in(host, admin):
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(admin.sign_in, [sign_in_code(host)] * 8)
    assert sorted(reply.status for reply in replies) == [200] + [401] * 7


def test_a_link_expires_after_ten_minutes(host, admin):
    def code_aged(minutes):
        code = sign_in_code(host)
        with contextlib.closing(sqlite3.connect(host.state / "guestroom.db")) as store, store:
            older = "UPDATE facts SET value = value - ? WHERE name GLOB 'sign_in:*'"
            store.execute(older, [minutes * 60000])
        return code

    admin.sign_in(code_aged(5)).ok()
    admin.sign_in(code_aged(11)).refused(401, "unauthorized")


@pytest.mark.parametrize("holder", ["nobody", "peer", "scraper"])
def test_only_a_session_opens_the_page_s_routes(host, peer, admin, holder):
    scraper = host.cli_json("settings", "--metrics")["token"]
    token = {"nobody": None, "peer": peer.token, "scraper": scraper}[holder]
    for method, path in api_routes():
        admin.request(method, path, {}, bearer(token)).refused(401, "unauthorized")
        assert admin.request(method, path, {}).status in (200, 400, 404), path


def test_the_peers_address_has_no_admin_route_and_takes_no_session(peer, admin):
    for path in ("/page/main.js", "/api/view", "/metrics"):
        peer.request("GET", path, headers=admin.authorization).refused(404, "not_found")
    peer.request("GET", "/v1/host", headers=admin.authorization).refused(401, "unauthorized")
    peer.get("/v1/host").ok()


def test_a_session_ends_on_signing_out_and_with_the_server(host, admin):
    other = Admin(host)
    admin.request("DELETE", "/api/session").ok()
    admin.view().refused(401, "unauthorized")
    other.view().ok()
    host.stop()
    Admin(host.start(admin=ANY_PORT)).view(other.authorization).refused(401, "unauthorized")


def test_a_host_header_that_names_another_machine_is_refused(admin):
    for name in ("localhost:9000", "LOCALHOST", "127.0.0.1:1", "[::1]:7444"):
        admin.view({"Host": name}).ok()
    for name in ("site.test", "127.0.0.1.site.test", "localhost.site.test:7444", "a@localhost"):
        for path in ("/", "/api/view", "/metrics"):
            assert "Host" in admin.request("GET", path, None, {"Host": name}).refused(
                403, "blocked"
            )


def test_a_request_from_another_origin_is_refused_even_with_a_session(peer, admin):
    def switch_off(origin):
        return admin.request("POST", "/api/sharing", {"on": False}, {"Origin": origin})

    own = f"http://{admin.url.netloc}"
    for origin in ("http://site.test", "null", "http://127.0.0.1:1", own + ".site.test"):
        assert "Origin" in switch_off(origin).refused(403, "blocked")
    assert peer.run("true")["status"] == "succeeded"
    switch_off(own).ok()
    peer.post_run("true").refused(503, "sharing_off")


def test_every_answer_has_a_strict_policy_and_none_sets_a_cookie(host, admin):
    signed_in = admin.sign_in(sign_in_code(host))
    for reply in (signed_in, admin.get("/"), admin.get("/page/main.js"), admin.get("/missing")):
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert not re.search(r"unsafe|\*|https?:|data:", policy)
        assert reply.headers["Cache-Control"] == "no-store"
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert not {"Set-Cookie", "Access-Control-Allow-Origin"} & set(reply.headers)


def test_a_jail_cannot_reach_the_admin_address_and_lacks_the_secret_if_let_through(
    host, peer, admin
):
    def status_seen(proxy):
        curl = f"curl -s -m 20 -o /dev/null -w '%{{http_code}}' {proxy}"
        return peer.run(f"{curl} http://{admin.url.netloc}/api/view; true")["answer"].strip()

    direct, proxied = "--noproxy '*'", "--noproxy '' -x $HTTP_PROXY"
    assert (status_seen(direct), status_seen(proxied)) == ("000", "403")
    host.cli("policy", "--allow-host", admin.url.netloc)
    assert (status_seen(direct), status_seen(proxied)) == ("000", "401")


def test_no_key_token_or_prompt_comes_back(host, peer, admin):
    with Model() as model:
        shared = admin.post("shares", name="openai", key=HOST_KEY, base_url=f"{model.url}/v1")
        chat = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
        peer.request("POST", "/v1/providers/openai/chat/completions", chat).ok()
    peer.run("echo private-words")
    mistyped = admin.post("shares", name="openai", key=f"{HOST_KEY} and\nmore")
    mistyped.refused(400, "bad_request")

    view = admin.view()
    assert [offer["name"] for offer in view.ok()["offers"] if offer["has_key"]] == ["openai"]
    shown = (shared.body + mistyped.body + view.body).decode() + host.cli("log", "--json").stdout
    for secret in (HOST_KEY[-8:], peer.token, admin.token, "private-words"):
        assert secret not in shown


def test_an_address_beyond_loopback_speaks_only_tls(make_host):
    admin = Admin(make_host().start(admin="0.0.0.0:0"))
    assert (admin.url.scheme, admin.url.hostname) == ("https", "127.0.0.1")
    admin.view({"Host": "my.test", "Origin": "https://my.test"}).ok()
    admin.view({"Host": "my.test", "Origin": "http://my.test"}).refused(403, "blocked")
    admin.request("GET", "/metrics", headers=bearer(None)).refused(401, "unauthorized")
    with contextlib.closing(http.client.HTTPConnection(admin.url.netloc, timeout=30)) as plain:
        plain.request("GET", "/")
        with pytest.raises((http.client.HTTPException, ConnectionError)):
            plain.getresponse()


def test_the_default_port_gives_way_if_it_is_taken(make_host):
    host = make_host()
    with contextlib.ExitStack() as stack, host.output.open("w") as output:
        with contextlib.suppress(OSError):  # Then something else has taken it.
            stack.enter_context(socket.create_server(("127.0.0.1", 7444)))
        command = [host.program, "serve", "--listen", ANY_PORT]
        host.process = subprocess.Popen(command, env=host.env, stdout=output, stderr=output)
        wait_until(lambda: "7444 is taken" in host.output.read_text(), "the warning")
    assert host.output.read_text().startswith("listening on https://")
    link = urlsplit(host.cli_json("settings")["url"])
    assert link.hostname == "127.0.0.1" and link.port != 7444
    Admin(host).view().ok()


def test_a_chosen_port_that_is_taken_stops_the_server(make_host, admin):
    failed = make_host().cli(
        "serve", "--listen", ANY_PORT, "--admin", admin.url.netloc, check=False
    )
    assert failed.returncode == 1 and "--admin" in failed.stderr and not failed.stdout


def test_no_link_is_printed_to_a_port_that_the_server_does_not_hold(host):
    assert re.fullmatch(r"http://127.0.0.1:\d+/#sign-in=\w{32}\n", host.cli("settings").stdout)
    host.stop()
    assert "guestroom serve" in host.cli("settings", check=False).stderr
    refused = host.start(admin="off").cli("settings", check=False)
    assert refused.returncode == 1 and "--admin off" in refused.stderr and not refused.stdout
