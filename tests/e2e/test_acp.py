"""`guestroom acp`: sessions, turns and the protocol's corners, shown with scripts and stubs."""

import json
import signal

import pytest

from support.checkouts import commit
from support.editor import HAS_SCHEMA, Editor, calls_in, text_block, text_in, updates_in
from support.live import jailed, share_live_stub
from support.stubs import KEY
from support.trees import write_tree
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]
pytestmark = HAS_SCHEMA

WAIT = "echo so far > a; echo ready; sleep 600"
CANCELLED = {"stopReason": "cancelled"}
COLOUR = {
    "question": "Which?",
    "options": [{"label": "Red", "description": "Warm"}, {"label": "Blue"}],
}


@pytest.fixture
def stubbed(stranger, host, peer):
    share_live_stub(host)
    return stranger.join(peer.invite)


def statuses(peer):
    return [run["status"] for run in peer.get("/v1/runs").ok()["runs"]]


def asking(**more):
    return (
        f"answer = ask('AskUserQuestion', questions=[{COLOUR | more}])['updatedInput']['answers']"
    )


@pytest.mark.concurrent
def test_sessions_work_side_by_side_each_in_its_own_folder(client):
    commit(client, "First", {"name": "one"})
    other = write_tree(client.folder / "other", {"name": "two"})
    (client.folder / "link").symlink_to(other)
    with Editor(client, "shell") as editor:
        first = editor.open()
        editor.start("cat name; git ls-files; echo ready; sleep 600")
        editor.await_text("ready")
        assert "onename" in editor.text
        editor.open(client.folder / "link")
        assert "two" in editor.turn("cat name | tee copy", "apply")
        assert calls_in(editor.seen)[0]["locations"] == [{"path": f"{client.folder}/link/copy"}]
        editor.session = first
        editor.cancel()
        assert editor.finish()["result"] == CANCELLED
    assert (other / "copy").read_text() == "two" and not (client.project / "copy").exists()


def test_a_session_outlives_the_process_and_is_listed_and_replayed(client):
    with Editor(client, "shell") as editor:
        unused, session = editor.open(), editor.open()
        editor.turn("echo one | tee kept\n: more", "keep")
        editor.start("echo two; exit 3")
        assert editor.finish()["error"]["data"] == {"code": "agent_failed"}
    by_hand = client.run("echo by hand")["conversation"]

    with Editor(client, "shell") as editor:
        listed = editor.call("session/list", cwd=str(client.project))["sessions"]
        assert editor.call("session/list")["sessions"] == listed
        titles = [(by_hand, "echo by hand"), (session, "echo one | tee kept")]
        assert [(each["sessionId"], each["title"]) for each in listed] == titles
        editor.load(session)
        chunks = updates_in(editor.seen, "user_message_chunk", "agent_message_chunk")
        isolation, *turns = [chunk["content"]["text"].strip() for chunk in chunks]
        assert "kernel isolation" in isolation
        assert turns[1:] == ["one", "echo two; exit 3", "two", "> Outcome: failed."]
        assert "one" in editor.turn("cat kept")
        assert editor.call("session/close", sessionId=session) == {}
        assert editor.refusal("session/prompt", sessionId=session, prompt=[])["code"] == -32002
        editor.load(by_hand, "session/resume")
        assert editor.text == ""
        editor.load(unused)
        editor.turn("true")
        assert editor.call("session/list")["sessions"][0]["sessionId"] == unused
        for id in ("0" * 24, "../x", ""):
            error = editor.refusal("session/load", sessionId=id, cwd=str(client.project))
            assert error["code"] == -32002 and "has no session" in error["message"]


def test_the_isolation_is_shown_first_and_again_when_it_changes(stubbed, host, peer):
    with Editor(stubbed, "shell") as editor:
        editor.open()
        first, *_ = editor.turn("echo hi").splitlines()
        assert first.startswith("> **shell on ") and "kernel isolation (bubblewrap)" in first
        assert editor.turn("echo hi") == "hi\n"
        host.cli("policy", "trusted")
        assert "**Warning:** isolation on" in editor.turn("echo hi")
        editor.open()
        editor.await_text("**Warning:** isolation on")
        assert "soft isolation" in editor.turn("true")
    with Editor(stubbed, "shell", "--require-kernel") as editor:
        assert (
            "nothing was sent" in editor.refusal("session/new", cwd=str(stubbed.project))["message"]
        )


