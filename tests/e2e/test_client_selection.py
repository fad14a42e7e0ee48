"""Which files leave the peer's machine."""

import os

import pytest

from support.client import paths
from support.trees import Link, write_tree

pytest_plugins = ["support.client_fixtures"]

# Built here, so that secret scanners do not take this file for a leak.
KEY = "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("PRIVATE" + " KEY", "A" * 64)
CHECKOUT = {
    ".gitignore": "*.log\nbuild/\n!keep.log\n",
    "src/main.c": "",
    "src/.gitignore": "/generated.c\n",
    "src/generated.c": "",
    "src/deep/generated.c": "",
    "keep.log": "",
    "debug.log": "",
    "tracked.log": "",
    "build/out.o": "",
    "build/sub/tracked.txt": "",
    "build/sub/out.o": "",
    "package-lock.json": "{}",
    "link": Link("src"),
}


def git_sees(client, cwd=None):
    listed = client.git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=cwd)
    return set(listed.decode().split("\0")) - {""}


def make_checkout(client, *options):
    client.git("init", "-q", *options)
    client.write(CHECKOUT)
    client.git("add", "-f", "src/main.c", "tracked.log", "build/sub/tracked.txt")
    client.git("commit", "-qm", "First")


@pytest.mark.parametrize(
    "init, then",
    [
        ([], ["add", "--intent-to-add", "-f", "debug.log"]),
        ([], ["update-index", "--index-version", "4"]),
        ([], ["update-index", "--split-index"]),
        (["--object-format=sha256"], ["status"]),
    ],
)
def test_a_checkout_sends_what_git_sees_with_no_git_program(stranger, init, then):
    make_checkout(stranger, *init)
    stranger.git(*then)
    stranger.git("-c", "splitIndex.maxPercentChange=100", "rm", "--cached", "tracked.log")
    sent = stranger.would_send(env={"PATH": "/nowhere"})
    assert sent == git_sees(stranger)
    assert "build/sub/tracked.txt" in sent and not {"build/out.o", "tracked.log"} & sent


def test_the_users_and_the_repositorys_own_ignore_files_count(stranger):
    make_checkout(stranger)
    stranger.write({"a.swp": "", "notes": "", "b.orig": "", ".git/info/exclude": "notes\n"})
    write_tree(stranger.home, {".config/git/ignore": "*.swp\n"})
    assert stranger.would_send() == git_sees(stranger) and "b.orig" in git_sees(stranger)
    write_tree(stranger.home, {".gitconfig": "[include]\npath = more\n", "my list": "*.orig\n"})
    write_tree(stranger.home, {"more": '[Core]\n\texcludesfile = "~/my list" # mine\n'})
    assert stranger.would_send() == git_sees(stranger) and "b.orig" not in git_sees(stranger)


def test_a_subfolder_and_a_linked_worktree_follow_their_checkout(stranger):
    make_checkout(stranger)
    stranger.git("worktree", "add", "../tree")
    stranger.write({"src/a.log": "", "build/own/file": ""})
    tree = write_tree(stranger.folder / "tree", {".gitignore": "*.log\n", "new.log": ""})
    for folder in (stranger.project / "src", stranger.project / "build/sub", tree):
        assert stranger.would_send(cwd=folder) == git_sees(stranger, folder)
    assert stranger.would_send(cwd=stranger.project / "build/own") == {"file"}


def test_a_submodules_files_go_by_its_own_rules(stranger):
    library = write_tree(stranger.folder / "library", {".gitignore": "*.tmp\n", "own.log": ""})
    write_tree(library, {"kept.tmp": ""})
    for command in (["init", "-q"], ["add", "-f", "."], ["commit", "-qm", "First"]):
        stranger.git(*command, cwd=library)
    make_checkout(stranger)
    stranger.git("-c", "protocol.file.allow=always", "submodule", "add", "-f", library, "build/lib")
    stranger.write({"build/lib/new.tmp": ""})
    sent = {path for path in stranger.would_send() if path.startswith("build/lib/")}
    assert sent == {"build/lib/.gitignore", "build/lib/own.log", "build/lib/kept.tmp"}


def test_a_damaged_index_is_an_error_and_not_a_smaller_project(stranger):
    make_checkout(stranger)
    os.truncate(stranger.project / ".git/index", 100)
    assert "which files git tracks" in stranger.cli("run", "--dry-run", code=1).said


