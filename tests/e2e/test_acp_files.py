"""`guestroom acp`: the files that a prompt mentions, and the edits that a turn offers."""

import base64
import json

import pytest

from support.editor import HAS_SCHEMA, Editor, calls_in, updates_in
from support.fake_host import edits_file
from support.stubs import share_stub
from support.trees import Executable, Link, write_tree

pytest_plugins = ["support.client_fixtures"]
pytestmark = HAS_SCHEMA

LINES = "".join(f"{number}\n" for number in range(1, 10))
PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\nwalrus\n"
# It says its prompt, and the attachments that the prompt names.
ECHO = """
    import re
    prompt = prompt.split("now says:")[-1].lstrip()
    paths = map(Path, re.findall(r"/\\S*attachments/\\S+", prompt))
    files = {path.name: path.read_text() for path in paths}
    finish("=" + json.dumps([prompt, files]))
"""


@pytest.fixture
def editor(client):
    with Editor(client, "shell") as editor:
        editor.open()
        yield editor


def link(uri):
    return {"type": "resource_link", "name": "x", "uri": uri}


def embedded(uri, **content):
    return {"type": "resource", "resource": {"uri": uri, **content}}


def words_in(call):
    return "".join(part["content"]["text"] for part in call["content"] if part["type"] == "content")


def test_a_mention_is_named_attached_or_kept_home(stranger, host):
    share_stub(host, ECHO)
    stranger.join(host.invite().invite)
    outside = write_tree(stranger.folder / "outside", {"log.txt": "heron", "k.pem": PRIVATE_KEY})
    stranger.write(
        {"a b.c": "one\r\n", "C#.md": "", "src/x.c": "x\ny\n", ".guestroomignore": "own/"}
    )
    inside = stranger.project.as_uri()

    def send(*blocks):
        shown, _, echo = editor.turn("See", blocks=blocks).rpartition('=["')
        prompt, files = json.loads(f'["{echo}'.splitlines()[0])
        return shown, prompt, files

    with Editor(stranger, "claude") as editor:
        editor.open()
        _, prompt, files = send(
            embedded(f"{inside}/a%20b.c", text="one\n"),
            link(f"{inside}/C#.md"),
            embedded(f"{inside}/src/", text="x\ny\n"),
            link("https://example.com/a"),
            embedded(f"{inside}/src/x.c?symbol=y#L2:2", text="y"),
        )
        assert prompt == "See a b.c C#.md src https://example.com/a src/x.c#L2:2:\n```\ny\n```\n"

        shown, prompt, files = send(
            embedded(f"{inside}/src/x.c", text="unsaved"),
            link((outside / "log.txt").as_uri()),
            embedded("zed:///agent/data.bin", blob=base64.b64encode(b"\0\1").decode()),
        )
        assert files == {"x.c": "unsaved", "log.txt": "heron", "data.bin": "\0\1"}
        assert "`src/x.c`: your unsaved version" in shown and f"`{outside}/log.txt`" in shown
        assert str(stranger.folder) not in prompt

        stranger.write({".env": "walrus", "own/notes": "walrus", "alias": Link(".env")})
        secrets = [
            embedded(f"{inside}/.env", text="walrus"),
            embedded(f"{inside}/alias", text="walrus"),
            embedded(f"{inside}/own/notes#L1:1", text="walrus"),
            embedded(f"{inside}/new/.env", text="walrus"),
            embedded(f"{inside}/.git/config", text="walrus"),
            link((outside / "k.pem").as_uri()),
            link(outside.as_uri()),
            link((outside / "missing").as_uri()),
        ]
        shown, prompt, files = send(*secrets)
        assert "walrus" not in prompt + str(files) and "**Not sent**" in shown
        assert prompt.count("(which was not sent to you)") == len(secrets)
    with Editor(stranger, "claude", "--include", ".env") as editor:
        editor.open()
        assert send(embedded(f"{inside}/.env", text="walrus 2"))[2] == {"env": "walrus 2"}


