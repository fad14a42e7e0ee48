"""A host and a peer behind two NATs, with the real miniupnpd and the real sshd."""

import contextlib
import functools
import os
import signal
import subprocess
import sys

import pytest

from support.client import Client, Pause, await_line
from support.nats import ROUTER_URL, TUNNEL_URL, Nats
from support.waiting import wait_until

LAN_URL = "https://192.168.1.20:7443"
PROTOCOLS = ["UPnP", "NAT-PMP"]


@pytest.fixture
def nats(tmp_path_factory):
    nats = Nats(tmp_path_factory.mktemp("nats"))
    yield nats
    nats.close()


@pytest.fixture
def home(nats, make_host):
    """The host, not started yet. It and all of its commands run inside its namespace."""
    host = make_host()
    host.wrapper, host.url = nats.inside("host", host.folder), "https://0.0.0.0:7443"
    host.cli("share", "shell")
    return host


@pytest.fixture
def friend(nats, tmp_path):
    client = Client(tmp_path)
    move(client, nats, "peer")
    return client


def move(client, nats, machine):
    wrapper = nats.inside(machine, client.project)
    client.start = functools.partial(Client.start, client, wrapper=wrapper)


def await_way(host, way, state, seconds=60, **fields):
    def arrived():
        now = host.cli_json("reach")[way]
        return (now | {"state": state} | fields) == now and now

    return wait_until(arrived, f"{way} to be {state}", seconds)


def join(client, host, name="friend"):
    return client.json("join", host.cli_json("invite", name)["invite"])["url"]


def take_turn(client):
    before = client.tree().get("count", b"")
    client.run("echo x >> count", "--apply")
    assert client.tree()["count"] == before + b"x\n"


def run_through(trouble, client, host):
    pause = Pause(host)
    with client.start("run", "shell", f"{pause}; echo done > result", "--apply") as run:
        try:
            await_line(run.stdout, "ready")
            trouble()
            pause.end()
            assert run.wait(150) == 0, run.stderr.read()
        finally:
            run.kill()
    assert client.tree()["result"] == b"done\n"


def programs(nats, machine, name):
    return [pid for pid, each in nats.processes(machine).items() if each == name]


def test_unasked_nothing_is_opened_and_both_sides_are_told_what_to_do(nats, home, friend):
    nats.start_router("UPnP")
    home.start()
    said = home.cli("invite", "first").stdout
    assert f"{LAN_URL}, only on your local network" in said and "--open-port on" in said
    said = friend.cli("join", home.cli_json("invite", "friend")["invite"], code=1).said
    assert f"{LAN_URL}: refused" in said and "serve --open-port" in said
    assert nats.forwarded_ports() == []

    status = home.cli_json("reach", "--open-port", "on")
    assert (status["open_port"]["url"], status["advice"]) == (ROUTER_URL, None)
    home.stop()
    home.start("--no-open-port")
    assert home.cli_json("reach")["open_port"]["state"] == "off" and not nats.forwarded_ports()
    home.stop()
    await_way(home.start(), "open_port", "up")
    home.cli("reach", "--open-port", "off")
    wait_until(lambda: not nats.forwarded_ports(), "the port to be given back")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_turn_through_the_routers_port(nats, home, friend, protocol):
    nats.start_router(protocol)
    home.start("--open-port", admin="0.0.0.0:7444")
    assert join(friend, home) == ROUTER_URL
    take_turn(friend)
    assert nats.forwarded_ports() == [7443]
    first = home.cli_json("reach")["addresses"][0]
    assert first["reach"] == "internet" and protocol in first["how"]

    home.stop()
    assert nats.forwarded_ports() == []
    assert home.start().cli_json("reach")["open_port"]["state"] == "off"


def test_a_turn_through_the_tunnel_even_if_it_is_cut_in_mid_run(nats, home, friend):
    nats.start_sshd()
    home.start("--via", "vps:9443")
    assert join(friend, home) == TUNNEL_URL
    assert friend.json("models")["caller_port"] == 0
    take_turn(friend)

    def cut():
        for pid in nats.processes("vps").keys() - {nats.daemons["sshd"].pid}:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    run_through(cut, friend, home)
    assert programs(nats, "host", "ssh")
    home.kill()
    wait_until(lambda: not nats.processes("host"), "ssh to end with the server")


