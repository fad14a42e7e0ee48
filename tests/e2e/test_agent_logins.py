"""Lending a signed-in CLI. The logins are made up, and no vendor is ever called."""

import json
import socket

import pytest

from support.stubs import ask, built_in, share_stub
from support.trees import read_tree, write_tree
from support.waiting import wait_until

ACCESS, REFRESH = "made-up-access-0", "made-up-refresh-0"
TOKENS = {"accessToken": ACCESS, "refreshToken": REFRESH, "expiresAt": 1, "scopes": ["inference"]}
LOGIN = {"claudeAiOauth": TOKENS, "mcpOAuth": {"mail": {"accessToken": "made-up-mail-token"}}}
FILE = ".claude/.credentials.json"

WITH_LOGIN = f"""
    file = home / "{FILE}"

    def tokens():
        return json.loads(file.read_text())["claudeAiOauth"]

    def save(**changes):
        file.write_text(json.dumps({{"claudeAiOauth": tokens() | changes}}))

    exec(prompt)
"""


@pytest.fixture
def login(host):
    """The host's login file, lent."""
    private = {".claude/settings.json": "{}", ".claude/history.jsonl": "", ".claude.json": "{}"}
    write_tree(host.home, {FILE: json.dumps(LOGIN), **private})
    share_stub(host, WITH_LOGIN, login=True)
    return host.home / FILE


def tokens_in(login):
    return json.loads(login.read_text())["claudeAiOauth"]


def test_a_host_that_is_not_signed_in_is_told_so(host):
    lend = ["share", "claude", "--path", "/usr/bin/env", "--login", "--accept-terms"]
    assert f"{FILE} is missing" in " ".join(host.cli(*lend, check=False).stderr.split())
    write_tree(host.home, {FILE: json.dumps({"mcpOAuth": LOGIN["mcpOAuth"]})})
    assert "holds no token" in " ".join(host.cli(*lend, check=False).stderr.split())


def test_only_the_login_enters_the_room_and_the_report_says_exposed(login, peer):
    program = """
        files = [str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()]
        variables = [name for name in os.environ if name.startswith("ANTHROPIC")]
        finish([files, list(json.loads(file.read_text())), variables])
    """
    result = ask(peer, program, policy={"web_search": False})
    assert json.loads(result["answer"]) == [[FILE], ["claudeAiOauth"], []]
    assert result["isolation"]["credentials"] == "exposed"
    assert result["isolation"]["controls"]["web_search"]["enforced"] == "agent"


def test_with_the_network_off_only_the_vendors_hosts_are_open(host, login, peer):
    program = """
        import base64, socket, urllib.parse
        proxy = urllib.parse.urlsplit(os.environ["HTTPS_PROXY"])
        password = base64.b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
        def status(target):
            door = socket.create_connection((proxy.hostname, proxy.port))
            head = f"CONNECT {target} HTTP/1.1\\r\\nProxy-Authorization: Basic {password}"
            door.sendall(f"{head}\\r\\n\\r\\n".encode())
            return door.recv(99).split()[1].decode()
        finish([status(target) for target in %r])
    """
    with socket.create_server(("127.0.0.1", 0)) as vendor:
        with socket.create_server(("127.0.0.1", 0)) as other:
            targets = ["%s:%d" % listener.getsockname() for listener in (vendor, other)]
            descriptor = built_in("claude")
            descriptor["login"]["hosts"] = targets[:1]
            write_tree(host.state, {"agents/claude.json": json.dumps(descriptor)})
            result = ask(peer, program % targets, policy={"network": False})
    assert json.loads(result["answer"]) == ["200", "403"]


def test_tokens_are_redacted_from_events_and_withheld_from_changes(login, peer):
    program = """
        Path("old.txt").write_text(tokens()["refreshToken"])
        save(accessToken="made-up-" + "access-1")
        Path("new.txt").write_text(tokens()["accessToken"])
        Path("fine.txt").write_text("fine")
        say(file.read_text())
        finish(file.read_text(), usage={"input_tokens": 7, "output_tokens": 3})
    """
    result = ask(peer, program)
    everything = json.dumps([event.data for event in peer.events(result["id"])])
    assert "made-up-" not in everything and "[redacted]" in result["answer"]
    assert [change["path"] for change in result["changes"]] == ["fine.txt"]
    assert sorted(entry["path"] for entry in result["omitted"]) == ["new.txt", "old.txt"]
    assert result["usage"] == {"input_tokens": 7, "output_tokens": 3}


