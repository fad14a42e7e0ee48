"""What goes into an agent and what is made of its output, shown with stubs."""

import hashlib
import json
import uuid

import pytest

from support.stubs import KEY, RELEASED_DESCRIPTOR, ask, share_stub, write_program
from support.trees import Link, write_tree
from support.waiting import processes_with


def test_a_900_kb_prompt_arrives_unchanged_and_no_flag_is_lost(host, peer):
    prompt = "--help\n" + '"it\'s" %PATH% & {key} $HOME `x` é\r\n' * 25000
    share_stub(
        host, "import hashlib; finish([hashlib.sha256(prompt.encode()).hexdigest(), arguments])"
    )
    digest, arguments = json.loads(peer.run(prompt, agent="claude", model="m-1")["answer"])
    assert digest == hashlib.sha256(prompt.encode()).hexdigest()
    assert arguments[0] == "-p" and arguments[-2:] == ["--model", "m-1"]


def test_a_model_name_that_is_a_flag_is_refused(host, peer):
    share_stub(host)
    reply = peer.post_run("finish()", agent="claude", model="--dangerously-skip-permissions")
    assert "not a model's name" in reply.refused(400, "bad_request")


def test_an_agent_that_stays_alive_after_its_result_is_ended_and_succeeds(host, peer):
    marker = uuid.uuid4().hex
    share_stub(host)
    program = f"""
        Path("new.txt").write_text("new")
        finish("Finished.")
        os.execlp("sh", "sh", "-c", "sleep 600; :", "{marker}")
    """
    result = ask(peer, program)
    assert (result["answer"], result["changes"][0]["path"]) == ("Finished.", "new.txt")
    assert not processes_with(marker)


def test_an_agent_that_exits_without_a_result_fails_with_what_it_printed(host, peer):
    share_stub(host)
    noisy = "print('noise ' * 9000, file=sys.stderr); sys.exit('credit balance too low')"
    last = list(peer.events(peer.start(noisy, agent="claude")))[-1]
    assert (last.type, last.data["status"]) == ("result", "failed")
    assert last.data["error"].endswith("credit balance too low")


def test_exit_code_0_without_a_result_is_no_success(host, peer):
    share_stub(host)
    result = peer.run("say('Half done')", agent="claude")
    assert (result["status"], result["answer"]) == ("failed", "Half done")
    assert "gave no result" in result["error"]


def test_the_agent_gets_a_throwaway_key_and_the_hosts_is_redacted_anyway(host, peer):
    share_stub(host)
    result = ask(peer, f"finish([os.environ['ANTHROPIC_API_KEY'] == '{KEY}', '{KEY}'])")
    assert json.loads(result["answer"]) == [False, "[redacted]"]


@pytest.mark.parametrize(
    "target, reaches",
    [("docs/../AGENTS.md", True), ("linked/rules.md", True), ("HOST", False), ("../" * 20, False)],
)
def test_instructions_are_read_through_links_only_within_the_project(host, peer, target, reaches):
    outside = host.folder / "private.md"
    outside.write_text("the rule")
    target = {"HOST": str(outside)}.get(target, target if reaches else target + str(outside))
    project = {"CLAUDE.md": Link(target), "linked": Link("docs"), "docs/rules.md": "the rule"}
    if target.endswith("AGENTS.md"):
        project["AGENTS.md"] = "the rule"
    write_tree(host.state, {"agents/claude.json": RELEASED_DESCRIPTOR.read_text()})
    share_stub(host)
    workspace = peer.create_workspace()
    # An upload might refuse such a link, but an earlier turn can make any.
    for path, content in project.items():
        make = f"ln -s {content.target}" if isinstance(content, Link) else f"echo {content} >"
        peer.run(f"mkdir -p docs; {make} {path}", workspace=workspace)
    program = "finish(''.join(path.read_text() for path in home.glob('instructions.md')) + '.')"
    answer = ask(peer, program, workspace=workspace)["answer"]
    assert answer.count("the rule") == reaches


def test_a_stub_that_is_a_shell_script_runs_with_the_shell_off_and_the_report_says_so(host, peer):
    host.cli("policy", "hardened")
    share_stub(host)
    assert ask(peer, "finish()")["isolation"]["controls"]["shell"]["enforced"] == "kernel"

    text = '#!/bin/sh\necho \'{"type": "result", "result": "From sh."}\'\n'
    host.cli("share", "claude", "--path", write_program(host.folder / "stubs" / "sh", text))
    result = ask(peer, "Hello")
    assert result["answer"] == "From sh."
    assert result["isolation"]["controls"]["shell"] == {"on": False, "enforced": "agent"}


def test_the_shell_agent_answers_with_both_streams_in_order(peer):
    result = peer.run("echo one; echo two >&2; printf three; exit 3")
    assert (result["status"], result["answer"]) == ("failed", "one\ntwo\nthree")
    assert "exited with code 3" in result["error"]


def test_a_1_mb_script_runs_whole_though_its_commands_read_their_input(peer):
    script = "cat; read line; echo first\n" + "# padding\n" * 100000 + "cat <<END\nlast\nEND"
    assert peer.run(script)["answer"] == "first\nlast\n"


def test_the_shell_agent_is_refused_with_the_shell_off(peer):
    assert "shell off" in peer.post_run("true", policy={"shell": False}).refused(403, "policy")
    assert peer.run("true", policy={"edits": False})["status"] == "succeeded"


def test_an_agent_that_hangs_after_its_background_work_is_still_ended(host, peer):
    share_stub(host)
    program = """
        emit(type="system", subtype="background_tasks_changed", tasks=[{}])
        finish("Started.")
        time.sleep(3)
        emit(type="system", subtype="background_tasks_changed", tasks=[])
        emit(type="system", subtype="init")
        time.sleep(3)
        finish("Finished.")
        time.sleep(600)
    """
    result = ask(peer, program)
    assert result["answer"] == "Finished." and "background work" in result["notices"][0]


@pytest.mark.parametrize(
    "prompt, is_command",
    [
        ("/ship", True),
        ("/git:sync now", True),
        ("/compact", False),
        ("/ship/x", False),
        ("/..:..:README", False),
    ],
)
def test_only_a_command_that_the_project_defines_is_passed_on_as_one(
    host, peer, prompt, is_command
):
    share_stub(host, "finish(prompt)")
    paths = [".claude/commands/ship.md", ".claude/commands/git/sync.md", "README.md"]
    workspace = peer.create_workspace(dict.fromkeys(paths, "Text"))
    first, replayed = (ask(peer, prompt, workspace=workspace)["answer"] for _ in range(2))
    assert first == (prompt if is_command else f"The user says:\n\n{prompt}")
    assert (replayed.split()[0] == prompt.split()[0]) == is_command
