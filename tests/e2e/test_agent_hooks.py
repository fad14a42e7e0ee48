"""With the shell off, a project's hooks are out of the agent's sight, and come back unchanged."""

import json

import pytest

from support.client import Client
from support.stubs import ask, share_stub
from support.trees import Link, git_apply, read_tree, write_tree

HOOKS = {".claude/settings.json": "hooks", ".mcp.json": "servers", ".git/config": "config"}
LOOK = f"finish([path for path in {list(HOOKS)} if os.path.exists(path)])"
NO_SHELL = {"preset": "hardened"}


@pytest.fixture
def peer(make_host):
    """Of a host that is not root, so that modes bind it."""
    host = make_host(unprivileged=True).start()
    host.cli("share", "shell")
    share_stub(host)
    return host.invite()


def untouched(result):
    return result["changes"] == result["omitted"] == result["denied"] == []


def test_hooks_are_hidden_only_while_the_shell_is_off(peer):
    workspace = peer.create_workspace(HOOKS | {".claude/notes.md": "notes"})
    for policy, seen in [(NO_SHELL, []), ({"preset": "readonly"}, []), ({}, list(HOOKS))]:
        result = ask(peer, LOOK, workspace=workspace, policy=policy)
        assert json.loads(result["answer"]) == seen and untouched(result)
    program = "finish(Path('.claude/notes.md').read_text())"
    assert ask(peer, program, workspace=workspace, policy=NO_SHELL)["answer"] == "notes"


def test_the_peer_is_told_what_was_hidden(peer, tmp_path):
    assert ask(peer, "finish()", HOOKS)["notices"] == []
    result = ask(peer, "finish()", HOOKS, policy=NO_SHELL)
    (notice,) = result["notices"]
    assert ".mcp.json" in notice and "settings.local.json" not in notice
    assert [e.data for e in peer.events(result["id"]) if e.type == "notice"] == [{"text": notice}]

    peer.host.cli("policy", "hardened")
    client = Client(tmp_path).join(peer.invite)
    client.write({".mcp.json": "{}"})
    shown = client.cli("run", "claude", "finish()")
    assert b"notice: The shell is off" in shown.stderr and shown.stdout == b"Done.\n"
    assert ".mcp.json" in client.json("run", "claude", "finish()")["notices"][0]


def test_a_project_without_hooks_gains_no_files_in_any_turn(peer):
    workspace = peer.create_workspace()
    for _ in range(2):
        result = ask(peer, "finish(os.listdir())", workspace=workspace, policy=NO_SHELL)
        assert result["answer"] == '["README.md"]' and untouched(result)


@pytest.mark.parametrize("preset", ["balanced", "hardened", "readonly", "trusted"])
def test_a_file_in_place_of_a_hooks_folder_stops_nothing(peer, preset):
    peer.host.cli("policy", preset)
    assert untouched(ask(peer, "finish()", {".git": "gitdir: ../elsewhere\n", ".claude": "text"}))


def test_hooks_behind_links_are_hidden_and_the_links_stay(peer):
    links = {".claude": Link("shared"), ".mcp.json": Link("missing")}
    workspace = peer.create_workspace(links | {"shared/settings.json": "hooks"})
    result = ask(peer, LOOK, workspace=workspace, policy=NO_SHELL)
    assert result["answer"] == "[]" and untouched(result)
    after = peer.run("readlink .claude .mcp.json; cat .claude/*", workspace=workspace)
    assert after["answer"] == "shared\nmissing\nhooks"


def test_a_link_to_a_host_folder_does_not_get_that_folders_files_moved(peer):
    outside = write_tree(peer.host.folder / "outside", {"settings.json": "the host's"})
    outside.chmod(0o777)
    before = (outside / "settings.json").stat().st_ctime_ns
    workspace = peer.create_workspace()
    peer.run(f"ln -s {outside} .claude", workspace=workspace)
    assert untouched(ask(peer, LOOK, workspace=workspace, policy=NO_SHELL))
    assert (outside / "settings.json").stat().st_ctime_ns == before


