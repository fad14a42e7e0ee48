"""Print each benchmark's table as Markdown."""

import argparse
import os
import platform
import re
from pathlib import Path

from bench import copies, cuts, growth, history, live, load, memory, pool, profile, projects, relay
from bench import soak, turns, wan, wire

USUAL = {
    "turns": turns.on_projects,
    "empty": turns.on_nothing,
    "wire": wire.measure,
    "relay": relay.measure,
    "memory": memory.measure,
}
LONG = {"load": load.measure, "scale": load.scale, "soak": soak.run, "against": turns.against_build}
LONG["profile"] = profile.measure
LONG["chat"] = turns.in_chat
LONG["live"] = live.measure
LONG["history"] = history.measure
LONG["copies"] = copies.measure
LONG["cuts"] = cuts.measure
LONG["pool"] = pool.measure
LONG |= {"wan": wan.measure, "returned": growth.returned, "shuffled": growth.shuffled}


def hardware():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{os.cpu_count()} cores, {model[1] if model else platform.machine()}"


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    known = USUAL | LONG
    parser.add_argument("names", nargs="*", help=f"of {', '.join(known)}; default: the first five")
    parser.add_argument("--projects", default="small,docs,linux", help="%(default)s, or git too")
    parser.add_argument("--repeat", type=int, default=5, help="samples for each median")
    parser.add_argument("--kills", type=int, default=200, help="for soak")
    parser.add_argument(
        "--other", type=os.path.abspath, help="for against and relay: another build's program"
    )
    parser.add_argument("--repository", type=os.path.abspath, help="for history; default: this one")
    options = parser.parse_args()
    if "against" in options.names and not options.other:
        parser.error("against needs --other PROGRAM")
    options.projects = options.projects.split(",")
    if unknown := (set(options.names) - set(known)) | (set(options.projects) - set(projects.NAMES)):
        parser.error(f"unknown: {', '.join(unknown)}")

    print(f"On {hardware()}.")
    for name in options.names or USUAL:
        print(f"\n## {name}\n")
        for number, row in enumerate(known[name](options)):
            if number == 0:
                print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
            print("|", " | ".join(map(str, row.values())), "|", flush=True)


main()
