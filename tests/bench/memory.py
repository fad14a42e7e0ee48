"""Peak resident memory of the server, its tree workers and the client."""

import contextlib
import os
import threading
import time

from bench import projects
from bench.stage import Client, copy_project, running_host, status_megabytes
from support.processes import children_of, spawner_of, status


def largest_worker(host):
    """The spawner counts as one."""
    spawner, sizes = spawner_of(host), [0]
    for process in [spawner, *children_of(spawner)]:
        with contextlib.suppress(OSError, KeyError):
            sizes.append(int(status(process)["VmHWM"].split()[0]))
    return max(sizes) / 1024


def peaks(host, project):
    """Over a first turn and a later one."""
    client, report, clients, workers = Client(host), host.folder / "time.txt", [], []

    def take_turns():
        for _ in range(2):
            client.turn(project, wrapper=["/usr/bin/time", "-f", "%M", "-o", report])
            clients.append(int(report.read_text()) / 1024)

    turns = threading.Thread(target=take_turns)
    turns.start()
    while turns.is_alive():
        workers.append(largest_worker(host))
        time.sleep(0.002)
    sizes = {
        "server": status_megabytes(host, "VmHWM"),
        "worker": max(workers),
        "client": max(clients[0], clients[1]),
    }
    return {name: f"{size:.0f} MB" for name, size in sizes.items()}


def one_large_file(host):
    project = host.folder / "large"
    project.mkdir()
    with (project / "noise.bin").open("wb") as file:
        for _ in range(900):
            file.write(os.urandom(1_000_000))
    return project


def measure(options):
    with running_host(admin="127.0.0.1:0") as host:
        time.sleep(2)
        idle = f"{status_megabytes(host, 'VmRSS'):.1f} MB"
        yield {
            "peak resident memory": "idle",
            "server": idle,
            "worker": f"{largest_worker(host):.1f} MB",
            "client": "",
        }
    for name in options.projects:
        with running_host() as host:
            yield {
                "": projects.NAMES[name],
                **peaks(host, copy_project(projects.path_of(name), host)),
            }
    with running_host() as host:
        yield {"": "one 900 MB file", **peaks(host, one_large_file(host))}
