"""Many peers at once, and callers who stall. tests/bench has the long versions."""

import contextlib
import os
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from support.peer import multipart
from support.processes import children, descriptor_count
from support.trees import tar_of
from support.waiting import processes_with, wait_until

pytestmark = pytest.mark.concurrent


def is_closed(connection):
    connection.settimeout(30)
    with contextlib.suppress(ConnectionError):
        while connection.recv(4096):
            pass
    return True


def test_64_peers_at_once_each_get_their_own_result(host):
    peers = [host.invite(f"peer-{number}") for number in range(64)]
    peers[0].run("true")
    descriptors = descriptor_count(host)

    def turn(peer):
        return peer.run("cat name; cp name copy", {"name": f"{peer.name}\n"})

    with ThreadPoolExecutor(len(peers)) as pool:
        for peer, result in zip(peers, pool.map(turn, peers)):
            assert result["answer"] == f"{peer.name}\n"
            assert result["patch"].endswith(f"+{peer.name}\n")
    host.await_tidy()
    wait_until(lambda: descriptor_count(host) <= descriptors, "the descriptors to be closed")


def test_runs_cancelled_as_they_start_leave_no_process(host, peer):
    child, delays = f"sleep 600.{host.process.pid}", random.Random(0)

    def start_and_cancel(delay):
        run = peer.start(f"{child} & wait")
        time.sleep(delay)
        return peer.request("POST", f"/v1/runs/{run}/cancel").ok()["status"]

    with ThreadPoolExecutor(4) as pool:
        ends = set(pool.map(start_and_cancel, [delays.uniform(0, 0.02) for _ in range(200)]))
    assert ends == {"cancelled"} and processes_with(child) == []
    wait_until(lambda: len(os.listdir(f"/proc/{host.process.pid}/task")) < 6)
    assert children(host) == []


def test_stalled_connections_hold_nobody_up_and_time_out(host, peer):
    address = ("127.0.0.1", urlsplit(host.url).port)
    staller = host.invite("staller")
    body, headers = multipart({"project": tar_of({"a": "a"})})
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(socket.create_connection(address)) for _ in range(500)]
        stalled += [
            stack.enter_context(staller.begin_upload("/v1/runs", body, headers)) for _ in range(80)
        ]
        assert peer.run("echo served")["answer"] == "served\n"
        assert descriptor_count(host) > 500 and host.leftovers()

        host.cli("limit", "--idle-seconds", "1")
        assert all(map(is_closed, stalled))
    host.await_tidy()


@pytest.mark.parametrize("part", ["headers", "body"])
def test_a_trickle_does_not_keep_a_connection(host, peer, part):
    host.cli("limit", "--idle-seconds", "1")
    head = f"POST /v1/workspaces HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {peer.token}\r\n"
    head += "Content-Length: 9999\r\n\r\n" if part == "body" else "X-Slow: "
    connection = peer.connect()
    connection.send(head.encode())
    with pytest.raises(OSError):
        for _ in range(300):
            connection.send(b"x")
            time.sleep(0.1)
