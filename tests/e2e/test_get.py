"""get: files that stayed on the host."""

import json

import pytest

from support.client import Client, paths
from support.fake_host import edits_file
from support.stubs import KEY, share_stub

pytest_plugins = ["support.client_fixtures"]

REPORT = "mkdir -p out/deep; echo 1 > out/report; echo 2 > out/deep/more; echo 3 > out/other"


@pytest.fixture
def ran(client):
    client.write({".gitignore": "out/\n", "src/a": ""})
    assert client.run(REPORT)["changes"] == []
    return client


def test_ignored_files_and_folders_are_fetched(ran):
    fetched = ran.json("get", "../out/report", "../out/deep/", cwd=ran.project / "src")
    assert paths(fetched["changes"]) == ["out/deep/more", "out/report"]
    assert ran.tree()["out/deep/more"] == b"2\n" and "out/other" not in ran.tree()
    assert paths(ran.json("get", "out", "out/other", "./out")["changes"]) == ["out/other"]
    assert "already" in ran.cli("get", ran.project / "out").said
    ran.peer.host.await_tidy()


def test_a_file_of_the_peers_is_replaced_only_by_force_and_can_be_had_back(ran):
    ran.write({"out/report": "mine\n"})
    before = ran.tree()
    said = ran.cli("get", "out", code=1).said
    assert "out/report" in said and "--force" in said and ran.tree() == before
    ran.cli("get", "out", "--force")
    assert ran.tree()["out/report"] == b"1\n"
    ran.cli("undo")
    assert ran.tree() == before


def test_a_file_of_secrets_is_not_replaced_even_by_force(ran):
    ran.run("echo theirs > out/.env")
    ran.write({"out/.env": "mine", "out/report": "mine"})
    assert "never replaced" in ran.cli("get", "out", "--force", code=1).said
    assert ran.tree()["out/.env"] == ran.tree()["out/report"] == b"mine"


def test_the_last_apply_can_still_be_undone(ran):
    ran.run("echo 1 > src/a", "--apply")
    ran.cli("get", "out")
    ran.cli("undo")
    assert (ran.tree()["src/a"], ran.tree()["out/report"]) == (b"", b"1\n")


def test_nothing_outside_the_workspace_is_reached(ran, common_host):
    ran.run(f"ln -s {common_host.state} out/state; mkdir out/.git; touch out/.git/config")
    assert "has no out/state/host.key" in ran.cli("get", "out/state/host.key", code=1).said
    assert "outside the project" in ran.cli("get", "../x", code=2).said
    assert paths(ran.json("get", "out")["omitted"]) == ["out/.git"]
    assert (ran.project / "out/state").is_symlink()

    (workspace,) = ran.peer.get("/v1/workspaces").json["workspaces"]
    route = f"/v1/workspaces/{workspace['id']}/files"

    def post(peer, path):
        body = json.dumps({"paths": [path]}).encode()
        return peer.request("POST", route, body, {"Content-Type": "application/json"})

    assert post(ran.peer, "out/report").status == 200
    assert post(ran.peer, "../index").json["error"]["code"] == "unsafe_path"
    post(common_host.invite("not-the-owner"), "out/report").refused(404, "not_found")


def test_a_file_with_a_key_or_a_login_of_the_host_stays(host, tmp_path):
    token = "made-up-access-token-0123456789"
    (host.home / ".codex").mkdir()
    (host.home / ".codex/auth.json").write_text(json.dumps({"tokens": {"access_token": token}}))
    share_stub(host)
    share_stub(host, agent="codex", login=True)
    client = Client(tmp_path).join(host.invite().invite)
    client.write({".gitignore": "out/\n"})
    client.run(f"mkdir out; echo {KEY} > out/key; echo {token} > out/login; echo x > out/plain")
    fetched = client.json("get", "out")
    assert paths(fetched["changes"]) == ["out/plain"]
    assert paths(fetched["omitted"]) == ["out/key", "out/login"]
    assert "secret of the host" in client.cli("get", "out/key", code=1).said

    client.json("run", "codex", f"open('found', 'w').write({token!r}); emit(type='turn.completed')")
    (host.home / ".codex/auth.json").unlink()
    assert "secret of the host" in client.cli("get", "found", code=1).said


def test_a_host_can_send_only_what_was_asked_for(stranger, fake_host):
    stranger.write({"out/mine": "x"})
    stranger.run("true")
    assert "older guestroom" in stranger.cli("get", "out", code=2).said

    def get(changes, code):
        host = {"sharing": True, "features": ["files"]}
        fake_host.answer = lambda path: host if path == "/v1/host" else edits_file(changes)
        stranger.cli("get", "out", "--force", code=code)

    get({"outer": (None, b"x")}, 1)
    get({"out/mine": (b"x", None)}, 1)
    get({"out/.git/config": (None, b"x")}, 1)
    get({"out/../../escaped": (None, b"x")}, 1)
    get({"out/new": (None, b"y")}, 0)
    assert stranger.tree() == {"out/mine": b"x", "out/new": b"y"}
