"""The disk and the time that eight runs of one project take, after one upload."""

import subprocess
import time

from bench import projects
from bench.stage import median_ms, running_host
from support.copies import changes, charged_bytes, copy, disk_bytes

RUNS = 8
SCRIPT = "echo edited >> edited-by-agent.txt"


def _timed(action, *arguments, **options):
    start = time.perf_counter()
    return action(*arguments, **options), time.perf_counter() - start


def _upload(peer, project):
    pack = f"tar -cC '{project}' . | zstd -1"
    archive = subprocess.check_output(["bash", "-o", "pipefail", "-c", pack])
    return peer.request("POST", "/v1/workspaces", archive).ok(201)["id"]


def _measure(name, jail):
    with running_host() as host:
        host.cli("policy", "--jail", jail)
        peer = host.invite()
        source = _upload(peer, projects.path_of(name))
        one = disk_bytes(host.state)
        # The harder case: the first run is already writing to its tree.
        first = peer.start(f"{SCRIPT}; echo ready; sleep 600", workspace=source)
        peer.await_text(first, "ready")
        copies, seconds = zip(*(_timed(copy, peer, source) for _ in range(RUNS - 1)), strict=True)
        runs = [peer.start(SCRIPT, workspace=each) for each in copies]
        assert all(len(changes(peer.await_result(run))) == 1 for run in runs)
        peer.request("POST", f"/v1/runs/{first}/cancel")
        peer.await_result(first)
        later = [_timed(peer.run, SCRIPT, workspace=copies[0])[1] for _ in range(3)]
        eight = disk_bytes(host.state)
        shared = any(host.state.glob("workspaces/*/project.shared"))
        return {
            "project": projects.NAMES[name],
            "overlays": "yes" if shared else "no",
            "one run": f"{one / 1e6:,.0f} MB",
            "eight runs": f"{eight / 1e6:,.0f} MB",
            "as a ratio": f"**{eight / one:.2f}**",
            "charged": f"{charged_bytes(peer) / 1e6:,.0f} MB",
            "first copy": median_ms(seconds[:1]),
            "each further copy": median_ms(seconds[1:]),
            "a later run in a copy": median_ms(later),
        }


def measure(options):
    for name in options.projects:
        for jail in ("on", "off"):
            yield _measure(name, jail)
