"""A real guestroom server on loopback, with a state folder of its own."""

import contextlib
import json
import os
import re
import signal
import sqlite3
import subprocess
import unittest
from pathlib import Path

from support.peer import Peer
from support.waiting import wait_until

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("GUESTROOM", ROOT / "build" / "guestroom")).resolve()
NOBODY = 65534


def clean_environment(home):
    """Nothing of the developer's own: no key, no proxy, no login."""
    kept = {k: v for k, v in os.environ.items() if k == "PATH" or k.endswith("SAN_OPTIONS")}
    return {**kept, "HOME": str(home), "LANG": "C.UTF-8"}


class Host:
    """`folder` holds `state`, the operator's `home` and the server's `output`."""

    def __init__(self, folder, env=None, user=None, program=PROGRAM, wrapper=()):
        self.folder, self.program, self.wrapper = Path(folder), program, list(wrapper)
        self.state, self.home = self.folder / "state", self.folder / "home"
        self.output = self.folder / "server.out"
        self.home.mkdir(parents=True, exist_ok=True)
        self.env = {
            **clean_environment(self.home),
            "GUESTROOM_HOME": str(self.state),
            **(env or {}),
        }
        self.identity = {} if user is None else {"user": user, "group": user, "extra_groups": []}
        if user is not None:
            for path in (self.folder, self.home):
                os.chown(path, user, user)
        self.process = self.url = self.database = None

    def cli(self, *arguments, check=True, input=""):
        command = [*self.wrapper, self.program, *map(str, arguments)]
        options = {"env": self.env, "cwd": self.folder, "timeout": 120, **self.identity}
        done = subprocess.run(command, input=input, capture_output=True, text=True, **options)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def cli_json(self, *arguments, check=True):
        return json.loads(self.cli(*arguments, "--json", check=check).stdout)

    def start(self, *arguments, admin="off"):
        """After a stop, it listens on the same port again."""
        address = self.url.removeprefix("https://") if self.url else "127.0.0.1:0"
        command = [*self.wrapper, self.program, "serve", "--listen", address, "--admin", admin]
        with self.output.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            options = {"env": self.env, "cwd": self.folder, **streams, **self.identity}
            self.process = subprocess.Popen([*command, *map(str, arguments)], **options)

        def announced():
            assert self.process.poll() is None, self.output.read_text()
            return re.search(r"listening on (https://\S+)\n", self.output.read_text())

        self.url = wait_until(announced, "the server")[1]
        return self

    def stop(self):
        """A second signal cuts the drain short. A sanitizer's report fails the test here."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            self.process.send_signal(signal.SIGINT)
        if process := self.process:
            self.process = None
            try:
                assert process.wait(60) == 0, self.output.read_text()
            finally:
                process.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def invite(self, name="guest"):
        return Peer(self, name, self.cli_json("invite", name, "--url", self.url))

    def key_file(self, key):
        path = self.folder / "key.txt"
        path.write_text(key + "\n")
        return path

    def sqlite(self, **options):
        """Its guestroom.db. A test that looks there for settings can't be run on a pool."""
        if self.database:
            raise unittest.SkipTest("it opens the SQLite file itself")
        return contextlib.closing(sqlite3.connect(self.state / "guestroom.db", **options))

    def leftovers(self):
        """What runs and uploads in progress have on disk."""
        return sorted(self.state.glob("rooms/*"))

    def await_tidy(self):
        wait_until(lambda: not self.leftovers(), "the leftovers to go")
