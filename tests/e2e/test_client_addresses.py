"""A host with several addresses: the race among them, what is remembered, and `hosts --set-url`."""

import json
import shutil
import socket
import uuid

import pytest

from support.client import Pause, await_line
from support.fake_host import FakeHost
from support.host import ROOT
from support.jails import linux_only
from support.link import Link
from support.model import Model
from support.offline import offline
from support.preload import preloading

pytest_plugins = ["support.client_fixtures"]


def invite_to(host, *urls):
    flags = [word for url in urls for word in ("--url", url)]
    return host.cli_json("invite", uuid.uuid4().hex[:12], *flags)["invite"]


def url_of(bound):
    return f"https://127.0.0.1:{bound.getsockname()[1]}"


def shut(link):
    link.__exit__()


@pytest.fixture
def refusing():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield url_of(bound)


@pytest.fixture
def silent():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield url_of(listener)


@pytest.fixture
def impostor(make_host):
    other = make_host()
    other.cli("invite", "anyone")
    with FakeHost(other.state / "host.crt", other.state / "host.key") as fake:
        yield fake


@pytest.fixture
def two_links(stranger, common_host):
    """The way that `stranger` uses to the common host, and the other one in its invite."""
    with Link(common_host.url) as first, Link(common_host.url) as second:
        stranger.join(invite_to(common_host, first.url, second.url))
        uses_first = stranger.json("hosts")["hosts"][0]["url"] == first.url
        yield (first, second) if uses_first else (second, first)


def test_addresses_that_fail_lose_and_another_key_hears_nothing(
    stranger, common_host, refusing, silent, impostor
):
    urls = [impostor.url, silent, refusing, common_host.url]
    assert stranger.json("join", invite_to(common_host, *urls))["url"] == common_host.url
    assert stranger.run("echo hi")["answer"] == "hi\n"
    assert stranger.json("hosts")["hosts"][0]["urls"] == [common_host.url, *urls[:3]]
    assert impostor.requests == []


@linux_only
def test_a_libcurl_that_cannot_pin_sends_nothing(stranger, common_host, tmp_path):
    with Link(common_host.url) as link:
        invite = invite_to(common_host, link.url)
        refused = stranger.cli("join", invite, env=preloading("no_pinning", tmp_path), code=1)
        assert "can't check a pinned key" in refused.said and link.connections == 0
        stranger.join(invite)
        assert link.connections > 0


def test_the_first_part_of_an_invite_is_a_whole_one_of_the_first_form(stranger, common_host):
    first, _ = invite_to(common_host, common_host.url, "https://127.0.0.1:1").split("-also1-")
    assert stranger.join(first).json("hosts")["hosts"][0]["urls"] == [common_host.url]


def test_a_silent_favourite_gives_way_and_the_winner_serves_the_whole_turn(stranger, two_links):
    used, spare = two_links
    stranger.write({"a": "1\n"})
    stranger.run("true")
    used.passes = lambda *_: False
    before = spare.connections
    assert stranger.run("cat a")["sent"]["files"] == 0
    assert spare.connections == before + 1
    assert stranger.json("hosts")["hosts"][0]["url"] == spare.url


def test_a_run_goes_on_by_another_address(stranger, common_host, two_links):
    pause = Pause(common_host)
    with stranger.start("run", "shell", f"{pause}; echo 2 > b", "--apply") as run:
        await_line(run.stdout, "ready")
        in_use = stranger.json("hosts")["hosts"][0]["url"]
        shut(next(link for link in two_links if link.url == in_use))
        pause.end()
        assert run.wait(60) == 0
    assert stranger.tree() == {"b": b"2\n"}


