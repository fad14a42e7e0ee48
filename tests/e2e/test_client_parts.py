"""Part of a run's edits: paths, --stat, hunks, discards, and undo after undo."""

import pytest

from support.client import Pause, await_line, paths
from support.scripts import script_at
from support.stubs import share_stub
from support.trees import Executable, Link, git_apply

pytest_plugins = ["support.client_fixtures"]

LINES = "".join(f"line {i}\n" for i in range(1, 41))


def lines_with(*numbers):
    return "".join(f"{'new' if i in numbers else 'line'} {i}\n" for i in range(1, 41)).encode()


def rewrite(*numbers, name="a"):
    return "sed -i " + "".join(f"-e '{number}s/line/new/' " for number in numbers) + name


def left(client, *arguments, **options):
    return paths(client.json("diff", *arguments, **options)["changes"])


def choose(client, keys, *arguments, **options):
    answers = "".join(f"{key}\n" for key in keys.split()).encode()
    return client.cli("apply", "-p", *arguments, input=answers, **options).said


def test_paths_mean_what_they_do_in_git(client):
    names = ["-x", "a.c", "app/[id]/p", "app/[id]/q", "app/i/p", "src.h", "src/b.c", "src/d/e f.h"]
    client.write({"src/old": "", "app/[id]/old": ""})
    client.run("mkdir -p src/d app/i; touch " + " ".join(f"'./{name}'" for name in names))
    (client.folder / "alias").symlink_to(client.project)
    for folder, typed, expected in [
        (".", ["src"], ["src/b.c", "src/d/e f.h"]),
        (".", ["./src/d/", "a.c"], ["a.c", "src/d/e f.h"]),
        (".", ["*.c"], ["a.c", "src/b.c"]),
        (".", ["**/*.h"], ["src.h", "src/d/e f.h"]),
        (".", ["--", "-x"], ["-x"]),
        (".", ["app/[id]/p"], ["app/[id]/p"]),
        (".", [":!app", ":^*.h"], ["-x", "a.c", "src/b.c"]),
        (".", [f"{client.folder}/alias/src/d/../b.c"], ["src/b.c"]),
        ("src", [], names),
        ("src", ["."], ["src/b.c", "src/d/e f.h"]),
        ("src", ["*.c", "../src.h"], ["src.h", "src/b.c"]),
        ("src", [":/a.c", f"{client.project}/-x"], ["-x", "a.c"]),
        ("app/[id]", ["[p]"], ["app/[id]/p"]),
    ]:
        assert left(client, *typed, cwd=client.project / folder) == expected, typed
    git_apply(client.project, client.cli("diff", "src/d").stdout)
    assert set(client.tree()) == {"src/old", "app/[id]/old", "src/d/e f.h"}


@pytest.mark.parametrize("command", ["diff", "apply", "discard"])
def test_a_path_with_no_edit_is_named_and_changes_nothing(client, command):
    client.write({".gitignore": "built\n", "same": ""})
    client.run("touch a main.c built")
    before = client.tree()
    for typed, code, said in [
        ("same", 1, "same has no unapplied edit"),
        ("*.py", 1, "*.py has no unapplied edit"),
        ("mian.c", 1, "did you mean main.c?"),
        ("built", 1, "guestroom get"),
        ("../a", 2, "../a is outside the project"),
        ("", 2, "a path is empty"),
    ]:
        assert said in client.cli(command, "a", typed, code=code).said
    assert client.tree() == before and left(client) == ["a", "main.c"]


def test_stat_is_gits(client):
    client.write({"a": LINES, "gone": "1\n2", "binary": b"\0", "mode": "", "dashes": "--\n++\n"})
    client.git("init")
    client.git("add", ".")
    script = "; rm gone; printf 12 >> binary; chmod +x mode; echo +++ > dashes; seq 300 > 'b c'"
    client.run(rewrite(1, 30) + script)
    shown, counted = client.cli("diff", "--stat").stdout, client.json("diff", "--stat")
    one = client.cli("diff", "--stat", "gone").stdout
    client.cli("apply")
    client.git("add", "--intent-to-add", "b c")
    assert shown == client.git("diff", "--stat") and one == client.git(
        "diff", "--stat", "--", "gone"
    )
    assert counted["stat"] == {"files": 6, "added": 303, "removed": 6}
    assert [(c["added"], c["removed"], c["binary"]) for c in counted["changes"][:3]] == [
        (2, 2, False),
        (300, 0, False),
        (0, 0, True),
    ]


