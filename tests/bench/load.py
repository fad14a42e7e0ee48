"""Whether the server grows with use, and how a turn grows with the project."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from bench.memory import peaks
from bench.stage import Client, median_ms, running_host, status_megabytes
from support.trees import write_tree
from support.waiting import wait_until


def checked_turn(peer, name):
    result = peer.run("cat name; cp name copy", {"name": f"{name}\n"})
    assert result["answer"] == f"{name}\n" and result["patch"].endswith(f"+{name}\n"), result


def footprint(host, moment, seconds):
    """Once the results have expired."""
    wait_until(lambda: not list(host.state.glob("results/*")) and not host.leftovers())
    time.sleep(2)
    disk = subprocess.check_output(["du", "-sk", host.state], text=True).split()[0]
    return {
        "after": moment,
        "took": f"{seconds:.1f} s",
        "resident memory": f"{status_megabytes(host, 'VmRSS'):.1f} MB",
        "descriptors": len(os.listdir(f"/proc/{host.process.pid}/fd")),
        "threads": len(os.listdir(f"/proc/{host.process.pid}/task")),
        "state folder": f"{int(disk) / 1024:.1f} MB",
    }


def measure(options):
    with running_host() as host:
        peers = [host.invite(f"peer-{number}") for number in range(64)]
        host.cli("limit", "--keep-seconds", "2")
        start = time.monotonic()
        with ThreadPoolExecutor(len(peers)) as pool:
            list(pool.map(lambda peer: checked_turn(peer, peer.name), peers))
        yield footprint(host, "64 peers at once", time.monotonic() - start)
        for moment in ("1,000 runs in a row", "1,000 more", "1,000 more"):
            start = time.monotonic()
            for number in range(1000):
                checked_turn(peers[number % len(peers)], number)
            yield footprint(host, moment, time.monotonic() - start)


def scale(options):
    for count in (2_000, 20_000, 200_000):
        with running_host() as host:
            tree = {f"d{n // 100}/f{n}.txt": f"line {n}\n" * 200 for n in range(count)}
            project = write_tree(host.folder / "project", tree)
            memory, client = peaks(host, project), Client(host)
            os.sync()
            first = client.turn(project)
            os.sync()
            later = [client.turn(project) for _ in range(options.repeat)]
        times = {"first turn": median_ms([first]), "later turn": median_ms(later)}
        yield {"files of 2 KB": f"{count:,}", **times, **memory}
