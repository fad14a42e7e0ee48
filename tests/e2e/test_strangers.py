"""Connections that show no token cost little, and keep no peer out."""

import contextlib
import os
import resource
import socket
from urllib.parse import urlsplit

import pytest

from support.peer import TLS
from support.processes import descriptor_count
from support.waiting import wait_until

MOST_STRANGERS, MOST_CONNECTIONS = 1024, 4096


@pytest.fixture
def connect(host):
    """Opens a socket from one of four loopback addresses, and holds it until the test ends."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2 * MOST_CONNECTIONS), limits[1]))
    address = ("127.0.0.1", urlsplit(host.url).port)
    with contextlib.ExitStack() as stack:

        def connect(number, handshake=False):
            made = socket.create_connection(address, 30, (f"127.0.0.{2 + number % 4}", 0))
            made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return stack.enter_context(TLS.wrap_socket(made) if handshake else made)

        yield connect
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def threads_of(host):
    return set(os.listdir(f"/proc/{host.process.pid}/task"))


def ask(connection, peer):
    connection.request("GET", "/v1/runs", headers=peer.authorization)
    response = connection.getresponse()
    response.read()
    return response.status


def test_a_socket_gets_no_thread_until_it_speaks(host, connect):
    threads = len(threads_of(host))
    silent = [connect(number) for number in range(200)]
    wait_until(lambda: descriptor_count(host) > 200, "the sockets to be accepted")
    assert len(threads_of(host)) == threads
    for each in silent[:20]:
        each.send(b"\x16")
    wait_until(lambda: len(threads_of(host)) >= threads + 19, "their threads")


def test_connections_in_turn_share_their_threads(host, peer):
    seen = set()
    for _ in range(100):
        with contextlib.closing(peer.connect()) as connection:
            assert ask(connection, peer) == 200
            seen |= threads_of(host)
    assert len(seen) < 30


@pytest.mark.concurrent
@pytest.mark.parametrize("kind", ["silent", "one byte", "handshake"])
def test_strangers_make_way_for_a_peer(host, peer, connect, kind):
    def stranger(number):
        made = connect(number, handshake=kind == "handshake")
        if kind == "one byte":
            made.send(b"\x16")
        if kind == "handshake" and number % 2 == 0:
            made.send(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
            assert made.recv(4096).startswith(b"HTTP/1.1 200")
        return made

    with contextlib.closing(peer.connect()) as oldest:
        strangers = []
        for number in range((MOST_CONNECTIONS if kind == "silent" else MOST_STRANGERS) + 50):
            # Or on a slow machine it would be dropped for being idle.
            assert number % 100 or ask(oldest, peer) == 200
            strangers.append(stranger(number))
        assert peer.run("echo served")["answer"] == "served\n"
        assert ask(oldest, peer) == 200
    with contextlib.suppress(ConnectionError):
        while strangers[0].recv(4096):
            pass
    wait_until(lambda: descriptor_count(host) < 2 * MOST_STRANGERS + 150, "the oldest to go")


def test_strangers_make_way_when_descriptors_run_out(host, peer, connect):
    resource.prlimit(host.process.pid, resource.RLIMIT_NOFILE, (100, 100))
    for number in range(200):
        connect(number)
    assert peer.get("/healthz").status == 200
