"""Peak resident memory of the server and the client."""

import os
import time

from bench import projects
from bench.stage import Client, copy_project, running_host, status_megabytes


def peaks(host, project):
    """Over a first turn and a later one."""
    client, report, peak = Client(host), host.folder / "time.txt", 0
    for _ in range(2):
        client.turn(project, wrapper=["/usr/bin/time", "-f", "%M", "-o", report])
        peak = max(peak, int(report.read_text()) / 1024)
    return {"server": f"{status_megabytes(host, 'VmHWM'):.0f} MB", "client": f"{peak:.0f} MB"}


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
        yield {"peak resident memory": "idle", "server": idle, "client": ""}
    for name in options.projects:
        with running_host() as host:
            yield {
                "": projects.NAMES[name],
                **peaks(host, copy_project(projects.path_of(name), host)),
            }
    with running_host() as host:
        yield {"": "one 900 MB file", **peaks(host, one_large_file(host))}
