"""Steering a running agent, and answering its questions, shown with stubs."""

import json

import pytest

from support.client import Client, await_line
from support.live import await_event, post_input, share_live_stub
from support.stubs import KEY, share_stub, write_program

pytestmark = pytest.mark.concurrent

LISTEN = "say('ready'); answer = listen()"
OPTIONS = [{"label": "Red", "description": "Warm"}, {"label": "Blue"}, {"label": "3"}]


def asking(*questions):
    return (
        f"answer = ask('AskUserQuestion', questions={list(questions)})['updatedInput']['answers']"
    )


COLOUR = {"question": "Which?", "header": "Colour", "options": OPTIONS}


@pytest.fixture
def stub(host):
    share_live_stub(host)


def test_say_reaches_the_agent_of_an_ordinary_run_in_mid_turn(host, peer, stub, tmp_path):
    client = Client(tmp_path).join(peer.invite)
    client.write({"README.md": "Hi\n"})
    with client.start("run", "claude", LISTEN) as run:
        await_line(run.stdout, "ready")
        assert "empty" in client.cli("say", " ", code=2).said
        assert "gets your message" in client.cli("say", "use", "tabs").said
        assert run.wait() == 0
    (listed,) = peer.get("/v1/runs").ok()["runs"]
    events = list(peer.events(listed["id"]))
    assert await_event(events, "input") == {"text": "use tabs"}
    assert events[-1].data["answer"] == '"use tabs"'
    assert "no agent is running" in client.cli("say", "more", code=1).said
    assert "next turn" in client.cli("say", "--run", listed["id"], "more", code=1).said


def test_an_agent_without_the_protocol_gets_messages_as_a_follow_up_in_the_same_run(host, peer):
    body = """
        if prompt == "Think of a walrus":
            Path("wait").touch()
            say("ready")
            while Path("wait").exists():
                time.sleep(0.01)
        Path(f"{len(prompt)}.txt").touch()
        finish(prompt)
    """
    share_stub(host, body)
    run = peer.start("Think of a walrus", agent="claude")
    peer.await_text(run, "ready")
    for text in ("Add tusks", "Add tusks", "/compact"):
        post_input(peer, run, {"Idempotency-Key": text}, text=text).ok(202)
    next(host.state.glob("rooms/*/project/wait")).unlink()
    events = list(peer.events(run))
    result = events[-1].data
    assert "walrus" in result["answer"] and result["answer"].endswith(":\n\nAdd tusks\n\n/compact")
    assert [e.data["text"] for e in events if e.type == "input"] == ["Add tusks", "/compact"]
    assert len(result["changes"]) == 2 and [e.type for e in events].count("started") == 1


@pytest.mark.parametrize("live_flags", ["exit 2", ":"], ids=["refuses", "awaits the input's end"])
def test_a_program_that_does_not_speak_its_protocol_gets_an_ordinary_turn(host, peer, live_flags):
    text = """#!/bin/sh
        case "$*" in --version) echo 99.0.0; exit;; *--input-format*) LIVE;; esac
        echo "{\\"type\\": \\"result\\", \\"result\\": \\"$(cat)\\"}"
    """
    path = write_program(host.folder / "stubs" / "claude", text.replace("LIVE", live_flags))
    host.cli("share", "claude", "--path", path, "--key-file", host.key_file(KEY))
    assert (
        peer.run("Hello", agent="claude", live=str(live_flags != ":").lower())["answer"] == "Hello"
    )


@pytest.mark.parametrize("setup, event", [("", "text"), ("sleep 600", "setup")])
def test_a_message_that_the_agent_never_got_is_given_back(peer, stub, setup, event):
    run = peer.start("say('ready'); time.sleep(600)", agent="claude", setup=setup)
    await_event(peer.events(run), event)
    post_input(peer, run, text="Mind the gap").ok(202)
    result = peer.request("POST", f"/v1/runs/{run}/cancel").ok()
    assert result["status"] == "cancelled" and result["notices"][0].endswith(": Mind the gap")
    assert "next turn" in post_input(peer, run, text="Late").refused(409, "conflict")


