"""A host, and a peer with the real client, in a folder that goes afterwards."""

import contextlib
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from support.host import PROGRAM, Host, clean_environment

EDIT = "echo edited >> edited-by-agent.txt"


def timed(command, **options):
    """Seconds from the process's start to its exit."""
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, **options)
    seconds = time.perf_counter() - start
    assert done.returncode == 0, (command, done.stdout, done.stderr)
    return seconds


def median_ms(samples):
    return f"{statistics.median(samples) * 1000:,.1f} ms".replace(".0 ", " ")


def times_faster(ours, theirs):
    return f"**{statistics.median(theirs) / statistics.median(ours):.1f} ×**"


def status_megabytes(host, field):
    status = Path(f"/proc/{host.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


@contextlib.contextmanager
def running_host(admin="off", program=PROGRAM):
    with tempfile.TemporaryDirectory(prefix="guestroom-bench-") as folder:
        host = Host(folder, program=program).start(admin=admin)
        try:
            host.cli("share", "shell")
            yield host
        finally:
            host.stop()


class Client:
    """Each has a cache of its own, so its first turn sends everything."""

    def __init__(self, host, url=None):
        home = Path(tempfile.mkdtemp(dir=host.folder))
        self.program, self.env = host.program, clean_environment(home)
        invite = host.cli_json("invite", f"peer-{home.name}", "--url", url or host.url)["invite"]
        timed([self.program, "join", invite], env=self.env)

    def cli(self, project, *arguments, wrapper=()):
        return timed([*wrapper, self.program, *arguments], env=self.env, cwd=project)

    def turn(self, project, wrapper=()):
        edited = Path(project, "edited-by-agent.txt")
        before = edited.read_text() if edited.exists() else ""
        seconds = self.cli(
            project, "run", "shell", EDIT, "--apply", "--require-kernel", wrapper=wrapper
        )
        assert edited.read_text() == before + "edited\n"
        return seconds


def copy_project(source, host):
    copy = Path(tempfile.mkdtemp(dir=host.folder), "project")
    timed(["cp", "-a", source, copy])
    return copy
