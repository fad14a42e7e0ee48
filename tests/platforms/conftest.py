"""Fixtures for the tests of other systems and of the packages. packaging/test runs them."""

import contextlib

import pytest

from support.host import Host


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def linux_host(tmp_path, cleanup):
    host = Host(tmp_path / "linux")
    cleanup.callback(host.stop)
    host.start().cli("share", "shell")
    return host
