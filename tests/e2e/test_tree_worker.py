"""The process that holds the keys parses no archive, and outlives the one that does."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.jails import USERS, linux_only
from support.peer import Reply
from support.processes import children_of, spawner_of, status, workers_of
from support.trees import delta_of, tar_of
from support.waiting import wait_until

pytestmark = linux_only

KEY = "sk-made-up-for-the-worker-test"
ARCHIVE = tar_of({f"file-{number}": "text\n" for number in range(100)})


class Upload:
    """Half of a new workspace is sent, so its worker is waiting for the rest."""

    def __init__(self, peer):
        earlier, workspaces = set(workers_of(peer.host)), set(peer.host.state.glob("workspaces/*"))
        self.connection = peer.connect()
        headers = {**peer.authorization, "Content-Length": len(ARCHIVE)}
        self.connection.request("POST", "/v1/workspaces", ARCHIVE[: len(ARCHIVE) // 2], headers)
        (self.worker,) = wait_until(lambda: set(workers_of(peer.host)) - earlier, "the worker")
        (self.folder,) = set(peer.host.state.glob("workspaces/*")) - workspaces
        wait_until((self.folder / "pack").exists, "the unpacking to begin")

    def finish(self):
        self.connection.send(ARCHIVE[len(ARCHIVE) // 2 :])
        with self.connection.getresponse() as response:
            return Reply(response.status, response.headers, response.read())


def doctors_word(host):
    checks = host.cli_json("doctor", check=False)["checks"]
    return next(check["message"] for check in checks if check["name"] == "tree worker")


def readable_pages(memory, start, end):
    """A newer glibc keeps a stack's guard pages inside its mapping."""
    while start < end:
        try:
            pages = os.pread(memory.fileno(), end - start, start)
        except OSError:
            pages = b""
        yield pages
        start += len(pages) or os.sysconf("SC_PAGE_SIZE")


def memory_holds(process, text):
    with open(f"/proc/{process}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{process}/maps").read_text().splitlines():
            start, end = (int(number, 16) for number in line.split()[0].split("-"))
            # Larger mappings are a sanitizer's.
            if line.split()[1].startswith("rw") and end - start < 1 << 27:
                if text.encode() in b"".join(readable_pages(memory, start, end)):
                    return True
    return False


@pytest.mark.parametrize("unprivileged", USERS)
def test_a_worker_that_crashes_costs_one_request(make_host, unprivileged):
    host = make_host(unprivileged).start()
    host.cli("share", "shell")
    peer = host.invite()
    harmed, unharmed = Upload(peer), Upload(peer)
    os.kill(harmed.worker, signal.SIGKILL)
    assert "worker crashed" in harmed.finish().json["error"]["message"]
    assert not harmed.folder.exists()
    workspace = unharmed.finish().ok(201)["id"]
    assert "+more" in peer.run("echo more >> file-99", workspace=workspace)["patch"]
    wait_until(lambda: len(children_of(spawner_of(host))) == 1, "only the spare to be left")


def test_a_killed_spawner_costs_nothing(host, peer):
    upload, first = Upload(peer), spawner_of(host)
    os.kill(first, signal.SIGKILL)
    workspace = upload.finish().ok(201)["id"]
    assert "+more" in peer.run("echo more >> file-99", workspace=workspace)["patch"]
    assert spawner_of(host) != first


def test_a_killed_spare_costs_nothing(host, peer):
    (spare,) = wait_until(lambda: children_of(spawner_of(host)), "the spare")
    os.kill(spare, signal.SIGKILL)
    wait_until(lambda: status(spare)["State"].startswith("Z"))
    assert peer.run("true")["status"] == "succeeded"


def test_no_worker_outlives_its_server(host, peer):
    upload, spawner = Upload(peer), spawner_of(host)
    os.kill(upload.worker, signal.SIGSTOP)
    host.kill()

    def is_gone(process):
        try:
            return status(process)["State"].startswith("Z")
        except OSError:
            return True

    wait_until(lambda: is_gone(upload.worker) and is_gone(spawner), "both to end")


def test_a_worker_is_confined_as_the_doctor_says(host, peer):
    worker = Upload(peer)
    said = doctors_word(host)
    filters = [int(status(p)["Seccomp_filters"]) for p in (spawner_of(host), worker.worker)]
    assert "network by seccomp" in said and filters[1] == filters[0] + 1
    limits = Path(f"/proc/{worker.worker}/limits").read_text().splitlines()
    (data,) = (line for line in limits if line.startswith("Max data size"))
    assert ("memory by a resource limit" in said) == ("unlimited" not in data)
    opened = {path.readlink() for path in Path(f"/proc/{worker.worker}/fd").iterdir()}
    in_state = {path for path in opened if path.is_relative_to(host.state)}
    assert in_state and all(path.is_relative_to(worker.folder) for path in in_state)


def test_a_worker_sees_its_own_workspace_and_no_other(host, peer):
    if "files are limited by Landlock" not in doctors_word(host):
        pytest.skip("this kernel has no Landlock")
    own, other = (host.state / "workspaces" / peer.create_workspace() for _ in range(2))

    def update_with_pack_in(folder):
        (own / "pack").resolve().rename(folder / "moved")
        (own / "pack").unlink(missing_ok=True)
        (own / "pack").symlink_to(folder / "moved")
        return peer.request("PATCH", f"/v1/workspaces/{own.name}", delta_of(tar_of({}))).json

    assert update_with_pack_in(own)["version"] == 2
    assert "Permission denied" in update_with_pack_in(other)["error"]["message"]


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can read the server's memory")
def test_a_worker_holds_none_of_the_servers_secrets(make_host):
    host = make_host(env={"ANTHROPIC_API_KEY": KEY}).start()
    peer = host.invite()
    upload = Upload(peer)
    for secret in (KEY, peer.token):
        assert memory_holds(host.process.pid, secret)
        assert not memory_holds(upload.worker, secret)
    assert memory_holds(upload.worker, upload.folder.name)


def test_the_servers_own_user_cannot_read_its_memory(make_host):
    host = make_host(unprivileged=True).start()

    def can_read(process):
        command = ["sh", "-c", f"exec 3< /proc/{process}/environ"]
        return subprocess.run(command, capture_output=True, **host.identity).returncode == 0

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **host.identity) as ordinary:
        assert can_read(ordinary.pid)
    assert not can_read(host.process.pid)


def test_a_workspace_is_checked_only_by_a_server_that_did_not_save_it(host, peer):
    first, second = peer.create_workspace(), peer.create_workspace()
    for workspace in (first, second):
        (host.state / "workspaces" / workspace / "index").write_bytes(b"torn")
    assert "can't be returned" in peer.run("true", workspace=first)["error"]
    host.stop()
    host.start()
    peer.post_run("true", workspace=second).refused(409, "workspace_changed")
