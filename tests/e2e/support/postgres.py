"""A PostgreSQL cluster of the test's own, which listens only on a socket in its folder."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from support.host import NOBODY
from support.waiting import wait_until

USER, PASSWORD = "pool", "password-of-the-database"
SECRET = "a pool's secret, which only the tests use"
SETTINGS = ["listen_addresses=", "fsync=off", "shared_buffers=16MB", "autovacuum=off"]


def find_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not found[-1]:
        pytest.skip("PostgreSQL is not installed")
    return Path(found[-1]).resolve().parent


class Database:
    def __init__(self, cluster, name):
        self.cluster, self.name = cluster, name
        self.url = f"postgres://{USER}:{PASSWORD}@/{name}?host={cluster.folder}"
        self.env = {"GUESTROOM_DATABASE": self.url, "GUESTROOM_SECRET": SECRET}

    def sql(self, text):
        """The rows, a line each, with | between columns."""
        options = ["-XAtq", "-v", "ON_ERROR_STOP=1"]
        return self.cluster.run("psql", *options, self.url, input=text).strip()

    def dump(self):
        lines = self.cluster.run("pg_dump", "--no-owner", self.url).splitlines(keepends=True)
        # These have a new random word each time.
        return "".join(x for x in lines if not x.startswith(("\\restrict", "\\unrestrict")))


class Postgres:
    """Use it in a `with`, which starts it. PostgreSQL refuses to run as root."""

    def __init__(self):
        self.programs = find_programs()
        self.folder = Path(tempfile.mkdtemp(prefix="guestroom-postgres-"))
        self.folder.chmod(0o755)
        self.data, self.output = self.folder / "data", self.folder / "server.out"
        self.options = {"cwd": self.folder, "env": {"LC_ALL": "C"}}
        if os.geteuid() == 0:
            os.chown(self.folder, NOBODY, NOBODY)
            self.options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        self.process = None

    def __enter__(self):
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        self.run("initdb", "-NU", USER, "-EUTF8", "-Amd5", "--pwfile=password", self.data)
        return self.start()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def run(self, program, *arguments, input=""):
        command = [self.programs / program, *arguments]
        done = subprocess.run(command, input=input, capture_output=True, text=True, **self.options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self):
        command = [self.programs / "postgres", "-D", self.data, "-k", self.folder]
        with self.output.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            settings = [f"--{setting}" for setting in SETTINGS]
            self.process = subprocess.Popen(command + settings, **streams, **self.options)

        def ready():
            assert self.process.poll() is None, self.output.read_text()
            return "ready to accept connections" in self.output.read_text()

        wait_until(ready, "PostgreSQL")
        return self

    def stop(self):
        """As in a crash: no connection is ended in good order."""
        if process := self.process:
            self.process = None
            process.send_signal(signal.SIGQUIT)
            process.wait(60)

    @contextlib.contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def frozen(self):
        """Connections stay open and new ones are taken, but nothing is answered."""
        first = self.process.pid
        os.kill(first, signal.SIGSTOP)
        listed = subprocess.run(["pgrep", "-P", str(first)], capture_output=True, text=True)
        children = [int(child) for child in listed.stdout.split()]
        try:
            for child in children:
                os.kill(child, signal.SIGSTOP)
            yield
        finally:
            for process in (*children, first):
                os.kill(process, signal.SIGCONT)

    def new_database(self, options=""):
        name = f"pool_{uuid.uuid4().hex}"
        Database(self, "postgres").sql(f"CREATE DATABASE {name} {options}")
        return Database(self, name)
