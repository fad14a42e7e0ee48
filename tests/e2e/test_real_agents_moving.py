"""A conversation that moves to another host, and from one real CLI to another."""

import tempfile

import pytest

from support.client import Client, paths
from support.offline import offline
from support.real_agents import INSTALLED, lending, told

pytestmark = [INSTALLED, pytest.mark.long]

FIRST = [{"shell": "echo 1 > kept; echo 1 > dropped"}, {"say": "Marmalade it is."}]
SECOND = [{"shell": "cat kept dropped > seen"}, {"say": "Done."}]


@pytest.mark.parametrize("first, second", [("claude", "codex"), ("codex", "claude")])
@offline
def test_the_next_agent_gets_the_transcript_the_edits_and_word_of_a_discard(first, second):
    with tempfile.TemporaryDirectory() as folder, lending(second, *SECOND) as (new, model):
        client = Client(folder).join(new.invite, "--name", "new")
        with lending(first, *FIRST) as (old, _):
            client.join(old.invite, "--name", "old")
            client.cli("run", first, "Choose a jam", "--host", "old")
        client.cli("discard", "dropped")

        done = client.cli("run", second, "Go on", "--continue", "--host", "new")
        assert done.said.count("rebuilt from the transcript") == 1
        assert all(text in told(model) for text in ("Choose a jam", "Marmalade", "- dropped"))
        assert paths(client.json("apply")["changes"]) == ["kept", "seen"]
        assert (client.project / "seen").read_text() == "1\n"

        # The new agent's own session holds it from here on.
        model.calls.clear()
        assert "rebuilt" not in client.cli("run", second, "And again", "--continue").said
        assert "Marmalade" in told(model)
