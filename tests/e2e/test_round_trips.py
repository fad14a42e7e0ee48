"""A small turn takes one exchange, and a brief result loses nothing."""

import base64
import json
import os
import struct
import time

import pytest

from support.client import await_line, paths
from support.link import Link
from support.lost_runs import is_pending, leave_unanswered, lose_once_pending, run_count
from support.peer import multipart
from support.trees import Executable, tar_of, write_tree
from support.trees import Link as SymbolicLink
from support.waiting import wait_until

pytest_plugins = ["support.client_fixtures"]

# TCP, TLS, GET /v1/host and the run.
LATER_TURN = 4
BRIEF = {"Prefer": "return=minimal"}
LISTED = ("changes", "omitted", "patch")


def trips(client, link, script, *arguments):
    return link.measure(lambda: client.run(script, "--apply", *arguments)).round_trips


def test_a_later_turn_takes_four_round_trips(stranger, link):
    text = "".join(f"line {number}\n" for number in range(5000))
    stranger.write({"a": text, "gone": "1\n"})
    stranger.run("true")
    assert trips(stranger, link, "true") == LATER_TURN
    stranger.write({"a": text + "mine\n", "new": "2\n"})
    (stranger.project / "gone").unlink()
    assert trips(stranger, link, "ls >> a") == LATER_TURN
    assert stranger.tree() == {"a": f"{text}mine\na\nnew\n".encode(), "new": b"2\n"}
    assert stranger.run("true")["sent"] == {"files": 0, "deleted": 0, "bytes": 0}


def test_a_turn_in_a_chat_takes_one_even_after_a_pause(stranger, host):
    def turn():
        chat.stdin.write(b"cat mine >> theirs\n")
        chat.stdin.flush()
        await_line(chat.stderr, "Applied")

    host.cli("limit", "--idle-seconds", "2")
    with Link(host.url) as link:
        stranger.join(host.cli_json("invite", "far", "--url", link.url)["invite"])
        stranger.write({"mine": "1\n"})
        with stranger.start("chat", "shell", "--apply") as chat:
            turn()
            counts = []
            for line in ("2\n", "3\n", "4\n"):
                stranger.write({"mine": line})
                counts.append(link.measure(turn).round_trips)
            # The stream that keeps the chat attached may be opening beside a turn.
            assert min(counts) == 1
            before = link.connections
            time.sleep(3)
            turn()
            assert link.connections == before
    assert stranger.tree()["theirs"] == b"1\n2\n3\n4\n4\n"


def test_a_host_that_changes_during_a_chat_enforces_what_was_asked(stranger, host):
    stranger.join(host.invite().invite).write({"a": "1\n"})
    with stranger.start("chat", "shell", "cat a", "--require-kernel") as chat:
        await_line(chat.stdout, "1")
        host.cli("policy", "--jail", "off")
        stranger.write({"a": "2\n"})
        chat.stdin.write(b"cat a\n")
        chat.stdin.flush()
        await_line(chat.stderr, "Not sent")
        assert [file.read_text() for file in host.state.glob("workspaces/*/project/a")] == ["1\n"]
        host.cli("policy", "--jail", "on")
        assert chat.communicate(b"cat a\n", timeout=60)[0] == b"2\n"


def test_what_is_large_gets_requests_of_its_own(stranger, link):
    stranger.run("true")
    assert trips(stranger, link, "head -c 200000 /dev/urandom > theirs") == LATER_TURN + 1
    stranger.write({"mine": os.urandom(200_000)})
    assert trips(stranger, link, "wc -c < mine > size") == LATER_TURN + 2
    assert stranger.tree()["size"] == b"200000\n"


