"""Runs a test in a network namespace of its own, where there is nothing but loopback."""

import ctypes
import fcntl
import functools
import multiprocessing
import os
import socket
import struct
import traceback
from pathlib import Path

import pytest

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def leave_the_network():
    user, group = os.geteuid(), os.getegid()
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(CLONE_NEWNET) != 0:
        if libc.unshare(CLONE_NEWNET | CLONE_NEWUSER) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def _run_and_report(test, arguments, report):
    try:
        leave_the_network()
    except (OSError, AttributeError) as cause:
        report.send(("skip", f"cannot make a network namespace: {cause}"))
        return
    try:
        test(**arguments)
        report.send(None)
    except BaseException:
        report.send(("fail", traceback.format_exc()))


def offline(test):
    """The test runs in a child process, so it must start and stop its own servers."""

    @functools.wraps(test)
    def run(**arguments):
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_run_and_report, args=(test, arguments, sender))
        child.start()
        sender.close()
        trouble = receiver.recv()
        child.join()
        if trouble and trouble[0] == "skip":
            pytest.skip(trouble[1])
        if trouble:
            pytest.fail(trouble[1], pytrace=False)

    return run
