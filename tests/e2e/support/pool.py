"""Real hosts on one PostgreSQL, behind the real HAProxy with the configuration that is shipped."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support.client import Client
from support.host import ROOT, Host
from support.peer import Peer
from support.waiting import wait_until

CONFIGURATION = ROOT / "packaging/pool"


class Pool(contextlib.ExitStack):
    """`url` is HAProxy's. `operator` is a machine that serves nothing."""

    def __init__(self, database, count):
        super().__init__()
        self.database, self.count, self.hosts = database, count, []
        self.haproxy = shutil.which("haproxy", path=os.environ["PATH"] + ":/usr/sbin")
        if not self.haproxy:
            pytest.skip("HAProxy is missing; run scripts/install-packages test")

    def __enter__(self):
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="guestroom-")).resolve()
            self.callback(subprocess.run, ["rm", "-rf", self.folder])
            self.operator = Host(self.folder / "operator", env=self.database.env)
            self.operator.cli("share", "shell")
            for _ in range(self.count):
                self.add_host().start()
            self._start_haproxy()
            self.operator.cli("pool", "url", self.url)
            self.await_states(*["ready"] * self.count)
        except BaseException:
            self.close()
            raise
        return self

    def add_host(self):
        host = Host(self.folder / f"host{len(self.hosts) + 1}", env=self.database.env)
        self.callback(host.stop)
        self.hosts.append(host)
        return host

    def _start_haproxy(self):
        key, listed = self.folder / "key.pem", self.folder / "hosts.cfg"
        self.log = self.folder / "haproxy.log"
        self.operator.cli("pool", "key", key)
        servers = [f" server host{n} {h.url[8:]}\n" for n, h in enumerate(self.hosts, 1)]
        example = (CONFIGURATION / "hosts.cfg").read_text()
        listed.write_text(re.sub(r"( +server .*\n)+", "".join(servers), example))
        with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
            self.url = f"https://127.0.0.1:{listener.getsockname()[1]}"
            env = {"POOL_LISTEN": f"fd@{listener.fileno()}", "POOL_KEY": str(key)}
            command = [self.haproxy, "-n", "1000", "-f", CONFIGURATION / "haproxy.cfg"]
            with self.log.open("w") as log:
                options = {"stdout": log, "stderr": log, "pass_fds": [listener.fileno()]}
                process = subprocess.Popen([*command, "-f", listed], env=env, **options)
        self.callback(process.wait)
        self.callback(process.kill)

    def rows(self):
        """What `pool` says of each host, in the order of `hosts`."""
        rows = {row["url"]: row for row in self.operator.cli_json("pool")["hosts"]}
        return [rows.get(host.url, {}) for host in self.hosts]

    def await_states(self, *states):
        def holds():
            return tuple(row.get("state") for row in self.rows()) == states or time.sleep(0.2)

        wait_until(holds, str(states))

    def is_taken_out(self, host):
        name = f"ready/host{self.hosts.index(host) + 1}"
        return re.findall(rf"Server {name} is (\w+)", self.log.read_text())[-1:] == ["DOWN"]

    def await_taken_out(self, host):
        wait_until(lambda: self.is_taken_out(host), "HAProxy to take the host out")

    def invite(self, name="guest"):
        invitation = self.operator.cli_json("invite", name)
        peer = Peer(self, name, invitation)
        for host in self.hosts:
            wait_until(lambda: not host.process or at(host, peer).get("/v1/runs").status == 200)
        return peer

    def client_of(self, peer, tree):
        client = Client(self.folder / "peers" / peer.name).join(peer.invite)
        client.write(tree)
        return client

    def holder(self, run_id):
        (host,) = [host for host in self.hosts if (host.state / "results" / run_id).exists()]
        return host


def at(host, peer):
    """The same peer, calling one host directly."""
    return Peer(host, peer.name, vars(peer))