def test_git_history_costs_a_round_trip_only_when_it_has_grown(stranger, link, common_host):
    def commit(name):
        stranger.write({name: name})
        stranger.git("add", ".")
        stranger.git("commit", "-qm", name)

    stranger.git("init", "-q")
    commit("one")
    workspace = stranger.run("true", "--history", "all")["workspace"]
    assert trips(stranger, link, "touch b") == LATER_TURN
    assert trips(stranger, link, "echo > b; git add b; git commit -qm theirs") == LATER_TURN + 1
    assert stranger.json("show")["commits"] == 1
    commit("two")
    assert trips(stranger, link, "true") == LATER_TURN + 1

    (common_host.state / "workspaces" / workspace / "git/history/2").unlink()
    stranger.write({"c": "3\n"})
    assert stranger.run("git log --format=%s; cat c")["answer"] == "two\none\n3\n"


def start_with_something_built(client):
    client.write({".gitignore": "built\n", "a": "1\n", "gone": ""})
    client.run("echo built > built")
    client.write({"a": "2\n", "new": "3\n"})
    (client.project / "gone").unlink()


@pytest.mark.parametrize("request_lost", [True, False])
@pytest.mark.parametrize("reverted", [True, False])
def test_a_killed_client_learns_whether_its_delta_arrived(
    stranger, link, common_host, request_lost, reverted
):
    start_with_something_built(stranger)
    done = len(list(common_host.state.glob("results/*/result.json")))
    leave_unanswered(stranger, link, "true", "--continue", request_lost=request_lost)
    if not request_lost:
        wait_until(lambda: len(list(common_host.state.glob("results/*/result.json"))) > done)
    if reverted:
        stranger.write({"a": "1\n", "gone": ""})
        (stranger.project / "new").unlink()
    result = stranger.run("ls; cat a", "--continue")
    assert result["answer"] == ("a\nbuilt\ngone\n1\n" if reverted else "a\nbuilt\nnew\n2\n")
    assert (result["sent"]["files"] == 0) == (not request_lost and not reverted)


@pytest.mark.parametrize("request_lost", [True, False])
def test_a_request_that_is_sent_twice_runs_once(stranger, link, common_host, request_lost):
    start_with_something_built(stranger)
    before, lost = run_count(common_host), lose_once_pending(stranger, link, request_lost)
    with stranger.start("run", "shell", "ls; cat a", "--continue") as run:
        assert lost.wait(60)
        link.passes = None
        link.cut()
        assert run.communicate(timeout=60)[0] == b"a\nbuilt\nnew\n2\n"
    assert run_count(common_host) == before + 1 and not is_pending(stranger)
    assert stranger.run("true")["sent"]["files"] == 0


def test_a_refused_run_leaves_its_delta_for_the_next(client):
    start_with_something_built(client)
    assert client.run("true", "--policy", "nonsense", code=1)["error"]["code"] == "bad_request"
    assert client.run("ls; cat a")["answer"] == "a\nbuilt\nnew\n2\n"


def test_another_checkout_does_not_count_on_a_refused_delta(client):
    files = {f"src/{number}": os.urandom(10_000) for number in range(100)}
    client.write(files)
    client.run("true")
    client.write({"a": "1\n"})
    client.run("true", "--policy", "nonsense", code=1)
    other = write_tree(client.folder / "other", {**files, "large": os.urandom(100_000)})
    assert client.run("ls", cwd=other)["sent"]["files"] == 1
    assert client.run("ls", cwd=other)["sent"] == {"files": 0, "deleted": 0, "bytes": 0}
    write_tree(other, {"a": "1\n"})
    assert client.run("cat a", cwd=other)["answer"] == "1\n"


DELTA = b"GR-DELTA\1\0\0\0" + struct.pack("<H", 9) + b"README.md\0\0" + tar_of({"new": "1\n"})


def encoded(delta):
    return base64.b64encode(delta).decode()


