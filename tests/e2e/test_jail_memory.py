"""Memory and disk that are in no process's own pages, and in no folder."""

import subprocess
from pathlib import Path

import pytest

from support.jails import JAILED, USERS, answer, linux_only, trusting_peer
from support.trees import tar_of

pytestmark = linux_only


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    program = tmp_path_factory.mktemp("hoarder") / "hoarder"
    source = Path(__file__).parent / "support" / "hoarder.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-o", program, source, "-lrt"], check=True)
    return tar_of({"hoarder": program.read_bytes()})


@pytest.fixture(params=USERS)
def peer(request, make_host):
    peer = trusting_peer(make_host(unprivileged=request.param))
    peer.host.cli("limit", "--memory-bytes", "48MB", "--disk-bytes", "40MB")
    return peer


def hoard(form, pieces, milliseconds):
    return f"chmod +x hoarder; ./hoarder {form} {pieces} {milliseconds}"


MEMORY, DISK = "48 MB of memory", "40 MB of disk"
EVERYWHERE = {
    "memfd": MEMORY,
    "memfd-closed": MEMORY,
    "anonymous": MEMORY,
    "sysv-removed": MEMORY,
    "unlinked": DISK,
    "unlinked-closed": DISK,
}


@pytest.mark.parametrize(
    "policy, forms",
    [
        # The jail's /dev/shm is a folder on disk.
        pytest.param(JAILED, EVERYWHERE | {"sysv": MEMORY, "posix": DISK}, id="kernel"),
        pytest.param({}, EVERYWHERE | {"posix": MEMORY, "posix-closed": MEMORY}, id="soft"),
    ],
)
def test_every_form_counts(peer, project, policy, forms):
    for form, limit in forms.items():
        result = peer.run(hoard(form, 50, 10000), project, policy=policy)
        assert result["error_code"] == "resource_limit" and limit in result["error"], form


def test_what_is_within_the_limits_counts_once(peer, project):
    for forms in (["memfd-touched", "unlinked-touched"], ["sysv", "sparse"]):
        script = " & ".join(f"({hoard(form, 4, 400)} && echo held)" for form in forms)
        assert answer(peer, f"{script}; wait", JAILED, project=project) == "held\n" * 2


def test_forms_add_up(peer, project):
    script = f"({hoard('memfd', 4, 10000)}) & {hoard('sysv', 4, 10000)}"
    assert MEMORY in peer.run(script, project, policy=JAILED)["error"]


def test_the_jail_has_no_folder_in_memory_to_write_to(peer):
    script = """awk '$3 ~ /tmpfs|ramfs/ { print $2 }' /proc/mounts | while read -r folder; do
        echo looked; touch "$folder/x" 2>/dev/null && echo "wrote $folder"; done"""
    if "tmpfs" in subprocess.check_output(["stat", "-fc", "%T", peer.host.state], text=True):
        pytest.skip("the state folder is itself in memory")
    assert set(answer(peer, script, JAILED).splitlines()) == {"looked"}
