"""Uploads that go on over another connection, ranges of downloads, and early answers."""

import contextlib
import os
import socket
import sqlite3

import pytest

from support.trees import tar_of
from support.waiting import wait_until

pytestmark = pytest.mark.concurrent

MB = 1 << 20
NOISE = os.urandom(MB)
ARCHIVE = tar_of({"noise": NOISE})


def begin(peer, key, method="POST", path="/v1/workspaces", body=ARCHIVE):
    """Send half of the body, and return the socket once the host has begun to take it."""
    connection = peer.connect()
    headers = {**peer.authorization, "Content-Length": len(body), "Expect": "100-continue"}
    connection.request(method, path, None, headers | ({"Upload-Key": key} if key else {}))
    assert b" 100 " in connection.sock.recv(100)
    connection.sock.sendall(body[: len(body) // 2])
    return connection.sock


def ask(peer, key):
    return peer.request("POST", f"/v1/uploads/{key}")


def park(peer, key, *where):
    with begin(peer, key, *where):
        return ask(peer, key).ok()["offset"]


def send_rest(peer, key, offset, method="POST", path="/v1/workspaces"):
    headers = {"Upload-Key": key, "Upload-Offset": str(offset)}
    return peer.request(method, path, ARCHIVE[offset:], headers)


def workspaces(host):
    return list(host.state.glob("workspaces/*"))


def test_an_upload_is_taken_from_a_half_dead_connection_and_its_answer_is_given_again(peer):
    with begin(peer, "k") as half_dead:
        offset = ask(peer, "k").ok()["offset"]
        with contextlib.suppress(OSError):
            assert half_dead.recv(1) == b""
    send_rest(peer, "k", offset + 1).refused(409, "conflict")
    made = send_rest(peer, "k", offset).ok(201)
    assert ask(peer, "k").ok() == {"status": 201, "answer": made}
    assert peer.run("wc -c < noise", workspace=made["id"])["answer"].strip() == str(MB)
    send_rest(peer, "k", offset).refused(409, "conflict")


def test_only_the_same_request_of_the_same_peer_goes_on(host, peer):
    other, workspace = host.invite("other"), peer.create_workspace()
    offset = park(peer, "k")
    ask(other, "k").refused(404, "not_found")
    other.request("DELETE", "/v1/uploads/k")
    send_rest(other, "k", offset).refused(409, "conflict")
    send_rest(peer, "k", offset, "PUT", f"/v1/workspaces/{workspace}").refused(409, "conflict")
    for bad in ({"Upload-Key": "a b"}, {"Upload-Key": "k", "Upload-Offset": "-1"}):
        peer.request("POST", "/v1/workspaces", b"x", bad).refused(400, "bad_request")
    send_rest(peer, "k", offset).ok(201)


@pytest.mark.parametrize("how", ["no key", "delete", "revoke", "share off", "shutdown"])
def test_a_broken_upload_goes(host, peer, how):
    if how == "no key":
        begin(peer, None).close()
    else:
        park(peer, "k")
        assert wait_until(lambda: workspaces(host))
    if how == "delete":
        assert peer.request("DELETE", "/v1/uploads/k").status == 204
    elif how == "revoke":
        host.cli("revoke", peer.name)
    elif how == "share off":
        host.cli("share", "off")
    elif how == "shutdown":
        host.stop()
    wait_until(lambda: not workspaces(host), "the upload to go")


def test_a_parked_upload_gives_its_workspace_to_the_next_request(peer):
    workspace = peer.create_workspace()
    peer.run("echo kept > a", workspace=workspace)
    park(peer, "k", "PUT", f"/v1/workspaces/{workspace}")
    assert peer.run("cat a", workspace=workspace)["answer"] == "kept\n"
    ask(peer, "k").refused(404, "not_found")


def test_so_does_one_whose_connection_has_stalled(peer):
    workspace = peer.create_workspace()
    peer.run("true", workspace=workspace)
    with begin(peer, "k", "PUT", f"/v1/workspaces/{workspace}"):
        wait_until(lambda: peer.post_run("true", workspace=workspace).status == 200)


def test_a_parked_upload_gives_way_where_the_disk_share_is_short(host, peer):
    offset = park(peer, "ample")
    peer.request("DELETE", f"/v1/workspaces/{peer.create_workspace()}")
    assert ask(peer, "ample").ok() == {"offset": offset}
    host.cli("limit", "--disk-bytes", "3MB")
    peer.create_workspace({"noise": NOISE})
    ask(peer, "ample").refused(404, "not_found")


@pytest.mark.long
def test_parked_uploads_keep_nobody_from_a_worker(host, peer):
    other = host.invite("other")
    offset = park(other, "theirs")
    for number in range(130):
        park(peer, f"k{number}")
    ask(peer, "k0").refused(404, "not_found")
    other.create_workspace()
    send_rest(other, "theirs", offset).ok(201)


def test_a_refusal_comes_in_the_middle_of_the_body_and_is_given_again(peer):
    with begin(peer, "k", body=b"no archive" * MB) as sender:
        assert sender.recv(1000).startswith(b"HTTP/1.1 422 ")
    assert ask(peer, "k").ok()["answer"]["error"]["code"] == "archive_format"


@pytest.mark.parametrize("asks", [True, False])
def test_interim_answers_are_given_only_when_asked_for(peer, asks):
    connection = peer.connect()
    connection.request("GET", "/healthz", None, {"Connection": "signs-of-life"} if asks else {})
    with connection.sock as caller:
        assert caller.recv(12) == (b"HTTP/1.1 102" if asks else b"HTTP/1.1 200")
        caller.shutdown(socket.SHUT_RDWR)


def test_a_download_has_ranges_and_is_fetched_only_with_its_end(host, peer):
    run = peer.run("head -c 300000 /dev/urandom > big")["id"]

    def get(range_, method="GET", **more):
        return peer.request(method, f"/v1/runs/{run}/edits", headers={"Range": range_, **more})

    def is_fetched():
        with contextlib.closing(sqlite3.connect(host.state / "guestroom.db")) as store:
            return store.execute("SELECT fetched FROM runs WHERE id = ?", (run,)).fetchone()[0]

    start = get("bytes=0-99999")
    tag, size = start.headers["ETag"], int(start.headers["Content-Range"].split("/")[1])
    assert (start.status, len(start.body)) == (206, 100000)
    assert get(f"bytes={size}-").status == 416 and get(None, "HEAD").status == 200
    assert not is_fetched()
    rest = get("bytes=100000-", **{"If-Range": tag})
    wait_until(is_fetched)
    for whole in (get("bytes=100000-", **{"If-Range": '"other"'}), get("bytes=9-1"), get("x")):
        assert (whole.status, whole.body) == (200, start.body + rest.body)
