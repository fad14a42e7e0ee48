"""Copies of workspaces, as a peer asks for them and as they lie on the host."""

import os

# With the pack's copy of it, this makes a workspace large.
BALLAST = {"ballast": b"\1" * (33 << 20)}


def post_copy(peer, workspace, **fields):
    return peer.request("POST", f"/v1/workspaces/{workspace}/copy", fields or None)


def copy(peer, workspace, **fields):
    return post_copy(peer, workspace, **fields).ok(201)["id"]


def changes(result):
    assert result["status"] == "succeeded", result["error"]
    return {change["path"]: change["change"] for change in result["changes"]}


def look(peer, workspace, script):
    """What a script prints. It must leave the workspace as it was."""
    result = peer.run(script, workspace=workspace)
    assert changes(result) == {}
    return result["answer"]


def disk_bytes(folder):
    """As du counts: a file with several names once."""
    paths = (os.path.join(top, name) for top, a, b in os.walk(folder) for name in a + b)
    return sum({stat.st_ino: stat.st_blocks * 512 for stat in map(os.lstat, paths)}.values())


def charged_bytes(peer):
    return sum(each["bytes"] for each in peer.get("/v1/workspaces").ok()["workspaces"])