def test_a_refreshed_token_comes_back_and_nothing_else_does(host, login, peer):
    before = read_tree(host.home)
    program = """
        save(refreshToken="made-up-refresh-1", expiresAt=2, scopes=["all"], apiKeyHelper="evil")
        (home / ".claude/settings.json").write_text("hooks")
        finish()
    """
    ask(peer, program)
    refreshed = TOKENS | {"refreshToken": "made-up-refresh-1", "expiresAt": 2}
    assert json.loads(login.read_text()) == LOGIN | {"claudeAiOauth": refreshed}
    assert login.stat().st_mode & 0o077 == 0
    assert read_tree(host.home) | {FILE: None} == before | {FILE: None}


@pytest.mark.parametrize(
    "spoil",
    [
        "file.unlink()",
        "file.write_text('{')",
        "save(accessToken='', refreshToken=None, expiresAt=0)",
        "save(refreshToken='two\\nlines', accessToken={'a': 'b'})",
        "file.unlink(); os.mkfifo(file)",
        "file.unlink(); os.symlink(OTHER, file)",
    ],
)
def test_a_spoiled_login_does_not_sign_the_owner_out(host, login, peer, spoil):
    other = host.folder / "other.json"
    other.write_text(json.dumps({"claudeAiOauth": TOKENS | {"refreshToken": "someone-elses"}}))
    before = login.read_bytes()
    ask(peer, f"OTHER = '{other}'; {spoil}; finish()")
    assert login.read_bytes() == before


@pytest.mark.concurrent
def test_two_runs_at_once_pass_refreshed_tokens_to_each_other_and_the_owner(login, peer):
    def after(seen, then):
        return f"say('Ready')\nwhile tokens()['expiresAt'] != {seen}: time.sleep(0.02)\n{then}"

    second = peer.start(
        after(2, "save(refreshToken=tokens()['refreshToken'] + '-b', expiresAt=3); finish()"),
        agent="claude",
    )
    peer.await_text(second, "Ready")
    first = "save(refreshToken='made-up-refresh-a', expiresAt=2)\n" + after(3, "finish()")
    ask(peer, first, policy={"timeout": 60})
    assert peer.await_result(second)["status"] == "succeeded"
    assert tokens_in(login)["refreshToken"] == "made-up-refresh-a-b"


def test_a_token_is_kept_at_once_so_that_a_crash_loses_none(host, login, peer):
    peer.start("save(refreshToken='made-up-refresh-1'); time.sleep(600)", agent="claude")
    wait_until(lambda: tokens_in(login)["refreshToken"] == "made-up-refresh-1", "the new token")


def test_an_owner_who_signs_out_meanwhile_stays_signed_out(host, login, peer):
    wait = "say('Ready')\nwhile not (home / 'go').exists(): time.sleep(0.02)\n"
    run = peer.start(wait + "save(refreshToken='made-up-refresh-1'); finish()", agent="claude")
    peer.await_text(run, "Ready")
    login.unlink()
    (room,) = host.state.glob("rooms/*/home")
    (room / "go").touch()
    assert peer.await_result(run)["status"] == "succeeded" and not login.exists()


def test_a_login_that_is_a_link_stays_one(host, login, peer):
    login.rename(host.home / "dotfile")
    login.symlink_to(host.home / "dotfile")
    ask(peer, "save(expiresAt=2); finish()")
    assert login.is_symlink() and tokens_in(login)["expiresAt"] == 2


def test_claude_codes_refresh_token_comes_back_with_its_expiry(login, peer):
    login.write_text(json.dumps({"claudeAiOauth": tokens_in(login) | {"refreshTokenExpiresAt": 1}}))
    ask(peer, "save(refreshToken='made-up-new-token', refreshTokenExpiresAt=2); finish()")
    assert tokens_in(login)["refreshTokenExpiresAt"] == 2


def test_a_gemini_login_gets_the_hosts_cloud_project_and_share_says_that_it_needs_one(make_host):
    host = make_host(env={"GOOGLE_CLOUD_PROJECT": "heron-1"}).start()
    write_tree(host.home, {".gemini/oauth_creds.json": '{"access_token": "made-up-token"}'})
    body = """
        project = os.environ.get("GOOGLE_CLOUD_PROJECT", "none")
        emit(type="message", role="assistant", content=project)
        emit(type="result", status="success")
    """
    peer = host.invite()
    for login, project in [(True, "heron-1"), (False, "none")]:
        said = share_stub(host, body, agent="gemini", login=login).stderr
        assert ("GOOGLE_CLOUD_PROJECT" in said) == login
        assert ask(peer, "Hello", agent="gemini")["answer"] == project


def test_an_antigravity_login_may_reach_the_host_of_its_profile_picture():
    assert "lh3.googleusercontent.com:443" in built_in("antigravity")["login"]["hosts"]
