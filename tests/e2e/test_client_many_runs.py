"""Many conversations in one project: side by side, resumed, rebuilt, listed and shown."""

import json
import os
import re
import shutil

import pytest

from support.admin import sharing_shell
from support.checkouts import commit
from support.client import Pause, await_line, paths
from support.stubs import share_stub
from support.trees import Executable, Link
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]


@pytest.fixture(scope="module")
def agent_host(common_host):
    share_stub(common_host)
    return common_host


@pytest.fixture
def peer(agent_host, client):
    return client


def ask(client, program, *arguments, **options):
    return client.json("run", "claude", program, *arguments, **options)


def recall(client, *arguments, **options):
    done = client.cli("run", "claude", "finish(prompt[:-30])  # 30 bytes", *arguments, **options)
    return done.stdout.decode(), done.stderr.decode()


def detach(client, script, *arguments):
    return client.cli("run", "shell", script, "--detach", *arguments).stdout.decode().strip()


def await_pause(pause):
    wait_until(lambda: any(pause.host.state.glob(f"workspaces/*/*/{pause.name}")))


def test_other_commands_work_while_a_run_does(client, common_host):
    client.write({"noise": os.urandom(1 << 18)})
    first = client.run("echo 1 > a")["id"]
    pause = Pause(common_host)
    with client.start("run", "shell", f"{pause}; echo 2 > b", "--apply") as slow:
        await_line(slow.stdout, "ready")
        client.cli("apply", "--run", first)
        beside = client.run("ls; echo 3 > c", "--apply")
        assert beside["answer"] == "a\nnoise\n" and beside["sent"]["files"] == 1
        running = client.json("runs")["runs"][1]
        assert running["status"] == running["state"] == "running"
        refused = client.cli("run", "shell", "true", "--resume", running["id"], code=1)
        assert f"follow --run {running['id'][:8]}" in refused.said
        pause.end()
        assert slow.wait() == 0
    assert set(client.tree()) == {"a", "b", "c", "noise"}


def test_first_runs_that_start_together_upload_once(stranger, link):
    stranger.write({"noise": os.urandom(1 << 20)})
    runs = [stranger.start("run", "shell", f"cp noise {i}; sleep 0.2", "--apply") for i in range(4)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0] * 4
    assert link.uploaded < 1.3 * (1 << 20)
    assert len(set(stranger.tree().values())) == 1 and len(stranger.tree()) == 5


def test_an_apply_during_an_upload_reaches_the_run_whole(stranger, link):
    stranger.write({"a": "old\n", "z": "old\n"})
    earlier = stranger.run("echo new | tee a z")["id"]
    stranger.write({"noise": os.urandom(1 << 20)})
    held = link.uploaded + 100000
    applied = []
    link.passes = lambda *_: link.uploaded < held or wait_until(lambda: applied) or True
    with stranger.start("run", "shell", "cat a z") as run:
        wait_until(lambda: link.uploaded >= held)
        applied.append(stranger.cli("apply", "--run", earlier))
        assert run.communicate()[0] == b"new\nnew\n"


def test_a_copied_workspace_needs_no_history_sent_again(client, common_host):
    commit(client, "First", {"noise": os.urandom(1 << 18), ".env": "SECRET=1\n"})
    pause = Pause(common_host)
    held = detach(client, str(pause), "--history", "all")
    commit(client, "Second", {"b": "1\n"})
    beside = client.run("git log --format=%s")
    assert beside["answer"] == "Second\nFirst\n" and beside["sent"]["bytes"] < 20000
    client.cli("cancel", "--run", held)


def test_a_detached_run_is_followed_cancelled_and_shown_by_its_id(client, common_host):
    pauses = [Pause(common_host), Pause(common_host)]
    one, other = [detach(client, f"echo {i} > {i}; {pause}") for i, pause in enumerate(pauses)]
    assert "still going on" in client.cli("show", one[:6]).said
    for pause in pauses:
        await_pause(pause)
    client.cli("cancel", "--run", one[:6])
    assert client.json("follow", "--run", one, code=1)["status"] == "cancelled"
    pauses[1].end()
    wait_until(lambda: client.json("runs")["runs"][0]["status"] == "succeeded")
    assert client.cli("follow", "--run", other, "--apply").stdout == b"ready\n"
    assert client.tree() == {"1": b"1\n"}
    assert "0" in paths(client.json("show", one)["changes"])


