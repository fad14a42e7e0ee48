"""/v1/providers: a provider's own API, with the peer's token for a key."""

import concurrent.futures
import gzip
import http.client
import json
import re
import subprocess

import pytest

from support.model import HOST_KEY, ONE_CALL, Model
from support.relay import CALL, CHAT, GEMINI, MESSAGES, RESPONSES, STREAM, spent
from support.waiting import wait_until


@pytest.fixture
def model(host):
    with Model({"say": "Hello."}, models=["mock-model", "costly"]) as model:
        for name in ("anthropic", "openai", "google"):
            model.share(host, name)
        yield model


def test_every_dialect_is_relayed_and_counted_on_reused_connections(peer, model):
    calls = [(path, body) for path in (MESSAGES, CHAT, RESPONSES) for body in (CALL, STREAM)]
    calls += [(f"{GEMINI}:generateContent", {}), (f"{GEMINI}:streamGenerateContent?alt=sse", {})]
    for count, (path, body) in enumerate(calls, 1):
        reply = peer.request("POST", path, body)
        assert reply.status == 200 and b"Hello." in reply.body, path
        assert spent(peer) == {name: count * tokens for name, tokens in ONE_CALL.items()}, path
    assert [call.path for call in model.calls[::2]] == [
        "/v1/messages",
        "/v1/chat/completions",
        "/v1/responses",
        "/v1beta/models/mock-model:generateContent",
    ]
    assert model.connections == 2  # One for each base URL.


def test_the_token_is_taken_where_any_sdk_puts_its_key_and_goes_no_further(peer, model):
    none = {"Authorization": None}
    for name in ("x-api-key", "x-goog-api-key", "api-key"):
        peer.request("POST", CHAT, CALL, none | {name: peer.token}).ok()
    peer.request("POST", f"{GEMINI}:generateContent?key={peer.token}", {}, none).ok()
    peer.request(
        "POST", CHAT, CALL, {"Authorization": "Bearer other", "x-api-key": peer.token}
    ).ok()
    assert len(model.calls) == 5 and peer.token not in str(model.requests)

    for headers in (none, none | {"x-api-key": HOST_KEY}):
        peer.request("POST", CHAT, CALL, headers).refused(401, "unauthorized")
    assert len(model.calls) == 5


def test_a_body_arrives_byte_for_byte(host, peer, model):
    host.cli("share", "anthropic", "--models", "mock-model")
    host.cli("policy", "--web-search", "off")
    body = b'{"model" : "mock-model", "top_p": 0.10, "n": 18446744073709551616, "system": "\\ud83d'
    body += "é".encode() * 2_000_000 + b'"}'
    peer.request("POST", MESSAGES, body).ok()
    assert model.calls[0].raw == body


def test_only_known_headers_pass_either_way(peer, model):
    model.script = [
        {
            "say": "Hi",
            "headers": {"request-id": "r1", "Set-Cookie": "a=b", "openai-organization": "o"},
        }
    ]
    kept = {"anthropic-beta": "b1", "anthropic-version": "2023-06-01"}
    dropped = {"cookie": "c", "openai-organization": "o", "x-http-method-override": "DELETE"}
    reply = peer.request("POST", MESSAGES, CALL, kept | dropped)
    assert kept.items() <= model.calls[0].headers.items()
    assert not dropped.keys() & model.calls[0].headers.keys()
    assert reply.headers["request-id"] == "r1"
    assert "Set-Cookie" not in reply.headers and "openai-organization" not in reply.headers


def test_account_file_and_batch_routes_are_never_relayed(peer, model):
    paths = ["files", "batches", "organization/admin_api_keys", "models/../files", "models/%2e%2e"]
    for path in paths + ["chat/completions/../../files", "models%2f..%2ffiles"]:
        for method in ("GET", "POST"):
            peer.request(method, f"/v1/providers/openai/{path}", {}).refused(403, "blocked")
    peer.request("DELETE", "/v1/providers/openai/models/mock-model").refused(403, "blocked")
    peer.request("POST", f"{MESSAGES}/batches", {}).refused(403, "blocked")
    assert model.requests == []


def test_only_a_shared_provider_is_relayed(peer, model):
    for name in ("xai", "shell"):
        reply = peer.request("POST", f"/v1/providers/{name}/chat/completions", CALL)
        assert "anthropic, google, openai" in reply.refused(403, "not_shared")


def test_a_provider_of_any_name_needs_no_key(host, peer):
    with Model({"say": "Hello."}, key=None) as model:
        host.cli("share", "ollama", "--base-url", f"{model.url}/v1")
        peer.request("POST", "/v1/providers/ollama/chat/completions", CALL).ok()
    assert "authorization" not in model.calls[0].headers


