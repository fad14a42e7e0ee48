"""Projects that are kept between runs."""

import random

from support.peer import multipart
from support.trees import tar_of
from support.waiting import wait_until

NOISE = {"noise": random.Random(0).randbytes(1 << 20)}


def changes(result):
    return {change["path"]: change["change"] for change in result["changes"]}


def listed(peer):
    return {workspace["id"] for workspace in peer.get("/v1/workspaces").ok()["workspaces"]}


def test_each_runs_changes_are_relative_to_what_it_found(host, peer):
    workspace = peer.create_workspace({"a": "1\n"})
    first = peer.run("echo 2 >> a; echo b > b", workspace=workspace)
    assert changes(first) == {"a": "modified", "b": "added"}
    host.stop()
    host.start()
    second = peer.run("cat a; rm b", workspace=workspace)
    assert (second["answer"], changes(second)) == ("1\n2\n", {"b": "deleted"})
    assert (first["workspace_version"], second["workspace_version"]) == (2, 3)
    assert changes(peer.run("true", workspace=workspace)) == {}


def test_a_project_is_sent_raw_or_in_a_form_and_replaced_whole(peer):
    body, headers = multipart({"project": tar_of({"old": ""})})
    workspace = peer.request("POST", "/v1/workspaces", body, headers).ok(201)["id"]
    assert (
        peer.request("PUT", f"/v1/workspaces/{workspace}", tar_of({"new": ""})).ok()["version"] == 2
    )
    assert peer.run("ls", workspace=workspace)["answer"] == "new\n"


def test_a_stale_version_is_refused(peer):
    workspace = peer.create_workspace()
    assert peer.run("true", workspace=workspace, workspace_version=1)["status"] == "succeeded"
    reply = peer.post_run("true", workspace=workspace, workspace_version=1)
    assert "version 2, not 1" in reply.refused(409, "workspace_changed")
    reply = peer.request("PATCH", f"/v1/workspaces/{workspace}", b"x", {"If-Match": '"1"'})
    reply.refused(409, "workspace_changed")
    assert peer.get(f"/v1/workspaces/{workspace}").ok()["version"] == 2


def test_a_workspace_serves_one_thing_at_a_time(peer):
    workspace = peer.create_workspace()
    path = f"/v1/workspaces/{workspace}"
    run = peer.start("sleep 600", workspace=workspace)
    peer.post_run("true", workspace=workspace).refused(409, "workspace_in_use")
    for method in ("PUT", "PATCH", "DELETE"):
        peer.request(method, path, tar_of({})).refused(409, "workspace_in_use")
    peer.request("POST", f"/v1/runs/{run}/cancel").ok()
    assert peer.run("true", workspace=workspace)["status"] == "succeeded"


def test_half_an_upload_is_neither_kept_nor_run_on(host, peer):
    workspace = peer.create_workspace()
    path, folder = f"/v1/workspaces/{workspace}", host.state / "workspaces" / workspace
    (folder / "conversation").mkdir()
    peer.request("PUT", path, tar_of(NOISE)[:9000]).refused(422, "archive_corrupt")
    assert [peer.get(path).ok()[field] for field in ("version", "bytes")] == [0, 0]
    assert [entry.name for entry in folder.iterdir()] == ["conversation"]
    assert "PUT" in peer.post_run("true", workspace=workspace).refused(409, "workspace_changed")
    assert peer.request("PUT", path, tar_of({"a": ""})).ok()["version"] == 2
    assert peer.run("ls", workspace=workspace)["answer"] == "a\n"


def test_a_refused_or_deleted_workspace_leaves_nothing(host, peer):
    peer.request("POST", "/v1/workspaces", b"no archive" * 99).refused(422, "archive_format")
    workspace = peer.create_workspace()
    assert [path.name for path in host.state.glob("workspaces/*")] == [workspace]
    assert peer.request("DELETE", f"/v1/workspaces/{workspace}").status == 204
    assert list(host.state.glob("workspaces/*")) == [] and listed(peer) == set()


def test_idle_workspaces_expire_but_not_one_in_use(host, peer):
    idle, busy = peer.create_workspace(), peer.create_workspace()
    peer.await_text(peer.start("echo ready; sleep 600", workspace=busy), "ready")
    host.cli("limit", "--keep-seconds", "1")
    wait_until(lambda: listed(peer) == {busy})
    assert "expired" in peer.post_run("true", workspace=idle).refused(404, "not_found")


def test_a_revoked_peers_projects_and_results_are_removed(host, peer):
    peer.run("true", workspace=peer.create_workspace())
    kept = host.invite("other").create_workspace()
    host.cli("revoke", peer.name)
    wait_until(lambda: not list(host.state.glob("results/*")))
    assert [path.name for path in host.state.glob("workspaces/*")] == [kept]


def test_the_longest_idle_workspace_makes_room_and_then_the_answer_is_507(host, peer):
    first, second = peer.create_workspace(NOISE), peer.create_workspace(NOISE)
    size = peer.get(f"/v1/workspaces/{first}").ok()["bytes"]
    host.cli("limit", "--disk-bytes", size * 5 // 2)
    peer.run("true", workspace=first)
    third = peer.create_workspace(NOISE)
    assert listed(peer) == {first, third} and second not in listed(peer)

    large = {name: NOISE["noise"] for name in "abc"}
    assert "no room" in peer.post_run("true", large).refused(507, "disk_full")
    assert host.leftovers() == [] and listed(peer) == {first, third}
