"""Later runs send only what changed, and the host's copy is always the project."""

import os
import shutil
import time

from support.trees import Executable, Link

pytest_plugins = ["support.client_fixtures"]

SHOW = (
    "find . -mindepth 1 | sort | while read f; do stat -c '%N %A' $f; [ ! -f $f ] || cat $f; done"
)


def sent(result):
    return result["sent"]["files"], result["sent"]["deleted"]


def let_stamps_age():
    """A stamp vouches for a file only once the clock has moved on from its last change."""
    time.sleep(0.08)


def test_a_later_run_sends_only_what_changed(client):
    client.write({f"f{i}": os.urandom(20000) for i in range(20)})
    assert sent(client.run("echo agent >> f0; echo new > g", "--apply")) == (20, 0)
    assert sent(client.run("true")) == (0, 0)

    client.write({"f1": "mine\n"})
    (client.project / "f2").unlink()
    os.utime(client.project / "f3")
    result = client.run("cat f1 g; ls f2 2>/dev/null || echo gone")
    assert sent(result) == (1, 1) and result["sent"]["bytes"] < 10000
    assert result["answer"] == "mine\nnew\ngone\n"


def test_an_edit_that_keeps_size_and_mtime_is_seen(client):
    file = client.project / "a"
    file.write_text("old")
    let_stamps_age()
    client.run("true")
    before = file.stat()
    file.write_text("new")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    let_stamps_age()
    assert client.run("cat a")["answer"] == "new"


def test_a_delta_gives_the_same_workspace_as_a_whole_upload(client):
    client.write({"to-folder": "1\n", "to-file/a": "2\n", "to-link": "3\n", "mode": "4\n"})
    client.write({"link": Link("mode"), "hidden": "5\n", "to-fifo": "6\n", "same": "7\n"})
    let_stamps_age()
    client.run("echo agent > same; rm to-fifo; mkfifo to-fifo; mkdir new; echo 1 > new/unapplied")
    shutil.rmtree(client.project / "to-file")
    for name in ("to-folder", "to-link", "link"):
        (client.project / name).unlink()
    client.write({"to-folder/b": "8\n", "to-file": "9\n", "to-link": Link("same")})
    client.write({"mode": Executable(b"4\n"), "link": Link("same"), ".guestroomignore": "hidden\n"})

    by_delta = client.run(SHOW)["answer"]
    next(client.memory().glob("mirror-*")).unlink()
    assert by_delta == client.run(SHOW)["answer"] and "agent" not in by_delta


def test_an_expired_or_changed_workspace_is_sent_again(client):
    client.write({"a": "1\n", "b": "2\n"})
    for edit in ({}, {"b": "3\n"}):
        workspace = client.run("true")["workspace"]
        client.peer.request("DELETE", f"/v1/workspaces/{workspace}")
        client.write(edit)
        assert "warning" not in client.cli("run", "shell", "test -f a").said

    workspace = client.run("true")["workspace"]
    client.peer.run("echo other > a", workspace=workspace)
    result = client.run("cat a b")
    assert result["answer"] == "1\n3\n" and result["workspace"] == workspace


def test_a_damaged_cache_costs_only_an_upload(client):
    client.write({"a": "1\n"})
    client.run("true")
    mirror = next(client.memory().glob("mirror-*"))
    for damage in (lambda whole: whole[:-1], lambda whole: whole[:130] + bytes(len(whole) - 130)):
        mirror.write_bytes(damage(mirror.read_bytes()))
        result = client.run("cat a")
        assert sent(result) == (1, 0) and result["answer"] == "1\n"


def test_the_cache_does_not_grow_with_files_that_are_gone(client):
    client.write({"kept": "1\n", **{f"many/{i}": "" for i in range(300)}})
    client.run("true")
    mirror = next(client.memory().glob("mirror-*"))
    full = mirror.stat().st_size
    shutil.rmtree(client.project / "many")
    assert sent(client.run("true")) == (0, 300)
    assert mirror.stat().st_size < full / 10
    assert sent(client.run("test -f kept")) == (0, 0)


def test_a_whole_turn_takes_one_connection(stranger, link):
    stranger.write({"a": "1\n"})
    for _ in range(2):
        link.connections = 0
        stranger.run("echo more >> a", "--apply")
        assert link.connections == 1
        stranger.write({"b": "2\n"})


def test_a_host_behind_a_tunnel_gets_a_compressed_upload(stranger, link):
    text = "".join(f"line {i} of a long text\n" for i in range(40000))
    stranger.write({"text": text})
    assert int(stranger.run("wc -c < text")["answer"]) == len(text)
    assert link.uploaded < len(text) / 10


def test_a_project_over_the_upload_limit_is_compressed_to_fit(stranger, host):
    host.cli("limit", "--upload-bytes", "1MB")
    text = "".join(f"line {i % 5000} of a long text\n" for i in range(200000))
    stranger.join(host.invite().invite).write({"text": text})
    assert int(stranger.run("wc -c < text")["answer"]) == len(text)
    stranger.write({"noise": os.urandom(2 << 20)})
    assert stranger.run("true", code=1)["error"]["code"] == "too_large"


def test_an_upload_that_breaks_off_is_made_again(stranger, link):
    for name in ("first", "later"):
        stranger.write({name: os.urandom(1 << 20)})
        link.cut_after = link.uploaded + 300000
        assert stranger.run(f"cp {name} copy", "--apply")["applied"] and link.cut_after is None
        assert stranger.tree()["copy"] == stranger.tree()[name]
