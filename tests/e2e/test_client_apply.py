"""diff, apply and undo."""

import os
import stat

import pytest

from support.client import Pause, await_line, paths
from support.trees import Executable, Link, git_apply, read_tree, write_tree

pytest_plugins = ["support.client_fixtures"]

LINES = "".join(f"line {i}\n" for i in range(1, 21))


def mode_of(client, name):
    return stat.S_IMODE((client.project / name).stat().st_mode)


def check_round_trip(client, script, expected):
    """The patch and apply both give `expected`, and undo gives the start back."""
    start = client.tree()
    client.run(script)
    assert client.tree() == start
    copy = write_tree(client.folder / "copy", start)
    git_apply(copy, client.cli("diff").stdout)
    assert read_tree(copy) == expected
    client.cli("apply")
    assert client.tree() == expected
    client.cli("undo")
    assert client.tree() == start


def test_a_bom_crlf_and_no_final_newline_come_through_exactly(client):
    client.write({"a.txt": b"\xef\xbb\xbfone\r\ntwo\r\nthree"})
    check_round_trip(client, "sed -i s/two/2/ a.txt", {"a.txt": b"\xef\xbb\xbfone\r\n2\r\nthree"})


def test_binary_files_are_added_changed_and_deleted_beside_text(client):
    client.write({"text": "a\n", "changed": b"\0a", "deleted": b"\0b"})
    script = r"echo b >> text; printf '\0\377' >> changed; printf '\0c' > added; rm deleted"
    check_round_trip(client, script, {"text": b"a\nb\n", "changed": b"\0a\0\xff", "added": b"\0c"})


def test_odd_names_are_created(client):
    names = ["héllo.txt", "a b.txt", "-x", 'q"uote', "back\\slash", "new\nline"]
    names += ["nul", "aux.txt", "a:b"]
    script = "".join(f"echo x > './{name}';" for name in names) + r"echo x > $(printf 'caf\351')"
    check_round_trip(client, script, dict.fromkeys([*names, os.fsdecode(b"caf\xe9")], b"x\n"))


def test_files_folders_and_links_change_places(client):
    client.write({"file": "1", "folder/sub/a": "2", "link": Link("folder"), "plain": "3"})
    script = "rm -r file folder link plain; mkdir file link; touch file/a link/sub folder"
    expected = {"file/a": b"", "link/sub": b"", "folder": b"", "plain": Link("folder")}
    check_round_trip(client, script + "; ln -s folder plain", expected)


def test_modes_are_kept_changed_and_restored(client):
    modes = {"script": 0o755, "plain": 0o640, "private": 0o600, "deleted": 0o600, "odd": 0o744}
    client.write(dict.fromkeys(modes, "1\n"))
    for name, mode in modes.items():
        (client.project / name).chmod(mode)
    script = "echo 2 | tee -a script private; chmod +x plain; chmod -x odd; rm deleted"
    changes = client.run(script, "--apply")["apply"]["changes"]
    assert [change["change"] for change in changes] == ["deleted"] + ["modified"] * 4
    after = {"script": 0o755, "plain": 0o750, "private": 0o600, "odd": 0o644}
    assert {name: mode_of(client, name) for name in after} == after
    client.cli("undo")
    assert {name: mode_of(client, name) for name in modes} == modes


def test_undo_removes_the_folders_that_apply_made_and_no_others(client):
    (client.project / "empty").mkdir()
    client.run("mkdir -p empty/new a/b; touch empty/new/file a/b/file", "--apply")
    client.cli("undo")
    assert list(client.project.rglob("*")) == [client.project / "empty"]


def test_changes_to_other_lines_are_merged_and_undo_keeps_the_users(client):
    client.write({"a": LINES, "other": "1\n"})
    client.run("sed -i 's/line 20/agent/' a")
    mine = LINES.replace("line 1\n", "mine\n").encode()
    client.write({"a": Executable(mine), "other": "2\n"})
    assert "merged    a" in client.cli("apply").said
    assert client.tree() == {"a": Executable(mine.replace(b"line 20", b"agent")), "other": b"2\n"}
    client.cli("undo")
    assert client.tree() == {"a": Executable(mine), "other": b"2\n"}


CONFLICTS = {
    "same line": ("echo agent > a", {"a": "mine\n"}),
    "both added": ("echo agent > new", {"new": "mine\n"}),
    "both added, yours empty": ("echo agent > new", {"new": ""}),
    "agent deleted": ("rm a", {"a": "mine\n"}),
    "user deleted": ("echo agent > a", {"a": None}),
    "binary": (r"printf '\0agent' > a", {"a": b"\0mine"}),
    "folder in the way": ("echo agent > new", {"new/mine": ""}),
    "file in the way": ("mkdir new; touch new/a", {"new": ""}),
}


@pytest.mark.parametrize("case", CONFLICTS)
def test_a_conflict_changes_nothing_and_names_the_file(client, case):
    script, mine = CONFLICTS[case]
    client.write({"a": "base\n"})
    (changed,) = set(paths(client.run(script + "; touch harmless")["changes"])) - {"harmless"}
    for name, content in mine.items():
        (client.project / name).unlink() if content is None else client.write({name: content})
    before = client.tree()
    assert f"Conflicts:\n  {changed}  (" in client.cli("apply", code=1).said
    assert paths(client.json("apply", code=1)["conflicts"]) == [changed]
    assert client.tree() == before


