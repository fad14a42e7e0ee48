"""An agent's process between the turns of a live conversation, shown with a stub."""

import json
import os
import signal

import pytest

from support.live import Chat, jailed, running, share_live_stub
from support.model import Model
from support.processes import status
from support.real_agents import changed
from support.stubs import KEY, write_program
from support.trees import delta_of, tar_of
from support.waiting import wait_until

pytestmark = pytest.mark.concurrent

BUSY = "subprocess.Popen(['sh', '-c', 'while :; do echo >> log; sh -c : & done 2>/dev/null'])"


@pytest.fixture
def chat(host, peer):
    share_live_stub(host)
    return Chat(peer)


def await_no_process(host):
    wait_until(lambda: not jailed(host) and not list(host.state.glob("rooms/*")), "its end")


def test_one_process_takes_every_turn_and_each_turn_is_a_run(host, chat):
    first = chat.turn("Path('a').touch(); answer = process")
    assert (changed(first), chat.reused) == (["a"], False)
    second = chat.turn("Path('b').touch(); answer = process")
    assert (changed(second), chat.reused, second["answer"]) == (["b"], True, first["answer"])
    assert second["isolation"] == first["isolation"] and first["isolation"]["level"] == "kernel"
    chat.turn("pass", live=False)
    assert not chat.reused and not jailed(host)


@pytest.mark.parametrize("preset", ["balanced", "trusted"])
def test_nothing_runs_between_turns_and_all_goes_on_in_the_next(host, chat, preset):
    host.cli("policy", preset)
    grows = "size = os.stat('log').st_size\nwhile os.stat('log').st_size == size: time.sleep(0.01)"
    chat.turn(f"Path('log').touch(); {BUSY}")
    for _ in range(3):
        assert len(jailed(host)) >= 3 and running(host) == []
        assert changed(chat.turn(grows)) == ["log"] and chat.reused


def test_a_process_that_is_woken_between_turns_cannot_call_its_model(host, peer):
    call = """
        import http.client, urllib.parse
        def call(patience=60):
            url = urllib.parse.urlsplit(os.environ["ANTHROPIC_BASE_URL"])
            model = http.client.HTTPConnection(url.netloc, timeout=patience)
            body = json.dumps({"model": "m", "messages": [], "max_tokens": 9})
            key = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
            model.request("POST", "/v1/messages", body, key)
            reply = model.getresponse()
            return reply.read() and reply.status
        def on_wake(*_):
            try: call(0.5)
            except OSError: (home / "unanswered").touch()
        answer = call()
        import signal; signal.signal(signal.SIGUSR1, on_wake)
    """
    share_live_stub(host)
    with Model({"say": "Hi."}) as model:
        model.share(host, "claude", "--path", host.folder / "stubs/claude")
        chat = Chat(peer)
        assert chat.turn(call)["answer"] == "200"
        assert chat.turn("call()")["usage"]["output_tokens"] == 20 and chat.reused
        for number in (signal.SIGUSR1, signal.SIGCONT):
            os.kill(jailed(host)[-1], number)
        wait_until(lambda: list(host.state.glob("rooms/*/home/unanswered")))
        chat.turn("pass")
        assert len(model.calls) == 2 and not chat.reused


ENDINGS = {
    "policy": lambda host, chat: host.cli("policy", "--network", "off"),
    "share": lambda host, chat: host.cli("share", "claude", "--models", "other"),
    "detach": lambda _, chat: chat.peer.request(
        "DELETE", f"/v1/workspaces/{chat.workspace}/attach"
    ),
    "replacement": lambda _, chat: chat.peer.request(
        "PUT", f"/v1/workspaces/{chat.workspace}", tar_of({"new": "x"})
    ),
    "slot": lambda host, chat: host.invite("other").run("true"),
}


@pytest.mark.parametrize("cause", ENDINGS)
def test_it_ends_for_a_cause_and_the_next_turn_resumes_by_itself(host, chat, cause):
    host.cli("limit", "--runs-at-once", "1")
    chat.turn("pass")
    with chat.attach():
        assert jailed(host)
        ENDINGS[cause](host, chat)
        await_no_process(host)
    assert chat.ask("arguments[-2:]") == ["--resume", "session-1"] and not chat.reused


def test_it_stays_through_what_does_not_concern_it(host, chat):
    host.cli("limit", "--runs-at-once", "2")
    chat.turn("pass")
    host.invite("other").run("true")
    host.cli("policy", "--peer", "other", "hardened")
    chat.turn("pass", verbose=True)
    assert chat.reused


def test_a_turn_that_asks_for_anything_else_gets_a_new_process(host, chat):
    chat.turn("pass")
    wishes = {"model": "m", "effort": "low", "env": {"A": "1"}, "policy": {"network": False}}
    wishes |= {"questions": True, "keep_home": True, "setup": "true", "continue": False}
    for name, value in wishes.items():
        chat.fields[name] = value
        chat.turn("pass")
        assert not chat.reused, name
    assert chat.turn("pass", **{"continue": True}) and chat.reused
    os.kill(jailed(host)[-1], signal.SIGKILL)
    wait_until(lambda: all(status(pid)["State"][0] == "Z" for pid in jailed(host)))
    assert chat.turn("pass", **{"continue": True}) and not chat.reused


