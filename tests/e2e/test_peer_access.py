"""What one peer may use and for how long, and the operator's hold on a run."""

import concurrent.futures
import http.client
import json
import subprocess

import pytest

from support.client import Client
from support.live import Chat, await_event, share_live_stub
from support.model import Model
from support.peer import Peer
from support.stubs import ask, share_stub
from support.trees import tar_of
from support.waiting import wait_until

CHAT = "/v1/providers/openai/chat/completions"


@pytest.fixture
def model(host):
    with Model({"say": "Hello."}, models=["small", "large"]) as model:
        yield model.share(host, "openai")


def chat(name, **more):
    return {"model": name, "messages": [{"role": "user", "content": "Hi"}], **more}


def running(peer, script="sleep 100"):
    run_id = peer.start(f"echo kept > edit; echo ready; {script}")
    peer.await_text(run_id, "ready")
    return run_id


def stalled_stream(peer, model):
    model.script = [{"say": "Hello.", "stall_after": 1}]
    return peer.open("POST", CHAT, chat("large", stream=True))


def last_words(stream):
    with pytest.raises(http.client.IncompleteRead) as broken:
        stream.read()
    return broken.value.partial.decode()


def test_a_peer_sees_and_uses_only_its_shares_until_it_is_given_all(host, peer, model):
    other, run_id = host.invite("other"), running(peer)
    assert "only openai" in host.cli("policy", "--peer", "guest", "--shares", "openai").stdout
    assert peer.await_result(run_id)["error_code"] == "not_shared"
    peer.post_run("true").refused(403, "not_shared")
    peer.request("POST", CHAT, chat("small")).ok()
    assert [len(p.get("/v1/host").ok()["agents"]) for p in (peer, other)] == [0, 1]

    host.cli("policy", "--peer", "guest", "--shares", "shell")
    host.cli("policy", "--peer", "guest", "hardened", "--shell", "on")
    peer.request("POST", CHAT, chat("small")).refused(403, "not_shared")
    assert peer.get("/v1/host").ok()["providers"] == []
    for wish in ({"shares": "all"}, {"models": None}):
        peer.post_run("true", policy=wish).refused(403, "policy")
    host.cli("policy", "--peer", "guest", "--shares", "all")
    peer.request("POST", CHAT, chat("small")).ok()

    for arguments, words in [
        (["--peer", "guest", "--shares", "opnai"], "not shared"),
        (["--peer", "guest", "--shares", " "], "at least one"),
        (["--shares", "shell"], "--peer"),
    ]:
        assert words in host.cli("policy", *arguments, check=False).stderr


def test_a_peers_models_hold_in_the_relay_its_lists_and_a_call_under_way(host, peer, model):
    with stalled_stream(peer, model) as stream:
        host.cli("policy", "--peer", "guest", "--models", "small[1m]; other")
        assert "no longer shares the model large" in last_words(stream)
    model.script = [{"say": "Hello."}]
    peer.request("POST", CHAT, chat("large")).refused(403, "model_not_allowed")
    peer.request("POST", CHAT, chat("small")).ok()
    assert [m["id"] for m in peer.get("/v1/providers/openai/models").ok()["data"]] == ["small"]
    host.cli("share", "openai", "--models", "large,small")
    assert peer.get("/v1/host").ok()["providers"][0]["models"] == ["small"]

    # No model in common must not read as any model.
    assert "can't use it" in host.cli("policy", "--peer", "guest", "--models", "other").stderr
    peer.request("POST", CHAT, chat("other")).refused(403, "not_shared")
    assert peer.run("true")["status"] == "succeeded"


def test_a_peers_models_hold_for_runs_and_their_gateway(host, peer, model):
    share_stub(host)
    model.share(host, "claude")
    calling = """
        import urllib.request as web
        say("ready")
        while not Path("go").exists(): time.sleep(0.02)
        url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
        key = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
        web.urlopen(web.Request(url, b'{"model": "large", "messages": []}', key))
        finish()
    """
    ask(peer, calling, {"go": ""})
    workspace = peer.create_workspace()
    named = peer.start("say('ready'); time.sleep(100)", agent="claude", model="large")
    unnamed = peer.start(calling.replace("\n        ", "\n"), agent="claude", workspace=workspace)
    for run_id in (named, unnamed):
        peer.await_text(run_id, "ready")

    host.cli("policy", "--peer", "guest", "--models", "gpt-5,claude-haiku-4-5")
    (host.state / "workspaces" / workspace / "project" / "go").touch()
    for run_id in (named, unnamed):
        assert peer.await_result(run_id)["error_code"] == "model_not_allowed"
    assert len(model.calls) == 1
    peer.post_run("finish()", agent="claude", model="large").refused(403, "model_not_allowed")
    assert ask(peer, "finish()")["model"] == "claude-haiku-4-5"


