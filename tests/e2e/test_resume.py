"""The peer's commands over a link that is cut or goes silent, and uploads that pass a limit."""

import hashlib
import os
import re
import signal
import sqlite3
import subprocess
import threading
from contextlib import ExitStack, closing

import pytest

from support.faults import cut_at, cut_every, silence
from support.link import Link
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]
pytestmark = pytest.mark.concurrent

MB = 1 << 20
MAKE_BIG = f"head -c {6 * MB} /dev/urandom > big; sha256sum big"


def sum_of(data, name="big"):
    return f"{hashlib.sha256(data).hexdigest()}  {name}\n"


def test_a_cut_at_90_percent_of_an_upload_goes_on_from_there(stranger, link):
    big = os.urandom(10 * MB)
    stranger.write({"big": big})
    cuts = cut_at(link, [9 * MB], upward=True)
    done = stranger.cli("run", "shell", "sha256sum big")
    assert done.stdout.decode() == sum_of(big) and "Lost the connection" in done.said
    assert cuts and link.uploaded < 14 * MB


@pytest.mark.long
def test_an_upload_longer_than_its_kept_tail_goes_on_too(stranger, link):
    big = os.urandom(80 * MB)
    stranger.write({"big": big})
    cuts = cut_at(link, [63 * MB, 72 * MB], upward=True)
    assert stranger.run("sha256sum big")["answer"] == sum_of(big)
    assert len(cuts) == 2 and link.uploaded < 110 * MB


def test_first_uploads_deltas_and_attachments_finish_though_the_link_is_cut_often(stranger, link):
    cuts = cut_every(link, MB, upward=True)
    for _ in ("whole", "delta"):
        big = os.urandom(6 * MB)
        stranger.write({"big": big})
        assert stranger.run("sha256sum big")["answer"] == sum_of(big)
    (stranger.folder / "note").write_bytes(big)
    attached = stranger.run("cd ~/attachments; sha256sum note", "--attach", "../note")
    assert attached["answer"] == sum_of(big, "note") and len(cuts) >= 18


def test_so_do_history_and_commits(stranger, link):
    stranger.git("init", "-q")
    old = os.urandom(3 * MB)
    for tree in ({"big": old}, {"big": "small"}):
        stranger.write(tree)
        stranger.git("add", "-A")
        stranger.git("commit", "-qm", "next")
    cuts = cut_every(link, MB, upward=True)
    done = stranger.run("git show HEAD~:big | sha256sum", "--history", "all")
    assert done["answer"] == sum_of(old, "-") and len(cuts) >= 3
    cuts = cut_every(link, MB, upward=False)
    done = stranger.run(f"{MAKE_BIG}; git commit -qam one; echo two > big; git commit -qam two")
    assert done["commits"] == 2 and len(cuts) >= 6


def test_so_do_edits_originals_and_get(stranger, link):
    stranger.write({".gitignore": "ignored\n"})
    cuts = cut_every(link, MB, upward=False)
    done = stranger.run(f"{MAKE_BIG}; cp big ignored", "--apply")
    big = stranger.tree()["big"]
    assert done["answer"] == sum_of(big) and len(cuts) >= 6
    assert "Lost the connection" in stranger.cli("get", "ignored").said
    assert stranger.tree()["ignored"] == big and len(cuts) >= 12

    stranger.cli("run", "shell", "echo more >> big", "--detach")
    stranger.write({"big": "changed meanwhile"})
    stranger.cli("follow")
    stranger.write({"big": big})
    stranger.cli("apply")
    assert stranger.tree()["big"] == big + b"more\n" and len(cuts) >= 18


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_next_command_picks_a_download_up(stranger, link, how):
    link.passes = lambda _, upward: upward or link.downloaded < 5.5 * MB
    with stranger.start("run", "shell", MAKE_BIG) as run:
        wait_until(lambda: any(f.stat().st_size > 5 * MB for f in stranger.state.rglob("*.part")))
        wait_until(lambda: link.downloaded > 6 * MB)
        run.send_signal(how)
        answer = run.communicate()[0].decode()
    link.passes, before = None, link.downloaded
    stranger.cli("apply")
    assert sum_of(stranger.tree()["big"]) == answer and link.downloaded - before < 1.1 * MB
    assert not list(stranger.state.rglob("*.part"))


def test_a_download_that_nobody_comes_back_to_is_cleared_away(client):
    client.run("true")
    old, young = client.memory() / "old.part", client.memory() / "young.part"
    for file in (old, young):
        file.touch()
    for file in (old, client.state / "client/swept"):
        os.utime(file, (0, 0))
    client.run("true")
    assert young.exists() and not old.exists()


def test_a_first_upload_whose_answer_is_lost_is_not_sent_again(stranger, link):
    stranger.write({"big": os.urandom(2 * MB)})

    def passes(data, upward):
        # A sign of life is shorter than the answer.
        if upward or link.uploaded < 2 * MB or len(data) < 90:
            return True
        link.passes = None
        link.cut()
        return False

    link.passes = passes
    assert stranger.run("ls")["answer"] == "big\n"
    assert link.passes is None and link.uploaded < 2.2 * MB


@pytest.fixture
def own_link(stranger, host):
    """Like `link`, to a host of the test's own."""
    with Link(host.url) as link:
        stranger.join(host.cli_json("invite", "far", "--url", link.url)["invite"])
        yield link


def test_an_upload_that_the_host_has_lost_starts_again(stranger, host, own_link):
    big = os.urandom(2 * MB)
    stranger.write({"big": big})
    own_link.passes = lambda *_: own_link.uploaded < MB
    with stranger.start("run", "shell", "sha256sum big") as run:
        wait_until(lambda: own_link.uploaded > 2 * MB)
        host.kill()
        host.start()
        own_link.passes = None
        own_link.cut()
        assert run.communicate(timeout=60)[0].decode() == sum_of(big)


