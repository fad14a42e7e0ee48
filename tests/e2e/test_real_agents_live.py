"""Conversations with the real CLIs: steering, questions, plans, cancel and later turns."""

import pytest

from support.live import Chat, await_event, jailed, post_input, running
from support.offline import offline
from support.real_agents import ALL, QUICK_FIRST, INSTALLED, agents, changed, lending, told
from support.waiting import wait_until

pytestmark = [pytest.mark.real_cli, pytest.mark.slow, INSTALLED]

WRITE = {"write": {"path": "hello.txt", "content": "hello\n"}}
# It ends when the test removes the file.
PAUSE = {"shell": "touch paused; while [ -e paused ]; do sleep 0.05; done"}


def tool(name, **fields):
    return {"tool": {"name": name, "input": fields}}


def await_pause(host):
    return wait_until(lambda: next(host.state.glob("*/*/project/paused"), None), "the command")


def steer(peer, model, run):
    """Send a message while a command runs, and return the run's events."""
    paused = await_pause(peer.host)
    model.script = [{"say": "Noted."}]
    post_input(peer, run, text="Mind the walrus").ok(202)
    paused.unlink()
    events = list(peer.events(run))
    assert await_event(events, "input") == {"text": "Mind the walrus"}
    assert "Mind the walrus" in told(model) and changed(events[-1].data) == []
    return events


@offline
@QUICK_FIRST
def test_one_process_takes_a_conversation_is_steered_and_outlives_a_cancel(agent):
    with lending(agent, WRITE, {"say": "Wrote it."}) as (peer, model):
        chat = Chat(peer, agent=agent)
        first = chat.turn("Think of a heron")
        assert (changed(first), first["answer"]) == (["hello.txt"], "Wrote it.")
        assert jailed(peer.host) and running(peer.host) == []
        done = [e.data for e in peer.events(first["id"]) if e.type == "tool"][-1]
        assert (done["state"], done["kind"]) == ("done", "edit")
        assert agent == "cline" or done["path"] == "hello.txt"

        model.script = [{"say": "Never said.", "stall_after": 0}]
        model.requests.clear()
        run = chat.start("Take long")
        wait_until(lambda: any(call.stalled for call in model.calls), "the model to stall")
        assert peer.request("POST", f"/v1/runs/{run}/cancel").ok()["status"] == "cancelled"

        model.script = [PAUSE]
        model.requests.clear()
        events = steer(peer, model, chat.start("Wait a moment"))
        assert await_event(events, "started")["reused"] and "Wrote it." in told(model)
        assert "<earlier_conversation>" not in told(model)
        assert events[-1].data["usage"]["output_tokens"] == 20 * len(model.calls)


@offline
@pytest.mark.long
@ALL
def test_an_ordinary_run_is_steered_and_leaves_no_process(agent):
    with lending(agent, PAUSE) as (peer, model):
        steer(peer, model, peer.start("Think of a heron", agent=agent))
        assert "Think of a heron" in str(model.calls[-1].body) and not jailed(peer.host)


@offline
@pytest.mark.long
@ALL
def test_ordinary_and_live_turns_go_on_from_each_other(agent):
    with lending(agent) as (peer, model):
        chat = Chat(peer, agent=agent)
        for number, live in enumerate([True, False, True]):
            model.script = [{"say": f"Answer {number}."}]
            model.requests.clear()
            result = chat.turn(f"Prompt {number}.", live=live)
            texts = [e.data["text"] for e in peer.events(result["id"]) if e.type == "text"]
            assert "".join(texts) == f"Answer {number}.\n" and bool(jailed(peer.host)) == live
        assert "Answer 0." in told(model) and "Answer 1." in told(model)
        assert ("<earlier_conversation>" in told(model)) == (agent == "cline")


@offline
@pytest.mark.long
@agents("claude", "codex", "grok")
def test_the_agents_question_is_put_to_the_peer_and_the_model_gets_the_answer(agent):
    options = [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cold"}]
    question = {"question": "Which colour?", "header": "Colour", "options": options}
    ask = {
        "claude": tool("AskUserQuestion", questions=[question | {"multiSelect": False}]),
        "codex": tool("request_user_input", questions=[question | {"id": "colour"}]),
        "grok": tool("ask_user_question", questions=[question]),
    }[agent]
    with lending(agent, ask, ask, {"say": "Painted."}) as (peer, model):
        run = Chat(peer, agent=agent, questions=True).start("Paint it")
        events = peer.events(run)
        assert await_event(events, "question")["choices"] == options
        post_input(peer, run, text="Teal, please").ok(202)
        post_input(peer, run, question=await_event(events, "question")["id"]).ok(202)
        result = await_event(events, "result")
        assert (result["answer"], result["denied"]) == ("Painted.", [])
        assert "Teal, please" in told(model) and "Decide by yourself" in told(model)


@offline
@pytest.mark.long
@agents("claude", "grok")
def test_a_plan_is_carried_out_once_the_peer_approves_it(agent):
    names = {
        "claude": ["EnterPlanMode", "ExitPlanMode"],
        "grok": ["enter_plan_mode", "exit_plan_mode"],
    }
    with lending(agent, *map(tool, names[agent]), WRITE, {"say": "Done."}) as (peer, _):
        run = Chat(peer, agent=agent, questions=True).start("Plan first")
        events = peer.events(run)
        assert await_event(events, "question")["header"] == "Plan"
        post_input(peer, run, text="go ahead").ok(202)
        assert changed(await_event(events, "result")) == ["hello.txt"]


@offline
@pytest.mark.long
@agents("claude", "codex", "grok")
def test_the_agents_to_do_list_becomes_a_plan(agent):
    script = {
        "claude": [
            tool("TaskCreate", subject="Read", description="All of it"),
            tool("TaskUpdate", taskId="1", status="in_progress"),
        ],
        "codex": [tool("update_plan", plan=[{"step": "Read", "status": "in_progress"}])],
        "grok": [
            tool("todo_write", todos=[{"id": "a", "content": "Read", "status": "pending"}]),
            tool("todo_write", todos=[{"id": "a", "status": "in_progress"}]),
        ],
    }[agent]
    # These two offer such a tool only on request.
    project = {
        ".claude/settings.json": '{"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}}',
        ".codex/config.toml": "tools.update_plan.enabled = true\n",
    }
    with lending(agent, *script) as (peer, _):
        events = list(peer.events(Chat(peer, project, agent=agent).start("Plan")))
    plans = [event.data["entries"] for event in events if event.type == "plan"]
    assert [{"text": "Read", "status": "in_progress"}] in plans
    assert "failed" not in [event.data["state"] for event in events if event.type == "tool"]
