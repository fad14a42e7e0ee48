"""What Linux tells of a server's processes."""

import contextlib
from pathlib import Path

import pytest


def children_of(parent):
    found = []
    for path in Path(f"/proc/{parent}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            found += map(int, path.read_text().split())
    return found


def status(process):
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return dict(line.split(":\t", 1) for line in lines if ":\t" in line)


def descriptors_of(host):
    try:
        return list(Path(f"/proc/{host.process.pid}/fd").iterdir())
    except PermissionError:
        pytest.skip("only root can see the server's descriptors")


def descriptor_count(host):
    """Since Linux 6.2 the folder's size tells it to anyone."""
    return Path(f"/proc/{host.process.pid}/fd").stat().st_size or len(descriptors_of(host))


def spawner_of(host):
    for child in children_of(host.process.pid):
        with contextlib.suppress(OSError):
            if status(child)["Name"] == "guestroom-tree":
                return child
    return None


def workers_of(host):
    """Those that have a job, and so a filter of their own."""
    spawner, found = spawner_of(host), []
    for child in children_of(spawner):
        with contextlib.suppress(OSError):
            if status(child)["Seccomp_filters"] != status(spawner)["Seccomp_filters"]:
                found.append(child)
    return found


def children(host):
    """The server's children, zombies too, and its workers; not the spawner or its spare."""
    spawner = spawner_of(host)
    return [pid for pid in children_of(host.process.pid) if pid != spawner] + workers_of(host)
