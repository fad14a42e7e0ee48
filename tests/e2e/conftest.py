"""Fixtures for every end-to-end test."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.host import NOBODY, PROGRAM, Host


@pytest.fixture
def make_host():
    """Make hosts that are not started yet. `unprivileged` ones do not run as root."""
    with contextlib.ExitStack() as stack:

        def make(unprivileged=False, **options):
            folder = Path(tempfile.mkdtemp(prefix="guestroom-")).resolve()
            stack.callback(subprocess.run, ["rm", "-rf", folder])
            if unprivileged and os.geteuid() == 0:
                options |= {"user": NOBODY, "program": shutil.copy(PROGRAM, folder)}
            host = Host(folder, **options)
            stack.callback(host.stop)
            return host

        yield make


@pytest.fixture
def host(make_host):
    """A running host that shares the shell agent."""
    host = make_host().start()
    host.cli("share", "shell")
    return host


@pytest.fixture
def peer(host):
    return host.invite()