def test_what_was_not_taken_stays_and_undo_goes_back_apply_by_apply(client):
    first = client.run("touch other", "--apply")["id"]
    client.run("touch a b c")
    assert "2 changes are still unapplied" in client.cli("apply", "a").said
    assert paths(client.json("apply", "b")["unapplied"]) == left(client) == ["c"]
    client.cli("apply")
    for tree, available in [("ab", "c"), ("a", "bc"), ("", "abc")]:
        client.cli("undo")
        assert set(client.tree()) == {"other", *tree} and left(client) == list(available)
    assert f"apply --run {first[:8]}" in client.cli("undo").said
    assert "no apply to take back" in client.cli("undo", code=1).said
    client.cli("apply", "--run", first)
    client.cli("apply")
    assert set(client.tree()) == {"other", *"abc"}


def test_a_conflict_in_one_file_does_not_keep_the_others_back(client):
    client.run("echo agent | tee a b")
    client.write({"b": "mine\n"})
    client.cli("apply", "a", "b", code=1)
    assert left(client) == ["a", "b"]
    client.cli("apply", "a")
    assert client.tree() == {"a": b"agent\n", "b": b"mine\n"} and left(client) == ["b"]


def test_what_was_discarded_does_not_come_back(client):
    client.write({"changed": "0\n", "deleted": "0\n"})
    client.run("echo 1 | tee changed added kept taken; rm deleted")
    client.cli("apply", "taken")
    dropped = client.json("discard", "changed", "*ed")["changes"]
    assert paths(dropped) == ["added", "changed", "deleted"]
    client.cli("undo")
    assert left(client) == ["kept", "taken"]
    seen = client.run("grep . *; echo 2 >> changed", "--continue", "--apply")["answer"]
    assert seen.split() == ["changed:0", "deleted:0", "kept:1", "taken:1"]
    assert client.tree() == {
        "changed": b"0\n2\n",
        "deleted": b"0\n",
        "kept": b"1\n",
        "taken": b"1\n",
    }


def test_nor_does_the_last_edit_that_was_left(client):
    client.run("touch a b")
    client.cli("apply", "a")
    client.cli("discard", "b")
    assert "were discarded" in client.cli("apply").said
    assert left(client) == [] and set(client.tree()) == {"a"}


def test_nor_does_it_through_the_agents_commits(client):
    client.write({"a": "0\n"})
    client.git("init")
    client.run("touch kept dropped; git add .; git commit -qm work")
    client.cli("discard", "dropped")
    seen = client.run("git checkout -q HEAD .; ls", "--continue")["answer"]
    assert seen.split() == ["a", "kept"] and left(client) == ["kept"]


def test_nothing_is_discarded_from_under_a_turn_that_goes_on_from_it(client, common_host):
    first, pause = client.run("echo 1 | tee a b")["id"], Pause(common_host)
    with client.start("run", "shell", f"{pause}; echo 2 >> a", "--continue") as run:
        await_line(run.stdout, "ready")
        assert "still going on" in client.cli("discard", "--run", first, "a", code=1).said
        pause.end()
        run.communicate()
    client.cli("discard", "a")
    client.cli("apply")
    assert client.tree() == {"b": b"1\n"}


def test_the_agent_is_told_once_of_what_it_lost(stranger, host):
    share_stub(host, "Path('kept').touch(); Path('x').touch(); Path('y').touch(); finish(prompt)")
    stranger.join(host.invite().invite).write({".claude/commands/review.md": "Review."})

    def prompt_after(prompt):
        return stranger.json("run", "claude", prompt, "--continue")["answer"]

    stranger.json("run", "claude", "one")
    stranger.cli("discard", "x")
    assert stranger.run("echo done", "--continue")["answer"] == "done\n"
    told = stranger.json("run", "claude", "/review", "--continue")["answer"]
    assert told.startswith("/review") and "- x" in told
    stranger.cli("discard")
    stranger.cli("apply", "kept", "x")
    told = prompt_after("three").rpartition("now says:")[2]
    assert "discarded" in told and "- y" in told and "- x" not in told
    assert prompt_after("four").rpartition("now says:")[2].split() == ["four"]


SWAPS = {"file": "1", "folder/a": "2", "folder/b": "3", "link": Link("elsewhere")}
SWAP = """rm -r file folder link; mkdir file link new; touch file/a file/b folder link/a new/a
    ln -s new pointer"""


def test_an_edit_brings_those_that_it_needs(client):
    client.write(SWAPS)
    client.run(SWAP)
    said = client.cli("apply", "file/a", "link/a", "pointer").said
    assert "file/a can't be applied alone" in said and "new/a, which is taken too" in said
    assert left(client) == ["file/b", "folder", "folder/a", "folder/b"]
    assert set(client.tree()) == {"file/a", "folder/a", "folder/b", "link/a", "new/a", "pointer"}


def test_an_edit_that_another_needs_is_not_discarded_alone(client):
    client.write(SWAPS)
    client.run(SWAP)
    assert "folder can't stay alone" in client.cli("discard", "folder/a", code=1).said
    assert "pointer can't stay alone" in client.cli("discard", "new", code=1).said
    client.cli("discard", "folder", "file/b", "new", "pointer", "link")
    client.cli("apply")
    assert set(client.tree()) == {"file/a", "folder/a", "folder/b", "link"}


