"""guestroom.exe as a peer of a Linux host."""

import json
import shutil
import subprocess

import pytest

from support.trees import Executable, read_tree, write_tree
from windows import NATIVE, STUB, Windows

pytestmark = pytest.mark.skipif(NATIVE, reason="needs a Linux host")

PROJECT = {"notes.txt": b"\xef\xbb\xbfone\r\ntwo\r\n\x1aend", "src/é 😀.bin": bytes(range(256))}


@pytest.fixture
def project(tmp_path):
    return write_tree(tmp_path / "prøject 1", PROJECT)


@pytest.fixture
def machine(linux_host, tmp_path):
    machine = Windows(tmp_path / "windows")
    machine.cli("join", linux_host.invite().invite)
    return machine


@pytest.fixture
def client(machine, project):
    return lambda *arguments, **options: machine.cli(*arguments, cwd=project, **options)


def test_a_windows_client_gets_a_kernel_jail_and_exact_bytes(client, project):
    script = 'sed -i s/two/"twö"/ notes.txt; mkdir new; mv src/* new/ü; uname'
    result = json.loads(client("run", "shell", script, "--require-kernel", "--json").stdout)
    assert (result["isolation"]["level"], result["answer"].strip()) == ("kernel", "Linux")

    client("apply")
    notes = PROJECT["notes.txt"].replace(b"two", "twö".encode())
    assert read_tree(project) == {"notes.txt": notes, "new/ü": bytes(range(256))}
    client("undo")
    assert read_tree(project) == PROJECT


def test_a_second_turn_sends_what_changed_on_windows(client, project):
    client("run", "shell", "echo 1 >count; chmod +x count; ln -s count link", "--apply")
    (project / "notes.txt").write_text("edited here")
    answer = client("run", "shell", "cat notes.txt link; echo 2 >count", "--apply").stdout
    assert "edited here1" in answer
    assert (project / "count").read_text() == "2\n"


def test_a_checkout_is_sent_without_what_git_ignores_and_its_scripts_run(client, project):
    files = {".gitignore": "*.log\r\n", "debug.log": "", "run.sh": Executable(b"#!/bin/sh\nls\n")}
    write_tree(project, files)
    subprocess.run("git init -q && git add .", shell=True, cwd=project, check=True)
    answer = json.loads(client("run", "shell", "./run.sh", "--json").stdout)["answer"]
    assert answer.split() == ["notes.txt", "run.sh", "src"]

    client("run", "shell", "echo 'echo more' >>run.sh", "--apply")
    result = json.loads(client("run", "shell", "./run.sh", "--json").stdout)
    assert result["answer"].endswith("more\n") and result["sent"]["files"] == 0


def test_git_is_asked_for_its_settings_where_it_is_installed(machine, tmp_path):
    project = write_tree(tmp_path / "check out", {"kept": "", "private": ""})
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    (project / ".git/hidden").write_text("private\n")

    def listed():
        done = machine.cli("run", "shell", "ls", "--json", cwd=project)
        return json.loads(done.stdout)["answer"].split()

    assert listed() == ["kept", "private"]
    shutil.copy(STUB, machine.bin / "git.exe")
    assert listed() == ["kept"]


def test_include_takes_a_path_as_windows_spells_it(client, project):
    write_tree(project, {".gitignore": "out/", "out/one": "", "out/two": "", "out/three": ""})
    named = ["--include", "out\\one", "--include", project / "out/two"]
    assert (
        json.loads(client("run", "shell", "ls out", "--json", *named).stdout)["answer"]
        == "one\ntwo\n"
    )


def test_names_that_windows_cannot_hold_are_named_and_nothing_is_written(client, project):
    client("run", "shell", "for name in fine nul aux.txt a:b; do echo x >$name; done")
    done = client("apply", check=False)
    assert done.returncode == 1
    assert all(name in done.stdout + done.stderr for name in ("nul", "aux.txt", "a:b"))
    assert read_tree(project) == PROJECT


@pytest.mark.parametrize("script", ["echo other >NOTES.txt", "echo small >x; echo big >X"])
def test_names_that_differ_only_in_case_overwrite_nothing(client, project, script):
    client("run", "shell", script)
    assert client("apply", check=False).returncode == 1
    assert read_tree(project) == PROJECT


def test_a_rename_in_case_alone_is_applied_and_undone(client, project):
    client("run", "shell", "mv notes.txt NOTES.txt", "--apply")
    assert read_tree(project)["NOTES.txt"] == PROJECT["notes.txt"] and len(read_tree(project)) == 2
    client("undo")
    assert read_tree(project) == PROJECT


def test_a_host_with_another_key_is_refused(client, linux_host):
    client("models")
    linux_host.stop()
    for name in ("host.key", "host.crt"):
        (linux_host.state / name).unlink()
    linux_host.start()
    done = client("models", "--json", check=False)
    assert json.loads(done.stdout)["error"]["code"] == "pin_mismatch"


@pytest.fixture
def provider(linux_host):
    """Never called: `with` only points a tool at it."""
    key = linux_host.key_file("sk-ant-made-up")
    linux_host.cli("share", "anthropic", "--key-file", key, "--base-url", "http://127.0.0.1:9")


def test_with_passes_every_argument_unchanged_to_an_exe(client, project, provider):
    arguments = ["", 'a "b" c', "end\\", "two words\\", "%PATH% &", '\\"']
    client("with", "anthropic", "--", "sh", "-p", *arguments)
    assert (project / "arguments.txt").read_text().splitlines() == ["-p", *arguments]


def test_an_argument_for_a_batch_file_never_becomes_a_command(client, machine, project, provider):
    shutil.copy(STUB, machine.bin / "agent.exe")
    (machine.bin / "tool.cmd").write_bytes(b'@"%~dp0agent.exe" %*\r\n')
    client("with", "anthropic", "--", "tool", "-p", "a&echo x>hacked")
    assert (project / "arguments.txt").read_text().splitlines() == ["-p", "a&echo x>hacked"]

    done = client("with", "anthropic", "--", "tool", "-p", '"&echo x>hacked', check=False)
    assert done.returncode != 0 and "batch file" in done.stderr
    assert not (project / "hacked").exists()
