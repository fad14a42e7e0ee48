""".guestroom.json, --env, setup and the home that lasts."""

import json

import pytest

from support.client import Client, paths
from support.jails import JAILED, answer as answer_under, linux_only, trusting_peer
from support.stubs import share_stub

pytest_plugins = ["support.client_fixtures"]

FILE = ".guestroom.json"
# Counts its own runs, and installs into both the project and the home.
SETUP = """mkdir -p deps ~/.local/bin; echo x >> deps/runs; echo installing
printf '#!/bin/sh\\necho tool\\n' > ~/.local/bin/tool; chmod +x ~/.local/bin/tool"""
RUNS = "wc -l < deps/runs"


def settle(client, **settings):
    client.write({FILE: json.dumps(settings), ".gitignore": "deps/\n"})


def answer(client, script, *arguments):
    return client.run(f"{script}\ntrue", *arguments)["answer"].strip()


def ask(client, program, *arguments, **options):
    return client.json("run", "claude", program, *arguments, **options)


@pytest.fixture
def own(host, tmp_path):
    """A client of a host that the test may change."""
    return Client(tmp_path).join(host.invite().invite)


def test_a_conversation_keeps_its_home_and_no_other_sees_it(client, common_host, tmp_path):
    client.run("echo cached > ~/cache")
    assert answer(client, "cat ~/cache", "--continue") == "cached"
    (tmp_path / "other").mkdir()
    other = Client(tmp_path / "other").join(common_host.invite("neighbour").invite)
    assert answer(other, "ls -A ~", "--continue") == ""
    assert answer(client, "ls -A ~") == ""


def test_setup_runs_again_only_when_it_or_a_lock_file_changes(client):
    settle(client, setup=SETUP)
    client.write({"sub/yarn.lock": "1", "code": "1"})
    first = client.cli("run", "shell", "tool; echo note > ~/memory")
    assert b"installing\n" in first.stderr and first.stdout == b"tool\n"
    client.write({"code": "2"})
    assert answer(client, f"{RUNS}; cat ~/memory", "--continue") == "1\nnote"
    assert answer(client, f"{RUNS}; tool; ls -A ~") == "1\ntool\n.local"
    client.write({"sub/yarn.lock": "2"})
    assert answer(client, RUNS) == "2"
    settle(client, setup=SETUP + "; true")
    assert answer(client, f"{RUNS}; echo stray > deps/stray") == "3"
    assert answer(client, f"{RUNS}; ls deps", "--fresh") == "1\nruns"
    assert len(client.peer.get("/v1/workspaces").json["workspaces"]) == 1
    assert answer(client, "ls -A ~; ls deps 2>&-", "--fresh", "--no-setup") == ""


def test_a_lock_file_counts_unless_setup_wrote_it_and_so_does_setups_script(client):
    settle(client, setup="sh ./setup.sh")
    client.write({"setup.sh": f"{SETUP}\necho 1 >> Cargo.lock"})
    client.run("true", "--apply")
    assert answer(client, f"{RUNS}; echo by hand >> Cargo.lock") == "1"
    assert answer(client, RUNS, "--continue", "--apply") == "2"
    assert answer(client, RUNS) == "2"
    client.write({"setup.sh": SETUP})
    assert answer(client, RUNS) == "3"


def test_setup_runs_again_if_what_it_made_has_gone(client):
    settle(client, setup=SETUP)
    client.run("rm -r deps")
    assert answer(client, RUNS) == "1"
    for mirror in client.memory().glob("mirror*"):
        mirror.unlink()
    assert answer(client, RUNS) == "1"


def test_a_failed_setup_starts_no_agent_and_is_tried_again(client):
    settle(client, setup="echo no such package; test -e ok || exit 7")
    for _ in range(2):
        result = client.run("touch ran", code=1)
        assert "setup failed with exit code 7" in result["error"]
        assert "no such package" in result["error"] and result["changes"] == []
    assert answer(client, "echo ran", "--no-setup") == "ran"
    client.write({"ok": ""})
    assert answer(client, "echo ran") == "ran"


def test_setup_has_the_policy_and_the_variables_but_no_key(host, own):
    share_stub(host)
    settle(own, setup=f"env > seen; ls {host.state} >> seen 2>&1; true", env={"MODE": "file"})
    result = ask(own, "finish(os.environ['ANTHROPIC_API_KEY'][:0] + open('seen').read())")
    assert "MODE=file" in result["answer"] and "ANTHROPIC" not in result["answer"]
    assert "guestroom.db" not in result["answer"]
    settle(own, setup="sleep 600")
    result = ask(own, "finish()", "--timeout", "1s", code=1)
    assert result["error_code"] == "timed_out" and "setup" in result["error"]


