"""The protocol's official SDK, and acpx, drive `guestroom acp` with the real CLIs."""

import json
import shlex
from pathlib import Path

import pytest

from support.client import Client
from support.editor import HAS_SCHEMA, Recording, calls_in, run_client, text_block, text_in
from support.host import PROGRAM
from support.live import jailed
from support.offline import offline
from support.real_agents import NEW_NODE, PROGRAMS, lending, told
from support.waiting import wait_until

pytestmark = [pytest.mark.real_cli, pytest.mark.slow, HAS_SCHEMA, NEW_NODE]

SDK = Path(__file__).parent / "support" / "acp_sdk.mjs"
WRITE = {"write": {"path": "hello.txt", "content": "hello\n"}}
RED_SQUARE = (
    "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAAKElEQVR4nO3NsQ0AAAzCMP5/un0CNkuZ41wybXsH"
    "AAAAAAAAAAAAxR4yw/wuPL6QkAAAAABJRU5ErkJggg=="
)


def agents(*in_ci):
    names = ("claude", "codex", "grok", "gemini", "cline")
    cases = [pytest.param(name, marks=[pytest.mark.long] * (name not in in_ci)) for name in names]
    return pytest.mark.parametrize("agent", cases)


def join(peer, agent):
    client = Client(peer.host.folder / "peer").join(peer.invite)
    client.env["PATH"] = f"{PROGRAMS}:{client.env['PATH']}"
    client.write({"README.md": "Hi\n"})
    return client, Recording(client, PROGRAM, "acp", agent)


def check_first_turn(client, agent, messages):
    assert text_in(messages).startswith(f"> **{agent} on ") and "kernel isol" in text_in(messages)
    assert "Wrote it." in text_in(messages) and "tokens in" in text_in(messages)
    assert "Ponder." in text_in(messages, "agent_thought_chunk")
    path = str(client.project / "hello.txt")
    written, offered = calls_in(messages)[:2]
    assert (written["kind"], written["status"]) == ("edit", "completed")
    assert agent == "cline" or written["locations"] == [{"path": path}]
    diff = {"type": "diff", "path": path, "oldText": None, "newText": "hello\n"}
    assert (offered["content"], offered["status"]) == ([diff], "completed")
    assert Path(path).read_text() == "hello\n"


@offline
@agents("claude", "codex", "grok")
def test_the_sdk_takes_a_turn_with_edits_cancels_the_next_and_loads_the_session(agent):
    later = "Take long"
    script = [WRITE | {"think": "Ponder."}, {"say": "Wrote it."}]
    script = [*(step | {"unless": later} for step in script), {"shell": "sleep 600"}]
    with lending(agent, *script) as (peer, model):
        client, recording = join(peer, agent)
        link = {
            "type": "resource_link",
            "name": "x",
            "uri": (client.project / "README.md").as_uri(),
        }
        prompts = json.dumps([[text_block("Think of a heron in"), link], [text_block(later)]])
        stops = run_client(client, "node", SDK, prompts, *recording.command)
        messages = recording.take()
        assert json.loads(stops) == ["end_turn", "cancelled"]
        check_first_turn(client, agent, messages)
        assert text_in(messages, "user_message_chunk") == f"Think of a heron in README.md{later}"
        assert "heron in README.md" in str(model.calls[-1].body)
        newest = peer.get("/v1/runs").ok()["runs"][0]["id"]
        assert next(e.data["reused"] for e in peer.events(newest) if e.type == "started")
        wait_until(lambda: not jailed(peer.host), "the agent to end")


@offline
@agents("claude")
def test_acpx_takes_a_turn_with_edits(agent):
    with lending(agent, WRITE | {"think": "Ponder."}, {"say": "Wrote it."}) as (peer, _):
        client, recording = join(peer, agent)
        acpx = ["acpx", "--agent", shlex.join(recording.command), "--approve-all"]
        assert "Wrote it." in run_client(client, *acpx, "exec", "Think of a heron")
        check_first_turn(client, agent, recording.take())


@offline
@agents()
def test_an_image_from_the_editor_reaches_the_model(agent):
    # Gemini CLI takes no image with a prompt, so its model is told to read it.
    script = [{"read": {"path": "/guest/attachments/image.png"}}] * (agent == "gemini")
    with lending(agent, *script, {"say": "Red."}) as (peer, model):
        client, recording = join(peer, agent)
        image = {"type": "image", "mimeType": "image/png", "data": RED_SQUARE}
        prompts = json.dumps([[text_block("What colour?"), image]])
        run_client(client, "node", SDK, prompts, *recording.command)
        assert "Red." in text_in(recording.take())
        assert RED_SQUARE[:32] in told(model)
