"""An agent's model calls, from a real jail. The agent is a script that calls with curl."""

import contextlib
import json
import sqlite3

import pytest

from support.model import HOST_KEY, ONE_CALL, Model
from support.relay import CALL, MESSAGES
from support.trees import Executable, write_tree
from support.waiting import wait_until

AGENT = b"""#!/bin/sh
case "$*" in *--version*) echo "2.1.358 (Claude Code)"; exit; esac
url=$ANTHROPIC_BASE_URL key=$ANTHROPIC_API_KEY
call() { curl -sSN -H "x-api-key: $key" -d @call.json "$@" "$url/v1/messages?beta=true"; echo; }
status() { curl -so /dev/null -w '%{http_code} ' "$@"; }
(. ./task.sh) 2>&1 | python3 -c 'import json, sys
print(json.dumps({"type": "result", "is_error": False, "result": sys.stdin.read()}))'
"""


@pytest.fixture
def model(host):
    program = write_tree(host.folder / "bin", {"claude": Executable(AGENT)}) / "claude"
    with Model({"say": "Hello."}) as model:
        yield model.share(host, "claude", "--path", program)


def run(peer, task, **call):
    return peer.run("Go.", {"task.sh": task, "call.json": json.dumps(CALL | call)}, agent="claude")


def test_the_agent_reaches_its_model_without_the_network_or_the_hosts_key(host, peer, model):
    host.cli("policy", "--network", "off")
    result = run(peer, 'call; call -H "Transfer-Encoding: chunked"; call --http1.0; echo "$key"')

    *answers, runs_key = result["answer"].splitlines()
    assert [json.loads(answer)["content"][0]["text"] for answer in answers] == ["Hello."] * 3
    assert runs_key not in (HOST_KEY, "")
    for call in model.calls:
        assert (call.path, call.body) == ("/v1/messages?beta=true", CALL)
        assert call.headers["x-api-key"] == HOST_KEY and runs_key not in str(call.headers)
    assert result["usage"] == {name: 3 * count for name, count in ONE_CALL.items()}
    assert model.connections == 1


def test_model_calls_may_come_through_the_proxy(peer, model):
    result = run(peer, "export no_proxy= NO_PROXY=; call; call --proxytunnel")
    assert result["answer"].count("Hello.") == 2 and result["blocked"] == []


def test_only_the_runs_key_and_inference_routes_reach_the_provider(peer, model):
    task = 'status -H "x-api-key: wrong" -d {} $url/v1/messages; status $url/v1/models;'
    task += 'for path in "" v1/api-key v1/files v1/files v1/models; do'
    task += ' status -H "x-api-key: $key" $url/$path; done'
    result = run(peer, task)
    assert result["answer"].split() == ["401", "401", "404", "404", "403", "403", "200"]
    assert [request.path for request in model.requests] == ["/v1/models"]
    assert [blocked["target"] for blocked in result["blocked"]] == ["GET /v1/files"]


def test_an_agent_is_held_to_the_shared_models(host, peer, model):
    host.cli("share", "claude", "--models", "mock-model")
    result = run(peer, "call", model="costly")
    assert "model_not_allowed" in result["answer"] and model.calls == []
    assert "costly" in result["blocked"][0]["reason"]
    assert "Hello." in run(peer, "call")["answer"]


def test_web_search_off_removes_the_hosted_tool_and_says_so_once(host, peer, model):
    tools = [{"type": "web_search_20250305", "name": "web_search"}, {"name": "mine"}]
    assert run(peer, "call", tools=tools)["blocked"] == []
    host.cli("policy", "--web-search", "off")
    result = run(peer, "call; call", tools=tools)
    assert [call.body["tools"] for call in model.calls] == [tools, tools[1:], tools[1:]]
    assert [blocked["target"] for blocked in result["blocked"]] == ["web_search_20250305"]


def test_a_refused_host_key_fails_the_run_and_is_blamed(peer, model):
    model.key = "the-one-after-rotation"
    result = run(peer, "call; sleep 100")
    assert (result["status"], result["error_code"]) == ("failed", "host_key")
    assert "the host's key" in result["error"] and "--key-file" in result["error"]


def test_a_result_names_the_model_that_did_the_work(peer, model):
    model.script = [{"say": "Hello.", "model": "claude-sonnet-4-5-20250929"}]
    assert run(peer, "call", model="claude-sonnet-4-5")["model"] == "claude-sonnet-4-5-20250929"
    model.script = [{"say": "Hello."}]
    task = "call; sed -i s/side/main/ call.json; call; call; sed -i s/main/last/ call.json; call"
    assert run(peer, task, model="side")["model"] == "main"


