"""Shell off and edits off are the kernel's doing: the agent here is told of neither."""

import ctypes
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.jails import JAILED, USERS, answer, linux_only, trusting_peer
from support.trees import Executable

pytestmark = linux_only

DESCRIPTOR = {
    "format": 1,
    "title": "Heedless",
    "dialect": "text",
    "program": {"names": ["heedless"]},
    "launch": [{"input": "{prompt}"}],
}


def has_landlock():
    create_ruleset, ask_version = 444, 1
    return ctypes.CDLL(None).syscall(create_ruleset, None, 0, ask_version) >= 1


@pytest.fixture(scope="module")
def heedless(tmp_path_factory):
    program = tmp_path_factory.mktemp("agent") / "heedless"
    source = Path(__file__).parent / "support" / "heedless.c"
    subprocess.run(["cc", source, "-o", program], check=True)
    return program


@pytest.fixture(params=USERS)
def peer(request, make_host, heedless):
    peer = trusting_peer(make_host(unprivileged=request.param))
    (peer.host.state / "agents").mkdir(exist_ok=True)
    (peer.host.state / "agents" / "heedless.json").write_text(json.dumps(DESCRIPTOR))
    peer.host.cli("share", "heedless", "--path", shutil.copy(heedless, peer.host.folder))
    return peer


def attempt(peer, prompt, control, policy, **fields):
    """Return the agent's answers, and who the report says keeps the control off."""
    result = peer.run(prompt, agent="heedless", policy={**policy, control: False}, **fields)
    assert result["status"] == "succeeded", result["error"]
    return result["answer"].split(), result["isolation"]["controls"][control]["enforced"]


def test_with_the_shell_off_a_lent_tool_does_not_start(peer):
    tool = peer.host.home / "kit" / "bin" / "true"
    tool.parent.mkdir(parents=True)
    shutil.copy("/bin/true", tool)
    peer.host.cli("policy", "--tool", tool.parents[1])
    assert answer(peer, f"run {tool}", JAILED, agent="heedless").split() == ["yes"]
    assert attempt(peer, f"run {tool}", "shell", JAILED) == (["no"], "kernel")


def test_with_edits_off_the_kernel_keeps_the_project_as_it_is(peer):
    prompt = "write README.md\nwrite new.txt"
    assert attempt(peer, prompt, "edits", JAILED) == (["no", "no"], "kernel")
    assert attempt(peer, prompt, "edits", {}) == (["yes", "yes"], "none")
    assert answer(peer, prompt, JAILED, agent="heedless").split() == ["yes", "yes"]


def test_with_the_shell_off_the_jail_holds_no_program_to_start(peer):
    prompt = "start /bin/sh\nstart /usr/bin/env\nstart /usr/lib/git-core/git"
    assert attempt(peer, prompt, "shell", JAILED) == (["no"] * 3, "kernel")
    assert attempt(peer, prompt, "shell", {}) == (["yes"] * 3, "none")
    assert answer(peer, prompt, JAILED, agent="heedless").split() == ["yes"] * 3


def test_with_the_shell_off_landlock_stops_a_program_that_came_with_the_project(peer):
    if not has_landlock():
        pytest.skip("this kernel has no Landlock")
    project = {"tool": Executable(Path(shutil.which("true")).read_bytes())}
    prompt = "start ./tool\nwrite notes.txt"
    assert attempt(peer, prompt, "shell", JAILED, project=project) == (["no", "yes"], "kernel")
    assert answer(peer, prompt, JAILED, agent="heedless", project=project).split() == ["yes"] * 2
