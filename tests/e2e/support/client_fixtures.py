"""Fixtures for the tests of the peer's commands, which load them through `pytest_plugins`."""

import os
import uuid

import pytest

from support.client import Client
from support.fake_host import FakeHost
from support.host import Host
from support.link import Link


@pytest.fixture(scope="session")
def common_host(request, tmp_path_factory):
    """Shares shell, and perhaps a stub as claude. A test that changes settings uses `host`."""
    host = Host(tmp_path_factory.mktemp("host"))
    if os.environ.get("GUESTROOM_TEST_STORE") == "postgres":
        host.env |= request.getfixturevalue("postgres").new_database().env
    host.start()
    host.cli("share", "shell")
    # A run that one test leaves behind must not hold up those of the next.
    host.cli("limit", "--runs-at-once", "32")
    yield host
    host.stop()


@pytest.fixture
def stranger(tmp_path):
    """A client that has joined no host."""
    return Client(tmp_path)


@pytest.fixture
def client(stranger, common_host):
    """A client that has joined the common host. Its `peer` speaks to that host directly."""
    stranger.peer = common_host.invite(uuid.uuid4().hex[:12])
    return stranger.join(stranger.peer.invite)


def _invite_to(host, url):
    return host.cli_json("invite", uuid.uuid4().hex[:12], "--url", url)["invite"]


@pytest.fixture
def link(stranger, common_host):
    """The way by which `stranger` has joined the common host."""
    with Link(common_host.url) as link:
        stranger.join(_invite_to(common_host, link.url))
        yield link


@pytest.fixture
def fake_host(stranger, common_host):
    """A host that `stranger` has joined, and that answers as the test says."""
    with FakeHost(common_host.state / "host.crt", common_host.state / "host.key") as fake:
        stranger.join(_invite_to(common_host, fake.url))
        yield fake
