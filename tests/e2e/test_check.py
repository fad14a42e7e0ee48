"""The command that judges an agent's edits on the host."""

import pytest

from support.stubs import KEY, ask, share_stub

PROJECT = {"code": "old\n", "other": "kept\n", "folder/file": "", ".gitignore": "cache/\n"}
MESS = "echo x >> code; rm other; mv folder moved; echo x > cache/one; echo x > report; chmod 0 ."


def changed(result):
    return {change["path"] for change in result["changes"]}


def test_it_sees_the_edits_and_its_verdict_does_not_fail_the_run(peer):
    run_id = peer.start("echo new > code", PROJECT, check="cat code; exit 3")
    events = list(peer.events(run_id))
    assert [e.data for e in events if e.type == "check"] == [
        {"id": run_id, "command": "cat code; exit 3"}
    ]
    assert [e.type for e in events].count("started") == 1
    result = peer.await_result(run_id)
    check = result["check"]
    assert (result["status"], result["answer"]) == ("succeeded", "")
    assert (check["passed"], check["exit_code"], check["output"]) == (False, 3, "new\n")
    assert peer.run("echo new > code", PROJECT, check="grep new code")["check"]["passed"]


def test_it_runs_only_if_it_is_asked_for_and_the_agent_succeeded(peer):
    assert peer.run("true")["check"] is None
    assert peer.run("false", check="true")["check"] is None


@pytest.mark.parametrize("jail", ["on", "off"])
def test_what_it_writes_is_in_no_edits_and_no_later_tree(make_host, jail):
    host = make_host(unprivileged=True).start()
    host.cli("share", "shell")
    host.cli("policy", "--jail", jail)
    peer = host.invite()
    workspace = peer.create_workspace(PROJECT)
    agent = "echo new > code; mkdir cache; echo agent > cache/one; pwd > cache/where"
    check = f'test "$PWD" = "$(cat cache/where)" && {{ {MESS}; }}'
    result = peer.run(agent, workspace=workspace, check=check)
    assert result["check"]["passed"], result["check"]
    assert changed(result) == {"code"} and "+new\n" in result["patch"]
    later = peer.run("cat code other cache/one; ls", workspace=workspace)
    assert later["answer"] == "new\nkept\nagent\ncache\ncode\nfolder\nother\n"
    assert changed(later) == set()
    assert len(changed(peer.run(MESS, workspace=workspace))) == 5
    host.await_tidy()


def test_it_has_the_runs_variables_home_and_repository(peer):
    check = "echo $NAME; cat ~/note; git status --short; git commit -qam mine"
    script = "echo note > ~/note; echo new > code"
    result = peer.run(script, PROJECT, check=check, env={"NAME": "value"}, git={"history": 0})
    assert result["check"]["output"] == "value\nnote\n M code\n"
    assert result["check"]["passed"] and "commits" not in result


def test_its_output_is_a_tail_without_the_hosts_secrets(host, peer):
    share_stub(host)
    half = len(KEY) // 2
    check = f"seq 9999; printf {KEY[:half]}; sleep 0.1; echo {KEY[half:]} end; env | grep ANTHROPIC"
    output = ask(peer, "finish()", check=check)["check"]["output"]
    assert len(output) <= 8192 and "\n9999\n" in output and output.endswith(" end\n")
    assert KEY[:half] not in output and KEY[half:] not in output


def test_it_is_refused_before_anything_is_spent_where_the_shell_is_off(host, peer):
    share_stub(host)
    asked = {"agent": "claude", "policy": {"shell": False}}
    assert "shell off" in peer.post_run("finish()", check="true", **asked).refused(403, "policy")
    assert peer.get("/v1/runs").ok()["runs"] == []
    peer.post_run("finish()", **asked).ok()


def test_a_limit_stops_it_and_the_edits_still_come_back(host, peer):
    host.cli("limit", "--output-bytes", "100KB")
    result = peer.run("echo new > code", PROJECT, check="yes")
    check = result["check"]
    assert (result["status"], changed(result)) == ("succeeded", {"code"})
    assert (check["passed"], check["exit_code"]) == (False, None) and "output" in check["error"]


def test_a_run_can_be_cancelled_during_its_check(peer):
    run_id = peer.start("echo new > code", PROJECT, check="echo x > other; sleep 600")
    assert any(event.type == "check" for event in peer.events(run_id))
    peer.request("POST", f"/v1/runs/{run_id}/cancel")
    result = peer.await_result(run_id)
    assert (result["status"], changed(result)) == ("cancelled", {"code"})
    assert not result["check"]["passed"]
