"""Every later build must open tests/fixtures/client-1: a peer's state as the first format has it.

It was left by `run shell 'echo 1 >> a; rm b' --apply` on a = "0", b = "0" (mode 600), c = "0", and
then `run shell 'echo 2 > d'`. Never make it anew: add a folder for each new format.
"""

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
    newer = file.read_bytes().replace(b'"format":1', b'"format":2')
    file.write_bytes(newer.replace(b"GRMIRROR\1", b"GRMIRROR\2"))
    before = read_tree(veteran.state)
    assert veteran.run("true", "--host", fake_host.url, code=1)["error"]["code"] == "newer_format"
    assert read_tree(veteran.state) == before