def test_what_keeps_a_session_from_opening_is_an_error_for_the_editor(stranger, host):
    def refusal(agent, *flags, cwd=stranger.project):
        with Editor(stranger, agent, *flags) as editor:
            return editor.refusal("session/new", cwd=str(cwd), mcpServers=[])["message"]

    assert "guestroom join" in refusal("shell")
    stranger.join(host.invite().invite)
    assert "clod" in refusal("clod") and "shell" in refusal("clod")
    assert "--timeout" in refusal("shell", "--timeout", "soon")
    assert "absolute" in refusal("shell", cwd="project")
    assert "/nowhere" in refusal("shell", cwd=stranger.folder / "nowhere")
    assert "your home folder" in refusal("shell", cwd=stranger.home)
    with Editor(stranger, "shell") as editor:
        editor.open()
        host.stop()
        assert host.url.removeprefix("https://") in refusal("shell")
        editor.start("echo hi")
        assert editor.finish()["error"]["data"] == {"code": "unreachable"}
        editor.start("echo hi")
        editor.await_text("Lost the connection")
        editor.cancel()
        assert editor.finish()["result"] == CANCELLED
        host.start()
        assert "back" in editor.turn("echo back")


def test_a_bad_message_gets_an_error_and_a_notification_gets_nothing(client):
    def request(id, params):
        return b'{"jsonrpc":"2.0","id":%d,"method":"session/prompt","params":%s}' % (id, params)

    errors = {
        b"hello": (None, -32700),
        b"\xff\x00": (None, -32700),
        b"[]": (None, -32600),
        b"{}": (None, -32600),
        b'{"id":"a","method":"initialize"}': ("a", -32600),
        b'{"jsonrpc":"2.0","id":{},"method":"initialize"}': (None, -32600),
        b'{"jsonrpc":"2.0","id":0,"method":"fs/read_text_file"}': (0, -32601),
        b'{"jsonrpc":"2.0","id":51,"method":"initialize"}': (51, -32602),
        request(52, b'"\\ud83d"'): (52, -32700),
        request(53, b"[" * 5000): (53, -32700),
        request(54, b'"%s"' % (b"x" * 35_000_000)): (54, -32600),
        request(55, b"7"): (55, -32602),
    }
    with Editor(client, "shell") as editor:
        for line, (id, code) in errors.items():
            editor.write(b" \r")
            editor.send(method="session/new", params={"cwd": str(client.project)})
            editor.send(method="session/cancel", params={"sessionId": "none"})
            editor.send(id=99, result={})
            editor.write(line)
            reply = editor.read()
            assert (reply["id"], reply["error"]["code"]) == (id, code)
        assert editor.call("initialize", protocolVersion=2)["protocolVersion"] == 1
        editor.open()
        image = {"type": "image", "mimeType": "image/png", "data": "*"}
        for blocks in (
            [],
            [text_block(" ")],
            [7],
            [{"type": "audio"}],
            [{"type": "text"}],
            [image],
        ):
            error = editor.refusal("session/prompt", sessionId=editor.session, prompt=blocks)
            assert error["code"] == -32602
        assert "fine" in editor.turn("echo fine")


@pytest.mark.concurrent
def test_a_cancel_ends_the_running_prompt_and_those_that_wait_but_no_later_one(client):
    with Editor(client, "shell") as editor:
        editor.open()
        editor.cancel()
        editor.start(WAIT)
        editor.await_text("ready")
        editor.start("echo never")
        editor.cancel()
        editor.cancel()
        assert [editor.finish()["result"] for _ in range(2)] == [CANCELLED] * 2
        assert "1 change not applied yet" in editor.text and statuses(client.peer) == ["cancelled"]
        editor.start("sleep 600")
        editor.cancel()
        assert editor.finish()["result"] == CANCELLED
        assert "so far" in editor.turn("cat a")


@pytest.mark.parametrize("by_signal", [False, True])
def test_the_editors_leaving_ends_the_run_and_keeps_its_edits(client, by_signal):
    with Editor(client, "shell") as editor:
        editor.open()
        editor.start(WAIT)
        editor.await_text("ready")
        if by_signal:
            editor.process.send_signal(signal.SIGTERM)
            assert editor.process.wait() == 0
        editor.leave()
    assert editor.seen[-1]["result"] == CANCELLED and statuses(client.peer) == ["cancelled"]
    client.cli("apply")
    assert client.tree() == {"a": b"so far\n"}


def test_the_agent_stays_alive_until_the_editor_leaves_and_gets_nothing_of_the_editors(
    stubbed, host
):
    server = {"name": "walrus", "command": "/bin/walrus", "args": [], "env": []}
    abilities = {"fs": {"readTextFile": True, "writeTextFile": True}, "terminal": True}
    with Editor(stubbed, "claude", **abilities) as editor:
        editor.open(servers=[server])
        assert "MCP servers are not passed" in editor.turn("heron = 'still here'")
        assert "still here" in editor.turn("answer = heron") and jailed(host)
    wait_until(lambda: not jailed(host), "the agent to end")