def test_a_renewed_token_keeps_all_and_the_old_one_dies_on_open_connections(host, peer, model):
    host.cli("limit", "--peer", "guest", "--runs-per-day", "9")
    workspace, run_id = peer.create_workspace(), running(peer)
    events, archive = peer.events(run_id), tar_of({"a": "1"})
    next(events)
    upload = peer.begin_upload("/v1/workspaces", archive)
    with stalled_stream(peer, model) as stream, upload:
        renewed = Peer(host, "guest", host.cli_json("invite", "guest", "--renew"))
        upload.sendall(archive[len(archive) // 2 :])
        assert b" 401 " in upload.recv(100)
        assert "replaced your token" in last_words(stream)
    try:
        assert all(event.type != "result" for event in events)
    except http.client.IncompleteRead:
        pass
    peer.get("/v1/host").refused(401, "unauthorized")

    assert renewed.get("/v1/host").ok()["limits"]["runs_left"] == 8
    assert renewed.get(f"/v1/runs/{run_id}").ok()["status"] == "running"
    assert renewed.run("cat README.md", workspace=workspace)["answer"] == "# Demo\n"
    assert "no peer" in host.cli("invite", "nobody", "--renew", check=False).stderr


def test_a_client_goes_on_in_its_workspace_with_a_renewed_invite(host, peer, tmp_path):
    client = Client(tmp_path).join(peer.invite)
    client.write({"a": "1"})
    workspace = client.run("true")["workspace"]
    client.join(host.cli_json("invite", "guest", "--renew", "--url", host.url)["invite"])
    assert client.run("true", "--continue")["workspace"] == workspace


def test_access_expires_by_itself_and_can_be_given_again(host, model):
    peer = Peer(host, "guest", host.cli_json("invite", "guest", "--expires", "2w"))
    assert "expires 20" in host.cli("peers").stdout and peer.get("/v1/host").ok()["expires_ms"]
    workspace = peer.create_workspace()
    with concurrent.futures.ThreadPoolExecutor() as pool, stalled_stream(peer, model) as stream:
        waiting = pool.submit(peer.run, "sleep 100")
        wait_until(lambda: host.cli_json("status")["runs"])
        host.cli("peers", "--peer", "guest", "--expires", "1s")
        assert "your invite expired" in last_words(stream)
        assert "your invite expired" in waiting.result()["error"]
    assert "expired at" in peer.get("/v1/host").refused(401, "unauthorized")
    assert "expired 20" in host.cli("peers").stdout and "access expired" in host.cli("log").stdout

    assert "--expires" in host.cli("invite", "guest", "--renew", check=False).stderr
    host.cli("peers", "--peer", "guest", "--expires", "never")
    assert peer.run("true", workspace=workspace)["status"] == "succeeded"
    assert "has passed" in host.cli("invite", "x", "--expires", "2020-01-01", check=False).stderr
    assert len(host.cli_json("peers")["peers"]) == 1


def test_the_log_of_a_run_has_its_commands_and_files_but_no_prompt_or_escape(host, peer):
    share_stub(host)
    run_id = ask(
        peer,
        r"""
        call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "make \x9b2J"}}
        emit(type="assistant", message={"content": [call]})
        emit(type="user", message={"content": [{"type": "tool_result", "tool_use_id": "1"}]})
        Path("new\x1b[31m\nline").write_text("private content")
        finish("private answer")
        """,
    )["id"]
    shown = host.cli("log", "--run", run_id[:6]).stdout
    assert [line.split()[0] for line in shown.splitlines() if line[:1] == " "] == ["done", "added"]
    assert "Bash  make" in shown and "\x1b" not in shown and "\x9b" not in shown
    activity = host.cli_json("log", "--run", run_id)
    assert activity["changes"][0]["path"] == "new\x1b[31m\nline"
    assert "private" not in shown + json.dumps(activity)
    assert peer.request("DELETE", f"/v1/runs/{run_id}").status == 204
    assert "no longer kept" in host.cli("log", "--run", run_id, check=False).stderr


def test_the_operator_stops_one_run(host, peer):
    stopped, spared = running(peer), running(peer)
    host.cli("stop", stopped[:8])
    result = peer.await_result(stopped)
    assert (result["status"], result["changes"][0]["path"]) == ("cancelled", "edit")
    assert "operator" in result["error"]
    assert peer.get(f"/v1/runs/{spared}").ok()["status"] == "running"
    assert "ended already" in host.cli("stop", stopped, check=False).stderr
    assert "no run" in host.cli("stop", "", check=False).stderr


def test_a_drain_lets_running_and_queued_work_finish_and_can_be_called_off(host, peer):
    host.cli("limit", "--runs-at-once", "1")
    workspace = peer.create_workspace()
    runs = [peer.start("until [ -e go ]; do sleep 0.02; done", workspace=workspace)]
    runs.append(peer.start("true"))

    def drain():
        command = subprocess.Popen([host.program, "drain"], env=host.env, stdout=subprocess.DEVNULL)
        wait_until(lambda: peer.request("POST", "/v1/workspaces", tar_of({"a": ""})).status == 503)
        return command

    first = drain()
    assert "draining" in host.cli("status").stdout
    host.cli("drain", "--cancel")
    assert first.wait(30) == 1
    wait_until(lambda: peer.request("POST", "/v1/workspaces", tar_of({"a": ""})).status == 201)

    second = drain()
    (host.state / "workspaces" / workspace / "project" / "go").touch()
    assert (second.wait(60), host.process.wait(30)) == (0, 0)
    host.start()
    assert [peer.await_result(run_id)["status"] for run_id in runs] == ["succeeded"] * 2
    assert peer.run("true")["status"] == "succeeded"


def test_a_drain_ends_a_live_conversation_between_turns_and_lets_a_turn_finish(host, peer):
    share_live_stub(host)
    idle, busy = Chat(peer), Chat(peer)
    with idle.attach(), busy.attach():
        idle.turn("pass")
        run_id = busy.start("say('ready')\nwhile not Path('go').exists(): time.sleep(0.02)")
        events = peer.events(run_id)
        await_event(events, "text")
        drain = subprocess.Popen([host.program, "drain"], env=host.env, stdout=subprocess.DEVNULL)
        wait_until(lambda: peer.request("POST", "/v1/workspaces", tar_of({"a": ""})).status == 503)
        (host.state / "workspaces" / busy.workspace / "project" / "go").touch()
        assert list(events)[-1].data["status"] == "succeeded"
        assert (drain.wait(60), host.process.wait(30)) == (0, 0)


def test_a_run_in_its_setup_is_running_and_has_its_policy(host, peer):
    run_id = peer.start("true", workspace=peer.create_workspace(), setup="sleep 100")
    await_event(peer.events(run_id), "setup")
    assert host.cli_json("log", "--run", run_id)["run"]["status"] == "running"
    assert host.cli_json("policy")["runs_under_older_policy"] == []
    (older,) = host.cli_json("policy", "--network", "off")["runs_under_older_policy"]
    assert (older["id"], older["keeps"]) == (run_id, ["the network"])


def test_the_commands_warn_of_settings_that_will_not_do_what_was_meant(host, peer):
    def warning(*arguments):
        return host.cli(*arguments, "--json").stderr

    at_once = ["limit", "--peer", "guest", "--runs-at-once"]
    assert warning(*at_once, "4") == ""
    assert all("together get 4" in warning(*at_once, more) for more in ("5", "unlimited"))
    assert warning("price", "own", "--input", "0.02", "--output", "0.05") == ""
    assert "one token" in warning("price", "own", "--input", "0.000003", "--output", "0.000015")
    assert "claude-sonnet-" in host.cli("price", "Sonnet", check=False).stderr

    invite = ["--url", host.url]
    assert warning("invite", "new", *invite) == warning("invite", "guest", "--renew", *invite) == ""
    host.cli("revoke", "guest")
    assert "none of their settings" in warning("invite", "Guest", *invite)


def test_a_peer_and_a_share_are_named_as_people_name_them(host, peer):
    assert host.cli_json("peers", "guest", "--expires", "6 months")["peers"][0]["expires_ms"]
    assert host.cli_json("policy", "--peer", "guest", "--shares", "Shell")["shares"] == ["shell"]
