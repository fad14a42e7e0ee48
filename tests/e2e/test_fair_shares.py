"""A peer takes all that it can of something, and another is served all the same."""

import contextlib
import http.client
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from support.admin import Admin, sharing_shell
from support.jails import linux_only
from support.model import HOST_KEY, Model
from support.processes import workers_of
from support.trees import tar_of
from support.waiting import wait_until
from support.web import Authority

pytestmark = pytest.mark.concurrent

CHAT = "/v1/providers/openai/chat/completions"
STREAM = {"model": "m", "stream": True, "messages": [{"role": "user", "content": "Hi."}]}
MB = 1 << 20


@pytest.fixture
def held():
    with contextlib.ExitStack() as stack:
        yield stack


def with_descriptors(make_host, count):
    """The host's room for connections and calls follows from its limit on descriptors."""
    return make_host(wrapper=["sh", "-c", f'ulimit -n {count}; exec "$@"', "sh"]).start()


def take_all(held, ask, most):
    """Return how many requests were granted, which stay open, and the refusal's message."""
    for granted in range(most):
        response = held.enter_context(ask())
        if response.status >= 300:
            error = json.load(response)["error"]
            assert (response.status, error["code"]) == (429, "busy")
            assert int(response.headers["Retry-After"]) > 0
            return granted, error["message"]
    pytest.fail("nothing was refused")


def send(held, peer, path, body=None):
    """Return the connection, which stays open, without waiting for the answer."""
    connection = held.enter_context(contextlib.closing(peer.connect()))
    connection.request("POST" if body else "GET", path, body, peer.authorization)
    return connection


def test_one_peer_cannot_fill_the_queue(host, peer):
    host.cli("limit", "--runs-at-once", "1", "--runs-waiting", "9")
    first = peer.start("sleep 600")
    for _ in range(8):
        peer.start("true")
    assert "your share" in peer.post_run("true").refused(429, "busy")
    other = host.invite("other")
    run = other.start("echo served")
    peer.request("POST", f"/v1/runs/{first}/cancel").ok()
    assert other.await_result(run)["answer"] == "served\n"


def test_one_peer_cannot_take_every_connection(make_host, held):
    host = with_descriptors(make_host, 4 * 45)
    greedy, other = host.invite(), host.invite("other")
    granted, message = take_all(held, lambda: send(held, greedy, "/v1/runs").getresponse(), 45)
    assert granted == 40 and "connections" in message
    other.get("/v1/runs").ok()
    held.close()
    wait_until(lambda: greedy.get("/v1/runs").status == 200, "its share to be free again")


def test_one_peer_cannot_take_every_stream(make_host, held):
    host = with_descriptors(make_host, 6 * 45)
    greedy, other = host.invite(), host.invite("other")
    with Model({"say": "Hello.", "stall_after": 1}) as model:
        model.share(host, "openai")
        granted, message = take_all(held, lambda: greedy.open("POST", CHAT, STREAM), 45)
        assert granted == 40 and "model calls" in message
        with other.open("POST", CHAT, STREAM) as response:
            model.release()
            assert b"Hello." in response.read()