def test_two_commands_that_follow_one_run_both_see_its_end(client, common_host):
    pause = Pause(common_host)
    with client.start("run", "shell", f"{pause}; echo 1 >> a", "--apply") as first:
        await_line(first.stdout, "ready")
        with client.start("follow", "--apply") as second:
            await_line(second.stdout, "ready")
            pause.end()
            assert (first.wait(), second.wait()) == (0, 0)
    assert client.tree() == {"a": b"1\n"}


def test_a_side_question_and_a_script_leave_a_conversation_as_it_is(peer):
    peer.write({"a": "0\n", "sub/b": ""})
    first = ask(peer, "Path('a').write_text('1'); finish('walrus')")
    side = ask(peer, "finish('otter' + Path('a').read_text())")
    assert side["answer"] == "otter0\n" and side["workspace"] != first["workspace"]
    assert side["sent"]["files"] == 1
    peer.run("true")

    told, said = recall(peer, "--continue", cwd=peer.project / "sub")
    assert "otter" in told and "walrus" not in told and "rebuilt" not in said
    told, said = recall(peer, "--resume", first["id"][:6])
    assert "walrus" in told and "otter" not in told and "rebuilt" not in said
    assert paths(peer.json("diff")["changes"]) == ["a"]
    assert "went on" in peer.cli("apply", "--run", first["id"], code=1).said


def test_workspaces_are_few_and_a_conversation_outlives_its_own(peer):
    peer.write({"gone": "", "folder/x": "", "mode": "m"})
    script = "rm -r gone folder; echo 1 > folder; chmod +x mode; ln -s mode link"
    first = ask(peer, f"os.system({script!r}); finish('walrus')")
    for _ in range(5):
        ask(peer, "os.system('echo other > mode; mkdir link; touch link/y'); finish('otter')")
    assert len(peer.peer.get("/v1/workspaces").ok()["workspaces"]) == 4
    told, said = recall(peer, "--resume", first["id"])
    assert "walrus" in told and "otter" not in told and "rebuilt" in said
    listing = peer.run("ls -F; cat folder mode", "--continue")
    assert listing["answer"] == "folder\nlink@\nmode*\n1\nm"
    peer.cli("apply")
    assert peer.tree() == {"folder": b"1\n", "mode": Executable(b"m"), "link": Link("mode")}


def test_a_conversation_moves_to_another_host(peer, make_host):
    other = sharing_shell(make_host)
    share_stub(other)
    peer.join(other.invite().invite, "--name", "other")
    ask(peer, "Path('a').write_text('1'); finish('walrus')")
    told, said = recall(peer, "--continue", "--host", "other")
    assert "walrus" in told and "moves to other" in said
    told, said = recall(peer, "--continue")
    assert "walrus" in told and "rebuilt" not in said and "on other" in said
    assert peer.run("cat a", "--continue")["answer"] == "1"


def test_an_older_host_gets_the_transcript_in_the_prompt(stranger, fake_host):
    answer = fake_host.answer
    fake_host.answer = lambda path: (
        answer(path) | {"agents": [{"name": "claude"}]} if path == "/v1/host" else answer(path)
    )
    for name in ("walrus", "otter"):
        fake_host.result = {"id": name, "answer": f"{name} answers", "workspace_version": 1}
        ask(stranger, f"{name} asks")
    fake_host.result = {"id": "third"}
    assert "rebuilt" in stranger.cli("run", "claude", "More", "--resume", "walrus").said
    request = json.loads([sent for sent in fake_host.requests if sent[1] == "/v1/runs"][-1][3])
    assert "walrus asks" in request["prompt"] and "walrus answers" in request["prompt"]
    assert "otter" not in request["prompt"] and "transcript" not in request
    assert not request["continue"] and not any("copy" in sent[1] for sent in fake_host.requests)
    assert "runs no check" in stranger.cli("run", "claude", "x", "--check", "true", code=2).said


