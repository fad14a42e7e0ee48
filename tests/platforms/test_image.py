"""The Dockerfile, built and run by podman on a base from debootstrap, in a store of its own."""

import json
import os
import re
import socket
import subprocess
import uuid
from pathlib import Path

import pytest

from main_job import edit_as_peer
from support.host import PROGRAM, ROOT
from support.waiting import wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")

CACHE = Path(os.environ.get("GUESTROOM_CACHE", "."), "image")
PODMAN = ["podman", "--root", CACHE / "store", "--runroot", "/run/guestroom-test"]
PODMAN += ["--runtime", "runc", "--cgroup-manager", "cgroupfs", "--events-backend", "none"]
# Podman's own limits are higher than some machines allow.
CONTAINED = ["--network", "host", "--ulimit", "nofile=4096:4096", "--ulimit", "nproc=4096:4096"]
LOCKED_DOWN = ["--cap-drop", "ALL", "--security-opt", "no-new-privileges"]
CLONE_NEWUSER = 0x10000000


def run(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def image():
    if subprocess.run([*PODMAN, "image", "exists", "base"]).returncode != 0:
        run("debootstrap", "--variant=minbase", "bookworm", CACHE / "base")
        run("tar", "-C", CACHE / "base", "--remove-files", "-cf", CACHE / "base.tar", ".")
        run(*PODMAN, "import", CACHE / "base.tar", "base")
        (CACHE / "base.tar").unlink()
    options = ["--format", "docker", "--build-arg", "BASE=base", "--tag", "guestroom"]
    run(*PODMAN, "build", *CONTAINED, *options, ROOT)
    return "guestroom"


class Container:
    def __init__(self, image, volume, *options):
        command = ["serve", "--admin", "off", "--listen", "127.0.0.1:7443"]
        options = [*CONTAINED, *LOCKED_DOWN, "--volume", f"{volume}:/var/lib/guestroom", *options]
        self.id = run(*PODMAN, "run", "--detach", *options, image, *command).strip()

    def await_listening(self):
        wait_until(lambda: re.search("listening on", run(*PODMAN, "logs", self.id)), "the server")

    def cli(self, *arguments):
        command = [*PODMAN, "exec", self.id, "guestroom", *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def invite(self):
        self.cli("share", "shell")
        invitation = self.cli("invite", "guest", "--url", "https://127.0.0.1:7443", "--json")
        return json.loads(invitation)["invite"]

    def stop(self):
        run(*PODMAN, "stop", self.id)
        return int(run(*PODMAN, "wait", self.id))


@pytest.fixture
def start(image, cleanup):
    """The containers of one test share a volume, and this machine's port 7443."""
    socket.create_server(("127.0.0.1", 7443)).close()
    volume = run(*PODMAN, "volume", "create", uuid.uuid4().hex).strip()
    cleanup.callback(run, *PODMAN, "volume", "rm", volume)

    def start(*options):
        container = Container(image, volume, *options)
        cleanup.callback(run, *PODMAN, "rm", "--force", container.id)
        container.await_listening()
        return container

    return start


@pytest.mark.parametrize("proc", ["masked", "unmasked"])
def test_with_the_documented_options_runs_get_a_kernel_jail(start, tmp_path, proc):
    unmask = ["--security-opt", "unmask=ALL"] if proc == "unmasked" else []
    container = start("--security-opt", "seccomp=unconfined", *unmask)
    assert run(*PODMAN, "exec", container.id, "id", "-u").strip() == "10001"
    run(*PODMAN, "healthcheck", "run", container.id)
    assert edit_as_peer(PROGRAM, container.invite(), tmp_path)["level"] == "kernel"


def test_where_namespaces_are_forbidden_as_by_docker_no_run_starts(start, tmp_path):
    new_user = {"index": 0, "value": CLONE_NEWUSER, "valueTwo": CLONE_NEWUSER}
    rule = {"names": ["clone", "unshare"], "action": "SCMP_ACT_ERRNO"}
    rule["args"] = [{**new_user, "op": "SCMP_CMP_MASKED_EQ"}]
    profile = tmp_path / "seccomp.json"
    profile.write_text(json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [rule]}))
    container = start("--security-opt", f"seccomp={profile}")

    report = container.cli("doctor", "--json")
    assert json.loads(report)["isolation"]["os_isolation_available"] is False
    assert "seccomp=unconfined" in report
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        edit_as_peer(PROGRAM, container.invite(), tmp_path)
    assert json.loads(refusal.value.output)["error"]["code"] == "no_jail"


def test_an_invite_outlives_its_container_through_the_volume(start, tmp_path):
    first = start()
    invite = first.invite()
    assert first.stop() == 0
    start("--security-opt", "seccomp=unconfined")
    assert edit_as_peer(PROGRAM, invite, tmp_path)["level"] == "kernel"