def peak_bytes(host):
    status = Path(f"/proc/{host.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024


def share_silent(host, held, scheme):
    """Share a provider that takes connections and never says a word."""
    silent = held.enter_context(socket.create_server(("127.0.0.1", 0), backlog=256))
    silent.settimeout(20)
    url = f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/v1"
    host.cli("share", "silent", "--base-url", url, "--key-file", host.key_file(HOST_KEY))
    return silent


@linux_only
@pytest.mark.slow
def test_large_calls_stay_within_the_budget_and_leave_room(host, peer, held):
    host.cli("policy", "--web-search", "off")
    silent = share_silent(host, held, "http")
    path = CHAT.replace("openai", "silent")
    body = json.dumps(STREAM | {"tools": [{"type": "web_search"}], "user": "x" * 63 * MB}).encode()
    before = peak_bytes(host)
    for _ in range(7):
        send(held, peer, path, body)
        held.enter_context(silent.accept()[0])
    assert "your share" in peer.request("POST", path, body).refused(429, "busy")
    with Model() as model:
        model.share(host, "openai")
        host.invite("other").request("POST", CHAT, {"user": "x" * MB}).ok()
    assert peak_bytes(host) - before < 512 * MB


def test_a_dead_provider_gets_few_handshakes_and_holds_up_nobody(make_host, tmp_path, held):
    authority = Authority(tmp_path)
    host = make_host(env={"SSL_CERT_FILE": str(authority.root)}).start()
    greedy, other = host.invite(), host.invite("other")
    silent = share_silent(host, held, "https")
    path = "/v1/providers/silent/models"
    for _ in range(30):
        send(held, greedy, path)
    handshakes = [held.enter_context(silent.accept()[0]) for _ in range(21)]

    with Model(tls=authority.server_context()) as model:
        model.share(host, "openai")
        greedy.request("POST", CHAT, {}).ok()
    silent.setblocking(False)
    with pytest.raises(BlockingIOError):
        silent.accept()

    silent.settimeout(20)
    theirs = send(held, other, path)
    silent.accept()[0].close()
    assert theirs.getresponse().status == 502
    handshakes[0].close()
    held.enter_context(silent.accept()[0])


def test_more_streams_than_turns_are_open_at_once(make_host, tmp_path, held):
    authority = Authority(tmp_path)
    host = make_host(env={"SSL_CERT_FILE": str(authority.root)}).start()
    peer = host.invite()
    with Model({"say": "Hello.", "stall_after": 1}, tls=authority.server_context()) as model:
        model.share(host, "openai")
        calls = [send(held, peer, CHAT, json.dumps(STREAM)) for _ in range(40)]
        assert [call.getresponse().status for call in calls] == [200] * 40


@linux_only
def test_one_peer_cannot_take_every_tree_worker(host, peer, held):
    memory = int(re.search(r"MemTotal:\s*(\d+)", Path("/proc/meminfo").read_text())[1]) >> 10
    capacity = min(max(memory * 3 // 4 >> 10, 8), 128)
    share = capacity * 8 // 9
    run = peer.start("echo new > new.txt; echo ready; sleep 600")
    peer.await_text(run, "ready")

    for _ in range(capacity + 2):
        held.enter_context(peer.begin_upload("/v1/workspaces", tar_of({"a": "a"})))
    wait_until(lambda: len(workers_of(host)) >= share, "the uploads to start")

    assert host.invite("other").run("echo served")["answer"] == "served\n"
    assert "+new" in peer.request("POST", f"/v1/runs/{run}/cancel").ok()["patch"]
    wait_until(lambda: len(workers_of(host)) == share, "the other workers to end")
    with ThreadPoolExecutor(1) as pool:
        download = pool.submit(peer.get, f"/v1/runs/{run}/patch")
        assert not wait([download], 0.3).done
        held.close()
        assert b"+new" in download.result().body


ENDINGS = [
    (("share", "off"), "sharing_off", "switched sharing off"),
    (("revoke", "guest"), "unauthorized", "revoked your invite"),
    (("unshare", "NAME"), "not_shared", "shares no"),
]


@pytest.mark.parametrize("command, code, reason", [*ENDINGS, ((), "cancelled", "operator")])
def test_a_run_that_the_host_ends_says_why(make_host, command, code, reason):
    host = sharing_shell(make_host)
    peer = host.invite()
    run = peer.start("echo ready; sleep 600")
    events = peer.events(run)
    assert any(event.type == "text" for event in events)
    if command:
        host.cli(*(word.replace("NAME", "shell") for word in command))
    else:
        Admin(host).post(f"runs/{run}/stop")
    last = list(events)[-1]
    assert (last.type, last.data["status"], last.data["error_code"]) == (
        "result",
        "cancelled",
        code,
    )
    assert reason in last.data["error"]
    if code != "unauthorized":
        assert peer.await_result(run)["error"] == last.data["error"]


@pytest.mark.parametrize("command, code, reason", ENDINGS)
def test_a_stream_that_the_host_ends_says_why(host, peer, command, code, reason):
    with Model({"say": "Hello.", "stall_after": 1}) as model:
        model.share(host, "openai")
        with peer.open("POST", CHAT, STREAM) as response:
            host.cli(*(word.replace("NAME", "openai") for word in command))
            with pytest.raises(http.client.IncompleteRead) as cut:
                response.read()
    name, data = cut.value.partial.split(b"\n\n")[-2].strip().split(b"\n")
    error = json.loads(data.removeprefix(b"data: "))["error"]
    assert (name, error["code"]) == (b"event: error", code) and reason in error["message"]


def test_a_call_that_is_asked_again_keeps_the_callers_stream_options(host, peer):
    refusal = {"status": 422, "body": {"detail": "unknown field in stream_options"}}
    with Model(refusal) as model:
        model.share(host, "openai")
        call = STREAM | {"stream_options": {"other": 1}}
        peer.request("POST", CHAT, call)
    assert model.calls[0].body["stream_options"] == {"other": 1, "include_usage": True}
    assert model.calls[1].body == call
