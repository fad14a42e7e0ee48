"""Whatever a host sends, apply stays inside the project and off what was not sent."""

import pytest

from support.fake_host import edits_file
from support.trees import Link, read_tree, write_tree

pytest_plugins = ["support.client_fixtures"]

NEW, FINE = (None, b"evil\n"), {"fine": (None, b"fine\n")}
PROJECT = {
    "a": "1\n",
    ".env": "SECRET=1\n",
    ".gitignore": "ignored\n",
    "ignored": "mine\n",
    ".git": "gitdir: store\n",
    "store/HEAD": "",
    "out": Link("../outside"),
    "alias": Link("../outside/file"),
}
ATTACKS = {
    "parent": {"../outside/new": NEW},
    "inner parent": {"sub/../../outside/new": NEW},
    "absolute": {"{outside}/new": NEW},
    "empty part": {"sub//a": NEW},
    "the top": {".": NEW},
    "git": {"sub/.git/hooks/pre-commit": NEW},
    "git in capitals": {".GIT/config": NEW},
    "git's short name": {"git~1/config": NEW},
    "git as HFS+ reads it": {".g\u200cit/config": NEW},
    "the .git file": {".git": (b"gitdir: store\n", b"gitdir: evil\n")},
    "git's folder by another name": {"store/hooks/pre-commit": NEW},
    "the stage": {".guestroom-apply-1/a": NEW},
    "through the user's link": {"out/new": NEW},
    "changing through it": {"out/file": (b"safe\n", b"evil\n")},
    "onto the user's link": {"alias": (b"safe\n", b"evil\n")},
    "through its own link": {"b": (None, Link("../outside")), "b/new": NEW},
    "adding over a secret": {".env": NEW},
    "changing a guessed secret": {".env": (b"SECRET=1\n", b"evil\n")},
    "deleting a guessed secret": {".env": (b"SECRET=1\n", None)},
    "a folder over a secret": {".env/a": NEW},
    "changing an ignored file": {"ignored": (b"mine\n", b"evil\n")},
    "a link with a NUL": {"b": (None, Link("a\0b"))},
}


@pytest.fixture
def victim(stranger):
    stranger.write(PROJECT)
    write_tree(stranger.folder / "outside", {"file": "safe\n"})
    return stranger


def everything(client):
    files = read_tree(client.folder)
    return {path: files[path] for path in files if not path.startswith("state/")}


def test_the_fake_hosts_harmless_edits_are_applied(victim, fake_host):
    fake_host.edits = edits_file(FINE | {"a": (b"1\n", b"2\n")})
    victim.run("hi", "--apply")
    assert (victim.tree()["fine"], victim.tree()["a"]) == (b"fine\n", b"2\n")


@pytest.mark.parametrize("attack", ATTACKS)
def test_hostile_edits_are_refused_whole(victim, fake_host, attack):
    outside = victim.folder / "outside"
    changes = {path.format(outside=outside): edit for path, edit in ATTACKS[attack].items()}
    fake_host.edits = edits_file(FINE | changes)
    before = everything(victim)
    result = victim.run("hi", "--apply", code=1)
    assert result["apply"]["error"]["code"] in ("unsafe_path", "conflict")
    victim.cli("apply", "--markers", code=1)
    assert everything(victim) == before and not (victim.project / "sub").exists()


def test_a_deletion_through_a_link_deletes_nothing(victim, fake_host):
    fake_host.edits = edits_file({"out/file": (b"safe\n", None)})
    before = everything(victim)
    victim.run("hi", "--apply")
    assert everything(victim) == before


def test_an_included_secret_can_be_edited(victim, fake_host):
    fake_host.edits = edits_file({".env": (b"SECRET=1\n", b"SECRET=2\n")})
    victim.run("hi", "--apply", "--include", ".env")
    assert victim.tree()[".env"] == b"SECRET=2\n"


def test_a_state_folder_inside_the_project_is_not_written(stranger, fake_host):
    fake_host.edits = edits_file({"state/client/new": NEW})
    said = stranger.cli("run", "shell", "hi", "--apply", cwd=stranger.folder, code=1).said
    assert "guestroom's own" in said and not (stranger.state / "client/new").exists()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda whole: whole[:-5],
        lambda whole: whole.replace(b"fine\n", b"evil\n"),
        lambda whole: whole[:8] + b"\x63" + whole[9:],
    ],
    ids=["cut", "wrong hash", "newer"],
)
def test_damaged_edits_change_nothing(stranger, fake_host, spoil):
    fake_host.edits = spoil(edits_file(FINE))
    stranger.run("hi", "--apply", code=1)
    assert stranger.tree() == {}


def test_a_runs_id_cannot_name_a_path_or_replace_earlier_edits(stranger, fake_host):
    fake_host.edits = edits_file(FINE)
    stranger.run("hi")
    fake_host.edits = edits_file({"other": NEW})
    stranger.run("hi")
    assert len(list(stranger.memory().glob("edits-*"))) == 2
    fake_host.result = {"id": "../../hosts.json"}
    assert "no proper id" in stranger.cli("run", "shell", "hi", code=1).said
