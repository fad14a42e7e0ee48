"""A project that the host has is not sent again from another folder."""

import os

import pytest

from support.trees import write_tree

pytest_plugins = ["support.client_fixtures"]


@pytest.mark.parametrize("expired", [False, True])
def test_a_second_checkout_sends_only_what_differs(client, expired):
    files = {f"src/{number}": os.urandom(10_000) for number in range(100)}
    client.write({**files, ".gitignore": "built\n", ".env": "KEY=1\n", "only-first": "1"})
    first = client.run("touch built ~/cached", "--include", ".env")
    if expired:
        client.peer.request("DELETE", f"/v1/workspaces/{first['workspace']}")

    other = write_tree(client.folder / "other", {**files, "src/0": "new\n", ".env": "KEY=1\n"})
    second = client.run("ls -A; cat src/0; [ ! -e ~/cached ]", cwd=other)
    assert second["answer"] == "src\nnew\n"
    assert (second["sent"]["bytes"] < first["sent"]["bytes"] / 100) != expired
    assert second["workspace"] != first["workspace"]
    assert expired or client.run("ls built only-first")["sent"]["files"] == 0
