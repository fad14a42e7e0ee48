"""Every later build must open tests/fixtures/client-1: a peer's state as the first format has it.

It was left by `run shell 'echo 1 >> a; rm b' --apply` on a = "0", b = "0" (mode 600), c = "0", and
then `run shell 'echo 2 > d'`. Never make it anew: add a folder for each new format.

client-2 adds two files. `run shell 'rm d/a' --apply` saved the attributes of d (mode 750) and of
d/a = "0" (user.tag = "kept"), and a `run` that was killed left pending-run.json.

project-2 has the second format of project.json. On a = "0", two scripts each added a line and were
applied. Then `echo 3 > b` was continued with `echo done; echo 4 >> b`, and not applied.
"""

import json
import os
import shutil

import pytest

from support.host import ROOT
from support.trees import read_tree

pytest_plugins = ["support.client_fixtures"]

FIXTURE = ROOT / "tests" / "fixtures" / "client-1"


@pytest.fixture
def veteran(stranger, fake_host):
    """The names in the state depend on the project's path and the host's URL: a run shows them."""
    stranger.run("true")
    (mirror,) = stranger.memory().glob("mirror-*")
    shutil.copytree(FIXTURE / "project", stranger.memory(), dirs_exist_ok=True)
    shutil.copy(FIXTURE / "mirror", mirror)
    stranger.write({"a": "0\n1\n", "c": "0\n"})
    return stranger


def test_joined_hosts_are_still_known(client):
    shutil.copy(FIXTURE / "hosts.json", client.state / "client")
    (host,) = client.json("hosts")["hosts"]
    assert (host["name"], host["url"]) == ("first", "https://127.0.0.1:17943")


def test_an_old_apply_is_undone_and_old_edits_are_applied(veteran):
    veteran.cli("undo")
    veteran.cli("apply")
    assert veteran.tree() == {"a": b"0\n", "b": b"0\n", "c": b"0\n", "d": b"2\n"}
    assert (veteran.project / "b").stat().st_mode & 0o777 == 0o600


def test_an_old_cache_still_saves_the_upload(veteran, fake_host):
    sent = veteran.run("true", "--host", fake_host.url)["sent"]
    assert (sent["files"], sent["deleted"]) == (0, 1)


@pytest.mark.parametrize("pattern", ["hosts.json", "project.json", "mirror-*"])
def test_a_newer_format_is_refused_untouched(veteran, fake_host, pattern):
    (file,) = veteran.state.rglob(pattern)
    newer = file.read_bytes().replace(b'"format":1', b'"format":3')
    file.write_bytes(newer.replace(b"GRMIRROR\1", b"GRMIRROR\2"))
    before = read_tree(veteran.state)
    assert veteran.run("true", "--host", fake_host.url, code=1)["error"]["code"] == "newer_format"
    assert read_tree(veteran.state) == before


def test_saved_attributes_and_a_pending_run_still_open(stranger, fake_host):
    stranger.run("true")
    shutil.copytree(FIXTURE.with_name("client-2"), stranger.memory(), dirs_exist_ok=True)
    stranger.cli("undo")
    assert os.getxattr(stranger.project / "d/a", "user.tag") == b"kept"
    # The folder was root's, and a group that can't be restored leaves its rights to no other.
    assert (stranger.project / "d").stat().st_mode & 0o777 == (0o700 if os.geteuid() else 0o750)

    file = stranger.memory() / "pending-run.json"
    pending = json.loads(file.read_text())
    file.write_text(json.dumps(pending | {"host": fake_host.url}))
    fake_host.answer = lambda _: {"id": "found", "status": "cancelled"}
    assert stranger.json("cancel")["id"] == "found"
    lookup, cancel = fake_host.requests[-2:]
    assert (lookup[2]["Idempotency-Key"], lookup[3]) == (pending["key"], b"{}")
    assert cancel[1] == "/v1/runs/found/cancel"


def test_the_second_format_keeps_its_applies_and_edits(stranger, fake_host):
    stranger.run("true")
    shutil.copytree(FIXTURE.with_name("project-2"), stranger.memory(), dirs_exist_ok=True)
    stranger.write({"a": "0\n1\n2\n"})
    for command in ("undo", "undo", "apply"):
        stranger.cli(command)
    assert stranger.tree() == {"a": b"0\n", "b": b"3\n4\n"}
