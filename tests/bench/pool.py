"""How runs a minute grow with a pool's hosts, when the agents mostly wait."""

import collections
import time
from concurrent.futures import ThreadPoolExecutor

from support.pool import Pool
from support.postgres import Postgres

PEERS, AGENT_SECONDS, SECONDS = 32, 3, 45


def keep_running(client, until):
    """The runs that ended in time. Each is a new conversation, with one edit that is applied."""
    runs = []
    while True:
        result = client.run(f"sleep {AGENT_SECONDS}; echo edited >>edited", "--apply")
        assert result["status"] == "succeeded"
        assert client.tree()["edited"] == b"edited\n" * (len(runs) + 1)
        if time.monotonic() > until:
            return runs
        runs.append(result["id"])


def measure(options):
    alone = None
    with Postgres() as postgres:
        for count in (1, 2, 3, 6):
            with Pool(postgres.new_database(), count) as pool, ThreadPoolExecutor(PEERS) as threads:
                peers = [pool.invite(f"peer-{number}") for number in range(PEERS)]
                clients = [pool.client_of(peer, {"edited": ""}) for peer in peers]
                until = time.monotonic() + SECONDS
                runs = sum(threads.map(keep_running, clients, [until] * PEERS), [])
                by_host = collections.Counter(map(pool.holder, runs))
                slots = sum(row["runs_at_once"] for row in pool.rows())
            alone = alone or len(runs)
            yield {
                "hosts": count,
                "runs a minute": round(len(runs) * 60 / SECONDS),
                "against one host": f"**{len(runs) / alone:.1f} ×**",
                "if no place were ever idle": slots * 60 // AGENT_SECONDS,
                "runs by host": ", ".join(str(by_host[host]) for host in pool.hosts),
            }
