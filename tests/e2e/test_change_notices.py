"""Turns that go by change notices give what turns that walk give."""

import contextlib
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.client import Client
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]
pytestmark = pytest.mark.concurrent

FOLDERS = [".", "a", "a/b", "a/b/d", "c", "c/e", "g"]
NAMES = ["f", "h", "x.o"]
START = {f"{folder}/{name}": "one\n" for folder in FOLDERS[:-1] for name in NAMES[:2]}
# The kernel merges two notices in a row that are alike.
OVERFLOW = (
    "n=$(cat /proc/sys/fs/inotify/max_queued_events); n=$((n < 99999 ? n / 2 : 0));"
    " while [ $n -gt 0 ]; do : >> noise; : >> f; n=$((n - 1)); done"
)
# $d and $e are folders, $f and $g files in them, and $n is a number.
EDITS = [
    *["echo $n >> $f"] * 8,
    *["rm $f", "mv $f $g", "chmod +x $f", "echo $n > $d/tmp; mv $d/tmp $f"] * 2,
    "mkdir -p $d; echo $n >> $f",
    "rm -f $g; ln -s f $g",
    "[ -L $f ] || { ln $f $g && echo $n >> $g; }",
    "rm -r $d",
    "rm -r $d && mkdir $d && echo $n > $f",
    "mv -T $d $e",
    "echo '*.o' > $d/.gitignore",
    "echo b > $d/.gitignore",
    "rm $d/.gitignore",
]
LIST_ALL = "find . -name .git -prune -o -type f -exec cksum {} + | sort -k3"


def some_edits(chance):
    scripts = [OVERFLOW] if chance.random() < 0.06 else []
    for _ in range(chance.randrange(4)):
        d, e, f, g = *chance.choices(FOLDERS, k=2), *chance.choices(NAMES, k=2)
        names = f"d={d} e={e} f={d}/{f} g={e}/{g} n={chance.randrange(1000)}"
        scripts.append(f"{names}; {chance.choice(EDITS)}")
    return f"({'; '.join(scripts or [':'])}) 2>/dev/null"


def watches_of(process):
    found = 0
    for info in Path(f"/proc/{process.pid}/fdinfo").iterdir():
        with contextlib.suppress(OSError):
            found += info.read_text().count("inotify wd:")
    return found


@contextlib.contextmanager
def chatting(client, **options):
    """Gives the process, with `turn(script)`, which returns what the script printed."""

    def turn(script):
        chat.stdin.write(f"{script}; true\n/cost\n".encode())
        chat.stdin.flush()
        said = ""
        while not re.match(r"\d+ turns?: ", line := chat.stdout.readline().decode()):
            assert line, said
            said += line
        return said

    with client.start("chat", "shell", "--apply", stderr=subprocess.STDOUT, **options) as chat:
        chat.turn = turn
        yield chat


def skip_unless_watched(folder):
    kind = subprocess.check_output(["stat", "-f", "-c", "%T", folder], text=True).strip()
    if kind not in ("ext2/ext3", "xfs", "btrfs", "tmpfs", "f2fs", "zfs"):
        pytest.skip(f"{kind} is not watched")


@pytest.fixture
def host(make_host):
    host = make_host(unprivileged=True).start()
    if not os.access(f"/proc/{host.process.pid}/fdinfo/0", os.R_OK):
        pytest.skip("only root can count the server's watches")
    return host


@pytest.fixture
def guest(stranger, host):
    skip_unless_watched(stranger.project)
    host.cli("share", "shell")
    stranger.write(START)
    return stranger.join(host.cli_json("invite", "guest")["invite"])


def settle(chat, host):
    """The host watches from the first turn that ends with the chat attached."""
    wait_until(lambda: chat.turn(":") is not None and watches_of(host.process) > 0)


