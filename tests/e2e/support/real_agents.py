"""The real CLIs that scripts/install-test-tools installs, lent by a host with a mock model."""

import contextlib
import shutil
import subprocess
import tempfile

import pytest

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


def agents(*names):
    cases = [pytest.param(name, marks=[NEW_NODE] * (name == "gemini")) for name in names]
    return pytest.mark.parametrize("agent", cases)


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
