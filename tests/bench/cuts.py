"""Transfers over a real peer's link that is cut or goes silent, beside the same on a sound one."""

import os
import tempfile
from pathlib import Path

from bench.stage import Client, running_host
from bench.wan import WAN
from support.faults import cut_at, cut_every, silence
from support.link import Link

MB = 1 << 20
SIZE = 20 * MB


def go_silent(link, upward):
    moved = (lambda: link.uploaded) if upward else (lambda: link.downloaded)
    silence(link, lambda: moved() > SIZE / 2)


FAULTS = {
    "with no fault": lambda *_: None,
    "cut at 90%": lambda link, upward: cut_at(link, [0.9 * SIZE], upward),
    "cut every 4 MB": lambda link, upward: cut_every(link, 4 * MB, upward),
    "silent from halfway": go_silent,
}


def transfer(host, fault, upward):
    project = Path(tempfile.mkdtemp(dir=host.folder))
    if upward:
        (project / "big").write_bytes(os.urandom(SIZE))
    script = f"test $(wc -c < big) = {SIZE}" if upward else f"head -c {SIZE} /dev/urandom > big"
    with Link(host.url, **WAN) as link:
        client = Client(host, link.url)
        fault(link, upward)
        traffic = link.measure(lambda: client.cli(project, "run", "shell", script, "--apply"))
    assert (project / "big").stat().st_size == SIZE
    return traffic


def measure(_):
    with running_host() as host:
        for upward, direction in ((True, "up"), (False, "down")):
            sound = None
            for name, fault in FAULTS.items():
                traffic = transfer(host, fault, upward)
                sound = sound or traffic
                moved = traffic.up + traffic.down
                yield {
                    "80 ms, 20 Mbit/s": f"one 20 MB file {direction}, {name}",
                    "bytes": f"{moved / MB:.1f} MB",
                    "as a ratio": f"**{moved / (sound.up + sound.down):.2f}**",
                    "time": f"{traffic.seconds:.1f} s",
                }
