"""guestroom.exe as a host. Its sh.exe is the stub, so a script here is a batch file."""

import io
import os
import shutil
import socket
import subprocess
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from support.host import PROGRAM, clean_environment
from support.model import Model
from support.trees import Executable, Link, read_tree, write_tree
from support.web import Authority
from windows import NATIVE, STUB, WINE, Windows, windows_path

CHAT = "/v1/providers/openai/chat/completions"
SECRET = "made-up-secret-of-the-operator"


@pytest.fixture
def host(tmp_path, cleanup):
    host = Windows(tmp_path / "hôte 1", env={"OPERATOR_SECRET": SECRET})
    cleanup.callback(host.stop)
    host.cli("share", "shell")
    host.cli("policy", "--allow-soft", "on")
    return host.start()


@pytest.fixture
def peer(host):
    return host.invite()


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server


def batch(*lines):
    return "".join(f"@{line}\r\n" for line in lines)


def changes(result):
    assert result["status"] == "succeeded", result
    return {change["path"]: change["change"] for change in result["changes"]}


def leave_child(listener):
    return f"sh detach {listener.getsockname()[1]}"


def has_ended(connection, seconds=30):
    connection.settimeout(seconds)
    try:
        return connection.recv(1) == b""
    except TimeoutError:
        return False
    except ConnectionError:
        return True


def test_runs_are_refused_until_the_operator_accepts_the_soft_jail(host, peer):
    host.cli("policy", "--allow-soft", "off")
    message = peer.post_run(batch("echo hi")).refused(503, "no_jail")
    assert "WSL2" in message and "--allow-soft" in message

    host.cli("policy", "--allow-soft", "on")
    isolation = peer.run(batch("echo hi"))["isolation"]
    assert (isolation["level"], isolation["platform"]) == ("soft", "windows")
    assert isolation["os_isolation_available"] is False
    assert all(control["enforced"] != "kernel" for control in isolation["controls"].values())


@pytest.mark.skipif(NATIVE, reason="needs the Linux program")
def test_a_linux_client_gets_its_edits_and_is_told_soft(peer, tmp_path):
    project = write_tree(tmp_path / "project", {"old.txt": "x", "src/é.txt": "one\n"})

    def client(*arguments):
        options = {"env": clean_environment(tmp_path), "cwd": project, "text": True}
        return subprocess.run([PROGRAM, *arguments], capture_output=True, **options)

    assert client("join", peer.invite).returncode == 0
    script = batch("del old.txt", "echo two>src\\new.txt")
    assert client("run", "shell", script, "--require-kernel").returncode == 1
    done = client("run", "shell", script, "--apply")
    assert done.returncode == 0 and "soft" in done.stdout + done.stderr
    assert read_tree(project) == {"src/é.txt": b"one\n", "src/new.txt": b"two\r\n"}


def test_the_environment_is_scrubbed_and_its_folders_are_throwaways(host, peer):
    unjailed = subprocess.check_output([*WINE, "cmd", "/c", "set"], env=host.env)
    answer = peer.run(batch("set"))["answer"]
    assert SECRET.encode() in unjailed and SECRET not in answer

    variables = dict(line.split("=", 1) for line in answer.splitlines() if "=" in line)
    for name in ("USERPROFILE", "APPDATA", "LOCALAPPDATA", "HOME", "TEMP", "TMP"):
        assert "\\state\\rooms\\" in variables[name], name
    host.await_tidy()


def test_the_soft_jail_does_not_stop_a_read_by_full_path(host, peer, tmp_path):
    outside = write_tree(tmp_path, {"outside.txt": SECRET}) / "outside.txt"
    result = peer.run(batch(f'type "{windows_path(outside)}"'))
    assert SECRET in result["answer"]
    assert result["isolation"]["controls"]["jail"]["enforced"] == "none"


def test_a_child_that_was_left_behind_ends_with_the_run(peer, listener):
    assert peer.run(batch(leave_child(listener)))["status"] == "succeeded"
    with listener.accept()[0] as child:
        assert has_ended(child)


@pytest.mark.parametrize("ending", ["cancel", "server killed"])
def test_the_whole_tree_lives_until_the_run_is_ended(host, peer, listener, ending):
    stay = f"sh linger {listener.getsockname()[1]}"
    run = peer.start(batch(leave_child(listener), stay))
    with listener.accept()[0] as orphan, listener.accept()[0] as child:
        assert not has_ended(orphan, seconds=0.5)
        if ending == "cancel":
            peer.request("POST", f"/v1/runs/{run}/cancel")
            assert peer.await_result(run)["status"] == "cancelled"
        else:
            host.kill()
        assert has_ended(orphan) and has_ended(child)


def test_too_many_processes_end_the_run(host, peer, listener):
    host.cli("limit", "--processes", "8")
    assert peer.run(batch(leave_child(listener)))["status"] == "succeeded"
    stay = f"sh linger {listener.getsockname()[1]}"
    result = peer.run(batch(*[leave_child(listener)] * 8, stay))
    assert result["status"] == "failed" and "processes" in str(result["error"])


