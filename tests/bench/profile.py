"""Where a turn's CPU time goes, from perf's samples of both sides."""

import collections
import contextlib
import re
import signal
import subprocess
import time
from pathlib import Path

from bench import projects
from bench.stage import Client, copy_project, running_host
from bench.turns import after_an_edit

HERTZ = 4000
RECORD = ["perf", "record", "--quiet", "-g", "-e", "cpu-clock", "-F", str(HERTZ), "-o"]
TLS = r"lib(gnutls|nettle|hogweed|gmp)\."
LOOKING = "sys_(newfstatat|getdents)"
# A sample goes to the first row that matches its process and its stack.
ROWS = {
    "client: loading shared libraries": ("client", r"ld-linux|sys_execve"),
    "client: listing folders and taking stamps": ("client", LOOKING),
    "client: TLS and its socket": ("client", f"{TLS}|sys_(sendto|recvfrom)"),
    "client: all else": ("client", ""),
    "jail: bubblewrap and the helper": (r"bwrap|\.helper", ""),
    "jail: the script": ("sh|cat", ""),
    "workers: starting and confining": ("guestroom-tree", "sys_(clone|prctl|landlock)"),
    "workers: listing folders and taking stamps": ("guestroom-tree", LOOKING),
    "workers: making and writing files": ("guestroom-tree", "sys_(openat|mkdirat|p?write|utime)"),
    "workers: all else": ("guestroom-tree", ""),
    "server: TLS and its sockets": (".*", f"{TLS}|sys_(sendmsg|recvfrom)"),
    "server: all else": (".*", ""),
}


def count(data, totals, process=None):
    script = ["perf", "script", "-i", data, "-F", "comm,ip,sym,dso"]
    text = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    for sample in filter(None, map(str.strip, text.split("\n\n"))):
        name = process or sample.split()[0]
        rows = (
            r
            for r, (who, what) in ROWS.items()
            if re.fullmatch(who, name) and re.search(what, sample)
        )
        totals[next(rows)] += 1000 / HERTZ


@contextlib.contextmanager
def sampling(host, totals):
    """The spare worker was started before, so it is named too."""
    family = [str(host.process.pid)]
    for member in family:
        for children in Path(f"/proc/{member}/task").glob("*/children"):
            family += children.read_text().split()
    data = host.folder / "host.perf"
    with subprocess.Popen([*RECORD, data, "-p", ",".join(family)]) as perf:
        time.sleep(1)
        try:
            yield
        finally:
            perf.send_signal(signal.SIGINT)
    count(data, totals)


def profile(host, client, local, turns):
    totals, data = collections.Counter(), host.folder / "client.perf"
    with sampling(host, totals):
        for _ in range(turns):
            after_an_edit(local, lambda: client.turn(local, [*RECORD, data]))
            count(data, totals, "client")
    return {row: totals[row] / turns for row in ROWS}


def measure(options):
    columns = {}
    for name in options.projects:
        with running_host() as host:
            host.cli("limit", "--disk-bytes", "none")
            local, client = copy_project(projects.path_of(name), host), Client(host)
            columns[f"{projects.NAMES[name]}, first"] = profile(host, client, local, 1)
            client.turn(local)
            columns[f"{projects.NAMES[name]}, later"] = profile(host, client, local, options.repeat)
    for row in ROWS:
        yield {"CPU time in ms": row} | {k: f"{times[row]:,.1f}" for k, times in columns.items()}
    yield {"": "in all"} | {k: f"{sum(times.values()):,.1f}" for k, times in columns.items()}