def test_other_models_are_refused_and_not_listed(host, peer, model):
    assert len(peer.get("/v1/providers/openai/models").ok()["data"]) == 2
    for name in ("openai", "google"):
        host.cli("share", name, "--models", "mock-model")
    listed = peer.get("/v1/providers/openai/models").ok()["data"]
    assert [entry["id"] for entry in listed] == ["mock-model"]
    assert peer.get("/v1/providers/google/v1beta/models").ok() == {
        "models": [{"name": "models/mock-model"}]
    }

    costly = json.dumps(CALL | {"model": "costly"}).encode()
    assert "use one of: mock-model" in peer.request("POST", CHAT, costly).refused(
        403, "model_not_allowed"
    )
    path = f"{GEMINI}:generateContent".replace("mock-model", "costly")
    peer.request("POST", path, CALL).refused(403, "model_not_allowed")
    packed = peer.request("POST", CHAT, gzip.compress(costly), {"Content-Encoding": "gzip"})
    assert "not compressed" in packed.refused(400, "bad_request")
    assert model.calls == []
    peer.request("POST", CHAT, CALL).ok()


def test_a_peer_without_web_search_has_hosted_tools_removed(host, peer, model):
    host.cli("policy", "--peer", peer.name, "--web-search", "off")
    tools = [{"type": "web_search"}, {"type": "function", "name": "mine"}]
    call = {"input": [{"type": "additional_tools", "tools": tools}], "tools": tools}
    peer.request("POST", RESPONSES, call).ok()
    host.invite("other").request("POST", RESPONSES, call).ok()
    filtered, whole = (request.body for request in model.calls)
    assert filtered["tools"] == filtered["input"][0]["tools"] == tools[1:]
    assert whole == call


def test_an_error_keeps_its_status_body_and_retry_after(peer, model):
    body = {"error": {"message": "Slow down", "type": "tokens"}}
    model.script = [{"status": 429, "body": body, "headers": {"Retry-After": 7}}]
    reply = peer.request("POST", CHAT, STREAM)
    assert reply.ok(429) == body and reply.headers.get_all("Retry-After") == ["7"]
    assert spent(peer) == dict.fromkeys(ONE_CALL, 0)


def test_a_refused_host_key_is_blamed_and_not_quoted(host, peer, model):
    said = f"Incorrect API key provided: {HOST_KEY[:8]}****{HOST_KEY[-4:]}. Or {HOST_KEY}"
    model.script = [{"status": 401, "body": {"error": {"message": said}}}]
    message = peer.request("POST", CHAT, CALL).refused(401, "host_key")
    assert "your own token is fine" in message and "Incorrect API key provided" in message
    assert HOST_KEY[:8] not in message and HOST_KEY[-4:] not in message
    assert "openai refused the host's key" in host.cli("log").stdout


def test_the_hosts_key_is_in_no_reply_even_if_the_provider_echoes_it(host, peer, model):
    pieces = [f"data: {HOST_KEY[:9]}", f"{HOST_KEY[9:]} sk-m\n\n"]
    model.script = [{"raw": pieces, "pause": 0.05, "headers": {"request-id": HOST_KEY}}]
    streamed = peer.request("POST", MESSAGES, STREAM)
    assert re.fullmatch(rb"data: \[[^]]+\] sk-m\n\n", streamed.body)
    model.script = [{"status": 500, "body": {"echo": HOST_KEY}}]
    failed = peer.request("POST", MESSAGES, CALL)
    processes = subprocess.run(["ps", "-wwfp", str(host.process.pid)], capture_output=True).stdout
    seen = [
        streamed.headers,
        failed.ok(500),
        host.cli("log").stdout,
        host.output.read_text(),
        processes,
    ]
    assert HOST_KEY not in " ".join(map(str, seen))


def test_the_hosts_key_follows_no_redirect(peer, model):
    with Model() as elsewhere:
        model.script = [{"status": 307, "headers": {"Location": f"{elsewhere.url}/v1/messages"}}]
        assert "redirects" in peer.request("POST", MESSAGES, CALL).refused(502, "unreachable")
    assert elsewhere.requests == []


def test_a_stream_passes_as_it_arrives(peer, model):
    model.script = [{"say": "Hello.", "stall_after": 1}]
    for path, first in ((MESSAGES, b"event: message_start"), (CHAT, b"data: {")):
        model.released.clear()
        with peer.open("POST", path, STREAM) as response:
            assert response.readline().startswith(first)
            model.release()
            assert response.read().endswith((b'"message_stop"}\n\n', b"[DONE]\n\n"))


def test_a_stream_that_breaks_off_is_not_passed_as_whole(peer, model):
    model.script = [{"say": "Hello.", "break_after": 2}]
    with pytest.raises(http.client.IncompleteRead):
        peer.request("POST", MESSAGES, STREAM)