def test_a_delta_travels_in_json_or_in_a_form(client):
    peer = client.peer
    result = peer.run("ls", workspace=peer.create_workspace(), delta=encoded(DELTA))
    assert (result["answer"], result["changes"], result["workspace_version"]) == ("new\n", [], 3)
    fields = {"delta": DELTA, "agent": "shell", "prompt": "ls"}
    form = multipart({**fields, "workspace": peer.create_workspace()})
    assert peer.request("POST", "/v1/runs", *form).ok()["answer"] == "new\n"
    form = multipart({**fields, "project": tar_of({})})
    assert "workspace" in peer.request("POST", "/v1/runs", *form).refused(400, "bad_request")


@pytest.mark.parametrize(
    "fields, code",
    [
        ({"workspace_version": 2}, "workspace_changed"),
        ({"agent": "nonesuch"}, "not_shared"),
        ({"git": {"history": 1, "exact": True}}, "conflict"),
        ({"delta": "not base64!"}, "bad_request"),
        ({"delta": 7}, "bad_request"),
        ({"delta": encoded(DELTA[:700])}, "archive_corrupt"),
        ({"delta": encoded(DELTA + bytes(1 << 20))}, "too_large"),
    ],
    ids=["version", "agent", "history", "text", "number", "cut", "large"],
)
def test_a_refused_run_changes_nothing_with_its_delta(client, fields, code):
    peer, workspace = client.peer, client.peer.create_workspace()
    reply = peer.post_run("ls", workspace=workspace, **{"delta": encoded(DELTA), **fields})
    assert reply.json["error"]["code"] == code
    assert peer.run("ls", workspace=workspace, workspace_version=1)["answer"] == "README.md\n"


@pytest.mark.parametrize("script, has_edits", [("echo 1 > a", True), ("true", False)])
def test_every_route_gives_a_brief_result(client, script, has_edits):
    peer = client.peer
    # The answer is longer than a block that the host searches, and quotes what it looks for.
    brief = peer.run(f"""{script}; yes ',"changes":[' | head -9000""", headers=BRIEF)
    route = f"/v1/runs/{brief['id']}"
    whole = peer.get(route).ok()
    assert brief == {k: v for k, v in whole.items() if k not in LISTED} | {"has_edits": has_edits}
    assert peer.request("GET", route, headers=BRIEF).ok() == brief
    assert peer.request("POST", f"{route}/cancel", headers=BRIEF).ok() == brief

    last = json.loads(
        peer.request("GET", f"{route}/events", headers=BRIEF).body.split(b"data:")[-1]
    )
    if has_edits:
        assert base64.b64decode(last.pop("edits_base64")) == peer.get(f"{route}/edits").body
        assert last.pop("patch") == whole["patch"]
    assert last == brief


@pytest.mark.parametrize(
    "script",
    [
        "true",
        "echo 2 >> a; chmod -x run; ln -sf /project/run link; mkfifo p; echo > $(printf '\\351')",
        "printf 'caf\\351' > a",
        "seq 30000 > a",
        "seq 300000 > a",
        "mkdir d; cd d; seq 1200 | xargs touch; seq 1300 2400 | xargs mkfifo",
    ],
    ids=["none", "all kinds", "not text", "large patch", "no patch", "many"],
)
def test_the_client_prints_the_result_as_the_host_has_it(client, script):
    client.write({"a": "1\n", "run": Executable(b"x"), "link": SymbolicLink("a")})
    printed = client.cli("run", "shell", script, "--json").stdout.decode()
    result = json.loads(printed)
    whole = client.peer.get(f"/v1/runs/{result['id']}").ok()
    assert list(result.items())[: len(whole)] == list(whole.items()) and "left_off" not in result
    assert printed == json.dumps(result, indent=2, ensure_ascii=False) + "\n"

    shown = client.json("show")
    assert all(shown[name] == whole[name][:1000] for name in ("changes", "omitted"))
    last = json.loads(
        client.cli("run", "shell", script, "--events", "--apply", "--fresh").stdout.split(b"\n")[-2]
    )
    assert all(last[name] == whole[name] for name in LISTED)
    assert paths((last["apply"] or {}).get("changes", [])) == paths(whole["changes"])
