"""An upload that fails leaves a workspace as it was."""

import contextlib
import gzip
import os
import random
import signal
import socket

import pytest

from support.jails import linux_only
from support.processes import workers_of
from support.trees import Link, delta_of, read_tree, tar_of
from support.waiting import wait_until

NOISE = random.Random(0).randbytes(1 << 20)
FILES = {"a": "new\n", "d": "was a folder\n", **{f"n/{n}": NOISE[:4000] for n in range(300)}}
GOOD = tar_of(FILES)


class Kept:
    """A workspace with an unapplied edit, ignored dependencies and a conversation."""

    def __init__(self, peer):
        self.peer = peer
        self.id = peer.create_workspace({"a": "1\n", "d/b": "2\n", ".gitignore": "deps\n"})
        peer.run("echo edit >> a; mkdir deps; echo lib > deps/lib", workspace=self.id)
        self.path = f"/v1/workspaces/{self.id}"
        self.folder = peer.host.state / "workspaces" / self.id
        (self.folder / "conversation").mkdir(exist_ok=True)
        (self.folder / "conversation" / "memory").write_text("all that was said")
        self.before = self.state()

    def state(self):
        files = read_tree(self.folder)
        del files["index"]  # A new server signs it anew.
        return files, self.peer.get(self.path).ok()

    def check_unchanged(self):
        # A refusal may be sent before the request's end has tidied up.
        def is_as_before():
            with contextlib.suppress(FileNotFoundError):
                return self.state() == self.before

        wait_until(is_as_before, "the workspace to be as it was")

    def check_usable(self):
        def run():
            reply = self.peer.post_run("cat a d/b deps/lib", workspace=self.id, workspace_version=2)
            return b"workspace_in_use" not in reply.body and reply.ok()

        result = wait_until(run)
        assert (result["answer"], result["changes"]) == ("1\nedit\n2\nlib\n", [])


def body_for(method, archive):
    return delta_of(archive, ["d/b"]) if method == "PATCH" else archive


@pytest.mark.parametrize("method", ["PATCH", "PUT"])
def test_a_refused_upload_changes_nothing(host, peer, method):
    kept = Kept(peer)
    host.cli("limit", "--entries", "400", "--unpacked-bytes", "4MB", "--disk-bytes", "6MB")
    peer.request(method, kept.path, b"junk").ok(400 if method == "PATCH" else 422)
    kept.check_unchanged()
    for archive, code in [
        (GOOD[: len(GOOD) * 9 // 10], "archive_corrupt"),
        (GOOD[:2048], "archive_corrupt"),
        (gzip.compress(GOOD)[:-4], "archive_corrupt"),
        (tar_of({**FILES, "../out": ""}), "unsafe_path"),
        (tar_of({**FILES, "x" * 256: ""}), "too_large"),
        (tar_of({**FILES, "link": Link("x" * 4096)}), "unsafe_path"),
        (tar_of({**FILES, **{f"m/{n}": "" for n in range(100)}}), "too_large"),
        (tar_of({**FILES, "large": NOISE * 4}), "too_large"),
        (tar_of({**FILES, "large": NOISE * 2}), "disk_full"),
    ]:
        assert (
            peer.request(method, kept.path, body_for(method, archive)).json["error"]["code"] == code
        )
        kept.check_unchanged()
    kept.check_usable()

    assert peer.request(method, kept.path, body_for(method, GOOD)).ok()["version"] == 4
    result = peer.run("cat a d; ls n | wc -l; ls deps", workspace=kept.id)
    dependencies = ["lib"] if method == "PATCH" else []
    assert (
        result["answer"].split()[: 5 + len(dependencies)]
        == "new was a folder 300".split() + dependencies
    )
    assert result["changes"] == []


@linux_only
@pytest.mark.parametrize("method", ["PATCH", "PUT"])
@pytest.mark.parametrize("victim", ["connection", "worker", "server"])
def test_an_upload_that_is_cut_off_changes_nothing(host, peer, method, victim):
    kept, body = Kept(peer), body_for(method, GOOD)
    connection = peer.connect()
    headers = {**peer.authorization, "Content-Length": len(body)}
    connection.request(method, kept.path, body[: len(body) * 9 // 10], headers)
    wait_until(lambda: sum(p.stat().st_size for p in kept.folder.glob("pack*")) > 1 << 19)
    if victim == "worker":
        (worker,) = workers_of(host)
        os.kill(worker, signal.SIGKILL)
        connection.send(body[len(body) * 9 // 10 :])
        assert b"worker crashed" in connection.getresponse().read()
    elif victim == "server":
        host.kill()
        host.start()
    else:
        connection.sock.shutdown(socket.SHUT_RDWR)
    connection.close()
    kept.check_unchanged()
    kept.check_usable()


def test_a_tree_that_a_crash_caught_half_changed_is_not_run_on(host, peer):
    kept = Kept(peer)
    host.kill()
    (kept.folder / "touched").touch()
    host.start()
    peer.post_run("true", workspace=kept.id).refused(409, "workspace_changed")
    assert [entry.name for entry in kept.folder.iterdir()] == ["conversation"]


def test_a_delta_may_undo_its_own_steps(peer):
    workspace = peer.create_workspace({"a/b/c": "1", "keep": "2"})
    members = [{"x/y": "3"}, {"x": "4"}, {"x/z": "5"}, {"a": "6"}, {"keep": "7"}, {"keep": "8"}]
    archive = b"".join(tar_of(member)[:1024] for member in members) + bytes(1024)
    peer.request("PATCH", f"/v1/workspaces/{workspace}", delta_of(archive, ["a/b/c"])).ok()
    result = peer.run("grep -r . * | sort", workspace=workspace)
    assert (result["answer"].split(), result["changes"]) == (["a:6", "keep:8", "x/z:5"], [])
