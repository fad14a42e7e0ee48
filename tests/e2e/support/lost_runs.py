"""Requests for a run that are lost on a Link, or whose answer is."""

import threading


def is_pending(client):
    return any(client.state.glob("client/projects/*/pending-*.json"))


def run_count(host):
    return len(list(host.state.glob("results/*/events")))


def lose_once_pending(client, link, lost_upward):
    """Lose the request for a run, or its answer. The event is set when that has happened."""
    lost = threading.Event()

    def passes(_, upward):
        if upward == lost_upward and is_pending(client):
            lost.set()
        return not lost.is_set()

    link.passes = passes
    return lost


def leave_unanswered(client, link, script, *arguments, request_lost=False):
    lost = lose_once_pending(client, link, request_lost)
    with client.start("run", "shell", script, *arguments) as run:
        assert lost.wait(60)
        run.kill()
    link.passes = None
