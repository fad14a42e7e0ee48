"""What a model call is counted as, and what its failures tell the peer and the host."""

import concurrent.futures
import contextlib
import http.client
import json

import pytest

from mock_model.dialects import error_body, server_sent_event
from support import processes
from support.model import Model
from support.relay import CALL, CHAT, GEMINI, MESSAGES, RESPONSES, STREAM, spent
from support.waiting import wait_until

PICTURE = {"type": "base64", "media_type": "image/png", "data": "iVBO" * 1_000_000}
WITH_PICTURE = STREAM | {
    "messages": [{"role": "user", "content": [{"type": "image", "source": PICTURE}]}]
}
OVERLOADED = server_sent_event(error_body(529, "Overloaded"))


@pytest.fixture
def model(host):
    with Model({"say": "Hello."}) as model:
        for name in ("anthropic", "openai", "google"):
            model.share(host, name)
        yield model


def test_cached_input_is_counted_once_in_every_dialect(peer, model):
    usage = {"input": 7, "cache_read": 9000, "cache_write": 200, "cache_write_hour": 500}
    model.script = [{"say": "Hello.", "usage": usage | {"output": 30, "searches": 2}}]
    calls = [(path, body) for path in (MESSAGES, CHAT, RESPONSES) for body in (CALL, STREAM)]
    calls += [(f"{GEMINI}:generateContent", {}), (f"{GEMINI}:streamGenerateContent?alt=sse", {})]
    for count, (path, body) in enumerate(calls, 1):
        assert peer.request("POST", path, body).status == 200
        assert spent(peer) == {"input_tokens": count * 9707, "output_tokens": count * 30}, path


def test_a_compaction_is_counted_beside_the_answer_in_one_call(peer, model):
    answer = {"input_tokens": 20, "output_tokens": 5}
    compaction = {"type": "compaction", "input_tokens": 150_000, "output_tokens": 3000}
    usage = answer | {"iterations": [compaction, answer | {"type": "message"}]}
    model.script = [{"raw": [server_sent_event({"type": "message_delta", "usage": usage})]}]
    peer.request("POST", MESSAGES, STREAM)
    assert spent(peer) == {"input_tokens": 150_020, "output_tokens": 3005}


def test_a_failure_without_output_costs_nothing_and_a_picture_counts_as_one(peer, model):
    for failure in ({"status": 529}, {"raw": [OVERLOADED]}, {"say": "Hi", "break_after": 0}):
        model.script = [failure]
        with contextlib.suppress(http.client.IncompleteRead):
            peer.request("POST", MESSAGES, WITH_PICTURE)
    assert len(model.calls) == 3 and not any(spent(peer).values())

    model.script = [{"raw": [": ping\n\n"], "stall_after": 0}]
    with contextlib.closing(peer.connect()) as connection:
        connection.request("POST", MESSAGES, json.dumps(WITH_PICTURE), {"x-api-key": peer.token})
        wait_until(lambda: model.calls[-1].stalled, "the call")
    assert 1600 < wait_until(lambda: spent(peer)["input_tokens"], "the usage") < 1700


def test_text_before_an_error_is_counted(peer, model):
    start = {"type": "message_start", "message": {"usage": {"input_tokens": 9, "output_tokens": 1}}}
    text = {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "word" * 1000}}
    model.script = [{"raw": [*map(server_sent_event, [start] + [text] * 10), OVERLOADED]}]
    assert peer.request("POST", MESSAGES, STREAM).body.endswith(OVERLOADED.encode())
    assert spent(peer) == {"input_tokens": 9, "output_tokens": 10_001}


@pytest.mark.long
def test_large_calls_that_are_changed_are_held_once(host, peer, model):
    def most_resident():
        return int(processes.status(host.process.pid)["VmHWM"].split()[0]) * 1024

    host.cli("policy", "--web-search", "off")
    model.script = [{"say": "Hello.", "stall_after": 1}]
    call = STREAM | {"tools": [{"type": "web_search"}], "user": "x" * 63_000_000}
    body, before = json.dumps(call).encode(), most_resident()
    peers = [peer, host.invite("other")] * 4
    with concurrent.futures.ThreadPoolExecutor(len(peers)) as pool:
        replies = [pool.submit(each.request, "POST", CHAT, body) for each in peers]
        wait_until(lambda: sum(call.stalled for call in model.calls) == 8, "every call")
        model.release()
    assert [reply.result().status for reply in replies] == [200] * 8
    assert most_resident() - before < 512 * 1024 * 1024


def test_an_error_does_not_name_the_hosts_organisation(peer, model):
    said = "Rate limit reached in organization org-AbCdEfGh12345678 on tokens per min"
    shown = said.replace("org-AbCdEfGh12345678", "[redacted]").encode()
    model.script = [{"status": 429, "body": error_body(429, said)}]
    assert shown in peer.request("POST", RESPONSES, CALL).body
    event = server_sent_event({"type": "response.failed", "response": {"error": {"message": said}}})
    model.script = [{"raw": [event[:-30], event[-30:]], "pause": 0.05}]
    assert shown in peer.request("POST", RESPONSES, STREAM).body
    model.script = [{"say": said}]
    assert said.encode() in peer.request("POST", RESPONSES, STREAM).body


def test_doctor_does_not_approve_a_key_that_the_model_list_does_not_need(host):
    with Model(key=None) as public, Model() as private:
        public.share(host, "openrouter", key="made-up-wrong-key")
        private.share(host, "openai")
        report = host.cli("doctor", check=False).stdout
    assert f"not checked, since {public.url}" in report and f"accepted by {private.url}" in report


def test_codexs_own_headers_and_azures_version_are_relayed(peer, model):
    model.script = [{"say": "Hi", "headers": {"x-codex-turn-state": "next"}}]
    sent = {"x-codex-turn-state": "last", "x-openai-internal-codex-responses-lite": "true"}
    reply = peer.request("POST", f"{RESPONSES}?api-version=2025-04-01-preview", CALL, sent)
    assert reply.headers["x-codex-turn-state"] == "next"
    assert sent.items() <= model.calls[0].headers.items()
    assert model.calls[0].path.endswith("?api-version=2025-04-01-preview")


def test_what_cannot_be_relayed_says_what_to_use_instead(host, peer, model):
    reply = peer.request("POST", "/v1/providers/google/v1beta/interactions", CALL)
    assert ":generateContent instead" in reply.refused(403, "blocked")
    url = f"{model.url}/openai/deployments/a?api-version=2024-10-21"
    assert "/openai/v1" in host.cli("share", "azure", "--base-url", url, check=False).stderr


def test_share_warns_of_a_model_that_the_agent_would_rename(host, model):
    def warnings(models):
        key = ["--key-file", host.key_file("sk-made-up-key"), "--base-url", model.url]
        shared = host.cli("share", "gemini", "--path", "/usr/bin/env", *key, "--models", models)
        return " ".join((shared.stdout + shared.stderr).split())

    assert "List gemini-3.8-flash in its place" in warnings("gemini-3.5-flash")
    assert "in its place" not in warnings("gemini-3.5-flash,gemini-3.8-flash")
