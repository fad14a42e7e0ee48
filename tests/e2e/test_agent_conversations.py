"""What is kept from one turn in a workspace to the next, and what is not."""

import json

import pytest

from support.stubs import share_stub

# Files a session as Claude Code does, runs what follows "DO:", and tells what it was given.
REMEMBERING = """
    found = sorted(str(path.relative_to(home)) for path in home.rglob("*") if not path.is_dir())
    runnable = [path for path in found if os.access(home / path, os.X_OK)]
    sessions = home / ".claude/projects"
    sessions.mkdir(parents=True, exist_ok=True)
    (sessions / "session.jsonl").write_text("history")
    exec(prompt.rpartition("now says:")[2].partition("DO:")[2])
    resumed = arguments[arguments.index("--resume") + 1] if "--resume" in arguments else None
    told = {"resumed": resumed, "found": found, "runnable": runnable, "prompt": prompt}
    Path("told.json").write_text(json.dumps(told))
    finish("The stub's answer.", session_id="session-1")
"""


@pytest.fixture
def turn(host, peer):
    share_stub(host, REMEMBERING)
    workspace = peer.create_workspace()

    def run(prompt, agent="claude", **fields):
        result = peer.run(prompt, agent=agent, workspace=workspace, **fields)
        assert result["status"] == "succeeded", result["error"]
        # A script between two turns is no part of their conversation.
        return json.loads(peer.run("cat told.json", workspace=workspace)["answer"])

    run.workspace = workspace
    return run


def test_only_plain_session_files_are_kept_never_settings_hooks_or_links(turn):
    plant = "(home / '.claude/settings.json').write_text('hooks'); (home / '.profile').touch(); "
    plant += "os.symlink('/etc/passwd', sessions / 'link'); os.mkfifo(sessions / 'fifo'); "
    plant += "(sessions / 'tool').touch(0o755)"
    assert turn(f"First DO:{plant}")["resumed"] is None
    assert turn("Second") == {
        "resumed": "session-1",
        "found": [".claude/projects/session.jsonl", ".claude/projects/tool"],
        "runnable": [],
        "prompt": "Second",
    }


@pytest.mark.parametrize(
    "spoil",
    [
        "os.rename(sessions, home / 'moved'); os.symlink('/etc', sessions)",
        "os.truncate(sessions / 'session.jsonl', 65 << 20)",
    ],
)
def test_a_session_that_cannot_be_kept_is_replayed_instead(turn, spoil):
    turn(f"First DO:{spoil}")
    second = turn("Second")
    assert (second["resumed"], second["found"]) == (None, [])
    assert "First" in second["prompt"] and "The stub's answer." in second["prompt"]
    assert second["prompt"].endswith("\nSecond")


def test_another_agent_is_told_the_history_and_gets_none_of_the_files(host, turn):
    grok = "prompt = (home / 'prompt.txt').read_text()\n"
    share_stub(host, "    " + grok + REMEMBERING, agent="grok")
    turn("First")
    second = turn("Second", agent="grok")
    assert (second["resumed"], second["found"]) == (None, ["prompt.txt"])
    assert "First" in second["prompt"]
    third = turn("Third")
    assert third["resumed"] is None and "First" in third["prompt"] and "Second" in third["prompt"]
    assert turn("Fourth")["resumed"] == "session-1"


def test_a_session_made_outside_the_jail_is_replayed_inside_it(host, turn):
    host.cli("policy", "trusted")
    turn("First")
    second = turn("Second", policy={"jail": True})
    assert second["resumed"] is None and "First" in second["prompt"]


def test_a_new_conversation_knows_nothing(turn):
    turn("First")
    second = turn("Second", **{"continue": False})
    assert (second["resumed"], second["found"], second["prompt"]) == (None, [], "Second")


def test_a_long_history_is_replayed_without_its_oldest_turns(turn):
    for number in range(8):
        told = turn(f"Turn {number}. {'x' * 30000} DO:os.rename(sessions, home / 'gone')")
    assert "Turn 6." in told["prompt"] and "Turn 0." not in told["prompt"]


def test_a_conversation_from_a_later_release_is_refused_untouched(host, peer, turn):
    turn("First")
    (history,) = host.state.rglob("history.json")
    history.write_text('{"format": 2}')
    result = peer.run("Second", agent="claude", workspace=turn.workspace)
    assert (result["error_code"], history.read_text()) == ("newer_format", '{"format": 2}')


def told(number, agent="codex"):
    return {"agent": agent, "prompt": f"Question {number}", "answer": f"Answer {number}"}


def test_a_transcript_replaces_the_conversation_which_goes_on_from_it(turn):
    turn("First")
    second = turn("Second", transcript=[told(1), told(2, "shell"), told(3)])
    assert (second["resumed"], second["found"]) == (None, [])
    prompt = second["prompt"]
    assert prompt.index("Question 1") < prompt.index("Answer 3") < prompt.index("Second")
    assert "First" not in prompt and "Question 2" not in prompt
    assert turn("Third")["resumed"] == "session-1"
    assert turn("Fourth", transcript=[])["prompt"] == "Fourth"


def test_a_long_transcript_in_a_form_keeps_its_latest_turns(host, peer):
    share_stub(host, "finish(prompt)")
    turns = [{**told(number), "answer": "x" * 1000} for number in range(500)]
    prompt = peer.run("Now", agent="claude", transcript=json.dumps(turns))["answer"]
    assert "Question 499\n" in prompt and "Question 1\n" not in prompt


@pytest.mark.parametrize(
    ("transcript", "cause"),
    [({}, "a list"), ([{"prompt": "x"}], "a list"), ([told(0)] * 1001, "1000 turns")],
)
def test_a_bad_transcript_is_refused_by_name(peer, transcript, cause):
    reply = peer.post_run("true", transcript=json.dumps(transcript))
    assert cause in reply.refused(400, "bad_request").partition("transcript:")[2]
