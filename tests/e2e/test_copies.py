"""A new workspace from one that the host has."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.copies import BALLAST, changes, copy, look, post_copy
from support.host import ROOT
from support.peer import Peer
from support.stubs import KEY, share_stub
from support.trees import Executable

pytestmark = pytest.mark.concurrent

PROJECT = {"a": "1\n", "bin/tool": Executable(b"echo tool\n"), ".gitignore": "deps/\n"}
SETUP = "mkdir -p deps ~/.tools; echo x >> deps/runs; ln -sf runs deps/link; echo y > ~/.tools/one"
LISTING = "find . ! -type d -printf '%p %m %l\\n' -type f -printf '%s %T@\\n' | sort"
sizes = pytest.mark.parametrize("project", [PROJECT, PROJECT | BALLAST], ids=["small", "large"])


@sizes
def test_a_copy_has_the_files_and_then_goes_its_own_way(host, peer, project):
    source = peer.create_workspace(project)
    peer.run("echo 2 >> a; ln -s a link; mkdir deps; echo x > deps/x", workspace=source)
    made = post_copy(peer, source, version=2).ok(201)
    assert made == peer.get(f"/v1/workspaces/{made['id']}").ok() and made["version"] == 1
    first = made["id"]
    assert look(peer, first, LISTING) == look(peer, source, LISTING)
    result = peer.run("echo 3 >> a; echo y >> deps/x; chmod -x bin/tool", workspace=first)
    assert changes(result) == {"a": "modified", "bin/tool": "modified"}
    assert " 1\n 2\n+3\n" in result["patch"]
    assert look(peer, source, "cat a deps/x; bin/tool") == "1\n2\nx\ntool\n"

    second = copy(peer, first)
    for gone in (source, first):
        assert peer.request("DELETE", f"/v1/workspaces/{gone}").status == 204
    host.stop()
    host.start()
    third = copy(peer, second)
    assert look(peer, third, "cat link deps/x") == "1\n2\n3\nx\ny\n"
    assert "-echo tool\n" in peer.run("rm bin/tool", workspace=third)["patch"]


@sizes
def test_copies_of_a_busy_workspace_have_it_as_the_run_found_it(host, peer, project):
    source = peer.create_workspace(project)
    script = "echo 2 > a; rm -r bin; echo new > new; echo ready; sleep 600"
    running = peer.start(script, workspace=source)
    peer.await_text(running, "ready")
    with ThreadPoolExecutor(7) as pool:
        copies = list(pool.map(lambda _: copy(peer, source, version=1), range(7)))
    host.cli("limit", "--runs-at-once", "1")
    runs = [peer.start("cat a; bin/tool; test ! -e new", workspace=each) for each in copies]
    copies.append(copy(peer, copies[0], version=1))
    peer.request("POST", f"/v1/runs/{running}/cancel")
    assert len(peer.await_result(running)["changes"]) == 3
    for result in map(peer.await_result, runs):
        assert (changes(result), result["answer"]) == ({}, "1\ntool\n")
    assert look(peer, copies[-1], "cat a") == "1\n"


def test_setup_runs_again_only_in_the_copy_of_a_busy_workspace(peer):
    def run(workspace):
        script = "cat deps/link ~/.tools/one"
        events = list(peer.events(peer.start(script, workspace=workspace, setup=SETUP)))
        assert events[-1].data["answer"] == "x\ny\n"
        return any(event.type == "setup" for event in events)

    source = peer.create_workspace(PROJECT)
    assert run(source)
    assert not run(copy(peer, source))
    peer.await_text(peer.start("echo ready; sleep 600", workspace=source, setup=SETUP), "ready")
    assert run(copy(peer, source))


def test_a_copy_has_no_conversation_and_no_file_that_held_a_secret(host, peer):
    share_stub(host)
    source = peer.create_workspace(PROJECT)
    leak = f"for name in 'a', 'b': Path(name).write_text('{KEY}')\nfinish()"
    assert len(peer.run(leak, agent="claude", workspace=source)["omitted"]) == 2
    made = copy(peer, source)
    assert look(peer, made, "cat a; ls") == "1\na\nbin\n"
    for workspace, remembers in ((made, False), (source, True)):
        prompt = peer.run("finish(prompt)", agent="claude", workspace=workspace)["answer"]
        assert ("write_text" in prompt) == remembers


def test_a_copy_holds_the_history(peer):
    def add_part(workspace, after):
        return peer.request("POST", f"/v1/workspaces/{workspace}/history?after={after}", b"part")

    source = peer.create_workspace()
    add_part(source, 0).ok()
    assert add_part(copy(peer, source), 1).ok() == {"parts": 2}
    add_part(source, 2).refused(409, "conflict")


def test_only_the_owner_gets_a_copy_and_only_of_the_version_that_it_names(host, peer):
    source = peer.create_workspace()
    post_copy(host.invite("other"), source).refused(404, "not_found")
    assert "version 1, not 2" in post_copy(peer, source, version=2).refused(
        409, "workspace_changed"
    )
    for body in ({"version": "1"}, {"version": 0}, {"versoin": 1}):
        post_copy(peer, source, **body).refused(400, "bad_request")
    assert len(peer.get("/v1/workspaces").ok()["workspaces"]) == 1
    post_copy(peer, source, version=1).ok(201)


def test_a_copy_that_is_over_the_peers_share_is_refused_and_leaves_nothing(host, peer):
    source = peer.create_workspace({"a": "x" * 2_000_000})
    host.cli("limit", "--disk-bytes", "6MB")
    post_copy(peer, source).refused(507, "disk_full")
    assert [path.name for path in host.state.glob("workspaces/*")] == [source]
    host.cli("limit", "--disk-bytes", "10MB")
    copy(peer, source)


def test_a_stored_copy_with_a_base_goes_on(make_host):
    """Never make tests/fixtures/workspace-2 anew."""
    host = make_host()
    shutil.copytree(ROOT / "tests/fixtures/host-2", host.state)
    (folder,) = host.state.glob("workspaces/*")
    shutil.rmtree(folder)
    shutil.copytree(ROOT / "tests/fixtures/workspace-2", folder)
    laptop = Peer(host.start(), "laptop", {"invite": None, "pin": None, "token": "fixture-token"})
    for workspace in (copy(laptop, folder.name), folder.name):
        patch = laptop.run("rm *", workspace=workspace)["patch"]
        assert "-in the base\n" in patch and "-in its own pack\n" in patch


@pytest.fixture
def host_with_reflinks(make_host, tmp_path):
    if os.geteuid() != 0 or not shutil.which("mkfs.xfs"):
        pytest.skip("making an XFS disk needs root and mkfs.xfs")
    host, image = make_host(), tmp_path / "disk"
    host.state.mkdir()
    subprocess.run(["sh", "-c", f"truncate -s 4G {image} && mkfs.xfs -q {image}"], check=True)
    if subprocess.run(["mount", "-o", "loop", image, host.state]).returncode:
        pytest.skip("this machine cannot mount an XFS disk")
    try:
        host.start().cli("share", "shell")
        yield host
    finally:
        host.stop()
        subprocess.run(["umount", "--lazy", host.state], check=True)
        image.unlink()


@pytest.mark.long
def test_with_reflinks_eight_runs_take_little_more_disk_than_one(host_with_reflinks):
    host = host_with_reflinks
    peer = host.invite()

    def used():
        subprocess.run(["sync", "--file-system", host.state], check=True)
        return shutil.disk_usage(host.state).used

    empty = used()
    source = peer.create_workspace(PROJECT | BALLAST)
    one = used() - empty
    script = "touch -r a /tmp/time; echo 2 > a; touch -r /tmp/time a; echo ready; sleep 600"
    peer.await_text(peer.start(script, workspace=source), "ready")
    for _ in range(7):
        script = "cat a; python3 -c \"import os; os.rename('bin', 'moved')\""
        result = peer.run(script, workspace=copy(peer, source), check="echo 3 > a")
        assert (result["answer"], len(changes(result))) == ("1\n", 2)
    assert used() - empty < 1.2 * one
