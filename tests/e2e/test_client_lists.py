"""The lists of files that a peer reads: long ones, repeated ones, and hazards."""

import pytest

from support.client import paths
from support.fake_host import edits_file

pytest_plugins = ["support.client_fixtures"]


def added(names):
    return {name: (None, b"") for name in names}


@pytest.mark.parametrize("packages, files", [(1, 600), (150, 4), (25, 101)])
def test_a_crowded_folder_is_one_line_and_hides_no_other_edit(stranger, fake_host, packages, files):
    bulk = [f"web/node_modules/p{p}/{f}.js" for p in range(packages) for f in range(files)]
    fake_host.edits = edits_file(added([*bulk, "web/src/new.c", "web/.envrc", "z"]))
    folder = "web/node_modules/" + ("p0/" if packages == 1 else "")
    for command in (["run", "shell", "hi"], ["apply"], ["run", "--dry-run"], ["undo"]):
        said = stranger.cli(*command).said
        assert f"{folder}  {len(bulk):,} files" in said and "web/src/new.c" in said
        assert len(said.splitlines()) < 25
    assert "web/.envrc  (" in stranger.cli("diff").stderr.decode()
    whole = stranger.json("diff")
    assert (len(whole["changes"]), len(whole["hazards"])) == (len(bulk) + 3, len(bulk) + 1)


def test_a_list_of_a_hundred_is_whole_and_a_rare_change_stands_out(stranger, fake_host):
    fake_host.edits = edits_file(added(f"src/{i}" for i in range(100)))
    assert stranger.cli("run", "shell", "hi").said.count("added     src/") == 100
    fake_host.edits = edits_file(added(map(str, range(200))) | {"150.c": (b"", None)})
    said = stranger.cli("run", "shell", "hi").said
    assert "added     ./  200 files" in said and "deleted   150.c" in said


def test_what_is_held_back_is_said_once_and_again_when_it_changes(client):
    def said():
        return client.cli("run", "shell", "true").said

    client.write({".env": "A=1\n"})
    assert paths(client.run("true")["held_back"]) == [".env"]
    assert ".env" in said() and "Held back" not in said()
    assert paths(client.run("true")["held_back"]) == [".env"]
    assert "Held back" in client.cli("run", "--dry-run").said
    (client.project / ".env").unlink()
    assert "Held back" not in said()
    client.write({".env": "A=1\n"})
    assert ".env" in said()
    client.write({"web/.env": "A=1\n"})
    assert "web/.env" in said()


def test_a_package_json_that_cannot_be_read_is_a_hazard(stranger, fake_host):
    script = b'"scripts": {"postinstall": "b"}}'
    unread = {
        "bom": b"\xef\xbb\xbf{" + script,
        "nul": b'{"a": "\\u0000", ' + script,
        "surrogate": b'{"a": "\\ud800", ' + script,
        "dense": b'{"scripts": {"a": [' + b"{}," * 400000 + b'{}], "postinstall": "b"}}',
    }
    changes = {f"{name}/package.json": (b"{}", text) for name, text in unread.items()}
    harmless = {"plain/package.json": (b"{", b'{"a": 1}'), "gone/package.json": (b"{", None)}
    fake_host.edits = edits_file(changes | harmless)
    assert paths(stranger.run("hi")["hazards"]) == sorted(changes)
