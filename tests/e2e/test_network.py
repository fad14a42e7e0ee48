"""The jail's proxy, against servers that the tests start on loopback."""

import json
import os
import shutil
import socket
import subprocess
import zipfile

import pytest

from support.model import Model
from support.trees import tar_of, write_tree
from support.web import Authority, ParentProxyHandler, Site, closed_port

# Sends each argument to the gateway as a CONNECT, and prints the status lines.
CONNECT = """
import os, socket, sys, urllib.parse
proxy = urllib.parse.urlsplit(os.environ["https_proxy"])
held = []
for target in sys.argv[1:]:
    held.append(socket.create_connection((proxy.hostname, proxy.port)))
    held[-1].sendall(f"CONNECT {target} HTTP/1.1\\r\\n\\r\\n".encode())
    print(held[-1].makefile().readline().strip())
"""


@pytest.fixture
def web(tmp_path):
    return write_tree(tmp_path / "web", {"hello.txt": "hello\n"})


@pytest.fixture
def site(web):
    with Site(web) as site:
        yield site


def answer(peer, script, project=None):
    result = peer.run(script, project or {"connect.py": CONNECT})
    assert result["status"] == "succeeded", result
    return result["answer"].strip()


def test_with_the_network_off_only_a_listed_host_answers(host, peer, web, site):
    with Site(web) as other:
        host.cli("policy", "--network", "off", "--allow-host", site.address)
        urls = f"{site.url}/hello.txt {other.url}/hello.txt"
        result = peer.run(f"curl -s {urls}; curl -sp {urls}; true")

    listed, refusal, tunnelled = result["answer"].splitlines()
    assert listed == tunnelled == "hello"
    assert "the network is off" in refusal and f"--allow-host {other.address}" in refusal
    assert other.connections == 0
    events = [event.data for event in peer.events(result["id"]) if event.type == "blocked"]
    assert [event["target"] for event in events] == [other.address]
    assert result["blocked"] == events
    assert other.address in host.cli("log").stdout


@pytest.mark.parametrize("name", ["localhost", "127.0.0.1"])
def test_the_hosts_loopback_opens_only_where_it_is_listed(host, peer, web, site, name):
    with Site(web) as other:
        script = f"curl -s http://{name}:{site.port}/hello.txt http://{name}:{other.port}/hello.txt"
        assert answer(peer, f"{script} --noproxy ''").count("a loopback address") == 2
        assert site.connections == 0

        host.cli("policy", "--allow-host", f"{name}:{site.port}")
        listed, refusal = answer(peer, script).splitlines()
    assert listed == "hello" and "a loopback address" in refusal
    assert other.connections == 0


def test_an_agent_reaches_the_servers_that_it_starts(peer):
    script = "python3 -m http.server --bind 127.0.0.1 8000 >/dev/null 2>&1 &"
    script += "until curl -so /dev/null 127.0.0.1:8000; do sleep 0.02; done;"
    result = peer.run(script + "curl -s localhost:8000/own.txt", {"own.txt": "its own"})
    assert (result["answer"], result["blocked"]) == ("its own", [])


def test_loopback_is_refused_in_every_spelling(peer, site):
    hosts = ["127.0.0.1", "127.1", "2130706433", "0x7f000001", "0177.0.0.1", "LocalHost."]
    hosts += ["[::ffff:127.0.0.1]", "[::ffff:7f00:1]"]
    targets = " ".join(f"'{host}:{site.port}'" for host in hosts)
    lines = answer(peer, f"python3 connect.py {targets}").splitlines()
    assert [" 403 " in line and "loopback" in line for line in lines] == [True] * len(hosts)
    assert site.connections == 0


def test_nothing_gets_past_the_proxy_by_address(host, peer, site):
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        script = f"bash -c 'echo hi > /dev/udp/127.0.0.1/{udp.getsockname()[1]}';"
        script += f"curl -s --noproxy '*' http://127.0.0.1:{site.port}/hello.txt || echo refused"
        assert answer(peer, script) == "refused"
        assert site.connections == 0
        with pytest.raises(BlockingIOError):
            udp.recv(16)

        host.cli("policy", "trusted")
        assert answer(peer, script) == "hello"
        assert udp.recv(16) == b"hi\n"


def test_on_the_hosts_loopback_the_proxy_wants_the_runs_key_and_keeps_it(host, peer, site):
    host.cli("policy", "--jail", "off", "--network", "off", "--allow-host", site.address)
    fetch = f"curl -so /dev/null -w '%{{http_code}} ' {site.url}/hello.txt"
    bare = '"${http_proxy#*@}"'
    assert answer(peer, f"{fetch} -x {bare}; {fetch} -x x:wrong@{bare}; {fetch}") == "407 407 200"
    ((line, headers),) = site.requests
    assert line == "GET /hello.txt HTTP/1.1" and "Proxy-Authorization" not in headers


