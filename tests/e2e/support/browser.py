"""A real Chromium, with Playwright's own method names: `page.getByText("Save").click()`."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.host import ROOT, clean_environment

# These only narrow a chain down; any other call sends it to the browser.
LOCATORS = {"locator", "getByRole", "getByLabel", "getByText", "filter", "first", "last"}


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


class Browser:
    def __init__(self, home):
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        if not chromium:
            pytest.skip("there is no chromium on PATH")
        if not shutil.which("node") or not (ROOT / "tests/node_modules/playwright-core").exists():
            pytest.skip("playwright-core is missing; run scripts/install-test-tools")
        command = ["node", Path(__file__).with_suffix(".mjs"), chromium]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, env=clean_environment(home), **pipes)
        self.root = Chain(self, [])

    def send(self, steps):
        print(json.dumps(steps), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply.get("value")

    def open(self, host, **options):
        """Sign in to the host's page, in a new profile."""
        self.root.open(options)
        self.root.page.goto(host.cli_json("settings")["url"])
        self.root.page.shows("Share Models")
        return self.root.page

    def requests(self):
        return self.send([["requests"]])

    def faults(self):
        """Uncaught errors, and whatever the content security policy refused."""
        return self.send([["faults"]])

    def close(self):
        self.process.communicate(timeout=60)