def test_continue_with_nothing_to_continue_says_so(client):
    assert "no conversation to continue" in client.cli("run", "shell", "true", "--continue").said
    assert "no conversation" not in client.cli("run", "shell", "true", "--continue").said


def test_runs_lists_and_show_prints_again_without_the_host(stranger, host):
    host.cli("share", "shell")
    assert stranger.json("runs") == {"runs": []}
    stranger.join(host.invite().invite)
    first = stranger.run("echo walrus; touch made", "--apply")["id"]
    second = stranger.run("exit 3", code=1)["id"]
    host.stop()
    rows = stranger.cli("runs").stdout.decode().splitlines()[1:]
    assert [row.split()[:5] for row in rows] == [
        [second[:8], "1", "shell", "failed", "none"],
        [first[:8], "1", "shell", "succeeded", "applied"],
    ]
    shown = stranger.cli("show", first[:5]).stdout.decode()
    assert all(
        text in shown for text in ("touch made", "\nwalrus\n", "added     made", "isolation")
    )
    assert stranger.json("show")["id"] == second


def test_a_wrong_or_ambiguous_id_is_named_and_changes_nothing(stranger, fake_host):
    for name in ("abc1", "abc2"):
        fake_host.result = {"id": name}
        stranger.run("true")
    before = (stranger.memory() / "project.json").read_bytes(), len(fake_host.requests)
    commands = [[name, "--run"] for name in ("diff", "apply", "discard", "follow", "cancel")]
    for command in [*commands, ["show"], ["run", "shell", "true", "--resume"]]:
        assert 'no run "xyz"' in stranger.cli(*command, "xyz", code=1).said
        said = stranger.cli(*command, "abc", code=1).said
        assert '"abc" is ambiguous' in said and "abc1" in said and "abc2" in said
    assert "empty" in stranger.cli("apply", "--run", "", code=2).said
    assert before == ((stranger.memory() / "project.json").read_bytes(), len(fake_host.requests))