def test_a_laptop_learns_the_way_from_outside_while_it_is_at_home(nats, home, friend):
    nats.start_sshd()
    move(friend, nats, "router")
    assert join(friend, home.start()) == LAN_URL
    home.cli("reach", "--via", "me@11.0.0.9:9443")
    take_turn(friend)
    move(friend, nats, "peer")
    take_turn(friend)
    assert friend.json("hosts")["hosts"][0]["urls"] == [TUNNEL_URL, LAN_URL]
    home.cli("reach", "--via", "off")
    wait_until(lambda: not programs(nats, "host", "ssh"), "ssh to end")


@pytest.mark.parametrize("protocol", ["UPnP", pytest.param("NAT-PMP", marks=pytest.mark.long)])
def test_a_carriers_nat_and_a_refusal_are_named_with_the_next_way(nats, home, protocol):
    nats.start_router(protocol, rule="deny")
    way = await_way(home.start("--open-port"), "open_port", "failed")
    assert "refuses" in way["message"] and "--via" in way["remedy"]

    nats.readdress_router("100.64.0.7")
    nats.start_router(protocol)
    way = home.cli_json("reach", "--open-port", "on")["open_port"]
    assert "carrier's NAT" in way["message"] and "--via" in way["remedy"]
    assert nats.forwarded_ports() == [] and "carrier's NAT" in home.output.read_text()


def test_an_invite_says_of_each_address_only_what_is_known(nats, home):
    expected = {
        "11.0.0.5": "internet",
        "[2a00::5]": "internet",
        "100.100.1.2": "local network",
        "198.18.0.1": "local network",
        "127.0.0.1": "this machine",
        "host.test": None,
    }
    invitation = home.cli_json("invite", "first", "--url", ",".join(expected))
    assert [address["reach"] for address in invitation["addresses"]] == list(expected.values())

    home.cli("reach", "--via", "vps:9443")
    assert "only once `guestroom serve` has run" in home.cli("invite", "early").stdout
    home.cli("reach", "--via", "off")
    nats.sh("host", "ip address add 2a00::5/64 dev lan nodad")
    home.url = "https://[::]:7443"
    urls = [address["url"] for address in home.start().cli_json("reach")["addresses"]]
    assert urls == [LAN_URL, "https://[2a00::5]:7443"]


def test_each_trouble_with_the_ssh_server_gets_its_remedy(nats, home):
    def attempt(target="vps:9443"):
        way = home.cli_json("reach", "--via", target)["via"]
        return f"{way['state']}: {way['message']} {way['remedy']}"

    nats.start_sshd("GatewayPorts no")
    home.start()
    assert "GatewayPorts clientspecified" in attempt()
    assert home.cli_json("invite", "early")["url"] == LAN_URL
    assert "may not forward port 9444" in attempt("vps:9444")
    assert "ssh-copy-id nobody@vps" in attempt("nobody@vps:9443")
    (nats.ssh / "known_hosts").unlink()
    assert "accept the key" in attempt()
    nats.start_sshd("Port 9443")
    assert "Port 9443 of vps is taken" in attempt()
    assert "is taken" in home.cli("doctor", "--offline", check=False).stdout
    nats.stop("sshd")
    assert "Connection refused" in attempt()
    nats.start_sshd("GatewayPorts yes")
    assert attempt().startswith("up")


@pytest.mark.parametrize(
    "target", ["-oProxyCommand=x:1", "-l@vps:1", "me@-x:1", "a b:1", "$(id)@vps:1", "vps:22", "on"]
)
def test_a_target_that_is_more_than_a_name_is_refused(make_host, target):
    host = make_host()
    assert host.cli("reach", f"--via={target}", check=False).returncode == 2
    assert host.cli_json("reach")["via"]["stored"] is None
    assert host.cli_json("reach", "--via", " Me@My-Vps ")["via"]["stored"] == "Me@My-Vps:7443"