def test_input_that_cannot_be_taken_is_refused_with_the_reason(host, peer, stub):
    script = peer.start("echo ready; sleep 600")
    assert "runs a script" in post_input(peer, script, text="Hi").refused(400, "bad_request")
    peer.request("POST", f"/v1/runs/{script}/cancel").ok()
    run = peer.start(LISTEN, agent="claude")
    for body in ({}, {"text": " \n"}, {"text": 1}, {"txt": "Hi"}, {"choices": "Red"}):
        post_input(peer, run, **body).refused(400, "bad_request")
    post_input(peer, run, question="q1", text="Red").refused(409, "conflict")
    post_input(peer, run, text="x" * 300_000).refused(413, "too_large")
    post_input(host.invite("other"), run, text="Hi").refused(404, "not_found")
    assert post_input(peer, run, text="/clear").ok(202)["taken_as"] == "message"
    assert json.loads(peer.await_result(run)["answer"]) == "The user says:\n\n/clear"


def test_questions_come_one_at_a_time_and_take_answers_as_people_type_them(peer, stub):
    typed = {"2": "Blue", " red ": "Red", "3": "3", "Teal": "Teal", "1, blue": "Red, Blue"}
    questions = [COLOUR | {"question": text, "multiSelect": "," in text} for text in typed]
    questions.append(COLOUR | {"question": f"Is it {KEY}?"})
    run = peer.start(asking(*questions), agent="claude", questions="true")
    events = peer.events(run)
    for text, meant in typed.items():
        asked = await_event(events, "question")
        assert post_input(peer, run, text=text).ok(202)["question"] == asked["id"]
        assert await_event(events, "answer") == {"question": asked["id"], "text": meant}
    choices = [{"description": ""} | option for option in OPTIONS]
    assert await_event(events, "question") == {
        **{"id": "q6", "text": "Is it [redacted]?", "header": "Colour", "choices": choices},
        **{"multiple": False, "free_text": True},
    }
    post_input(peer, run, question="q5", text="Red").refused(409, "conflict")
    post_input(peer, run, question="q6", choices=["Red", "Blue"]).refused(400, "bad_request")
    post_input(peer, run, question="q6").ok(202)
    *answers, declined = json.loads(await_event(events, "result")["answer"]).values()
    assert answers == list(typed.values()) and "Decide by yourself" in declined


def test_a_question_holds_no_run_up_unless_somebody_is_there_to_answer(peer, stub):
    result = peer.run(asking(COLOUR), agent="claude")
    assert "Decide by yourself" in result["answer"]
    assert "question" not in [event.type for event in peer.events(result["id"])]

    run = peer.start(asking(COLOUR), agent="claude", questions="true")
    events = peer.events(run)
    await_event(events, "question")
    events.close()
    assert "Decide by yourself" in peer.await_result(run)["answer"]
    assert await_event(peer.events(run), "answer") == {"question": "q1", "text": None}


def test_a_peer_may_allow_a_call_only_where_prompts_are_not_the_hosts_only_guard(host, peer, stub):
    prompt = "answer = ask('Write', file_path='/etc/x')['behavior']"
    run = peer.start(prompt, agent="claude", questions="true")
    events = peer.events(run)
    assert await_event(events, "question")["text"] == "Allow Write /etc/x?"
    assert "Allow, Deny" in post_input(peer, run, text="sure").refused(400, "bad_request")
    post_input(peer, run, text="allow").ok(202)
    assert await_event(events, "result")["answer"] == '"allow"'

    host.cli("policy", "trusted", "--shell", "off")
    events = list(peer.events(peer.start(prompt, agent="claude", questions="true")))
    assert events[-1].data["answer"] == '"deny"' and "question" not in [e.type for e in events]
