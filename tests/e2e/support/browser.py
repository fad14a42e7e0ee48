"""A real Chromium or Firefox, with Playwright's own method names: `page.getByText("Save").click()`.

Where it can, the browser runs in a network namespace of its own, whose one way out is a link to the
settings page of the host under test.
"""

import contextlib
import json
import shutil
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support.host import ROOT, clean_environment
from support.link import Link
from support.offline import leave_the_network
from support.waiting import wait_until

PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}

# These only narrow a chain down; any other call sends it to the browser.
LOCATORS = {"locator", "getByRole", "getByLabel", "getByText", "filter", "first", "last", "nth"}


class Chain:
    """Keyword arguments become the call's last argument, its options."""

    def __init__(self, browser, steps):
        self.browser, self.steps = browser, steps

    def __getattr__(self, name):
        return Chain(self.browser, [*self.steps, [name]])

    def __call__(self, *arguments, **options):
        *before, [name] = self.steps
        steps = [*before, [name, [*arguments, *([options] if options else [])]]]
        return Chain(self.browser, steps) if name in LOCATORS else self.browser.send(steps)

    def button(self, name):
        return self.getByRole("button", name=name, exact=True)

    def switch(self, name):
        return self.getByRole("switch", name=name, exact=True)

    def field(self, label):
        return self.getByRole("textbox", name=label, exact=True)

    def dialog(self, title):
        return self.getByRole("dialog", name=title)

    def preset(self, title):
        return self.locator(f".preset:has(strong:text-is('{title}'))")

    def shows(self, text):
        """Wait until the text can be seen."""
        self.getByText(text).filter(visible=True).first().waitFor()

    def await_state(self, state, value):
        wait_until(lambda: self.getAttribute(f"aria-{state}") == value, f"{state}={value}")

    def await_no_dialog(self):
        self.getByRole("dialog").first().waitFor(state="detached")

    def remarks(self):
        """What is said under this field."""
        return self.locator("xpath=../../*[@class='remarks']")


def start_offline(command, **options):
    """Return the process, and a socket that listens on its loopback."""
    ours, theirs = socket.socketpair()

    def leave():
        with contextlib.suppress(OSError, AttributeError):
            leave_the_network()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            socket.send_fds(theirs, [b"."], [listener.fileno()])

    with ours, theirs:
        process = subprocess.Popen(command, preexec_fn=leave, **options)
        return process, socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])


class Browser:
    def __init__(self, kind, home):
        program = next(filter(None, map(shutil.which, PROGRAMS[kind])), None)
        if not program:
            pytest.skip(f"there is no {kind} on PATH")
        if not shutil.which("node") or not (ROOT / "tests/node_modules/playwright-core").exists():
            pytest.skip("playwright-core is missing; run scripts/install-test-tools")
        command = ["node", Path(__file__).with_suffix(".mjs"), kind, program]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process, listener = start_offline(command, env=clean_environment(home), **pipes)
        self.origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.link = Link(self.origin, listener).__enter__()
        self.root = Chain(self, [])

    def send(self, steps):
        print(json.dumps(steps), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply.get("value")

    def sign_in_link(self, host):
        url = urlsplit(host.cli_json("settings")["url"])
        self.link.target = (url.hostname, url.port)
        return f"{self.origin}/#{url.fragment}"

    def open(self, host):
        self.root.open(self.sign_in_link(host))
        self.root.page.shows("Share Models")
        return self.root.page

    def leave(self):
        self.link.passes = None
        self.root.leave()
        self.link.cut()

    def requests(self):
        return self.send([["requests"]])

    def faults(self):
        """Uncaught errors, and whatever the content security policy refused."""
        return self.send([["faults"]])

    def close(self):
        self.process.communicate(timeout=60)
        self.link.__exit__()
