"""Waits for things that another process does."""

import subprocess
import time


def wait_until(condition, what="the condition", seconds=30):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def processes_with(marker):
    """The ids of the processes whose command line holds the marker."""
    found = subprocess.run(["pgrep", "-f", "--", marker], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]