@pytest.mark.parametrize("way", ["", "--proxytunnel"])
def test_large_bodies_pass_both_ways_unchanged(host, peer, site, way):
    host.cli("policy", "--allow-host", site.address)
    script = f"curl -sS {way} -T big {site.url}/echo | cmp - big && echo same"
    assert answer(peer, script, {"big": os.urandom(6_000_000)}) == "same"


def test_a_body_of_unknown_length_passes_whole(host, peer):
    with Model() as server:
        host.cli("policy", "--allow-host", f"localhost:{server.port}")
        answer(peer, f"seq 100000 | curl -sS -T - http://localhost:{server.port}/numbers")
    assert server.requests[0].raw.split() == [b"%d" % number for number in range(1, 100001)]


def test_a_listed_host_that_is_down_is_named_and_not_called_blocked(host, peer):
    with closed_port() as port:
        host.cli("policy", "--allow-host", f"localhost:{port}")
        result = peer.run(f"curl -si http://localhost:{port}/")
    assert f"502 guestroom: the host can't connect to localhost:{port}" in result["answer"]
    assert result["blocked"] == []


@pytest.mark.concurrent
def test_a_run_has_a_bounded_number_of_connections(host, peer, site):
    host.cli("policy", "--allow-host", site.address)
    lines = answer(peer, f"python3 connect.py {' '.join([site.address] * 257)}").splitlines()
    assert sum(" 200 " in line for line in lines) == 256
    assert "256 connections at once" in lines[-1]


def publish_repository(web, url):
    source = write_tree(web.parent / "source", {"file.txt": "from git\n"})
    git = "git -c user.name=test -c user.email=test@example.invalid"
    script = (
        f"git init -q && git add . && {git} commit -qm one && git clone -q --bare . {web}/r.git"
    )
    subprocess.run(
        f"{script} && git -C {web}/r.git update-server-info", shell=True, cwd=source, check=True
    )
    return f"GIT_SSL_CAINFO=$PWD/root.pem git clone -q {url}/r.git && cat r/file.txt"


def publish_npm_package(web, url):
    manifest = {"name": "tiny", "version": "1.0.0"}
    files = {"package/package.json": json.dumps(manifest), "package/file.txt": "from npm\n"}
    release = {**manifest, "dist": {"tarball": f"{url}/tiny.tgz"}}
    index = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}
    write_tree(web, {"tiny.tgz": tar_of(files), "tiny": json.dumps(index)})
    options = f"--registry {url} --cafile root.pem --silent --no-audit --no-update-notifier"
    return f"npm install {options} tiny && cat node_modules/tiny/file.txt"


def publish_wheel(web, url):
    (web / "tiny").mkdir()
    with zipfile.ZipFile(web / "tiny" / "tiny-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("file.txt", "from pip\n")
        wheel.writestr(
            "tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n"
        )
        wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("tiny-1.0.dist-info/RECORD", "")
    options = f"--isolated -qqq --index-url {url} --cert root.pem --disable-pip-version-check"
    return f"pip3 install {options} --target out tiny && cat out/file.txt"


@pytest.mark.parametrize(
    "tool, publish, secure",
    [
        ("git", publish_repository, False),
        ("git", publish_repository, True),
        ("npm", publish_npm_package, True),
        ("pip3", publish_wheel, True),
    ],
)
def test_a_package_tool_works_through_the_proxy(host, peer, web, tmp_path, tool, publish, secure):
    if not shutil.which(tool, path="/usr/local/bin:/usr/bin"):
        pytest.skip(f"{tool} is not in a system folder")
    authority = Authority(tmp_path)
    with Site(web, authority.server_context() if secure else None) as site:
        host.cli("policy", "--network", "off", "--allow-host", site.address)
        project = {"root.pem": authority.root.read_bytes()}
        assert answer(peer, publish(web, site.url), project) == f"from {tool[:3]}"


@pytest.mark.parametrize(
    "scheme, plain",
    [("http", "plain http://packages.test/a"), ("socks5h", "packages.test:80 /a")],
)
def test_the_hosts_own_proxy_carries_what_is_allowed(make_host, web, site, scheme, plain):
    with Site(web, handler=ParentProxyHandler) as parent:
        setting = f"{scheme}://office:p%40ss@127.0.0.1:{parent.port}"
        host = make_host(env={"HTTP_PROXY": setting, "https_proxy": setting}).start()
        host.cli("share", "shell")
        host.cli("policy", "--allow-host", "packages.test")
        script = "curl -s http://packages.test/a; curl -sp http://packages.test:81/b;"
        script += f"curl -s --noproxy '' {site.url}; env | grep -c office || true"
        lines = answer(host.invite(), script)

    fetched, tunnelled, refusal, in_environment = lines.splitlines()
    assert fetched == f"office:p@ss {plain}"
    assert tunnelled == "office:p@ss packages.test:81 /b"
    assert "a loopback address" in refusal and parent.connections == 2
    assert in_environment == "0"