def test_ctrl_c_leaves_no_upload_on_the_host(stranger, host, own_link):
    stranger.write({"big": os.urandom(2 * MB)})
    own_link.passes = lambda *_: own_link.uploaded < MB or own_link.connections > connections + 1
    connections = own_link.connections
    with stranger.start("run", "shell", "true") as run:
        wait_until(lambda: own_link.uploaded > 2 * MB)
        assert list(host.state.glob("workspaces/*"))
        run.send_signal(signal.SIGINT)
        assert run.wait() == 1
    wait_until(lambda: not list(host.state.glob("workspaces/*")), "the upload to go")


@pytest.mark.parametrize(
    "limit, value, named, most",
    [
        ("--unpacked-bytes", "30MB", "30 MB", 0.05),
        ("--entries", "42", "43 files and folders", 0.05),
        ("--depth", "2", "depth limit", 0.05),
        ("--upload-bytes", "2MB", "upload_bytes limit", 2.1),
        ("--disk-bytes", "4MB", "of your share", 20),
    ],
)
def test_an_upload_over_a_limit_stops_early(stranger, host, own_link, limit, value, named, most):
    stranger.write({f"{n:02}": os.urandom(MB) for n in range(40)} | {"z/z/z": ""})
    host.cli("limit", limit, value)
    said = " ".join(stranger.cli("run", "shell", "true", code=1).said.split())
    assert named in said and re.search("guestroomignore|leave it out|send less", said), said
    assert own_link.uploaded < most * MB


@pytest.mark.long
def test_both_directions_show_progress_and_time_left(stranger, link):
    stranger.write({"big": os.urandom(4 * MB)})
    link.bytes_per_second = MB
    shown = stranger.on_terminal("run", "shell", f"head -c {4 * MB} /dev/urandom > new").decode()
    for verb in ("Sending", "Fetching"):
        assert re.search(rf"{verb} \[#+-+\] +\d+% of 4(\.\d)? MB, \d+ s left", shown), shown


@pytest.mark.long
@pytest.mark.parametrize("phase", ["connect", "upload", "put away", "follow", "download"])
def test_a_silent_link_is_named_and_mended(stranger, link, phase):
    big = os.urandom(4 * MB)
    stranger.write({"big": big})
    ran = threading.Event()
    when = {
        "connect": lambda: True,
        "upload": lambda: link.uploaded > 2 * MB,
        "put away": lambda: link.uploaded > 4 * MB and link.downloaded > before[0],
        "follow": ran.is_set,
        "download": lambda: link.downloaded > 2 * MB,
    }[phase]
    before = [0]

    def watch():
        before[0] = before[0] if link.uploaded > 4 * MB else link.downloaded
        return when()

    thaw = silence(link, watch)
    with stranger.start("run", "shell", f"sha256sum big; sleep 2; {MAKE_BIG}", "--apply") as run:
        assert run.stdout.readline().decode() == sum_of(big)
        ran.set()
        answer, said = run.communicate(timeout=55)
    thaw.set()
    assert b"nothing has come from" in said and run.returncode == 0, said
    assert sum_of(stranger.tree()["big"]) == answer.decode() and link.uploaded < 6 * MB


@pytest.mark.long
def test_a_busy_host_and_a_quiet_agent_are_not_taken_for_silence(stranger, host, own_link):
    stranger.write({"big": os.urandom(20 * MB)})
    workers = []

    def freeze_workers(*_):
        if own_link.uploaded > MB and not workers:
            workers.extend(descendants(host.process.pid))
            for worker in workers:
                os.kill(worker, signal.SIGSTOP)
            threading.Timer(16, lambda: [os.kill(w, signal.SIGCONT) for w in workers]).start()
        return True

    own_link.passes, connections = freeze_workers, own_link.connections
    done = stranger.cli("run", "shell", "sleep 16")
    assert workers and "nothing has come" not in done.said
    assert own_link.connections == connections + 1


@pytest.mark.long
def test_nor_is_a_slow_link(stranger, link):
    stranger.write({"big": os.urandom(MB)})
    link.bytes_per_second, connections = 50000, link.connections
    assert "nothing has come" not in stranger.cli("run", "shell", "true").said
    assert link.connections == connections + 1


@pytest.mark.long
@pytest.mark.parametrize("route", ["DELETE ", "POST /copy", "POST /signatures"])
def test_a_slow_answer_is_preceded_by_signs_of_life(host, peer, route):
    method, ending = route.split(" ")
    path = f"/v1/workspaces/{peer.create_workspace()}{ending}"
    body = '{"paths": ["README.md"]}' if ending == "/signatures" else None
    connection, workers = peer.connect(), descendants(host.process.pid)
    with ExitStack() as stack:
        database = stack.enter_context(closing(sqlite3.connect(host.state / "guestroom.db")))
        database.execute("BEGIN IMMEDIATE" if method == "DELETE" else "SELECT 1")
        for worker in workers:
            os.kill(worker, signal.SIGSTOP)
            stack.callback(os.kill, worker, signal.SIGCONT)
        connection.request(method, path, body, peer.authorization | {"Connection": "signs-of-life"})
        for _ in range(3):
            assert connection.sock.recv(1000).startswith(b"HTTP/1.1 102 ")
    with closing(connection):
        while (answer := connection.sock.recv(1000)).startswith(b"HTTP/1.1 102 "):
            pass
    assert answer.startswith(b"HTTP/1.1 20")


def descendants(pid):
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout
    return [each for child in map(int, found.split()) for each in (child, *descendants(child))]
