"""What the hosts of a pool share through its database, and what stays with each."""

import concurrent.futures
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.host import PROGRAM
from support.model import HOST_KEY, Model
from support.members import at, call, hold_a_slot, share_dime, status
from support.postgres import PASSWORD, SECRET
from support.stubs import ask, share_stub
from support.waiting import wait_until

pytest_plugins = ["support.members"]


def refusal(host, *arguments):
    done = host.cli(*arguments, check=False)
    assert done.returncode != 0 and PASSWORD not in done.stdout + done.stderr
    return " ".join(done.stderr.split())


def test_a_change_on_a_machine_that_serves_nothing_holds_on_all(member, first, second):
    desk = member()
    invitation = desk.cli_json("invite", "Ann", "--url", first.url)
    assert invitation["pin"] == second.invite("bob").pin
    ann = at(first, invitation)
    run = hold_a_slot(ann)
    assert at(second, ann).run("true")["status"] == "succeeded"
    assert "already called" in refusal(second, "invite", "ann", "--url", second.url)
    assert "another host" in refusal(desk, "log", "--run", run)

    desk.cli("stop", run[:8])
    assert ann.await_result(run)["error_code"] == "cancelled"
    run = hold_a_slot(at(second, ann))
    desk.cli("revoke", "ann")
    for host in first, second:
        wait_until(lambda: at(host, ann).get("/v1/host").status == 401)
    wait_until(lambda: f"run {run}" in desk.cli("log").stdout, "the end of the run")
    assert desk.cli_json("usage")["runs"] == 3
    assert first.invite("ann").get("/v1/runs").ok()["runs"] == []


@pytest.mark.concurrent
def test_first_hosts_may_start_at_once(member):
    hosts = [member() for _ in range(4)]
    with concurrent.futures.ThreadPoolExecutor() as pool:
        made = list(
            pool.map(lambda n: hosts[n].cli_json("invite", f"p{n}", "--url", "a:1"), range(4))
        )
    assert len({invitation["pin"] for invitation in made}) == 1
    assert len(hosts[0].cli_json("peers")["peers"]) == 4


def test_a_restart_leaves_the_runs_and_files_of_other_hosts_alone(first, second):
    peer = first.invite()
    workspace = peer.create_workspace()
    kept, lost = hold_a_slot(peer), hold_a_slot(at(second, peer))
    second.kill()
    second.start()
    assert at(second, peer).await_result(lost)["error_code"] == "interrupted"
    listed = at(second, peer).get("/v1/runs").ok()["runs"]
    assert [(run["id"], run["status"]) for run in listed] == [(lost, "failed"), (kept, "running")]
    assert peer.run("cat README.md", workspace=workspace)["answer"] == "# Demo\n"


@pytest.mark.parametrize("options", [{}, {"setup": "echo ready; sleep 600"}], ids=["run", "setup"])
def test_no_host_lists_a_run_as_it_was_before_its_peer_was_told_more(first, second, options):
    def listed():
        return [run["status"] for run in at(second, peer).get("/v1/runs").ok()["runs"]]

    peer = first.invite()
    # A heartbeat may come at the right moment, but not each time.
    for _ in range(3):
        run = peer.start("echo ready; sleep 600", **options)
        assert any(event.data.get("text") == "ready\n" for event in peer.events(run))
        assert listed() == ["running"]
        peer.request("POST", f"/v1/runs/{run}/cancel").ok()
        assert listed() == ["cancelled"]
        assert peer.request("DELETE", f"/v1/runs/{run}").status == 204
        assert listed() == []


def test_no_host_lists_a_workspace_once_it_is_deleted(first, second):
    def listed():
        return [each["id"] for each in at(second, peer).get("/v1/workspaces").ok()["workspaces"]]

    peer = first.invite()
    for _ in range(3):
        workspace = peer.create_workspace()
        assert listed() == [workspace]
        assert peer.request("DELETE", f"/v1/workspaces/{workspace}").status == 204
        assert listed() == []


def test_paths_logins_and_toolchains_stay_on_their_machine(database, member, first):
    peer, second = first.invite(), member()
    share_stub(first, "finish('first')")
    (first.home / ".codex").mkdir()
    (first.home / ".codex/auth.json").write_text('{"tokens": {"access_token": "made-up-login"}}')
    share_stub(first, agent="codex", login=True)
    tools = first.folder / "tools"
    (tools / "bin").mkdir(parents=True)
    first.cli("policy", "--tool", tools, "--timeout", "77")
    assert first.cli_json("policy")["tools"] == [str(tools)]
    assert [second.cli_json("policy")[field] for field in ("tools", "timeout")] == [[], 77]
    for host, names in (first, ["claude", "codex", "shell"]), (second, ["claude", "shell"]):
        assert [share["name"] for share in host.cli_json("share")["shares"]] == names
    assert str(first.folder) not in database.sql("TABLE shares; TABLE settings")

    # It finds its own program, and has the pool's key.
    (second.folder / "bin").mkdir()
    program = Path(shutil.copy(first.folder / "stubs/claude", second.folder / "bin"))
    program.write_text(program.read_text().replace("first", "second"))
    second.env["PATH"] = f"{program.parent}:{second.env['PATH']}"
    assert ask(at(second.start(), peer), "Go.")["answer"] == "second"
    assert ask(peer, "Go.")["answer"] == "first"


