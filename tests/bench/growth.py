"""How time and memory grow when a run returns ten times as much."""

import os
import tempfile
import threading
from pathlib import Path

from bench.memory import largest_worker
from bench.stage import Client, running_host, status_megabytes


def many_files(count):
    files = "for f in $(seq 1000); do echo $d $f > src/module-$d/file-$f.txt; done"
    return f"for d in $(seq {count // 1000}); do mkdir -p src/module-$d; {files}; done"


class Meter:
    def __init__(self, host):
        self.host, self.client = host, Client(host)
        self.project = Path(tempfile.mkdtemp(dir=host.folder))

    def measure(self, *arguments):
        """Seconds, and the peak megabytes of the client and of the largest worker."""
        report, done, workers = self.host.folder / "time.txt", threading.Event(), [0]

        def watch():
            while not done.wait(0.02):
                workers.append(largest_worker(self.host))

        # Deleting a file costs more once it is on the disk, which only the larger case would be.
        os.sync()
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            wrapper = ["/usr/bin/time", "-f", "%M", "-o", report]
            seconds = self.client.cli(self.project, *arguments, wrapper=wrapper)
        finally:
            done.set()
            watcher.join()
        return seconds, int(report.read_text()) / 1024, max(workers)


def commands_on(count):
    run, found = ("run", "shell", many_files(count)), {}
    with running_host() as host:
        meter = Meter(host)
        found["`run --apply`"] = meter.measure(*run, "--apply")
        found["`undo`"] = meter.measure("undo")
        found["`diff`"] = meter.measure("diff")
        found["`apply`"] = meter.measure("apply")
        found["`run --apply --json`"] = Meter(host).measure(*run, "--apply", "--json")
        return found, status_megabytes(host, "VmHWM")


def returned(options):
    (few, small_server), (many, server) = commands_on(10_000), commands_on(100_000)
    for name in few:
        sides = [f"{few[name][i]:.0f} and {many[name][i]:.0f} MB" for i in (1, 2)]
        on_host = name.startswith("`run")
        yield {
            "10,000 and 100,000 new files": name,
            "time": f"{few[name][0]:.2f} and {many[name][0]:.2f} s",
            "as a ratio": f"**{many[name][0] / few[name][0]:.1f}**",
            "client": sides[0],
            "worker": sides[1] if on_host else "",
            "server": f"{small_server:.0f} and {server:.0f} MB" if on_host else "",
        }


def shuffled(options):
    for lines in (24_000, 240_000):
        with running_host() as host:
            meter = Meter(host)
            text = "".join(f"line {number} of a long file\n" for number in range(lines))
            (meter.project / "a").write_text(text)
            run = meter.measure("run", "shell", "shuf a -o a")
            diff = min(meter.measure("diff") for _ in range(options.repeat))
        yield {
            "lines of a shuffled file": f"{lines:,}",
            "`run`": f"{run[0]:.3f} s",
            "`diff`": f"{diff[0]:.3f} s",
            "its memory": f"{diff[1]:.0f} MB",
        }