def test_guestroomignore_holds_for_tracked_files_and_however_it_is_saved(stranger):
    make_checkout(stranger)
    before = stranger.would_send()
    stranger.write({".guestroomignore": "tracked.log\r\nbuild/\r\n".encode("utf-16")})
    stranger.write({"src/.guestroomignore": "\ufeff# Old line ends\rmain.c\r"})
    assert before - stranger.would_send() == {"tracked.log", "build/sub/tracked.txt", "src/main.c"}


def test_a_guestroomignore_that_cannot_be_read_stops_the_run(stranger):
    stranger.write({".guestroomignore": Link("missing"), "private": ""})
    assert "what to keep home" in stranger.cli("run", "--dry-run", code=1).said


def test_the_host_gets_all_else_whole_and_never_git(client):
    big = os.urandom(3 << 20)
    client.write({"big.bin": big, "Cargo.lock": "", "a.log": "", ".gitignore": "*.log\n"})
    client.write({".git/config": "", "sub/.GIT/hooks/x": ""})
    os.mkfifo(client.project / "pipe")
    result = client.run("find . ! -type d | sort; cp big.bin copy", "--apply")
    assert result["answer"].split() == ["./.gitignore", "./Cargo.lock", "./big.bin"]
    assert paths(result["held_back"]) == ["pipe"]
    assert (client.project / "copy").read_bytes() == big


SECRETS = {
    ".env": "A=1",
    "api/.env.production": "A=1",
    "prod.env": "A=1",
    ".ssh/id_ed25519": KEY,
    "deploy": KEY,
    "tls/server.pem": "A certificate\n" + KEY,
    "account.json": '{"private_key": "' + KEY.replace("\n", "\\n") + '"}',
    ".aws/credentials": "",
    ".netrc": "",
    ".npmrc": "//registry.example/:_authToken=abc",
    ".envrc": "export API_TOKEN=abc",
}
HARMLESS = {
    ".env.example": "A=",
    ".env.local.sample": "A=",
    "env.py": "",
    ".ssh/id_ed25519.pub": "",
    "tls/public.pem": "-----BEGIN CERTIFICATE-----\n",
    "slides.key": "PK",
    "web/.npmrc": "_authToken=${TOKEN}",
    "web/.envrc": "use flake",
    "credentials.py": "",
}


def test_likely_secrets_are_held_back_and_named(client):
    client.write(SECRETS | HARMLESS)
    done = client.cli("run", "shell", "find . -type f | cut -c3-")
    assert set(done.stdout.decode().split()) == set(HARMLESS)
    assert all(f"  {path}  (" in done.said for path in SECRETS)
    assert set(paths(client.json("run", "--dry-run")["held_back"])) == set(SECRETS)


def test_include_sends_what_it_names_and_no_more(stranger):
    stranger.write({".gitignore": ".env\nout/\n", ".env": "", "sub/.env": ""})
    stranger.write({"out/a/one": "", "out/a/two": "", "out/id_rsa": ""})

    def extra(*names):
        return stranger.would_send(*(f"--include={name}" for name in names)) - {".gitignore"}

    assert extra() == set()
    assert extra(".env") == extra("./.env") == extra(stranger.project / ".env") == {".env"}
    assert extra("**/.env") == {".env", "sub/.env"}
    assert extra("out/a/one") == extra("out/*/o*") == {"out/a/one"}
    assert extra("out/") == {"out/a/one", "out/a/two"}
    assert "matches nothing" in stranger.cli("run", "--dry-run", "--include", "typo").said


def test_an_included_secret_leaves_the_host_with_the_conversation(client):
    client.write({"deploy": KEY})
    assert client.run("sleep 0.1; ls", "--include", "deploy")["answer"] == "deploy\n"
    assert client.run("ls", "--continue")["answer"] == "deploy\n"
    assert client.run("ls")["answer"] == ""


def test_a_dry_run_lists_it_all_and_writes_nothing(stranger):
    stranger.write({".gitignore": "out\n", "out/a": "", ".env": "", "a.c": "12345"})
    said = stranger.cli("run", "claude", "hi", "--dry-run").said
    assert all(part in said for part in ("  a.c\n", "  out/  (", "  .env  (", "2 files"))
    assert not stranger.state.exists()


def test_neither_a_home_folder_nor_the_state_is_a_project(client):
    assert "home folder" in client.cli("run", "shell", "ls", cwd=client.home, code=2).said
    client.write({"a": ""})
    assert client.would_send(cwd=client.folder) == {"project/a"}
