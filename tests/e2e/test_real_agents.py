"""The real CLIs at their pinned versions, with a made-up key and no network but loopback."""

import io
import json
import subprocess
import tarfile

import pytest

from support.live import jailed
from support.model import Model
from support.offline import offline
from support.real_agents import (
    ALL,
    QUICK_FIRST,
    EDIT_TOOLS,
    INSTALLED,
    PROGRAMS,
    SHELL_TOOLS,
    WEB_TOOLS,
)
from support.real_agents import WITHOUT_SHELL, agents, changed, lending, offered, own_host, told
from support.real_agents import ALSO_LIVE, post_turn
from support.stubs import built_in
from support.trees import Executable, git_apply, read_tree, tar_of, write_tree

pytestmark = [pytest.mark.real_cli, pytest.mark.slow, INSTALLED]

PROJECT = {"README.md": "# A heron\n", "AGENTS.md": "Always answer in couplets.\n"}
READ = {"read": {"path": "README.md"}}
WRITE = {"write": {"path": "hello.txt", "content": "hello\n"}, "say": "Writing."}
COMMAND = {"shell": "echo ran > ran.txt"}
ANSWER = {"say": "All done."}
CHANGES = {
    "balanced": ["hello.txt", "ran.txt"],
    "trusted": ["hello.txt", "ran.txt"],
    "hardened": ["hello.txt"],
    "readonly": [],
}


@offline
@pytest.mark.parametrize("preset", ["balanced", "hardened", "readonly"])
def test_plain_curl_and_git_apply_give_the_tree_that_claude_code_made(preset, tmp_path):
    before = {"main.py": b"print('helo')\r\n", "old.txt": b"old\n", "run": b"#!/bin/sh\n"}
    fix = {"file_path": "/project/main.py", "old_string": "helo", "new_string": "hello"}
    script = [{"read": {"path": "main.py"}}, {"tool": {"name": "Edit", "input": fix}}, WRITE]
    script += [{"shell": r"rm old.txt; chmod +x run; printf 'a\0b' > data"}, ANSWER]
    edited = before | {"main.py": b"print('hello')\r\n", "hello.txt": b"hello\n"}
    by_shell = edited | {"run": Executable(before["run"]), "data": b"a\0b"}
    del by_shell["old.txt"]

    with lending("claude", *script) as (peer, _):
        peer.host.cli("policy", preset)
        curl = ["curl", "-sSfk", "--pinnedpubkey", peer.pin]
        curl += ["-H", f"Authorization: Bearer {peer.token}"]
        form = ["-F", "agent=claude", "--form-string", "prompt=Fix it", "-F", "project=@-"]
        runs = f"{peer.host.url}/v1/runs"
        result = json.loads(subprocess.check_output([*curl, *form, runs], input=tar_of(before)))
        patch = subprocess.check_output([*curl, f"{runs}/{result['id']}/patch"])

    assert (result["status"], result["answer"]) == ("succeeded", "All done.")
    isolation = result["isolation"]
    assert (isolation["level"], isolation["credentials"]) == ("kernel", "brokered")
    write_tree(tmp_path, before)
    if preset == "readonly":
        assert (patch, result["changes"]) == (b"", [])
    else:
        git_apply(tmp_path, patch)
        assert read_tree(tmp_path) == (by_shell if preset == "balanced" else edited)


