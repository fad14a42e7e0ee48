"""Runs and workspaces stay on their host, and a peer reaches them through any other."""

import contextlib
import json
import os
import signal
import socket
import subprocess

import pytest

from support.client import Pause, await_line
from support.host import PROGRAM, ROOT
from support.jails import linux_only
from support.link import Link
from support.live import Chat, await_event, post_input, share_live_stub
from support.peer import multipart, read_events
from support.pool import Pool, at
from support.postgres import PASSWORD, USER
from support.stubs import share_stub
from support.trees import delta_of, tar_of
from support.waiting import processes_with, wait_until

pytestmark = [linux_only, pytest.mark.concurrent]

PROJECT = {"a.txt": "one\n"}


@pytest.fixture
def pool(database):
    with Pool(database, 2) as pool:
        yield pool


def other_than(pool, host):
    (other,) = [each for each in pool.hosts if each is not host]
    return other


def test_the_readiness_route_says_why_a_host_takes_no_run(make_host):
    host = make_host()
    bubblewrap = host.folder / "bwrap"
    host.env["GUESTROOM_BWRAP"] = str(bubblewrap)
    host.start().cli("share", "shell")
    peer = host.invite()

    def readiness():
        reply = peer.request("GET", "/readyz", headers={"Authorization": None})
        return reply.status, reply.json["status"]

    assert readiness() == (503, "no_jail")
    bubblewrap.symlink_to(subprocess.check_output(["which", "bwrap"], text=True).strip())
    assert readiness() == (200, "ready")
    host.cli("limit", "--runs-at-once", "1")
    run = peer.start("sleep 600")
    assert readiness() == (503, "full")
    host.process.send_signal(signal.SIGTERM)
    wait_until(lambda: readiness() == (503, "draining"))
    assert peer.get("/healthz").status == 200
    peer.request("POST", f"/v1/runs/{run}/cancel").ok()


def test_any_host_answers_for_a_workspace_and_its_runs(pool):
    peer = pool.invite()
    home, away = (at(host, peer) for host in pool.hosts)
    workspace = home.create_workspace(PROJECT)
    path = f"/v1/workspaces/{workspace}"
    large = os.urandom(8_000_000)

    archive = tar_of({"a.txt": "two\n", "large": large})
    in_chunks = (archive[n : n + 100_000] for n in range(0, len(archive), 100_000))
    assert away.request("PUT", path, in_chunks).ok()["version"] == 2
    assert away.request("PATCH", path, delta_of(tar_of({"b": "b\n"}))).ok()["version"] == 3
    assert [each["id"] for each in away.get("/v1/workspaces").ok()["workspaces"]] == [workspace]

    once = {"Idempotency-Key": "once"}
    result = away.run("cat a.txt b; cp large copy", workspace=workspace, headers=once)
    run = f"/v1/runs/{result['id']}"
    assert result["answer"] == "two\nb\n" and pool.holder(result["id"]) is home.host
    assert away.request("POST", "/v1/runs", {}, once).ok() == result == away.get(run).ok()
    assert away.get(f"{run}/edits").body == home.get(f"{run}/edits").body
    assert len(away.get(f"{run}/archive").body) > len(large)
    assert away.request("HEAD", f"{run}/patch").status == 200
    assert list(away.events(result["id"], after=1)) == list(home.events(result["id"]))[1:]

    form = multipart({"agent": "shell", "prompt": "cat b", "workspace": workspace})
    reply = away.request("POST", "/v1/runs", *form)
    assert reply.ok()["answer"] == "b\n" and reply.json["id"] in reply.headers["Location"]

    waiting = away.start("echo ready; sleep 600", workspace=workspace)
    away.await_text(waiting, "ready")
    away.request("PUT", path, tar_of(PROJECT)).refused(409, "workspace_in_use")
    assert away.request("POST", f"/v1/runs/{waiting}/cancel").ok()["status"] == "cancelled"

    stranger = at(away.host, pool.invite("stranger"))
    for missing in (path, run):
        stranger.get(missing).refused(404, "not_found")
        assert away.request("DELETE", missing).status == 204
        away.get(missing).refused(404, "not_found")
    assert not list(away.host.state.glob("workspaces/*"))


