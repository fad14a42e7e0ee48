"""Many peers take turns through HAProxy while a host is killed and the database restarts."""

import collections
import contextlib
import http.client
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.jails import linux_only
from support.model import Model
from support.pool import Pool, at
from support.postgres import Postgres
from support.stubs import share_stub
from support.waiting import wait_until

pytestmark = [linux_only, pytest.mark.slow]

CALL_CENTS = 10
# Each turn adds a line that says whose project it saw, and how long the file was.
AGENT = """
    import urllib.request
    name, lines = Path("name").read_text(), Path("turns").read_text().splitlines()
    with open("turns", "a") as turns:
        print(name, prompt.split()[-1], len(lines), file=turns)
    message = {"role": "user", "content": name.ljust(400)}
    body = json.dumps({"model": "dime", "max_tokens": 20, "messages": [message]}).encode()
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
    urllib.request.urlopen(urllib.request.Request(url, body, headers)).read()
    finish()
"""


class Worker:
    """A peer with the real client, who goes on with one conversation whatever happens."""

    def __init__(self, pool, name):
        self.peer = pool.invite(name)
        self.client = pool.client_of(self.peer, {"name": name, "turns": ""})
        # By turn: its result, or its error where the client got no result.
        self.outcomes = []

    def take_turn(self):
        number = len(self.outcomes)
        options = ["--continue", "--json", *["--apply"] * (number % 2)]
        with self.client.start("run", "claude", f"turn {number}", *options) as process:
            self.outcomes.append(json.loads(process.communicate(timeout=400)[0]))
        return self.outcomes[-1].get("status") == "succeeded"

    def check_project(self):
        with self.client.start("apply") as process:
            process.communicate()
        tree = self.client.tree()
        assert set(tree) == {"name", "turns"}
        lines = [line.split() for line in tree["turns"].decode().splitlines()]
        assert [(name, int(length)) for name, _, length in lines] == [
            (self.peer.name, length) for length in range(len(lines))
        ]
        applied = [int(turn) for _, turn, _ in lines]
        returned = {n for n, outcome in enumerate(self.outcomes) if outcome.get("changes")}
        unknown = {n for n, outcome in enumerate(self.outcomes) if "status" not in outcome}
        assert applied == sorted(set(applied)) and returned <= set(applied) <= returned | unknown


def relay(peer):
    message = {"role": "user", "content": peer.name.ljust(400)}
    body = {"model": "dime", "max_tokens": 20, "messages": [message]}
    return peer.request("POST", "/v1/providers/anthropic/v1/messages", body)


def knock(pool, peer, run_id, workspace):
    """The statuses that the peer gets, at HAProxy and at each host."""
    statuses = set()
    for door in (peer, *(at(host, peer) for host in pool.hosts)):
        with contextlib.suppress(OSError, http.client.HTTPException):
            statuses.add(door.get(f"/v1/runs/{run_id}/edits").status)
            statuses.add(door.post_run("true", workspace=workspace).status)
            statuses.add(relay(door).status)
    return statuses


@pytest.mark.parametrize("count", [4, pytest.param(64, marks=pytest.mark.long)])
def test_a_killed_host_and_a_database_restart_spoil_no_edit_budget_or_revocation(count):
    budget_calls = 12
    with (
        Postgres() as postgres,
        Pool(postgres.new_database(), 3) as pool,
        Model({"say": "Hello.", "delay": 0.3}) as model,
        ThreadPoolExecutor(count + 1) as threads,
    ):
        operator = pool.operator
        for host in pool.hosts:
            share_stub(host, AGENT)
        for name in ("claude", "anthropic"):
            model.share(pool.hosts[0], name)
        operator.cli("price", "dime", "--input", "500", "--output", "2500")
        operator.cli("limit", "--dollars-per-day", f"${budget_calls * CALL_CENTS / 100:.2f}")
        workers = [Worker(pool, f"peer-{number}") for number in range(count)]

        revoked = pool.invite("revoked")
        workspace = revoked.create_workspace()
        kept = revoked.run("touch new", workspace=workspace)["id"]
        assert knock(pool, revoked, kept, workspace) == {200}
        operator.cli("revoke", "revoked")
        wait_until(lambda: knock(pool, revoked, kept, workspace) == {401})

        calm = threading.Event()

        def keep_knocking():
            statuses = set()
            while not calm.is_set():
                statuses |= knock(pool, revoked, kept, workspace)
                time.sleep(0.5)
            return statuses

        def work(worker):
            """To the end of the trouble, and then until a turn succeeds."""
            while not calm.is_set():
                # Part of each budget is left for after the trouble.
                if sum("status" in each for each in worker.outcomes) > 6 or not worker.take_turn():
                    time.sleep(1)
            assert worker.take_turn() or worker.take_turn(), worker.outcomes[-2:]

        def await_call_from(hosts):
            """Return a host whose agent is waiting for the model just now."""
            seen = len(model.calls)

            def busy():
                calls = model.calls[seen:]
                return calls and next((host for host in hosts if host.leftovers()), None)

            return wait_until(busy, "a model call", 120)

        knocking = threads.submit(keep_knocking)
        try:
            working = [threads.submit(work, worker) for worker in workers]
            wait_until(lambda: all(worker.outcomes for worker in workers), "first turns", 300)
            victim = await_call_from(pool.hosts)
            victim.kill()
            with postgres.stopped():
                time.sleep(1)
            place = pool.hosts.index(victim)
            wait_until(
                lambda: time.sleep(0.5) or pool.rows()[place]["state"] == "silent", seconds=60
            )
        finally:
            calm.set()
        for each in working:
            each.result()
        assert 401 in knocking.result() and min(knocking.result()) == 401

        for worker in workers:
            worker.check_project()
        codes = collections.Counter(
            o["error_code"] if "status" in o else o["error"]["code"]
            for w in workers
            for o in w.outcomes
        )
        assert codes["interrupted"] > 0 or count < 64, codes

        # With the dead host back, each peer spends what is left at all hosts at once.
        victim.start()
        assert knock(pool, revoked, kept, workspace) == {401}

        def spend(door):
            while (reply := relay(door)).status == 200:
                pass
            reply.refused(429, "quota")

        list(threads.map(spend, [at(host, w.peer) for w in workers for host in pool.hosts]))
        calls = collections.Counter(c.body["messages"][0]["content"].strip() for c in model.calls)
        # The budget is a whole number of calls, so only the killed host's one call can pass it.
        assert all(0 <= calls[w.peer.name] - budget_calls + 1 <= 2 for w in workers), calls
        print(f"{count} peers: {dict(codes)}; calls by peer {collections.Counter(calls.values())}")
