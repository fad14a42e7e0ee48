"""run --attach, --effort and --verbose."""

import base64
import hashlib
import json
import os
import subprocess

import pytest

from support.host import ROOT
from support.stubs import KEY, ask, built_in, share_stub
from support.trees import tar_of, write_tree

pytest_plugins = ["support.client_fixtures"]

MB = 2**20
IMAGE = b"\x89PNG\r\n\x1a\n" + bytes(20)
UNREAD = "--attach - sends it"


def test_attachments_arrive_whole_under_plain_names_and_are_no_changes(client):
    large = os.urandom(12 * MB)
    write_tree(client.home, {"a/build log.txt": b"one\n", "b/build log.txt": b"two\n", "x": large})
    files = [client.home / "a/build log.txt", client.home / "b/build log.txt", client.home / "x"]
    flags = [f"--attach={file}" for file in [*files, "-"]]

    script = "cd ~/attachments; ls; cat build_log.txt 2-*; sha256sum < x"
    result = client.run(script, *flags, input=IMAGE)

    names = ["2-build_log.txt", "build_log.txt", "stdin.png", "x"]
    assert result["answer"].split() == [
        *names,
        "one",
        "two",
        hashlib.sha256(large).hexdigest(),
        "-",
    ]
    assert result["changes"] == [] and client.tree() == {}


def test_plain_curl_attaches_files_and_no_name_leaves_their_folder(client):
    peer = client.peer
    write_tree(client.home, {"a.log": b"one\n", "b.log": b"two\n"})
    curl = [
        "curl",
        "-sSfk",
        "--pinnedpubkey",
        peer.pin,
        "-H",
        f"Authorization: Bearer {peer.token}",
    ]
    form = ["-F", "attachment=@a.log", "-F", "agent=shell", "-F", "project=@-"]
    form += ["-F", "attachment=@b.log;filename=../../project/.b", "-F", "verbose=true"]
    form += ["--form-string", "prompt=cd ~/attachments && cat a.log b"]

    command = [*curl, *form, f"{peer.host.url}/v1/runs"]
    result = json.loads(subprocess.check_output(command, input=tar_of({"f": ""}), cwd=client.home))

    assert (result["answer"], result["changes"]) == ("one\ntwo\n", [])


def test_the_host_names_its_limits_on_attachments(client):
    peer = client.peer
    largest = peer.run("cat ~/attachments/* | wc -c", attachment=bytes(20 * MB))
    assert int(largest["answer"]) == 20 * MB
    reply = peer.post_run("true", attachment=bytes(20 * MB + 1))
    assert "limit of 20 MB" in reply.refused(413, "too_large")

    def post(attachments):
        body = {"agent": "shell", "prompt": "ls ~/attachments | wc -l", "attachments": attachments}
        return peer.request("POST", "/v1/runs", body | {"workspace": workspace})

    workspace, one = peer.create_workspace(), {
        "name": "a",
        "base64": base64.b64encode(b"a").decode(),
    }
    assert post([one] * 20).ok()["answer"] == "20\n"
    assert "at most 20" in post([one] * 21).refused(413, "too_large")
    for wrong in ("a", [{"name": "a"}], [{"base64": "*"}]):
        assert '"base64"' in post(wrong).refused(400, "bad_request")


@pytest.mark.parametrize(
    "arguments, piped, code, said",
    [
        (["true", "--attach", "missing.png"], 0, 1, "missing.png"),
        (["true", "--attach", "."], 0, 2, "is a folder"),
        (["true", "--attach", "-"], 0, 2, "2>&1"),
        (["true", "--attach", "-"], 20 * MB + 1, 1, "limit of 20 MB"),
        (["-", "--attach", "-"], 4, 2, "only once"),
        (["true", "--effort", "high"], 0, 1, "shell has no setting for effort"),
    ],
)
def test_bad_inputs_are_refused_before_anything_is_sent(client, arguments, piped, code, said):
    assert said in client.cli("run", "shell", *arguments, input=b"x" * piped, code=code).said
    assert client.peer.get("/v1/workspaces").ok() == {"workspaces": []}


def test_only_input_that_has_bytes_and_is_not_read_gets_a_warning(client):
    assert client.cli("run", "shell", "true", input=b"a log\n").said.count(UNREAD) == 1
    assert UNREAD not in client.cli("run", "shell", "true").said
    assert UNREAD not in client.cli("run", "shell", "-", input=b"true").said
    assert UNREAD not in client.cli("run", "shell", "true", "--attach", "-", input=b"a").said
    reading, writing = os.pipe()
    with open(reading) as silent, open(writing, "w"):
        assert UNREAD not in client.cli("run", "shell", "true", stdin=silent, input=None).said


def test_an_older_host_is_named_as_the_cause_and_is_sent_nothing(stranger, fake_host):
    stranger.write({"a": "a"})
    for flags in (["--attach", "a"], ["--effort", "low"], ["--verbose"]):
        said = stranger.cli("run", "shell", "true", *flags, code=1).said
        assert f"too old for {flags[0]}, so nothing was sent" in said
    assert {path for _, path, *_ in fake_host.requests} == {"/v1/host"}


