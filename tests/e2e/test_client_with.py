"""with: a local tool against a host's provider."""

import json
import os
import sys
import tempfile

import pytest

from support.client import Client, await_line
from support.model import HOST_KEY, Model
from support.offline import offline
from support.real_agents import INSTALLED, NEW_NODE, PROGRAMS, own_host
from support.trees import Executable, read_tree, write_tree
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]

# Prints the status and then the body, as it arrives. It takes URL, header and body, with $NAMES.
TOOL = """
import http.client, os, sys, urllib.parse
url, header, body = map(os.path.expandvars, sys.argv[1:])
url = urllib.parse.urlsplit(url)
connection = http.client.HTTPConnection(url.netloc)
headers = {"Content-Type": "application/json", **dict([header.split(": ")])}
connection.request("POST", url.path + ("?" + url.query if url.query else ""), body, headers)
response = connection.getresponse()
print(response.status, response.headers["Retry-After"], flush=True)
while piece := response.read1():
    os.write(1, piece)
"""
CHAT = {"model": "mock-model", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
MESSAGES = ("$ANTHROPIC_BASE_URL/v1/messages", "x-api-key: $ANTHROPIC_API_KEY")
GENERATE = "$GOOGLE_GEMINI_BASE_URL/v1beta/models/mock-model:generateContent"


def tool(provider, url, header, body=CHAT):
    return ["with", provider, "--", sys.executable, "-c", TOOL, url, header, json.dumps(body)]


@pytest.fixture
def model(stranger, host):
    stranger.peer = host.invite()
    stranger.join(stranger.peer.invite)
    with Model({"say": "Hello there."}) as model:
        yield model.share(host, "anthropic")


def test_each_api_is_reached_through_its_own_variables(stranger, host, model):
    contents = {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}
    model.share(host, "openai").share(host, "google")
    for call in (
        ("anthropic", *MESSAGES),
        ("openai", "$OPENAI_BASE_URL/chat/completions", "Authorization: Bearer $OPENAI_API_KEY"),
        ("google", GENERATE + "?key=$GEMINI_API_KEY", "Accept: */*", contents),
    ):
        said = stranger.cli(*tool(*call)).said
        assert said.startswith("200") and "Hello there." in said
    assert stranger.peer.get("/v1/workspaces").ok()["workspaces"] == []


def test_the_tool_holds_neither_the_token_nor_the_hosts_key(stranger, model):
    said = stranger.cli("with", "anthropic", "--", "env").said
    assert "ANTHROPIC_API_KEY=guestroom-local-" in said
    assert stranger.peer.token not in said and HOST_KEY not in said


def test_the_proxy_serves_only_its_key_and_its_provider(stranger, model):
    assert stranger.cli(*tool("anthropic", MESSAGES[0], "x-api-key: guess")).said.startswith("401")
    for climb in ("../../runs", "%2e%2e/%2e%2e/runs"):
        call = tool("anthropic", f"$ANTHROPIC_BASE_URL/{climb}", MESSAGES[1])
        assert "below the base URL" in stranger.cli(*call).said
    assert model.calls == []


def test_a_stream_arrives_as_it_comes_and_ends_with_the_tool(stranger, model):
    model.script = [{"say": "Hello there.", "stall_after": 2}]
    with stranger.start(*tool("anthropic", *MESSAGES, CHAT | {"stream": True})) as process:
        await_line(process.stdout, "message_start")
        process.stdout.close()
        process.terminate()
    wait_until(lambda: model.calls[0].hung_up, "the model call to end")


def test_a_providers_refusal_and_the_tools_exit_code_are_passed_on(stranger, model):
    model.script = [{"status": 429, "headers": {"Retry-After": 7}}]
    assert stranger.cli(*tool("anthropic", *MESSAGES)).said.startswith("429 7")
    stranger.cli("with", "anthropic", "--", "sh", "-c", "exit 7", code=7)
    assert "no-such-tool" in stranger.cli("with", "anthropic", "--", "no-such-tool", code=1).said
    assert "its providers: anthropic" in stranger.cli("with", "xai", "--", "true", code=1).said


@INSTALLED
@pytest.mark.real_cli
@offline
def test_the_real_claude_code_works_locally_and_on_the_host():
    script = [{"write": {"path": "a.txt", "content": "hi\n"}}, {"say": "All done."}]
    with own_host() as host, Model(*script) as model, tempfile.TemporaryDirectory() as folder:
        model.share(host, "anthropic").share(host, "claude", "--path", PROGRAMS / "claude")
        client = Client(folder).join(host.invite().invite)
        said = client.cli("run", "claude", "Remember walrus", "--apply").said
        assert "> Write" in said and "All done." in said and client.tree() == {"a.txt": b"hi\n"}

        model.script = [{"say": "Hello there."}]
        client.cli("run", "claude", "Go on", "--continue")
        assert b"walrus" in model.calls[-1].raw
        client.cli("run", "claude", "Start anew")
        assert b"walrus" not in model.calls[-1].raw

        native = next(PROGRAMS.parent.glob("@anthropic-ai/claude-code-*/claude"))
        done = client.cli("with", "anthropic", "--", native, "-p", "Hi")
        assert b"Hello there." in done.stdout


def test_a_tool_that_speaks_another_api_gets_a_warning(stranger, model):
    tools = write_tree(
        stranger.folder, {name: Executable(b"#!/bin/sh\n") for name in ("codex", "claude")}
    )
    assert "will not go through" in stranger.cli("with", "anthropic", "--", tools / "codex").said
    assert stranger.cli("with", "anthropic", "--", tools / "claude").said == ""


# Each would take the tool around the host.
OWN_SETTINGS = {
    ".codex/config.toml": b"model_provider = 'openai'\n",
    ".gemini/settings.json": b'{"security": {"auth": {"selectedType": "oauth-personal"}}}',
    ".cline/data/settings/providers.json": b'{"version": 1, "lastUsedProvider": "cline"}',
}
GEMINI = ["gemini", "--skip-trust", "-p", "Say hi"]


@INSTALLED
@pytest.mark.real_cli
@pytest.mark.slow
@pytest.mark.parametrize(
    "provider, command, settings",
    [
        ("openai", ["codex", "exec", "--skip-git-repo-check", "Say hi"], {}),
        pytest.param("google", GEMINI, {}, marks=NEW_NODE),
        pytest.param("google", GEMINI, OWN_SETTINGS, marks=[NEW_NODE, pytest.mark.long]),
        ("xai", ["grok", "-p", "Say hi"], {}),
        ("openai", ["grok", "-p", "Say hi"], {}),
        ("openai", ["cline", "--act", "Say hi"], OWN_SETTINGS),
        pytest.param("anthropic", ["cline", "--act", "Say hi"], {}, marks=pytest.mark.long),
        pytest.param("google", ["cline", "--act", "Say hi"], {}, marks=pytest.mark.long),
    ],
)
@offline
def test_a_real_cli_uses_the_host_with_no_set_up(provider, command, settings):
    with own_host() as host, Model({"say": "Hello there."}) as model:
        model.share(host, provider, "--models", "mock-model")
        client = Client(write_tree(host.folder / "peer", {})).join(host.invite().invite)
        write_tree(client.home, settings)
        path = {"PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
        assert b"Hello there." in client.cli("with", provider, "--", *command, env=path).stdout
        assert any(b"Say hi" in call.raw for call in model.calls)
        assert "refused" not in host.cli("log").stdout
        assert settings.items() <= read_tree(client.home).items()
        assert not list(client.state.glob("client/with-*"))