def test_a_prompt_reaches_the_program_behind_a_cmd_shim_whole(host, peer):
    shutil.copy(STUB, host.bin / "agent.exe")
    (host.bin / "claude.cmd").write_bytes(b'@ECHO off\r\n"%~dp0\\agent.exe"   %*\r\n')
    host.cli("share", "claude", "--key-file", host.key_file("sk-ant-made-up"))
    prompt = "--help\n" + 'a "quoted" %PATH% & echo hacked>hacked.txt\r\n' * 20_000

    result = peer.run(prompt, agent="claude", model="a-model")
    assert changes(result) == {"arguments.txt": "added", "prompt.txt": "added"}
    returned = zipfile.ZipFile(
        io.BytesIO(peer.get(f"/v1/runs/{result['id']}/archive?format=zip").body)
    )
    assert returned.read("prompt.txt") == prompt.encode()
    assert b"--model\na-model\n" in returned.read("arguments.txt")


@pytest.mark.parametrize("name", ["nul", "aux.txt", "a:b", "dot.", "con/x", "..\\out", "readme.MD"])
def test_a_name_that_windows_cannot_hold_is_refused_by_name(peer, name):
    reply = peer.post_run(batch("echo hi"), {"README.md": "", name: "x"})
    assert name.split("/")[0] in reply.refused(422, "unsafe_path")


def packed(kind, name):
    archive = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(archive, "w") as out:
            out.writestr(name, "")
    else:
        with tarfile.open(fileobj=archive, mode="w", format=getattr(tarfile, kind)) as out:
            out.addfile(tarfile.TarInfo(name))
    return archive.getvalue()


@pytest.mark.parametrize("kind", ["GNU_FORMAT", "PAX_FORMAT", "zip"])
@pytest.mark.parametrize("name", ["é.txt", "é 表 😀.txt"])
def test_a_name_that_is_not_ascii_goes_in_and_comes_out(peer, kind, name):
    result = peer.run(batch('for %%f in (*.txt) do echo x>"%%f"'), packed(kind, name))
    assert changes(result) == {name: "modified"}
    address = f"/v1/runs/{result['id']}/archive"
    assert tarfile.open(fileobj=io.BytesIO(peer.get(address).body)).getnames() == [name]
    assert zipfile.ZipFile(io.BytesIO(peer.get(address + "?format=zip").body)).namelist() == [name]


def test_modes_and_links_that_windows_lacks_are_not_seen_as_changes(peer):
    project = {"run.sh": Executable(b"one\n"), "same.sh": Executable(b""), "link": Link("run.sh")}
    result = peer.run(batch("echo two>>run.sh"), project)
    assert changes(result) == {"run.sh": "modified"}
    assert "100644" not in result["patch"]


def test_a_kept_workspace_serves_a_second_turn_after_a_restart(host, peer):
    workspace = peer.create_workspace({"d" * 100 + "/" + "e" * 100 + "/" + "f" * 100: "deep"})
    assert changes(peer.run(batch("echo one>>log"), workspace=workspace)) == {"log": "added"}
    host.kill()
    host.start()
    assert changes(peer.run(batch("echo two>>log"), workspace=workspace)) == {"log": "modified"}
    assert peer.request("DELETE", f"/v1/workspaces/{workspace}").status in (200, 204)
    host.await_tidy()


def test_tree_workers_at_once_carry_more_than_their_pipes_hold(peer):
    def copy(_):
        content = os.urandom(2_000_000)
        result = peer.run(batch("copy /b in.bin out.bin"), {"in.bin": content})
        return changes(result)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(copy, range(3))) == [{"out.bin": "added"}] * 3


def test_connections_that_stay_silent_keep_no_peer_out(peer, cleanup):
    for _ in range(100):
        cleanup.enter_context(socket.create_connection(("127.0.0.1", urlsplit(peer.host.url).port)))
    assert peer.run(batch("echo hi"))["answer"].strip() == "hi"


def test_a_provider_is_relayed_only_under_a_trusted_certificate(host, peer, tmp_path):
    authority = Authority(tmp_path)
    with Model({"say": "Hello."}, tls=authority.server_context()) as model:
        model.share(host, "openai")
        assert "certificate" in peer.request("POST", CHAT, {}).refused(502, "unreachable")

        host.kill()
        host.env["SSL_CERT_FILE"] = windows_path(authority.root)
        host.start()
        assert b"Hello." in peer.request("POST", CHAT, {"stream": True}).body


def test_a_state_folder_is_made_with_its_parents(host, tmp_path):
    host.cli("policy", "hardened", "--home", tmp_path / "new" / "deep" / "state")
    assert (tmp_path / "new/deep/state/guestroom.db").exists()


def test_a_second_server_on_the_same_state_is_refused(host):
    done = host.cli("serve", "--listen", "127.0.0.1:0", "--admin", "off", check=False)
    assert done.returncode == 1 and "already" in done.stderr


def test_doctor_reports_the_soft_jail(host):
    isolation = host.cli_json("doctor", check=False)["isolation"]
    assert (isolation["platform"], isolation["os_isolation_available"]) == ("windows", False)
