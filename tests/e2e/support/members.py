"""Hosts that share one database, each reached at its own address."""

import pytest

from support.peer import Peer
from support.relay import MESSAGES


@pytest.fixture
def member(make_host, database):
    """Make a machine of the pool, which does not serve yet."""
    return lambda: make_host(env=database.env)


@pytest.fixture
def first(member):
    host = member()
    host.cli("share", "shell")
    return host.start()


@pytest.fixture
def second(member, first):
    return member().start()


def at(host, peer):
    """The same peer, or that of an invitation, calling this host."""
    return Peer(host, "peer", peer if isinstance(peer, dict) else vars(peer))


def share_dime(host, model):
    """A call to the model "dime" costs ten cents."""
    host.cli("price", "dime", "--input", "500", "--output", "2500")
    model.share(host, "anthropic")


def call(peer):
    body = {"model": "dime", "max_tokens": 20, "messages": [{"role": "user", "content": "Hi"}]}
    return peer.request("POST", MESSAGES, body)


def status(peer, run):
    return peer.get(f"/v1/runs/{run}").ok()["status"]


def hold_a_slot(peer):
    run = peer.start("echo ready; sleep 600")
    peer.await_text(run, "ready")
    return run
