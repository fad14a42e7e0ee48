"""apply and undo keep all that belongs to a file."""

import contextlib
import os
import stat
import struct
import subprocess

import pytest

pytest_plugins = ["support.client_fixtures"]

OWNER, GROUP, FRIEND = 4001, 4002, 4003
ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
# Root without these is held to the same rules as any user.
ORDINARY = ["setpriv", "--bounding-set=-chown,-fowner,-fsetid,-dac_override,-setfcap,-sys_admin"]

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        pytest.skip(f"{name} can't be set here: {error}")


def share_with_friend(path, name=ACL, run=0):
    """The owner and one friend may write, and the group may not even read."""
    nobody = 0xFFFFFFFF
    entries = [(1, 6 | run, nobody), (2, 6 | run, FRIEND), (4, 0, nobody), (16, 6 | run, nobody)]
    packed = b"".join(struct.pack("<HHI", *entry) for entry in [*entries, (32, 0, nobody)])
    set_attribute(path, name, struct.pack("<I", 2) + packed)


def attributes(path):
    status = path.lstat()
    names = os.listxattr(path, follow_symlinks=False)
    named = {name: os.getxattr(path, name, follow_symlinks=False) for name in names}
    return status.st_uid, status.st_gid, oct(status.st_mode), named


def all_attributes(client):
    return {str(p.relative_to(client.project)): attributes(p) for p in client.project.rglob("*")}


def give_away(path):
    if os.geteuid() == 0:
        os.lchown(path, OWNER, GROUP)


def notes(report):
    return {change["path"]: change["note"] for change in report["changes"]}


def test_owner_mode_acl_and_extended_attributes_are_kept_and_come_back(client):
    client.write(dict.fromkeys(["changed", "read-only", "deleted", "d/e/last"], "1\n"))
    (client.project / "link").symlink_to("changed")
    for path in client.project.rglob("*"):
        give_away(path)
        if not path.is_symlink():
            set_attribute(path, b"user.caf\xe9", b"\0" + path.name.encode())
            share_with_friend(path, run=path.is_dir())
    (client.project / "read-only").chmod(0o440)
    (client.project / "d").chmod(0o2770)
    share_with_friend(client.project / "d", DEFAULT_ACL, run=1)
    start = all_attributes(client)

    script = "sed -i s/1/2/ changed read-only; rm -r deleted d; ln -sf read-only link"
    assert not any(notes(client.run(script, "--apply")["apply"]).values())
    assert client.tree()["changed"] == client.tree()["read-only"] == b"2\n"
    assert all_attributes(client) == {
        name: start[name] for name in ("changed", "read-only", "link")
    }
    client.run("true")
    client.cli("undo")
    assert all_attributes(client) == start


def test_what_is_new_inherits_from_its_folder_and_what_is_old_does_not(client):
    client.write({"team/old": "1\n"})
    team = client.project / "team"
    give_away(team)
    team.chmod(0o2775)
    share_with_friend(team, DEFAULT_ACL, run=1)
    share_with_friend(client.project, DEFAULT_ACL, run=1)
    subprocess.run(["sh", "-c", "mkdir by-hand; touch file by-hand/file"], cwd=team, check=True)
    old = attributes(team / "old")
    client.run("cd team; mkdir made; touch made/file new; echo 2 > old", "--apply")
    assert ACL in attributes(team / "new")[3] and attributes(team / "old") == old
    for made, by_hand in {"new": "file", "made": "by-hand", "made/file": "by-hand/file"}.items():
        assert attributes(team / made) == attributes(team / by_hand)


def test_undo_keeps_an_attribute_that_was_set_after_the_apply(client):
    client.write({"a": "1\n"})
    client.run("echo 2 > a", "--apply")
    set_attribute(client.project / "a", "user.tag", b"later")
    client.cli("undo")
    assert os.getxattr(client.project / "a", "user.tag") == b"later"


