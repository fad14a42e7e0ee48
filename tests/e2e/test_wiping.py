"""A key that is no longer shared is no longer in the server's memory."""

import contextlib
import os
import re
import secrets
from pathlib import Path

import pytest

from support.admin import Admin, sharing_shell
from support.model import Model
from support.stubs import ask, share_stub
from support.waiting import wait_until

CHAT = "/v1/providers/openai/chat/completions"
CALL = {"model": "mock-model", "messages": [{"role": "user", "content": "Hi"}]}


@pytest.fixture
def host(make_host):
    return sharing_shell(make_host)


def copies_in_memory(host, secret):
    """It looks for the end alone, since free() overwrites a block's start."""
    count, process = 0, Path(f"/proc/{host.process.pid}")
    with open(process / "mem", "rb", buffering=0) as memory:
        for start, end in re.findall(r"^(\w+)-(\w+) rw", (process / "maps").read_text(), re.M):
            # A thread may end, and its stack go, meanwhile.
            with contextlib.suppress(OSError):
                memory.seek(int(start, 16))
                count += memory.read(int(end, 16) - int(start, 16)).count(secret[-70:].encode())
    return count


@pytest.fixture
def key(host):
    if os.geteuid() != 0:
        pytest.skip("only root can read the server's memory")
    if re.search("lib[at]san", Path(f"/proc/{host.process.pid}/maps").read_text()):
        pytest.skip("a sanitizer maps terabytes")
    return f"sk-made-up-{secrets.token_hex(48)}"


@pytest.fixture
def model(host, key):
    """It counts the key's copies during each call. A pool's host may have none afterwards."""
    copies = []

    def count(_):
        copies.append(copies_in_memory(host, key))

    with Model({"say": "Hello."}, key=key, record=count) as model:
        model.copies = copies
        yield model


def assert_is_wiped_with(share, host, model):
    assert model.copies[-1] > 0
    host.cli("unshare", share)
    wait_until(lambda: copies_in_memory(host, model.key) == 0, "the key to be wiped")


@pytest.mark.parametrize("on_the_page", [False, True])
def test_a_relayed_key_leaves_the_servers_memory_with_its_share(host, peer, model, on_the_page):
    if on_the_page:
        Admin(host).post("shares", name="openai", base_url=f"{model.url}/v1", key=model.key).ok()
    else:
        model.share(host, "openai", key=model.key)
    peer.request("POST", CHAT, CALL).ok()
    assert_is_wiped_with("openai", host, model)


def test_an_agents_key_leaves_the_servers_memory_with_its_share(host, peer, model):
    share_stub(host)
    model.share(host, "claude", key=model.key)
    program = f"""
        from urllib.request import Request, urlopen
        url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
        headers = {{"x-api-key": os.environ["ANTHROPIC_API_KEY"]}}
        finish(urlopen(Request(url, json.dumps({CALL}).encode(), headers)).read().decode())
    """
    assert "Hello." in ask(peer, program)["answer"]
    assert_is_wiped_with("claude", host, model)
