"""`invite`, `peers`, `revoke`, and the certificate that an invite pins."""

import re
import subprocess

import pytest

from support.host import ROOT


def curl(url, pin, token):
    command = ["curl", "-qsSkf", "--noproxy", "*", "--pinnedpubkey", pin, f"{url}/v1/host"]
    return subprocess.run([*command, "-H", f"Authorization: Bearer {token}"], capture_output=True)


def test_an_invite_from_before_the_first_start_pins_the_right_key(make_host):
    host, other = make_host(), make_host()
    early = host.cli_json("invite", "early")
    assert re.fullmatch(r"https://[\d.]+:7443", early["url"]) and "0.0.0.0" not in early["url"]
    host.start()
    assert curl(host.url, early["pin"], early["token"]).returncode == 0
    wrong_pin = other.cli_json("invite", "x")["pin"]
    assert curl(host.url, wrong_pin, early["token"]).returncode == 90


def test_an_invite_has_the_address_and_pin_of_the_last_server(make_host):
    host = make_host()
    script = [ROOT / "certs-dev" / "make-certificate", host.folder]
    pin = subprocess.check_output(script, text=True).split()[-1]
    host.start("--cert", "certificate.pem", "--key", "key.pem")
    invitation = host.cli_json("invite", "first")
    assert (invitation["url"], invitation["pin"]) == (host.url, pin)
    assert curl(host.url, pin, invitation["token"]).returncode == 0
    host.stop()
    said = host.cli("invite", "second").stdout
    assert host.url in said and "only on this machine" in said and "guestroom serve" in said


def test_a_url_is_taken_as_people_type_it(make_host):
    host = make_host()
    for number, (typed, url) in enumerate(
        {
            "My.Host.test": "https://my.host.test:7443",
            " HTTPS://host.test:8443/ ": "https://host.test:8443",
            "https://host.test": "https://host.test",
            "2001:db8::1": "https://[2001:db8::1]:7443",
        }.items()
    ):
        assert host.cli_json("invite", number, "--url", typed)["url"] == url
    for typed in ("http://host.test", "https://host.test/path", "0.0.0.0", "host.test:99999", ""):
        assert host.cli("invite", "bad", "--url", typed, check=False).returncode == 2
    assert len(host.cli_json("peers")["peers"]) == 4


def test_the_printed_line_joins_even_after_a_chat_program_wrapped_it(host, make_host):
    line = re.search(r"guestroom join \S+", host.cli("invite", "laptop").stdout)[0]
    wrapped = "> " + "\r\n> ".join(re.findall(".{1,40}", line)) + " have fun!"
    guest = make_host()
    assert "cut short" in guest.cli("join", line[:-10], check=False).stderr
    guest.cli("join", wrapped)
    assert "shell" in guest.cli("models").stdout


def test_a_token_is_stored_only_as_a_hash(host, peer):
    peer.get("/v1/host").ok()
    files = [path for path in host.state.rglob("*") if path.is_file()]
    assert any(peer.name.encode() in path.read_bytes() for path in files)
    assert not any(peer.token.encode() in path.read_bytes() for path in files)


def test_peers_shows_use_and_revoke_shuts_one_out(host):
    busy, idle = host.invite("busy"), host.invite("idle")
    busy.run("true")
    listed = {peer["name"]: peer for peer in host.cli_json("peers")["peers"]}
    assert (listed["busy"]["today"]["runs"], listed["idle"]["last_seen_ms"]) == (1, None)
    assert re.search(r"busy +just now +1 +0 +balanced\nidle +never", host.cli("peers").stdout)

    assert "already called" in host.cli("invite", "BUSY", check=False).stderr
    host.cli("revoke", "busy")
    busy.get("/v1/host").refused(401, "unauthorized")
    idle.get("/v1/host").ok()
    assert host.cli("revoke", "busy", check=False).returncode == 1


@pytest.mark.parametrize("name", ["", " padded", "two\nlines", "x" * 65])
def test_a_name_that_could_not_be_typed_again_is_refused(make_host, name):
    assert make_host().cli("invite", name, check=False).returncode == 2