def test_the_database_has_no_key_and_a_moved_one_is_not_used(database, first, second):
    peer = at(second, first.invite())
    with Model({"say": "Hello."}) as model, Model({"say": "Mine."}) as other:
        share_dime(first, model)
        wait_until(lambda: call(peer).status == 200)
        dump = database.dump()
        assert model.url in dump and "BEGIN CERTIFICATE" in dump
        assert not any(text in dump for text in (HOST_KEY, "PRIVATE KEY", SECRET, peer.token))
        files = [path for host in (first, second) for path in host.state.glob("*.*")]
        assert not any(HOST_KEY.encode() in path.read_bytes() for path in files)

        database.sql(f"UPDATE shares SET base_url = '{other.url}' WHERE name = 'anthropic'")
        database.sql("UPDATE guestroom SET revision = revision + 1")
        wait_until(lambda: call(peer).status == 403)
        assert not other.calls and "share it again" in second.output.read_text()


def test_the_password_and_the_secret_reach_no_child_or_list_of_processes(database, member):
    host = member()
    host.env["OTHER"] = "other-variable"
    host.cli("share", "shell")
    host.cli("policy", "trusted")
    peer = host.start("--database", database.url).invite()
    shown = peer.run("env")["answer"] + host.output.read_text() + host.cli("log").stdout
    shown += Path(f"/proc/{host.process.pid}/cmdline").read_text()
    if os.geteuid() == 0:
        shown += Path(f"/proc/{host.process.pid}/environ").read_text()
        assert "other-variable" in shown
    assert "--database" in shown and PASSWORD not in shown and SECRET not in shown


def test_a_wrong_url_is_refused_with_the_cause_and_without_its_password(database, member):
    host, url = member(), database.url
    for wrong, cause in {
        url.replace(PASSWORD, PASSWORD + "x"): "password authentication failed",
        url.replace(f"/{database.name}?", "/absent?"): '"absent" does not exist',
        f"{url}&port=1": "No such file",
        f"{url}&colour=red": "must be like",
        url.replace(PASSWORD, f"a@{PASSWORD}"): "%40",
        url.replace(PASSWORD, f"{PASSWORD}/a"): "%2F",
        url.replace(PASSWORD, f"{PASSWORD}%"): "%25",
        url.replace("postgres", "mysql", 1): "must be like",
    }.items():
        assert cause in refusal(host, "peers", "--database", wrong)
    assert "--database URL" in refusal(host, "migrate", url)
    assert not host.state.exists()
    host.cli("peers", "--database", url)


def test_a_missing_or_wrong_secret_is_refused(database, member):
    member().cli("invite", "ann", "--url", "pool.example:443")
    host, before = member(), database.dump()
    del host.env["GUESTROOM_SECRET"]
    assert "needs a secret" in refusal(host, "peers")
    for secret, cause in ("short", "32 characters"), (SECRET + "!", "not this pool's"):
        assert cause in refusal(host, "invite", "bob", "--secret-file", host.key_file(secret))
    assert "absent" in refusal(host, "peers", "--secret-file", "absent")
    assert database.dump() == before
    host.env["GUESTROOM_SECRET_FILE"] = str(host.key_file(SECRET + "\r"))
    assert "ann" in host.cli("peers").stdout


def test_a_database_of_something_else_is_refused_untouched(postgres, database, member):
    for table in "orders", "guestroom":
        database.sql(f"CREATE TABLE {table} (id INT); INSERT INTO {table} VALUES (1)")
        before = database.dump()
        assert f"something else, such as the table {table}" in refusal(member(), "peers")
        assert database.dump() == before
    database.sql("CREATE SCHEMA own")
    member().cli("peers", "--database", f"{database.url}&options=-csearch_path%3Down")
    latin = postgres.new_database("ENCODING LATIN1 TEMPLATE template0")
    assert "UTF8" in refusal(member(), "peers", "--database", latin.url)


def test_a_newer_schema_is_refused_untouched_also_by_a_running_host(database, member, first):
    peer = first.invite()
    database.sql("UPDATE guestroom SET format = 1000")
    wait_until(lambda: "newer guestroom" in first.output.read_text())
    before = database.dump()
    peer.post_run("true").refused(503, "no_database")
    assert member().cli_json("invite", "bob", check=False)["error"]["code"] == "newer_format"
    assert database.dump() == before


def test_a_folder_keeps_to_its_pool(postgres, member):
    host, empty = member(), postgres.new_database()
    host.cli("invite", "ann", "--url", "pool.example:443")
    assert "not in this database" in refusal(host, "peers", "--database", empty.url)
    assert "CREATE" not in empty.dump()
    del host.env["GUESTROOM_DATABASE"]
    assert "belongs to a pool" in refusal(host, "revoke", "ann")


