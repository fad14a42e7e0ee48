"""Runs a script in the kernel jail and without it, to show that a guard makes the difference."""

import random
import sys

import pytest

JAILED = {"jail": True}
JAILS = [pytest.param(JAILED, id="kernel"), pytest.param({}, id="soft")]
USERS = [pytest.param(False, id="as-tester"), pytest.param(True, id="unprivileged")]

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")


def trusting_peer(host):
    """The host's policy is `trusted`, so a run is jailed if and only if it asks for JAILED."""
    host.start()
    host.cli("share", "shell")
    host.cli("policy", "trusted")
    return host.invite()


def answer(peer, script, policy, **fields):
    result = peer.run(f"{script}\ntrue", policy=policy, **fields)
    assert result["status"] == "succeeded", result["error"]
    assert result["isolation"]["level"] == ("kernel" if policy.get("jail") else "soft")
    return result["answer"]


def only_unjailed(peer, script, sign):
    """The script prints the sign without the jail, and not in it."""
    assert sign in answer(peer, script, {})
    assert sign not in answer(peer, script, JAILED)


def long_sleep():
    """A command that no other process on the machine is running."""
    return f"sleep 300.{random.randrange(10**9):09}"