def test_a_refusal_comes_before_the_upload_through_haproxy_and_another_host(pool):
    peer = pool.invite()

    def first_answer(workspace, version):
        with contextlib.closing(peer.connect()) as connection:
            headers = {"Expect": "100-continue", "Content-Length": 99, "If-Match": version}
            path = f"/v1/workspaces/{workspace}"
            connection.request("PATCH", path, None, peer.authorization | headers)
            return connection.sock.recv(12).split()[1]

    for host in pool.hosts:
        workspace = at(host, peer).create_workspace(PROJECT)
        assert (first_answer(workspace, 7), first_answer(workspace, 1)) == (b"409", b"100")
        # That upload broke off, which must free the workspace.
        path, delta = f"/v1/workspaces/{workspace}", delta_of(tar_of({"b": "b\n"}))
        wait_until(lambda: peer.request("PATCH", path, delta).status == 200)


def test_signs_of_life_are_not_asked_for_through_haproxy(pool):
    def first_status(peer):
        with contextlib.closing(peer.connect()) as connection:
            connection.request("GET", "/healthz", headers={"Connection": "signs-of-life"})
            return connection.sock.recv(12).split()[1]

    peer = pool.invite()
    assert (first_status(at(pool.hosts[0], peer)), first_status(peer)) == (b"102", b"200")


def test_a_broken_upload_goes_on_where_it_began_whichever_host_is_asked(pool):
    peer, archive = pool.invite(), tar_of({"large": os.urandom(200_000)})
    home, away = (at(host, peer) for host in pool.hosts)
    key = {"Upload-Key": "first"}
    with home.begin_upload("/v1/workspaces", archive, key):
        wait_until(lambda: home.get("/v1/workspaces").ok()["workspaces"])
    offset = away.request("POST", "/v1/uploads/first").ok()["offset"]
    rest = key | {"Upload-Offset": str(offset)}
    workspace = away.request("POST", "/v1/workspaces", archive[offset:], rest).ok(201)["id"]
    assert pool.holder(away.run("test -s large", workspace=workspace)["id"]) is home.host
    away.request("POST", "/v1/uploads/second").refused(404, "not_found")

    with Link(pool.url) as link:
        pool.operator.cli("pool", "url", link.url)
        client = pool.client_of(pool.invite("far"), {"large": os.urandom(6_000_000)})
        link.bytes_per_second, link.cut_after = 20e6, 4_000_000
        assert client.run("wc -c <large")["answer"] == "6000000\n"
        assert link.cut_after is None and link.uploaded < 9_000_000


def test_a_live_conversation_is_attached_and_steered_through_another_host(pool):
    share_live_stub(pool.hosts[0])
    peer = pool.invite()
    chat = Chat(at(pool.hosts[0], peer))
    chat.peer = at(pool.hosts[1], peer)
    with chat.attach():
        process = chat.ask("process")
        run = chat.start("say('listening'); answer = [listen(), process]")
        await_event(chat.peer.events(run), "text")
        post_input(chat.peer, run, text="turn left").ok(202)
        assert json.loads(chat.finish(run)["answer"]) == ["turn left", process]
        # A stream that is only passed on does not hold up a drain.
        pool.hosts[1].cli("drain")


def test_a_full_or_draining_host_gets_no_new_work_and_its_runs_are_still_reached(pool):
    pool.operator.cli("limit", "--runs-at-once", "1")
    client, busy = (pool.client_of(pool.invite(name), PROJECT) for name in ("guest", "busy"))
    first = client.run("echo two >>a.txt", "--apply")
    home = pool.holder(first["id"])
    assert pool.holder(client.run("true")["id"]) is home

    filler = at(home, pool.invite("filler"))
    filling = filler.start("sleep 600")
    pool.await_taken_out(home)
    row = pool.rows()[pool.hosts.index(home)]
    wait_until(lambda: row.update(pool.rows()[pool.hosts.index(home)]) or row["state"] == "full")
    assert (row["running"], row["runs_at_once"], row["isolation"]["level"]) == (1, 1, "kernel")
    assert "1 of 1" in pool.operator.cli("status").stdout
    other = pool.holder(client.run("echo three >>a.txt")["id"])
    assert other is not home
    # That run filled it. Until HAProxy looks again, the next might be queued behind the filler's.
    pool.await_states(*("full" if host is home else "ready" for host in pool.hosts))
    wait_until(lambda: not pool.is_taken_out(other), "HAProxy to put the host back")

    pause = Pause(other)
    with busy.start("run", "shell", f"echo new >new.txt; {pause}", "--apply") as running:
        await_line(running.stdout, "ready")
        other.process.send_signal(signal.SIGTERM)
        pool.await_states(*("full" if host is home else "draining" for host in pool.hosts))
        pool.await_taken_out(other)
        filler.request("POST", f"/v1/runs/{filling}/cancel").ok()
        moved = client.run("cat a.txt", "--continue")
        assert moved["answer"] == "one\ntwo\nthree\n" and pool.holder(moved["id"]) is home
        # As for a request that the balancer sent a moment too late.
        assert pool.holder(at(other, filler).run("true")["id"]) is home
        pause.end()
        assert running.wait(60) == 0 and busy.tree()["new.txt"] == b"new\n"


