"""A peer's command on a pseudo-terminal, and in tmux where the screen itself matters."""

import contextlib
import fcntl
import os
import pty
import re
import select
import shlex
import struct
import subprocess
import termios
import time

from support.host import PROGRAM
from support.waiting import wait_until

CTRL_C, CTRL_D, UP, ALT_ENTER = "\x03", "\x04", "\x1b[A", "\x1b\r"
ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z@]|\r")


def pasted(text):
    return "\x1b[200~" + text.replace("\n", "\r") + "\x1b[201~"


class Terminal:
    def __init__(self, client, *arguments, env=None):
        self.ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 200, 0, 0))
        self.found, self.raw, self.seen = self.settings(), b"", 0
        self.process = client.start(
            *arguments,
            env={"TERM": "xterm", **(env or {})},
            # A shell has its background jobs ignore SIGQUIT, and the tests may be one.
            wrapper=["env", "--default-signal", "setsid", "--ctty"],
            **dict.fromkeys(["stdin", "stdout", "stderr"], self.theirs),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)

    def settings(self):
        return termios.tcgetattr(self.theirs)

    def _read(self, seconds):
        while select.select([self.ours], [], [], seconds)[0]:
            self.raw += os.read(self.ours, 65536)
            seconds = 0

    @property
    def shown(self):
        """Without styles, and without the lines that were erased."""
        lines = [line.rpartition(b"\r\x1b[K")[2] for line in self.raw.split(b"\n")]
        return ESCAPES.sub(b"", b"\n".join(lines)).decode(errors="replace")

    def _await(self, condition, what):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, f"no {what} in:\n{self.shown}"
            self._read(0.05)

    def await_prompt(self, prompt="> "):
        self._await(lambda: self.shown.endswith("\n" + prompt), "prompt")

    def expect(self, text):
        """Wait for it, and return what was shown between the last such text and this one."""
        self._await(lambda: text in self.shown[self.seen :], repr(text))
        at = self.shown.index(text, self.seen)
        between, self.seen = self.shown[self.seen : at], at + len(text)
        return between

    def press(self, keys):
        data = keys.encode()
        while data:
            data = data[os.write(self.ours, data[:1024]) :]
            self._read(0)

    def enter(self, text, then=None):
        self.press(text + "\r")
        return then and self.expect(then)

    def turn(self, text):
        return self.enter(text, "Succeeded after")

    def command(self, text, then):
        """The terminal is a command's own until the prompt is back."""
        shown = self.enter(text, then)
        self.await_prompt()
        return shown

    def wait(self):
        self._await(lambda: self.process.poll() is not None, "exit")
        self._read(0)
        assert "Sanitizer" not in self.shown, self.shown
        return self.process.returncode


@contextlib.contextmanager
def chatting(client, *arguments, **options):
    with Terminal(client, "chat", *arguments, **options) as terminal:
        terminal.greeting = terminal.expect("Ctrl-D leaves.")
        terminal.await_prompt()
        yield terminal


class Tmux:
    """A server of its own, with one window that runs a shell in the client's project."""

    def __init__(self, client, columns, rows):
        self.command = ["tmux", "-u", "-f", os.devnull, "-S", client.folder / "tmux"]
        self.env = client.env | {"PS1": "$ ", "LC_ALL": "C.UTF-8"}
        self.env["PATH"] = f"{os.path.dirname(PROGRAM)}:{self.env['PATH']}"
        shell = f"PS1={shlex.quote('$ ')} exec bash --norc"
        self("new-session", "-d", f"-x{columns}", f"-y{rows}", "-c", client.project, shell)

    def __call__(self, *arguments):
        done = subprocess.run([*self.command, *arguments], env=self.env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self("kill-server")

    def type(self, text, *keys):
        self("send-keys", "-l", "--", text)
        if keys:
            self("send-keys", *keys)

    def screen(self):
        return self("capture-pane", "-p", "-J", "-S-")

    def expect(self, text, times=1):
        try:
            wait_until(lambda: self.screen().count(text) >= times, repr(text))
        except Exception as failure:
            raise AssertionError(self.screen()) from failure
        return self.screen()
