"""The first release and this build work with each other, whichever is the host."""

import fcntl
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import link as relay
from support.client import Client, await_line, paths
from support.faults import cut_at
from support.host import PROGRAM, ROOT
from support.model import Model
from support.trees import Executable, Link

# Building the release takes longer than all of these tests.
pytestmark = pytest.mark.long

RELEASE = "14e3ca2652f78cc76472157846eb753828d261d3"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "guestroom")
BUILD = f"""
git -C '{ROOT}' archive {RELEASE} | tar x
cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O0
cmake --build build --target guestroom
"""


@pytest.fixture(scope="session")
def released():
    program = CACHE / f"guestroom-{RELEASE[:7]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with program.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if program.exists():
            return program
        found = subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT, capture_output=True)
        if found.returncode != 0:
            pytest.skip(f"git finds no commit {RELEASE[:7]} here, as in a shallow clone")
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            subprocess.run(["bash", "-eo", "pipefail", "-c", BUILD], cwd=folder, check=True)
            Path(folder, "build", "guestroom").rename(program)
    return program


@pytest.fixture(params=["released client", "released host"])
def pair(request, released, make_host, tmp_path):
    """A host that shares the shell agent, and a client that has joined it."""
    is_old_host = request.param == "released host"
    host = make_host(program=released if is_old_host else PROGRAM).start()
    host.cli("share", "shell")
    client = Client(tmp_path, PROGRAM if is_old_host else released)
    return host, client.join(host.invite().invite)


def test_turns_go_on_and_are_applied_and_undone(pair):
    _, client = pair
    start = {"a": b"1\n", "gone": b"2\n", "run": Executable(b"3\n"), "link": Link("a")}
    client.write(start)
    first = client.run("echo agent >> a; rm gone; echo done")
    assert first["answer"] == "done\n" and "+agent\n" in first["patch"]
    assert paths(first["changes"]) == ["a", "gone"]

    client.write({"mine": "4\n"})
    second = client.run("cat a mine | tee b", "--continue")
    assert second["answer"] == "1\nagent\n4\n" and second["sent"]["files"] == 1
    assert b"+agent" in client.cli("diff").stdout
    client.cli("apply")
    tree = client.tree()
    assert (tree["a"], tree["b"], "gone" in tree) == (b"1\nagent\n", b"1\nagent\n4\n", False)
    assert client.run("cat b")["sent"]["files"] == 0
    client.cli("undo")
    assert client.tree() == start | {"mine": b"4\n"}


def test_a_checkout_is_sent_as_git_sees_it(pair):
    _, client = pair
    client.write({"a": "1\n", ".gitignore": "*.log\n", "old.log": "2\n"})
    client.git("init", "-q")
    client.git("add", ".")
    client.git("commit", "-qm", "First")
    result = client.run("ls; touch new.log b", "--apply")
    assert result["answer"] == "a\n" and paths(result["changes"]) == ["b"]
    assert paths(result["omitted"]) == ["new.log"]
    assert client.git("status", "--short") == b"?? b\n"


def test_a_large_file_changes_on_both_sides_and_moves(pair):
    _, client = pair
    text = random.Random(1).randbytes(500_000).hex("\n", 32).encode() + b"\n"
    client.write({"lock": text})
    client.run("true")
    client.write({"lock": b"mine\n" + text})
    client.run("echo theirs >> lock", "--apply")
    (client.project / "lock").rename(client.project / "moved")
    client.run("mv moved again; chmod +x again", "--apply")
    assert client.tree() == {"again": Executable(b"mine\n" + text + b"theirs\n")}


def test_a_cut_transfer_starts_again_and_an_upload_over_a_limit_is_refused(pair):
    host, client = pair
    big = os.urandom(4 << 20)
    client.write({"big": big})
    with relay.Link(host.url) as link:
        invite = host.cli_json("invite", "far", "--url", link.url)["invite"]
        client.cli("hosts", "--remove", client.json("hosts")["hosts"][0]["name"])
        client.join(invite)
        cuts = cut_at(link, [2 << 20], upward=True)
        client.run("true")
        assert cuts and len(list(host.state.glob("workspaces/*"))) == 1
        cuts = cut_at(link, [2 << 20], upward=False)
        client.run("cp big copy; echo >> copy", "--apply")
        assert cuts and client.tree()["copy"] == big + b"\n"
        host.cli("limit", "--upload-bytes", "2MB")
        client.write({"more": os.urandom(40 << 20)})
        before = link.uploaded
        assert "limit of 2 MB" in client.cli("run", "shell", "true", code=1).said
        assert link.uploaded - before < 20 << 20


@pytest.mark.parametrize("how", ["Ctrl-C", "cancel"])
def test_a_cancelled_run_keeps_its_edits(pair, how):
    _, client = pair
    with client.start("run", "shell", "echo 1 > a; echo ready; sleep 60") as run:
        await_line(run.stdout, "ready")
        run.send_signal(signal.SIGINT if how == "Ctrl-C" else signal.SIGKILL)
        run.wait(60)
    if how == "cancel":
        assert client.json("cancel")["status"] == "cancelled"
    client.cli("apply")
    assert client.tree() == {"a": b"1\n"} and client.run("cat a")["answer"] == "1\n"


CALL = """
import os, sys, urllib.request
headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "Content-Type": "application/json"}
url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
print(urllib.request.urlopen(urllib.request.Request(url, sys.argv[1].encode(), headers)).read())
"""


def test_a_local_tool_reaches_the_hosts_provider(pair):
    host, client = pair
    body = {"model": "mock-model", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
    with Model({"say": "Hello there."}) as model:
        model.share(host, "anthropic")
        assert "anthropic" in client.cli("models").said
        tool = [sys.executable, "-c", CALL, json.dumps(body)]
        assert "Hello there." in client.cli("with", "anthropic", "--", *tool).said