def events(client, *arguments, **options):
    lines = client.cli("run", *arguments, "--events", **options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def test_events_are_json_lines_that_end_with_the_result_or_the_error(client):
    *earlier, last = events(client, "shell", "echo hi; touch a", "--apply")
    assert [event["type"] for event in earlier][:2] == ["started", "text"]
    assert {event["run"] for event in earlier} == {last["id"]} and earlier[1]["text"] == "hi\n"
    assert last["type"] == "result" and last["applied"]
    assert events(client, "shell", "false", code=1)[-1]["status"] == "failed"
    (only,) = events(client, "nobody", "x", code=1)
    assert (only["type"], only["error"]["code"]) == ("error", "not_shared")


@pytest.mark.parametrize(
    "status, error, suggests",
    [("timed_out", "late", True), ("failed", "529 Overloaded", True), ("failed", "bad", False)],
)
def test_a_timeout_or_an_overload_suggests_going_on(stranger, fake_host, status, error, suggests):
    fake_host.result = {"status": status, "error": error}
    assert ("--continue" in stranger.cli("run", "shell", "x", code=1).said) == suggests


def test_the_state_of_a_project_that_is_gone_goes_unless_it_holds_edits(client):
    folders = [client.folder / name for name in ("applied", "unapplied", "still here")]
    for folder, flags in zip(folders, (["--apply"], [], ["--apply"]), strict=True):
        folder.mkdir()
        client.run("touch a", *flags, cwd=folder)
    for folder in folders[:2]:
        shutil.rmtree(folder)
    client.run("true")
    kept = client.state.glob("client/projects/*/project.json")
    assert {json.loads(file.read_text())["path"] for file in kept} == {
        str(folder) for folder in (*folders[1:], client.project)
    }


def test_say_passes_over_detached_runs_that_have_ended(peer, common_host):
    pauses = [Pause(common_host), Pause(common_host)]
    ids = [ask(peer, f"os.system('{pause}'); finish()", "--detach")["id"] for pause in pauses]
    for pause in pauses:
        await_pause(pause)
    assert "several runs" in peer.cli("say", "finish()", code=2).said
    pauses[1].end()
    peer.peer.await_result(ids[1])
    peer.cli("say", "finish('Heard.')")
    pauses[0].end()
    assert "Heard." in peer.json("follow", ids[0])["answer"]


def test_follow_takes_a_detached_run_whose_end_another_command_saw_first(client):
    client.peer.await_result(detach(client, "echo 1 > a"))
    client.cli("runs")
    assert json.loads(client.cli("follow", "--events").stdout)["status"] == "succeeded"
    client.cli("follow", "--apply")
    assert list(client.tree()) == ["a"]
    assert "latest run is over" in client.cli("follow", "--apply", code=1).said


def test_an_id_and_the_hints_reach_the_enclosing_project_from_one_inside_it(peer):
    peer.write({"sub/b": "0\n"})
    inside = {"cwd": peer.project / "sub"}
    first = ask(peer, "Path('a').touch(); finish()")["id"]
    peer.run("true", **inside)
    assert peer.json("show", first, **inside)["id"] == first
    assert 'no run "xyz"' in peer.cli("diff", "--run", "xyz", code=1, **inside).said
    ask(peer, "finish()", "--resume", first, **inside)
    said = peer.cli("run", "claude", "finish()", "--continue", **inside).said
    hint = re.search(r"`guestroom (apply[^`]*)`", said)[1]
    peer.cli(*hint.split(), **inside)
    assert "a" in peer.tree()


def test_a_failed_check_names_its_own_conversation(client):
    def remedy(*arguments):
        return client.cli("follow", *arguments, code=1).said.rpartition("; ")[2]

    failed = client.run("touch a", "--check", "false", code=1)["id"]
    assert remedy(failed).startswith("--continue ")
    client.run("true")
    assert remedy(failed).startswith(f"--resume {failed[:8]} ")
    assert f"write --run {failed}" in client.cli("apply", failed, code=1).said


def test_show_tells_a_turns_changes_from_those_that_wait(client):
    client.run("touch a b c")
    assert "3 changes, unapplied:" in client.cli("show").said
    client.cli("discard", "a")
    said = client.cli("show").said
    assert "3 changes in this turn:" in said and "has 2 unapplied changes" in said
    client.run("true", "--continue")
    said = client.cli("show").said
    assert "No changes in this turn" in said and "has 2 unapplied changes" in said


def test_a_host_that_forgets_a_running_turn_costs_only_that_turn(stranger, host):
    share_stub(host)
    stranger.join(host.invite().invite)
    ask(stranger, "Path('a').touch(); finish('Marmalade.')")
    stranger.cli("run", "claude", "finish()", "--continue", "--detach")
    host.cli("revoke", "guest")
    assert "had not ended when last seen" in stranger.cli("show").said
    stranger.join(host.invite().invite)
    assert "no longer keeps" in stranger.cli("runs").said
    told, said = recall(stranger, "--continue")
    assert "Marmalade." in told and said.count("rebuilt") == 1 and "took over" not in said
    assert paths(stranger.json("diff")["changes"]) == ["a"]


def test_a_host_with_no_room_for_a_copy_loses_no_conversation(stranger, host):
    share_stub(host)
    host.cli("limit", "--disk-bytes", "1MB")
    stranger.join(host.invite().invite).write({"noise": os.urandom(300_000)})
    first = ask(stranger, "Path('a').touch(); finish('Marmalade.')")["id"]
    assert paths(ask(stranger, "Path('b').touch(); finish()")["changes"]) == ["b"]
    assert len(list(host.state.glob("workspaces/*"))) == 1
    told, said = recall(stranger, "--resume", first)
    assert "Marmalade." in told and "rebuilt" in said
    assert paths(stranger.json("diff")["changes"]) == ["a"]
