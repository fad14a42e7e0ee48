"""Attachments, effort and tools' output with the real CLIs, judged by what the model is sent."""

import base64
import json
import random
import re
import struct
import zlib

import pytest

from support.client import Client
from support.live import Chat
from support.model import Model
from support.offline import offline
from support.real_agents import ALL, QUICK_FIRST, INSTALLED, PROGRAMS, own_host, told
from support.trees import write_tree

pytestmark = [pytest.mark.real_cli, pytest.mark.slow, INSTALLED]

# Gemini CLI thinks only with models that it knows.
MODELS = {"gemini": "gemini-3.1-pro-preview-customtools"}
EFFORT = {
    "claude": '"effort": "low"',
    "grok": '"reasoning_effort": "low"',
    "cline": '"reasoning_effort": "low"',
    "codex": '"effort": "low"',
    "gemini": '"thinkingLevel": "low"',
}
IMAGE_PART = {
    "claude": r'"type": "base64", [^}]*"data": "([^"]+)"',
    "gemini": r'"inlineData": \{[^}]*"data": "([^"]+)"',
}
DATA_URL = r'"(?:image_)?url": "data:image/png;base64,([^"]+)"'


def png(width, height):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    head = chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0))
    noise = random.Random(0)
    rows = zlib.compress(b"".join(b"\0" + noise.randbytes(3 * width) for _ in range(height)), 0)
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def sizes_of_images(agent, sent):
    images = [base64.b64decode(data) for data in re.findall(IMAGE_PART.get(agent, DATA_URL), sent)]
    return sorted(struct.unpack(">2I", image[16:24]) for image in images)


@offline
@QUICK_FIRST
def test_the_model_gets_the_images_the_log_and_the_effort_and_the_peer_the_output(agent):
    # Gemini CLI takes no image with a prompt, so its model is told to read them.
    names = ["stdin"] + ["Screen_shot.png", "other.png"] * (agent == "gemini")
    script = [{"read": {"path": f"/guest/attachments/{name}"}} for name in names]
    script += [{"shell": "echo $((6 * 7)) passed"}, {"say": "See /project/README.md."}]
    with own_host() as host, Model(*script) as model:
        name = MODELS.get(agent, "mock-model")
        model.share(host, agent, "--path", PROGRAMS / agent, "--models", name)
        client = Client(host.folder / "peer").join(host.invite().invite)
        client.write({"README.md": "# A heron\n"})
        # The first is as large as a screenshot, since a CLI may take only small ones.
        write_tree(client.home, {"Screen shot.png": png(400, 300), "other": png(40, 56)})
        flags = ["--attach", client.home / "Screen shot.png", "--attach", client.home / "other"]
        flags += ["--attach", "-", "--effort", "low", "--verbose"]

        done = client.cli("run", agent, "Why?", *flags, input=b"error: no egret\n")

    sent = json.dumps(model.calls[-1].body)
    assert sizes_of_images(agent, sent) == [(40, 56), (400, 300)]
    assert "- /guest/attachments/stdin" in told(model) and "no egret" in told(model)
    assert EFFORT[agent] in sent
    assert "    | 42 passed\n" in done.said and "No changes." in done.said
    assert done.stdout.decode() == f"See {client.project}/README.md.\n"


@offline
@pytest.mark.long
@ALL
def test_a_later_live_turn_has_its_image_its_effort_and_its_output(agent):
    script = [{"read": {"path": "/guest/attachments/shot.png"}}] * (agent == "gemini")
    script += [{"shell": "echo $((6 * 7)) passed"}, {"say": "Seen."}]
    with own_host() as host, Model({"say": "Hello."}) as model:
        name = MODELS.get(agent, "mock-model")
        model.share(host, agent, "--path", PROGRAMS / agent, "--models", name)
        chat = Chat(host.invite(), agent=agent, effort="low")
        chat.turn("Hello")
        model.script = script
        image = {"name": "shot.png", "base64": base64.b64encode(png(40, 56)).decode()}
        result = chat.turn("Why?", attachments=[image], verbose=True)
        outputs = [e.data["text"] for e in chat.peer.events(result["id"]) if e.type == "output"]

    sent = json.dumps(model.calls[-1].body)
    assert sizes_of_images(agent, sent) == [(40, 56)] and EFFORT[agent] in sent
    assert "42 passed" in outputs[-1] and chat.reused == (agent != "cline")