def test_edits_are_one_offer_and_land_through_apply(client, editor):
    client.write({"a": LINES, "gone": "1\n", "tool": "1\n", ".gitignore": "*.log\n", ".env": "A=1"})
    before = client.tree()
    editor.start(
        "sed -i 1s/1/one/ a; rm gone; chmod +x tool; ln -s a link; printf '\\0' > data;"
        "touch b.log; seq 300000 > large; echo x > .envrc"
    )
    request = editor.await_request()
    call = request["params"]["toolCall"]
    diffs = [part for part in call["content"] if part["type"] == "diff"]
    assert [(diff["path"], diff["oldText"], diff["newText"]) for diff in diffs] == [
        (f"{client.project}/.envrc", None, "x\n"),
        (f"{client.project}/a", LINES, f"one{LINES[1:]}"),
    ]
    for words in ("`.envrc`: ", "deleted `gone`", "`tool`: executable", "`link`: a link to a"):
        assert words in words_in(call)
    assert "not UTF-8 text" in words_in(call) and "`guestroom diff` shows" in words_in(call)
    assert "`b.log`" in editor.text and "`.env`" in editor.text and client.tree() == before

    client.write({"a": LINES + "mine\n"})
    editor.choose(request, "apply")
    assert "result" in editor.finish() and "merged `a`" in editor.text
    tree = client.tree()
    assert tree["a"] == f"one{LINES[1:]}mine\n".encode() and "gone" not in tree
    assert (tree["tool"], tree["link"]) == (Executable(b"1\n"), Link("a"))
    assert "Took the apply back" in editor.turn("/undo")
    assert client.tree() == before | {"a": f"{LINES}mine\n".encode()}


def test_an_offer_of_many_files_is_bounded(client, editor):
    editor.turn("for n in $(seq 400); do echo $n > $n; done", "apply")
    (call,) = calls_in(editor.seen)
    assert len(call["locations"]) == 100 and "and 100 others" in words_in(call)
    assert len(client.tree()) == 400


def test_refused_edits_are_kept_for_the_next_turn_until_they_are_discarded(client, editor):
    assert "Nothing was applied" in editor.turn("echo 1 > a", "keep")
    assert calls_in(editor.seen)[0]["status"] == "failed"
    (listed,) = updates_in(editor.seen, "available_commands_update")
    assert [each["name"] for each in listed["availableCommands"]] == [
        "diff",
        "apply",
        "discard",
        "undo",
    ]
    assert "1 change not applied yet" in editor.turn("test -e a")
    editor.turn("echo 2 > b", "no such option")
    editor.turn("/diff")
    assert len(calls_in(editor.seen)[0]["locations"]) == 2 and client.tree() == {}
    editor.start("/apply a")
    assert "guestroom apply --help" in editor.finish()["error"]["message"]
    assert "Discarded 2 changes" in editor.turn("/discard")
    assert "no unapplied edits" in editor.turn("/apply")
    editor.turn("test ! -e a && echo 3 > c", "keep")
    assert "Applied 1 change" in editor.turn("/apply") and client.tree() == {"c": b"3\n"}
    client.run("touch d", "--apply")
    assert "not this session's" in editor.turn("/undo") and len(client.tree()) == 2


def test_a_conflict_changes_nothing_and_loses_nothing(client, editor):
    client.write({"a": "1\n"})
    editor.start("echo theirs > a; touch b")
    request = editor.await_request()
    client.write({"a": "mine\n"})
    editor.choose(request, "apply")
    assert "result" in editor.finish() and calls_in(editor.seen)[0]["status"] == "failed"
    assert "Nothing was changed" in editor.text and client.tree() == {"a": b"mine\n"}
    editor.turn("/apply --markers")
    assert b"mine\n=======\ntheirs\n" in client.tree()["a"]


def test_an_open_offer_can_be_cancelled_or_overtaken(client, editor):
    for answers in (True, False):
        editor.start("echo more >> a")
        request = editor.await_request()
        editor.cancel()
        if answers:
            editor.send(id=request["id"], result={"outcome": {"outcome": "cancelled"}})
        assert editor.finish()["result"] == {"stopReason": "cancelled"}
        editor.choose(request, "apply")
    editor.start("touch b")
    request = editor.await_request()
    client.cli("discard", "b")
    editor.choose(request, "apply")
    assert "result" in editor.finish() and "another command" in editor.text and not client.tree()
    editor.turn("/apply")
    assert client.tree() == {"a": b"more\nmore\n"}


def test_leave_to_always_apply_does_not_cover_edits_that_take_effect_by_themselves(client, editor):
    editor.turn("touch a", "always")
    editor.turn("touch b")
    editor.turn("echo x > .envrc", "keep")
    assert set(client.tree()) == {"a", "b"}


def test_no_path_outside_the_project_is_given_to_the_editor(stranger, fake_host):
    tool = {"name": "Edit", "state": "done"}
    fake_host.events = [("tool", tool | {"id": path, "path": path}) for path in ("a", "../a")]
    fake_host.edits = edits_file({"../a": (None, b"1\n")})
    with Editor(stranger, "shell") as editor:
        editor.open()
        editor.start("Edit")
        assert "../a" in editor.finish()["error"]["message"]
        assert ["locations" in call for call in calls_in(editor.seen)] == [True, False]
