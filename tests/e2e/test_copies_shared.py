"""Copies of a large workspace, whose files are hard links that no run may write to."""

import shutil

import pytest

from support.copies import BALLAST, changes, charged_bytes, copy, disk_bytes, look
from support.jails import linux_only
from support.stubs import share_stub, write_program
from support.trees import delta_of, tar_of

pytestmark = linux_only

FILES = {
    **{name: f"{name}\n" for name in ("a", "b", "c", "d", "e", "one/x", "one/deep/y")},
    **{f"{folder}/x": "x\n" for folder in ("two", "three", "four", "five")},
    ".gitignore": "deps/\n",
    ".claude/settings.json": '{"hooks": {}, "permissions": {"deny": ["Read(a)"]}}',
}
PROJECT = FILES | BALLAST
EVERY_KIND_OF_WRITE = """set -e
echo more >> a; chmod +x b; rm c; mkdir c; echo new > c/new; ln d hard; echo more >> hard
touch -r e /tmp/time; echo E > e; touch -r /tmp/time e
rm -r one; mkdir -p one/deep; echo z > one/deep/z
rm -r two; echo file > two; mv three moved; rm -r four; ln -s / four
echo y > five/y; mkfifo five/fifo; mkdir -p locked/in; echo x > locked/in/x
chmod 0 five/x five locked/in locked ."""


def tree_of(host, workspace):
    return host.state / "workspaces" / workspace / "project"


def files_of(host, workspace):
    paths = [path for path in tree_of(host, workspace).rglob("*") if path.is_file()]
    return {
        path: (path.stat().st_mode, path.stat().st_mtime_ns, path.read_bytes()) for path in paths
    }


@pytest.fixture
def host(make_host):
    host = make_host(unprivileged=True).start()
    host.cli("share", "shell")
    return host


@pytest.fixture
def twins(host, peer):
    """An upload, and two copies of it that share their files."""
    source = peer.create_workspace(PROJECT)
    first, second = copy(peer, source), copy(peer, source)
    if not (tree_of(host, first) / "a").samefile(tree_of(host, second) / "a"):
        assert not list(host.state.glob("workspaces/*/project.shared"))
        pytest.skip("this machine has reflinks, or its jails can have no overlay")
    return source, first, second


@pytest.mark.parametrize("jail", ["on", "off"])
def test_a_run_gives_the_same_edits_as_on_a_disk_and_reaches_no_other_copy(host, peer, twins, jail):
    source, first, second = twins
    before = files_of(host, second)
    host.cli("policy", "--jail", jail)
    script = EVERY_KIND_OF_WRITE.replace("/tmp/", "$TMPDIR/")
    plain, shared = (peer.run(script, workspace=each) for each in (source, first))
    assert len(changes(shared)) == 18
    assert (shared["patch"], shared["omitted"]) == (plain["patch"], plain["omitted"])
    listing = "find . -printf '%p %y %m\\n' | sort"
    assert look(peer, first, listing) == look(peer, source, listing)
    assert files_of(host, second) == before
    assert (tree_of(host, first) / "ballast").stat().st_nlink == (2 if jail == "on" else 1)
    host.await_tidy()


def test_setup_git_the_check_and_hidden_files_work_and_reach_no_other_copy(host, peer, twins):
    _, first, second = twins
    before = files_of(host, second)
    fields = {"setup": "echo setup >> a", "check": "cat a; echo check >> b", "git": {"history": 0}}
    result = peer.run("echo agent >> a; git commit -qm mine a", workspace=first, **fields)
    assert (changes(result), result["commits"]) == ({"a": "modified"}, 1)
    assert result["check"]["output"] == "a\nsetup\nagent\n"
    share_stub(host)
    program = "Path('c').write_text('new'); finish(Path('.claude/settings.json').read_text())"
    result = peer.run(program, agent="claude", workspace=first, policy={"shell": False})
    assert changes(result) == {"c": "modified"} and "hooks" not in result["answer"]
    assert any("git mv" in notice for notice in result["notices"])
    assert look(peer, first, "cat b .claude/*") == "b\n" + FILES[".claude/settings.json"]
    assert files_of(host, second) == before