def test_a_host_without_a_jail_is_listed_so_and_passes_runs_on(pool):
    bare = pool.add_host()
    bare.env["GUESTROOM_BWRAP"] = str(bare.folder / "missing")
    bare.start()
    pool.await_states("ready", "ready", "no_jail")
    assert pool.rows()[2]["isolation"]["refused"]
    assert at(bare, pool.invite()).run("true")["isolation"]["level"] == "kernel"


def test_a_dead_hosts_run_says_so_and_the_conversation_goes_on_at_another(pool):
    for host in pool.hosts:
        share_stub(host)
    peer = pool.invite()
    client = pool.client_of(peer, PROJECT)
    first = client.json("run", "claude", "open('b.txt', 'w').write('b'); finish('Call it Bea.')")
    dead = pool.holder(first["id"])
    alive = other_than(pool, dead)
    unfollowed = at(dead, peer).start("sleep 600")

    # A third host only loses the database, and does so first.
    pool.database.sql(f"CREATE ROLE cut_off SUPERUSER LOGIN PASSWORD '{PASSWORD}'")
    cut_off = pool.add_host()
    cut_off.env["GUESTROOM_DATABASE"] = pool.database.url.replace(f"{USER}:", "cut_off:")
    surviving = at(cut_off.start(), peer).start("sleep 600")
    pool.database.sql(
        "ALTER ROLE cut_off NOLOGIN;"
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'cut_off'"
    )

    turn = "say('ready\\n'); open('lost.txt', 'w'); time.sleep(600)"
    with client.start("run", "claude", turn, "--continue") as following:
        await_line(following.stdout, "ready")
        dead.kill()
        peer.get(f"/v1/runs/{unfollowed}").refused(502, "unreachable")
        assert following.wait(60) == 1 and b"went down before it ended" in following.stderr.read()
    listed = {run["id"]: run["error_code"] for run in peer.get("/v1/runs").ok()["runs"]}
    assert listed[unfollowed] == "interrupted" and listed[first["id"]] is None
    pool.await_states(*("ready" if host is alive else "silent" for host in pool.hosts))
    assert peer.get(f"/v1/runs/{surviving}").ok()["status"] == "running" and not listed[surviving]
    assert [(e.id, e.data["status"]) for e in peer.events(unfollowed, after=5)] == [(6, "failed")]
    peer.get(f"/v1/runs/{unfollowed}/patch").refused(404, "not_found")
    assert "may come back" in peer.get(f"/v1/runs/{first['id']}").refused(502, "unreachable")

    turn = "finish([sorted(os.listdir()), prompt.count('Call it' + ' Bea.')])"
    again = client.json("run", "claude", turn, "--continue", "--apply")
    files, mentions = json.loads(again["answer"])
    assert pool.holder(again["id"]) is alive and mentions > 0 and "b.txt" in files
    assert client.tree() == {"a.txt": b"one\n", "b.txt": b"b"}

    pool.database.sql("ALTER ROLE cut_off LOGIN")
    dead.start()
    pool.await_states("ready", "ready", "ready")
    assert peer.get(f"/v1/runs/{first['id']}").ok()["answer"] == "Call it Bea."
    assert peer.get(f"/v1/runs/{unfollowed}").ok()["error_code"] == "interrupted"


