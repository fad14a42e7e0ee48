"""Only what differs crosses the link, and every rebuilt file is checked."""

import hashlib
import io
import os
import random
import struct
import subprocess
import tarfile

import pytest

from support.client import Pause, await_line
from support.trees import Executable

pytest_plugins = ["support.client_fixtures"]

LARGE = 2_000_000
# Handshakes, requests and the result.
LITTLE = 40_000


def lock_file(seed=1):
    """Text that compresses by no more than half."""
    bits = random.Random(seed)
    return b"".join(bits.randbytes(32).hex().encode() + b"\n" for _ in range(LARGE // 65))


def traffic(link, turn):
    moved = []
    link.passes = lambda data, upward: not moved.append(len(data))
    turn()
    return sum(moved)


def digest(content):
    return hashlib.sha256(content).hexdigest()


def test_a_line_added_on_each_side_costs_little(stranger, link):
    text = lock_file()
    stranger.write({"lock": text})
    assert traffic(link, lambda: stranger.run("true")) > LARGE / 3

    text = text[:65000] + b"mine\n" + text[65000:]
    stranger.write({"lock": text})
    assert traffic(link, lambda: stranger.run("sed -i '1i theirs' lock", "--apply")) < LITTLE
    assert stranger.tree() == {"lock": b"theirs\n" + text}
    stranger.cli("undo")
    assert stranger.tree() == {"lock": text}


@pytest.mark.parametrize("where", ["peer", "host"])
@pytest.mark.parametrize(
    "command, after",
    [
        ("mkdir d; mv a d/c", lambda a, b: {"d/c": a, "b": b}),
        ("cp a c; mv a d", lambda a, b: {"b": b, "c": a, "d": a}),
        ("mv a t; mv b a; mv t b", lambda a, b: {"a": b, "b": a}),
        ("mv a t; mkdir a; mv t a/a", lambda a, b: {"a/a": a, "b": b}),
        ("chmod +x a b", lambda a, b: {"a": Executable(a), "b": Executable(b)}),
        ("rm a b", lambda a, b: {}),
    ],
    ids=["move", "copy", "swap", "move below itself", "chmod", "delete"],
)
def test_bytes_that_the_other_side_has_are_not_sent(stranger, link, where, command, after):
    # Each would fit in a result's patch.
    a, b = lock_file()[:300_000], os.urandom(300_000)
    stranger.write({"a": a, "b": b})
    stranger.run("true")
    if where == "peer":
        subprocess.run(command, shell=True, cwd=stranger.project, check=True)
    script = command if where == "host" else "true"
    assert traffic(link, lambda: stranger.run(script, "--apply")) < LITTLE / 2

    show = "find . -type f | sort | while read f; do sha256sum $f; [ ! -x $f ] || echo x; done"
    here = subprocess.check_output(show, shell=True, cwd=stranger.project, text=True)
    assert stranger.tree() == after(a, b) and stranger.run(show)["answer"] == here


def test_a_turn_on_unapplied_edits_costs_little(stranger, link):
    stranger.write({"lock": lock_file()})
    stranger.run("echo one >> lock")
    assert traffic(link, lambda: stranger.run("echo two >> lock", "--continue", "--apply")) < LITTLE
    assert stranger.tree() == {"lock": lock_file() + b"one\ntwo\n"}


def test_a_file_edited_during_the_run_is_fetched_whole_and_merged(stranger, link, common_host):
    stranger.write({"lock": lock_file()})
    stranger.run("true")
    pause = Pause(common_host)

    def turn():
        with stranger.start("run", "shell", f"echo theirs >> lock; {pause}", "--apply") as run:
            await_line(run.stdout, "ready")
            stranger.write({"lock": b"mine\n" + lock_file()})
            pause.end()
            assert run.wait(60) == 0, run.stderr.read()

    assert traffic(link, turn) > LARGE / 3
    assert stranger.tree() == {"lock": b"mine\n" + lock_file() + b"theirs\n"}


def test_a_host_whose_copy_is_not_as_the_peer_thinks_gets_the_whole_file(client, common_host):
    content = os.urandom(LARGE)
    client.write({"a": content})
    pack = common_host.state / "workspaces" / client.run("true")["workspace"] / "pack"
    with pack.open("r+b") as file:
        file.write(b"damage")
    (client.project / "a").rename(client.project / "b")
    result = client.run("sha256sum <b")
    assert result["sent"]["bytes"] > LARGE and result["answer"].split()[0] == digest(content)


def compact_delta(source, size, difference=None):
    def text(name):
        return struct.pack("<H", len(name)) + name

    record = text(b"new") + text(source) + struct.pack("<BQ16x", bool(difference), size)
    frames = struct.pack("<I", len(difference)) + difference + bytes(4) if difference else b""
    body = record + bytes(4) + frames + bytes(1024)
    return b"GR-RSYNC\1\0\0\0" + subprocess.check_output(["zstd", "-c"], input=body)


COPY = b"rs\x026\x45"


@pytest.mark.parametrize(
    "delta, code",
    [
        ((b"README.md", 7), "delta_mismatch"),
        ((b"missing", 7), "delta_mismatch"),
        ((b"../pack", 7), "unsafe_path"),
        ((b"README.md", 200, COPY + bytes([0, 200, 0])), "delta_mismatch"),
        ((b"README.md", 7, COPY + bytes([0, 7])), "delta_mismatch"),
        ((b"README.md", 2, COPY + bytes([0, 7, 0])), "delta_mismatch"),
        ((b"README.md", 1 << 60, COPY + bytes([0, 7, 0])), "too_large"),
    ],
    ids=["hash", "no source", "outside", "past the source", "cut", "surplus", "huge"],
)
def test_a_bad_compact_delta_changes_nothing(client, delta, code):
    workspace = client.peer.create_workspace()
    reply = client.peer.request("PATCH", f"/v1/workspaces/{workspace}", compact_delta(*delta))
    assert reply.json["error"]["code"] == code
    assert (
        client.peer.run("ls", workspace=workspace, workspace_version=1)["answer"] == "README.md\n"
    )


def test_a_kept_result_is_small_and_its_downloads_are_whole(client, common_host):
    peer, text = client.peer, lock_file()
    run = peer.run("echo more >> lock; cp lock copy", {"lock": text})["id"]
    kept = sum(file.stat().st_size for file in (common_host.state / "results" / run).iterdir())
    edits = peer.get(f"/v1/runs/{run}/edits").body
    assert edits.startswith(b"GR-EDITS") and text + b"more\n" in edits and edits.count(text) >= 2
    assert kept < 0.6 * LARGE < len(edits) / 3

    assert b"\n+more\n" in peer.get(f"/v1/runs/{run}/patch").body
    with tarfile.open(fileobj=io.BytesIO(peer.get(f"/v1/runs/{run}/archive").body)) as archive:
        assert archive.extractfile("copy").read() == text + b"more\n"
    assert "compact" in peer.get(f"/v1/runs/{run}/edits?form=x").refused(400, "bad_request")


@pytest.mark.parametrize("shuffled", [True, False])
def test_a_shuffled_file_is_replaced_whole_in_the_patch(client, shuffled):
    lines = [f"{number}\n" for number in range(100_000)]
    client.write({"a": "".join(lines) + "no newline"})
    script = "shuf a -o a" if shuffled else "sed -i 1~2d a"
    after = client.run(f"{script}; sha256sum <a")["answer"].split()[0]
    patch = client.cli("diff").stdout
    assert (b"\n " not in patch) == shuffled
    subprocess.run(["git", "apply"], input=patch, cwd=client.project, env=client.env, check=True)
    assert digest(client.tree()["a"]) == after