@pytest.mark.parametrize("stream", [True, False])
def test_hanging_up_ends_the_upstream_call_and_still_costs(peer, model, stream):
    model.script = [{"say": "word " * 400, "stall_after": 1}]
    connection = peer.connect()
    body = json.dumps(CALL | {"stream": stream, "user": "x" * 4000})
    connection.request("POST", CHAT, body, {"x-api-key": peer.token})
    if stream:
        with connection.getresponse() as response:
            assert b"word" in response.readline()
    wait_until(lambda: model.calls and model.calls[0].stalled, "the call")
    connection.close()

    wait_until(lambda: model.calls[0].hung_up, "the hang-up")
    usage = wait_until(lambda: any((usage := spent(peer)).values()) and usage, "the usage")
    assert usage == {"input_tokens": -(-len(body) // 4), "output_tokens": 500 * stream}


def test_stream_usage_is_shown_only_to_a_peer_that_asked(peer, model):
    assert b"usage" not in peer.request("POST", CHAT, STREAM).body
    assert spent(peer) == ONE_CALL
    asking = STREAM | {"stream_options": {"include_usage": True}}
    assert b"prompt_tokens" in peer.request("POST", CHAT, asking).body


def test_a_server_that_knows_no_stream_options_is_asked_again_without(peer, model):
    refusal = {"status": 422, "body": {"detail": "unknown field stream_options"}}

    def record(request):
        model.script = [refusal if "stream_options" in request.body else {"say": "Hello."}]

    model.record = record
    assert b"Hello." in peer.request("POST", CHAT, STREAM).body
    assert spent(peer)["output_tokens"] == 2


@pytest.mark.parametrize(
    "command", [("share", "off"), ("revoke", "guest"), ("unshare", "anthropic")]
)
def test_withdrawing_access_ends_a_stream(host, peer, model, command):
    model.script = [{"say": "Hello.", "stall_after": 1}]
    with peer.open("POST", MESSAGES, STREAM) as response:
        host.cli(*command)
        with pytest.raises(http.client.IncompleteRead):
            response.read()
    wait_until(lambda: model.calls[0].hung_up, "the hang-up")


def test_each_change_holds_from_the_very_next_call(host, peer, model):
    changes = [
        (("share", "openai", "--models", "costly"), 403, ("share", "openai", "--models", "all")),
        (("limit", "--tokens-per-day", "1"), 429, ("limit", "--reset")),
        (("share", "off"), 503, ("share", "on")),
        (("revoke", peer.name), 401, ("invite", peer.name)),
    ]
    for change, status, undoing in changes:
        peer.request("POST", CHAT, CALL).ok()
        host.cli(*change)
        peer.request("POST", CHAT, CALL).ok(status)
        host.cli(*undoing)


def test_a_peer_over_its_quota_is_told_when_it_resets(host, peer, model):
    host.cli("limit", "--peer", peer.name, "--tokens-per-day", "200")
    peer.request("POST", CHAT, STREAM)
    assert peer.get("/v1/host").ok()["limits"]["tokens_left"] == 80
    peer.request("POST", MESSAGES, CALL).ok()

    reply = peer.request("POST", MESSAGES, CALL)
    assert re.search("tokens per day.*resets", reply.refused(429, "quota"))
    assert 0 < int(reply.headers["Retry-After"]) <= 86400
    assert len(model.calls) == 2
    host.invite("other").request("POST", MESSAGES, CALL).ok()


@pytest.mark.concurrent
def test_many_streams_are_open_at_once(peer, model):
    count = 40
    model.script = [{"say": "Hello.", "stall_after": 1}]
    with concurrent.futures.ThreadPoolExecutor(count) as pool:
        replies = [pool.submit(peer.request, "POST", MESSAGES, STREAM) for _ in range(count)]
        wait_until(lambda: sum(call.stalled for call in model.calls) == count, "every stream")
        model.release()
    assert all(b"Hello." in reply.result().body for reply in replies)
    assert spent(peer) == {name: count * tokens for name, tokens in ONE_CALL.items()}


def test_nothing_of_a_call_is_written_and_no_process_starts(host, peer, model, tmp_path):
    model.script = [{"say": "MARK-answer"}]
    call = STREAM | {"system": "MARK-question " * 100_000}
    trace = tmp_path / "trace"
    command = ["strace", "-fy", "-s", "65536", "-o", trace, "-p", str(host.process.pid)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as strace:
        if "attached" not in (said := strace.stderr.readline()):
            pytest.skip(f"cannot trace the server here: {said}")
        assert b"MARK-answer" in peer.request("POST", MESSAGES, call).body
        peer.request("POST", "/v1/providers/openai/MARK-path", call).refused(403, "blocked")
        strace.terminate()

    calls = re.findall(r"^\d+ +(\w+)\((.*)", trace.read_text(), re.MULTILINE)
    marked = [arguments for _, arguments in calls if "MARK-" in arguments]
    assert marked and all(re.match(r"\d+<(socket|TCP):", arguments) for arguments in marked)
    written = {re.match(r"\d+<(.*?)>", rest)[1] for name, rest in calls if "write" in name}
    assert {path for path in written if path.startswith("/")} <= {
        f"{host.state}/guestroom.db{ending}" for ending in ("", "-wal")
    }
    for name, arguments in calls:
        assert name not in ("execve", "fork", "vfork") and "O_CREAT" not in arguments
        assert not name.startswith("clone") or "CLONE_THREAD" in arguments
