"""guestroom.exe as a peer: several runs, part of the edits, chat, editors and broken links."""

import hashlib
import os
from pathlib import PureWindowsPath

import pytest

from support.client import Client, Pause, await_line, paths
from support.editor import HAS_SCHEMA, Editor, calls_in
from support.faults import cut_every
from support.link import Link
from windows import BUILD, NATIVE, WINE, windows_path

pytestmark = pytest.mark.skipif(NATIVE, reason="needs a Linux host")

MB = 1 << 20
LINES = "".join(f"line {number}\r\n" for number in range(1, 41))


class WindowsClient(Client):
    def __init__(self, folder):
        super().__init__(folder, BUILD / "guestroom.exe")
        self.env = {**os.environ, "GUESTROOM_HOME": windows_path(self.state)}

    def start(self, *arguments, **options):
        return super().start(*arguments, wrapper=WINE, **options)


@pytest.fixture
def link(linux_host):
    with Link(linux_host.url) as link:
        yield link


@pytest.fixture
def client(linux_host, link, tmp_path):
    invite = linux_host.cli_json("invite", "guest", "--url", link.url)["invite"]
    return WindowsClient(tmp_path / "wïndows peer").join(invite)


def test_runs_work_side_by_side_and_each_is_applied(client, linux_host):
    client.write({"noise": os.urandom(MB)})
    pause = Pause(linux_host)
    with client.start("run", "shell", f"{pause}; echo 1 > first", "--apply") as first:
        await_line(first.stdout, "ready")
        assert client.run("echo 2 > second", "--apply")["sent"]["files"] == 0
        assert len(client.json("runs")["runs"]) == 2
        pause.end()
        assert first.wait(60) == 0
    assert set(client.tree()) == {"noise", "first", "second"}


def test_an_attempt_that_passed_its_check_is_applied(client):
    client.cli("run", "shell", "echo ok > a", "--attempts", "2", "--check", "grep ok a", "--apply")
    assert client.tree() == {"a": b"ok\n"}


def test_a_detached_run_is_followed_and_resumed(client):
    run_id = client.json("run", "shell", "echo 1 > a", "--detach")["id"]
    assert client.json("follow", run_id)["status"] == "succeeded"
    assert client.run("cat a", "--resume", run_id)["answer"] == "1\n"


def test_paths_and_hunks_are_applied_discarded_and_undone(client):
    client.write({"a": LINES})
    client.run("sed -i -e 1s/line/new/ -e 40s/line/new/ a; mkdir src; touch src/b src/c d")
    assert paths(client.json("diff", "src\\")["changes"]) == ["src/b", "src/c"]
    client.cli("apply", "src\\b")
    client.cli("discard", windows_path(client.project / "d"))
    client.cli("apply", "-p", "a", input=b"y\r\nn\r\n")
    assert client.tree() == {"a": LINES.replace("line", "new", 1).encode(), "src/b": b""}
    assert paths(client.json("diff")["changes"]) == ["a", "src/c"]
    client.cli("undo")
    client.cli("undo")
    assert client.tree() == {"a": LINES.encode()}


def test_a_chat_takes_its_lines_from_a_pipe(client):
    typed = "echo é > a\r\n/apply\r\ncat a; echo 2 > b\r\n/apply\r\n/undo\r\n"
    assert "é" in client.cli("chat", "shell", input=typed.encode()).stdout.decode()
    assert client.tree() == {"a": "é\n".encode()}


@HAS_SCHEMA
def test_an_editor_is_offered_edits_under_windows_paths(client):
    client.write({"src/a": "1\r\n"})
    with Editor(client, "shell") as editor:
        editor.open(windows_path(client.project))
        editor.turn("sed -i s/1/2/ src/a", "apply")
        (diff,) = [part for part in calls_in(editor.seen)[0]["content"] if part["type"] == "diff"]
        path = PureWindowsPath(windows_path(client.project / "src/a"))
        assert (PureWindowsPath(diff["path"]), diff["newText"]) == (path, "2\r\n")
        assert client.tree() == {"src/a": b"2\r\n"}

        outside = client.folder / "log.txt"
        outside.write_text("mentioned")
        uri = PureWindowsPath(windows_path(outside)).as_uri()
        mention = {"type": "resource_link", "name": "log.txt", "uri": uri}
        assert "mentioned" in editor.turn("cat ~/attachments/log.txt #", blocks=[mention])


def test_transfers_go_on_after_cuts(client, link):
    big = os.urandom(4 * MB)
    client.write({"big": big})
    cuts = cut_every(link, MB, upward=True)
    assert hashlib.sha256(big).hexdigest() in client.run("sha256sum big")["answer"] and cuts
    cuts = cut_every(link, MB, upward=False)
    answer = client.run(f"head -c {4 * MB} /dev/urandom > big; sha256sum big", "--apply")["answer"]
    assert hashlib.sha256(client.tree()["big"]).hexdigest() in answer and cuts


def test_a_large_file_travels_as_its_difference(client, link):
    big = os.urandom(4 * MB)
    client.write({"big": big})
    client.run("true")
    client.write({"big": big + b"mine\n"})
    before = link.uploaded + link.downloaded
    client.run("echo theirs >> big", "--apply")
    assert client.tree() == {"big": big + b"mine\ntheirs\n"}
    assert link.uploaded + link.downloaded - before < MB / 10


def test_setup_runs_and_an_attachment_arrives(client):
    client.write({".guestroom.json": '{"setup": "echo set up > ~/done"}'})
    note = client.folder / "note.txt"
    note.write_text("attached\n")
    result = client.run("cat ~/done ~/attachments/note.txt", "--attach", windows_path(note))
    assert result["answer"] == "set up\nattached\n"