@pytest.mark.parametrize("cause", ["revocation", "deletion", "shutdown"])
def test_nothing_is_left_once_there_can_be_no_next_turn(host, peer, chat, cause):
    chat.turn(BUSY)
    processes = jailed(host)
    with chat.attach():
        if cause == "revocation":
            host.cli("revoke", peer.name)
        elif cause == "deletion":
            assert peer.request("DELETE", f"/v1/workspaces/{chat.workspace}").status == 204
        else:
            host.stop()
        wait_until(lambda: not list(host.state.glob("rooms/*")), "its end")
    assert processes and not any(os.path.exists(f"/proc/{pid}") for pid in processes)


@pytest.mark.long
def test_it_stays_only_while_a_client_is_attached_or_reconnecting(host, peer, chat):
    left = Chat(peer)
    chat.turn("pass")
    chat.attach().close()
    with chat.attach():
        processes = jailed(host)
        left.turn("pass")
        wait_until(lambda: jailed(host) == processes, "the end of the one that was left")
        assert chat.turn("pass") and chat.reused
    await_no_process(host)


def test_cancel_interrupts_the_turn_and_keeps_a_process_that_heeds_it(host, peer, chat):
    for waiting, is_kept in (("listen()", True), ("time.sleep(600)", False)):
        run = chat.start(f"Path('{is_kept}').touch(); say('ready'); {waiting}")
        peer.await_text(run, "ready")
        result = peer.request("POST", f"/v1/runs/{run}/cancel").ok()
        assert (result["status"], result["changes"][0]["path"]) == ("cancelled", str(is_kept))
        assert chat.turn("pass") and chat.reused == is_kept


def test_files_that_can_start_commands_are_hidden_in_every_turn(host, peer):
    share_live_stub(host)
    host.cli("policy", "hardened")
    chat = Chat(peer, {".mcp.json": "{}", "README.md": "Hi\n"})
    for is_later in (False, True):
        result = chat.turn("answer = os.listdir()")
        assert (json.loads(result["answer"]), changed(result)) == (["README.md"], [])
        assert ".mcp.json" in result["notices"][0] and chat.reused == is_later
    host.cli("policy", "balanced")
    assert chat.ask("'.mcp.json' in os.listdir()") is True


def test_the_home_is_put_away_when_the_process_ends(host, chat):
    chat.fields["keep_home"] = True
    chat.turn("(home / 'notes').touch()")
    chat.turn("(home / '.claude/settings.json').touch()")
    seen = chat.ask("[(home / p).exists() for p in ('notes', '.claude/settings.json')]", live=False)
    assert seen == [True, False]


def test_git_shows_each_turn_what_the_peer_has_changed_since(host, peer):
    share_live_stub(host)
    git = "subprocess.getoutput('git status --short; git show HEAD:a')"
    chat = Chat(peer, {"a": "1\n"}, git={"keep": True})
    assert chat.ask(f"[Path('b').touch(), {git}][1]") == "?? b\n1"
    patch = peer.request(
        "PATCH", f"/v1/workspaces/{chat.workspace}", delta_of(tar_of({"a": "2\n"}))
    )
    assert patch.status == 200, patch.body
    assert chat.ask(git) == "2" and chat.reused


# It asks for a file of the client's, and answers with all that it was sent.
ACP_AGENT = """#!/usr/bin/env python3
import json, sys
if "acp" not in sys.argv:
    sys.exit(print('{"type": "result", "subtype": "success", "result": "ordinary"}'))
heard = []
def exchange(**message):
    message and print(json.dumps(message), flush=True)
    heard.append(json.loads(sys.stdin.readline()))
    return heard[-1]["id"]
call = exchange(id=exchange(), result={"protocolVersion": 1})
call = exchange(id=call, result={"sessionId": "s"})
exchange(id=0, method="fs/read_text_file", params={"sessionId": "s", "path": "/project/README.md"})
chunk = {"sessionUpdate": "agent_message_chunk", "content": {"text": json.dumps(heard)}}
print(json.dumps({"method": "session/update", "params": {"sessionId": "s", "update": chunk}}))
exchange(id=call, result={"stopReason": "end_turn"})
"""


def test_an_acp_agent_is_offered_nothing_and_an_untested_one_is_live_only_without_limits(
    host, peer
):
    path = write_program(host.folder / "stubs" / "cursor-agent", ACP_AGENT)
    host.cli("share", "cursor", "--path", path, "--key-file", host.key_file(KEY))
    chat = Chat(peer, agent="cursor")
    greeting, session, _, refusal = json.loads(chat.turn("Hello")["answer"])
    assert greeting["params"]["clientCapabilities"] == {} and session["params"]["mcpServers"] == []
    assert (refusal["id"], refusal["error"]["code"]) == (0, -32601)
    assert chat.turn("Hello", policy={"edits": False})["answer"] == "ordinary"
    host.cli("limit", "--tokens-per-day", "1000")
    assert chat.turn("Hello")["answer"] == "ordinary"


def test_what_short_turns_write_adds_up_toward_the_disk_limit(host, chat):
    host.cli("limit", "--disk-bytes", "100MB")
    write = (
        "with open(f'/tmp/{uuid.uuid4()}', 'wb') as f: os.posix_fallocate(f.fileno(), 0, 40 << 20)"
    )
    codes = [chat.finish(chat.start(write))["error_code"] for _ in range(3)]
    assert codes == [None, None, "resource_limit"] and not jailed(host)