def test_a_host_without_features_gets_plain_turns_and_none_of_the_editors_servers(
    stranger, fake_host
):
    fake_host.events = [("tool", {"id": "1", "name": "Read", "detail": "a", "state": "started"})]
    fake_host.result = {"answer": "Plain."}
    server = {"name": "walrus", "command": "/bin/walrus", "args": [], "env": []}
    buffer = {"type": "resource", "resource": {"uri": "untitled:1", "text": "heron"}}
    with Editor(stranger, "shell", terminal=True) as editor:
        editor.open(servers=[server])
        said = editor.turn("Read", blocks=[buffer])
        assert "older guestroom" in said and "Plain." in said
        assert [(call["kind"], call["status"]) for call in calls_in(editor.seen)] == [
            ("read", "failed")
        ]
        editor.start("Look", {"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo="})
        assert "takes no attachments" in editor.finish()["error"]["message"]
    (asked,) = [json.loads(body) for _, path, _, body in fake_host.requests if path == "/v1/runs"]
    assert asked.keys() == {"agent", "prompt", "workspace", "workspace_version", "continue"}
    assert asked["prompt"] == "Read untitled:1:\n```\nheron\n```\n"
    assert "walrus" not in str([(str(headers), body) for *_, headers, body in fake_host.requests])


def test_thoughts_tools_plans_and_the_projects_commands_are_shown(stubbed):
    stubbed.write(
        {".guestroom.json": json.dumps({"setup": "echo set up", "check": "echo no; false"})}
    )
    program = f"""
for piece in ("Hm, {KEY[:9]}", "{KEY[9:]}."):
    emit(type="stream_event", event=dict(delta=dict(thinking=piece)))
def use(name, result, **input):
    call = dict(type="tool_use", id=name, name=name, input=input)
    emit(type="assistant", message=dict(content=[call]))
    emit(type="user", message=dict(content=[dict(type="tool_result", tool_use_id=name, **result)]))
use("Read", dict(content="```"), file_path=os.getcwd() + "/src/a.c")
use("Write", dict(content="No.", is_error=True), file_path="/etc/passwd")
use("TodoWrite", dict(), todos=[dict(content="Dig", status="in_progress")])
"""
    with Editor(stubbed, "claude") as editor:
        editor.open()
        assert "Outcome: check failed" in editor.turn(program)
        assert text_in(editor.seen, "agent_thought_chunk") == "Hm, [redacted]."
        setup, read, write, _, check = first = calls_in(editor.seen)
        assert (setup["title"], setup["status"]) == ("Setup: echo set up", "completed")
        assert (read["kind"], read["status"]) == ("read", "completed")
        assert read["locations"] == [{"path": f"{stubbed.project}/src/a.c"}]
        assert (write["status"], check["status"]) == (
            "failed",
            "failed",
        ) and "locations" not in write
        shown = [call["content"][0]["content"]["text"] for call in (setup, read, check)]
        assert shown == ["```\nset up\n```", "````\n```\n````", "```\nno\n```"]
        entry = {"content": "Dig", "priority": "medium", "status": "in_progress"}
        assert updates_in(editor.seen, "plan")[0]["entries"] == [entry]
        editor.turn(program)
        assert not {c["toolCallId"] for c in first} & {
            c["toolCallId"] for c in calls_in(editor.seen)
        }


@pytest.mark.concurrent
def test_a_question_is_a_request_for_permission(stubbed):
    with Editor(stubbed, "claude") as editor:
        editor.open()
        editor.start(asking())
        request = editor.await_request()
        options = {option["name"]: option["optionId"] for option in request["params"]["options"]}
        assert list(options) == ["Red", "Blue", "Let the agent decide"]
        editor.choose(request, options["Blue"])
        assert "result" in editor.finish() and '{"Which?": "Blue"}' in editor.text
        assert "Decide by yourself" in editor.turn(asking(), "skip")

        editor.start(asking())
        request = editor.await_request()
        stubbed.cli("say", "Teal")
        assert "result" in editor.finish() and '{"Which?": "Teal"}' in editor.text
        assert {"requestId": request["id"]} in [message.get("params") for message in editor.seen]
        editor.choose(request, options["Red"])

        editor.start("answer = ask('Write', file_path='/etc/x')['behavior']")
        request = editor.await_request()
        assert [o["kind"] for o in request["params"]["options"]] == ["allow_once", "reject_once"]
        editor.cancel()
        assert editor.finish()["result"] == CANCELLED


def test_a_question_is_a_form_where_the_editor_has_those(stubbed):
    answers = [
        ({}, {"action": "accept", "content": {"choice": "Red"}}, '"Red"'),
        ({}, {"action": "accept", "content": {"choice": "Red", "text": "Teal"}}, '"Teal"'),
        (
            {"multiSelect": True},
            {"action": "accept", "content": {"choice": ["Red", "Blue"]}},
            '"Red, Blue"',
        ),
        ({}, {"action": "decline"}, "Decide by yourself"),
    ]
    with Editor(stubbed, "claude", elicitation={"form": {}}) as editor:
        editor.open()
        for more, result, told in answers:
            editor.start(asking(**more))
            request = editor.await_request()
            fields = request["params"]["requestedSchema"]["properties"]
            assert fields["choice"]["type"] == ("array" if more else "string")
            editor.send(id=request["id"], result=result)
            assert "result" in editor.finish() and told in editor.text
