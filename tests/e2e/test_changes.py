"""What a run changed comes back exactly: in the result, as a patch and as an archive."""

import random
import subprocess

import pytest

from support.changes import assert_returned, changes_of, omitted_of
from support.trees import Executable, Link, read_tree, write_tree

NOISE = random.Random(1).randbytes(70_000)
LINES = b"".join(b"line %d\n" % number for number in range(100))
ODD_NAMES = ["héllo.txt", "a b.txt", "-x", 'say "hi"', "back\\slash", "new\nline", "caf\udce9"]
ODD_NAMES += ["tab\there", " edges ", "a b/ c", "b/b", "dev/null", "nul", "a:b", "n" * 255]

# Each is a project and a script. The same script, run on a copy here, gives the right answer.
CASES = {
    "text": (
        {"a.c": LINES, "gone": b"x\n", "same": b"s\n"},
        "sed -i 's/line 5$/five/; /line 90/d' a.c; rm gone; mkdir -p x/y; echo n > x/y/new",
    ),
    "bom, crlf and no final newline": (
        {"dos": b"\xef\xbb\xbfone\r\ntwo\r\nthree", "ends": b"a\nb\n", "open": b"a\nb"},
        r"sed -i s/two/2/ dos; printf 'a\nb' > ends; echo >> open; printf 'x\r\ny\r' > new",
    ),
    "line endings alone": (
        {"to-dos": b"a\nb\n", "to-unix": b"a\r\nb\r\n"},
        r"sed -i 's/$/\r/' to-dos; sed -i 's/\r//' to-unix",
    ),
    "text that looks like a patch": (
        {"p": b"-- a/p\n++ b/p\n@@ -1 +1 @@\n\\ No newline at end of file\n"},
        "sed -i 1d p; echo '++ b/x' >> p; echo 'diff --git a/x b/x' > q",
    ),
    "latin-1 text": ({"l": b"caf\xe9\n"}, r"printf 'th\351\n' >> l"),
    "binary": (
        {"change": NOISE, "delete": b"\0\1", "text": b"t\n", "to-text": b"\0", "to-empty": b"\0"},
        r"cp change add; printf '\0' >> change; rm delete; echo u >> text;"
        r"echo t > to-text; : > to-empty",
    ),
    "binary of every short length": (
        {"n": b"\0" + NOISE},
        "for i in $(seq 110); do head -c $i n > part$i; done",
    ),
    "a late NUL": ({"late": LINES * 20}, r"printf '\0' >> late"),
    "empty files": (
        {"fill": b"", "delete": b"", "empty": b"text\n", "chmod": b""},
        "echo x > fill; rm delete; : > empty; : > add; : > 'a b'; chmod +x chmod",
    ),
    "modes": (
        {
            "edit": Executable(b"#!/bin/sh\n"),
            "on": b"a\n",
            "off": Executable(b"\0"),
            "both": b"b\n",
        },
        "echo true >> edit; chmod +x on both; chmod -x off; echo c >> both; cp edit new",
    ),
    "links": (
        {"move": Link("a"), "delete": Link("a"), "same": Link("a"), "a": b"a\n"},
        "ln -sfn b move; rm delete same; ln -s a same; ln -s ../../nowhere new;"
        f"ln -s {'long/' * 40} long",
    ),
    "file and link swap": (
        {"file": b"target", "link": Link("file")},
        "rm file link; ln -s target file; printf file > link",
    ),
    "file and folder swap": (
        {"file": b"f\n", "folder/a": b"a\n", "folder/b/c": b"c\n", "folder.txt": b"t\n"},
        "rm -r file folder; mkdir file; echo in > file/in; echo out > folder",
    ),
    "link and folder swap": (
        {"link": Link("real"), "real/a": b"a\n", "folder/a": b"a\n"},
        "rm -r link folder; mkdir link; echo b > link/a; ln -s real folder",
    ),
    "a renamed folder": ({"old/a": b"a\n", "old/sub/b": b"b\n"}, "mv old new"),
    "two files trade names": ({"a": b"1\n", "b": b"2\n"}, "mv a t; mv b a; mv t b"),
    "a hard link": ({"a": b"a\n"}, "ln a b; echo more >> b"),
    "everything deleted": ({"a": b"a\n", "b/c": b"c\n"}, "rm -r a b"),
    "odd names added": (
        {f"from/{name}": b"x\n" for name in ODD_NAMES},
        "cp -R from/. .",
    ),
    "odd names changed": (
        {name: b"x\n" for name in ODD_NAMES},
        r"""find . -type f -exec sh -c 'echo y >> "$1"' - {} \;""",
    ),
    "odd names with no hunks": (
        {name: b"" for name in ODD_NAMES},
        "find . -type f -exec chmod +x {} +",
    ),
    "odd names deleted": ({name: b"\0" for name in ODD_NAMES}, "find . -type f -delete"),
    "size and mtime kept": (
        {"a": b"one\n"},
        "touch -r a time; printf two 1<> a; touch -r time a; rm time",
    ),
    "touched but not changed": (
        {"moved/a": b"a\n", "copied": b"c\n", "touched": b"t\n", "private": b"p\n"},
        "mv moved aside; mv aside moved; cp copied t; mv t copied; touch touched;"
        "chmod 600 private; mkdir empty",
    ),
    "too large to diff as text": (
        {"big": b"x" * 99 * 100_000 + b"\n", "tall": b"\n" * 300_000},
        "echo y >> big; echo y >> tall",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_patch_and_the_archives_give_the_agent_s_tree(peer, tmp_path, case):
    before, script = CASES[case]
    subprocess.run(["sh", "-ec", script], cwd=write_tree(tmp_path, before), check=True)
    result = peer.run(script, before)
    assert_returned(peer, result, before, read_tree(tmp_path))
    assert result["omitted"] == []


def test_a_text_patch_is_the_one_that_git_writes(peer, tmp_path):
    before, script = CASES["text"]
    git = "git -c core.quotePath=true -c user.name=t -c user.email=t@example.com"
    commands = f"git init -q; git add .; {git} commit -qm t; {script}; git add .;"
    commands += f"{git} diff --cached --full-index"
    expected = subprocess.check_output(["sh", "-ec", commands], cwd=write_tree(tmp_path, before))
    assert peer.run(script, before)["patch"] == expected.decode()


def test_each_turn_s_changes_start_from_the_last(peer):
    first = {"a": b"1\n", "b": b"b\n"}
    second = {"a": b"2\n", "c/d": b"d\n"}
    third = {"a": Executable(b"1\n"), "b": b"again\n", "c": Link("a")}
    workspace = peer.create_workspace(first)
    turns = [
        ("echo 2 > a; rm b; mkdir c; echo d > c/d", first, second),
        ("true", second, second),
        ("echo 1 > a; chmod +x a; echo again > b; rm -r c; ln -s a c", second, third),
    ]
    for script, before, after in turns:
        assert_returned(peer, peer.run(script, workspace=workspace), before, after)


def test_new_ignored_files_are_named(peer):
    project = {".gitignore": "*.o\nbuild/\n!keep.o\n", "sub/.gitignore": "/local\n", "old.o": "1\n"}
    script = "mkdir -p build/x sub/deep; touch build/a build/x/b a.o keep.o local sub/local;"
    result = peer.run(script + "touch sub/deep/local; echo 2 > old.o", project)
    assert set(changes_of(result)) == {"keep.o", "local", "sub/deep/local", "old.o"}
    assert omitted_of(result) == dict.fromkeys(
        ["a.o", "build/a", "build/x/b", "sub/local"], "ignored by .gitignore"
    )


def test_among_many_omissions_a_folder_stands_for_its_files(peer):
    script = "mkdir -p out/x .git; touch a.o .git/HEAD; cd out/x; seq {} | xargs touch"
    project = {".gitignore": "*.o\nout/\n"}
    assert len(peer.run(script.format(18), project)["omitted"]) == 20
    assert list(omitted_of(peer.run(script.format(19), project))) == [".git/", "a.o", "out/"]


def test_an_uploaded_file_in_an_ignored_folder_is_still_returned(peer):
    project = {".gitignore": "build\n", "build/kept": "1\n"}
    result = peer.run("cd build; echo 2 > kept; mkdir out; touch new $(seq -f out/%g 30)", project)
    assert changes_of(result) == {"build/kept": "modified"}
    assert set(omitted_of(result)) == {"build/new", "build/out/"}


def test_the_agent_has_no_say_in_what_is_ignored(peer):
    script = "echo hidden > .gitignore; mkdir d; echo '*' > d/.gitignore; touch hidden d/x a.log"
    result = peer.run(script, {".gitignore": "*.log\n"})
    assert set(changes_of(result)) == {".gitignore", "hidden", "d/.gitignore", "d/x"}
    assert set(omitted_of(result)) == {"a.log"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_ignore_file_saved_on_windows_counts(peer, encoding):
    project = {".gitignore": "*.log\r\nout/\r\n".encode(encoding)}
    result = peer.run("mkdir out; touch a.log out/b c", project)
    assert (set(changes_of(result)), set(omitted_of(result))) == ({"c"}, {"a.log", "out/b"})


def test_ignored_output_stays_for_the_next_turn_and_is_named_only_when_it_changes(peer):
    workspace = peer.create_workspace({".gitignore": "out/\n"})
    assert set(omitted_of(peer.run("mkdir out; echo 1 > out/a", workspace=workspace))) == {"out/a"}
    result = peer.run("cat out/a", workspace=workspace)
    assert (result["answer"].strip(), result["omitted"]) == ("1", [])
    assert set(omitted_of(peer.run("echo 22 > out/a", workspace=workspace))) == {"out/a"}


def test_nothing_under_git_in_any_spelling_is_returned(peer):
    spellings = [".GIT", "git~1", "sub/.git", ".git. ", ".g\u200cit", ".git::$INDEX_ALLOCATION"]
    script = "".join(f"mkdir -p '{name}/hooks'; touch '{name}/hooks/x';" for name in spellings)
    script += "echo evil >> .git/config; rm .git/HEAD; mkdir .github w; touch .github/x .gitx;"
    script += "echo 'gitdir: x' > w/.git; ln -s x .gitmodules"
    result = peer.run(script, {".git/config": "[core]\n", ".git/HEAD": "ref\n"})
    assert set(changes_of(result)) == {".github/x", ".gitx"}
    hooks = {f"{name}/hooks/x" for name in spellings}
    assert set(omitted_of(result)) == hooks | {".git/config", ".git/HEAD", "w/.git", ".gitmodules"}
    assert "evil" not in result["patch"]


def test_random_ignore_rules_are_read_as_git_reads_them(peer, tmp_path):
    choose = random.Random(7)
    parts = ["a", "b", "ab", "*", "a*", "*b", "?", "**", "[ab]", "[!a]*", "\\a"]

    def rule():
        pattern = "/".join(choose.choices(parts, k=choose.randint(1, 3)))
        return choose.choice(["", "", "/", "!"]) + pattern + choose.choice(["", "", "/", " "])

    folders = [f"{number}{below}" for number in range(60) for below in ("", "/a")]
    project = {f"{folder}/.gitignore": f"{rule()}\n{rule()}\n{rule()}\n" for folder in folders}
    files = "ab c a/a a/b a/ab/b b/a/ab b/b"
    script = f"for n in */; do cd $n; mkdir -p a/ab b/a; touch {files}; cd ..; done"
    listing = f"git init -q; git add -f .; {script}; git ls-files -o --exclude-standard"
    expected = subprocess.check_output(["sh", "-c", listing], cwd=write_tree(tmp_path, project))
    assert set(changes_of(peer.run(script, project))) == set(expected.decode().split())


def test_files_that_a_power_cut_emptied_do_not_pass_for_edits(host, peer):
    sound, emptied = (peer.create_workspace({"a": "text\n"}) for _ in range(2))
    host.stop()
    (host.state / "workspaces" / emptied / "project" / "a").write_bytes(b"")
    host.start()
    assert peer.run("true", workspace=sound)["changes"] == []
    peer.post_run("true", workspace=emptied).refused(409, "workspace_changed")