def last_result(client):
    result = client.json("show")
    return [result[field] for field in ("answer", "changes", "omitted")]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 30))]
)
def test_random_edits_on_both_sides_end_as_they_do_with_walks(guest, host, tmp_path, seed):
    chance = random.Random(seed)
    walker = Client(tmp_path / "walker").join(host.cli_json("invite", "walker")["invite"])
    walker.write(START)
    walker.run(":")
    for client in (guest, walker) if seed % 2 else ():
        client.git("init", "-q")
    with chatting(guest) as chat:
        settle(chat, host)
        for _ in range(25):
            own, script = some_edits(chance), f"{LIST_ALL}; {some_edits(chance)}"
            for client in (guest, walker):
                subprocess.run(["sh", "-c", own], cwd=client.project)
            chat.turn(script)
            with walker.start("run", "shell", f"{script}; true", "--continue", "--apply") as run:
                run.communicate()
            assert last_result(guest) == last_result(walker), (own, script)
            assert guest.tree() == walker.tree(), (own, script)
        assert watches_of(chat) > 0
    wait_until(lambda: watches_of(host.process) == 0)


def test_the_host_lists_no_quiet_folder_and_finds_what_a_passing_link_wrote(guest, host, tmp_path):
    with chatting(guest) as chat:
        settle(chat, host)
        # No agent can do this: its jail has no other folder on the project's mount.
        os.link(next(host.state.glob("workspaces/*/project/c/e/f")), tmp_path / "link")
        (tmp_path / "link").write_text("unnoticed\n")
        (tmp_path / "link").unlink()
        assert "c/e/f" not in chat.turn(":")
        for text, script in {
            "kept": "ln a/b/f c/link; echo kept > c/link",
            "known": "echo known > c/link; rm c/link",
            "removed": "ln a/b/f c/link; echo removed > c/link; rm c/link",
            "folder": "mkdir n; ln a/b/f n/link; echo folder > n/link; rm n/link",
        }.items():
            chat.turn(script)
            assert guest.tree()["a/b/f"] == f"{text}\n".encode()
        assert guest.tree()["c/e/f"] == b"unnoticed\n"


def test_a_file_that_is_no_longer_ignored_comes_back_from_a_quiet_folder(guest, host):
    with chatting(guest) as chat:
        settle(chat, host)
        chat.turn("echo '*.o' > .gitignore; echo built > a/b/x.o")
        chat.turn(":")
        assert "a/b/x.o" not in guest.tree()
        chat.turn("rm .gitignore")
        assert guest.tree()["a/b/x.o"] == b"built\n"


def test_a_large_workspace_is_watched_between_ordinary_runs(guest, host):
    guest.run(":")
    guest.run(":")
    assert watches_of(host.process) == 0
    guest.write({"large": "x" * 17_000_000})
    guest.run(":")
    assert watches_of(host.process) == len(FOLDERS) - 1
    guest.run("echo two >> a/b/d/f", "--apply")
    assert (guest.project / "a/b/d/f").read_text() == "one\ntwo\n"


def in_namespace(script):
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{script}; exec "$@"', "-"]
    if not shutil.which("unshare") or subprocess.run([*wrapper, "true"]).returncode != 0:
        pytest.skip("needs a user namespace of its own")
    return wrapper


@pytest.mark.parametrize("limit, is_watched", [(400, True), (12, False)])
def test_a_chat_keeps_to_a_quarter_of_the_users_watches(guest, limit, is_watched):
    wrapper = in_namespace(f"echo {limit} > /proc/sys/user/max_inotify_watches")
    with chatting(guest, wrapper=wrapper) as chat:
        chat.turn(":")
        assert (watches_of(chat) > 0) == is_watched
        guest.write({"a/b/d/f": "mine\n"})
        assert "mine" in chat.turn("cat a/b/d/f")


def test_a_mount_and_an_unmount_in_the_project_are_seen(guest):
    with chatting(guest, wrapper=in_namespace(":")) as chat:
        enter = ["nsenter", "-t", str(chat.pid), "--user", "--mount", "--preserve-credentials"]
        chat.turn("sleep 0.1")
        assert "d\nf\nh\n" in chat.turn("ls a/b") and watches_of(chat) > 0
        subprocess.run([*enter, "mount", "--bind", guest.project / "c", guest.project / "a/b"])
        assert "e\nf\nh\n" in chat.turn("ls a/b")
        subprocess.run([*enter, "umount", guest.project / "a/b"], check=True)
        assert "d\nf\nh\n" in chat.turn("ls a/b")
