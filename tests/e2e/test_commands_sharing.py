"""`share` and `unshare`. No test here calls a model, so the base URLs lead nowhere."""

import json
import sqlite3

import pytest

from support.scripts import script_at

KEY = "made-up-key-0123456789"
URL = "http://127.0.0.1:9"


@pytest.fixture
def host(make_host):
    return make_host()


def stored(host, name):
    """The share's row, or None. No command ever prints a key."""
    with host.sqlite() as database:
        database.row_factory = sqlite3.Row
        row = database.execute("SELECT * FROM shares WHERE name = ?", (name,)).fetchone()
    return row and dict(row)


def program(host, body="echo 9.9.9 made up", name="agent"):
    return script_at(host.home / "bin" / name, body)


@pytest.mark.parametrize(
    "saved",
    [
        f"\ufeff{KEY}\r\n".encode(),
        f'$env:OPENAI_API_KEY = "{KEY}"\r\n'.encode("utf-16"),
        f"# mine\nXAI_API_KEY=other\nexport OPENAI_API_KEY='{KEY}'\n".encode(),
    ],
)
def test_a_key_file_gives_the_same_key_however_it_was_saved(host, saved):
    (host.folder / "key").write_bytes(saved)
    host.cli("share", "openai", "--base-url", URL, "--key-file", "key")
    assert stored(host, "openai")["key"] == KEY


def test_no_command_prints_a_key(host):
    shared = host.cli("share", "openai", "--base-url", URL, "--key-file", "-", input=KEY)
    assert "terms still apply" in shared.stdout
    assert stored(host, "openai")["key"] == KEY
    outputs = [shared, host.cli("share", "xai", "--key-file", KEY + "-and-longer", check=False)]
    outputs.append(host.cli("share", "x", "--base-url", f"https://me:{KEY}@x.test", check=False))
    for command in (["share"], ["status"], ["log"]):
        outputs += [host.cli(*command), host.cli(*command, "--json")]
    assert not any(KEY in done.stdout + done.stderr for done in outputs)
    assert "not the key" in outputs[1].stderr and "no user or password" in outputs[2].stderr


def test_sharing_again_changes_only_what_is_given(host):
    options = ("--base-url", URL + "/", "--api", "Anthropic", "--models", "a, b,a")
    host.cli("share", "Mine", *options, "--key-file", host.key_file(KEY))
    first = stored(host, "mine")
    assert (first["api"], first["base_url"], first["models"]) == ("anthropic", URL, '["a","b"]')
    host.cli("share", "mine", "--models", "all")
    assert stored(host, "mine") == first | {"models": "[]"}
    host.cli("share", "mine", "--key-file", "-", input="another")
    assert stored(host, "mine") == first | {"models": "[]", "key": "another"}

    assert host.cli("share", "mine", "--key-file", "-", "--models", "c", check=False).returncode
    assert stored(host, "mine") == first | {"models": "[]", "key": "another"}
    host.cli("unshare", "mine")
    assert stored(host, "mine") is None
    assert "is not shared" in host.cli("unshare", "mine", check=False).stderr


@pytest.mark.parametrize(
    "line, words",
    [
        ("anthropic", "--key-file FILE, or set $ANTHROPIC_API_KEY"),
        ("anthropic --key-file missing.txt", "missing.txt does not exist"),
        ("anthropic --api openai", "always speaks"),
        ("anthropic --login", "are for agents"),
        ("openrouter", "--base-url"),
        ("mine --base-url 127.0.0.1:9", "must start with https://"),
        (f"mine --base-url {URL} --api grpc", "choose openai, anthropic or google"),
        (f"../mine --base-url {URL}", "can't be a share's name"),
        ("shell --login", "has no login"),
        ("claude --path missing --key-file -", "missing"),
    ],
)
def test_a_share_that_can_not_work_is_refused_with_the_cause(host, line, words):
    done = host.cli("share", *line.split(), check=False, input=KEY)
    assert done.returncode != 0 and words in done.stderr
    assert host.cli_json("share")["shares"] == []


def test_a_key_that_would_cross_the_network_unencrypted_is_warned_of(host):
    assert host.cli("share", "near", "--base-url", URL).stderr == ""
    assert "not HTTPS" in host.cli("share", "far", "--base-url", "http://models.test").stderr


def test_an_agent_takes_its_providers_key_but_only_to_the_same_address(host):
    host.cli("share", "anthropic", "--base-url", URL, "--key-file", host.key_file(KEY))
    share = ("share", "claude", "--path", program(host))
    assert "needs an API key" in host.cli(*share, "--base-url", URL + "9", check=False).stderr
    assert "key of your anthropic share" in host.cli(*share).stdout
    assert (stored(host, "claude")["key"], stored(host, "claude")["base_url"]) == (KEY, URL)


def test_copies_of_a_key_that_is_replaced_or_unshared_are_named(host):
    for name in ("one", "two", "three"):
        host.cli("share", name, "--base-url", URL, "--key-file", host.key_file(KEY))
    replaced = host.cli("share", "one", "--key-file", "-", input="new")
    assert "still used by three, two." in replaced.stdout
    assert "still used by three." in host.cli("unshare", "two").stdout
    assert "still used" not in host.cli("unshare", "three").stdout