def test_an_upload_reaches_no_other_copy_and_a_whole_one_ends_the_sharing(host, peer, twins):
    _, first, second = twins
    before = files_of(host, second)
    path = f"/v1/workspaces/{first}"
    peer.request("PATCH", path, delta_of(tar_of({"a": "delta\n"}), ["b"])).ok()
    assert look(peer, copy(peer, first), "cat a c; test ! -e b") == "delta\nc\n"
    assert peer.request("PUT", path, tar_of({"one/x": ""})).ok()["bytes"] < 100_000
    rename = "python3 -c \"import os; os.rename('one', 'other')\""
    assert len(changes(peer.run(rename, workspace=first))) == 2
    assert files_of(host, second) == before
    assert "cross-device" in peer.run(rename, workspace=second)["answer"]


def test_a_copy_that_comes_or_goes_is_no_change_to_the_others(host, peer, twins):
    source, _, _ = twins
    assert peer.run("mkdir deps; echo x > deps/x", workspace=source)["omitted"]
    first, second = copy(peer, source), copy(peer, source)
    peer.request("DELETE", f"/v1/workspaces/{copy(peer, first)}")
    assert (tree_of(host, first) / "deps/x").samefile(tree_of(host, second) / "deps/x")
    result = peer.run("cat deps/x", workspace=first)
    assert (result["answer"], changes(result), result["omitted"]) == ("x\n", {}, [])


def test_eight_runs_take_under_twice_the_disk_of_one_and_are_charged_for_it(host, peer, twins):
    for workspace in twins:
        peer.request("DELETE", f"/v1/workspaces/{workspace}")
    source = peer.create_workspace(PROJECT)
    one = disk_bytes(host.state / "workspaces")
    script = "echo mine >> a; chmod 0 .; echo ready; sleep 600"
    runs = [peer.start(script, workspace=source)]
    peer.await_text(runs[0], "ready")
    copies = [copy(peer, source) for _ in range(7)]
    runs += [peer.start(script, workspace=each) for each in copies]
    for run in runs:
        peer.await_text(run, "ready")
        assert disk_bytes(host.state / "workspaces") < 1.6 * one
        peer.request("POST", f"/v1/runs/{run}/cancel")
        assert " a\n+mine\n" in peer.await_result(run)["patch"]
    for gone in (source, *copies[:-1]):
        assert disk_bytes(host.state / "workspaces") * 0.99 < charged_bytes(peer) < 2.1 * one
        peer.request("DELETE", f"/v1/workspaces/{gone}")
    assert charged_bytes(peer) == pytest.approx(one, rel=0.01)


def test_a_crash_in_a_run_costs_only_its_own_workspace(host, peer, twins):
    _, first, second = twins
    peer.await_text(peer.start("echo more >> a; echo ready; sleep 600", workspace=first), "ready")
    host.kill()
    host.start()
    peer.post_run("true", workspace=first).refused(409, "workspace_changed")
    assert look(peer, second, "cat a") == "a\n"
    host.await_tidy()


def test_with_an_older_bubblewrap_each_tree_has_files_of_its_own(host, peer, twins):
    source, first, second = twins
    older = f"""#!/bin/sh
        ! grep -qa -- --overlay /proc/self/fd/$2 || {{ echo Unknown option >&2; exit 1; }}
        exec {shutil.which("bwrap")} "$@"
    """
    host.stop()
    host.env["GUESTROOM_BWRAP"] = str(write_program(host.folder / "older" / "bwrap", older))
    host.start()
    for workspace in (first, copy(peer, source), copy(peer, second)):
        result = peer.run("echo more >> a", workspace=workspace, check="echo check >> b")
        assert changes(result) == {"a": "modified"} and result["check"]["passed"]
        assert (tree_of(host, workspace) / "ballast").stat().st_nlink == 1
    assert look(peer, second, "cat a b") == "a\nb\n"


def test_a_copy_with_files_of_its_own_can_rename_a_folder(peer, twins):
    _, shared, _ = twins
    rename = 'python3 -c \'import os; os.rename("one", "other")\''
    own = copy(peer, shared, own_files=True)
    assert peer.run(rename, workspace=own)["status"] == "succeeded"
    assert peer.run(rename, workspace=shared)["status"] == "failed"
