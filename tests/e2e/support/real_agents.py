"""The real CLIs that scripts/install-test-tools installs, lent by a host with a mock model."""

import contextlib
import re
import shutil
import subprocess
import tempfile

import pytest

from mock_model.conversation import all_tools, strings_in
from support.host import ROOT, Host
from support.model import Model

PROGRAMS = ROOT / "tests" / "node_modules" / ".bin"


def _node_is_older_than(major):
    node = shutil.which("node", path=PROGRAMS) or shutil.which("node")
    if not node:
        return True
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
    return int(version.lstrip("v").split(".")[0]) < major


INSTALLED = pytest.mark.skipif(not PROGRAMS.exists(), reason="run scripts/install-test-tools")
NEW_NODE = pytest.mark.skipif(
    _node_is_older_than(20), reason="Gemini CLI needs Node 20, or micromamba for scripts/test"
)


def agents(*names, long=()):
    def marks(name):
        return [NEW_NODE] * (name == "gemini") + [pytest.mark.long] * (name in long)

    return pytest.mark.parametrize("agent", [pytest.param(n, marks=marks(n)) for n in names])


ALL = agents("claude", "grok", "cline", "codex", "gemini")
# Two take seconds to start, so CI runs them only where a test guards the host.
QUICK_FIRST = agents("claude", "grok", "cline", "codex", "gemini", long=("cline", "gemini"))
# Codex is refused with the shell off.
WITHOUT_SHELL = agents("claude", "grok", "cline", "gemini")

# The same promise for a turn of a live conversation, which CI leaves to `scripts/test --long`.
ALSO_LIVE = pytest.mark.parametrize(
    "live",
    [pytest.param(False, id="single"), pytest.param(True, id="live", marks=pytest.mark.long)],
)

SHELL_TOOLS = {"Bash", "run_terminal_command", "run_commands", "run_shell_command"}
EDIT_TOOLS = {"Write", "Edit", "write", "search_replace", "editor", "apply_patch", "write_file"}
WEB_TOOLS = {"WebSearch", "WebFetch", "web_search", "web_fetch", "fetch_web_content"}


def post_turn(peer, live, prompt, project, agent, **fields):
    """A one-off run, or the first turn of a live conversation."""
    if live:
        fields |= {"workspace": peer.create_workspace(project), "live": True}
    return peer.post_run(prompt, project, agent, **fields)


def changed(result):
    assert result["status"] == "succeeded", result["error"]
    return sorted(change["path"] for change in result["changes"])


def told(model):
    """All the text that the model was sent."""
    return "\n".join(text for call in model.calls for text in strings_in(call.body))


def offered(model):
    """Claude Code only names some tools, a line each, until the model asks for them."""
    lists = re.findall(r"deferred tools are now available.*\n((?:\w+\n)+)", told(model) + "\n")
    declared = {name for call in model.calls for name in all_tools(call.body)}
    return declared | set("".join(lists).split())


@contextlib.contextmanager
def own_host():
    """For a test that is `offline`, where fixtures could not clean up."""
    with tempfile.TemporaryDirectory(prefix="guestroom-") as folder:
        host = Host(folder).start()
        try:
            yield host
        finally:
            host.stop()


@contextlib.contextmanager
def lending(agent, *script):
    """Yield a peer, and the model behind the agent."""
    with own_host() as host, Model(*script) as model:
        model.share(host, agent, "--path", PROGRAMS / agent, "--models", "mock-model")
        yield host.invite(), model
