"""Kills a busy server at random moments, and checks after each restart that nothing was lost."""

import collections
import contextlib
import http.client
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

from bench.stage import running_host
from support.trees import tar_of
from support.waiting import processes_with, wait_until

PROJECT = {f"src/{n}.txt": f"{n}\n" * 500 for n in range(100)}


class Witness:
    """A peer that keeps the host busy and remembers all that it was told."""

    def __init__(self, peer, child):
        self.peer, self.child = peer, child
        self.results, self.workspace, self.checked = {}, None, set()

    def work_until_cut_off(self, dice):
        with contextlib.suppress(OSError, http.client.HTTPException):
            while True:
                mark = f"mark-{dice.random()}"
                script = f"{self.child} & sleep {dice.random() / 20:.3f}; echo {mark} | tee f"
                where = {"workspace": self.whole_workspace()} if dice.random() < 0.5 else {}
                result = self.peer.run(script, PROJECT, **where)
                assert result["status"] == "succeeded" and result["answer"] == f"{mark}\n", result
                assert [change["path"] for change in result["changes"]] == ["f"], result
                self.results[result["id"]] = result

    def whole_workspace(self):
        self.workspace = self.workspace or self.peer.create_workspace(PROJECT)
        path = f"/v1/workspaces/{self.workspace}"
        if self.peer.get(path).ok()["version"] == 0:
            self.peer.request("PUT", path, tar_of(PROJECT)).ok()
        return self.workspace

    def check(self, tally, again=False):
        runs = {run["id"] for run in self.peer.get("/v1/runs?limit=10000").ok()["runs"]}
        assert runs >= self.results.keys() | self.checked
        assert self.peer.get("/v1/host").ok()["usage"]["runs"] <= len(runs)
        for run in runs if again else runs - self.checked:
            result = self.peer.get(f"/v1/runs/{run}").ok()
            assert result == self.results.setdefault(run, result)
            assert result["error_code"] in (None, "interrupted"), result
            assert self.peer.get(f"/v1/runs/{run}/patch").body.decode() == result["patch"]
            assert list(self.peer.events(run))[-1].data == result
            tally[result["status"]] += run not in self.checked
        self.checked = runs


def kill_while_busy(host, witnesses, dice):
    with ThreadPoolExecutor(len(witnesses)) as pool:
        work = [pool.submit(w.work_until_cut_off, random.Random(dice.random())) for w in witnesses]
        time.sleep(dice.uniform(0, 0.4))
        host.kill()
        for each in work:
            each.result()


def run(options):
    dice, tally = random.Random(1), collections.Counter()
    with running_host() as host:
        child = f"sleep 600.{host.process.pid}"
        witnesses = [Witness(host.invite(f"peer-{number}"), child) for number in range(4)]
        for kill in range(options.kills):
            host.cli("policy", dice.choice(["balanced", "trusted"]), "--timeout", 1000 + kill)
            kill_while_busy(host, witnesses, dice)
            wait_until(lambda: not processes_with(child), "the agents to end", seconds=5)
            host.start()
            assert host.leftovers() == []
            assert witnesses[0].peer.get("/v1/host").ok()["policy"]["timeout"] == 1000 + kill
            for witness in witnesses:
                witness.check(tally, again=kill == options.kills - 1)
            assert len(list(host.state.glob("results/*"))) == tally.total()
        with contextlib.closing(sqlite3.connect(host.state / "guestroom.db")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    yield {
        "kills": options.kills,
        "results found whole": f"{tally['succeeded']:,}",
        "runs reported as interrupted": f"{tally['failed']:,}",
    }
