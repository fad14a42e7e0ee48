"""Cursor, Devin and Antigravity, against fakes. The real ones have never been run."""

import json
import subprocess

import pytest

from support.host import ROOT
from support.stubs import KEY, ask, write_program
from support.trees import write_tree

FAKE = (ROOT / "tests/e2e/support/fake_cli.py").read_text()
PROGRAMS = {"cursor": "cursor-agent", "devin": "devin", "antigravity": "agy"}
LOGINS = {
    ".config/cursor/auth.json": '{"accessToken": "made-up-token"}',
    ".local/share/devin/credentials.toml": 'windsurf_api_key = "made-up-token"\r\n',
    ".gemini/antigravity-cli/antigravity-oauth-token": '{"access_token": "made-up-token"}',
}

pytestmark = pytest.mark.parametrize("agent", PROGRAMS)


@pytest.fixture
def fake(host, agent):
    """Where the vendor's installer would put it."""
    return write_program(host.home / ".local/bin" / PROGRAMS[agent], FAKE)


def test_the_fake_refuses_an_unknown_argument(tmp_path, agent):
    fake = write_program(tmp_path / PROGRAMS[agent], FAKE)
    assert subprocess.run([fake, "--version"], capture_output=True).returncode == 0
    assert subprocess.run([fake, "--yolo"], capture_output=True).returncode == 2


def test_it_does_what_each_preset_allows(host, peer, fake, agent):
    host.cli("share", agent, "--key-file", host.key_file(KEY), "--models", "m-1")
    both = ["hello.txt", "ran.txt"]
    changes = {"balanced": both, "trusted": both, "hardened": both[:1], "readonly": []}
    for preset, paths in changes.items():
        host.cli("policy", preset)
        result = ask(peer, '-x "quoted"\n{key}', agent=agent)
        assert [change["path"] for change in result["changes"]] == paths
        assert len(result["denied"]) == (0 if agent == "devin" else 2 - len(paths))
        assert any(event.type == "tool" for event in peer.events(result["id"]))

    told = json.loads(result["answer"])
    assert (told["prompt"], result["model"]) == ('-x "quoted"\n{key}', "m-1")
    exposed = agent != "antigravity"
    assert (told["key"] == "[redacted]") == exposed
    assert result["isolation"]["credentials"] == ("exposed" if exposed else "brokered")
    assert not exposed or result["usage"] == {"input_tokens": 7, "output_tokens": 3}


def test_it_takes_a_login_and_is_told_the_earlier_turns(host, peer, fake, agent):
    write_tree(host.home, LOGINS)
    host.cli("share", agent, "--login", "--accept-terms")
    workspace = peer.create_workspace()
    ask(peer, "Think of a walrus", agent=agent, workspace=workspace)
    told = json.loads(ask(peer, "Now add a test", agent=agent, workspace=workspace)["answer"])
    assert told["key"] == "[redacted]"
    assert "Think of a walrus" in told["prompt"] and told["prompt"].endswith("Now add a test")