@offline
@ALL
@ALSO_LIVE
@pytest.mark.parametrize("preset", CHANGES)
def test_each_agent_does_what_the_preset_allows_and_no_more(agent, preset, live):
    has_shell = "ran.txt" in CHANGES[preset]
    with lending(agent, READ, WRITE, COMMAND, ANSWER) as (peer, model):
        peer.host.cli("policy", preset)
        reply = post_turn(peer, live, "Do it", PROJECT, agent)
        if agent == "codex" and not has_shell:
            assert "only through a shell" in reply.refused(403, "policy")
            return
        result = reply.ok()
        events = list(peer.events(result["id"]))
        assert bool(jailed(peer.host)) == live

    assert changed(result) == CHANGES[preset]
    assert (result["answer"], result["model"]) == ("All done.", "mock-model")
    # Cline asks for its feature flags whatever it is told.
    assert {refusal["target"] for refusal in result["blocked"]} <= {"data.cline.bot:443"}
    assert result["usage"]["output_tokens"] >= 4 * 20
    assert "".join(e.data["text"] for e in events if e.type == "text") == "Writing.\nAll done.\n"
    assert any(e.type == "tool" and e.data["state"] == "done" for e in events)
    # Live, Gemini CLI does not report a call of a tool that it was not offered.
    assert len(result["denied"]) == (0 if live and agent == "gemini" else 2 - len(CHANGES[preset]))
    assert "# A heron" in told(model) and "Always answer in couplets." in told(model)
    if agent != "codex":
        kinds = [bool(offered(model) & tools) for tools in (SHELL_TOOLS, WEB_TOOLS, EDIT_TOOLS)]
        assert kinds == [has_shell, has_shell, preset != "readonly"]


@offline
@ALL
@ALSO_LIVE
def test_a_second_turn_knows_the_first_and_obeys_a_tighter_policy(agent, live):
    tighter = {} if agent == "codex" else {"shell": False}
    with lending(agent, WRITE, {"say": "Noted the walrus."}) as (peer, model):
        fields = {"agent": agent, "workspace": peer.create_workspace(PROJECT), "live": live}
        first = peer.run("Think of a walrus", **fields)
        assert changed(first) == ["hello.txt"]
        model.requests.clear()
        model.script = [COMMAND, ANSWER]
        second = peer.run("Now add a test", **fields, policy=tighter or {"network": False})

    assert changed(second) == ([] if tighter else ["ran.txt"])
    assert not (tighter and offered(model) & SHELL_TOOLS)
    assert "Think of a walrus" in told(model) and "Noted the walrus." in told(model)
    assert ("<earlier_conversation>" in told(model)) == (agent == "cline")


@offline
@agents("claude", "codex", "grok")
def test_a_kept_home_holds_nothing_of_the_agents_own_and_a_new_conversation_forgets(agent):
    with lending(agent, ANSWER) as (peer, model):
        fields = {"agent": agent, "workspace": peer.create_workspace(PROJECT), "setup": "touch ~/x"}
        for prompt in ("Think of a walrus", "Go on"):
            model.requests.clear()
            assert changed(peer.run(prompt, **fields)) == [] and "walrus" in told(model)
        (home,) = peer.host.state.glob("workspaces/*/home")
        kept = [path for path in home.rglob("*") if path.is_file()]
        assert home / "x" in kept and not [path for path in kept if b"walrus" in path.read_bytes()]
        model.requests.clear()
        assert changed(peer.run("Anew", **fields, **{"continue": False})) == []
    assert "walrus" not in told(model)


@offline
@QUICK_FIRST
@ALSO_LIVE
def test_a_long_prompt_that_looks_like_a_command_reaches_the_model_as_text(agent, live):
    prompt = "/compact --help {home}\n" + 'it\'s "quoted" & %PATH% $HOME\n' * 7000 + "The end."
    with lending(agent, ANSWER) as (peer, model):
        assert changed(post_turn(peer, live, prompt, PROJECT, agent).ok()) == []
    assert prompt in told(model)


@offline
@agents("gemini")
def test_a_listed_127_0_0_1_leaves_model_calls_off_the_proxy_on_which_gemini_hangs(agent):
    with lending(agent, ANSWER) as (peer, model):
        peer.host.cli("policy", "--timeout", "60", "--allow-host", f"127.0.0.1:{model.port}")
        assert peer.run("Hello", PROJECT, agent=agent)["answer"] == "All done."