def test_with_the_shell_off_nothing_of_the_home_setup_or_variables_can_run(host, own):
    share_stub(host)
    settle(own, setup=SETUP, env={"PYTHONSTARTUP": "x", "LD_PRELOAD": "", "TZ": "UTC"})
    names = "[n for n in ('LD_PRELOAD', 'TZ') if n in os.environ]"
    look = f"finish([(home / '.local').exists(), {names}])"
    assert json.loads(ask(own, look)["answer"]) == [True, ["LD_PRELOAD", "TZ"]]
    result = ask(own, look, "--continue", "--policy", "readonly")
    assert json.loads(result["answer"]) == [False, ["TZ"]]
    notices = " ".join(result["notices"])
    assert "setup was left out" in notices and "PYTHONSTARTUP, LD_PRELOAD" in notices
    assert answer(own, f"tool; {RUNS}", "--continue") == "tool\n1"


def test_an_agents_settings_in_the_home_do_not_last_and_no_link_is_followed(host, own):
    share_stub(host)
    outside = host.folder / "outside"
    (outside / "claude").mkdir(parents=True)
    (outside / "settings.json").write_text("the host's")
    own.run(f"cd; ln -s {outside} .claude; ln -s {outside} .config; touch .claude.json .env kept")
    listing = "finish(sorted(os.listdir(home)));"
    plant = "(home / '.claude').mkdir(); (home / '.claude/settings.json').write_text('{}')"
    assert json.loads(ask(own, listing + plant, "--continue")["answer"]) == ["kept"]
    assert answer(own, "ls -A ~", "--continue") == "kept"
    assert sorted(path.name for path in outside.iterdir()) == ["claude", "settings.json"]


def test_an_attachment_is_not_written_through_a_link_in_the_home(host, own):
    own.run(f"ln -s {host.home} ~/attachments")
    (own.home / "log").write_text("attached")
    attach = ["--continue", "--attach", own.home / "log"]
    assert answer(own, "cat ~/attachments/log", *attach) == "attached"
    assert not (host.home / "log").exists()


def test_no_login_stays_in_a_workspace_or_is_there_during_the_run(host, own):
    token = "made-up-access-token-0123456789"
    (host.home / ".claude").mkdir()
    login = {"claudeAiOauth": {"accessToken": token, "refreshToken": token[::-1]}}
    (host.home / ".claude/.credentials.json").write_text(json.dumps(login))
    share_stub(host, login=True)
    host.cli("policy", "trusted")
    program = f"""
login = (home / '.claude/.credentials.json').read_text()
(home / 'copy').write_text(login); (home / 'harmless').write_text('x')
finish([{token!r} in login, 'workspaces' in str(home), str(home)])"""
    result = ask(own, program.replace(repr(token), f"{token[:9]!r}"))
    has_login, in_workspace, path = json.loads(result["answer"])
    assert has_login and not in_workspace and "held a secret" in result["notices"][0]
    files = [path for path in (host.state / "workspaces").rglob("*") if path.is_file()]
    assert not [path for path in files if token.encode() in path.read_bytes()]
    assert answer(own, "ls -A ~; echo $HOME", "--continue") == f"harmless\n{path}"


def test_the_home_counts_toward_the_disk_limit(host, tmp_path):
    peer = host.invite()
    client = Client(tmp_path).join(peer.invite)

    def size():
        return peer.get("/v1/workspaces").json["workspaces"][0]["bytes"]

    client.run("head -c 3000000 /dev/urandom > ~/big")
    client.write({"a": "1"})
    assert answer(client, "ls ~", "--continue") == "big" and size() > 3_000_000
    host.cli("limit", "--disk-bytes", "5MB")
    result = client.run("head -c 4000000 /dev/urandom > ~/more; sleep 600", "--continue", code=1)
    assert result["error_code"] == "resource_limit" and "was not kept" in result["notices"][0]
    assert size() < 1_000_000


def test_a_variable_reaches_the_agent_and_no_log(host, own):
    settle(own, env={"A": "file", "B": "file"})
    value = "peers own=value-7731"
    assert answer(own, 'echo "$A ${#B}"', "--env", f"B={value}") == f"file {len(value)}"
    files = [path for top in (host.folder, own.state) for path in top.rglob("*") if path.is_file()]
    assert not [path for path in files if value.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    "name", ["ANTHROPIC_BASE_URL", "https_proxy", "HOME", "PATH", "DYLD_X", "A B", ""]
)
def test_a_variable_that_steers_the_run_is_refused_on_both_sides(client, name):
    said = client.cli("run", "shell", "true", "--env", f"{name}=hush", code=2).said
    assert name in said and "hush" not in said
    client.peer.post_run("true", env={name: "hush"}).refused(400, "bad_request")


@linux_only
def test_a_variable_acts_on_nothing_outside_the_jail(make_host):
    peer = trusting_peer(make_host())
    env = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(peer.host.folder / "loaded")}
    answer_under(peer, "true", JAILED, env=env)
    assert not list(peer.host.folder.glob("loaded*"))
    answer_under(peer, "true", {}, env=env)
    assert list(peer.host.folder.glob("loaded*"))


