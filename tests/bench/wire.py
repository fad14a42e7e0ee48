"""Bytes sent in a first turn over a slow link."""

from bench import projects
from bench.by_hand import over_ssh
from bench.stage import Client, copy_project, running_host
from support.link import Link

SLOW = {"bytes_per_second": 50_000_000 // 8}


def measure(options):
    for name in options.projects:
        with running_host() as host, over_ssh(host.folder, **SLOW) as by_hand:
            local, room = copy_project(projects.path_of(name), host), host.folder / "room"
            with Link(host.url, **SLOW) as link:
                client = Client(host, link.url)
                ours = link.measure(lambda: client.turn(local))
            theirs = by_hand.link.measure(lambda: by_hand.with_rsync(local, room, "-z"))
        yield {
            "first turn at 50 Mbit/s": projects.NAMES[name],
            "guestroom": f"{ours.up / 1e6:.1f} MB, {ours.seconds:.1f} s",
            "`rsync -z`": f"{theirs.up / 1e6:.1f} MB, {theirs.seconds:.1f} s",
            "bytes, as a ratio": f"**{ours.up / theirs.up:.2f}**",
        }