def test_of_two_servers_with_copies_of_one_folder_the_first_says_so(member, first):
    peer, copy = first.invite(), member()
    shutil.copytree(first.state, copy.state, symlinks=True)
    assert at(copy.start(), peer).run("true")["status"] == "succeeded"
    wait_until(lambda: "copy of this state folder" in first.output.read_text())
    peer.post_run("true").refused(503, "no_database")


def test_libpq_is_loaded_only_for_a_pool(database, make_host):
    assert "libpq" not in subprocess.run(["ldd", PROGRAM], capture_output=True, text=True).stdout
    host = make_host(env={"GUESTROOM_DATABASE": ""})
    (host.folder / "libpq.so.5").write_text("not a library")
    host.env["LD_LIBRARY_PATH"] = str(host.folder)
    host.cli("peers")
    host.env |= database.env
    assert "install it with `apt install libpq5`" in refusal(host, "peers")


def test_the_database_has_each_column_of_a_hosts_own_tables(database, member):
    """Rows travel by their columns' names, so one that is missing would be dropped in silence."""
    host = member()
    host.cli("peers")
    del host.env["GUESTROOM_DATABASE"]
    own = {"host": {"revision"}, "peers": set(), "shares": {"path", "login"}}
    for table, kept in (own | {"usage": set(), "log": set()}).items():
        twin = "settings" if table == "host" else table
        pooled = database.sql(f"SELECT attname FROM pg_attribute WHERE attrelid='{twin}'::regclass")
        with host.sqlite() as file:
            columns = {row[1] for row in file.execute(f"PRAGMA table_info({table})")}
        assert columns - set(pooled.split()) == kept


@pytest.mark.concurrent
@pytest.mark.parametrize("flag, peer_count", [("dollars-per-day", 1), ("host-dollars-per-day", 3)])
def test_calls_on_two_hosts_pass_a_budget_by_less_than_one(first, second, flag, peer_count):
    with Model({"say": "Hello.", "delay": 0.03}) as model:
        share_dime(first, model)
        first.cli("limit", f"--{flag}", "0.65")
        peers = [first.invite(f"peer{i}") for i in range(peer_count)]
        callers = [at(host, peer) for peer in peers for host in (first, second)]
        with concurrent.futures.ThreadPoolExecutor(24) as pool:
            statuses = list(pool.map(lambda i: call(callers[i % len(callers)]).status, range(24)))
        assert sorted(statuses) == [200] * 7 + [429] * 17
        assert (second.cli_json("usage")["dollars"], len(model.calls)) == (0.7, 7)


@pytest.mark.concurrent
def test_a_peers_runs_are_counted_over_all_hosts(first, second):
    first.cli("limit", "--runs-at-once", "1", "--runs-per-day", "5")
    peer, other = first.invite(), at(second, first.invite("other"))
    held = hold_a_slot(peer)
    waiting = at(second, peer).start("true")
    assert other.run("true")["status"] == "succeeded"
    assert status(at(second, peer), waiting) == "queued"
    peer.request("POST", f"/v1/runs/{held}/cancel").ok()
    assert at(second, peer).await_result(waiting)["status"] == "succeeded"

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda host: at(host, peer).post_run("true"), [first, second] * 4)
    assert sorted(reply.status for reply in replies) == [200] * 3 + [429] * 5


@pytest.mark.long
def test_the_slots_and_reservations_of_a_dead_host_lapse(first, second):
    with Model({"say": "Hello.", "stall_after": 1}) as model:
        share_dime(first, model)
        first.cli("limit", "--runs-at-once", "1", "--dollars-per-day", "0.05")
        peer = first.invite()
        hold_a_slot(peer)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            pool.submit(call, peer)
            wait_until(lambda: model.calls)
            first.kill()
            peer = at(second, peer)
            run, later = peer.start("true"), pool.submit(call, peer)
            assert not concurrent.futures.wait([later], 1).done and len(model.calls) == 1
            assert status(peer, run) == "queued"
            model.release()
            assert later.result().status == 200
        assert peer.await_result(run)["status"] == "succeeded"
        call(peer).refused(429, "quota")


def test_a_certificate_of_the_operators_becomes_the_pools_unless_peers_pin_another(member):
    def serve_flags(host):
        made = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=pool"
        files = ["-keyout", host.folder / "key", "-out", host.folder / "cert"]
        subprocess.run(["openssl", *made.split(), *files], check=True, capture_output=True)
        return ["--cert", "cert", "--key", "key"]

    first, second = member(), member()
    first.start(*serve_flags(first))
    invitation = second.cli_json("invite", "ann", "--url", first.url)
    curl = ["curl", "-fsk", "--pinnedpubkey", invitation["pin"], f"{first.url}/healthz"]
    assert json.loads(subprocess.check_output(curl, env=first.env))["status"] == "ok"
    assert "pin another key" in refusal(second, "serve", *serve_flags(second))