def test_gits_keys_choose_hunks(client):
    client.write({"a": LINES, "b": LINES})
    client.run(rewrite(1, 3, 15, 30, name="a b"))
    for keys, in_a, in_b in [
        ("y n y d", [1, 3, 30], []),
        ("n a n y", [15, 30], [15]),
        ("s n y q y", [3], []),
        ("j J y n n Y", [30], [1, 3]),
        ("y K n j k n y", [30], []),
        ("g 3 y g2 y n", [15, 30], []),
        ("/30 y /nowhere g 9 ? x k y d", [1, 3, 30], []),
    ]:
        choose(client, keys)
        assert client.tree() == {"a": lines_with(*in_a), "b": lines_with(*in_b)}, keys
        client.cli("undo")
    assert "Nothing was applied" in choose(client, "")
    assert paths(client.json("apply", "--patch", "b", input=b"a")["changes"]) == ["b"]


def test_the_hunks_that_were_left_can_be_read_applied_or_discarded(client):
    client.write({"a": LINES})
    client.run(rewrite(1, 15, 30))
    choose(client, "y n n")
    patch = client.cli("diff").stdout
    assert b"new 1\n" not in patch and b"+new 15" in patch
    client.run(rewrite(40), "--continue")
    choose(client, "n y n")
    assert client.tree() == {"a": lines_with(1, 30)}
    client.cli("undo")
    client.cli("undo")
    choose(client, "y y n y")
    client.cli("discard")
    assert client.run("cat a", "--continue")["answer"].encode() == lines_with(1, 15, 40)


def test_hunks_keep_crlf_and_a_missing_last_newline(client):
    text = LINES.replace("\n", "\r\n").encode()[:-2]
    client.write({"a": text})
    client.run(rewrite(1, 38) + r"; printf '\r\nmore' >> a")
    choose(client, "n s y n")
    assert client.tree() == {"a": text.replace(b"line 38", b"new 38")}
    choose(client, "n y")
    assert client.tree() == {"a": text.replace(b"line 38", b"new 38") + b"\r\nmore"}


def test_what_has_no_hunks_is_one_question(client):
    start = {"binary": b"\0", "gone": b"1\n", "link": Link("a"), "script": b"1\n", "x/a": b""}
    client.write(start)
    script = "echo 2 | tee -a binary new script; chmod +x script; rm -r gone link x; touch x"
    client.run(script + "; ln -s b link")
    said = choose(client, "y n y n y n y")
    for subject in ["change", "deletion", "addition", "mode change", "hunk", "replacement"]:
        assert f"Apply this {subject} [" in said
    assert client.tree() == {
        "binary": b"\0002\n",
        "gone": b"1\n",
        "link": Link("b"),
        "script": Executable(b"1\n"),
        "x": b"",
    }
    assert left(client) == ["gone", "new", "script"]


def test_a_hunk_can_be_edited_and_a_bad_edit_is_not_used(client):
    client.write({"a": b"1\r\n\r\n2\r\n3"})
    client.run(r"printf '1\r\n\r\nx\r\ny\r\n3' > a")

    def edit(expression, keys):
        editor = script_at(client.folder / "my editor", f"sed -i -e '{expression}' \"$2\"")
        return choose(client, keys, env={"EDITOR": f"'{editor}' --wait"})

    assert 'does not have "9"' in edit("s/^ 1/ 9/", "e n n")
    assert "emptied" in edit("d", "e n")
    assert client.tree() == {"a": b"1\r\n\r\n2\r\n3"}
    edit(r"s/\s*$//; s/^-2/ 2/; s/^+x/+mine/; /^+y/d", "e")
    assert client.tree() == {"a": b"1\r\n\r\n2\r\nmine\r\n3"}
    assert not list(client.memory().glob("hunk-*"))


@pytest.mark.parametrize("meanwhile", ["file", "discard", "turn"])
def test_no_lock_is_held_over_a_question_and_a_change_meanwhile_is_noticed(client, meanwhile):
    client.write({"a": LINES})
    client.run(rewrite(1, 30))
    with client.start("apply", "-p") as asking:
        await_line(asking.stdout, "+new 1")
        if meanwhile == "file":
            client.write({"a": lines_with(15)})
            assert left(client) == ["a"]
        elif meanwhile == "discard":
            client.cli("discard")
        else:
            client.run("echo other > a", "--continue")
        said = asking.communicate(b"y\nn\n")[1]
    if meanwhile == "file":
        assert client.tree() == {"a": lines_with(1, 15)}
    else:
        assert b"while you chose" in said and client.tree() == {"a": lines_with()}
