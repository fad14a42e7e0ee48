"""A peer who uses the guestroom program, with a home, a state folder and a project of their own."""

import fcntl
import json
import os
import pty
import struct
import subprocess
import termios
import uuid
from pathlib import Path

from support.host import PROGRAM, clean_environment
from support.trees import read_tree, write_tree


class Process(subprocess.Popen):
    """A test that fails must not wait for ever for a command that waits for the test."""

    def __exit__(self, kind, *rest):
        if kind:
            self.kill()
        super().__exit__(kind, *rest)


class Client:
    def __init__(self, folder, program=PROGRAM):
        self.folder, self.program = Path(folder).resolve(), program
        self.home, self.state = self.folder / "home", self.folder / "state"
        self.project = write_tree(self.folder / "project", {})
        self.home.mkdir()
        self.env = {**clean_environment(self.home), "GUESTROOM_HOME": str(self.state)}

    def start(self, *arguments, env=None, cwd=None, wrapper=(), **streams):
        pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
        options = {"env": self.env | (env or {}), "cwd": cwd or self.project, **pipes, **streams}
        return Process([*wrapper, self.program, *arguments], **options)

    def cli(self, *arguments, code=0, input=b"", **options):
        """Check the exit code. The result has `stdout`, `stderr`, and both as text in `said`."""
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=120)
            finally:
                process.kill()
        done = subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)
        done.said = (stdout + stderr).decode(errors="replace")
        assert done.returncode == code and "Sanitizer" not in done.said, done.said
        return done

    def json(self, command, *arguments, **options):
        return json.loads(self.cli(command, "--json", *arguments, **options).stdout)

    def on_terminal(self, *arguments, env=None):
        """Return all that the command writes to a terminal."""
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 200, 0, 0))
        env, shown = {"TERM": "xterm", **(env or {})}, b""
        with self.start(*arguments, env=env, stdout=theirs, stderr=theirs), open(ours, "rb") as tty:
            os.close(theirs)
            try:
                while piece := tty.read1():
                    shown += piece
            except OSError:
                pass  # Linux's way to say that the other end is closed.
        return shown

    def join(self, invite, *arguments):
        self.cli("join", invite, *arguments)
        return self

    def run(self, script, *arguments, **options):
        """Run the shell agent and return the JSON result."""
        return self.json("run", "shell", script, *arguments, **options)

    def write(self, tree):
        write_tree(self.project, tree)

    def tree(self):
        return read_tree(self.project)

    def would_send(self, *arguments, **options):
        listing = self.json("run", "--dry-run", *arguments, **options)
        return {file["path"] for file in listing["files"]}

    def git(self, *arguments, cwd=None):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        options = {"cwd": cwd or self.project, "env": self.env, "capture_output": True}
        return subprocess.run(["git", *identity, *arguments], check=True, **options).stdout

    def memory(self):
        """The folder in which the project's runs and cache are kept."""
        (folder,) = self.state.glob("client/projects/*")
        return folder


def await_line(stream, text):
    assert any(text.encode() in line for line in stream), f"the output ended without {text}"


class Pause:
    """As part of a shell agent's script, it says "ready" and waits until the test ends it."""

    def __init__(self, host):
        self.host, self.name = host, uuid.uuid4().hex

    def __str__(self):
        return f"touch {self.name}; echo ready; while [ -e {self.name} ]; do sleep 0.02; done"

    def end(self):
        next(self.host.state.glob(f"workspaces/*/*/{self.name}")).unlink()


def paths(items):
    return [item["path"] for item in items]