def test_an_unshared_key_is_gone_from_the_disk(host):
    def is_on_disk():
        return any(KEY.encode() in path.read_bytes() for path in host.state.glob("guestroom.db*"))

    host.start().cli("share", "mine", "--base-url", URL, "--key-file", "-", input=KEY)
    assert is_on_disk() == (not host.database)
    host.cli("unshare", "mine")
    assert not is_on_disk()


def test_an_agent_takes_the_usual_variable_with_its_base_url(host):
    host.env |= {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": URL}
    said = host.cli("share", "claude", "--path", program(host)).stdout
    assert "$ANTHROPIC_API_KEY" in said and "$ANTHROPIC_BASE_URL" in said
    assert (stored(host, "claude")["key"], stored(host, "claude")["base_url"]) == (KEY, URL)


def test_the_usual_variables_key_goes_to_no_other_address(host):
    host.env["OPENAI_API_KEY"] = KEY
    host.cli("share", "openai", "--base-url", URL)
    host.cli("share", "openai", "--models", "a")
    assert stored(host, "openai")["key"] is None
    refused = host.cli("share", "cline", "--path", program(host), "--base-url", URL, check=False)
    assert "needs an API key" in refused.stderr
    host.cli("share", "openai", "--base-url", "default")
    assert stored(host, "openai")["key"] == KEY


def test_a_base_url_with_the_version_draws_no_warning_since_it_works(host):
    assert host.cli("share", "mine", "--api", "anthropic", "--base-url", URL + "/v1").stderr == ""


def test_an_agent_is_started_in_the_jail_before_it_is_shared(host):
    secret = host.home / "secret"
    secret.write_text("1.0 seen")
    share = ("share", "claude", "--base-url", URL, "--key-file", host.key_file(KEY), "--path")

    done = host.cli(*share, program(host, "echo no runtime >&2; exit 3"), check=False)
    assert done.returncode == 1 and "no runtime" in done.stderr
    assert stored(host, "claude") is None

    prying = program(host, f"cat {secret} 2>/dev/null || echo 1.0 hidden")
    assert "1.0 hidden" in host.cli(*share, prying).stdout
    host.cli("policy", "trusted")
    assert "1.0 seen" in host.cli(*share, prying).stdout


def test_without_a_jail_an_agent_is_shared_with_a_warning_and_not_started(host):
    host.env["GUESTROOM_BWRAP"] = str(host.folder / "missing")
    marker = host.folder / "started"
    share = ("share", "claude", "--base-url", URL, "--key-file", host.key_file(KEY))
    done = host.cli(*share, "--path", program(host, f"touch {marker}; echo 1.0"))
    assert "bubblewrap is not installed" in done.stderr
    assert stored(host, "claude") and not marker.exists()
    host.cli("policy", "--allow-soft", "on")
    host.cli("share", "claude")
    assert marker.exists()


def test_an_agent_that_the_policy_refuses_is_shared_with_a_warning(host):
    host.cli("policy", "hardened")
    assert "will be refused" in host.cli("share", "shell").stderr
    assert stored(host, "shell")


def test_a_login_is_lent_only_after_the_terms_are_accepted(host):
    login = json.dumps({"claudeAiOauth": {"accessToken": "made-up-access-token-0123456789"}})
    (host.home / ".claude").mkdir()
    (host.home / ".claude" / ".credentials.json").write_text(login)
    share = ("share", "claude", "--path", program(host))
    host.cli(*share, "--base-url", URL, "--key-file", host.key_file(KEY))

    refused = host.cli(*share, "--login", check=False)
    assert refused.returncode == 1
    assert "forbid sharing a subscription" in refused.stderr and "--accept-terms" in refused.stderr
    assert not stored(host, "claude")["login"]

    assert "exposed" in host.cli(*share, "--login", "--accept-terms").stderr
    host.cli("share", "claude", "--models", "a")
    assert (stored(host, "claude")["login"], stored(host, "claude")["key"]) == (1, None)
    assert host.cli(*share, "--base-url", URL, "--key-file", host.key_file(KEY)).stderr == ""
    assert (stored(host, "claude")["login"], stored(host, "claude")["key"]) == (0, KEY)


def test_a_key_that_can_not_be_brokered_is_called_exposed(host):
    done = host.cli("share", "cursor", "--path", program(host), "--key-file", host.key_file(KEY))
    assert "Your key will be exposed" in done.stderr and "untested" in done.stderr


def test_share_alone_lists_what_is_lent_and_what_could_be(host):
    found = program(host, name="cursor-agent")
    host.env["PATH"] = f"{found.parent}:{host.env['PATH']}"
    host.cli("share", "shell")
    host.cli("share", "off")
    listing = host.cli_json("share")
    offers = {offer["name"]: offer for offer in listing["offers"]}
    assert not listing["sharing"] and [share["name"] for share in listing["shares"]] == ["shell"]
    assert (offers["cursor"]["path"], offers["cursor"]["shared"]) == (str(found), False)
    assert offers["shell"]["shared"] and offers["xai"]["kind"] == "provider"
    done = host.cli("share")
    assert "cursor" in done.stdout.partition("ready to share")[2].splitlines()[0]
    assert "sharing is off" in done.stderr
