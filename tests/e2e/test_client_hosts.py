"""join, hosts and models, and what run says of a host before it uploads."""

import stat
import textwrap

pytest_plugins = ["support.client_fixtures"]


def test_join_takes_a_wrapped_invite_from_standard_input(stranger, common_host):
    invite = common_host.invite("wrapped").invite
    pasted = "\ufeff> " + "\r\n> ".join(textwrap.wrap(invite, 40)) + "\r\n"
    assert "guestroom run shell" in stranger.cli("join", "-", input=pasted.encode()).said
    assert stranger.json("hosts")["hosts"][0]["url"] == common_host.url


def test_the_token_is_kept_from_other_users_and_from_the_output(client):
    client.write({"a": "1\n"})
    client.run("echo 2 > a", "--apply")
    for path in [client.state, *client.state.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert client.peer.token not in client.cli("hosts", "--json").said
    assert [path.name for path in client.project.iterdir()] == ["a"]


def test_a_changed_key_is_a_loud_refusal_until_a_new_invite(stranger, host):
    stranger.join(host.invite().invite).write({"a": "1\n"})
    stranger.run("true")
    host.stop()
    for name in ("host.crt", "host.key"):
        (host.state / name).unlink()
    host.start()

    for command in (["models"], ["run", "shell", "true"], ["with", "openai", "--", "true"]):
        assert "KEY HAS CHANGED" in stranger.cli(*command, code=1).said
    assert stranger.json("models", code=1)["error"]["code"] == "pin_mismatch"
    assert "another key" in stranger.cli("join", host.invite("again").invite).said
    assert stranger.run("cat a")["answer"] == "1\n"


def test_an_invite_that_does_not_work_is_not_kept(stranger, host):
    invite = host.invite("gone").invite
    host.cli("revoke", "gone")
    assert stranger.json("join", invite, code=1)["error"]["code"] == "unauthorized"
    host.stop()
    assert "cannot reach" in stranger.cli("join", invite, code=1).said
    assert stranger.json("hosts") == {"hosts": []}
    assert "guestroom join" in stranger.cli("run", "shell", "true", code=1).said


def test_several_hosts_are_joined_and_a_project_stays_with_its_own(client, host):
    other = host.invite()
    client.join(other.invite, "--name", "other")
    assert [entry["default"] for entry in client.json("hosts")["hosts"]] == [True, False]

    client.run("true", "--host", "other")
    client.run("true")
    assert len(other.get("/v1/runs").ok()["runs"]) == 2
    assert client.peer.get("/v1/runs").ok()["runs"] == []

    client.cli("hosts", "--default", "other")
    assert client.json("models")["name"] == "other"
    client.cli("hosts", "--remove", "other")
    assert "--host" in client.cli("run", "shell", "true", code=1).said


def test_models_shows_what_is_shared_the_quota_and_the_isolation(stranger, host):
    host.cli("limit", "--runs-per-day", "1", "--tokens-per-day", "5000")
    host.cli("policy", "--network", "off")
    said = stranger.join(host.invite().invite).cli("models").said
    for part in ("shell", "5,000 tokens and 1 run left", "kernel isolation", "network off"):
        assert part in said
    stranger.run("true")
    assert stranger.run("true", code=1)["error"]["code"] == "quota"


def test_soft_isolation_is_a_warning_or_a_refusal_before_any_upload(stranger, host):
    peer = host.invite()
    stranger.join(peer.invite).write({"a": "1\n"})
    host.cli("policy", "trusted")
    assert "nothing was sent" in stranger.cli("run", "shell", "ls", "--require-kernel", code=1).said
    assert peer.get("/v1/workspaces").ok()["workspaces"] == []
    assert "is soft" in stranger.cli("run", "shell", "ls").said

    host.cli("policy", "balanced")
    assert "soft" not in stranger.cli("run", "shell", "ls", "--require-kernel").said


def test_what_a_host_would_refuse_costs_no_upload(stranger, host):
    peer = host.invite()
    stranger.join(peer.invite).write({"small": "1\n", "data/big": bytes(3 << 20)})
    assert "its agents: shell" in stranger.cli("run", "claud", "hi", code=1).said
    host.cli("limit", "--unpacked-bytes", "2MB")
    assert "largest is data" in stranger.cli("run", "shell", "true", code=1).said
    host.cli("policy", "hardened")
    assert stranger.run("true", code=1)["error"]["code"] == "policy"
    host.cli("share", "off")
    assert stranger.run("true", code=1)["error"]["code"] == "sharing_off"
    assert peer.get("/v1/workspaces").ok()["workspaces"] == []