def test_a_files_flags_are_kept(client):
    client.write({"a": "1\n"})
    if subprocess.run(["sh", "-c", "chattr +d a"], cwd=client.project).returncode != 0:
        pytest.skip("chattr does not work here")
    client.run("echo 2 > a", "--apply")
    assert b"d" in subprocess.check_output(["lsattr", "a"], cwd=client.project).split()[0]


def test_the_agents_code_gets_no_privileges_and_undo_gives_them_back(client):
    client.write({"tool": "1\n"})
    tool = client.project / "tool"
    tool.chmod(0o6755)
    with contextlib.suppress(OSError):
        os.setxattr(tool, "security.capability", struct.pack("<5I", 0x02000000, 1 << 10, 0, 0, 0))
    start = attributes(tool)
    assert "could not keep its setuid" in client.cli("run", "shell", "echo 2 >tool", "--apply").said
    assert stat.S_IMODE(tool.stat().st_mode) == 0o755
    assert "security.capability" not in os.listxattr(tool)
    client.cli("undo")
    assert attributes(tool) == start


def test_a_hard_link_is_never_written_through(client):
    client.write({"a": "1\n"})
    outside = client.folder / "outside"
    os.link(client.project / "a", outside)
    give_away(outside)
    outside.chmod(0o666)
    client.run("echo 2 > a")
    said = client.cli("apply", wrapper=ORDINARY if os.geteuid() == 0 else []).said
    assert "hard links" in said and (client.tree()["a"], outside.read_text()) == (b"2\n", "1\n")


@as_root
def test_an_ordinary_user_writes_over_anothers_file_or_says_what_is_not_kept(client):
    modes = {"writable": 0o666, "theirs": 0o664}
    client.write(dict.fromkeys(modes, "a long first version\n"))
    for name, mode in modes.items():
        give_away(client.project / name)
        (client.project / name).chmod(mode)
    start, tree = all_attributes(client), client.tree()
    client.run("echo 2 | tee writable theirs")
    report = client.json("apply", wrapper=ORDINARY)
    assert notes(report) == {"writable": None, "theirs": "could not keep its owner, group"}
    assert client.tree() == dict.fromkeys(modes, b"2\n")
    assert attributes(client.project / "writable") == start["writable"]
    # The right to write was another group's.
    assert stat.S_IMODE((client.project / "theirs").stat().st_mode) == 0o644
    client.cli("undo", wrapper=ORDINARY)
    assert client.tree() == tree and attributes(client.project / "writable") == start["writable"]


@as_root
def test_a_kill_while_writing_over_a_file_is_taken_back_with_all_attributes(client):
    client.write({"d/big": "old\n" * 1000, "d/deleted": "1\n"})
    big = client.project / "d/big"
    give_away(big)
    big.chmod(0o666)
    share_with_friend(client.project / "d/deleted")
    start, tree = all_attributes(client), client.tree()
    client.run("rm d/deleted; yes new | head -c 20000000 > d/big")
    for _ in range(20):
        with client.start("apply", wrapper=ORDINARY) as apply:
            while apply.poll() is None and big.stat().st_size == 4000:
                pass
            apply.kill()
        if torn := big.stat().st_size < 20000000:
            break
        if client.json("diff", wrapper=ORDINARY)["state"] == "applied":
            client.cli("undo", wrapper=ORDINARY)
    assert torn and client.would_send() == {"d/big"}
    assert client.json("diff", wrapper=ORDINARY)["state"] == "unapplied"
    assert client.tree() == tree and all_attributes(client) == start


def test_a_deletion_that_fails_midway_brings_the_others_back_whole(client):
    client.write({"a": "1\n", "locked/b": "1\n"})
    share_with_friend(client.project / "a")
    client.run("rm a locked/b")
    (client.project / "locked").chmod(0o555)
    start = all_attributes(client)
    said = client.cli("apply", wrapper=ORDINARY if os.geteuid() == 0 else [], code=1).said
    assert "nothing was changed: cannot delete locked/b" in said
    assert all_attributes(client) == start
    (client.project / "locked").chmod(0o755)