def test_an_agent_is_told_of_its_attachments_and_given_the_effort(host, stranger):
    share_stub(host, "finish([arguments, prompt])")
    client = stranger.join(host.invite().invite)
    write_tree(client.home, {"shot": IMAGE, "a.log": "x"})
    flags = ["--attach", client.home / "shot", "--attach", client.home / "a.log"]

    arguments, prompt = json.loads(
        client.json("run", "claude", "Hi", *flags, "--effort=low")["answer"]
    )

    assert arguments[arguments.index("--effort") + 1] == "low"
    image, text = json.loads(prompt)["message"]["content"]
    assert base64.b64decode(image["source"]["data"]) == IMAGE
    assert text["text"].endswith("- /guest/attachments/shot.png\n- /guest/attachments/a.log\n")
    arguments, prompt = json.loads(client.json("run", "claude", "Hi")["answer"])
    assert "--effort" not in arguments and prompt == "Hi"
    said = client.cli("run", "claude", "Hi", "--effort", "lots", code=1).said
    assert "choose one of low, medium, high" in said


def test_a_released_descriptor_still_runs_and_refuses_what_it_does_not_know(host, peer):
    released = (ROOT / "tests/fixtures/descriptors-1/claude.json").read_text()
    plain = json.dumps(built_in("devin") | {"dialect": "text"})
    write_tree(host.state / "agents", {"claude.json": released, "plain.json": plain})
    share_stub(host)
    share_stub(host, "print('Done.')", agent="plain")

    def refusal(agent, **fields):
        return peer.post_run("finish()", agent=agent, **fields).refused(400, "bad_request")

    assert ask(peer, "finish()", verbose="true")["answer"] == "Done."
    assert "takes no attachments" in refusal("claude", attachment=b"a")
    assert "no setting for effort" in refusal("claude", effort="low")
    assert "can't be shown an image" in refusal("plain", attachment=IMAGE)
    assert "tools' output" in refusal("plain", verbose="true")
    assert peer.run("Hi", agent="plain", attachment=b"a")["status"] == "succeeded"


TOOL = """
def tool(output, id="1"):
    call = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "make test"}}
    emit(type="assistant", message={"content": [call]})
    result = {"type": "tool_result", "tool_use_id": id, "content": output}
    emit(type="user", message={"content": [result]})
"""


def test_verbose_shows_a_tools_output_safely_and_only_when_asked(host, stranger):
    share_stub(host)
    client = stranger.join(host.invite().invite)
    output = f"{KEY[:9]}\x1b[1m{KEY[9:]}\r\n\x1b]0;title\x07\n" + "line\n" * 9000
    output += "\x1b[32m3 passed\x1b[0m\n"
    program = TOOL + f"tool({output!r}); finish()"

    done = client.cli("run", "claude", program, "--verbose")

    shown = done.stderr.decode()
    assert "make test\n    | [redacted]\n" in shown and "    | 3 passed\n" in shown
    assert "bytes left out]" in shown and len(shown) < 30_000
    assert "\x1b" not in shown and "\x07" not in shown and done.stdout == b"Done.\n"
    (gathered,) = client.json("run", "claude", program, "--verbose")["outputs"]
    assert gathered["detail"] == "make test" and gathered["text"].endswith("3 passed\n")
    assert "\x1b" not in gathered["text"] and KEY[9:] not in gathered["text"]
    assert "passed" not in client.cli("run", "claude", program).said


def test_a_runs_tool_output_is_bounded_in_all(host, peer):
    share_stub(host)
    program = TOOL + "for i in range(600): tool('x' * 8192, str(i))\nfinish()"

    result = ask(peer, program, verbose="true")

    assert sum(event.type == "output" for event in peer.events(result["id"])) == 512
    assert "4 MB" in result["notices"][0]


UNTESTED_DIALECTS = {
    "cursor": """
result = {"success": {"exitCode": 0, "stdout": "3 passed"}}
call = {"shellToolCall": {"result": result}}
emit(type="tool_call", subtype="completed", call_id="1", tool_call=call)
finish()""",
    "antigravity": """
step = {"step_type": "tool", "state": "DONE", "tool_info": {"output": "3 passed"}}
emit(event="step_update", step_update=step)
emit(event="result", result={"status": "SUCCESS"})""",
    "devin": """
results = [{"source_call_id": "2", "content": "3 passed"}]
calls = [{"tool_call_id": "1"}, {"tool_call_id": "2"}]
step = {"tool_calls": calls, "observation": {"results": results}}
(home / "export.json").write_text(json.dumps({"steps": [step]}))""",
}


@pytest.mark.parametrize("agent", UNTESTED_DIALECTS)
def test_output_is_found_where_each_vendors_documents_put_it(host, peer, agent):
    share_stub(host, UNTESTED_DIALECTS[agent], agent=agent)

    result = ask(peer, "Test it", agent=agent, verbose="true")

    outputs = [event.data["text"] for event in peer.events(result["id"]) if event.type == "output"]
    assert outputs == ["3 passed"]