# After many wrong tokens, it says whether the answer to one more is held back.
GUESSES = """
import http.client, ssl, sys
def call(token):
    link = http.client.HTTPSConnection(sys.argv[1], context=ssl._create_unverified_context())
    link.request("GET", "/v1/host", headers={"Authorization": "Bearer " + token})
    return link
guesses = [call("grt_wrong") for _ in range(40)]
assert call(sys.argv[2]).getresponse().status == 200
for link in guesses:
    assert link.getresponse().status == 401
late = call("grt_mistyped")
late.sock.settimeout(1.5)
try:
    print(late.getresponse().status)
except TimeoutError:
    print("held")
"""


@pytest.mark.long
def test_callers_through_the_tunnel_share_no_penalty(nats, home):
    nats.start_sshd()
    token = home.start("--via", "vps:9443").cli_json("invite", "friend")["token"]

    def after_guesses(machine, url):
        command = [*nats.inside(machine), sys.executable, "-c", GUESSES, url[8:], token]
        return subprocess.check_output(command, text=True).strip()

    assert after_guesses("peer", TUNNEL_URL) == "401"
    assert after_guesses("host", "https://127.0.0.1:7443") == "held"


@pytest.mark.long
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_port_comes_back_after_a_restart_and_follows_a_new_address(
    nats, home, friend, protocol
):
    nats.start_router(protocol)
    join(friend, home.start("--open-port"))
    nats.start_router(protocol)
    wait_until(nats.forwarded_ports, "the port to be opened again", 60)
    take_turn(friend)

    nats.readdress_router("11.0.0.3")
    await_way(home, "open_port", "up", url="https://11.0.0.3:7443")
    friend.cli("hosts", "--set-url", "11.0.0.3")
    take_turn(friend)


@pytest.mark.long
def test_a_new_address_in_mid_run_needs_no_new_invite_while_the_tunnel_stands(nats, home, friend):
    nats.start_router("NAT-PMP")
    nats.start_sshd("ClientAliveInterval 5")
    join(friend, home.start("--open-port", "--via", "vps:9443"))
    run_through(lambda: nats.readdress_router("11.0.0.3"), friend, home)
    await_way(home, "open_port", "up", url="https://11.0.0.3:7443")
    take_turn(friend)
    home.cli("reach", "--via", "off")
    wait_until(lambda: not programs(nats, "host", "ssh"), "ssh to end")
    take_turn(friend)
    assert friend.json("hosts")["hosts"][0]["url"] == "https://11.0.0.3:7443"


@pytest.mark.long
def test_a_run_outlasts_a_tunnel_that_goes_silent(nats, home, friend):
    nats.start_sshd()
    join(friend, home.start("--via", "vps:9443"))

    def silence():
        nats.sh("router", "nft insert rule inet filter forward drop")
        await_way(home, "via", "failed")
        nats.sh("router", "nft -f firewall")

    run_through(silence, friend, home)
    take_turn(friend)


@pytest.mark.long
def test_a_lease_is_renewed_and_anothers_port_is_left_alone(nats, home, make_host):
    nats.start_router("UPnP")
    other = make_host()
    other.wrapper, other.url = nats.inside("router", other.folder), "https://127.0.0.1:7443"
    assert "127.0.0.1" in await_way(other.start("--open-port"), "open_port", "failed")["message"]
    other.stop()

    nats.sh("host", "ip address add 192.168.1.21/24 dev lan")
    route = "ip route replace 192.168.1.0/24 dev lan src 192.168.1.{}"
    nats.sh("host", route.format(21))
    await_way(home.start("--open-port"), "open_port", "up", url=ROUTER_URL)
    home.kill()
    nats.sh("host", route.format(20))
    await_way(home.start("--open-port"), "open_port", "up", url="https://11.0.0.1:7444")

    leases = nats.folder / "leases"
    first = leases.read_text()
    wait_until(lambda: leases.read_text() != first, "the lease to be renewed", 120)
    home.stop()
    assert nats.forwarded_ports() == [7443]


@pytest.mark.long
def test_a_router_that_appears_later_is_found(nats, home, friend):
    way = await_way(home.start("--open-port"), "open_port", "failed")
    assert "No router answers" in way["message"]
    nats.start_router("UPnP")
    await_way(home, "open_port", "up")
    assert join(friend, home) == ROUTER_URL