@pytest.mark.slow
def test_20000_files_with_3000_nested_settings_start_like_any_project(peer):
    project = {f"src/{n // 500}/{n}.c": "" for n in range(17000)}
    project |= {f"packages/{n}/.claude/settings.json": "{}" for n in range(3000)}
    assert untouched(ask(peer, "finish()", project, policy=NO_SHELL))


@pytest.mark.parametrize(
    "act, added",
    [
        ("Path('.mcp.json').write_text('new')", {".mcp.json.from-agent": b"new"}),
        ("os.rmdir('.claude'); Path('.claude').write_text('new')", {".claude.from-agent": b"new"}),
        (
            "os.rmdir('.claude'); os.symlink('.git', '.claude')",
            {".claude.from-agent": Link(".git")},
        ),
        ("os.rmdir('.claude')", {}),
        ("os.chmod('.claude', 0); os.chmod('.', 0o500)", {}),
    ],
)
def test_what_an_agent_does_to_a_hidden_path_loses_no_ones_work(peer, tmp_path, act, added):
    result = ask(peer, f"{act}; finish()", HOOKS, policy=NO_SHELL)
    expected = read_tree(write_tree(tmp_path, HOOKS)) | added
    if result["patch"]:
        git_apply(tmp_path, result["patch"])
    assert read_tree(tmp_path) == expected
    assert [denial["detail"].split()[-1] for denial in result["denied"]] == list(added)


def test_hooks_come_back_after_a_run_that_is_cancelled(peer):
    workspace = peer.create_workspace(HOOKS)
    fields = {"agent": "claude", "workspace": workspace, "policy": NO_SHELL}
    run = peer.start("say('Waiting'); time.sleep(600)", **fields)
    peer.await_text(run, "Waiting")
    assert untouched(peer.request("POST", f"/v1/runs/{run}/cancel").ok())
    assert peer.run("cat .mcp.json", workspace=workspace)["answer"] == "servers"


SETTINGS = ".claude/settings.json"
DENY = {"permissions": {"deny": ["Edit(a)"]}}
MIXED = json.dumps({"hooks": {}, "permissions": {"deny": ["Edit(a)"], "allow": ["Read"]}})


@pytest.mark.parametrize(
    "text, seen, is_told",
    [
        (MIXED, DENY, True),
        (json.dumps(DENY), DENY, False),
        ('{"hooks": {}}', None, True),
        ("// a comment\n" + MIXED, None, True),
    ],
)
def test_with_the_shell_off_the_harmless_part_of_a_settings_file_stays(peer, text, seen, is_told):
    program = f"file = Path('{SETTINGS}'); finish(file.read_text() if file.exists() else 'null')"
    result = ask(peer, program, {SETTINGS: text}, policy=NO_SHELL)
    assert json.loads(result["answer"]) == seen and untouched(result)
    assert (SETTINGS in "".join(result["notices"])) == is_told


def test_an_edit_of_the_harmless_part_does_not_cost_the_peer_the_rest(peer):
    program = f"Path('{SETTINGS}').write_text('{{}}'); finish()"
    result = ask(peer, program, {SETTINGS: MIXED}, policy=NO_SHELL)
    assert [change["path"] for change in result["changes"]] == [f"{SETTINGS}.from-agent"]


def test_devins_mcp_servers_are_hidden_with_the_shell_off(peer):
    share_stub(peer.host, "print(len(list(Path().glob('.devin/mcp*'))), end='')", agent="devin")
    project = dict.fromkeys([".devin/mcp_config.json", ".devin/mcp_config.local.json"], "{}")
    assert ask(peer, "Look", project, agent="devin")["answer"] == "2"
    assert ask(peer, "Look", project, agent="devin", policy=NO_SHELL)["answer"] == "0"