def test_peers_learn_only_the_pools_address(pool, make_host):
    peer = pool.invite()
    invitation = pool.operator.cli_json("invite", "second")
    assert (invitation["url"], invitation["other_urls"]) == (pool.url, [])
    assert pool.hosts[0].cli_json("invite", "third")["url"] == pool.url
    assert peer.get("/v1/host").ok()["caller_port"] == 0
    pool.operator.cli("pool", "url", "pool.example.com")
    wait_until(lambda: peer.get("/v1/host").ok()["urls"] == ["https://pool.example.com:7443"])
    assert (pool.folder / "key.pem").stat().st_mode & 0o077 == 0

    peer.request("GET", "/v1/runs?key=not-for-the-log").ok()
    wait_until(lambda: "/v1/runs" in pool.log.read_text())
    assert "not-for-the-log" not in pool.log.read_text()


def test_the_pool_command_names_each_mistake(database, make_host):
    def complaint(host, *arguments):
        done = host.cli(*arguments, check=False)
        assert done.returncode != 0
        return done.stderr

    operator, host = make_host(env=database.env), make_host(env=database.env)
    assert "--database" in complaint(make_host(), "pool")
    assert "guestroom pool url" in complaint(operator, "invite", "guest")
    assert "url, key or forget" in complaint(operator, "pool", "uri", "x")
    assert "guestroom pool key FILE" in complaint(operator, "pool", "key")

    host.start("--advertise", "one.example.com:8443")
    (row,) = wait_until(lambda: [h for h in operator.cli_json("pool")["hosts"] if h["url"]])
    assert row["url"] == "https://one.example.com:8443"
    assert "stop it first" in complaint(operator, "pool", "forget", row["name"])
    host.stop()
    assert operator.cli_json("pool", "forget", row["id"][:8])["hosts"] == []


@pytest.mark.slow
def test_the_script_starts_a_pool_that_works_and_leaves_nothing(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {"PATH": os.environ["PATH"], "GUESTROOM": PROGRAM, "HOME": tmp_path / "home"}
    command = [ROOT / "scripts/pool", str(port)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as script:
        try:
            source = next(line.strip() for line in script.stdout if line.strip().startswith(". "))
            steps = f"""set -e; {source}
                eval "$(guestroom invite me | grep -o 'guestroom join .*')"
                guestroom run shell 'echo done >done.txt' --apply --require-kernel
                guestroom pool --json >pool.json; echo "$GUESTROOM_DATABASE" >database"""
            subprocess.run(["bash", "-c", steps], env=env, cwd=tmp_path, check=True)
        finally:
            script.terminate()
            script.stdout.read()
    assert script.returncode == 0 and (tmp_path / "done.txt").read_text() == "done\n"
    assert len(json.loads((tmp_path / "pool.json").read_text())["hosts"]) == 3
    database = (tmp_path / "database").read_text().strip().split("=")[1]
    for folder in (os.path.dirname(source[2:]), database):
        assert not os.path.exists(folder) and not processes_with(folder)


@pytest.mark.long
def test_callers_through_haproxy_share_no_penalty(pool):
    def guess(connection):
        connection.request("GET", "/v1/host", headers={"Authorization": "Bearer grt_wrong"})
        with connection.getresponse() as response:
            return response.read() and response.status

    peer = pool.invite()
    guesser, mistaken = peer.connect(), peer.connect()
    assert {guess(guesser) for _ in range(30)} == {401}
    for connection in (mistaken, guesser):
        connection.sock or connection.connect()
        connection.sock.settimeout(1.5)
    assert guess(mistaken) == 401
    with pytest.raises(TimeoutError):
        guess(guesser)


@pytest.mark.long
def test_long_silences_pass_through_haproxy_and_another_host(pool):
    peer = pool.invite()
    waiting = []
    for host in pool.hosts:
        for accept in ("application/json", "text/event-stream"):
            workspace = at(host, peer).create_workspace(PROJECT)
            body = {"agent": "shell", "prompt": "sleep 70; echo up", "workspace": workspace}
            headers = {"Accept": accept, "Content-Type": "application/json"}
            waiting.append(peer.connect())
            waiting[-1].request("POST", "/v1/runs", json.dumps(body), peer.authorization | headers)
    for whole, streamed in (waiting[:2], waiting[2:]):
        assert json.load(whole.getresponse())["answer"] == "up\n"
        assert list(read_events(streamed.getresponse()))[-1].data["answer"] == "up\n"
