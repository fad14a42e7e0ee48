"""Fixtures for every end-to-end test."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.host import NOBODY, PROGRAM, Host
from support.postgres import Postgres

pytest.register_assert_rewrite("support.members")

ON_BOTH_STORES = re.compile(
    r"test_(store|commands_(settings|peers|sharing)|peer_access|costs|relay|queue|admin_routes"
    r"|wiping)"
)
# A pool's machine that does not serve has no address to put in an invite.
NOT_IN_A_POOL = {
    "test_an_invite_from_before_the_first_start_pins_the_right_key",
    "test_an_invite_has_the_address_and_pin_of_the_last_server",
}
ON_BOTH_STORES_IN_CI = {
    "test_an_agents_key_leaves_the_servers_memory_with_its_share",
    "test_peers_take_turns",
    "test_replies_in_each_dialect_cost_what_the_list_prices_give",
}


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def database(postgres):
    """An empty database. A host with its `env` belongs to that pool."""
    return postgres.new_database()


@pytest.fixture
def store_kind():
    """With "postgres", each host is a pool of its own."""
    return os.environ.get("GUESTROOM_TEST_STORE", "sqlite")


def pytest_generate_tests(metafunc):
    name = metafunc.function.__name__
    is_chosen = ON_BOTH_STORES.fullmatch(metafunc.module.__name__) and name not in NOT_IN_A_POOL
    if is_chosen and "store_kind" in metafunc.fixturenames:
        marks = [] if name in ON_BOTH_STORES_IN_CI else [pytest.mark.long]
        metafunc.parametrize("store_kind", ["sqlite", pytest.param("postgres", marks=marks)])


@pytest.fixture
def make_host(request, store_kind):
    """Make hosts that are not started yet. `unprivileged` ones do not run as root."""
    cluster = request.getfixturevalue("postgres") if store_kind == "postgres" else None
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