def test_with_goes_on_by_another_address(stranger, host):
    call = 'curl -qsS -m 60 -H "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/models"'
    with Model({"say": "Hi."}) as model, Link(host.url) as first, Link(host.url) as second:
        model.share(host, "anthropic")
        stranger.join(invite_to(host, first.url, second.url))
        script = f"echo ready; read -r _; {call} --fail"
        with stranger.start("with", "anthropic", "--", "sh", "-c", script) as tool:
            await_line(tool.stdout, "ready")
            shut(first if stranger.json("hosts")["hosts"][0]["url"] == first.url else second)
            said = tool.communicate(b"\n", timeout=90)
            assert tool.returncode == 0, said


def test_a_failed_join_says_what_was_tried_and_what_to_ask_for(
    stranger, common_host, refusing, impostor
):
    error = stranger.json("join", invite_to(common_host, refusing, impostor.url), code=1)["error"]
    assert error["code"] == "unreachable"
    for part in (f"{refusing}: refused", f"{impostor.url}: another key", "guestroom reach"):
        assert part in error["message"]


@pytest.mark.parametrize("words", ["--set-url {}", "home --set-url {}", "--set-url home {}"])
def test_set_url_mends_a_host_and_its_projects_stay_with_it(stranger, common_host, words):
    with Link(common_host.url) as link:
        stranger.join(invite_to(common_host, link.url), "--name", "home").write({"a": "1\n"})
        stranger.run("true")
    stranger.run("true", code=1)
    stranger.cli("hosts", *words.format(common_host.url).split())
    assert stranger.json("hosts")["hosts"][0]["urls"] == [common_host.url]
    assert stranger.run("true")["sent"]["files"] == 0
    assert "no path" in stranger.cli("hosts", "--set-url", "https://a.test/b", code=2).said


def test_a_new_host_at_the_address_that_another_left_does_not_replace_it(stranger, host):
    stranger.join(host.invite().invite, "--name", "old").cli("hosts", "--set-url", "127.0.0.1:1")
    host.stop()
    for name in ("host.crt", "host.key"):
        (host.state / name).unlink()
    stranger.join(host.start().invite("again").invite, "--name", "new")
    listed = {entry["name"]: entry["url"] for entry in stranger.json("hosts")["hosts"]}
    assert listed == {"old": "https://127.0.0.1:1", "new": host.url}
    assert stranger.run("echo hi", "--host", "new")["answer"] == "hi\n"


@offline
def test_learnt_addresses_are_bounded_and_checked_and_given_ones_stay(stranger, make_host):
    host = make_host()
    host.cli("invite", "first")
    with FakeHost(host.state / "host.crt", host.state / "host.key") as fake:
        stranger.join(invite_to(host, fake.url))

        def after_hearing(urls):
            fake.answer = lambda _: {"urls": urls}
            stranger.cli("models")
            return stranger.json("hosts")["hosts"][0]["urls"]

        bad = ["http://a.test", "https://a.test/x", "https://u@a.test", 7, "https://127.0.0.1:22"]
        bad += ["https://localhost", "https://169.254.1.1", "https://0x7f.1", "https://[::]"]
        good = [f"https://10.0.0.{number}:7443" for number in range(1, 20)]
        assert after_hearing(bad + good) == [fake.url, *good[:8]]
        assert after_hearing(["https://A.test:1"]) == [fake.url, "https://a.test:1"]


def test_stored_addresses_open_and_a_newer_or_damaged_file_does_no_harm(client):
    stored = client.state / "client" / "addresses.json"
    stored.write_text(newer := json.dumps({"format": 99}))
    assert client.json("models", code=1)["error"]["code"] == "newer_format"
    assert stored.read_text() == newer
    stored.write_text("{")
    client.cli("models")

    shutil.copy(ROOT / "tests/fixtures/client-1/hosts.json", stored.parent)
    shutil.copy(ROOT / "tests/fixtures/client-addresses-1/addresses.json", stored)
    urls = ["https://10.0.0.2:7443", "https://127.0.0.1:17943", "https://host.test:7443"]
    assert client.json("hosts")["hosts"][0]["urls"] == urls