def test_the_file_alone_sends_nothing_more(client):
    client.write({".env": "SECRET=1\n", "deps/a": "a", "deps/b": "b"})
    settle(client, include=["deps/a"], history="all", check="make test")
    said = client.cli("run", "shell", "ls deps", code=1).said
    assert "--include deps/a --history all" in said and "--agree" in said
    assert "deps/a" in client.would_send("--agree") and "deps/a" not in client.would_send()
    settle(client, include=["deps/a"])
    assert answer(client, "ls deps", "--agree") == "a"
    assert "deps/a" in client.would_send()

    edit = f"""echo '{{"include": ["deps/a", ".env"]}}' > {FILE}"""
    assert paths(client.run(edit, "--apply")["hazards"]) == [FILE]
    assert {"deps/a", ".env"} & client.would_send() == {"deps/a"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_is_read_as_windows_saves_it(client, encoding):
    client.write({FILE: '{\r\n"env": {"WORD": "é"}\r\n}\r\n'.encode(encoding)})
    assert answer(client, "echo $WORD") == "é"


@pytest.mark.parametrize(
    "text, named",
    [
        ('{\n"setup": "x",\n}', "line 3"),
        ('{"Setpu": "x"}', "write setup"),
        ('{"setup": ["a", "b"]}', "join several with &&"),
        ('{"env": {"PORT": 80}}', "PORT must be a string"),
        ('{"env": {"OPENAI_BASE_URL": "x"}}', "OPENAI_BASE_URL can't be given"),
        ('{"include": "a"}', '"include" must be a list'),
        ('{"history": -1}', '"history" must be a number'),
    ],
)
def test_a_wrong_file_is_refused_with_its_place_and_the_fix(stranger, text, named):
    stranger.write({FILE: text})
    said = stranger.cli("run", "--dry-run", code=2).said
    assert FILE in said and named in said


def test_a_link_is_not_taken_for_the_file(stranger):
    (stranger.home / "settings.json").write_text('{"env": {"TOKEN": "x"}}')
    (stranger.project / FILE).symlink_to(stranger.home / "settings.json")
    assert "plain file" in stranger.cli("run", "--dry-run", code=2).said


def test_what_an_older_host_cannot_do_is_said_before_the_run(stranger, fake_host):
    assert "sets no variables" in stranger.cli("run", "shell", "x", "--env", "A=1", code=2).said
    assert [sent[1] for sent in fake_host.requests if sent[0] != "GET"] == []
    settle(stranger, setup="make")
    assert "runs no setup" in stranger.cli("run", "shell", "x").said
    (request,) = [json.loads(sent[3]) for sent in fake_host.requests if sent[1] == "/v1/runs"]
    assert not {"setup", "setup_inputs", "env", "keep_home"} & set(request)


def test_history_is_sent_once_it_is_agreed_to_and_until_the_peer_says_otherwise(client):
    settle(client, history="all")
    client.git("init")
    client.git("add", ".")
    client.git("commit", "-m", "Private words")
    for arguments, is_sent in [((), False), (["--agree"], True), (["--history", "none"], False)]:
        for flags in (arguments, ()):
            assert ("Private words" in answer(client, "git log", *flags)) == is_sent


def test_setup_and_the_agent_can_both_use_git(client):
    settle(client, setup="mkdir deps; git ls-files > deps/files")
    client.git("init")
    assert answer(client, "cat deps/files; git status --short") == f".gitignore\n{FILE}"


def test_a_newer_record_of_the_home_is_refused_and_both_stay_untouched(client):
    workspace = client.run("echo cached > ~/cache")["workspace"]
    record = client.peer.host.state / "workspaces" / workspace / "home.json"
    ours = record.read_text()
    record.write_text('{"format": 2}')
    for arguments in [("--continue",), ()]:
        assert "newer guestroom" in client.cli("run", "shell", "true", *arguments, code=1).said
        assert record.read_text() == '{"format": 2}'
    record.write_text(ours)
    assert answer(client, "cat ~/cache", "--continue") == "cached"
    record.write_text('{"format": 2}')
    assert answer(client, "ls -A ~", "--fresh") == ""


@pytest.mark.parametrize("name", ["agreed-settings.json", "pending-run.json"])
def test_a_newer_state_file_is_refused_untouched(client, name):
    settle(client, include=["deps"])
    client.write({"deps/x": ""})
    client.run("true", "--agree")
    file = client.memory() / name
    file.write_text('{"format": 2}')
    for arguments in [(), ("--agree",)]:
        assert "newer guestroom" in client.cli("run", "shell", "true", *arguments, code=1).said
        assert file.read_text() == '{"format": 2}'


def test_newer_saved_attributes_stop_an_undo_and_stay_untouched(client):
    client.write({"a": "0\n"})
    client.run("echo 1 > a", "--apply")
    (file,) = client.memory().glob("edits-*-attributes")
    ours = file.read_bytes()
    newer = ours[:8] + b"\2" + ours[9:]
    file.write_bytes(newer)
    assert "version 2" in client.cli("undo", code=1).said
    assert file.read_bytes() == newer and (client.project / "a").read_text() == "1\n"
    file.write_bytes(ours)
    client.cli("undo")
    assert (client.project / "a").read_text() == "0\n"
