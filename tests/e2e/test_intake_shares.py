"""Attachments and a form's fields count toward their peer's shares."""

import base64
import contextlib
from pathlib import Path

from support.jails import linux_only
from support.peer import multipart
from support.processes import descriptors_of
from support.waiting import wait_until

MB = 1 << 20


def begin_form(peer, **fields):
    """Send all of `fields`, and leave the request open."""
    body, headers = multipart({"agent": "shell", **fields})
    unfinished = body[: body.rindex(b"\r\n--")]
    return peer.begin_upload("/v1/runs", unfinished * 2, headers)


def test_the_attachments_of_waiting_runs_stop_only_their_peer(host):
    greedy, modest = host.invite("greedy"), host.invite("modest")
    host.cli("limit", "--disk-bytes", "8MB", "--runs-at-once", "1")
    workspace = greedy.create_workspace()
    first = greedy.start("sleep 600")
    waiting = [greedy.start("true", attachment=bytes(2 * MB)) for _ in range(2)]

    reply = greedy.post_run("true", attachment=bytes(3 * MB), headers={"Prefer": "respond-async"})
    assert "attachments do not fit in your share" in reply.refused(507, "disk_full")
    in_json = [{"name": "a", "base64": base64.b64encode(bytes(3 * MB)).decode()}]
    again = {"prompt": "wc -c < ~/attachments/a", "workspace": workspace, "attachments": in_json}
    assert "attachments do not fit" in greedy.post_run(**again).refused(507, "disk_full")
    theirs = modest.start("true", attachment=bytes(MB))

    greedy.request("POST", f"/v1/runs/{first}/cancel").ok()
    assert modest.await_result(theirs)["status"] == "succeeded"
    assert [greedy.await_result(run)["status"] for run in waiting] == ["succeeded"] * 2
    result = wait_until(lambda: greedy.post_run(**again).json.get("answer"), "the share to be free")
    assert int(result) == 3 * MB


def spooled(host):
    """The size of the largest unlinked file that the server has open."""
    sizes = [0]
    for link in descriptors_of(host):
        with contextlib.suppress(FileNotFoundError):
            if (file := link.stat()).st_nlink == 0:
                sizes.append(file.st_size)
    return max(sizes)


def is_read(host):
    """Whether no connection of the server has bytes on their way."""
    port = f":{int(host.url.rpartition(':')[2]):04X}"
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    ours = [row for row in rows if port in row[1] + row[2] and row[3] == "01"]
    return all(row[4] == "00000000:00000000" for row in ours)


@linux_only
def test_an_attachment_counts_while_it_arrives(host):
    greedy, modest = host.invite("greedy"), host.invite("modest")
    host.cli("limit", "--disk-bytes", "8MB")

    def attach(peer, size):
        return peer.post_run("true", attachment=bytes(size)).status

    with begin_form(greedy, attachment=bytes(3 * MB)):
        wait_until(lambda: spooled(host) > 2.9 * MB, "the attachment to arrive")
        assert (attach(greedy, 4 * MB), attach(modest, MB)) == (507, 200)
    wait_until(lambda: attach(greedy, 4 * MB) == 200, "the share to be free")


@linux_only
def test_one_peer_cannot_take_all_memory_for_forms(host):
    greedy, modest = host.invite("greedy"), host.invite("modest")
    host.cli("limit", "--prompt-bytes", "200MB")

    def post(peer, size):
        # A prompt of NUL bytes gets 400 once all of it is taken, so no run starts.
        return peer.request("POST", "/v1/runs", *multipart({"prompt": bytes(size)}))

    with begin_form(greedy, prompt=b"x" * 110 * MB):
        wait_until(lambda: is_read(host), "the prompt to arrive")
        assert "memory for forms" in post(greedy, 8 * MB).refused(429, "busy")
        post(modest, 8 * MB).refused(400, "bad_request")
    wait_until(lambda: post(greedy, 8 * MB).status == 400, "the share to be free")