def test_markers_keep_both_sides_and_can_be_undone(client):
    client.write({"a": "base\n", "b": "base\n", "c": "base\n"})
    client.run("echo agent | tee a b new; rm c")
    client.write({"a": "mine\n", "new": "mine\n", "c": "mine\n"})
    (client.project / "b").unlink()
    before = client.tree()
    assert "conflict markers" in client.cli("apply", "--markers").said
    marked = b"<<<<<<< yours\nmine\n=======\nagent\n>>>>>>> agent\n"
    assert client.tree() == {"a": marked, "new": marked, "b": b"agent\n", "c": b"mine\n"}
    client.cli("undo")
    assert client.tree() == before


def test_a_file_that_the_user_changes_during_the_run_is_merged(client, common_host):
    client.write({"a": LINES})
    pause = Pause(common_host)
    with client.start("run", "shell", f"{pause}; echo agent >> a", "--apply") as run:
        await_line(run.stdout, "ready")
        client.write({"a": "mine\n" + LINES})
        pause.end()
        assert b"merged" in run.communicate()[1]
    assert client.tree() == {"a": f"mine\n{LINES}agent\n".encode()}


def test_undo_refuses_to_drop_work_done_since(client):
    client.write({"a": LINES, "b": "1\n", "other": "1\n"})
    client.run("echo agent | tee -a a b", "--apply")
    applied = client.tree()
    client.write({"a": b"mine\n" + applied["a"], "other": "mine\n"})
    edited = client.tree()
    assert "Conflicts:\n  a  (" in client.cli("undo", code=1).said
    assert client.tree() == edited

    client.write({"a": applied["a"]})
    client.cli("undo")
    assert client.tree() == {"a": LINES.encode(), "b": b"1\n", "other": b"mine\n"}
    assert "no apply to take back" in client.cli("undo", code=1).said


def test_applying_twice_is_once_and_an_undo_can_be_applied_again(client):
    client.run("mkdir sub; echo 1 >> sub/a", "--apply")
    assert "Nothing to apply" in client.cli("apply", cwd=client.project / "sub").said
    client.run("true")
    client.cli("undo")
    assert client.tree() == {}
    client.run("echo 2 > b", "--apply")
    client.cli("undo")
    client.cli("apply")
    assert client.tree() == {"b": b"2\n"}


def test_edits_that_were_reverted_by_hand_can_be_applied_again(client):
    client.write({"a": "0\n"})
    client.run("echo 1 | tee -a a new", "--apply")
    client.write({"a": "0\n"})
    client.cli("apply")
    assert client.tree() == {"a": b"0\n1\n", "new": b"1\n"}
    client.write({"a": "0\n", "new": "mine\n"})
    assert "applied already" in client.cli("apply").said
    assert client.tree() == {"a": b"0\n", "new": b"mine\n"}


def test_edits_that_would_run_by_themselves_are_pointed_out(client):
    risky = [".claude/settings.json", ".envrc", ".husky/pre-commit", "out", "package.json"]
    client.write({"web/package.json": '{"scripts": {"prepare": "a"}}'})
    script = """mkdir .claude .husky; touch .claude/settings.json .envrc .husky/pre-commit main.c
        ln -s ../elsewhere out; ln -s ../main.c web/in
        echo '{"scripts": {"postinstall": "b"}}' > package.json
        echo '{"scripts": {"prepare": "a"}, "name": "web"}' > web/package.json"""
    assert paths(client.run(script)["hazards"]) == risky
    for command in ("diff", "apply"):
        assert "by themselves:\n  .claude/settings.json  (" in client.cli(command).said


def kill_midway(client, command, has_begun):
    with client.start(command) as process:
        while process.poll() is None and not has_begun():
            pass
        process.kill()


def test_an_apply_or_undo_that_is_killed_midway_is_all_or_nothing(client):
    count = 400
    client.write({f"old/{i:03}": "old\n" for i in range(count)} | {"x": "1", "y/z": "2"})
    start = client.tree()
    client.run(
        "cp -r old new; sed -i s/old/new/ old/*[1-9]; rm -r old/*0 x y; mkdir x; touch x/a y"
    )
    client.cli("apply")
    end = client.tree()
    client.cli("undo")

    half_done = 0
    for sign in ("new/000", "new/200", "old/000", "new/001", "new/002", "new/003"):
        undoing = client.json("diff")["state"] == "applied"
        existed = (client.project / sign).exists()
        command = "undo" if undoing else "apply"
        kill_midway(client, command, lambda: (client.project / sign).exists() != existed)
        half_done += client.tree() not in (start, end)
        state = client.json("diff")["state"]
        assert client.tree() == (end if state == "applied" else start)
        if (state == "applied") == undoing:
            client.cli(command)
    assert half_done > 0


def test_what_the_user_changes_after_such_a_kill_survives_the_recovery(client):
    client.run("for i in $(seq 100 600); do echo agent > $i; done")
    for _ in range(20):
        kill_midway(client, "apply", (client.project / "100").exists)
        if not (client.project / "600").exists():
            break
        if client.json("diff")["state"] == "applied":
            client.cli("undo")
    client.write({"100": "mine\n"})
    assert "100 has been changed since" in client.cli("diff").said
    assert client.tree() == {"100": b"mine\n"}


def test_a_write_that_fails_midway_is_taken_back(client):
    client.write({"a": "1\n", "locked/b": "1\n"})
    start = client.tree()
    client.run("echo 2 | tee a locked/b")
    # Without this capability, even root must obey a folder's mode.
    wrapper = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    (client.project / "locked").chmod(0o555)
    said = client.cli("apply", wrapper=wrapper, code=1).said
    assert "nothing was changed: cannot write locked/b" in said and client.tree() == start
    (client.project / "locked").chmod(0o755)
    client.cli("apply", wrapper=wrapper)
    assert client.tree() == {"a": b"2\n", "locked/b": b"2\n"}
