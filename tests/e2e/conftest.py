"""Fixtures for every end-to-end test."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.host import NOBODY, PROGRAM, Host
from support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def database(postgres):
    """An empty database. A host with its `env` belongs to that pool."""
    return postgres.new_database()


@pytest.fixture
def make_host(request):
    """Make hosts that are not started yet. `unprivileged` ones do not run as root.

    With GUESTROOM_TEST_STORE=postgres, each is a pool of its own.
    """
    is_pooled = os.environ.get("GUESTROOM_TEST_STORE") == "postgres"
    cluster = request.getfixturevalue("postgres") if is_pooled else None
    with contextlib.ExitStack() as stack:

        def make(unprivileged=False, **options):
            folder = Path(tempfile.mkdtemp(prefix="guestroom-")).resolve()
            stack.callback(subprocess.run, ["rm", "-rf", folder])
            if unprivileged and os.geteuid() == 0:
                options |= {"user": NOBODY, "program": shutil.copy(PROGRAM, folder)}
            host = Host(folder, **options)
            if cluster and "GUESTROOM_DATABASE" not in host.env:
                host.database = cluster.new_database()
                host.env |= host.database.env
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