def test_the_host_is_told_what_to_do_about_a_key_of_no_workspace(host, peer, model):
    model.share(host, "anthropic")
    said = "This API key is not scoped to a workspace, so this request must include the "
    model.script = [{"status": 400, "body": {"error": said + "anthropic-workspace-id header"}}]
    remedy = "a key that was made inside a workspace"
    assert remedy in peer.request("POST", MESSAGES, CALL).refused(401, "host_key")
    assert remedy in run(peer, "call; sleep 100")["error"]
    log = host.cli("log").stdout
    for name in ("anthropic", "claude"):
        assert f"{remedy} with `guestroom share {name} " in log


def test_an_agent_that_loops_is_stopped_with_its_edits_kept(host, peer, model):
    host.cli("limit", "--calls-per-run", "3")
    result = run(peer, "echo kept > edit; while true; do call; done")
    assert (result["status"], result["error_code"]) == ("failed", "quota")
    assert "--calls-per-run" in result["error"]
    assert len(model.calls) == 3
    assert [change["path"] for change in result["changes"]] == ["edit"]


def test_a_run_that_crosses_the_token_quota_is_stopped_and_the_next_refused(host, peer, model):
    host.cli("limit", "--tokens-per-day", sum(ONE_CALL.values()) + 1)
    result = run(peer, "call; echo kept > edit; call; call; sleep 100")
    assert (result["status"], result["error_code"], len(model.calls)) == ("failed", "quota", 2)
    assert "tokens per day" in result["error"]
    assert [change["path"] for change in result["changes"]] == ["edit"]
    usage = [event.data for event in peer.events(result["id"]) if event.type == "usage"]
    assert usage == [ONE_CALL, result["usage"]]

    assert peer.get("/v1/host").ok()["limits"]["tokens_left"] == 0
    assert "resets" in peer.post_run("Go.", agent="claude").refused(429, "quota")
    assert run(host.invite("other"), "call")["status"] == "succeeded"


def test_a_quota_that_cannot_be_read_fails_one_call_and_not_the_run(host, peer, model):
    host.cli("limit", "--tokens-per-day", "1000000")
    task = "after() { touch at-$1; until [ -e $1 ]; do sleep 0.05; done; call; }; after a; after b"
    workspace = peer.create_workspace({"task.sh": task, "call.json": json.dumps(CALL)})
    project = host.state / "workspaces" / workspace / "project"
    run_id = peer.start("Go.", agent="claude", workspace=workspace)
    with contextlib.closing(sqlite3.connect(host.state / "guestroom.db", timeout=30)) as database:
        for step, renaming in ("a", "usage RENAME TO away"), ("b", "away RENAME TO usage"):
            wait_until((project / f"at-{step}").exists, "the agent")
            database.execute(f"ALTER TABLE {renaming}")
            (project / step).touch()
    result = peer.await_result(run_id)
    assert (result["status"], len(model.calls)) == ("succeeded", 1)
    assert "guestroom.db" in result["answer"] and "Hello." in result["answer"]


def test_a_stalled_stream_ends_with_the_run(host, peer, model):
    host.cli("policy", "--timeout", "2")
    host.cli("limit", "--runs-at-once", "1")
    model.script = [{"say": "Hello.", "stall_after": 2}]
    result = run(peer, "echo kept > edit; call", stream=True)

    assert result["status"] == "timed_out"
    assert [change["path"] for change in result["changes"]] == ["edit"]
    assert result["usage"]["input_tokens"] == ONE_CALL["input_tokens"]
    wait_until(lambda: model.calls[0].hung_up, "the hang-up")
    assert peer.run("true")["status"] == "succeeded"


def test_a_call_too_large_to_hold_is_refused(peer, model):
    result = run(
        peer, 'head -c 70M /dev/zero | status -H "x-api-key: $key" -XPOST -T- $url/v1/messages'
    )
    assert result["answer"].split() == ["413"] and model.calls == []


@pytest.mark.concurrent
def test_calls_at_once_are_all_counted(peer, model):
    result = run(peer, "for i in $(seq 20); do call & done; wait", stream=True)
    assert result["usage"] == {name: 20 * count for name, count in ONE_CALL.items()}