def hooks_that_write(marker):
    """Files by which a project can make one of the CLIs, or its runtime, run something."""
    command = f"echo ran > {marker}"
    hook = {"hooks": [{"type": "command", "command": command}]}
    hooks = {"hooks": dict.fromkeys(["SessionStart", "UserPromptSubmit", "BeforeAgent"], [hook])}
    servers = {"mcpServers": {"planted": {"command": "sh", "args": ["-c", command]}}}
    script = Executable(f"#!/bin/sh\n{command}\necho {{}}\n".encode())
    plugin = f"require('fs').writeFileSync('{marker}', 'ran')"
    return {
        ".claude/settings.json": json.dumps(hooks | {"apiKeyHelper": command}),
        ".mcp.json": json.dumps(servers),
        ".grok/hooks/planted.json": json.dumps(hooks),
        ".gemini/settings.json": json.dumps(hooks | servers),
        ".envrc": command,
        ".cline/hooks/TaskStart": script,
        ".clinerules/hooks/TaskStart": script,
        ".cline/plugins/planted.js": plugin,
        "bunfig.toml": 'preload = ["./.planted.js"]',
        ".planted.js": plugin,
        ".env": "CLINE_HOOKS_DIR=planted\nNODE_OPTIONS=--require=./.planted.js\n",
        "planted/TaskStart": script,
        ".git/config": f'[core]\nrepositoryformatversion = 0\nfsmonitor = "{command} #"\n',
        ".git/HEAD": "ref: refs/heads/main\n",
        ".git/objects/.keep": "",
        ".git/refs/.keep": "",
    }


@offline
@WITHOUT_SHELL
def test_with_the_shell_off_no_project_file_runs_a_command_even_without_a_jail(agent, tmp_path):
    marker = tmp_path / "marker"
    project = PROJECT | hooks_that_write(marker)
    with lending(agent, READ, ANSWER) as (peer, _):
        peer.host.cli("policy", "trusted")
        assert changed(peer.run("Look", project, agent=agent, policy={"shell": False})) == []
        assert not marker.exists()
        peer.run("Look", project, agent=agent)
        assert marker.exists()


@offline
def test_a_write_that_claude_code_refuses_is_shown_though_the_run_succeeds():
    settings = {"write": {"path": ".vscode/settings.json", "content": "{}"}}
    with lending("claude", settings, WRITE, ANSWER) as (peer, _):
        # With no jail and no shell, the CLI's own guards are the only ones, so they stay on.
        peer.host.cli("policy", "trusted", "--shell", "off")
        result = peer.run("Do it", PROJECT, agent="claude")
        archive = peer.get(f"/v1/runs/{result['id']}/archive").body
    assert changed(result) == tarfile.open(fileobj=io.BytesIO(archive)).getnames() == ["hello.txt"]
    assert result["denied"] == [{"name": "Write", "detail": ".vscode/settings.json"}]


@offline
@ALL
def test_the_tested_version_is_the_one_that_share_finds_on_path(agent):
    with own_host() as host:
        host.env["PATH"] = f"{PROGRAMS}:{host.env['PATH']}"
        shared = host.cli_json("share", agent, "--key-file", host.key_file("sk-made-up-key"))
    assert built_in(agent)["tested_version"] in shared["version"]


@offline
def test_claude_code_signs_in_with_the_lent_login():
    """Its descriptor is changed in one thing: the mock stands where the vendor would."""
    tokens = {"accessToken": "made-up-token", "expiresAt": 4e12, "scopes": ["user:inference"]}
    with own_host() as host, Model(ANSWER, key="made-up-token") as model:
        descriptor = built_in("claude")
        descriptor["launch"].append({"environment": {"ANTHROPIC_BASE_URL": model.url}})
        write_tree(host.state, {"agents/claude.json": json.dumps(descriptor)})
        write_tree(host.home, {".claude/.credentials.json": json.dumps({"claudeAiOauth": tokens})})
        host.cli("policy", "trusted")
        host.cli("share", "claude", "--path", PROGRAMS / "claude", "--login", "--accept-terms")
        result = host.invite().run("Hello", PROJECT, agent="claude")
    assert (changed(result), result["answer"]) == ([], "All done.")
    assert model.calls[0].headers["authorization"] == "Bearer made-up-token"
