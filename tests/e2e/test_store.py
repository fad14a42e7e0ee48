"""The host's store under several writers and readers."""

import concurrent.futures
import os
import secrets
import subprocess

import pytest

from support.admin import Admin, sharing_shell
from support.model import Model
from support.stubs import KEY, PRELUDE, share_stub, write_program
from support.waiting import processes_with, wait_until

CHAT = "/v1/providers/openai/chat/completions"
CALL = {"model": "mock-model", "messages": [{"role": "user", "content": "Hi"}]}


@pytest.fixture
def host(make_host):
    return sharing_shell(make_host)


def database(host):
    return host.sqlite(isolation_level=None)


def stored_share(host, name):
    with database(host) as db:
        return db.execute("SELECT enabled, key FROM shares WHERE name = ?", [name]).fetchone()


def at_once(host, commands):
    with concurrent.futures.ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(lambda command: host.cli(*command), commands))


@pytest.mark.concurrent
def test_commands_at_once_lose_no_allowed_host(host):
    names = [f"h{number}.example" for number in range(20)]
    at_once(host, [("policy", "--allow-host", name) for name in names])
    assert sorted(host.cli_json("policy")["allowed_hosts"]) == sorted(names)
    at_once(host, [("policy", "--remove-host", name) for name in names[1:]])
    assert host.cli_json("policy")["allowed_hosts"] == names[:1]


@pytest.mark.concurrent
def test_changing_a_providers_models_never_brings_its_old_key_back(host):
    host.cli("share", "openai", "--key-file", host.key_file("sk-made-up-old-key"))
    others = [("share", "openai", "--models", f"m{number}") for number in range(10)]
    at_once(host, [*others, ("share", "openai", "--key-file", host.key_file(KEY)), *others])
    assert stored_share(host, "openai") == (1, KEY)


@pytest.mark.parametrize(
    "meanwhile, status, left",
    [
        (lambda admin: None, 200, (1, KEY)),
        (lambda admin: admin.request("DELETE", "/api/shares/claude").ok(), 409, None),
        (lambda admin: admin.post("shares/claude/pause").ok(), 409, (0, KEY)),
        (lambda admin: admin.post("shares", name="claude", key="sk-new").ok(), 409, (1, "sk-new")),
    ],
    ids=["nothing", "removed", "switched off", "changed"],
)
def test_a_trial_start_undoes_nothing_that_was_done_meanwhile(host, meanwhile, status, left):
    share_stub(host)
    marker = f"trial-{secrets.token_hex(8)}"
    waiting = f"os.system('sh -c \"sleep 100; :\" {marker}')\n    print("
    slow = write_program(host.folder / "slow" / "claude", PRELUDE.replace("print(", waiting, 1))
    admin = Admin(host)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        reply = pool.submit(admin.post, "shares", name="claude", path=str(slow), warned=True)
        waiters = wait_until(lambda: processes_with(f"^sh -c sleep.*{marker}"), "the trial start")
        meanwhile(admin)
        os.kill(waiters[0], 9)
        assert reply.result().status == status, reply.result().body
    assert stored_share(host, "claude") == left


def is_on_disk(host, key):
    # In another process, since closing a file here would drop this one's SQLite locks on it.
    files = sorted(host.state.glob("guestroom.db*"))
    return subprocess.run(["grep", "-qaF", key, *files]).returncode == 0


def test_a_reader_of_the_database_delays_nobody_and_the_scrub_follows_it(host, peer):
    host.cli("share", "openai", "--key-file", host.key_file(KEY))
    admin = Admin(host)
    with database(host) as db:
        db.execute("BEGIN")
        db.execute("SELECT * FROM host").fetchall()
        # Waiting for the reader takes ten seconds each time, which is far past the deadline.
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            for count in range(101, 111):
                pool.submit(host.cli, "limit", "--runs-per-day", count)
                last = pool.submit(admin.post, "limits", change={"runs_per_day": count})
            try:
                wait_until(last.done, "the changes")
            finally:
                pool.shutdown(cancel_futures=True)
        assert host.cli_json("limit")["runs_per_day"] == 110
        host.cli("unshare", "openai")
        assert peer.run("true")["status"] == "succeeded"
        assert is_on_disk(host, KEY)
        db.execute("COMMIT")
        wait_until(lambda: not is_on_disk(host, KEY), "the scrub")


def test_a_stream_outlasts_a_store_that_cannot_be_read(host, peer):
    with Model({"say": "Hello.", "stall_after": 1}) as model, database(host) as db:
        model.share(host, "openai")
        with peer.open("POST", CHAT, CALL | {"stream": True}) as response:
            db.executescript(
                "BEGIN; ALTER TABLE shares RENAME TO away;"
                "UPDATE host SET revision = revision + 1; COMMIT"
            )
            peer.request("POST", CHAT, CALL).refused(500, "system")
            model.release()
            assert b"[DONE]" in response.read()
